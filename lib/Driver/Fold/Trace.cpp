//===- Trace.cpp - Evaluates a model for nn-fold --verify -----------------===//

#include "Driver/Fold/Trace.h"

#include "Conversion/ONNXToNN/Expansion.h"
#include "Driver/Fold/Report.h"
#include "Target/ONNX/Models.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

namespace mlir::nn::onnxio {

//===----------------------------------------------------------------------===//
// Where the models meet
//===----------------------------------------------------------------------===//

/// The importer knows no type for what comes out of a sequence.
static Type getTracedElementType(Value value, const TracedValue &traced) {
  return traced.tensor ? traced.tensor.getElementType()
                       : getElementTypeOrSelf(value);
}

/// Whether a fold could get `value` wrong.
static bool isComputedFloat(Value value, const TracedValue &traced) {
  return isa<FloatType>(getTracedElementType(value, traced)) &&
         isa<OpResult>(value) && !value.getDefiningOp<ConstantOp>();
}

void Trace::record(const std::string &key, const Twine &label,
                   const TracedValue &value) {
  if (!source || source->points.contains(key))
    points[key] = {label.str(), value};
  if (source || !value.tensor)
    return;
  std::vector<double> numbers = value.tensor.toDoubles();
  numBadSizes += numbers.empty();
  // Some infinities are meant, as in a masked attention.
  numBadValues +=
      llvm::any_of(numbers, [](double x) { return std::isnan(x); }) ||
      (!numbers.empty() &&
       llvm::all_of(numbers, [](double x) { return std::isinf(x); }));
}

std::string Trace::recordInputs(Operation *op, Inputs inputs) {
  std::string name = describeAsNode(op);
  // Nodes share the path of their module, and --simplify may remove some.
  auto node = op->getLoc()->findInstanceOf<NameLoc>();
  std::string key = name + (node ? node.getName().str() : "");
  key += std::to_string(occurrences[key]++);
  for (auto [index, operand, input] :
       llvm::enumerate(op->getOperands(), inputs))
    if (source || isComputedFloat(operand, input))
      record(key + " input " + std::to_string(index),
             "input " + Twine(index) + " of " + name, input);
  return key;
}

void Trace::share(Value value, const std::string &key,
                  function_ref<TracedValue()> make) {
  TracedValue traced =
      source ? source->shared.lookup(key) : (shared[key] = make());
  auto type = dyn_cast<TensorType>(value.getType());
  if (traced.tensor && type &&
      (type.getElementType() != traced.tensor.getElementType() ||
       failed(verifyCompatibleShape(type, traced.tensor.getType()))))
    traced.tensor = {};
  if (!traced.tensor && traced.whyMissing.empty())
    traced.whyMissing =
        "the models differ at '" + getValueName(value).str() + "'";
  traced.recipe = llvm::hash_value(key);
  values[value] = traced;
}

TracedValue Trace::makeUp(Value value, StringRef key, RankedTensorType type) {
  if (!sampler)
    return {{}, 0, "no sizes were found that fit the dynamic inputs"};
  if (Tensor tensor =
          sampler->sample(value, type ? type : sampler->guessType(value), key))
    return {tensor};
  return {{},
          0,
          "'" + getValueName(value).str() +
              "' has no known rank and type, or is too large"};
}

void Trace::probe(Value value) {
  auto found = probes.find(getValueName(value));
  if (found == probes.end() ||
      !isa<func::FuncOp>(value.getParentBlock()->getParentOp()))
    return;
  std::string key = "tensor '" + found->first().str() + "'";
  TracedValue computed = values.lookup(value);
  if (isa<OpResult>(value))
    record(key, key, computed);
  share(value, key, [&] {
    if (computed.tensor) {
      computed.tensor = sampleLike(computed.tensor, found->second, key);
      ++numProbed;
    }
    return computed;
  });
}

//===----------------------------------------------------------------------===//
// Ops that are evaluated
//===----------------------------------------------------------------------===//

/// Nearest-neighbour resampling. It stands in for a Resize that does not
/// compile, since an affine passes through all of its modes alike.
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

static Node getNodeIfOpaque(Operation *op) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  return opaque ? Node::of(opaque) : Node();
}

static llvm::hash_code getRecipe(Operation *op, ArrayRef<TracedValue> inputs) {
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    Outcome<Tensor> value = Tensor::fromAttribute(constant.getValue());
    ArrayRef<char> bytes = value ? value->getBytes() : ArrayRef<char>();
    return llvm::hash_combine(
        constant.getType(),
        llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size())));
  }
  llvm::hash_code recipe =
      llvm::hash_combine(op->getName(), op->hashProperties());
  for (const TracedValue &input : inputs)
    recipe = llvm::hash_combine(recipe, input.recipe);
  return recipe;
}

bool Trace::evaluate(Operation *op, Inputs inputs) {
  using Fault = Evaluation::Fault;
  Node node = getNodeIfOpaque(op);
  if (isa<OpaqueOp>(op) && (!findExpansionRule(node) || op->getNumRegions()))
    return false;
  if (node.is("Identity") && op->getNumResults() == 1 && inputs.size() == 1 &&
      inputs[0].container) {
    values[op->getResult(0)] = inputs[0];
    return true;
  }
  const TracedValue *missing = llvm::find_if(
      inputs, [](const TracedValue &input) { return !input.tensor; });
  Evaluation evaluation;
  std::string why;
  if (missing != inputs.end()) {
    why = missing->whyMissing;
  } else {
    evaluation = evaluateModelOp(
        op, Tensors(llvm::map_range(inputs, [](const TracedValue &input) {
          return input.tensor;
        })));
    if (evaluation.fault != Fault::None)
      why = describeAsNode(op) + " failed: " + evaluation.reason;
  }

  if (evaluation.fault == Fault::Unsupported && isa<OpaqueOp>(op)) {
    // A fold may have changed the input of these, so they are no place to meet.
    bool isResize = node.isAnyOf({"Resize", "Upsample"});
    if (!isResize && !isEvaluable(node))
      return false;
    RankedTensorType type =
        isResize && sampler && node.getInput(0) && node.numOutputs == 1
            ? sampler->guessType(op->getResult(0))
            : nullptr;
    if (Tensor resized = type ? resample(inputs[0].tensor, type) : Tensor())
      evaluation = {{resized}};
    else
      evaluation.fault = Fault::Sizes;
  }
  numBadSizes += evaluation.fault == Fault::Sizes;
  numBadValues += evaluation.fault == Fault::Values;
  evaluation.results.resize(op->getNumResults());
  llvm::hash_code recipe = getRecipe(op, inputs);
  for (auto [index, result] : llvm::enumerate(op->getResults()))
    values[result] = {evaluation.results[index],
                      llvm::hash_combine(recipe, index), why};
  return true;
}

//===----------------------------------------------------------------------===//
// Ops that are stepped over
//===----------------------------------------------------------------------===//

void Trace::runSubgraph(Region &region, Inputs inputs, const std::string &key) {
  Operation *op = region.getParentOp();
  bool isLoop = getNodeIfOpaque(op).is("Loop");
  for (BlockArgument argument : region.getArguments()) {
    std::string name =
        key + " input " + std::to_string(argument.getArgNumber());
    share(argument, name, [&]() -> TracedValue {
      // What a loop carries starts like the matching operand. Its floats are
      // made up, since they tend to start as zeros, which hide the weights.
      size_t fromEnd = region.getNumArguments() - argument.getArgNumber();
      if (isLoop && argument.getArgNumber() >= 2 && fromEnd <= inputs.size()) {
        const TracedValue &first = inputs[inputs.size() - fromEnd];
        if (first.tensor && isa<FloatType>(first.tensor.getElementType()))
          return makeUp(argument, name, first.tensor.getType());
        if (first.tensor || first.container)
          return first;
      }
      return makeUp(argument, name);
    });
  }
  runBlock(region.front());
  for (auto [index, value] :
       llvm::enumerate(region.front().getTerminator()->getOperands()))
    if (source || isComputedFloat(value, values.lookup(value)))
      record(key + " output " + std::to_string(index),
             "output " + Twine(index) + " of subgraph " +
                 Twine(region.getRegionNumber()) + " of " + describeAsNode(op),
             values.lookup(value));
}

/// The outputs of the branch that `op` takes, if it is an If and that is known.
static ValueRange getTakenOutputs(Operation *op, ArrayRef<TracedValue> inputs) {
  Node node = getNodeIfOpaque(op);
  if (!node.is("If") || inputs.size() != 1 || !inputs[0].tensor ||
      inputs[0].tensor.getNumElements() != 1)
    return {};
  auto branch = dyn_cast_or_null<DictionaryAttr>(
      node.get(inputs[0].tensor.getInt(0) ? "then_branch" : "else_branch"));
  auto index = branch ? branch.getAs<IntegerAttr>(entry::region) : nullptr;
  if (!index)
    return {};
  return op->getRegion(index.getInt()).front().getTerminator()->getOperands();
}

/// The outputs of the body of a Loop that its next iteration takes in.
static ValueRange getCarriedOutputs(Operation *op) {
  if (!getNodeIfOpaque(op).is("Loop") || op->getNumRegions() != 1)
    return {};
  Block &body = op->getRegion(0).front();
  ValueRange outputs = body.getTerminator()->getOperands();
  // The iteration's number and the condition come first.
  if (body.getNumArguments() < 2 || outputs.empty())
    return {};
  return outputs.drop_front().take_front(body.getNumArguments() - 2);
}

/// In the order of their attributes' names. That of the regions is the file's,
/// and need not be the same in both models.
static SmallVector<Region *> getSortedSubgraphs(Operation *op) {
  SmallVector<Region *> regions;
  if (DictionaryAttr settings = getNodeIfOpaque(op).settings)
    settings.walk([&](DictionaryAttr graph) {
      if (auto index = graph.getAs<IntegerAttr>(entry::region);
          index && graph.contains(entry::graph))
        regions.push_back(&op->getRegion(index.getInt()));
    });
  return regions;
}

void Trace::stepOver(Operation *op, Inputs inputs) {
  std::string key = recordInputs(op, inputs);
  ValueRange taken = getTakenOutputs(op, inputs);
  // This goes first, since the subgraphs free what they have read.
  SmallVector<Datum> results;
  if (auto opaque = dyn_cast<OpaqueOp>(op); opaque && !source && taken.empty())
    results = evaluateStructure(opaque, [&](Value value) {
      size_t index = llvm::find(op->getOperands(), value) - op->operand_begin();
      TracedValue traced =
          index < inputs.size() ? inputs[index] : values.lookup(value);
      return traced.container ? traced.container : Datum{traced.tensor};
    });
  for (auto [index, region] : llvm::enumerate(getSortedSubgraphs(op)))
    runSubgraph(*region, inputs, key + " subgraph " + std::to_string(index));
  if (taken.empty() && results.empty()) {
    ++steppedOver[getOperatorName(op)];
    taken = getCarriedOutputs(op);
  }
  for (auto [index, result] : llvm::enumerate(op->getResults())) {
    std::string name = key + " output " + std::to_string(index);
    share(result, name, [&, index = index, result = result]() -> TracedValue {
      if (!results.empty() && results[index].tensor)
        return {results[index].tensor};
      if (!results.empty())
        return {{}, 0, "it is a sequence or an optional", results[index]};
      TracedValue inner =
          index < taken.size() ? values.lookup(taken[index]) : TracedValue();
      return inner.tensor || inner.container ? inner : makeUp(result, name);
    });
  }
}

//===----------------------------------------------------------------------===//
// The run
//===----------------------------------------------------------------------===//

/// Whether a rounding error in the op's input can make its result jump.
static bool isDiscontinuous(Operation *op, const Node &node,
                            const TracedValue &input,
                            const TracedValue &result) {
  if (node.isAnyOf({"Shape", "Size"}) ||
      !isa<FloatType>(getTracedElementType(op->getOperand(0), input)))
    return false;
  if (node.is("MaxPool"))
    return op->getNumResults() > 1 && !op->getResult(1).use_empty();
  return node.isAnyOf({"Ceil", "Floor", "GridSample", "Hardmax", "Mod",
                       "RoiAlign", "Round", "Shrink", "Sign", "ThresholdedRelu",
                       "TopK", "Unique"}) ||
         getTracedElementType(op->getResult(0), result).isInteger();
}

void Trace::runOp(Operation *op, Inputs inputs) {
  Node node = getNodeIfOpaque(op);
  if (node.domain == marker::domain) {
    for (Value result : op->getResults())
      values[result].whyMissing =
          "the type of '" + getValueName(result).str() + "' is not supported";
    return;
  }
  if (!evaluate(op, inputs))
    return stepOver(op, inputs);
  // A saturated softmax would hide an error in its input.
  bool jumps =
      !inputs.empty() && op->getNumResults() > 0 &&
      isDiscontinuous(op, node, inputs[0], values.lookup(op->getResult(0)));
  if ((!jumps && !isa<SoftmaxOp>(op) && !node.is("Softmax")) ||
      llvm::all_of(op->getOperands(),
                   [&](Value input) { return constants.isConstant(input); }))
    return;
  std::string key = recordInputs(op, inputs);
  if (jumps && (!source || source->shared.contains(key + " output 0")))
    for (OpResult result : op->getResults())
      share(result, key + " output " + std::to_string(result.getResultNumber()),
            [&] { return values.lookup(result); });
}

void Trace::runBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    SmallVector<TracedValue> inputs;
    for (Value operand : op.getOperands()) {
      inputs.push_back(values.lookup(operand));
      auto [uses, isFirst] = pendingUses.try_emplace(operand);
      if (isFirst)
        uses->second = operand.getNumUses();
      if (--uses->second == 0)
        values.erase(operand);
    }
    runOp(&op, inputs);
    for (Value result : op.getResults())
      probe(result);
  }
}

void Trace::runFunction(func::FuncOp function,
                        const std::map<std::string, Tensor> &given) {
  for (BlockArgument argument : function.getArguments()) {
    std::string name = getInputName(function, argument.getArgNumber());
    share(argument, "input '" + name + "'", [&] {
      auto found = given.find(name);
      return found == given.end() ? makeUp(argument, name)
                                  : TracedValue{found->second};
    });
    probe(argument);
  }
  runBlock(function.front());
  for (auto [index, value] :
       llvm::enumerate(function.front().getTerminator()->getOperands())) {
    auto name = function.getResultAttrOfType<StringAttr>(index, key::valueName);
    std::string label = "output '" + name.str() + "'";
    record(label, label, values.lookup(value));
  }
}

Trace::Trace(func::FuncOp function, const std::map<std::string, Tensor> &given,
             const Sampler *sampler, const Probes &probes)
    : sampler(sampler), probes(probes) {
  runFunction(function, given);
}

Trace::Trace(func::FuncOp function, const Trace &source)
    : source(&source), sampler(source.sampler), probes(source.probes) {
  runFunction(function, {});
}

} // namespace mlir::nn::onnxio
