//===- Sizes.cpp - What is known about dynamic shapes ---------------------===//

#include "Target/ONNX/Sizes.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::nn::onnxio {

Shape broadcastSizes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  if (lhs.size() < rhs.size())
    std::swap(lhs, rhs);
  Shape result(lhs);
  for (auto [size, other] :
       llvm::zip(llvm::reverse(result), llvm::reverse(rhs))) {
    if (size == other || other == 1)
      continue;
    if (size == 1 || isNumber(other))
      size = other;
    else if (!isNumber(size))
      size = unknownSize;
  }
  return result;
}

std::optional<Shape> Sizes::getShape(Value value) {
  RankedTensorType type = getRankedType(value);
  if (!type)
    return std::nullopt;
  if (type.hasStaticShape())
    return Shape(type.getShape());
  Shape &known = shapes[value];
  known.resize(type.getRank(), unknownSize);
  for (auto [size, declared] : llvm::zip_equal(known, type.getShape())) {
    if (ShapedType::isStatic(declared))
      size = declared;
    else if (size == unknownSize || isNumber(size))
      size = unknownSize + ++numSymbols;
  }
  return known;
}

void Sizes::setShape(Value value, ArrayRef<int64_t> shape, Type element) {
  Shape plain(shape);
  uint64_t count = 1;
  for (int64_t &size : plain) {
    if (size < 0)
      size = ShapedType::kDynamic;
    else
      count = llvm::SaturatingMultiply<uint64_t>(count, size ? size : 1);
  }
  // What is past the dialect's limits stays unranked, and so passes through.
  if (count > maxElements || int64_t(shape.size()) > maxRank)
    return value.setType(UnrankedTensorType::get(element));
  value.setType(RankedTensorType::get(plain, element));
  if (ShapedType::isDynamicShape(plain))
    shapes[value].assign(shape.begin(), shape.end());
}

/// Whether `type` could be a shape, a part of one, or a list of pads.
static bool isShortList(RankedTensorType type) {
  return type && type.getRank() <= 1 && type.hasStaticShape() &&
         type.getNumElements() <= Tensor::maxInlineElements &&
         (type.getElementType().isSignlessInteger(64) ||
          type.getElementType().isSignlessInteger(32));
}

std::optional<Shape> Sizes::getElements(Value value) {
  RankedTensorType type = getRankedType(value);
  if (!isShortList(type))
    return std::nullopt;
  if (auto found = elements.find(value); found != elements.end())
    return found->second;
  Shape result(type.getNumElements(), unknownSize);
  if (Outcome<Tensor> tensor = constants.evaluate(value))
    for (auto [index, element] : llvm::enumerate(result))
      if (isNumber(tensor->getInt(index)))
        element = tensor->getInt(index);
  return result;
}

/// Whether a window gives as many outputs as it has inputs, at any size.
static bool keepsSize(const WindowAxis &axis) {
  return axis.stride == 1 && axis.getOutputSize(maxElements) == maxElements;
}

Shape Sizes::traceShape(Operation *op) {
  Shape input = *getShape(op->getOperand(0));
  Shape traced = input;
  auto forgetWindow = [&](const Window &window) {
    for (auto [i, axis] : llvm::enumerate(window))
      if (!keepsSize(axis))
        traced[i + 2] = unknownSize;
  };
  if (auto conv = dyn_cast<ConvOp>(op)) {
    forgetWindow(conv.getWindow());
  } else if (auto pool = dyn_cast<MaxPoolOp>(op)) {
    forgetWindow(pool.getWindow());
  } else if (auto pool = dyn_cast<AvgPoolOp>(op)) {
    forgetWindow(pool.getWindow());
  } else if (isa<ConvTransposeOp>(op)) {
    traced.truncate(1);
  } else if (isa<AddOp, SubOp, MulOp, DivOp, AddNOp>(op)) {
    for (Value operand : op->getOperands())
      traced = broadcastSizes(traced, *getShape(operand));
  } else if (auto dense = dyn_cast<DenseOp>(op)) {
    traced = {input[dense.getTransposeInput()]};
  } else if (isa<MatMulOp>(op)) {
    Shape rhs = *getShape(op->getOperand(1));
    if (input.size() < 2 || rhs.size() < 2)
      return {};
    traced = broadcastSizes(ArrayRef(input).drop_back(2),
                            ArrayRef(rhs).drop_back(2));
    traced.append({input[input.size() - 2], rhs.back()});
  } else if (auto transpose = dyn_cast<TransposeOp>(op)) {
    for (auto [size, axis] : llvm::zip(traced, transpose.getPermutation()))
      size = input[axis];
  } else if (auto reshape = dyn_cast<ReshapeOp>(op)) {
    for (auto [size, given] : llvm::zip(traced, reshape.getShape()))
      size = given == 0 ? size : unknownSize;
  } else if (auto concat = dyn_cast<ConcatOp>(op)) {
    traced[concat.getAxis()] = unknownSize;
  } else if (auto slice = dyn_cast<SliceOp>(op)) {
    for (int64_t axis : slice.getAxes())
      traced[axis] = unknownSize;
  } else if (auto pad = dyn_cast<PadOp>(op)) {
    for (auto [i, amount] : llvm::enumerate(pad.getPads()))
      if (amount != 0)
        traced[i % traced.size()] = unknownSize;
  } else if (auto mean = dyn_cast<MeanOp>(op); mean && !mean.getKeepDims()) {
    for (int64_t axis : llvm::reverse(mean.getAxes()))
      traced.erase(traced.begin() + axis);
  }
  // The other ops that a node can become keep each size that stays dynamic.
  return traced;
}

static int64_t applyArithmetic(Operation *op, int64_t lhs, int64_t rhs) {
  if (rhs == isa<MulOp, DivOp>(op))
    return lhs;
  if (!isNumber(lhs) || !isNumber(rhs) || (isa<DivOp>(op) && rhs == 0))
    return unknownSize;
  int64_t result =
      isa<AddOp>(op)   ? llvm::checkedAdd(lhs, rhs).value_or(unknownSize)
      : isa<SubOp>(op) ? llvm::checkedSub(lhs, rhs).value_or(unknownSize)
      : isa<MulOp>(op) ? llvm::checkedMul(lhs, rhs).value_or(unknownSize)
                       : lhs / rhs;
  return isNumber(result) ? result : unknownSize;
}

std::optional<Shape> Sizes::traceElements(Operation *op) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  Node node = opaque ? Node::of(opaque) : Node();
  if (node.isAnyOf({"Shape", "Size"})) {
    std::optional<Shape> shape = getShape(node.getInput(0));
    if (shape && node.is("Shape"))
      return Shape(sliceForShapeNode(node, *shape));
    if (shape && llvm::all_of(*shape, isNumber))
      return Shape{ShapedType::getNumElements(*shape)};
    return std::nullopt;
  }

  SmallVector<Shape> inputs;
  for (Value operand : op->getOperands()) {
    std::optional<Shape> input = getElements(operand);
    if (!input)
      return std::nullopt;
    inputs.push_back(*input);
  }
  if (isa<ReshapeOp, IdentityOp, CastOp>(op))
    return inputs[0];
  Shape result;
  if (isa<ConcatOp>(op)) {
    for (const Shape &input : inputs)
      result.append(input);
  } else if (auto slice = dyn_cast<SliceOp>(op)) {
    SliceOp::Range range = slice.getRange(0, inputs[0].size());
    for (int64_t i = 0; i < range.count; ++i)
      result.push_back(inputs[0][range.start + i * range.step]);
  } else if (node.is("Gather") && inputs.size() == 2) {
    for (int64_t given : inputs[1]) {
      std::optional<int64_t> index = resolveAxis(given, inputs[0].size());
      result.push_back(index ? inputs[0][*index] : unknownSize);
    }
  } else if (isa<AddOp, SubOp, MulOp, DivOp>(op)) {
    const Shape &lhs = inputs[0], &rhs = inputs[1];
    for (int64_t i = 0, e = getRankedType(op->getResult(0)).getNumElements();
         i < e; ++i)
      result.push_back(
          applyArithmetic(op, lhs[i % lhs.size()], rhs[i % rhs.size()]));
  } else {
    return std::nullopt;
  }
  return result;
}

void Sizes::propagate(Operation *op) {
  if (op->getNumOperands() == 0)
    return;
  for (OpResult result : op->getResults()) {
    RankedTensorType type = getRankedType(result);
    if (type && !type.hasStaticShape() && !isa<OpaqueOp>(op) &&
        getRankedType(op->getOperand(0))) {
      Shape traced = traceShape(op);
      shapes[result] = traced;
    }
  }

  RankedTensorType type =
      op->getNumResults() == 1 ? getRankedType(op->getResult(0)) : nullptr;
  if (!isShortList(type))
    return;
  std::optional<Shape> traced = traceElements(op);
  if (!traced || int64_t(traced->size()) != type.getNumElements())
    return;
  if (type.getElementType().isInteger(32))
    for (int64_t &element : *traced)
      element = isNumber(element) ? int32_t(element) : element;
  elements[op->getResult(0)] = *traced;
}

void Sizes::forget(Operation *op) {
  for (Value result : op->getResults()) {
    shapes.erase(result);
    elements.erase(result);
  }
  constants.forget(op);
}

} // namespace mlir::nn::onnxio
