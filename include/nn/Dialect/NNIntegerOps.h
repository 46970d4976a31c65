//===- NNIntegerOps.h - The nn layers on 8-bit integers -------------------===//

#ifndef NN_DIALECT_NNINTEGEROPS_H
#define NN_DIALECT_NNINTEGEROPS_H

#include "nn/Dialect/NNOps.h"

#define GET_OP_CLASSES
#include "nn/Dialect/NNIntegerOps.h.inc"

namespace mlir::nn::detail {
void registerIntegerOps(Dialect &dialect);
} // namespace mlir::nn::detail

#endif // NN_DIALECT_NNINTEGEROPS_H
