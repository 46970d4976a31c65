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

FailureOr<Shapes> ReduceOp::inferShapes(ArrayRef<Shape> operands) {
  return inferReducedShape(*this, operands[0], getAxes(), getKeepDims());
}

FailureOr<Shapes> GatherOp::inferShapes(ArrayRef<Shape> operands) {
  Shape result = operands[0];
  if (failed(checkAxes(*this, getAxis(), result.size())))
    return failure();
  if (result[getAxis()] == 0 && !llvm::is_contained(operands[1], 0))
    return emitOpError("cannot pick from the empty axis ") << getAxis();
  result.insert(result.erase(result.begin() + getAxis()), operands[1].begin(),
                operands[1].end());
  return Shapes{result};
}

FailureOr<Shapes> TopKOp::inferShapes(ArrayRef<Shape> operands) {
  Shape result = operands[0];
  if (failed(checkAxes(*this, getAxis(), result.size())))
    return failure();
  int64_t size = std::exchange(result[getAxis()], getK());
  if (getK() < 0 || (ShapedType::isStatic(size) && getK() > size))
    return emitOpError("cannot take ")
           << getK() << " elements from an axis of " << formatShape(size);
  return Shapes{result, result};
}
