//===- Verify.cpp - Compares a folded model with its source ---------------===//
//
// No fold changes what goes into an operator that it does not understand. So
// such an operator is a boundary: its inputs are compared like outputs, and its
// results get the same seeded values in both models.
//
//===----------------------------------------------------------------------===//

#include "Driver/Fold/Verify.h"

#include "Driver/Fold/Report.h"
#include "Driver/Npy.h"
#include "Reference/Reference.h"
#include "Target/ONNX/Evaluate.h"
#include "Target/ONNX/Translate.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

namespace mlir::nn::onnxio {

using InputShapes = std::map<std::string, SmallVector<int64_t>>;

/// Larger activations are left unchecked, so that memory stays bounded.
static constexpr int64_t maxCheckedElements = int64_t(1) << 27;

static func::FuncOp getMain(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

static std::string getInputName(func::FuncOp function, unsigned index) {
  return function.getArgAttrOfType<StringAttr>(index, key::valueName).str();
}

//===----------------------------------------------------------------------===//
// Evaluation
//===----------------------------------------------------------------------===//

namespace {
/// A value that both models must agree on.
struct Checkpoint {
  std::string label;
  /// Null if it could not be computed.
  Tensor value;
};

/// One model's run.
class Trace {
public:
  Trace(func::FuncOp function, const std::map<std::string, Tensor> &given);

  /// By keys that are the same for both models.
  llvm::MapVector<std::string, Checkpoint, llvm::StringMap<unsigned>> points;
  std::map<std::string, int64_t> steppedOver;

private:
  void run(Block &block);
  void stepOver(Operation *op, ArrayRef<Tensor> inputs);
  void evaluate(Operation *op, ArrayRef<Tensor> inputs);
  void seed(Value value, const std::string &key);

  DenseMap<Value, Tensor> values;
  /// The uses that are still to come.
  DenseMap<Value, size_t> pendingUses;
  ConstantEvaluator constants;
  llvm::StringMap<int> occurrences;
};
} // namespace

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

/// Nearest-neighbour resampling. It stands in for every mode of Resize, since
/// an affine passes through all of them alike.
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
               (!isDiscontinuous(&op, node) ||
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

//===----------------------------------------------------------------------===//
// Comparison
//===----------------------------------------------------------------------===//

/// The coarsest float type in the model bounds what its results can keep.
static double getDefaultTolerance(func::FuncOp function) {
  double tolerance = 1e-3;
  function.walk([&](Operation *op) {
    for (Type type : op->getResultTypes()) {
      Type element = getElementTypeOrSelf(type);
      tolerance = std::max(tolerance, element.isBF16()  ? 0.2
                                      : element.isF16() ? 0.03
                                                        : 0);
    }
  });
  return tolerance;
}

static void compare(const Checkpoint &point, const Tensor &actual,
                    Verdict &verdict) {
  if (!point.value || !actual) {
    verdict.unchecked.push_back(
        point.label + ": its value, or one that it depends on, has an unknown "
                      "type or size, or is too large");
    return;
  }
  Tensor expected = point.value, found = actual;
  if (expected.getType() == found.getType()) {
    std::vector<double> lhs = expected.toDoubles(), rhs = found.toDoubles();
    size_t numBad = 0;
    for (auto [want, got] : llvm::zip_equal(lhs, rhs)) {
      if (!std::isfinite(want)) {
        want = got = 0;
        ++numBad;
      }
    }
    if (numBad > 0) {
      verdict.unchecked.push_back(
          point.label + ": " + std::to_string(numBad) + " of " +
          std::to_string(lhs.size()) +
          " values are NaN or infinite in the source model");
      if (numBad == lhs.size())
        return;
      expected = Tensor::fromDoubles(expected.getType(), lhs);
      found = Tensor::fromDoubles(found.getType(), rhs);
    }
  }
  ++verdict.numCompared;
  double error = getRelativeError(expected, found);
  if (error > verdict.largestError || verdict.worstTensor.empty()) {
    verdict.largestError = error;
    verdict.worstTensor = point.label;
  }
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

/// Reads the caller's tensors, and files them by name.
static Objection placeInputs(func::FuncOp function,
                             const VerifyOptions &options,
                             std::map<std::string, Tensor> &inputs) {
  for (const auto &[given, path] : options.inputs) {
    std::optional<unsigned> found;
    for (unsigned i : llvm::seq(function.getNumArguments()))
      if (getInputName(function, i) == given ||
          (given.empty() && function.getNumArguments() == 1))
        found = i;
    if (!found)
      return Refusal(given.empty()
                         ? "--verify-input needs a name, as in x=input.npy"
                         : "--verify-input: there is no input '" + given + "'");
    std::string name = getInputName(function, *found);
    Outcome<Tensor> tensor =
        readNpy(path, name, function.getArgument(*found).getType());
    if (!tensor)
      return Refusal("--verify-input: " + tensor.getRefusal().reason);
    inputs[name] = *tensor;
  }
  return std::nullopt;
}

/// The size of axis 1 of `input`, if a layer that reads it demands one.
static std::optional<int64_t> findChannels(Value input) {
  for (Operation *user : input.getUsers()) {
    if (auto conv = dyn_cast<ConvOp>(user); conv && conv.getInput() == input)
      return conv.getFilterShape().getInputChannels();
    if (auto norm = dyn_cast<BatchNormOp>(user);
        norm && norm.getInput() == input && !norm.getType().isDynamicDim(1))
      return norm.getType().getDimSize(1);
  }
  return std::nullopt;
}

/// Shapes for the dynamic inputs that are not in `fixed`.
static InputShapes proposeShapes(func::FuncOp function,
                                 const InputShapes &fixed, int64_t batch,
                                 int64_t size) {
  // Dimensions of one name must have one size.
  llvm::StringMap<int64_t> named;
  auto getSizeName = [&](unsigned index, size_t axis) -> StringRef {
    auto names = function.getArgAttrOfType<ArrayAttr>(index, key::sizeNames);
    return names && axis < names.size()
               ? cast<StringAttr>(names[axis]).getValue()
               : "";
  };
  for (unsigned index : llvm::seq(function.getNumArguments()))
    if (auto found = fixed.find(getInputName(function, index));
        found != fixed.end())
      for (auto [axis, given] : llvm::enumerate(found->second))
        named[getSizeName(index, axis)] = given;

  InputShapes shapes;
  for (BlockArgument argument : function.getArguments()) {
    std::string name = getInputName(function, argument.getArgNumber());
    RankedTensorType type = getRankedType(argument);
    if (!type || type.hasStaticShape() || fixed.count(name))
      continue;
    SmallVector<int64_t> &shape = shapes[name];
    for (auto [axis, declared] : llvm::enumerate(type.getShape())) {
      int64_t choice = axis == 0   ? batch
                       : axis == 1 ? findChannels(argument).value_or(size)
                                   : size;
      StringRef sizeName = getSizeName(argument.getArgNumber(), axis);
      if (ShapedType::isDynamic(declared) && !sizeName.empty())
        choice = named.try_emplace(sizeName, choice).first->second;
      shape.push_back(ShapedType::isDynamic(declared) ? choice : declared);
    }
  }
  return shapes;
}

static int64_t countMisfits(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](OpaqueOp op) { count += op->hasAttr(key::whyOpaque); });
  return count;
}

/// Tries sizes until the model's shape rules accept some.
static std::optional<InputShapes>
chooseShapes(const Model &model, ModuleOp dynamic, const InputShapes &fixed) {
  SmallVector<int64_t> sizes{32, 64, 224, 256, 128, 16, 8};
  llvm::append_range(sizes, llvm::seq_inclusive(1, 640));
  int64_t nodeBudget = 1 << 19, tolerated = countMisfits(dynamic);
  for (int64_t size : sizes) {
    for (int64_t batch : {2, 1}) {
      InputShapes chosen = proposeShapes(getMain(dynamic), fixed, batch, size);
      if (chosen.empty())
        return chosen;
      OnnxImportOptions options{fixed, /*freezeInitializers=*/true};
      options.inputShapes.insert(chosen.begin(), chosen.end());
      auto module = importModel(model, dynamic.getContext(), options);
      if (module && countMisfits(**module) <= tolerated)
        return chosen;
      nodeBudget -= model.proto.graph().node_size();
      if (nodeBudget < 0)
        return std::nullopt;
    }
  }
  return std::nullopt;
}

Outcome<Verdict> verifyModels(const Model &before, const Model &after,
                              const VerifyOptions &options,
                              MLIRContext &context) {
  // Stored values make more telling inputs than seeded ones would.
  OnnxImportOptions import{options.inputShapes, /*freezeInitializers=*/true};
  auto dynamic = importModel(before, &context, import);
  if (!dynamic)
    return dynamic.getRefusal();
  std::map<std::string, Tensor> inputs;
  if (Objection objection = placeInputs(getMain(**dynamic), options, inputs))
    return *objection;
  import.inputShapes.clear();
  for (BlockArgument argument : getMain(**dynamic).getArguments()) {
    std::string name =
        getInputName(getMain(**dynamic), argument.getArgNumber());
    RankedTensorType type =
        inputs.count(name) ? inputs[name].getType() : getRankedType(argument);
    if (type && type.hasStaticShape())
      import.inputShapes[name].assign(type.getShape());
  }

  Verdict verdict;
  verdict.tolerance =
      options.tolerance.value_or(getDefaultTolerance(getMain(**dynamic)));
  auto chosen = chooseShapes(before, **dynamic, import.inputShapes);
  if (!chosen) {
    verdict.unchecked.emplace_back(
        "the whole model: no sizes were found that fit its dynamic inputs; "
        "give some with --verify-input");
    return verdict;
  }
  verdict.chosenShapes = *chosen;
  import.inputShapes.merge(*chosen);
  auto source = importModel(before, &context, import);
  if (!source)
    return source.getRefusal();
  auto folded = importModel(after, &context, import);
  if (!folded)
    return Refusal("the folded model is invalid: " +
                   folded.getRefusal().reason);

  // Shape rules complain about sizes that were made up, which is no error.
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  Trace expected(getMain(**source), inputs), actual(getMain(**folded), inputs);
  verdict.steppedOver = expected.steppedOver;
  for (const auto &[key, point] : expected.points)
    compare(point, actual.points.lookup(key).value, verdict);
  verdict.passed = verdict.largestError <= verdict.tolerance;
  return verdict;
}

} // namespace mlir::nn::onnxio
