//===- UnconvertedTypes.cpp - Types of nodes that have no nn ops ----------===//
//
// A node cannot be converted if the dialect lacks its operator, or if it needs
// a size or a parameter that is known only at run time. The folds still want
// its rank and its channels. A rule here says only what is certain for a valid
// node: a wrong size would become a wrong constant in the model.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Raise.h"
#include "Target/ONNX/InferTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::onnxio {

namespace {
using MaybeShape = std::optional<Shape>;

/// What a rule sees.
struct Query {
  MaybeShape getShape(size_t input) {
    return sizes.getShape(node.getInput(input));
  }
  MaybeShape getElements(size_t input) {
    return sizes.getElements(node.getInput(input));
  }
  /// The axes in the list `name`, or all if there is none.
  std::optional<Ints> getAxes(StringRef name, size_t input) {
    if (!node.hasList(name, input))
      return listAxes(0, first.size());
    std::optional<Ints> axes = node.getList(name, input, sizes.constants);
    return axes ? resolveAxes(*axes, first.size()) : axes;
  }

  const Node &node;
  SymbolicSizes &sizes;
  /// The first input's shape, for the rules that need it.
  Shape first;
};

/// Where the first result's element type comes from.
enum class Element { First, Index, Special };

struct Rule {
  MaybeShape (*infer)(Query &);
  Element element;
  bool needsFirstShape;
};
} // namespace

static MaybeShape inferSame(Query &query) { return query.first; }
static MaybeShape inferScalar(Query &) { return Shape(); }
static MaybeShape inferNothing(Query &) { return std::nullopt; }
static MaybeShape inferMatrix(Query &) { return Shape(2, unknownSize); }
static MaybeShape inferLikeSecond(Query &query) { return query.getShape(1); }
static MaybeShape inferRank(Query &query) {
  return Shape(query.first.size(), unknownSize);
}

//===----------------------------------------------------------------------===//
// Sizes that are computed at run time
//===----------------------------------------------------------------------===//

static MaybeShape inferShapeOf(Query &query) {
  MaybeShape input = query.getShape(0);
  return Shape{input ? int64_t(sliceForShapeNode(query.node, *input).size())
                     : unknownSize};
}

static MaybeShape inferConstantOfShape(Query &query) {
  return query.getElements(0);
}

static MaybeShape inferExpand(Query &query) {
  MaybeShape target = query.getElements(1);
  return target ? broadcastSizes(query.first, *target) : target;
}

static MaybeShape inferTile(Query &query) {
  MaybeShape repeats = query.getElements(1);
  if (!repeats || repeats->size() != query.first.size())
    return inferRank(query);
  for (auto [count, size] : llvm::zip_equal(*repeats, query.first))
    count = multiply(count, size);
  return repeats;
}

static MaybeShape inferReshape(Query &query) {
  MaybeShape target = query.getElements(1);
  return target ? traceReshape(query.getShape(0), *target,
                               !query.node.getInt("allowzero", 0))
                : target;
}

static MaybeShape inferRange(Query &) { return Shape{unknownSize}; }

static MaybeShape inferReduce(Query &query) {
  return query.node.getInt("keepdims", 1) ? inferRank(query) : std::nullopt;
}

static MaybeShape inferArg(Query &query) {
  if (!query.node.getInt("keepdims", 1) && !query.first.empty())
    query.first.pop_back();
  return inferRank(query);
}

/// Split and TopK, which change the size of one axis.
static MaybeShape inferAlongAxis(Query &query) {
  bool isTopK = query.node.kind == "TopK";
  std::optional<int64_t> axis = resolveAxis(
      query.node.getInt("axis", isTopK ? -1 : 0), query.first.size());
  if (!axis)
    return std::nullopt;
  query.first[*axis] = unknownSize;
  return query.first;
}

static MaybeShape inferSlice(Query &query) {
  std::optional<Ints> axes = query.getAxes("axes", 3);
  if (!axes)
    return inferRank(query);
  for (int64_t axis : *axes)
    query.first[axis] = unknownSize;
  return query.first;
}

static MaybeShape inferPad(Query &query) {
  MaybeShape pads = query.getElements(1);
  std::optional<Ints> axes = query.getAxes("axes", 3);
  if (!pads || !axes || pads->size() != 2 * axes->size())
    return inferRank(query);
  for (auto [i, pad] : llvm::enumerate(*pads))
    if (pad != 0)
      query.first[(*axes)[i % axes->size()]] = unknownSize;
  return query.first;
}

static MaybeShape inferResize(Query &query) {
  const Node &node = query.node;
  std::optional<Ints> axes = query.getAxes("axes", /*input=*/SIZE_MAX);
  if (!axes)
    return std::nullopt;
  MaybeShape target = query.getElements(3);
  auto scales = getResizeScales(node, query.sizes.constants);
  bool usesTarget =
      target && target->size() == axes->size() &&
      node.getString("keep_aspect_ratio_policy", "stretch") == "stretch";
  bool usesScales = scales && scales->size() == axes->size() &&
                    node.getString("coordinate_transformation_mode", "") !=
                        "tf_crop_and_resize";
  for (auto [i, axis] : llvm::enumerate(*axes))
    if (usesTarget || !usesScales || (*scales)[i] != 1)
      query.first[axis] = usesTarget ? (*target)[i] : unknownSize;
  return query.first;
}

static MaybeShape inferNonZero(Query &query) {
  int64_t rank = query.first.size();
  return Shape{rank ? rank : unknownSize, unknownSize};
}

static MaybeShape inferGatherND(Query &query) {
  MaybeShape result = query.getShape(1);
  int64_t batch = query.node.getInt("batch_dims", 0), rank = query.first.size();
  if (!result || result->empty() || batch < 0 || batch > rank)
    return std::nullopt;
  int64_t indexed = result->pop_back_val();
  if (indexed < 0 || indexed > rank - batch)
    return std::nullopt;
  result->append(query.first.begin() + batch + indexed, query.first.end());
  return result;
}

//===----------------------------------------------------------------------===//
// Operators that the dialect lacks
//===----------------------------------------------------------------------===//

static MaybeShape inferBroadcast(Query &query) {
  Shape result;
  for (size_t i = 0; i < query.node.inputs.size(); ++i) {
    MaybeShape shape = query.getShape(i);
    if (!shape)
      return std::nullopt;
    result = broadcastSizes(result, *shape);
  }
  return result;
}

/// Convolutions and pools of a form that the dialect lacks.
static MaybeShape inferWindow(Query &query) {
  if (query.first.size() < 3)
    return std::nullopt;
  Shape result(query.first.size(), unknownSize);
  result[0] = query.first[0];
  StringRef kind = query.node.kind;
  MaybeShape filter = query.getShape(1);
  if (kind.ends_with("Pool"))
    result[1] = query.first[1];
  else if (filter && filter->size() == result.size())
    result[1] = kind == "ConvTranspose"
                    ? multiply((*filter)[1], query.node.getInt("group", 1))
                    : (*filter)[0];
  if (kind.starts_with("Global"))
    std::fill(result.begin() + 2, result.end(), 1);
  return result;
}

/// The first result of LSTM, GRU and RNN. The others lack the axis of time.
static MaybeShape inferRecurrent(Query &query) {
  MaybeShape weights = query.getShape(2);
  if (query.first.size() != 3 || !weights || weights->size() != 3)
    return std::nullopt;
  int64_t directions = weights->front(), hidden = weights->back();
  if (query.node.getInt("layout", 0))
    return Shape{query.first[0], query.first[1], directions, hidden};
  return Shape{query.first[0], directions, query.first[1], hidden};
}

static MaybeShape inferGridSample(Query &query) {
  MaybeShape grid = query.getShape(1);
  if (!grid || grid->size() < 3 || grid->size() != query.first.size())
    return std::nullopt;
  grid->pop_back();
  grid->insert(grid->begin() + 1, query.first[1]);
  return grid;
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

static const Rule *findRule(const Node &node) {
  static const llvm::StringMap<Rule> rules = [] {
    llvm::StringMap<Rule> table;
    auto add = [&](MaybeShape (*infer)(Query &), StringRef kinds,
                   Element element = Element::First, bool needsFirst = true) {
      for (StringRef kind : llvm::split(kinds, ' '))
        table[kind] = {infer, element, needsFirst};
    };
    add(inferSame,
        "BatchNormalization BitwiseNot CumProd CumSum Dropout Expm1 "
        "GroupNormalization Hardmax InstanceNormalization Log1p LogSoftmax LRN "
        "ReverseSequence RotaryEmbedding Scatter ScatterElements ScatterND "
        "Softmax Trilu com.microsoft.BiasGelu com.microsoft.FastGelu "
        "com.microsoft.Gelu com.microsoft.QuickGelu");
    add(inferSame, "Cast DequantizeLinear QuantizeLinear", Element::Special);
    add(inferBroadcast, "BitShift BitwiseAnd BitwiseOr BitwiseXor");
    add(inferWindow, "AveragePool Conv ConvTranspose DeformConv GlobalLpPool "
                     "LpPool MaxPool");
    add(inferReduce,
        "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
        "ReduceMin ReduceProd ReduceSum ReduceSumSquare");
    add(inferSame, "CausalConvWithState GeGLU LogCumSumExp SwiGLU "
                   "TensorScatter");
    add(inferSame, "Bernoulli EyeLike RandomNormalLike RandomUniformLike",
        Element::Special);
    add(inferRank, "Attention CenterCropPad DFT LinearAttention MaxUnpool "
                   "RoiAlign");
    add(inferRank, "Pack Unpack", Element::Special);
    add(inferNothing,
        "AffineGrid Col2Im Compress Det GroupedMatMul "
        "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss STFT Unique");
    add(inferRange, "BlackmanWindow HammingWindow HannWindow", Element::Special,
        false);
    add(inferMatrix, "MelWeightMatrix", Element::Special, false);
    add(inferArg, "ArgMax ArgMin", Element::Index);
    add(inferNothing, "Einsum MatMul Squeeze Unsqueeze");
    add(inferRank, "Concat Gemm Transpose");
    add(inferAlongAxis, "Split TopK");
    add(inferResize, "Resize Upsample");
    add(inferExpand, "Expand");
    add(inferGatherND, "GatherND");
    add(inferGridSample, "GridSample");
    add(inferNonZero, "NonZero", Element::Index);
    add(inferPad, "Pad");
    add(inferRecurrent, "GRU LSTM RNN");
    add(inferSlice, "Slice");
    add(inferTile, "Tile");
    add(inferConstantOfShape, "ConstantOfShape", Element::Special, false);
    add(inferLikeSecond, "GatherElements", Element::First, false);
    add(inferMatrix, "Flatten", Element::First, false);
    add(inferMatrix, "NonMaxSuppression", Element::Index, false);
    add(inferRange, "Range", Element::First, false);
    add(inferReshape, "Reshape", Element::First, false);
    add(inferScalar, "Size", Element::Index, false);
    add(inferShapeOf, "Shape", Element::Index, false);
    return table;
  }();
  auto found =
      rules.find(node.domain.empty() ? node.kind.str()
                                     : (node.domain + "." + node.kind).str());
  return found == rules.end() ? nullptr : &found->second;
}

static Type inferElementType(const Node &node, Element element,
                             Builder &builder) {
  if (element != Element::Special)
    return element == Element::Index ? builder.getI64Type()
                                     : getElementTypeOf(node.getInput(0));
  if (node.kind == "ConstantOfShape") {
    auto value = dyn_cast_or_null<ElementsAttr>(node.get("value"));
    return value               ? value.getElementType()
           : node.get("value") ? Type()
                               : builder.getF32Type();
  }
  if (node.kind.ends_with("Like") || node.kind == "Bernoulli")
    return getTypeSetting(node, "dtype", getElementTypeOf(node.getInput(0)));
  if (node.kind.ends_with("Window") || node.kind == "MelWeightMatrix")
    return getTypeSetting(node, "output_datatype", builder.getF32Type());
  if (node.isAnyOf({"Pack", "Unpack"}))
    return getTypeSetting(node, "output_type",
                          builder.getIntegerType(8, /*isSigned=*/false));
  Type given = getElementTypeOf(node.getInput(1));
  if (node.kind == "QuantizeLinear")
    given = node.getInput(2) ? getElementTypeOf(node.getInput(2))
                             : builder.getIntegerType(8, /*isSigned=*/false);
  return getTypeSetting(node, node.kind == "Cast" ? "to" : "output_dtype",
                        given);
}

void inferUnconvertedTypes(OpaqueOp op, const Node &node,
                           SymbolicSizes &sizes) {
  const Rule *rule = findRule(node);
  Builder builder(op);
  Type element = rule ? inferElementType(node, rule->element, builder) : Type();
  if (!element)
    return;
  MaybeShape shape = sizes.getShape(node.getInput(0));
  Query query{node, sizes, shape.value_or(Shape())};
  if (shape || !rule->needsFirstShape)
    shape = rule->infer(query);

  if (node.isAnyOf({"CausalConvWithState", "LinearAttention", "Unique"})) {
    // The others are states like the one that it is given, or else indices.
    Type later = node.is("Unique")  ? builder.getI64Type()
                 : node.getInput(3) ? getElementTypeOf(node.getInput(3))
                                    : element;
    for (OpResult result : op->getResults().drop_front())
      if (later)
        result.setType(UnrankedTensorType::get(later));
  }
  for (OpResult result : op->getResults()) {
    if (result.getResultNumber() == 1 && node.isAnyOf({"TopK", "MaxPool"}))
      element = builder.getI64Type();
    else if (result.getResultNumber() == 1 && node.is("Dropout"))
      element = node.opset >= 10 ? builder.getI1Type() : element;
    else if (result.getResultNumber() == 1 && shape &&
             rule->infer == inferRecurrent)
      shape->erase(shape->begin() + (node.getInt("layout", 0) != 0));
    else if (result.getResultNumber() > 0 && !node.is("Split") &&
             rule->infer != inferRecurrent)
      break;
    if (shape)
      sizes.setShape(result, *shape, element);
    else
      result.setType(UnrankedTensorType::get(element));
  }
}

} // namespace mlir::nn::onnxio
