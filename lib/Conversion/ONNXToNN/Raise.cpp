//===- Raise.cpp - From ONNX operators to nn ops --------------------------===//

#include "Conversion/ONNXToNN/AttributeTypes.h"
#include "Conversion/ONNXToNN/Raiser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

namespace mlir::nn::onnxio {

bool Raiser::readList(StringRef name, size_t input, std::optional<Ints> &list) {
  list = node.getList(name, input, constants);
  if (!list && node.hasList(name, input))
    return decline("its input '" + name + "' is not constant");
  return true;
}

bool Raiser::resolve(Ints &axes, int64_t rank) {
  for (int64_t axis : axes)
    if (!resolveAxis(axis, rank))
      return rejectShapes("axis " + Twine(axis) + " is out of range for rank " +
                          Twine(rank));
  std::optional<Ints> resolved = resolveAxes(axes, rank);
  if (!resolved)
    return decline("it lists an axis twice");
  axes = *resolved;
  return true;
}

//===----------------------------------------------------------------------===//
// Elementwise operators
//===----------------------------------------------------------------------===//

template <typename OpT>
static bool raisePlain(Raiser &raiser) {
  return raiser.make<OpT>();
}

template <typename OpT>
static bool raiseArithmetic(Raiser &raiser) {
  ArrayRef<int64_t> lhs = getRankedType(raiser.operands[0]).getShape();
  ArrayRef<int64_t> rhs = getRankedType(raiser.operands[1]).getShape();
  bool widensFirst = lhs.size() < rhs.size();
  for (auto [left, right] : llvm::zip(llvm::reverse(lhs), llvm::reverse(rhs)))
    widensFirst |= left == 1 && right != 1;
  if (raiser.node.opset < 7 && widensFirst)
    return raiser.decline("its opset broadcasts only the second input");
  return raiser.make<OpT>();
}

/// Whether the operands have one shape, on the evidence of their types. A size
/// of 1 says nothing about a dynamic one, since it would broadcast.
static bool haveOneShape(Raiser &raiser) {
  if (failed(verifyCompatibleShapes(ValueRange(raiser.operands).getTypes())))
    return false;
  for (size_t i = 1; i < raiser.operands.size(); ++i)
    for (auto [first, other] :
         llvm::zip_equal(raiser.getShape(), raiser.getShape(i)))
      if ((first == 1) != (other == 1))
        return false;
  return true;
}

static bool raiseSum(Raiser &raiser) {
  if (raiser.operands.size() == 2)
    return raiser.make<AddOp>();
  if (!haveOneShape(raiser))
    return raiser.decline("it broadcasts its inputs");
  raiser.setSegments({int32_t(raiser.operands.size()), 0});
  return raiser.make<AddNOp>();
}

static bool raiseLeakyRelu(Raiser &raiser) {
  raiser.setReal("alpha", raiser.node.getFloat("alpha", 0.01f));
  return raiser.make<LeakyReluOp>();
}

static bool raiseClip(Raiser &raiser) {
  auto getBound = [&](StringRef name, size_t input) {
    std::optional<Tensor> bound =
        raiser.node.getConstant(input, raiser.constants);
    return bound && bound->getNumElements() == 1
               ? bound->getDouble(0)
               : raiser.node.getFloat(name, NAN);
  };
  double low = getBound("min", 1), high = getBound("max", 2);
  if (low == 0 && high == 6)
    return raiser.make<Relu6Op>();
  if (low == -1 && high == 1)
    return raiser.make<ReluN1To1Op>();
  return false;
}

static bool raiseCast(Raiser &raiser) {
  const Node &node = raiser.node;
  if (node.is("Cast") && !node.get("to"))
    return raiser.reject("attribute 'to' is missing");
  Type target =
      decodeElementType(node.getInt("to", 0), raiser.builder.getContext());
  if (node.getInput(1) && isa<TensorType>(node.getInput(1).getType()))
    target = getElementTypeOrSelf(node.getInput(1));
  if (!target)
    return raiser.decline("the dialect lacks its result's type");
  raiser.resultElementType = target;
  return raiser.make<CastOp>();
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

namespace {
/// The inputs of one node have one type, unless the rule takes `Mixed` ones.
enum Elements { Floats, Numbers, Any, Mixed };

struct Rule {
  bool (*raise)(Raiser &);
  Elements elements;
  /// The first `required` inputs must be present, the first `data` become
  /// operands, and there may be `most`.
  size_t required, data, most;
  /// The attributes of all opsets.
  StringRef attributes;
};
} // namespace

static const Rule *findRule(StringRef kind) {
  constexpr size_t many = SIZE_MAX;
  constexpr llvm::StringLiteral legacyBroadcast = "axis broadcast";
  constexpr llvm::StringLiteral layerNorm = "axis epsilon stash_type";
  static const llvm::StringMap<Rule> rules = {
      {"Add", {raiseArithmetic<AddOp>, Numbers, 2, 2, 2, legacyBroadcast}},
      {"AveragePool",
       {raisePool, Floats, 1, 1, 1,
        "auto_pad ceil_mode count_include_pad dilations kernel_shape "
        "pads strides"}},
      {"BatchNormalization",
       {raiseBatchNorm, Floats, 5, 5, 5,
        "epsilon is_test momentum spatial training_mode"}},
      {"Cast", {raiseCast, Any, 1, 1, 1, "to saturate round_mode"}},
      {"CastLike", {raiseCast, Any, 2, 1, 2, "saturate round_mode"}},
      {"Clip", {raiseClip, Floats, 1, 1, 3, "min max"}},
      {"Concat", {raiseConcat, Any, 1, many, many, "axis"}},
      {"Conv",
       {raiseConv, Floats, 2, 3, 3,
        "auto_pad dilations group kernel_shape pads strides"}},
      {"ConvTranspose",
       {raiseConvTranspose, Floats, 2, 3, 3,
        "auto_pad dilations group kernel_shape output_padding "
        "output_shape pads strides"}},
      {"DequantizeLinear",
       {raiseDequantize, Mixed, 2, 3, 3, "axis block_size output_dtype"}},
      {"Div", {raiseArithmetic<DivOp>, Numbers, 2, 2, 2, legacyBroadcast}},
      {"Flatten", {raiseFlatten, Any, 1, 1, 1, "axis"}},
      {"Gemm",
       {raiseGemm, Floats, 2, 3, 3, "alpha beta broadcast transA transB"}},
      {"GlobalAveragePool", {raiseMean, Floats, 1, 1, 1, ""}},
      {"GroupNormalization",
       {raiseChannelNorm, Mixed, 3, 3, 3, "epsilon num_groups stash_type"}},
      {"Identity", {raisePlain<IdentityOp>, Any, 1, 1, 1, ""}},
      {"InstanceNormalization", {raiseChannelNorm, Mixed, 3, 3, 3, "epsilon"}},
      {"LayerNormalization", {raiseLayerNorm, Mixed, 2, 3, 3, layerNorm}},
      {"LeakyRelu", {raiseLeakyRelu, Floats, 1, 1, 1, "alpha"}},
      {"LogSoftmax", {raiseSoftmax, Floats, 1, 1, 1, "axis"}},
      {"MatMul", {raisePlain<MatMulOp>, Numbers, 2, 2, 2, ""}},
      {"MaxPool",
       {raisePool, Numbers, 1, 1, 1,
        "auto_pad ceil_mode dilations kernel_shape pads "
        "storage_order strides"}},
      {"Mul", {raiseArithmetic<MulOp>, Numbers, 2, 2, 2, legacyBroadcast}},
      {"Neg", {raisePlain<NegOp>, Numbers, 1, 1, 1, ""}},
      {"Pad", {raisePad, Any, 1, 1, 4, "mode pads value"}},
      {"QuantizeLinear",
       {raiseQuantize, Mixed, 2, 3, 3,
        "axis block_size output_dtype precision saturate"}},
      {"RMSNormalization", {raiseLayerNorm, Floats, 2, 2, 2, layerNorm}},
      {"Reciprocal", {raisePlain<ReciprocalOp>, Floats, 1, 1, 1, ""}},
      {"ReduceMean",
       {raiseMean, Floats, 1, 1, 2, "axes keepdims noop_with_empty_axes"}},
      {"Relu", {raisePlain<ReluOp>, Floats, 1, 1, 1, ""}},
      {"Reshape", {raiseReshape, Any, 2, 1, 2, "allowzero"}},
      {"Resize",
       {raiseResize, Any, 1, 1, 4,
        "antialias axes coordinate_transformation_mode cubic_coeff_a "
        "exclude_outside extrapolation_value keep_aspect_ratio_policy "
        "mode nearest_mode"}},
      {"Slice", {raiseSlice, Any, 1, 1, 5, "axes ends starts"}},
      {"Softmax", {raiseSoftmax, Floats, 1, 1, 1, "axis"}},
      {"Split", {raiseSplit, Any, 1, 1, 2, "axis num_outputs split"}},
      {"Sqrt", {raisePlain<SqrtOp>, Floats, 1, 1, 1, ""}},
      {"Squeeze", {raiseSqueeze, Any, 1, 1, 2, "axes"}},
      {"Sub", {raiseArithmetic<SubOp>, Numbers, 2, 2, 2, legacyBroadcast}},
      {"Sum", {raiseSum, Floats, 1, many, many, ""}},
      {"Tanh", {raisePlain<TanhOp>, Floats, 1, 1, 1, ""}},
      {"Transpose", {raiseTranspose, Any, 1, 1, 1, "perm"}},
      {"Unsqueeze", {raiseUnsqueeze, Any, 1, 1, 2, "axes"}},
      {"Upsample",
       {raiseResize, Any, 1, 1, 2, "height_scale mode scales width_scale"}}};
  auto found = rules.find(kind);
  return found == rules.end() ? nullptr : &found->second;
}

static bool checkAttributes(Raiser &raiser, const Rule &rule) {
  if (!raiser.node.settings)
    return true;
  for (NamedAttribute setting : raiser.node.settings) {
    StringRef name = setting.getName();
    // A later opset may have given the operator another meaning.
    if (!llvm::is_contained(llvm::split(rule.attributes, ' '), name) ||
        (name == "broadcast" && raiser.node.opset > 6))
      return raiser.decline("its attribute '" + name + "' is unknown");
  }
  return true;
}

static bool checkInputs(Raiser &raiser, const Rule &rule) {
  const Node &node = raiser.node;
  if (node.inputs.size() > rule.most)
    return raiser.decline("it has more inputs than are known");
  for (size_t i = 0; i < rule.required; ++i)
    if (!node.getInput(i))
      return raiser.reject("input " + Twine(i) + " is missing");

  ArrayRef data = ArrayRef(node.inputs).take_front(rule.data);
  raiser.operands.assign(data.begin(), data.end());
  while (!raiser.operands.back())
    raiser.operands.pop_back();
  raiser.result.numDataInputs = raiser.operands.size();
  for (Value operand : raiser.operands) {
    if (!operand)
      return raiser.reject("an input is missing");
    if (isSparse(operand))
      return raiser.decline("it reads a sparse tensor");
    if (!getRankedType(operand))
      return raiser.decline(isa<TensorType>(operand.getType())
                                ? "the rank of its input is unknown"
                                : "the type of its input is unknown");
    Type element = getElementTypeOrSelf(operand);
    if ((rule.elements == Floats && !isa<FloatType>(element)) ||
        (rule.elements == Numbers && element.isInteger(1)))
      return raiser.decline("the dialect does not model it on this type");
    if (element != raiser.getElementType() && rule.elements != Mixed &&
        !node.is("BatchNormalization"))
      return raiser.decline("its inputs differ in type");
  }
  raiser.resultElementType = raiser.getElementType();
  return true;
}

/// Builds the op, and gives it the types that its own shape rule finds.
static void build(Raiser &raiser, Location loc) {
  OperationState state(loc, raiser.opName);
  state.addOperands(raiser.operands);
  state.addAttributes(raiser.attributes);
  state.types.assign(
      raiser.node.numOutputs,
      getRankedType(raiser.operands.front()).clone(raiser.resultElementType));
  Operation *op = Operation::create(state);
  if (isa<IdentityOp>(op)) {
    raiser.result.op = op;
    return;
  }

  std::string message;
  DiagnosticCapture capture(loc.getContext(), message);
  // The rules of these ops leave it to the verifier to check the types.
  bool isComposite = op->hasTrait<Composite>();
  FailureOr<Shapes> shapes = failure();
  if (!isComposite || succeeded(op->getName().verifyInvariants(op)))
    shapes = inferResultShapes(op);
  if (succeeded(shapes)) {
    for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
      result.setType(RankedTensorType::get(shape, raiser.resultElementType));
    raiser.result.op = op;
    return;
  }
  // Runtimes accept more than the dialect where tensors are empty, where a
  // pool's window is larger than its input, and of the composite ops.
  bool isDisputed =
      isComposite || isa<MaxPoolOp, AvgPoolOp>(op) ||
      llvm::any_of(raiser.operands, [](Value operand) {
        return llvm::is_contained(getRankedType(operand).getShape(), 0);
      });
  op->destroy();
  message = StringRef(message).split("' op ").second.str();
  if (isDisputed)
    raiser.decline(message);
  else
    raiser.rejectShapes(message);
}

Node alignLegacyOperand(Node node, OpBuilder &builder, Location loc) {
  RankedTensorType lhs = getRankedType(node.getInput(0));
  RankedTensorType rhs = getRankedType(node.getInput(1));
  if (node.opset != 6 || !lhs || !rhs || !node.settings ||
      !node.isAnyOf({"Add", "And", "Div", "Equal", "Greater", "Less", "Mul",
                     "Or", "Pow", "Sub", "Xor"}))
    return node;
  int64_t trailing = 0;
  if (node.getInt("broadcast", 0) && node.get("axis"))
    trailing = lhs.getRank() - rhs.getRank() -
               resolveAxis(node.getInt("axis", 0), lhs.getRank()).value_or(0);
  NamedAttrList settings(node.settings);
  for (StringRef name : {"axis", "broadcast"})
    if (isa_and_present<IntegerAttr>(node.get(name)))
      settings.erase(name);
  node.settings = settings.getDictionary(builder.getContext());
  if (trailing <= 0)
    return node;
  Shape shape(rhs.getShape()), target(rhs.getRank(), 0);
  shape.append(trailing, 1);
  target.append(trailing, 1);
  auto reshape =
      ReshapeOp::create(builder, loc, rhs.clone(shape), node.inputs[1], target);
  reshape->setAttr(key::implicit, builder.getUnitAttr());
  node.inputs[1] = reshape;
  return node;
}

Raised raiseNode(const Node &node, Location loc, ConstantEvaluator &constants) {
  Raiser raiser(node, loc.getContext(), constants);
  if (Objection objection = checkAttributeTypes(node)) {
    raiser.reject(objection->str());
    return raiser.result;
  }
  const Rule *rule = node.domain.empty() ? findRule(node.kind) : nullptr;
  if (!rule)
    return {};
  if (!node.isStandard())
    raiser.decline("opset " + Twine(node.opset) + " is older than " +
                   Twine(oldestOpset) + ", the first that is understood");
  else if (node.numOutputs == 0)
    raiser.reject("it has no output");
  else if (node.numOutputs > 1 && !node.is("Split"))
    raiser.decline(node.is("BatchNormalization")
                       ? "it is in training mode"
                       : "it has more than one output");
  else if (checkAttributes(raiser, *rule) && checkInputs(raiser, *rule) &&
           rule->raise(raiser))
    build(raiser, loc);
  return raiser.result;
}

} // namespace mlir::nn::onnxio
