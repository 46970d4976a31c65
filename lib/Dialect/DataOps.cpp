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
  Shape rest = operands[0], result(getShape());
  uint64_t given = 1;
  for (auto [axis, size] : llvm::enumerate(result)) {
    if (size < -1)
      return emitOpError("shape has the size ") << size;
    if (size == 0 && axis >= rest.size())
      return emitOpError("shape copies axis ")
             << axis << " from an input of rank " << rest.size();
    if (size == 0)
      size = std::exchange(rest[axis], 1);
    else if (size > 0)
      given = llvm::SaturatingMultiply<uint64_t>(given, size);
  }

  int64_t available = multiplySizes(rest);
  const int64_t *open = llvm::find(getShape(), -1);
  bool hasOpen = open != getShape().end();
  if (ShapedType::isStatic(available) &&
      (hasOpen ? available % given != 0 : uint64_t(available) != given))
    return emitOpError("cannot reshape ")
           << formatShape(operands[0]) << " to [" << getShape() << "]";
  if (hasOpen)
    result[open - getShape().begin()] = ShapedType::isStatic(available)
                                            ? int64_t(available / given)
                                            : available;
  return Shapes{result};
}

FailureOr<Shapes> TransposeOp::inferShapes(ArrayRef<Shape> operands) {
  if (getPermutation().size() != operands[0].size())
    return emitOpError("permutation has ")
           << getPermutation().size() << " axes, but the input has "
           << operands[0].size();
  if (failed(checkAxes(*this, getPermutation(), operands[0].size())))
    return failure();
  Shape result;
  for (int64_t axis : getPermutation())
    result.push_back(operands[0][axis]);
  return Shapes{result};
}

FailureOr<Shapes> ConcatOp::inferShapes(ArrayRef<Shape> operands) {
  if (!operands.empty() &&
      failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  FailureOr<Shape> result = unifyShapes(*this, operands, getAxis());
  if (failed(result))
    return failure();
  int64_t &total = (*result)[getAxis()];
  for (const Shape &operand : operands.drop_front()) {
    int64_t size = operand[getAxis()];
    total = std::min(total, size) < 0 ? ShapedType::kDynamic : total + size;
  }
  return Shapes{*result};
}

FailureOr<Shapes> SplitOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  if (getSizes().empty() || getSizes().size() != getNumResults())
    return emitOpError("has ") << getSizes().size() << " sizes for "
                               << getNumResults() << " results";
  Shapes results;
  int64_t total = 0;
  for (int64_t size : getSizes()) {
    if (size < 0 || size > maxElements)
      return emitOpError("has a part of size ") << size;
    results.push_back(operands[0]);
    results.back()[getAxis()] = size;
    total += size;
  }
  if (!mayBeEqual(total, operands[0][getAxis()]))
    return emitOpError("sizes add up to ")
           << total << ", but the axis has " << operands[0][getAxis()];
  return results;
}

SliceOp::Range SliceOp::getRange(int64_t axis, int64_t size) {
  size_t entry = llvm::find(getAxes(), axis) - getAxes().begin();
  if (entry == getAxes().size())
    return {0, 1, size};
  // A longer step takes one element all the same.
  int64_t step = std::clamp(getSteps() ? (*getSteps())[entry] : 1, -maxElements,
                            maxElements);
  if (ShapedType::isDynamic(size))
    return {size, step, size};
  if (size == 0)
    return {0, step, 0};

  auto place = [&](int64_t index, int64_t least) {
    return std::clamp(index < 0 ? index + size : index, least,
                      step > 0 ? size : size - 1);
  };
  int64_t start = place(getStarts()[entry], 0);
  int64_t end = place(getEnds()[entry], step > 0 ? 0 : -1);
  return {start, step,
          std::max<int64_t>(0, llvm::divideCeilSigned(end - start, step))};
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
  Shape result = operands[0];
  for (int64_t axis : getAxes())
    result[axis] = getRange(axis, result[axis]).count;
  return Shapes{result};
}

FailureOr<Shapes> PadOp::inferShapes(ArrayRef<Shape> operands) {
  Shape result = operands[0];
  if (getPads().size() != 2 * result.size())
    return emitOpError("pads has ")
           << getPads().size() << " values, but needs " << 2 * result.size();
  for (int64_t pad : getPads())
    if (pad < 0 || pad > maxElements)
      return emitOpError("has a pad of ") << pad;
  for (auto [axis, size] : llvm::enumerate(result)) {
    int64_t border = getPads()[axis] + getPads()[axis + result.size()];
    if (size == 0 && border && getMode() != PadMode::Constant)
      return emitOpError("cannot fill a border from the empty axis ") << axis;
    if (ShapedType::isStatic(size))
      size += border;
  }
  return Shapes{result};
}
