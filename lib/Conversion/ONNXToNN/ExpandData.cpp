//===- ExpandData.cpp - Expands shapes, constants and data movement -------===//

#include "Conversion/ONNXToNN/Expansion.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static Term expandShape(Expansion &e) {
  ArrayRef<int64_t> sizes = sliceForShapeNode(e.node, e[0].getShape());
  return ShapedType::isStaticShape(sizes) ? e.ints(sizes)
                                          : e.failOnDynamicSize();
}

static Term expandSize(Expansion &e) {
  if (!e.requireStaticInputs())
    return {};
  return e.ints(ShapedType::getNumElements(e[0].getShape())).reshape({});
}

static Term expandConstantOfShape(Expansion &e) {
  Outcome<Tensor> value = Tensor::fromDoubles(
      RankedTensorType::get({}, e.builder.getF32Type()), 0.0);
  if (Attribute given = e.node.get("value"))
    value = Tensor::fromAttribute(given);
  if (!value || value->getNumElements() != 1)
    return e.fail("'value' is not one number of a supported type");
  return e.constant(value->reshape({})).broadcast(e.getList("input", 0));
}

/// The length of a range of integers, which an f64 may not tell apart.
static uint64_t countSteps(int64_t start, int64_t limit, int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start)
    return 0;
  return llvm::divideCeil(delta > 0 ? uint64_t(limit) - start
                                    : uint64_t(start) - limit,
                          llvm::AbsoluteValue(delta));
}

static Term expandRange(Expansion &e) {
  std::vector<double> start = e.getReals("start", 0),
                      limit = e.getReals("limit", 1),
                      delta = e.getReals("delta", 2);
  if (start.size() != 1 || limit.size() != 1 || delta.size() != 1 ||
      delta[0] == 0)
    return e.fail("it needs three scalars, and a step other than 0");
  double count = std::ceil((limit[0] - start[0]) / delta[0]);
  if (!e[0].isFloat())
    count = double(countSteps(e.getNumber("start", 0, 0),
                              e.getNumber("limit", 1, 0),
                              e.getNumber("delta", 2, 1)));
  if (std::isnan(count))
    return e.fail("its length is not a number");
  // Runtimes count in f32, in f64 or in integers.
  bool isAgreed =
      std::max(std::abs(start[0]), std::abs(limit[0])) < 0x1p52 &&
      count == std::ceil((float(limit[0]) - float(start[0])) / float(delta[0]));
  if (e.isForTypes && !isAgreed)
    return e.failOnDisputedShape();
  Term steps = e.iota(count > 0 ? int64_t(std::min(count, 0x1p62)) : 0);
  // Short floats could not even count the steps.
  Term first = e[0].isFloat() ? e[0].widen() : e[0];
  Type type = first.getElementType();
  return (steps.cast(type) * e[2].reshape({}).cast(type) + first.reshape({}))
      .cast(e[0].getElementType());
}

/// What `nn.reshape` lacks: tensors without elements.
static Term expandReshape(Expansion &e) {
  Ints shape = e.getList("shape", 1);
  if (!e.requireStaticInputs())
    return {};
  if (!llvm::is_contained(e[0].getShape(), 0))
    return e.fail("its result is empty, but its input is not");
  bool copiesZeros = !e.node.getInt("allowzero", 0);
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size == 0 && copiesZeros && int64_t(axis) < e[0].getRank())
      size = e[0].getShape()[axis];
  if (!llvm::is_contained(shape, 0) && llvm::count(shape, -1) == 1)
    *llvm::find(shape, -1) = 0;
  return e[0].reshape(shape);
}

// The next three see an empty tensor, or one with several dynamic sizes.

static Term expandFlatten(Expansion &e) {
  int64_t rank = e[0].getRank();
  int64_t axis = resolveAxis(e.node.getInt("axis", 1), rank).value_or(rank);
  return e[0].mergeAxes(axis, rank - axis).mergeAxes(0, axis);
}

static Term expandSqueeze(Expansion &e) {
  Ints axes = e.getList("axes", 1);
  if (e.node.hasList("axes", 1) && axes.empty())
    return e.fail("runtimes disagree on an empty list of axes");
  if (axes.empty() && e.requireStaticInputs())
    for (auto [axis, size] : llvm::enumerate(e[0].getShape()))
      if (size == 1)
        axes.push_back(axis);
  return e[0].squeeze(e.resolve(axes, e[0].getRank()).value_or(Ints()));
}

static Term expandUnsqueeze(Expansion &e) {
  Ints axes = e.getList("axes", 1);
  if (int64_t(axes.size()) > maxRank)
    return e.fail("its result's rank is past the limit");
  axes = e.resolve(axes, e[0].getRank() + axes.size()).value_or(Ints());
  llvm::sort(axes);
  Term x = e[0];
  for (int64_t axis : axes)
    x = x.reshapeAxes(axis, 0, 1);
  return x;
}

static Term expandTile(Expansion &e) {
  Ints repeats = e.getList("repeats", 1);
  Term x = e[0];
  if (int64_t(repeats.size()) != x.getRank())
    return e.fail("it needs one repeat count for each axis");
  // Each axis that repeats gets a new one before it, and all grow at once.
  Ints tiled, counts;
  for (auto [axis, count] : llvm::enumerate(repeats)) {
    if (count != 1) {
      x = x.reshapeAxes(counts.size(), 0, 1);
      tiled.push_back(axis);
      counts.push_back(count);
    }
    counts.push_back(1);
  }
  if (!tiled.empty())
    x = x.broadcast(counts);
  for (int64_t axis : tiled)
    x = x.mergeAxes(axis, 2);
  return x;
}

static Term expandDepthAndSpace(Expansion &e) {
  int64_t block = e.node.getInt("blocksize", 0);
  if (e[0].getRank() != 4 || block < 1 || block > 1024)
    return e.fail(
        "it needs an input of rank 4, and a block size from 1 to 1024");
  StringRef mode = e.node.getString("mode", "DCR");
  if (mode != "DCR" && mode != "CRD")
    return e.fail("'mode' cannot be '" + mode + "'");
  auto divide = [&](int64_t axis, int64_t by) {
    int64_t size = e[0].getShape()[axis];
    return ShapedType::isStatic(size) ? size / by : size;
  };
  if (e.node.kind == "SpaceToDepth")
    return e[0]
        .reshapeAxes(3, 1, {divide(3, block), block})
        .reshapeAxes(2, 1, {divide(2, block), block})
        .transpose(mode == "DCR" ? Ints{0, 3, 5, 1, 2, 4}
                                 : Ints{0, 1, 3, 5, 2, 4})
        .mergeAxes(1, 3);
  int64_t channels = divide(1, block * block);
  Term blocks = mode == "DCR" ? e[0].reshapeAxes(1, 1, {block, block, channels})
                                    .transpose({0, 3, 4, 1, 5, 2})
                              : e[0].reshapeAxes(1, 1, {channels, block, block})
                                    .transpose({0, 1, 4, 2, 5, 3});
  return blocks.mergeAxes(4, 2).mergeAxes(2, 2);
}

static Term expandTrilu(Expansion &e) {
  if (e[0].getRank() < 2)
    return e.fail("its input is not a matrix");
  ArrayRef<int64_t> shape = e[0].getShape().take_back(2);
  Term rows = e.iota(shape[0]).along(0, 2), diagonal = e.iota(shape[1]) - rows;
  Term k = e[1] ? e[1].reshape({}) : diagonal.like(0);
  return (e.node.getInt("upper", 1) ? diagonal < k : k < diagonal)
      .select(e[0].like(0), e[0]);
}

/// What `nn.pad` lacks: negative amounts, and a value that is not constant.
static Term expandPad(Expansion &e) {
  Term x = e[0];
  int64_t rank = x.getRank();
  Ints given = e.getList("pads", 1), pads(2 * rank);
  std::optional<Ints> axes = e[3] ? e.resolve(e.getList("axes", 3), rank)
                                  : llvm::to_vector(llvm::seq(rank));
  std::optional<PadMode> mode =
      symbolizePadMode(e.node.getString("mode", "constant"));
  if (!axes || !mode || given.size() != 2 * axes->size())
    return e.fail("its pads or its mode are not valid");
  for (auto [i, axis] : llvm::enumerate(*axes)) {
    int64_t before = given[i], after = given[i + axes->size()],
            size = e[0].getShape()[axis];
    if (ShapedType::isDynamic(size))
      size = maxElements;
    if (std::min(before, after) < -size ||
        std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0) < -size)
      return e.fail("it crops more than there is");
    pads[axis] = std::max<int64_t>(before, 0);
    pads[axis + rank] = std::max<int64_t>(after, 0);
    if (before < 0 || after < 0)
      x = x.slice(axis, pads[axis] - before, after < 0 ? after : size);
  }
  if (!e[2] || mode != PadMode::Constant)
    return x.pad(pads, *mode, e.node.getFloat("value", 0));
  return x.allTrue().pad(pads).select(x.pad(pads), e[2].reshape({}));
}

/// What `nn.resize` lacks: a region that is not constant, but is not used.
static Term expandResize(Expansion &e) {
  Node node = e.node;
  if (node.opset >= 11 && node.getInput(1) &&
      node.getString("coordinate_transformation_mode", "") !=
          "tf_crop_and_resize")
    node.inputs[1] = nullptr;
  return e.raise(node);
}

ArrayRef<ExpansionRule> onnxio::getDataRules() {
  using E = Expansion;
  static const ExpansionRule rules[] = {
      {"Concat", nullptr},
      {"Constant", nullptr},
      {"ConstantOfShape", expandConstantOfShape, 1, "value", "constant shape",
       0},
      {"DepthToSpace", expandDepthAndSpace, 1, "blocksize mode"},
      {"Expand", [](E &e) { return e[0].broadcast(e.getList("shape", 1)); }, 2,
       "", "constant shape", 1},
      {"Flatten", expandFlatten, 1, "axis"},
      {"Identity", nullptr, 1, "", "tensors"},
      {"Pad", expandPad, 1, "mode pads value", "constant pads and axes", 1},
      {"Range", expandRange, 3, "stash_type", "constant inputs", 0},
      {"Reshape", expandReshape, 2, "allowzero", "constant shape", 1},
      {"Resize", expandResize, 1,
       "antialias axes coordinate_transformation_mode cubic_coeff_a "
       "exclude_outside extrapolation_value keep_aspect_ratio_policy mode "
       "nearest_mode",
       "constant scales, sizes and roi", 1},
      {"Shape", expandShape, 1, "start end"},
      {"Size", expandSize},
      {"Slice", nullptr, 1, "", "constant bounds", 1},
      {"SpaceToDepth", expandDepthAndSpace, 1, "blocksize mode"},
      {"Split", nullptr, 1, "", "constant sizes", 1},
      {"Squeeze", expandSqueeze, 1, "axes", "constant axes", 1},
      {"Tile", expandTile, 2, "", "constant repeats", 1},
      {"Transpose", nullptr},
      {"Trilu", expandTrilu, 1, "upper"},
      {"Unsqueeze", expandUnsqueeze, 1, "axes", "constant axes", 1},
      {"Upsample", nullptr, 1, "", "constant scales", 1},
  };
  return rules;
}
