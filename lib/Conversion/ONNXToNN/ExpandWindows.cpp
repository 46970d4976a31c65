//===- ExpandWindows.cpp - Expands what pools and convolutions lack -------===//

#include "Conversion/ONNXToNN/Formulas.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

namespace {
/// The taps of a max pool's windows, along one last axis.
struct PoolTaps {
  Term maxima;
  /// A tap in the padding reads some other pixel.
  Term values;
  /// These two are the same for all images and channels. Pixels are counted in
  /// row-major order.
  Term pixels, isInside;
};
} // namespace

/// Slides the node's window over `x`.
static PoolTaps readPoolTaps(Expansion &e, Term x) {
  Node node = e.node;
  NamedAttrList settings(node.settings);
  settings.erase("p");
  node.kind = "MaxPool";
  node.inputs = {x.getValue()};
  node.settings = settings.getDictionary(e.builder.getContext());
  node.numOutputs = 1;
  Term maxima = e.raise(node);
  if (!maxima)
    return {};
  Window window = maxima.getValue().getDefiningOp<MaxPoolOp>().getWindow();
  int64_t axes = window.size();
  Extents inputs, outputs;
  for (int64_t axis : llvm::seq(axes)) {
    inputs.push_back(x.size(axis + 2));
    outputs.push_back(maxima.size(axis + 2));
  }
  Term pixels = e.scalar(0), isInside;
  for (auto [position, extent] :
       llvm::zip_equal(locateTaps(e, window, inputs, outputs), inputs)) {
    Term size = e.scalar(extent), fits = (position > -1).min(position < size);
    pixels = pixels * size + fits.select(position, position.like(0));
    isInside = isInside ? isInside.min(fits) : fits;
  }
  if (e.hasFailed())
    return {};
  pixels = pixels.mergeAxes(axes, axes);
  return {maxima, x.mergeAxes(2, axes).gather(pixels, 2), pixels,
          isInside.mergeAxes(axes, axes)};
}

/// What `nn.max_pool` lacks: where in the whole input each maximum first is.
static Term expandMaxPool(Expansion &e) {
  PoolTaps taps = readPoolTaps(e, e[0]);
  if (e.hasFailed())
    return {};
  int64_t rank = e[0].getRank();
  Extents sizes = e[0].sizes();
  Term area = e.scalar(multiplyExtents(ArrayRef(sizes).drop_front(2)));
  Term isPeak =
      taps.values.compare(Comparison::Equal, appendAxis(taps.maxima))
          .max(taps.values.compare(Comparison::NotEqual, taps.values));
  Term pixel = isPeak.min(taps.isInside)
                   .select(taps.pixels, area)
                   .reduce(ReduceKind::Min, rank, false);
  Term isFound = pixel < area;
  if (e.node.getInt("storage_order", 0)) {
    Term rest = std::exchange(pixel, pixel.like(0));
    for (Extent extent : llvm::reverse(ArrayRef(sizes).drop_front(2))) {
      Term size = e.scalar(extent);
      pixel = pixel * size + rest.combine(BinaryKind::Rem, size);
      rest = rest / size;
    }
  }
  Term plane = e.iota(sizes[0]).along(0, rank) * e.scalar(sizes[1]) +
               e.iota(sizes[1]).along(1, rank);
  e.otherOutputs.push_back(isFound.select(plane * area + pixel, area.like(-1)));
  return taps.maxima;
}

static Term expandMaxUnpool(Expansion &e) {
  std::optional<Window> window =
      getExplicitWindow(e, e.node.getInts("kernel_shape").value_or(Ints()));
  if (!window || !checkRank(e, 0, window->size() + 2) ||
      !checkIndexType(e, 1) || !checkShape(e, 1, e[0].sizes()))
    return {};
  int64_t rank = e[0].getRank();
  Extents sizes = e[0].sizes();
  for (auto [size, axis] : llvm::zip(llvm::drop_begin(sizes, 2), *window))
    size = (size - 1) * axis.stride +
           (axis.kernel - axis.explicitPads.begin - axis.explicitPads.end);
  if (e[2])
    sizes = e.getExtents("output_shape", 2);
  if (int64_t(sizes.size()) != rank)
    return e.fail("'output_shape' needs one size for each axis");
  Term zeros = e[0].like(0).broadcastTo(sizes).mergeAxes(0, rank);
  if (e.hasFailed())
    return {};
  Term places = requireBelow(e, 1, e[1], zeros.size(0)).mergeAxes(0, rank);
  return applyOperator(e, "ScatterElements",
                       {zeros, places, e[0].mergeAxes(0, rank)})
      .reshapeTo(sizes);
}

/// The norm of `x`, which is not negative, over `axes`. The largest element is
/// divided out first, since a power of it may overflow.
static Term computeLpNorm(Expansion &e, Term x, ArrayRef<int64_t> axes) {
  int64_t p = e.node.getInt("p", 2);
  if (p < 1)
    return e.fail("'p' must be at least 1");
  if (p == 1 || !x)
    return x.reduce(ReduceKind::Sum, axes);
  Term peak = x.reduce(ReduceKind::Max, axes)
                  .clamp(getSmallestNormal(x.getElementType()),
                         getLargestFinite(x.getElementType()));
  x = x / peak;
  if (p == 2)
    return (x * x).reduce(ReduceKind::Sum, axes).sqrt() * peak;
  return x.combine(BinaryKind::Pow, x.like(p))
             .reduce(ReduceKind::Sum, axes)
             .combine(BinaryKind::Pow, x.like(1.0 / double(p))) *
         peak;
}

static Term poolLpNorms(Expansion &e, Term x) {
  PoolTaps taps = readPoolTaps(e, x);
  Term sizes = taps.isInside.select(taps.values.abs(), x.like(0));
  return computeLpNorm(e, sizes, x.getRank()).squeeze(x.getRank());
}

static Term poolGlobalLpNorm(Expansion &e, Term x) {
  return computeLpNorm(e, x.abs(), listAxes(2, x.getRank()));
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

/// What the convolutions lack: no filters, or no input channels. The result is
/// the bias, and a convolution of one channel of zeros tells its shape.
static Term expandEmptyConv(Expansion &e) {
  ArrayRef<int64_t> filter = e[1].getShape();
  int64_t groups = e.node.getInt("group", 1);
  if (filter.size() < 3 || !e[1].isStatic() || (filter[0] && filter[1]) ||
      e[0].getRank() != e[1].getRank() || groups > maxWindowSetting)
    return e.raise(e.node);
  bool isTransposed = e.node.is("ConvTranspose");
  int64_t channels = isTransposed ? filter[0] : filter[1] * groups,
          filters = isTransposed ? filter[1] * groups : filter[0];
  requireFit(e, 0, e[0].size(1).equals(channels));
  if (!checkFloats(e, {0, 1, 2}) || !checkShape(e, 2, Extent(filters)))
    return {};

  Extents sizes = e[0].sizes();
  Ints taps(filter);
  sizes[1] = taps[0] = taps[1] = 1;
  Term zero = e[0].like(0);
  Node node = e.node;
  NamedAttrList settings(node.settings);
  settings.erase("group");
  node.settings = settings.getDictionary(e.builder.getContext());
  node.inputs = {zero.broadcastTo(sizes).getValue(),
                 zero.broadcast(taps).getValue()};
  Term standIn = e.raise(node);
  if (!standIn)
    return {};
  sizes = standIn.sizes();
  sizes[1] = filters;
  return (e[2] ? e[2].along(1, filter.size()) : zero).broadcastTo(sizes);
}

/// Along one axis after the other, each pixel sums the taps that land on it.
static Term expandCol2Im(Expansion &e) {
  Extents sizes = e.getExtents("image_shape", 1);
  Ints kernel = e.getList("block_shape", 2);
  std::optional<Window> window = getExplicitWindow(e, kernel);
  if (!window || !checkRank(e, 0, 3))
    return {};
  int64_t axes = kernel.size();
  if (int64_t(sizes.size()) != axes)
    return e.fail("its image and its block differ in rank");
  Extents counts;
  for (auto [axis, size] : llvm::zip_equal(*window, sizes))
    counts.push_back(countWindows(e, axis, size));
  Extent block = ShapedType::getNumElements(kernel);
  Extents shape{e[0].size(0), e[0].size(1) / block};
  if (!checkShape(e, 0, {shape[0], shape[1] * block, multiplyExtents(counts)}))
    return {};
  shape.append(kernel.begin(), kernel.end());
  shape.append(counts);

  Term x = (e[0].isFloat() ? e[0].widen() : e[0]).reshapeTo(shape);
  for (auto [i, axis] : llvm::enumerate(*window)) {
    int64_t place = i + 2, later = 2 * (axes - 1 - i);
    Term start = e.iota(sizes[i]) + axis.explicitPads.begin -
                 e.iota(axis.kernel).along(0, 2) * axis.dilation;
    Term count = e.scalar(counts[i]), index = start / start.like(axis.stride);
    Term lands = (index * axis.stride)
                     .compare(Comparison::Equal, start)
                     .min(start > -1)
                     .min(index < count);
    index = e.iota(axis.kernel).along(0, 2) * count +
            lands.select(index, index.like(0));
    x = moveAxis(x, axes + 2, place + 1)
            .mergeAxes(place, 2)
            .gather(index, place);
    x = lands.reshapeAxes(2, 0, Ints(later, 1))
            .select(x, x.like(0))
            .reduce(ReduceKind::Sum, place, false);
  }
  return x.cast(e[0].getElementType());
}

ArrayRef<ExpansionRule> onnxio::getWindowRules() {
  constexpr llvm::StringLiteral limits = "1 to 3 spatial axes";
  static const ExpansionRule rules[] = {
      {"Col2Im", expandCol2Im, 3, "dilations pads strides",
       "1 to 3 spatial axes; constant block", 1},
      {"Conv", expandEmptyConv, 2,
       "auto_pad dilations group kernel_shape pads strides", limits},
      {"ConvTranspose", expandEmptyConv, 2,
       "auto_pad dilations group kernel_shape output_padding output_shape pads "
       "strides",
       limits},
      {"GlobalLpPool", asFloat<poolGlobalLpNorm>, 1, "p"},
      {"LpPool", asFloat<poolLpNorms>, 1,
       "auto_pad ceil_mode dilations kernel_shape p pads strides", limits},
      {"MaxPool", expandMaxPool, 1,
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
       limits},
      {"MaxUnpool", expandMaxUnpool, 2, "kernel_shape pads strides", limits, 2},
  };
  return rules;
}
