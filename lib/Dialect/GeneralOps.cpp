//===- GeneralOps.cpp - Shape rules of the building blocks ----------------===//

#include "Dialect/ShapeRules.h"

using namespace mlir;
using namespace mlir::nn;

FailureOr<Shapes> CombineOp::inferShapes(ArrayRef<Shape> operands) {
  Type element = getType().getElementType();
  if ((getKind() == BinaryKind::Pow && !isa<FloatType>(element)) ||
      (getKind() == BinaryKind::Rem && element.isInteger(1)))
    return emitOpError("cannot apply ")
           << stringifyBinaryKind(getKind()) << " to " << element;
  return inferBroadcastShape(*this, operands);
}

FailureOr<Shapes> CompareOp::inferShapes(ArrayRef<Shape> operands) {
  return inferBroadcastShape(*this, operands);
}

FailureOr<Shapes> SelectOp::inferShapes(ArrayRef<Shape> operands) {
  return inferBroadcastShape(*this, operands);
}

FailureOr<Shapes> BroadcastOp::inferShapes(ArrayRef<Shape> operands) {
  for (int64_t size : getShape())
    if (size < 0)
      return emitOpError("shape has the size ") << size;
  return inferBroadcastShape(*this, {operands[0], Shape(getShape())});
}

ResultSizes BroadcastOp::computeSizes(ArrayRef<Sizes> operands) {
  return {getBroadcastSizes({operands[0], Sizes(getShape())})};
}

FailureOr<Shapes> ReduceOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxes(), operands[0].size())))
    return failure();
  return computeShapes(*this, operands);
}

ResultSizes ReduceOp::computeSizes(ArrayRef<Sizes> operands) {
  return {getReducedSizes(operands[0], getAxes(), getKeepDims())};
}

FailureOr<Shapes> GatherOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  if (operands[0][getAxis()] == 0 && !llvm::is_contained(operands[1], 0))
    return emitOpError("cannot pick from the empty axis ") << getAxis();
  return computeShapes(*this, operands);
}

ResultSizes GatherOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0];
  result.insert(result.erase(result.begin() + getAxis()), operands[1].begin(),
                operands[1].end());
  return {result};
}

FailureOr<Shapes> TopKOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  int64_t size = operands[0][getAxis()];
  if (getK() < 0 || (ShapedType::isStatic(size) && getK() > size))
    return emitOpError("cannot take ")
           << getK() << " elements from an axis of " << formatShape(size);
  return computeShapes(*this, operands);
}

ResultSizes TopKOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0];
  result[getAxis()] = getK();
  return {result, result};
}
