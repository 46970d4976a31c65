//===- ShapeRules.cpp - Result shapes of the operators that stay opaque ---===//
//
// A rule says only what is certain for a valid node, and nothing about one that
// looks invalid: a wrong size here would become a wrong constant in the model.
//
//===----------------------------------------------------------------------===//

#include "Target/ONNX/ShapeRules.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cmath>

namespace mlir::nn::onnxio {

static int64_t multiply(int64_t lhs, int64_t rhs) {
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

static MaybeShape inferSame(Query &query) { return query.first; }
static MaybeShape inferScalar(Query &) { return Shape(); }
static MaybeShape inferNothing(Query &) { return std::nullopt; }
static MaybeShape inferLikeSecond(Query &query) { return query.getShape(1); }
static MaybeShape inferRank(Query &query) {
  return Shape(query.first.size(), unknownSize);
}

static MaybeShape inferBroadcast(Query &query) {
  if (query.node.getInt("broadcast", 0))
    return query.first;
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
  int64_t available = multiply(input);
  if (given == 1)
    return available;
  return given > 0 && available >= 0 && available % given == 0
             ? available / given
             : unknownSize;
}

static MaybeShape inferReshape(Query &query) {
  MaybeShape target = query.getElements(1), input = query.getShape(0);
  if (!target)
    return target;
  if (!query.node.getInt("allowzero", 0))
    for (auto [axis, size] : llvm::enumerate(*target))
      if (size == 0)
        size = input && axis < input->size() ? (*input)[axis] : unknownSize;
  if (input && llvm::count(*target, -1) == 1)
    *llvm::find(*target, -1) = findOpenSize(*input, *target);
  return target;
}

static MaybeShape inferFlatten(Query &query) {
  MaybeShape input = query.getShape(0);
  int64_t axis = query.node.getInt("axis", 1);
  if (input && axis < 0)
    axis += input->size();
  if (!input || axis < 0 || axis > int64_t(input->size()))
    return Shape(2, unknownSize);
  ArrayRef<int64_t> sizes = *input;
  return Shape{multiply(sizes.take_front(axis)),
               multiply(sizes.drop_front(axis))};
}

/// `shape` with `axes` gone, or with a size of 1 there.
static MaybeShape reduce(Shape shape, ArrayRef<int64_t> given, bool keep) {
  std::optional<Ints> axes = resolveAxes(given, shape.size());
  if (!axes)
    return std::nullopt;
  llvm::sort(*axes);
  for (int64_t axis : llvm::reverse(*axes)) {
    if (keep)
      shape[axis] = 1;
    else
      shape.erase(shape.begin() + axis);
  }
  return shape;
}

static MaybeShape inferSqueeze(Query &query) {
  std::optional<Ints> axes = query.getList("axes", 1);
  return axes && !axes->empty() ? reduce(query.first, *axes, false)
                                : std::nullopt;
}

static MaybeShape inferUnsqueeze(Query &query) {
  Shape result = query.first;
  std::optional<Ints> axes = query.getList("axes", 1);
  if (!axes || int64_t(axes->size()) > maxRank)
    return std::nullopt;
  axes = resolveAxes(*axes, result.size() + axes->size());
  if (!axes)
    return std::nullopt;
  llvm::sort(*axes);
  for (int64_t axis : *axes)
    result.insert(result.begin() + axis, 1);
  return result;
}

static MaybeShape inferReduce(Query &query) {
  bool keep = query.node.getInt("keepdims", 1) != 0;
  if (query.node.kind.starts_with("Arg"))
    return reduce(query.first, query.node.getInt("axis", 0), keep);
  std::optional<Ints> axes = query.getList("axes", 1);
  if (!axes && query.node.hasList("axes", 1))
    return keep ? inferRank(query) : std::nullopt;
  if (axes && !axes->empty())
    return reduce(query.first, *axes, keep);
  if (query.node.getInt("noop_with_empty_axes", 0))
    return query.first;
  return Shape(keep ? query.first.size() : 0, 1);
}

static MaybeShape inferGather(Query &query) {
  MaybeShape indices = query.getShape(1);
  std::optional<int64_t> axis = query.getAxis(0);
  if (!indices || !axis)
    return std::nullopt;
  Shape result = query.first;
  result.insert(result.erase(result.begin() + *axis), indices->begin(),
                indices->end());
  return result;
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

/// Split and TopK, which change the size of one axis.
static MaybeShape inferAlongAxis(Query &query) {
  bool isTopK = query.node.kind == "TopK";
  std::optional<int64_t> axis = query.getAxis(isTopK ? -1 : 0);
  if (!axis)
    return std::nullopt;
  MaybeShape count = isTopK ? query.getElements(1) : std::nullopt;
  Shape result = query.first;
  result[*axis] = count && count->size() == 1
                      ? count->front()
                      : query.node.getInt("k", unknownSize);
  return result;
}

static MaybeShape inferSlice(Query &query) {
  std::optional<Ints> axes = query.getList("axes", 3);
  if (axes)
    axes = resolveAxes(*axes, query.first.size());
  if (!axes)
    return inferRank(query);
  Shape result = query.first;
  for (int64_t axis : *axes)
    result[axis] = unknownSize;
  return result;
}

static MaybeShape inferPad(Query &query) {
  Shape result = query.first;
  MaybeShape pads = query.getElements(1);
  if (std::optional<Ints> listed = query.node.getInts("pads"))
    pads = Shape(ArrayRef(*listed));
  std::optional<Ints> axes = llvm::to_vector(llvm::seq<int64_t>(result.size()));
  if (query.node.getInput(3))
    axes = query.getList("axes", 3);
  if (axes)
    axes = resolveAxes(*axes, result.size());
  if (!pads || !axes || pads->size() != 2 * axes->size())
    return inferRank(query);
  for (auto [i, pad] : llvm::enumerate(*pads)) {
    int64_t &size = result[(*axes)[i % axes->size()]];
    if (pad != 0)
      size = isNumber(size) && pad > -maxElements && pad < maxElements
                 ? size + pad
                 : unknownSize;
  }
  return result;
}

std::optional<SmallVector<double>> getResizeScales(const Node &node,
                                                   ConstantEvaluator &values) {
  if (auto listed = dyn_cast_or_null<DenseF32ArrayAttr>(node.get("scales")))
    return llvm::to_vector_of<double>(listed.asArrayRef());
  if (node.get("height_scale"))
    return {{1, 1, node.getFloat("height_scale", 1),
             node.getFloat("width_scale", 1)}};
  size_t input = node.kind == "Resize" && node.opset > 10 ? 2 : 1;
  std::optional<Tensor> scales = node.getConstant(input, values);
  if (!scales || scales->getNumElements() == 0)
    return std::nullopt;
  return llvm::to_vector(scales->toDoubles());
}

static MaybeShape inferResize(Query &query) {
  const Node &node = query.node;
  Shape result = query.first;
  std::optional<Ints> axes =
      resolveAxes(node.getInts("axes").value_or(
                      llvm::to_vector(llvm::seq<int64_t>(result.size()))),
                  result.size());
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
  for (auto [i, axis] : llvm::enumerate(*axes)) {
    int64_t &size = result[axis];
    if (usesTarget) {
      size = (*target)[i];
    } else if (!usesScales || (*scales)[i] != 1) {
      // Runtimes multiply in f32 or in f64, and that can round differently.
      double exact = usesScales ? std::floor((*scales)[i] * size) : -1;
      bool isSure = size >= 0 && exact >= 0 && exact < maxElements &&
                    exact == std::floor(float((*scales)[i]) * float(size));
      size = isSure ? int64_t(exact) : unknownSize;
    }
  }
  return result;
}

static MaybeShape inferBlocks(Query &query) {
  Shape result = query.first;
  int64_t block = query.node.getInt("blocksize", 0);
  if (result.size() != 4 || block < 1 || block > maxWindowSetting)
    return std::nullopt;
  bool toSpace = query.node.kind == "DepthToSpace";
  for (size_t axis = 1; axis < 4; ++axis) {
    int64_t factor = axis == 1 ? block * block : block, &size = result[axis];
    if (toSpace == (axis == 1))
      size = size < 0 ? unknownSize : size / factor;
    else
      size = multiply(size, factor);
  }
  return result;
}

static MaybeShape inferRange(Query &query) {
  double values[3];
  for (size_t i = 0; i < 3; ++i) {
    std::optional<Tensor> value =
        query.node.getConstant(i, query.sizes.constants);
    if (!value || value->getNumElements() != 1 ||
        !(std::abs(value->getDouble(0)) < 0x1p52))
      return Shape{unknownSize};
    values[i] = value->getDouble(0);
  }
  double count = std::ceil((values[1] - values[0]) / values[2]);
  bool isSure = count == std::ceil((float(values[1]) - float(values[0])) /
                                   float(values[2]));
  return Shape{isSure && count < maxElements && values[2] != 0
                   ? int64_t(std::max(count, 0.0))
                   : unknownSize};
}

static MaybeShape inferGridSample(Query &query) {
  MaybeShape grid = query.getShape(1);
  if (!grid || grid->size() < 3 || grid->size() != query.first.size())
    return std::nullopt;
  grid->pop_back();
  grid->insert(grid->begin() + 1, query.first[1]);
  return grid;
}

static MaybeShape inferNonZero(Query &query) {
  int64_t rank = query.first.size();
  return Shape{rank ? rank : unknownSize, unknownSize};
}

static MaybeShape inferMatrix(Query &) { return Shape(2, unknownSize); }

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

const ShapeRule *findShapeRule(const Node &node) {
  using Element = ShapeRule::Element;
  static const llvm::StringMap<ShapeRule> rules = [] {
    llvm::StringMap<ShapeRule> table;
    auto add = [&](MaybeShape (*infer)(Query &), StringRef kinds,
                   Element element = Element::First, bool needsFirst = true) {
      for (StringRef kind : llvm::split(kinds, ' '))
        table[kind] = {infer, element, needsFirst};
    };
    add(inferSame,
        "Abs Acos Acosh Asin Asinh Atan Atanh BatchNormalization BitwiseNot "
        "Ceil Celu Clip Cos Cosh CumProd CumSum Dropout Elu Erf Exp Expm1 "
        "Floor Gelu GroupNormalization HardSigmoid HardSwish Hardmax Identity "
        "InstanceNormalization LayerNormalization LeakyRelu Log Log1p "
        "LogSoftmax LpNormalization LRN MeanVarianceNormalization Mish Neg Not "
        "PRelu Reciprocal Relu ReverseSequence RotaryEmbedding Round Scatter "
        "ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh Softmax "
        "Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Trilu "
        "com.microsoft.BiasGelu com.microsoft.FastGelu com.microsoft.Gelu "
        "com.microsoft.QuickGelu");
    add(inferSame, "CastLike RMSNormalization", Element::Second);
    add(inferSame, "IsInf IsNaN", Element::Bool);
    add(inferSame, "Cast DequantizeLinear QuantizeLinear", Element::Special);
    add(inferBroadcast, "Add BitShift BitwiseAnd BitwiseOr BitwiseXor Div Max "
                        "Mean Min Mod Mul Pow Sub Sum");
    add(inferBroadcast,
        "And Equal Greater GreaterOrEqual Less LessOrEqual Or Xor",
        Element::Bool);
    add(inferBroadcast, "Where", Element::Second);
    add(inferWindow, "AveragePool Conv ConvTranspose DeformConv "
                     "GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool "
                     "MaxPool");
    add(inferReduce, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
                     "ReduceMean ReduceMin ReduceProd ReduceSum "
                     "ReduceSumSquare");
    add(inferReduce, "ArgMax ArgMin", Element::Index);
    add(inferNothing, "Einsum MatMul");
    add(inferRank, "Concat Gemm Transpose");
    add(inferAlongAxis, "Split TopK");
    add(inferBlocks, "DepthToSpace SpaceToDepth");
    add(inferResize, "Resize Upsample");
    add(inferExpand, "Expand");
    add(inferGather, "Gather");
    add(inferGatherND, "GatherND");
    add(inferGridSample, "GridSample");
    add(inferNonZero, "NonZero", Element::Index);
    add(inferPad, "Pad");
    add(inferSlice, "Slice");
    add(inferSqueeze, "Squeeze");
    add(inferTile, "Tile");
    add(inferUnsqueeze, "Unsqueeze");
    add(inferConstantOfShape, "ConstantOfShape", Element::Special, false);
    add(inferFlatten, "Flatten", Element::First, false);
    add(inferLikeSecond, "GatherElements", Element::First, false);
    add(inferMatrix, "NonMaxSuppression", Element::Index, false);
    add(inferRange, "Range", Element::First, false);
    add(inferReshape, "Reshape", Element::First, false);
    add(inferScalar, "Size", Element::Index, false);
    add(inferShapeOf, "Shape", Element::Index, false);
    return table;
  }();
  if (node.opset < oldestOpset || node.hasNewerAttribute())
    return nullptr;
  auto found =
      rules.find(node.domain.empty() ? node.kind.str()
                                     : (node.domain + "." + node.kind).str());
  return found == rules.end() ? nullptr : &found->second;
}

} // namespace mlir::nn::onnxio
