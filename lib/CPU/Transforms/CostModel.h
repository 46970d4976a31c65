//===- CostModel.h - Which tiles are fastest for a convolution ------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_COSTMODEL_H
#define NN_LIB_CPU_TRANSFORMS_COSTMODEL_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// The widest vector that `size` elements fill. Odd widths are slow to load and
/// store, and overlap makes them needless. For a dynamic size it is a whole
/// register, and the kernel has further code for short rows.
int64_t chooseLanes(const SymInt &size, TargetAttr target);

/// These go by the target and the typical sizes of `program`.
DirectScheduleAttr chooseDirect(ConvOpInterface op, ProgramOp program);

SlidingScheduleAttr chooseSliding(ConvOpInterface op, ProgramOp program);

/// For a convolution that `suitsWinograd`. Null if a direct one is expected to
/// be faster, if that runs at `directSpeed` times the speed of f32.
WinogradScheduleAttr chooseWinograd(const Geometry &geometry, ProgramOp program,
                                    double directSpeed = 1);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_COSTMODEL_H
