//===- CostModel.h - Which tiles are fastest for a convolution ------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_COSTMODEL_H
#define NN_LIB_CPU_TRANSFORMS_COSTMODEL_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// The widest vector that `size` elements fill. Odd widths are slow to load and
/// store, and overlap makes them needless.
int64_t chooseLanes(int64_t size, TargetAttr target);

DirectScheduleAttr chooseDirect(const Geometry &geometry, TargetAttr target);

SlidingScheduleAttr chooseSliding(const Geometry &geometry, bool hasWeights,
                                  TargetAttr target);

/// For a convolution that `suitsWinograd`. Null if a direct one is expected to
/// be faster.
WinogradScheduleAttr chooseWinograd(const Geometry &geometry,
                                    TargetAttr target);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_COSTMODEL_H
