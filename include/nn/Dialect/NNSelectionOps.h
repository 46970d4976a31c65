//===- NNSelectionOps.h - The nn ops whose data picks elements ------------===//

#ifndef NN_DIALECT_NNSELECTIONOPS_H
#define NN_DIALECT_NNSELECTIONOPS_H

#include "nn/Dialect/NNSizeOps.h"

#define GET_OP_CLASSES
#include "nn/Dialect/NNSelectionOps.h.inc"

namespace mlir::nn::detail {
void registerSelectionOps(Dialect &dialect);
} // namespace mlir::nn::detail

#endif // NN_DIALECT_NNSELECTIONOPS_H
