//===- SymbolicSizes.cpp - What is known about dynamic shapes -------------===//

#include "Target/ONNX/SymbolicSizes.h"

#include "Dialect/Resize.h"
#include "nn/Dialect/NNIntegerOps.h"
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

int64_t multiply(int64_t lhs, int64_t rhs) {
  if (lhs == 1 || rhs == 1)
    return lhs == 1 ? rhs : lhs;
  if (lhs < 0 || rhs < 0)
    return unknownSize;
  return llvm::checkedMul(lhs, rhs).value_or(unknownSize);
}

static int64_t multiply(ArrayRef<int64_t> sizes) {
  int64_t product = 1;
  for (int64_t size : sizes)
    product = multiply(product, size);
  return product;
}

/// What the -1 in `target` stands for.
static int64_t findOpenSize(Shape input, ArrayRef<int64_t> target) {
  int64_t given = 1;
  for (int64_t size : target) {
    auto *same = llvm::find(input, size);
    if (!isNumber(size) && same != input.end())
      *same = 1;
    else if (size != -1)
      given = multiply(given, size);
  }
  // Sizes that are numbers may cancel, and leave one symbol.
  Shape symbols = llvm::filter_to_vector<5>(input, std::not_fn(isNumber));
  llvm::erase_if(input, std::not_fn(isNumber));
  int64_t available = multiply(input);
  if (!symbols.empty())
    return available == given && given > 0 ? multiply(symbols) : unknownSize;
  return given > 0 && available >= 0 && available % given == 0
             ? available / given
             : unknownSize;
}

Shape traceReshape(const std::optional<Shape> &input, Shape target,
                   bool copiesZeros) {
  for (auto [axis, size] : llvm::enumerate(target)) {
    if (size == 0 && copiesZeros)
      size = input && axis < input->size() ? (*input)[axis] : unknownSize;
    // Another tensor's size may be 0 while the input has elements.
    else if (copiesZeros && !isNumber(size) &&
             !(input && llvm::is_contained(*input, size)))
      size = unknownSize;
  }
  if (input && llvm::count(target, -1) == 1)
    *llvm::find(target, -1) = findOpenSize(*input, target);
  return target;
}

std::optional<Shape> SymbolicSizes::getShape(Value value) {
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

void SymbolicSizes::setShape(Value value, ArrayRef<int64_t> shape,
                             Type element) {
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

std::optional<Shape> SymbolicSizes::getElements(Value value) {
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

Shape SymbolicSizes::traceShape(Operation *op) {
  Shape input = *getShape(op->getOperand(0));
  Shape traced = input;
  auto forgetWindow = [&](const Window &window) {
    for (auto [i, axis] : llvm::enumerate(window))
      if (!keepsSize(axis))
        traced[i + 2] = unknownSize;
  };
  auto dropAxes = [&](ArrayRef<int64_t> axes) {
    for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(input.size())))
      if (llvm::is_contained(axes, axis))
        traced.erase(traced.begin() + axis);
  };
  if (auto conv = dyn_cast<ConvOp>(op)) {
    forgetWindow(conv.getWindow());
  } else if (auto conv = dyn_cast<IntegerConvOp>(op)) {
    forgetWindow(conv.getWindow());
  } else if (auto pool = dyn_cast<MaxPoolOp>(op)) {
    forgetWindow(pool.getWindow());
  } else if (auto pool = dyn_cast<AvgPoolOp>(op)) {
    forgetWindow(pool.getWindow());
  } else if (isa<ConvTransposeOp>(op)) {
    traced.truncate(1);
  } else if (isa<AddOp, SubOp, MulOp, DivOp, AddNOp>(op) ||
             op->hasTrait<nn::detail::BroadcastsSizes>()) {
    for (Value operand : op->getOperands())
      traced = broadcastSizes(traced, *getShape(operand));
  } else if (auto dense = dyn_cast<DenseOp>(op)) {
    traced = {input[dense.getTransposeInput()]};
  } else if (isa<MatMulOp, IntegerMatMulOp>(op)) {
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
    traced = traceReshape(input, Shape(reshape.getShape()));
  } else if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    traced = broadcastSizes(input, broadcast.getShape());
  } else if (auto gather = dyn_cast<GatherOp>(op)) {
    Shape indices = *getShape(gather.getIndices());
    traced.insert(traced.erase(traced.begin() + gather.getAxis()),
                  indices.begin(), indices.end());
  } else if (auto resize = dyn_cast<ResizeOp>(op)) {
    for (const ResizedAxis &axis :
         getResizedAxes(resize, resize.getInput().getType().getShape()))
      traced[axis.axis] = unknownSize;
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
    dropAxes(mean.getAxes());
  } else if (auto reduce = dyn_cast<ReduceOp>(op);
             reduce && !reduce.getKeepDims()) {
    dropAxes(reduce.getAxes());
  } else if (!op->hasTrait<nn::detail::KeepsSizes>() &&
             !isa<IdentityOp, MeanOp, ReduceOp, SplitOp, TopKOp>(op)) {
    // Only these are known to keep each size that stays dynamic.
    return {};
  }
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

/// PyTorch's `expand` puts a 1 for each -1 in a list, by Where(Equal(...)).
std::optional<Shape> SymbolicSizes::traceChoice(const Node &where) {
  auto test =
      where.getInput(0) ? where.inputs[0].getDefiningOp<OpaqueOp>() : nullptr;
  Node equal = test ? Node::of(test) : Node();
  if (!equal.is("Equal"))
    return std::nullopt;
  SmallVector<Shape> lists;
  for (Value value : {equal.getInput(0), equal.getInput(1), where.getInput(1),
                      where.getInput(2)}) {
    std::optional<Shape> list = getElements(value);
    if (!list || (!lists.empty() && list->size() != lists[0].size()))
      return std::nullopt;
    lists.push_back(*list);
  }
  Shape result;
  for (auto [lhs, rhs, ifEqual, otherwise] :
       llvm::zip_equal(lists[0], lists[1], lists[2], lists[3])) {
    // A symbol is a size, and so not negative.
    bool isKnown =
        isNumber(rhs) && (isNumber(lhs) || (lhs != unknownSize && rhs < 0));
    result.push_back(!isKnown ? unknownSize : lhs == rhs ? ifEqual : otherwise);
  }
  return result;
}

std::optional<Shape> SymbolicSizes::traceElements(Operation *op) {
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

  if (node.is("Where"))
    return traceChoice(node);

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

void SymbolicSizes::propagateSymbols(Operation *op) {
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
}

void SymbolicSizes::propagate(Operation *op) {
  if (op->getNumOperands() == 0)
    return;
  propagateSymbols(op);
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

void SymbolicSizes::forget(Operation *op) {
  for (Value result : op->getResults()) {
    shapes.erase(result);
    elements.erase(result);
  }
  constants.forget(op);
}

} // namespace mlir::nn::onnxio
