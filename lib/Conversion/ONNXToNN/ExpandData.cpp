//===- ExpandData.cpp - Expands data movement -----------------------------===//

#include "Conversion/ONNXToNN/RunTimeLists.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static Term expandTile(Expansion &e) {
  Extents repeats = e.getExtents("repeats", 1);
  Term x = e[0];
  if (int64_t(repeats.size()) != x.getRank())
    return e.fail("it needs one repeat count for each axis");
  // Each axis that repeats gets a new one before it, and all grow at once.
  requireShape(e, repeats, 1);
  Ints tiled;
  Extents counts;
  for (auto [axis, count] : llvm::enumerate(repeats)) {
    if (!count.is(1)) {
      x = x.reshapeAxes(counts.size(), 0, 1);
      tiled.push_back(axis);
      counts.push_back(count);
    }
    counts.push_back(1);
  }
  if (!tiled.empty())
    x = x.broadcastTo(counts);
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
  int64_t rank = e[0].getRank();
  Term rows = e.iota(e[0].size(rank - 2)).along(0, 2),
       diagonal = e.iota(e[0].size(rank - 1)) - rows;
  Term k = e[1] ? e[1].reshape({}) : diagonal.like(0);
  return (e.node.getInt("upper", 1) ? diagonal < k : k < diagonal)
      .select(e[0].like(0), e[0]);
}

/// The axes in an input, or else the first `count` of the data.
static AxisSet getAxisSet(Expansion &e, size_t input, size_t count) {
  Extents axes = e.node.hasList("axes", input)
                     ? e.getExtents("axes", input)
                     : Extents(ArrayRef<int64_t>(listAxes(0, count)));
  if (axes.size() != count)
    e.fail("its lists differ in length");
  return {e, axes, e[0].getRank(), input};
}

/// Crops by the amounts that are negative, and leaves 0 of those.
static Term crop(Expansion &e, Term x, int64_t axis, Extent &before,
                 Extent &after) {
  Extent front = Extent(0) - before.clamp(-maxElements - 1, 0),
         back = Extent(0) - after.clamp(-maxElements - 1, 0);
  before = before.max(0);
  after = after.max(0);
  if (!x || (front.is(0) && back.is(0)))
    return x;
  if (!e.isForTypes || ShapedType::isStatic(x.getShape()[axis]))
    e.require(front + back <= x.size(axis),
              e.describe(1) + " crops more than there is of " + e.describe(0));
  if (!front.isStatic() || !back.isStatic())
    return x.take(axis, front, x.size(axis) - front - back);
  return x.slice(axis, front.getStatic(),
                 back.is(0) ? maxElements : -back.getStatic());
}

/// What `nn.pad` lacks: negative amounts, and inputs that are not constant.
static Term expandPad(Expansion &e) {
  Term x = e[0];
  int64_t rank = x.getRank();
  Extents given = e.getExtents("pads", 1), pads(2 * rank);
  std::optional<PadMode> mode =
      symbolizePadMode(e.node.getString("mode", "constant"));
  size_t count = given.size() / 2;
  if (!mode || given.size() != 2 * (e[3] ? count : rank))
    return e.fail("its pads or its mode are not valid");
  AxisSet axes = getAxisSet(e, 3, count);
  Condition fits(true);
  for (int64_t axis : llvm::seq(rank)) {
    Extent &before = pads[axis], &after = pads[axis + rank];
    before = axes.lookUp(given, axis, 0);
    after = axes.lookUp(ArrayRef(given).drop_front(count), axis, 0);
    x = crop(e, x, axis, before, after);
    fits = fits & (before <= maxElements) & (after <= maxElements);
  }
  e.require(fits, e.describe(1) + " has too large an amount");
  Term fill = mode == PadMode::Constant ? e[2].reshape({}) : Term();
  if (!areStatic(pads) || (fill && !x.isStatic() && !e.isForTypes))
    return x.padBy(pads, *mode, fill);
  Ints fixed = getStaticSizes(pads);
  if (!fill)
    return x.pad(fixed, *mode, e.node.getFloat("value", 0));
  return x.allTrue().pad(fixed).select(x.pad(fixed), fill);
}

/// Counts an index of Slice from the front, and clamps it.
static Extent placeBound(Extent index, Extent size, Extent least, Extent most) {
  if (index.isStatic() && index.getStatic() >= maxElements)
    return most;
  return (index < 0).select(index + size, index).clamp(least, most);
}

static Term sliceAxis(Term x, int64_t axis, Extent start, Extent end,
                      Extent step) {
  if (areStatic({start, end, step}))
    return start.is(0) && end.is(INT64_MAX) && step.is(1)
               ? x
               : x.slice(axis, start.getStatic(), end.getStatic(),
                         step.getStatic());
  step = step.clamp(-maxElements, maxElements);
  Condition falls = step < 0;
  Extent size = x.size(axis), most = falls.select(size - 1, size);
  start = placeBound(start, size, 0, most);
  end = placeBound(end, size, falls.select(-1, 0), most);
  Extent span = falls.select(start - end, end - start).max(0);
  return x.take(axis, start, span.ceilDiv(falls.select(Extent(0) - step, step)),
                step);
}

/// What `nn.slice` lacks: lists that are not constant.
static Term expandSlice(Expansion &e) {
  Extents starts = e.getExtents("starts", 1), ends = e.getExtents("ends", 2),
          steps = e[4] ? e.getExtents("steps", 4) : Extents(starts.size(), 1);
  if (ends.size() != starts.size() || steps.size() != starts.size())
    return e.fail("its lists differ in length");
  AxisSet axes = getAxisSet(e, 3, starts.size());
  for (auto [end, step] : llvm::zip_equal(ends, steps)) {
    e.require(!step.equals(0), "a step in " + e.describe(4) + " is 0");
    // The specification clamps such an end; ONNX Runtime runs to the front.
    e.require((step > 0) | !(end.equals(INT32_MAX) | end.equals(INT64_MAX)),
              "runtimes disagree on where a slice of " + e.describe(0) +
                  " ends");
  }
  Term x = e[0];
  for (int64_t axis : llvm::seq(x.getRank()))
    x = sliceAxis(x, axis, axes.lookUp(starts, axis, 0),
                  axes.lookUp(ends, axis, INT64_MAX),
                  axes.lookUp(steps, axis, 1));
  return x;
}

/// What `nn.split` lacks: parts whose sizes are not constant.
static Term expandSplit(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  if (!axis)
    return {};
  int64_t count = e.node.numOutputs;
  Extent total = e[0].size(*axis);
  Extents sizes = e.getExtents("split", 1);
  if (sizes.empty()) {
    // From opset 18 on, the last part may be smaller.
    sizes.assign(count, total.ceilDiv(count));
    if (e.node.opset >= 18)
      sizes.back() = total - sizes[0] * (count - 1);
  }
  if (int64_t(sizes.size()) != count)
    return e.fail("it needs a size for each output");
  Condition fits(true);
  Extents starts{0};
  for (Extent size : sizes) {
    fits = fits & (size >= 0) & (size <= total);
    starts.push_back(starts.back() + size);
  }
  e.require(fits & starts.back().equals(total),
            "the parts of " + e.describe(0) + " do not add up to it");
  for (auto [start, size] : llvm::zip(starts, sizes))
    e.otherOutputs.push_back(e[0].take(*axis, start, size));
  Term first = e.otherOutputs.front();
  e.otherOutputs.erase(e.otherOutputs.begin());
  return first;
}

ArrayRef<ExpansionRule> onnxio::getDataRules() {
  static const ExpansionRule rules[] = {
      {"Concat", nullptr},
      {"Constant", nullptr},
      {"DepthToSpace", expandDepthAndSpace, 1, "blocksize mode"},
      {"Identity", nullptr, 1, "", "tensors"},
      {"Pad", expandPad, 1, "mode pads value", "", 1},
      {"Resize", expandResize, 1,
       "antialias axes coordinate_transformation_mode cubic_coeff_a "
       "exclude_outside extrapolation_value keep_aspect_ratio_policy mode "
       "nearest_mode",
       "", 1},
      {"Slice", expandSlice, 1, "axes ends starts", "", 1},
      {"SpaceToDepth", expandDepthAndSpace, 1, "blocksize mode"},
      {"Split", expandSplit, 1, "axis num_outputs split", "", 1},
      {"Tile", expandTile, 2, "", "", 1},
      {"Transpose", nullptr},
      {"Trilu", expandTrilu, 1, "upper"},
      {"Upsample", expandResize, 1, "height_scale mode scales width_scale", "",
       1},
  };
  return rules;
}
