//===- SelectionOps.cpp - Shape rules of searches and scatters ------------===//

#include "nn/Dialect/NNSelectionOps.h"

#include "Dialect/ShapeRules.h"

using namespace mlir;
using namespace mlir::nn;

#define GET_OP_CLASSES
#include "nn/Dialect/NNSelectionOps.cpp.inc"

FailureOr<Shapes> NonZeroOp::inferShapes(ArrayRef<Shape> operands) {
  if (operands[0].empty())
    return emitOpError("needs an input with an axis");
  return computeShapes(*this, operands);
}

ResultSizes NonZeroOp::computeSizes(ArrayRef<Sizes> operands) {
  return {Sizes{int64_t(operands[0].size()), ShapedType::kDynamic}};
}

FailureOr<Shapes> UniqueOp::inferShapes(ArrayRef<Shape> operands) {
  if (operands[0].size() != 2)
    return emitOpError("needs a matrix, but got ") << formatShape(operands[0]);
  return computeShapes(*this, operands);
}

ResultSizes UniqueOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes distinct(1, ShapedType::kDynamic);
  return {distinct, Sizes(1, operands[0][0]), distinct};
}

FailureOr<Shapes> NonMaxSuppressionOp::inferShapes(ArrayRef<Shape> operands) {
  const Shape &boxes = operands[0], &scores = operands[1];
  if (boxes.size() != 3 || scores.size() != 3 || boxes[2] != 4 ||
      !mayBeEqual(boxes[0], scores[0]) || !mayBeEqual(boxes[1], scores[2]))
    return emitOpError("cannot have boxes of ")
           << formatShape(boxes) << " with scores of " << formatShape(scores);
  return computeShapes(*this, operands);
}

ResultSizes NonMaxSuppressionOp::computeSizes(ArrayRef<Sizes>) {
  return {Sizes{ShapedType::kDynamic, 3}};
}

FailureOr<Shapes> DynamicTopKOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  Shapes shapes = computeShapes(*this, operands);
  int64_t size = operands[0][getAxis()], k = shapes[0][getAxis()];
  if (ShapedType::isStatic(k) &&
      (k < 0 || (ShapedType::isStatic(size) && k > size)))
    return emitOpError("cannot take ")
           << k << " elements from an axis of " << formatShape(size);
  return shapes;
}

ResultSizes DynamicTopKOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0];
  result[getAxis()] = getSizeOperand(*this, operands, 1);
  return {result, result};
}

FailureOr<Shapes> ScatterOp::inferShapes(ArrayRef<Shape> operands) {
  const Shape &input = operands[0], &indices = operands[1];
  Shape expected = indices;
  if (std::optional<int64_t> axis = getAxis()) {
    if (failed(checkAxes(*this, *axis, input.size())))
      return failure();
    bool fits = indices.size() == input.size();
    for (int64_t other = 0; fits && other < int64_t(input.size()); ++other)
      fits = other == *axis || ShapedType::isDynamic(input[other]) ||
             indices[other] <= input[other];
    if (!fits)
      return emitOpError("cannot have indices of ")
             << formatShape(indices) << " for an input of "
             << formatShape(input);
  } else {
    if (indices.empty() || uint64_t(indices.back()) > input.size())
      return emitOpError("needs indices whose last size is static and at most ")
             << input.size() << ", but got " << formatShape(indices);
    llvm::append_range(expected,
                       ArrayRef(input).drop_front(expected.pop_back_val()));
  }
  if (failed(verifyCompatibleShape(expected, operands[2])))
    return emitOpError("needs updates of ")
           << formatShape(expected) << ", but got " << formatShape(operands[2]);
  return computeShapes(*this, operands);
}

void nn::detail::registerSelectionOps(Dialect &dialect) {
  RegisteredOperationName::insert<NonZeroOp>(dialect);
  RegisteredOperationName::insert<UniqueOp>(dialect);
  RegisteredOperationName::insert<NonMaxSuppressionOp>(dialect);
  RegisteredOperationName::insert<DynamicTopKOp>(dialect);
  RegisteredOperationName::insert<ScatterOp>(dialect);
}
