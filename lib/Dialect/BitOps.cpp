//===- BitOps.cpp - The ops on the bits of numbers ------------------------===//

#include "nn/Dialect/NNBitOps.h"

using namespace mlir;
using namespace mlir::nn;

#define GET_OP_CLASSES
#include "nn/Dialect/NNBitOps.cpp.inc"

template <typename... OpTs>
static void insertBitOps(Dialect &dialect) {
  (RegisteredOperationName::insert<OpTs>(dialect), ...);
}

void nn::detail::registerBitOps(Dialect &dialect) {
  insertBitOps<
#define GET_OP_LIST
#include "nn/Dialect/NNBitOps.cpp.inc"
      >(dialect);
}

FailureOr<Shapes> BitcastOp::inferShapes(ArrayRef<Shape> operands) {
  RankedTensorType from = getInput().getType();
  if (from.getElementTypeBitWidth() != getType().getElementTypeBitWidth())
    return emitOpError("cannot read ")
           << from.getElementType() << " as " << getType().getElementType();
  return Shapes{operands[0]};
}
