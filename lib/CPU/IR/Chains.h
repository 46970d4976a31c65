//===- Chains.h - Kernels that take turns on the same rows ----------------===//

#ifndef NN_LIB_CPU_IR_CHAINS_H
#define NN_LIB_CPU_IR_CHAINS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// A kernel, and those after it that are `chained`. For lifetimes and barriers
/// they count as one.
using Chain = SmallVector<Operation *, 1>;

bool isChained(Operation *step);
/// Each step is in one.
std::vector<Chain> getChains(ProgramOp program);

/// None unless `step` is a map or reduction whose schedule goes row by row.
std::optional<SymInt> countRows(Operation *step);
/// What such a step goes through for one row, in a typical call.
int64_t estimateRowBytes(Operation *step);
/// Whether each row of `next` needs only the same row of each kernel in
/// `chain`.
bool mayFollow(ArrayRef<Operation *> chain, Operation *next);

LogicalResult verifyChains(ProgramOp program);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_CHAINS_H
