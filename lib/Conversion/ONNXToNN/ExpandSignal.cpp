//===- ExpandSignal.cpp - Expands Fourier transforms and their windows ----===//
//
// A complex number is a last axis of 2. A short transform is one product with a
// table of sines and cosines. A long one is split into shorter ones, by Cooley
// and Tukey's method, or by Bluestein's if its length is prime.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

/// cos(2 pi `steps` / `period`) in f64. The integers are reduced first, so that
/// a large angle loses no digits.
static Term getCosine(Expansion &e, Term steps, Extent period) {
  Type type = e.builder.getF64Type();
  Term whole = e.scalar(period);
  return (steps.combine(BinaryKind::Rem, whole).cast(type) / whole.cast(type) *
          (2 * llvm::numbers::pi))
      .apply(UnaryKind::Cos);
}

/// exp(2 pi i `steps` / `period`). The sine is the cosine a quarter turn back.
static Term getRoots(Expansion &e, Term steps, Extent period, Type type) {
  return getCosine(e, appendAxis(steps * 4) - e.iota(2) * e.scalar(period),
                   period * 4)
      .cast(type);
}

/// `rhs` is complex, and `lhs` may be real.
static Term multiplyComplex(Term lhs, Term rhs) {
  if (!lhs || !rhs || lhs.getShape().back() == 1)
    return lhs * rhs;
  auto getPart = [](Term x, int64_t i) {
    return x.slice(x.getRank() - 1, i, i + 1);
  };
  Term a = getPart(lhs, 0), b = getPart(lhs, 1), c = getPart(rhs, 0),
       d = getPart(rhs, 1), real = a * c - b * d;
  return real.concat(a * d + b * c, real.getRank() - 1);
}

static Term transform(Expansion &e, Term x, int sign, Extent bins);

static Term transformByTable(Expansion &e, Term x, int sign, Extent bins) {
  int64_t axis = x.getRank() - 2;
  Extent length = x.size(axis);
  // An input's imaginary part is a quarter turn ahead, an output's behind.
  Term quarters = e.iota(x.getShape().back()).along(1, 4) - e.iota(2);
  Term steps =
      e.iota(length).along(0, 4) * (4 * sign) * e.iota(bins).along(2, 4);
  Term table = getCosine(e, steps + quarters * e.scalar(length), length * 4)
                   .cast(x.getElementType());
  return multiplyMatrices(e, x.mergeAxes(axis, 2),
                          table.mergeAxes(2, 2).mergeAxes(0, 2))
      .reshapeAxesTo(axis, 1, {bins, 2});
}

/// Transforms the columns of a matrix of the samples, and then its rows.
static Term transformByFactors(Expansion &e, Term x, int sign, int64_t rows,
                               int64_t columns) {
  int64_t axis = x.getRank() - 2;
  auto flip = [&](Term y) { return moveAxis(y, axis, axis + 1); };
  Term twiddles = getRoots(e, e.iota(columns).along(0, 2) * sign * e.iota(rows),
                           rows * columns, x.getElementType());
  x = transform(e, flip(x.reshapeAxes(axis, 1, {rows, columns})), sign, rows);
  x = transform(e, flip(multiplyComplex(x, twiddles)), sign, columns);
  return flip(x).mergeAxes(axis, 2);
}

/// Since 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution with a
/// chirp, and that may be padded to a power of two.
static Term transformByChirp(Expansion &e, Term x, int sign, int64_t length) {
  int64_t axis = x.getRank() - 2, padded = llvm::PowerOf2Ceil(2 * length);
  Type type = x.getElementType();
  auto getChirp = [&](Term places, int direction) {
    return getRoots(e, places * places * direction, 2 * length, type);
  };
  Term chirp = getChirp(e.iota(length), sign), places = e.iota(padded);
  Term filter = getChirp(places.min(places.like(padded) - places), -sign);
  filter = transform(e, filter * (1.0 / double(padded)), -1, padded);
  x = multiplyComplex(x, chirp).padAxis(axis, 0, padded - length);
  x = multiplyComplex(transform(e, x, -1, padded), filter);
  return multiplyComplex(transform(e, x, 1, length), chirp);
}

/// The first `bins` sums of x[j] exp(2 pi i `sign` j k / n), along the last
/// axis but one. The last holds 1 or 2 parts.
static Term transform(Expansion &e, Term x, int sign, Extent bins) {
  if (e.hasFailed())
    return {};
  constexpr int64_t longestTable = 512;
  int64_t axis = x.getRank() - 2, length = x.getShape()[axis];
  if (ShapedType::isDynamic(length) || length <= longestTable)
    return transformByTable(e, x, sign, bins);
  auto rows = int64_t(std::sqrt(length));
  while (length % rows != 0)
    --rows;
  x = rows > 1 ? transformByFactors(e, x, sign, rows, length / rows)
               : transformByChirp(e, x, sign, length);
  return x.take(axis, 0, bins);
}

/// Cuts `axis` to `length`, or appends zeros.
static Term fitLength(Term x, int64_t axis, Extent length) {
  if (!x || x.size(axis).isSame(length))
    return x;
  Extent kept = x.size(axis).min(length);
  return padAxisBy(x.take(axis, 0, kept), axis, 0, length - kept);
}

/// The upper half of a real signal's spectrum mirrors the lower, conjugated.
static Term completeSpectrum(Expansion &e, Term x, Extent length) {
  if (!x)
    return {};
  int64_t axis = x.getRank() - 2;
  Term bins = e.iota(length), mirrored = e.scalar(length) - bins;
  Term flips = appendAxis(mirrored < bins).min(e.iota(x.getShape().back()) > 0);
  x = fitLength(x, axis, length / 2 + 1).gather(bins.min(mirrored), axis);
  return flips.select(-x, x);
}

static bool checkSignal(Expansion &e, Term x, bool mustBeReal) {
  int64_t parts = x.getRank() < 2 ? 0 : x.getShape().back();
  if (parts != 1 && parts != 2)
    e.fail("its input needs a signal axis, and a last axis of 1 or 2");
  if (parts == 2 && mustBeReal)
    e.fail("a complex signal has no one-sided transform");
  return !e.hasFailed();
}

static Term expandDft(Expansion &e) {
  bool isInverse = e.node.getInt("inverse", 0),
       isOneSided = e.node.getInt("onesided", 0);
  if (!checkFloats(e, 0) || !checkSignal(e, e[0], isOneSided && !isInverse))
    return {};
  int64_t last = e[0].getRank() - 2;
  std::optional<int64_t> axis =
      resolveAxis(e.getNumber("axis", 2, e.node.opset < 20 ? 1 : -2), last + 2);
  if (!axis || *axis > last)
    return e.fail("its axis is not one of the signal's");
  bool givesReal = isInverse && isOneSided;
  Extent length = givesReal ? (e[0].size(*axis) - 1) * 2 : e[0].size(*axis);
  if (e[1])
    length = e.getExtent("dft_length", 1, 0);
  requireFit(e, e[1] ? 1 : 0, length > 0);
  if (e.hasFailed())
    return {};

  Term x = moveAxis(e[0].widen(), *axis, last);
  x = givesReal ? completeSpectrum(e, x, length) : fitLength(x, last, length);
  x = transform(e, x, isInverse ? 1 : -1,
                isOneSided && !isInverse ? length / 2 + 1 : length);
  if (givesReal)
    x = x.slice(last + 1, 0, 1);
  if (isInverse)
    x = x / getNumberLike(e, length, x);
  return moveAxis(x, last, *axis).cast(e[0].getElementType());
}

static Term expandStft(Expansion &e) {
  // PyTorch exports a real signal without its last axis.
  Term x = e[0].getRank() == 2 ? appendAxis(e[0]) : e[0];
  bool isOneSided = e.node.getInt("onesided", 1);
  if (x.getRank() != 3)
    return e.fail("its signal must have rank 2 or 3");
  if (!checkFloats(e, {0, 2}) || !checkSignal(e, x, isOneSided) ||
      !checkRank(e, 2, 1))
    return {};
  Extent samples = x.size(1), step = e.getExtent("frame_step", 1, 0);
  Extent length = e[2] ? e[2].size(0) : samples;
  if (e[3])
    length = e.getExtent("frame_length", 3, 0);
  requireFit(e, 0, (step > 0) & (length > 0) & (length <= samples));
  if (!checkShape(e, 2, length))
    return {};
  Term starts = e.iota((samples - length) / step + 1) * e.scalar(step);
  Term frames = x.widen().gather(appendAxis(starts) + e.iota(length), 1);
  if (e[2])
    frames = frames * appendAxis(e[2].widen());
  return transform(e, frames, -1, isOneSided ? length / 2 + 1 : length)
      .cast(e[0].getElementType());
}

//===----------------------------------------------------------------------===//
// Windows and filters
//===----------------------------------------------------------------------===//

static Term castToOutputType(Expansion &e, Term x) {
  Type type = getTypeSetting(e.node, "output_datatype", e.builder.getF32Type());
  return type ? x.cast(type) : e.fail("its result's type is not supported");
}

/// The sum of `weights[k]` cos(2 pi k n / period).
static Term sumCosines(Expansion &e, ArrayRef<double> weights) {
  Extent size = e.getExtent("size", 0, 0);
  requireFit(e, 0, size >= 0);
  Extent period = e.node.getInt("periodic", 1) ? size : size - 1;
  Term places = e.iota(size), total;
  for (auto [k, weight] : llvm::enumerate(weights)) {
    Term wave = getCosine(e, places * double(k), period) * weight;
    total = total ? total + wave : wave;
  }
  return castToOutputType(e, total);
}

static Term expandHammingWindow(Expansion &e) {
  if (e.node.opset < 29)
    return sumCosines(e, {25.0 / 46, -21.0 / 46});
  return sumCosines(
      e, {e.node.getFloat("alpha", 0.54f), -e.node.getFloat("beta", 0.46f)});
}

/// Triangles whose corners are evenly spaced in mel, and rounded down to bins.
static Term expandMelWeightMatrix(Expansion &e) {
  Extent bands = e.getExtent("num_mel_bins", 0, 0),
         length = e.getExtent("dft_length", 1, 0);
  requireFit(e, 0, (bands >= 0) & (length >= 0));
  Type type = e.builder.getF64Type();
  auto read = [&](size_t input) { return e[input].reshape({}).cast(type); };
  Term knee = read(3).like(700);
  Term low = (read(3) / knee).apply(UnaryKind::Log1p);
  Term step = ((read(4) / knee).apply(UnaryKind::Log1p) - low) /
              getNumberLike(e, bands + 2, low);
  auto getCorner = [&](double offset) {
    Term mel = (e.iota(bands).cast(type) + offset) * step + low;
    Term hertz = (mel.apply(UnaryKind::Exp) - 1) * knee;
    return (hertz * (read(1) + 1) / read(2)).apply(UnaryKind::Floor);
  };
  Term left = getCorner(0), center = getCorner(1), right = getCorner(2);
  Term bin = appendAxis(e.iota(length / 2 + 1).cast(type)), one = bin.like(1);
  Term rise = (bin - left) / (center - left).max(one);
  Term fall = (right - bin) / (right - center).max(one);
  Term weight = (bin < center).select(rise, (center < bin).select(fall, one));
  return castToOutputType(e, weight.max(bin.like(0)));
}

ArrayRef<ExpansionRule> onnxio::getSignalRules() {
  using E = Expansion;
  constexpr llvm::StringLiteral window = "output_datatype periodic";
  static const ExpansionRule rules[] = {
      {"BlackmanWindow", [](E &e) { return sumCosines(e, {0.42, -0.5, 0.08}); },
       1, window, "", 0},
      {"DFT", expandDft, 1, "axis inverse onesided", "constant axis", 1},
      {"HammingWindow", expandHammingWindow, 1,
       "alpha beta output_datatype periodic", "", 0},
      {"HannWindow", [](E &e) { return sumCosines(e, {0.5, -0.5}); }, 1, window,
       "", 0},
      {"MelWeightMatrix", expandMelWeightMatrix, 5, "output_datatype", "", 0},
      {"STFT", expandStft, 2, "onesided", "", 1},
  };
  return rules;
}
