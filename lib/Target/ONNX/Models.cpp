//===- Models.cpp - How opaque ONNX operators take part in folds ----------===//

#include "Target/ONNX/Models.h"

#include "Conversion/ONNXToNN/Raise.h"
#include "Conversion/ONNXToNN/TrialConversion.h"
#include "Interfaces/Answers.h"
#include "Target/ONNX/Simplify/OnnxRules.h"
#include "mlir/IR/DialectRegistry.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "nn/Target/ONNX.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSet.h"

#include <cmath>

namespace mlir::nn::onnxio {

namespace {
/// An operator with a ranked float input and result.
struct Subject {
  OpaqueOp op;
  Node node;
  RankedTensorType input, result;
  ConstantEvaluator &constants;

  Refusal refuse() const {
    return Refusal("a scale or shift cannot cross {op}", op);
  }
};
} // namespace

static Outcome<Crossing> crossClip(const Subject &subject) {
  const Node &node = subject.node;
  for (auto [name, input] : {std::pair("min", 1), std::pair("max", 2)}) {
    if (!node.hasList(name, input))
      continue;
    std::optional<Tensor> given = node.getConstant(input, subject.constants);
    double bound = given && given->getNumElements() == 1
                       ? given->getDouble(0)
                       : node.getFloat(name, NAN);
    // Exporters write out the default, which is the largest finite value.
    double largest = getLargestFinite(subject.input.getElementType());
    if (bound != 0 &&
        !(std::abs(bound) >= largest && (bound < 0) == (input == 1)))
      return subject.refuse();
  }
  return rectify(Crossing::keepingAxes(subject.input.getRank()));
}

static Outcome<Crossing> crossReduce(const Subject &subject) {
  const Node &node = subject.node;
  int64_t rank = subject.input.getRank();
  std::optional<Ints> axes = node.getList("axes", 1, subject.constants);
  if (node.is("GlobalMaxPool") && rank > 2)
    axes = llvm::to_vector(llvm::seq<int64_t>(2, rank));
  if (axes)
    axes = resolveAxes(*axes, rank);
  if (!axes || axes->empty())
    return subject.refuse();
  Crossing crossing = Crossing::keepingAxes(rank, *axes);
  if (!node.getInt("keepdims", 1))
    llvm::erase(crossing.sourceAxes, Crossing::mixed);
  if (node.is("ReduceSum"))
    crossing.whyNoShift = "it adds up many values";
  else
    crossing.needsPositiveScale = true;
  return crossing;
}

/// Interpolation weights add up to one, so a shift passes too.
static Outcome<Crossing> crossResize(const Subject &subject) {
  const Node &node = subject.node;
  int64_t rank = subject.input.getRank();
  StringRef mode = node.getString("coordinate_transformation_mode", "");
  std::optional<Ints> axes = resolveAxes(
      node.getInts("axes").value_or(llvm::to_vector(llvm::seq(rank))), rank);
  // These two modes move the samples even where the scale is 1.
  if (!axes || mode.starts_with("tf_") || subject.result.getRank() != rank)
    return subject.refuse();
  auto scales = getResizeScales(node, subject.constants);
  Ints mixed;
  for (auto [i, axis] : llvm::enumerate(*axes)) {
    int64_t size = subject.input.getDimSize(axis);
    bool isKept = scales ? i < scales->size() && (*scales)[i] == 1
                         : node.getInput(3) && ShapedType::isStatic(size) &&
                               size == subject.result.getDimSize(axis) &&
                               node.getString("keep_aspect_ratio_policy",
                                              "stretch") == "stretch";
    if (!isKept)
      mixed.push_back(axis);
  }
  return Crossing::keepingAxes(rank, mixed);
}

static Outcome<Crossing> crossGather(const Subject &subject) {
  int64_t rank = subject.input.getRank();
  int64_t added = subject.result.getRank() - rank + 1;
  auto axis = resolveAxis(subject.node.getInt("axis", 0), rank);
  if (!axis || added < 0 || !subject.node.getInput(1))
    return subject.refuse();
  return describeGather(subject.node.getInput(0), subject.node.getInput(1),
                        added, *axis, subject.constants);
}

static Outcome<Crossing> crossDepthAndSpace(const Subject &subject) {
  constexpr int64_t largestBlock = 1024;
  int64_t block = subject.node.getInt("blocksize", 0);
  StringRef mode = subject.node.getString("mode", "DCR");
  if (subject.input.getRank() != 4 || subject.result.getRank() != 4 ||
      block < 1 || block > largestBlock || (mode != "DCR" && mode != "CRD"))
    return subject.refuse();
  bool fits = true;
  auto divide = [&](int64_t axis, int64_t by) {
    int64_t size = subject.input.getDimSize(axis);
    fits &= ShapedType::isDynamic(size) || size % by == 0;
    return ShapedType::isDynamic(size) ? size : size / by;
  };
  Crossing crossing;
  crossing.kind = Crossing::Kind::Shuffle;
  if (subject.node.is("SpaceToDepth")) {
    crossing.factorSizes = {divide(0, 1), divide(1, 1),     divide(2, block),
                            block,        divide(3, block), block};
    crossing.operandFactors = {{0}, {1}, {2, 3}, {4, 5}};
    crossing.resultFactors = {{0}, {3, 5, 1}, {2}, {4}};
    if (mode == "CRD")
      crossing.resultFactors[1] = {1, 3, 5};
  } else {
    crossing.factorSizes = {divide(0, 1), block,
                            block,        divide(1, block * block),
                            divide(2, 1), divide(3, 1)};
    crossing.operandFactors = {{0}, {1, 2, 3}, {4}, {5}};
    crossing.resultFactors = {{0}, {3}, {4, 1}, {5, 2}};
    if (mode == "CRD") {
      std::swap(crossing.factorSizes[1], crossing.factorSizes[3]);
      crossing.resultFactors = {{0}, {1}, {4, 2}, {5, 3}};
    }
  }
  if (!fits)
    return subject.refuse();
  return crossing;
}

/// A Pad whose widths are all negative or zero is a slice.
static Outcome<Crossing> crossCroppingPad(const Subject &subject) {
  ArrayRef<int64_t> shape = subject.input.getShape();
  std::optional<Ints> pads = subject.node.getList("pads", 1, subject.constants);
  if (!pads || pads->size() != 2 * shape.size() || subject.node.getInput(3) ||
      subject.result.getRank() != subject.input.getRank() ||
      subject.node.getString("mode", "constant") != "constant" ||
      llvm::any_of(*pads, [](int64_t pad) {
        return pad > 0 || pad < -maxWindowSetting;
      }))
    return subject.refuse();
  Crossing crossing;
  crossing.kind = Crossing::Kind::Slice;
  crossing.padBegin.assign(ArrayRef(*pads).take_front(shape.size()));
  crossing.padEnd.assign(ArrayRef(*pads).drop_front(shape.size()));
  crossing.ranges.emplace_back();
  for (auto [axis, begin, end] :
       llvm::enumerate(crossing.padBegin, crossing.padEnd)) {
    crossing.ranges[0].push_back({-begin, 1});
    if (begin != 0 || end != 0)
      crossing.cutAxes.push_back(axis);
  }
  return crossing;
}

static Outcome<Crossing> cross(const Subject &subject) {
  const Node &node = subject.node;
  int64_t rank = subject.input.getRank();
  if (node.isAnyOf({"Reshape", "Flatten", "Squeeze", "Unsqueeze"})) {
    Crossing crossing;
    crossing.kind = Crossing::Kind::Reshape;
    if (auto kept = subject.op->getAttrOfType<IntegerAttr>(key::keptAxes))
      crossing.keptAxes = kept.getValue().getLimitedValue(
          std::min(rank, subject.result.getRank()));
    return crossing;
  }
  if (node.isAnyOf({"Resize", "Upsample"}))
    return crossResize(subject);
  if (node.isAnyOf({"DepthToSpace", "SpaceToDepth"}))
    return crossDepthAndSpace(subject);
  if (node.is("Pad"))
    return crossCroppingPad(subject);
  if (!isEvaluable(node))
    return subject.refuse();
  if (node.is("Dropout"))
    return Crossing::keepingAxes(rank);
  if (node.isAnyOf({"PRelu", "Abs"}))
    return rectify(Crossing::keepingAxes(rank));
  if (node.is("Clip"))
    return crossClip(subject);
  if (node.is("Gather"))
    return crossGather(subject);
  if (node.isAnyOf({"GlobalMaxPool", "ReduceMax", "ReduceMin", "ReduceSum"}))
    return crossReduce(subject);
  return subject.refuse();
}

/// Whether a Dropout passes its input on.
static bool isInference(const Node &node) {
  if (node.opset == 6)
    return node.getInt("is_test", 0) != 0;
  if (!node.getInput(2))
    return true;
  ConstantEvaluator constants;
  std::optional<Tensor> training = node.getInput(2).getDefiningOp<ConstantOp>()
                                       ? node.getConstant(2, constants)
                                       : std::nullopt;
  return training && training->getNumElements() == 1 && !training->getInt(0);
}

/// These are what exporters use to compute shapes and parameters, and what an
/// affine can cross. Other operators would turn more of a model into constants
/// than its author expects, or have results on which runtimes disagree.
bool isEvaluable(const Node &node) {
  static const llvm::StringSet<> kinds = {"Abs",
                                          "And",
                                          "Ceil",
                                          "Clip",
                                          "ConstantOfShape",
                                          "Equal",
                                          "Erf",
                                          "Exp",
                                          "Expand",
                                          "Flatten",
                                          "Floor",
                                          "Gather",
                                          "Gelu",
                                          "GlobalMaxPool",
                                          "Greater",
                                          "GreaterOrEqual",
                                          "HardSigmoid",
                                          "HardSwish",
                                          "Less",
                                          "LessOrEqual",
                                          "Log",
                                          "Max",
                                          "Min",
                                          "Mod",
                                          "Not",
                                          "Or",
                                          "Pow",
                                          "PRelu",
                                          "Range",
                                          "ReduceL1",
                                          "ReduceL2",
                                          "ReduceMax",
                                          "ReduceMin",
                                          "ReduceProd",
                                          "ReduceSum",
                                          "ReduceSumSquare",
                                          "Reshape",
                                          "Shape",
                                          "Sigmoid",
                                          "Size",
                                          "Squeeze",
                                          "Tile",
                                          "Unsqueeze",
                                          "Where"};
  if (!node.isStandard() || node.hasNewerAttribute() || !node.getInput(0))
    return false;
  if (node.kind == "Dropout")
    return node.numOutputs <= 2 && isInference(node);
  // Runtimes disagree on how this one broadcasts.
  if (node.opset == 6 && node.kind == "PRelu")
    return false;
  return node.numOutputs == 1 && kinds.contains(node.kind);
}

static Outcome<SmallVector<Tensor>>
evaluateNode(OpaqueOp op, ArrayRef<Tensor> operands, int64_t budget) {
  int64_t steps = 0;
  for (Value result : op.getResults()) {
    RankedTensorType type = getRankedType(result);
    if (!type || !Tensor::getByteSize(type))
      return Refusal("the shape of its result is not known");
    steps = std::max(steps, type.getNumElements());
  }
  for (const Tensor &operand : operands)
    steps = std::max(steps, operand.getNumElements());
  Node node = Node::of(op);
  bool isFree =
      node.isAnyOf({"ConstantOfShape", "Dropout", "Flatten", "Reshape", "Shape",
                    "Size", "Squeeze", "Unsqueeze"});
  if (!isFree && steps > budget)
    return Refusal("it is too large to compute");
  // Runtimes fill a Dropout's mask differently before opset 12.
  if (node.numOutputs == 2 && node.opset < 12 && !op.getResult(1).use_empty())
    return Refusal("its mask is not known");
  return evaluateByConversion(op, operands);
}

static bool isHold(Operation *op) {
  auto opaque = cast<OpaqueOp>(op);
  return opaque.getDomain() == marker::domain &&
         opaque.getKind() == marker::hold;
}

namespace {
struct OpaqueCrossing
    : CrossableOpInterface::ExternalModel<OpaqueCrossing, OpaqueOp> {
  Outcome<Crossing> describeCrossing(Operation *op,
                                     ConstantEvaluator &constants) const {
    auto opaque = cast<OpaqueOp>(op);
    Node node = Node::of(opaque);
    if (node.domain == marker::domain)
      return Refusal("a tensor in the way is to be kept");
    if (node.hasNewerAttribute())
      return Refusal("{op} has an attribute that is not known", op);
    if (node.isAnyOf({"Shape", "Size"})) {
      Crossing readsOnlyShape;
      readsOnlyShape.kind = Crossing::Kind::ShapeOnly;
      return readsOnlyShape;
    }
    Subject subject{opaque, node, getRankedType(node.getInput(0)),
                    node.numOutputs ? getRankedType(op->getResult(0)) : nullptr,
                    constants};
    bool hasFloats = subject.input && subject.result &&
                     isa<FloatType>(subject.input.getElementType());
    Outcome<Crossing> crossing = hasFloats ? cross(subject) : subject.refuse();
    auto why = op->getAttrOfType<StringAttr>(key::whyOpaque);
    if (why && !crossing)
      return Refusal("{op} is not understood: " + why.getValue(), op);
    if (crossing && crossing->kind == Crossing::Kind::ChannelWise &&
        int64_t(crossing->sourceAxes.size()) != subject.result.getRank())
      return subject.refuse();
    return crossing;
  }
};

struct OpaqueEvaluation
    : EvaluableOpInterface::ExternalModel<OpaqueEvaluation, OpaqueOp> {
  bool isEvaluable(Operation *op) const {
    // Unreachable: the folds ask only about an op that gives a value.
    if (op->getNumResults() == 0)
      return false;
    return isHold(op) || op->hasAttr(evaluableAttrName) ||
           onnxio::isEvaluable(Node::of(cast<OpaqueOp>(op)));
  }
  Outcome<SmallVector<Tensor>> evaluate(Operation *op, ArrayRef<Tensor> inputs,
                                        int64_t budget) const {
    if (isHold(op))
      return Refusal(
          Node::of(cast<OpaqueOp>(op)).getString("reason", "it is held"));
    return evaluateNode(cast<OpaqueOp>(op), inputs, budget);
  }
};
} // namespace

} // namespace mlir::nn::onnxio

void mlir::nn::registerOnnxModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, NNDialect *dialect) {
    onnxio::addSimplifyRules(*dialect);
    OpaqueOp::attachInterface<onnxio::OpaqueCrossing, onnxio::OpaqueEvaluation>(
        *context);
  });
}
