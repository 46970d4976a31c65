//===- MemoryLimits.h - Refuses what is too large, before it is built -----===//
//
// Each check emits an error at the op of the largest tensor.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_MEMORYLIMITS_H
#define NN_LIB_CPU_TRANSFORMS_MEMORYLIMITS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// Checks the weights that the kernels will pack. A splat gets written out, and
/// shared weights are packed for each layer.
LogicalResult checkRoomToPack(ProgramOp program);

/// Checks that this process has room for the static arena and the weights of
/// the programs in `module`.
LogicalResult checkRoomToRun(ModuleOp module);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_MEMORYLIMITS_H
