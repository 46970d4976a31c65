//===- Limits.h - Refuses what is too large, before it is built -----------===//
//
// Each check emits an error that names the op or tensor most to blame.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CODEGEN_LIMITS_H
#define NN_LIB_CODEGEN_LIMITS_H

#include "Codegen/Program.h"

namespace mlir::nn::cpu {

/// Code reaches the weights through 32-bit offsets.
constexpr int64_t maxWeightBytes = int64_t(2000) << 20;

/// Checks how deep the calls of `entry` go, and what inlining them would give.
LogicalResult checkCalls(func::FuncOp entry);

/// Checks the weights that the kernels will pack. A splat gets written out, and
/// shared weights are packed for each layer.
LogicalResult checkWeights(const Plan &plan, Location loc);

/// Checks that this process has room to run `program`.
LogicalResult checkArena(const Program &program, Location loc);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_LIMITS_H
