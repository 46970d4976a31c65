//===- DataOps.cpp - Constants, and shape rules of data movement ----------===//

#include "Dialect/ShapeRules.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::nn;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult ConstantOp::verify() {
  if (!Tensor::getByteSize(getType()))
    return emitOpError("is too large: ") << getType();
  // An elided resource is valid, so that IR printed without weights parses.
  auto resource = dyn_cast<DenseResourceElementsAttr>(getValue());
  if (!resource || !resource.getRawHandle().getBlob())
    return success();
  Outcome<Tensor> tensor = Tensor::fromAttribute(resource);
  return tensor ? success() : emitOpError(tensor.getRefusal().reason);
}

LogicalResult IdentityOp::verify() {
  if (succeeded(verifyCompatibleShape(getInput().getType(), getType())))
    return success();
  return emitOpError("cannot turn ")
         << getInput().getType() << " into " << getType();
}

FailureOr<Shapes> ReshapeOp::inferShapes(ArrayRef<Shape> operands) {
  if (llvm::count(getShape(), -1) > 1)
    return emitOpError("shape has more than one -1");
  // Copied sizes stay out of both counts, so that a dynamic batch cancels.
  Shape rest = operands[0];
  uint64_t given = 1;
  for (auto [axis, size] : llvm::enumerate(getShape())) {
    if (size < -1)
      return emitOpError("shape has the size ") << size;
    if (size == 0 && axis >= rest.size())
      return emitOpError("shape copies axis ")
             << axis << " from an input of rank " << rest.size();
    if (size == 0)
      rest[axis] = 1;
    else if (size > 0)
      given = llvm::SaturatingMultiply<uint64_t>(given, size);
  }

  int64_t available = multiplySizes(rest);
  bool hasOpen = llvm::is_contained(getShape(), -1);
  if (ShapedType::isStatic(available) &&
      (hasOpen ? available % given != 0 : uint64_t(available) != given))
    return emitOpError("cannot reshape ")
           << formatShape(operands[0]) << " to [" << getShape() << "]";
  return computeShapes(*this, operands);
}

ResultSizes ReshapeOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes rest = operands[0], result;
  for (auto [axis, size] : llvm::enumerate(getShape()))
    result.push_back(size == 0 ? std::exchange(rest[axis], 1) : size);
  const int64_t *open = llvm::find(getShape(), -1);
  if (open == getShape().end())
    return {result};
  // One division after the other, since the product of the sizes may overflow.
  Size left = getProduct(rest);
  for (int64_t size : getShape())
    if (size > 1)
      left = left.floorDiv(size);
  result[open - getShape().begin()] = left;
  return {result};
}

FailureOr<Shapes> TransposeOp::inferShapes(ArrayRef<Shape> operands) {
  if (getPermutation().size() != operands[0].size())
    return emitOpError("permutation has ")
           << getPermutation().size() << " axes, but the input has "
           << operands[0].size();
  if (failed(checkAxes(*this, getPermutation(), operands[0].size())))
    return failure();
  return computeShapes(*this, operands);
}

ResultSizes TransposeOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result;
  for (int64_t axis : getPermutation())
    result.push_back(operands[0][axis]);
  return {result};
}

FailureOr<Shapes> ConcatOp::inferShapes(ArrayRef<Shape> operands) {
  if (!operands.empty() &&
      failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  if (failed(unifyShapes(*this, operands, getAxis())))
    return failure();
  return computeShapes(*this, operands);
}

ResultSizes ConcatOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0];
  for (const Sizes &operand : operands.drop_front()) {
    for (auto [axis, size] : llvm::enumerate(operand)) {
      if (int64_t(axis) == getAxis())
        result[axis] = result[axis] + size;
      else if (size.isStatic())
        result[axis] = size;
    }
  }
  return {result};
}

FailureOr<Shapes> SplitOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  if (getSizes().empty() || getSizes().size() != getNumResults())
    return emitOpError("has ") << getSizes().size() << " sizes for "
                               << getNumResults() << " results";
  int64_t total = 0;
  for (int64_t size : getSizes()) {
    if (size < 0 || size > maxElements)
      return emitOpError("has a part of size ") << size;
    total += size;
  }
  if (!mayBeEqual(total, operands[0][getAxis()]))
    return emitOpError("sizes add up to ")
           << total << ", but the axis has " << operands[0][getAxis()];
  return computeShapes(*this, operands);
}

ResultSizes SplitOp::computeSizes(ArrayRef<Sizes> operands) {
  ResultSizes results(getSizes().size(), operands[0]);
  for (auto [result, size] : llvm::zip_equal(results, getSizes()))
    result[getAxis()] = size;
  return results;
}

SliceOp::SizeRange SliceOp::computeRange(int64_t axis, Size size) {
  size_t entry = llvm::find(getAxes(), axis) - getAxes().begin();
  if (entry == getAxes().size())
    return {0, 1, size};
  // A longer step takes one element all the same.
  int64_t step = std::clamp(getSteps() ? (*getSteps())[entry] : 1, -maxElements,
                            maxElements);
  if (size.is(0))
    return {0, step, 0};

  // No more is clamped than can be out of range, so equal sizes look equal.
  auto place = [&](int64_t index, int64_t least) -> Size {
    Size most = size - (step < 0);
    if (step > 0 && (index == 0 || index <= -maxElements))
      return 0;
    if (index >= maxElements)
      return most;
    return index < 0 ? (size + std::max(index, -maxElements - 1)).max(least)
                     : Size(index).min(most);
  };
  Size start = place(getStarts()[entry], 0);
  Size end = place(getEnds()[entry], step > 0 ? 0 : -1);
  if (step < 0) {
    // A dynamic axis may be empty, and then has no element 0.
    start = start.min(size - 1);
    return {start, step, (start - end).ceilDiv(-step).max(0)};
  }
  Size count = (end - start).ceilDiv(step);
  return {start, step, start.is(0) ? count : count.max(0)};
}

SliceOp::Range SliceOp::getRange(int64_t axis, int64_t size) {
  SizeRange range = computeRange(axis, size);
  return {range.start.getStatic(), range.step, range.count.getStatic()};
}

FailureOr<Shapes> SliceOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxes(), operands[0].size())))
    return failure();
  size_t count = getAxes().size();
  if (getStarts().size() != count || getEnds().size() != count ||
      (getSteps() && getSteps()->size() != count))
    return emitOpError("needs a start, an end and a step for each axis");
  if (getSteps() && llvm::is_contained(*getSteps(), 0))
    return emitOpError("has a step of 0");
  return computeShapes(*this, operands);
}

ResultSizes SliceOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0];
  for (int64_t axis : getAxes())
    result[axis] = computeRange(axis, result[axis]).count;
  return {result};
}

FailureOr<Shapes> PadOp::inferShapes(ArrayRef<Shape> operands) {
  size_t rank = operands[0].size();
  if (getPads().size() != 2 * rank)
    return emitOpError("pads has ")
           << getPads().size() << " values, but needs " << 2 * rank;
  for (int64_t pad : getPads())
    if (pad < 0 || pad > maxElements)
      return emitOpError("has a pad of ") << pad;
  for (auto [axis, size] : llvm::enumerate(operands[0]))
    if (size == 0 && (getPads()[axis] || getPads()[axis + rank]) &&
        getMode() != PadMode::Constant)
      return emitOpError("cannot fill a border from the empty axis ") << axis;
  return computeShapes(*this, operands);
}

ResultSizes PadOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0];
  for (auto [axis, size] : llvm::enumerate(result))
    size = size + (getPads()[axis] + getPads()[axis + result.size()]);
  return {result};
}
