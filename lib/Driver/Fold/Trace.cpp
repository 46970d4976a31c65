//===- Trace.cpp - Evaluates a model for nn-fold --verify -----------------===//

#include "Driver/Fold/Trace.h"

#include "Driver/Fold/Report.h"
#include "Reference/Reference.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "llvm/Support/xxhash.h"

namespace mlir::nn::onnxio {

/// Larger activations are left unchecked, so that memory stays bounded.
static constexpr int64_t maxCheckedElements = int64_t(1) << 27;

static bool isAffordable(RankedTensorType type) {
  return type && Tensor::getByteSize(type) &&
         type.getNumElements() <= maxCheckedElements;
}

void Trace::seed(Value value, const std::string &key) {
  RankedTensorType type = getRankedType(value);
  if (!type)
    return;
  // Sizes that are still open here depend on data, or on an unknown operator.
  Shape shape(type.getShape());
  for (auto [axis, size] : llvm::enumerate(shape))
    if (ShapedType::isDynamic(size))
      size = axis == 0 ? 1 : 16;
  if (isAffordable(type.clone(shape)))
    values[value] = makeSeededTensor(type.clone(shape), llvm::xxh3_64bits(key));
}

/// Nearest-neighbour resampling. It stands in for a Resize that stays opaque,
/// since an affine passes through all of its modes alike.
static Tensor resample(const Tensor &input, RankedTensorType type) {
  ArrayRef<int64_t> from = input.getShape(), to = type.getShape();
  if (from.size() != to.size() || input.getNumElements() == 0)
    return {};
  Tensor result = Tensor::allocate(type);
  for (int64_t i = 0, e = result.getNumElements(); i < e; ++i) {
    int64_t offset = 0, stride = 1, rest = i;
    for (size_t axis = to.size(); axis-- > 0; rest /= to[axis]) {
      offset +=
          int64_t(double(rest % to[axis]) * from[axis] / to[axis]) * stride;
      stride *= from[axis];
    }
    result.setDouble(i, input.getDouble(offset));
  }
  return result;
}

/// Whether a rounding error in the op's input can make its result jump.
static bool isDiscontinuous(Operation *op, const Node &node) {
  return op->getNumOperands() > 0 && op->getNumResults() == 1 &&
         isa<FloatType>(getElementTypeOrSelf(op->getOperand(0))) &&
         !node.isAnyOf({"Shape", "Size"}) &&
         (node.isAnyOf({"Floor", "Ceil", "Mod"}) ||
          getElementTypeOrSelf(op->getResult(0)).isInteger());
}

/// Whether to compare the inputs of an op that could be evaluated. A saturated
/// softmax would hide an error in its input.
static bool isBoundary(Operation *op, const Node &node) {
  return isDiscontinuous(op, node) || isa<SoftmaxOp>(op);
}

void Trace::evaluate(Operation *op, ArrayRef<Tensor> inputs) {
  if (llvm::any_of(inputs, [](const Tensor &input) { return !input; }))
    return;
  for (Value result : op->getResults())
    if (RankedTensorType type = getRankedType(result))
      if (type.hasStaticShape() && !isAffordable(type))
        return;
  auto results = cast<EvaluableOpInterface>(op).evaluate(inputs, maxElements);
  if (results)
    for (auto [result, tensor] : llvm::zip_equal(op->getResults(), *results))
      values[result] = tensor;
}

void Trace::stepOver(Operation *op, ArrayRef<Tensor> inputs) {
  std::string name = describeAsNode(op);
  std::string key = name + std::to_string(occurrences[name]++);
  ++steppedOver[getOperatorName(op)];
  // Folds change only floats.
  auto record = [&](Value value, const Tensor &tensor, const Twine &what) {
    if (isa<FloatType>(getElementTypeOrSelf(value)) && isa<OpResult>(value) &&
        !value.getDefiningOp<ConstantOp>())
      points[(key + what).str()] = {(what + " of " + name).str(), tensor};
  };
  for (auto [index, input] : llvm::enumerate(inputs))
    record(op->getOperand(index), input, "input " + Twine(index));
  for (Region &region : op->getRegions()) {
    std::string body = "subgraph " + std::to_string(region.getRegionNumber());
    for (BlockArgument argument : region.getArguments()) {
      // What a loop carries starts with the shape of the matching operand.
      size_t fromEnd = region.getNumArguments() - argument.getArgNumber();
      if (getOperatorName(op) == "Loop" && argument.getArgNumber() >= 2 &&
          fromEnd <= inputs.size())
        if (const Tensor &first = inputs[inputs.size() - fromEnd];
            first &&
            succeeded(
                verifyCompatibleShape(argument.getType(), first.getType())) &&
            getElementTypeOrSelf(argument) == first.getElementType())
          argument.setType(first.getType());
      seed(argument, key + body + std::to_string(argument.getArgNumber()));
    }
    run(region.front());
    for (auto [index, value] :
         llvm::enumerate(region.front().getTerminator()->getOperands()))
      record(value, values.lookup(value),
             "output " + Twine(index) + " of " + body);
  }
  for (OpResult result : op->getResults())
    seed(result, key + std::to_string(result.getResultNumber()));
}

void Trace::run(Block &block) {
  for (Operation &op : block.without_terminator()) {
    SmallVector<Tensor> inputs;
    for (Value operand : op.getOperands()) {
      inputs.push_back(values.lookup(operand));
      auto [uses, isFirst] = pendingUses.try_emplace(operand);
      if (isFirst)
        uses->second = operand.getNumUses();
      if (--uses->second == 0)
        values.erase(operand);
    }

    auto opaque = dyn_cast<OpaqueOp>(op);
    Node node = opaque ? Node::of(opaque) : Node();
    auto evaluable = dyn_cast<EvaluableOpInterface>(op);
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      if (Outcome<Tensor> value = Tensor::fromAttribute(constant.getValue()))
        values[constant] = *value;
    } else if (node.isAnyOf({"Resize", "Upsample"}) && node.numOutputs == 1 &&
               node.getInput(0)) {
      RankedTensorType type = getRankedType(op.getResult(0));
      if (inputs[0] && isAffordable(type))
        values[op.getResult(0)] = resample(inputs[0], type);
    } else if (evaluable && evaluable.isEvaluable() &&
               (!isBoundary(&op, node) ||
                constants.isConstant(op.getResult(0)))) {
      evaluate(&op, inputs);
    } else if (node.domain != marker::domain) {
      stepOver(&op, inputs);
    }
  }
}

Trace::Trace(func::FuncOp function,
             const std::map<std::string, Tensor> &given) {
  for (BlockArgument argument : function.getArguments()) {
    std::string name = getInputName(function, argument.getArgNumber());
    if (auto found = given.find(name); found != given.end())
      values[argument] = found->second;
    else
      seed(argument, name);
  }
  run(function.front());
  for (auto [index, value] :
       llvm::enumerate(function.front().getTerminator()->getOperands())) {
    auto name = function.getResultAttrOfType<StringAttr>(index, key::valueName);
    std::string label = "output '" + name.str() + "'";
    points[label] = {label, values.lookup(value)};
  }
}

} // namespace mlir::nn::onnxio
