//===- MergeTaps.h - Makes a row of taps the channels ---------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_MERGETAPS_H
#define NN_LIB_CPU_TRANSFORMS_MERGETAPS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// Makes the taps along the last axis of `op` part of its channels, and returns
/// its input in that form. `input` has the channels of neighbouring pixels side
/// by side, and the axis has neither padding nor a dilation. The weights become
/// a constant called `name`.
View mergeTaps(ContractionOp op, const View &input, const Twine &name);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_MERGETAPS_H
