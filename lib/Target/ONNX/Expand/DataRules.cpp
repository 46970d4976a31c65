//===- DataRules.cpp - Expands shapes, constants and data movement --------===//

#include "Target/ONNX/Expand/Expansion.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static Term expandShape(Expansion &e) {
  int64_t rank = e[0].getRank();
  auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = place(e.node.getInt("start", 0)),
          end = place(e.node.getInt("end", rank));
  return e.ints(
      e[0].getShape().take_front(end).drop_front(std::min(start, end)));
}

static Term expandSize(Expansion &e) {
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

static Term expandRange(Expansion &e) {
  std::vector<double> start = e.getReals("start", 0),
                      limit = e.getReals("limit", 1),
                      delta = e.getReals("delta", 2);
  if (start.size() != 1 || limit.size() != 1 || delta.size() != 1 ||
      delta[0] == 0)
    return e.fail("it needs three scalars, and a step other than 0");
  double count = std::ceil((limit[0] - start[0]) / delta[0]);
  Term steps = e.iota(count > 0 ? int64_t(std::min(count, 0x1p62)) : 0);
  // Short floats could not even count the steps.
  Term first = e[0].isFloat() ? e[0].widen() : e[0];
  Type type = first.getElementType();
  return (steps.cast(type) * e[2].reshape({}).cast(type) + first.reshape({}))
      .cast(e[0].getElementType());
}

static Term expandNonZero(Expansion &e) {
  Tensor data = e.evaluate(e[0]);
  if (!data || data.getNumElements() * e[0].getRank() > maxListSize ||
      e[0].getRank() == 0)
    return e.fail("its input is not constant, or is a scalar or too large");
  Ints found, coordinates;
  for (int64_t i : llvm::seq(data.getNumElements()))
    if (data.getDouble(i) != 0)
      found.push_back(i);
  for (auto [axis, size] : llvm::enumerate(data.getShape())) {
    int64_t stride =
        ShapedType::getNumElements(data.getShape().drop_front(axis + 1));
    for (int64_t i : found)
      coordinates.push_back(i / stride % size);
  }
  return e.ints(coordinates).reshape({e[0].getRank(), int64_t(found.size())});
}

/// The importer leaves only reshapes of empty tensors opaque.
static Term expandReshape(Expansion &e) {
  Ints shape = e.getList("shape", 1);
  if (!llvm::is_contained(e[0].getShape(), 0))
    return e.fail("its result is empty, but its input is not");
  return e[0].reshape(shape);
}

/// Flatten, Squeeze and Unsqueeze of an empty tensor.
static Term expandEmpty(Expansion &e) {
  Ints shape(e[0].getShape()), axes = e.getList("axes", 1);
  int64_t rank = shape.size();
  if (e.node.kind == "Squeeze" && axes.empty() && e.node.hasList("axes", 1))
    return e.fail("runtimes disagree on an empty list of axes");
  if (!llvm::is_contained(shape, 0))
    return e.fail("its axes are not supported");
  if (e.node.kind == "Flatten") {
    int64_t axis = e.node.getInt("axis", 1);
    axis = resolveAxis(axis, rank).value_or(rank);
    return e[0].reshape(
        {ShapedType::getNumElements(ArrayRef(shape).take_front(axis)),
         ShapedType::getNumElements(ArrayRef(shape).drop_front(axis))});
  }
  bool inserts = e.node.kind == "Unsqueeze";
  axes = e.resolve(axes, inserts ? rank + axes.size() : rank).value_or(Ints());
  if (!inserts && axes.empty())
    llvm::erase(shape, 1);
  llvm::sort(axes);
  for (auto [done, axis] : llvm::enumerate(axes)) {
    if (inserts)
      shape.insert(shape.begin() + axis, 1);
    else
      shape.erase(shape.begin() + (axis - done));
  }
  return e[0].reshape(shape);
}

static Term expandTile(Expansion &e) {
  Ints repeats = e.getList("repeats", 1);
  Term x = e[0];
  if (int64_t(repeats.size()) != x.getRank())
    return e.fail("it needs one repeat count for each axis");
  Ints spaced, wide, merged;
  for (auto [count, size] : llvm::zip_equal(repeats, x.getShape())) {
    spaced.append({1, size});
    wide.append({count, size});
    merged.push_back(llvm::SaturatingMultiply<uint64_t>(count, size));
  }
  return x.reshape(spaced).broadcast(wide).reshape(merged);
}

static Term expandDepthAndSpace(Expansion &e) {
  int64_t block = e.node.getInt("blocksize", 0);
  if (e[0].getRank() != 4 || block < 1 || block > 1024)
    return e.fail(
        "it needs an input of rank 4, and a block size from 1 to 1024");
  ArrayRef<int64_t> shape = e[0].getShape();
  int64_t n = shape[0], c = shape[1], h = shape[2], w = shape[3];
  StringRef mode = e.node.getString("mode", "DCR");
  if (mode != "DCR" && mode != "CRD")
    return e.fail("'mode' cannot be '" + mode + "'");
  if (e.node.kind == "SpaceToDepth")
    return e[0]
        .reshape({n, c, h / block, block, w / block, block})
        .transpose(mode == "DCR" ? Ints{0, 3, 5, 1, 2, 4}
                                 : Ints{0, 1, 3, 5, 2, 4})
        .reshape({n, c * block * block, h / block, w / block});
  c /= block * block;
  Term blocks = mode == "DCR" ? e[0].reshape({n, block, block, c, h, w})
                                    .transpose({0, 3, 4, 1, 5, 2})
                              : e[0].reshape({n, c, block, block, h, w})
                                    .transpose({0, 1, 4, 2, 5, 3});
  return blocks.reshape({n, c, h * block, w * block});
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
    if (std::min(before, after) < -size ||
        std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0) < -size)
      return e.fail("it crops more than there is");
    pads[axis] = std::max<int64_t>(before, 0);
    pads[axis + rank] = std::max<int64_t>(after, 0);
    if (before < 0 || after < 0)
      x = x.slice(axis, pads[axis] - before, size + after - pads[axis + rank]);
  }
  if (!e[2] || mode != PadMode::Constant)
    return x.pad(pads, *mode, e.node.getFloat("value", 0));
  Term isInside =
      x.like(1).cast(e.builder.getI1Type()).broadcast(x.getShape()).pad(pads);
  return isInside.select(x.pad(pads), e[2].reshape({}));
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
      {"Flatten", expandEmpty, 1, "axis"},
      {"Identity", nullptr, 1, "", "tensors"},
      {"If", nullptr, 1, "", "constant condition", 0},
      {"NonZero", expandNonZero, 1, "", "constant input", 0},
      {"Pad", expandPad, 1, "mode pads value", "constant pads and axes", 1},
      {"Range", expandRange, 3, "stash_type", "constant inputs", 0},
      {"Reshape", expandReshape, 2, "allowzero", "constant shape", 1},
      {"Shape", expandShape, 1, "start end"},
      {"Size", expandSize},
      {"Slice", nullptr, 1, "", "constant bounds", 1},
      {"SpaceToDepth", expandDepthAndSpace, 1, "blocksize mode"},
      {"Split", nullptr, 1, "", "constant sizes", 1},
      {"Squeeze", expandEmpty, 1, "axes", "constant axes", 1},
      {"Tile", expandTile, 2, "", "constant repeats", 1},
      {"Transpose", nullptr},
      {"Trilu", expandTrilu, 1, "upper"},
      {"Unsqueeze", expandEmpty, 1, "axes", "constant axes", 1},
  };
  return rules;
}
