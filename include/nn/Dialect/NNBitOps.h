//===- NNBitOps.h - The nn ops on the bits of numbers ---------------------===//

#ifndef NN_DIALECT_NNBITOPS_H
#define NN_DIALECT_NNBITOPS_H

#include "nn/Dialect/NNOps.h"

#define GET_OP_CLASSES
#include "nn/Dialect/NNBitOps.h.inc"

namespace mlir::nn::detail {
void registerBitOps(Dialect &dialect);
} // namespace mlir::nn::detail

#endif // NN_DIALECT_NNBITOPS_H
