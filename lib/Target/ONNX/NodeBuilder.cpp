//===- NodeBuilder.cpp - Adds nodes to the IR, with the best types --------===//

#include "Target/ONNX/NodeBuilder.h"

#include "Conversion/ONNXToNN/Expansion.h"
#include "Conversion/ONNXToNN/Raise.h"
#include "Target/ONNX/InferTypes.h"

namespace mlir::nn::onnxio {

void NodeBuilder::noteInputs(ValueRange inputs) {
  mainBlock = builder.getInsertionBlock();
  // Tools that make an input dynamic tend to leave the other sizes as they
  // were.
  declaredSizesAreStale = llvm::any_of(inputs, [](Value input) {
    auto type = dyn_cast<TensorType>(input.getType());
    return type && !type.hasStaticShape();
  });
}

/// Weights tell the type of the input, which may come from an unknown operator.
void NodeBuilder::deduceInputType(Node &node, Location loc) {
  Value input = node.getInput(0);
  RankedTensorType weights = getRankedType(node.getInput(1));
  if (!node.isAnyOf({"Conv", "ConvTranspose", "Gemm"}) || !input || !weights ||
      getRankedType(input) || weights.getRank() < 2 ||
      node.opset > newestOpset ||
      (node.is("Gemm") && node.opset >= batchedGemmOpset))
    return;
  Shape shape(weights.getRank(), ShapedType::kDynamic);
  int64_t groups = node.getInt("group", 1);
  if (node.is("ConvTranspose"))
    shape[1] = weights.getDimSize(0);
  else if (node.is("Conv") && weights.hasStaticShape() && groups > 0 &&
           groups <= maxWindowSetting && weights.getDimSize(1) <= maxElements)
    shape[1] = weights.getDimSize(1) * groups;
  Type element = weights.getElementType();
  if (isa<TensorType>(input.getType()) &&
      getElementTypeOrSelf(input) != element)
    return;
  // The model's inputs keep what they declare, even a type that MLIR lacks.
  if (isa<NoneType>(input.getType()) && isa<BlockArgument>(input) &&
      input.getParentBlock() == mainBlock)
    return;
  usedDeclaredTypes = true;
  // A branch that is not taken proves nothing about an outer value's rank.
  if (input.getParentBlock() == builder.getInsertionBlock())
    return input.setType(weights.clone(shape));
  input.setType(UnrankedTensorType::get(element));
  node.inputs[0] =
      IdentityOp::create(builder, loc, weights.clone(shape), input);
}

void NodeBuilder::noteSourceForm(Operation *op, const Node &node,
                                 size_t numDataInputs) {
  op->setAttr(key::kind, builder.getStringAttr(node.kind));
  if (node.settings && !node.settings.empty())
    op->setAttr(key::settings, node.settings);
  SmallVector<StringRef> names;
  for (Value input : llvm::drop_begin(node.inputs, numDataInputs)) {
    auto result = dyn_cast_or_null<OpResult>(input);
    names.push_back(result ? getTensorName(result) : "");
    if (result)
      parameters.insert(result.getOwner());
  }
  if (!names.empty())
    op->setAttr(key::parameters, builder.getStrArrayAttr(names));
}

/// Whether the results of `op` have the same sizes in every run. If not, what
/// the model declares may just be what its exporter saw in one.
static bool hasFixedSizes(OpaqueOp op, ConstantEvaluator &constants) {
  Node node = Node::of(op);
  const ExpansionRule *rule = findExpansionRule(node);
  bool followsInputSizes =
      rule ? op->getNumRegions() == 0 : node.is("MaxRoiPool");
  if (!followsInputSizes)
    return false;
  size_t firstParameter = rule ? rule->firstParameter : ExpansionRule::none;
  if (node.isAnyOf({"Compress", "NonMaxSuppression", "NonZero", "Unique"}))
    firstParameter = 0;
  for (auto [index, input] : llvm::enumerate(node.inputs)) {
    if (!input)
      continue;
    RankedTensorType type = getRankedType(input);
    if (!type || !type.hasStaticShape() ||
        (index >= firstParameter && !constants.isConstant(input)))
      return false;
  }
  return true;
}

/// Whether even the rank of `result` is known to depend on the run.
static bool hasVaryingRank(OpResult result) {
  auto op = dyn_cast<OpaqueOp>(result.getOwner());
  Node node = op ? Node::of(op) : Node();
  // It drops every axis that happens to have size 1.
  if (node.is("Squeeze"))
    return !node.hasList("axes", 1);
  if (!node.is("If"))
    return false;
  SmallVector<int64_t> ranks;
  for (Region &branch : op->getRegions()) {
    OperandRange outputs = branch.front().getTerminator()->getOperands();
    if (result.getResultNumber() < outputs.size())
      if (auto type = getRankedType(outputs[result.getResultNumber()]))
        ranks.push_back(type.getRank());
  }
  return !llvm::all_equal(ranks);
}

void NodeBuilder::applyDeclaredType(OpResult result, Type declared) {
  auto declaredType = dyn_cast_or_null<TensorType>(declared);
  auto known = dyn_cast<TensorType>(result.getType());
  if (!declaredType ||
      (known && known.getElementType() != declaredType.getElementType()))
    return;
  if (!declaredType.hasRank() || hasVaryingRank(result)) {
    if (!known)
      result.setType(UnrankedTensorType::get(declaredType.getElementType()));
    return;
  }
  std::optional<Shape> inferred = sizes.getShape(result);
  if (inferred && int64_t(inferred->size()) != declaredType.getRank()) {
    declaredSizesAreStale = true;
    return;
  }
  Shape shape = inferred.value_or(Shape(declaredType.getRank(), unknownSize));
  for (auto [size, declaredSize] :
       llvm::zip_equal(shape, declaredType.getShape()))
    if (ShapedType::isStatic(declaredSize) && size != declaredSize &&
        isNumber(size))
      declaredSizesAreStale = true;
  auto opaque = dyn_cast<OpaqueOp>(result.getOwner());
  if (!opaque)
    return;
  bool takesSizes = !declaredSizesAreStale && hasFixedSizes(opaque, constants);
  for (auto [axis, size] : llvm::enumerate(shape))
    if (takesSizes && !isNumber(size) && !declaredType.isDynamicDim(axis))
      size = declaredType.getDimSize(axis);
  if (inferred == shape)
    return;
  usedDeclaredTypes = true;
  sizes.setShape(result, shape, declaredType.getElementType());
}

/// Returns `op`, or the constant that has replaced it.
Operation *NodeBuilder::foldShapeArithmetic(Operation *op) {
  RankedTensorType type =
      op->getNumResults() == 1 ? getRankedType(op->getResult(0)) : nullptr;
  if (!type || !Tensor::getByteSize(type) ||
      type.getNumElements() > Tensor::maxInlineElements)
    return op;
  Type element = type.getElementType();
  if (!element.isSignlessInteger(64) && !element.isSignlessInteger(32) &&
      !element.isInteger(1))
    return op;

  Outcome<Tensor> value = constants.evaluate(op->getResult(0));
  if (!value) {
    std::optional<Shape> elements = sizes.getElements(op->getResult(0));
    if (!elements || elements->empty() || !llvm::all_of(*elements, isNumber))
      return op;
    value = Tensor::fromInts(type, *elements);
  }
  Location loc = op->getLoc();
  sizes.forget(op);
  op->erase();
  return ConstantOp::create(builder, loc, value->toDenseAttribute());
}

/// Says what is wrong if an operator that stays opaque has an impossible axis.
static std::string checkAxis(const Node &node) {
  RankedTensorType input = getRankedType(node.getInput(0));
  if (!input || !node.get("axis") ||
      !node.isAnyOf({"ArgMax", "ArgMin", "Compress", "Gather", "GatherElements",
                     "Hardmax", "LayerNormalization", "LogSoftmax",
                     "LpNormalization", "RMSNormalization", "Scatter",
                     "ScatterElements", "Softmax", "TopK"}))
    return "";
  int64_t axis = node.getInt("axis", 0), rank = input.getRank();
  // Some of them once took the rank itself, to mean no axes.
  if (resolveAxis(axis, rank) || (axis == rank && node.opset < 11))
    return "";
  return ("axis " + Twine(axis) + " is out of range for rank " + Twine(rank))
      .str();
}

Outcome<Operation *>
NodeBuilder::build(Node node, Location loc, ArrayRef<Type> declared,
                   MutableArrayRef<std::unique_ptr<Region>> bodies) {
  Raised raised;
  raised.reason = whyAllOpaque;
  if (whyAllOpaque.empty() && bodies.empty()) {
    deduceInputType(node, loc);
    raised = raiseNode(alignLegacyOperand(node, builder, loc), loc, constants);
    if (raised.op && raised.hasDisputedShape) {
      std::exchange(raised.op, nullptr)->destroy();
      raised.reason = "runtimes disagree on its output's size";
    }
    if (std::string fault = checkAxis(node); !fault.empty())
      raised = {nullptr, 0, Raised::Problem::BadShapes, fault};
  }
  // A subgraph may never run with these shapes, and a declaration may be wrong.
  bool shapesAreSure =
      !usedDeclaredTypes && subgraphDepth == 0 && node.opset <= newestOpset;
  if (raised.problem == Raised::Problem::Invalid ||
      (raised.problem == Raised::Problem::BadShapes && shapesAreSure))
    return Refusal(raised.reason);

  Operation *op = raised.op;
  if (op) {
    builder.insert(op);
    noteSourceForm(op, node, raised.numDataInputs);
  } else {
    SmallVector<Type> types(node.numOutputs, builder.getNoneType());
    op = createOpaque(builder, loc, node, types, bodies.size());
    for (auto [region, body] : llvm::zip_equal(op->getRegions(), bodies))
      region.takeBody(*body);
    if (!raised.reason.empty())
      op->setAttr(key::whyOpaque, builder.getStringAttr(raised.reason));
    inferOpaqueTypes(cast<OpaqueOp>(op), sizes);
  }
  sizes.propagate(op);
  for (auto [result, type] : llvm::zip(op->getResults(), declared))
    applyDeclaredType(result, type);
  return whyAllOpaque.empty() ? foldShapeArithmetic(op) : op;
}

} // namespace mlir::nn::onnxio
