//===- NNBitOps.h - The nn ops on the bits of numbers ---------------------===//

#ifndef NN_DIALECT_NNBITOPS_H
#define NN_DIALECT_NNBITOPS_H

#include "nn/Dialect/NNOps.h"

#define GET_OP_CLASSES
#include "nn/Dialect/NNBitOps.h.inc"

namespace mlir::nn {
/// The `memref.global` that `nn.next_draw` is lowered to.
constexpr llvm::StringLiteral drawCountName = "nn.draw_count";

namespace detail {
void registerBitOps(Dialect &dialect);
} // namespace detail
} // namespace mlir::nn

#endif // NN_DIALECT_NNBITOPS_H
