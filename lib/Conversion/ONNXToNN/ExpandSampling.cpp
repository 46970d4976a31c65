//===- ExpandSampling.cpp - Expands reads between an image's pixels -------===//
//
// A position has a few taps along each axis. Each combination of them is one
// `nn.gather` of whole pixels, from the image with its channels last.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

namespace {
struct Tap {
  /// A whole float, until it is resolved to an i64 inside the image.
  Term index;
  /// Null for 1.
  Term weight = {};
  /// Where the tap gives 0. Null if nowhere.
  Term isOutside = {};
};
using Taps = SmallVector<Tap, 4>;

enum class Interpolation { Linear, Nearest, Cubic };
enum class Border { Zeros, Edge, Reflect };
} // namespace

static Taps makeTaps(Term position, Interpolation mode) {
  if (mode == Interpolation::Nearest)
    return {Tap{position.apply(UnaryKind::Round)}};
  Term base = position.apply(UnaryKind::Floor);
  Term past = position - base, rest = position.like(1) - past;
  if (mode == Interpolation::Linear)
    return {Tap{base, rest}, Tap{base + 1, past}};
  // Keys' cubic convolution.
  constexpr double a = -0.75;
  auto inner = [&](Term t) { return (t * (a + 2) - (a + 3)) * t * t + 1; };
  return {Tap{base - 1, past * rest * rest * a}, Tap{base, inner(past)},
          Tap{base + 1, inner(rest)}, Tap{base + 2, rest * past * past * a}};
}

/// Brings the taps into an axis of `size`. A reflection is about the centers of
/// the outer pixels if `isAligned`, and else about their edges.
static Taps resolveTaps(Expansion &e, Taps taps, Extent size, Border border,
                        bool isAligned = false) {
  for (Tap &tap : taps) {
    if (border == Border::Zeros)
      tap.isOutside =
          (tap.index < 0)
              .max(getNumberLike(e, size - 1, tap.index) < tap.index);
    Term index = tap.index.cast(e.builder.getI64Type());
    if (border == Border::Reflect) {
      Term period = e.scalar((isAligned ? size - 1 : size) * 2);
      index = index.combine(BinaryKind::Rem, period);
      index = (index < 0).select(index + period, index);
      index = index.min(period - index - (isAligned ? 0 : 1));
    }
    tap.index = index.min(e.scalar(size - 1)).max(index.like(0));
  }
  return taps;
}

/// The sum, or the largest, of the weighted pixels of the images `batch`. The
/// result has the taps' shape, and then the channels.
static Term samplePixels(Expansion &e, Term image, Term batch,
                         ArrayRef<Taps> axes, bool takesLargest = false) {
  if (e.hasFailed())
    return {};
  SmallVector<Tap> corners{Tap{batch}};
  for (auto [axis, taps] : llvm::enumerate(axes)) {
    Term size = e.scalar(image.size(axis + 2));
    for (const Tap &corner : std::exchange(corners, {}))
      for (const Tap &tap : taps)
        corners.push_back(
            {corner.index * size + tap.index,
             corner.weight ? corner.weight * tap.weight : tap.weight,
             corner.isOutside ? corner.isOutside.max(tap.isOutside)
                              : tap.isOutside});
  }
  int64_t last = axes.size() + 1;
  Term pixels = moveAxis(image, 1, last).mergeAxes(0, last), total;
  for (const Tap &corner : corners) {
    Term x = pixels.gather(corner.index, 0);
    if (corner.weight)
      x = x * appendAxis(corner.weight);
    if (corner.isOutside)
      x = appendAxis(corner.isOutside).select(x.like(0), x);
    total = !total ? x : takesLargest ? total.max(x) : total + x;
  }
  return total;
}

//===----------------------------------------------------------------------===//
// Grids
//===----------------------------------------------------------------------===//

static Term expandGridSample(Expansion &e) {
  std::optional<size_t> choice = getChoice(
      e, "mode",
      {"linear", "nearest", "cubic", "bilinear", "nearest", "bicubic"});
  std::optional<size_t> padding =
      getChoice(e, "padding_mode", {"zeros", "border", "reflection"});
  int64_t rank = e[0].getRank(), axes = rank - 2;
  if (axes < 1 || axes > 3)
    return e.fail("it needs 1 to 3 spatial axes");
  if (!choice || !padding || !checkFloats(e, 1) || !checkRank(e, 1, rank))
    return {};
  auto mode = Interpolation(*choice % 3);
  auto border = Border(*padding);
  bool isAligned = e.node.getInt("align_corners", 0);
  requireFit(e, 1, e[1].size(0).equals(e[0].size(0)));
  requireFit(e, 1, e[1].size(rank - 1).equals(axes));

  Term image = e[0], grid = e[1].widen();
  if (mode != Interpolation::Nearest) {
    if (!image.isFloat() || image.getElementType().isF64())
      grid = grid.cast(e.builder.getF64Type());
    image = image.cast(grid.getElementType());
  }
  SmallVector<Taps> taps;
  for (int64_t axis : llvm::seq(axes)) {
    Extent size = e[0].size(axis + 2);
    // The grid lists the last axis first, and spans the image from -1 to 1.
    Term unit = pickSlice(grid, rank - 1, axes - 1 - axis) + 1;
    Term length = getNumberLike(e, size, grid);
    Term position =
        isAligned ? unit * 0.5 * (length - 1) : (unit * length - 1) * 0.5;
    // From here on all taps read the edge, and an infinity has no fraction.
    if (border == Border::Edge)
      position = position.max(position.like(-1)).min(length);
    taps.push_back(
        resolveTaps(e, makeTaps(position, mode), size, border, isAligned));
  }
  Term batch = e.iota(e[0].size(0)).along(0, rank - 1);
  return moveAxis(samplePixels(e, image, batch, taps), rank - 1, 1)
      .cast(e[0].getElementType());
}

static Term expandAffineGrid(Expansion &e) {
  Extents sizes = e.getExtents("size", 1);
  int64_t axes = int64_t(sizes.size()) - 2;
  if (axes != 2 && axes != 3)
    return e.fail("it needs 4 or 5 sizes");
  if (!checkFloats(e, 0) || !checkShape(e, 0, {sizes[0], axes, axes + 1}))
    return {};
  bool isAligned = e.node.getInt("align_corners", 0);
  Term theta = e[0].cast(e.builder.getF64Type());
  auto getColumn = [&](int64_t column) {
    return pickSlice(theta, 2, column).reshapeAxes(1, 0, Ints(axes, 1));
  };
  Term grid = getColumn(axes);
  for (int64_t axis : llvm::seq(axes)) {
    Extent size = sizes[axis + 2];
    requireFit(e, 1, size >= 0);
    // A single point lies in the middle.
    Extent span = isAligned ? (size - 1).max(1) : size;
    Term steps = e.iota(size) * 2 - e.scalar(size - 1);
    Term unit =
        steps.cast(theta.getElementType()) / getNumberLike(e, span, theta);
    grid = grid + unit.along(axis + 1, axes + 2) * getColumn(axes - 1 - axis);
  }
  return grid.cast(e[0].getElementType());
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

namespace {
/// How the bins of each region are sampled along one axis. The terms broadcast
/// to the regions, two axes of bins, and two of samples.
struct BinSamples {
  Taps taps;
  Term count;
};
} // namespace

/// Without a sampling ratio, all regions take as many samples as the largest.
static BinSamples sampleBins(Expansion &e, int64_t axis, int64_t bins,
                             bool isHalfPixel, bool takesLargest) {
  Term boxes = e[1].widen() * e.node.getFloat("spatial_scale", 1) -
               (isHalfPixel ? 0.5 : 0);
  Type type = boxes.getElementType();
  Term start = pickSlice(boxes, 1, 1 - axis).along(0, 5);
  Term length = pickSlice(boxes, 1, 3 - axis).along(0, 5) - start;
  if (!isHalfPixel)
    length = length.max(length.like(1));
  Term bin = length / length.like(bins);
  start = start + e.iota(bins).cast(type).along(axis + 1, 5) * bin;

  Extent size = e[0].size(axis + 2);
  int64_t ratio = e.isForTypes ? 1 : e.node.getInt("sampling_ratio", 0);
  Term count = ratio > 0 ? bin.like(ratio) : bin.apply(UnaryKind::Ceil);
  Term sample, isUnused;
  if (ratio > 0) {
    sample = e.iota(ratio).cast(type).along(axis + 3, 5);
  } else {
    // Samples lie over half a pixel apart, so a bin of any size has only so
    // many near the image. The others give 0.
    Extent most(count.cast(e.builder.getI64Type())
                    .reduce(ReduceKind::Max, listAxes(0, 5), false));
    Term first = ((start.like(-1) - start) * count / bin - 2)
                     .apply(UnaryKind::Floor)
                     .max(start.like(0));
    sample = (count > 1).select(first, first.like(0)) +
             e.iota(most.clamp(1, size * 2 + 8)).cast(type).along(axis + 3, 5);
    isUnused = takesLargest ? count < 1 : count - 1 < sample;
    sample = sample.min(count - 1);
  }
  Term position = start + (sample + 0.5) * bin / count;
  Term end = getNumberLike(e, size, position);
  Term isOutside = (position < -1).max(end < position);
  position = position.min(end - 1).max(position.like(0));
  Taps taps = resolveTaps(e, makeTaps(position, Interpolation::Linear), size,
                          Border::Edge);
  for (Tap &tap : taps)
    tap.isOutside = isUnused ? isOutside.max(isUnused) : isOutside;
  return {taps, count};
}

static Term expandRoiAlign(Expansion &e) {
  std::optional<size_t> mode = getChoice(e, "mode", {"avg", "max"});
  std::optional<size_t> origin = getChoice(e, "coordinate_transformation_mode",
                                           {"half_pixel", "output_half_pixel"});
  int64_t height = e.node.getInt("output_height", 1),
          width = e.node.getInt("output_width", 1);
  if (std::min(height, width) < 1 || e.node.getInt("sampling_ratio", 0) < 0)
    return e.fail("its output's size or its sampling ratio is out of range");
  if (!mode || !origin || !checkFloats(e, {0, 1}) || !checkRank(e, 0, 4) ||
      !checkIndexType(e, 2) || !checkRank(e, 2, 1) ||
      !checkShape(e, 1, {e[2].size(0), 4}))
    return {};
  bool isHalfPixel = e.node.opset >= 16 && *origin == 0, isMax = *mode == 1;
  BinSamples rows = sampleBins(e, 0, height, isHalfPixel, isMax);
  BinSamples columns = sampleBins(e, 1, width, isHalfPixel, isMax);
  Term batch = requireBelow(e, 2, e[2], e[0].size(0)).along(0, 5);
  Term y =
      samplePixels(e, e[0].widen(), batch, {rows.taps, columns.taps}, isMax)
          .reduce(isMax ? ReduceKind::Max : ReduceKind::Sum, {3, 4});
  if (!isMax)
    y = y / appendAxis(rows.count * columns.count).max(y.like(1));
  return moveAxis(y.squeeze({3, 4}), 3, 1).cast(e[0].getElementType());
}

//===----------------------------------------------------------------------===//
// Deformable convolution
//===----------------------------------------------------------------------===//

/// Samples what each tap reads, and leaves the rest to a pointwise convolution.
static Term expandDeformConv(Expansion &e) {
  int64_t rank = e[0].getRank(), axes = rank - 2,
          groups = e.node.getInt("offset_group", 1);
  if (axes < 1 || !e[1].isStatic() || groups < 1 || groups > maxWindowSetting)
    return e.fail("it needs a spatial axis, weights of a static shape, and a "
                  "positive 'offset_group'");
  if (!checkFloats(e, {0, 1, 2, 3, 4}) || !checkRank(e, 1, rank))
    return {};
  Ints kernel(e[1].getShape().drop_front(2));
  if (e.node.getInts("kernel_shape").value_or(kernel) != kernel)
    return e.fail("'kernel_shape' disagrees with the shape of the weights");
  std::optional<Window> window = getExplicitWindow(e, kernel);
  if (!window)
    return {};
  int64_t count = ShapedType::getNumElements(kernel);
  Extent images = e[0].size(0);
  Extents inputs, outputs;
  for (auto [i, axis] : llvm::enumerate(*window)) {
    inputs.push_back(e[0].size(i + 2));
    outputs.push_back(countWindows(e, axis, inputs.back()));
  }
  // Each group of offsets counts as an image: images, windows, taps, `parts`.
  auto readPerTap = [&](size_t input, int64_t parts) {
    Extents shape{images, groups * count * parts};
    shape.append(outputs);
    if (!checkShape(e, input, shape))
      return Term();
    Term x = e[input].widen().mergeAxes(2, axes);
    return moveAxis(x.reshapeAxes(1, 1, {groups, count, parts}).mergeAxes(0, 2),
                    3, 1);
  };
  Term offsets = readPerTap(2, axes);
  Extents places = outputs;
  places.append(kernel.begin(), kernel.end());
  SmallVector<Term> starts = locateTaps(e, *window, inputs, outputs);
  SmallVector<Taps> taps;
  for (auto [axis, start] : llvm::enumerate(starts)) {
    Term position = start.cast(offsets.getElementType())
                        .broadcastTo(places)
                        .reshapeTo({multiplyExtents(outputs), count}) +
                    pickSlice(offsets, 3, axis);
    taps.push_back(resolveTaps(e, makeTaps(position, Interpolation::Linear),
                               inputs[axis], Border::Zeros));
  }
  Term image = splitAxis(e, 0, e[0].widen(), 1, groups).mergeAxes(0, 2);
  Term x = samplePixels(e, image, e.iota(images * groups).along(0, 3), taps);
  if (e[4])
    x = x * readPerTap(4, 1);
  x = x.transpose({0, 3, 2, 1})
          .reshapeAxesTo(0, 1, {images, groups})
          .mergeAxes(1, 3);
  return applyOperator(
             e, "Conv",
             {x, appendAxis(e[1].widen().mergeAxes(1, axes + 1)), e[3].widen()},
             makeSetting(e, "group", e.node.getInt("group", 1)))
      .reshapeAxesTo(2, 1, outputs)
      .cast(e[0].getElementType());
}

ArrayRef<ExpansionRule> onnxio::getSamplingRules() {
  static const ExpansionRule rules[] = {
      {"AffineGrid", expandAffineGrid, 2, "align_corners", "", 1},
      {"DeformConv", expandDeformConv, 3,
       "dilations group kernel_shape offset_group pads strides",
       "1 to 3 spatial axes"},
      {"GridSample", expandGridSample, 2, "align_corners mode padding_mode",
       "1 to 3 spatial axes"},
      {"RoiAlign", expandRoiAlign, 3,
       "coordinate_transformation_mode mode output_height output_width "
       "sampling_ratio spatial_scale"},
  };
  return rules;
}
