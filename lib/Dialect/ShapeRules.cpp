//===- ShapeRules.cpp - What the ops' shape rules share -------------------===//

#include "Dialect/ShapeRules.h"

#include "mlir/Dialect/Traits.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;

int64_t nn::multiplySizes(ArrayRef<int64_t> sizes) {
  if (ShapedType::isDynamicShape(sizes))
    return ShapedType::kDynamic;
  return ShapedType::getNumElements(sizes);
}

std::string nn::formatShape(ArrayRef<int64_t> shape) {
  if (shape.empty())
    return "scalar";
  auto format = [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  };
  return llvm::join(llvm::map_to_vector(shape, format), "x");
}

LogicalResult nn::checkAxes(Operation *op, ArrayRef<int64_t> axes,
                            int64_t rank) {
  llvm::SmallBitVector seen(rank);
  for (int64_t axis : axes) {
    if (axis < 0 || axis >= rank)
      return op->emitOpError("axis ")
             << axis << " is out of range for rank " << rank;
    if (seen.test(axis))
      return op->emitOpError("lists axis ") << axis << " twice";
    seen.set(axis);
  }
  return success();
}

LogicalResult nn::checkHasChannels(Operation *op, ArrayRef<int64_t> input) {
  if (input.size() >= 2)
    return success();
  return op->emitOpError("input needs a batch and a channel axis, but is ")
         << formatShape(input);
}

LogicalResult nn::checkChannels(Operation *op, StringRef role,
                                ArrayRef<int64_t> vector, int64_t channels) {
  if (mayBeEqual(vector.front(), channels))
    return success();
  return op->emitOpError() << role << " has " << vector.front()
                           << " values, but there are " << channels
                           << " channels";
}

FailureOr<Shape> nn::unifyShapes(Operation *op, ArrayRef<Shape> shapes,
                                 int64_t freeAxis) {
  if (shapes.empty())
    return op->emitOpError("needs at least one input");
  Shape unified = shapes.front();
  for (const Shape &shape : shapes.drop_front()) {
    Shape other = shape;
    if (freeAxis >= 0 && other.size() == unified.size())
      other[freeAxis] = unified[freeAxis];
    if (failed(verifyCompatibleShape(unified, other)))
      return op->emitOpError("inputs differ in shape: ")
             << formatShape(unified) << " and " << formatShape(shape);
    for (auto [size, otherSize] : llvm::zip_equal(unified, other))
      size = std::max(size, otherSize); // Dynamic is negative.
  }
  return unified;
}

FailureOr<Shapes> nn::inferBroadcastShape(Operation *op,
                                          ArrayRef<Shape> operands) {
  auto activated = dyn_cast<ActivatedOpInterface>(op);
  if (activated && activated.getActivation() != Activation::None &&
      !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return op->emitOpError("can only fuse an activation on floats");
  Shape result;
  for (const Shape &operand : operands) {
    Shape wider;
    if (!OpTrait::util::getBroadcastedShape(result, operand, wider))
      return op->emitOpError("cannot broadcast ")
             << formatShape(result) << " with " << formatShape(operand);
    result = wider;
  }
  return Shapes{result};
}

Shapes nn::computeShapes(Operation *op, ArrayRef<Shape> operands) {
  auto sizes = llvm::map_to_vector(
      operands, [](ArrayRef<int64_t> shape) { return Sizes(shape); });
  return llvm::map_to_vector<1>(
      cast<ShapeRuleOpInterface>(op).computeSizes(sizes), getStaticShape);
}

Sizes nn::getReducedSizes(ArrayRef<Size> input, ArrayRef<int64_t> axes,
                          bool keepDims) {
  Sizes result;
  for (auto [axis, size] : llvm::enumerate(input)) {
    if (!llvm::is_contained(axes, int64_t(axis)))
      result.push_back(size);
    else if (keepDims)
      result.push_back(1);
  }
  return result;
}

static LogicalResult checkLimits(Operation *op, ArrayRef<int64_t> shape) {
  if (int64_t(shape.size()) > maxRank)
    return op->emitOpError("has a tensor of rank ")
           << shape.size() << ", but the limit is " << maxRank;
  uint64_t elements = 1;
  for (int64_t size : shape)
    elements = llvm::SaturatingMultiply<uint64_t>(elements,
                                                  std::max<int64_t>(size, 1));
  if (elements > maxElements)
    return op->emitOpError("has a tensor of shape ")
           << formatShape(shape) << ", but the limit is 2^40 elements";
  return success();
}

FailureOr<Shapes> nn::inferResultShapes(Operation *op) {
  SmallVector<Shape> operands;
  for (Type type : op->getOperandTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return op->emitOpError("needs ranked tensors, but got ") << type;
    if (failed(checkLimits(op, tensor.getShape())))
      return failure();
    operands.emplace_back(tensor.getShape());
  }
  FailureOr<Shapes> results =
      cast<ShapeRuleOpInterface>(op).inferShapes(operands);
  if (failed(results) || llvm::any_of(*results, [&](const Shape &shape) {
        return failed(checkLimits(op, shape));
      }))
    return failure();
  return results;
}

LogicalResult nn::detail::verifyShapeRule(Operation *op) {
  FailureOr<Shapes> inferred = inferResultShapes(op);
  if (failed(inferred))
    return failure();
  for (auto [type, shape] : llvm::zip_equal(op->getResultTypes(), *inferred)) {
    ArrayRef<int64_t> declared = cast<ShapedType>(type).getShape();
    if (failed(checkLimits(op, declared)))
      return failure();
    if (failed(verifyCompatibleShape(declared, shape)))
      return op->emitOpError("result is declared as ")
             << formatShape(declared) << ", but its shape is "
             << formatShape(shape);
  }
  return success();
}
