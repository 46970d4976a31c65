//===- IntegerOps.cpp - The layers on 8-bit integers ----------------------===//
//
// Their shape rules stand with those of nn.conv and nn.matmul.
//
//===----------------------------------------------------------------------===//

#include "nn/Dialect/NNIntegerOps.h"

#include "Dialect/ListSyntax.h"

using namespace mlir;
using namespace mlir::nn;

#define GET_OP_CLASSES
#include "nn/Dialect/NNIntegerOps.cpp.inc"

void nn::detail::registerIntegerOps(Dialect &dialect) {
  RegisteredOperationName::insert<IntegerConvOp>(dialect);
  RegisteredOperationName::insert<IntegerMatMulOp>(dialect);
}
