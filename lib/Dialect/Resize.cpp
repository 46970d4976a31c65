//===- Resize.cpp - The shape rule and the coordinates of nn.resize -------===//

#include "Dialect/Resize.h"

#include "Dialect/ShapeRules.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static LogicalResult checkSettings(ResizeOp op) {
  size_t count = op.getAxes().size();
  std::optional<ArrayRef<int64_t>> sizes = op.getSizes();
  std::optional<ArrayRef<float>> scales = op.getScales(), roi = op.getRoi();
  if (bool(sizes) == bool(scales) ||
      (sizes ? sizes->size() : scales->size()) != count)
    return op.emitOpError("needs either a size or a scale for each axis");
  bool keepsRatio = op.getAspectRatio() != AspectRatio::Stretch;
  if (keepsRatio && !sizes)
    return op.emitOpError("needs sizes to keep the aspect ratio");
  for (int64_t size : sizes.value_or(ArrayRef<int64_t>()))
    if (size < 1 || size > (keepsRatio ? maxWindowSetting : maxElements))
      return op.emitOpError("cannot resize to ") << size;
  for (float scale : scales.value_or(ArrayRef<float>()))
    if (!std::isfinite(scale) || scale <= 0)
      return op.emitOpError("scales must be finite and positive");
  if (op.getCoordinates() != Coordinates::TfCropAndResize)
    return roi ? op.emitOpError("can only have a roi for tf_crop_and_resize")
               : success();
  if (!roi || roi->size() != 2 * count ||
      !llvm::all_of(*roi, [](float bound) { return std::isfinite(bound); }))
    return op.emitOpError(
        "needs a roi with a finite start and end for each axis");
  return success();
}

FailureOr<Shapes> ResizeOp::inferShapes(ArrayRef<Shape> operands) {
  const Shape &input = operands[0];
  if (failed(checkAxes(*this, getAxes(), input.size())) ||
      failed(checkSettings(*this)))
    return failure();
  for (auto [i, axis] : llvm::enumerate(getAxes()))
    if (input[axis] == 0 && (getSizes() || (*getScales())[i] != 1))
      return emitOpError("cannot resize the empty axis ") << axis;
  Shapes results = computeShapes(*this, operands);
  for (int64_t axis : getAxes())
    if (results[0][axis] == 0 && input[axis] != 0)
      return emitOpError("would leave axis ") << axis << " empty";
  return results;
}

ResultSizes ResizeOp::computeSizes(ArrayRef<Sizes> operands) {
  const Sizes &input = operands[0];
  Sizes result = input;
  for (auto [i, axis] : llvm::enumerate(getAxes())) {
    result[axis] =
        getSizes() ? (*getSizes())[i] : input[axis].scale((*getScales())[i]);
    if (getAspectRatio() == AspectRatio::Stretch)
      continue;
    for (auto [other, wanted] : llvm::zip_equal(getAxes(), *getSizes())) {
      // The size under the other axis's scale, rounded to the nearest.
      Size size = (input[axis] * (2 * wanted) + input[other])
                      .floorDiv(input[other] * 2);
      result[axis] = getAspectRatio() == AspectRatio::NotLarger
                         ? result[axis].min(size)
                         : result[axis].max(size);
    }
  }
  return {result};
}

//===----------------------------------------------------------------------===//
// Coordinates
//===----------------------------------------------------------------------===//

/// The fraction that `scale` was rounded from, if it is a simple one.
static std::pair<double, double> findFraction(float scale) {
  constexpr int maxDenominator = 1024;
  for (int denominator : llvm::seq_inclusive(1, maxDenominator)) {
    double numerator = std::round(double(scale) * denominator);
    if (float(numerator / denominator) == scale)
      return {numerator, denominator};
  }
  return {scale, 1};
}

/// The scale of entry `index` of the op's axes. 0 / 1 if it is dynamic.
static std::pair<double, double> getScale(ResizeOp op, size_t index,
                                          ArrayRef<int64_t> shape) {
  if (op.getScales())
    return findFraction((*op.getScales())[index]);
  std::optional<std::pair<double, double>> chosen;
  for (auto [i, axis] : llvm::enumerate(op.getAxes())) {
    if (i != index && op.getAspectRatio() == AspectRatio::Stretch)
      continue;
    if (ShapedType::isDynamic(shape[axis]))
      return {0, 1};
    double outputs = (*op.getSizes())[i], inputs = shape[axis];
    if (!chosen || (outputs * chosen->second < chosen->first * inputs) ==
                       (op.getAspectRatio() == AspectRatio::NotLarger))
      chosen = {outputs, inputs};
  }
  return *chosen;
}

SmallVector<ResizedAxis> nn::getResizedAxes(ResizeOp op,
                                            ArrayRef<int64_t> shape) {
  Shape result = computeShapes(op, Shape(shape)).front();
  SmallVector<ResizedAxis> axes;
  for (auto [i, index] : llvm::enumerate(op.getAxes())) {
    auto [numerator, denominator] = getScale(op, i, shape);
    ResizedAxis axis{op,        index,      shape[index], result[index],
                     numerator, denominator};
    if (op.getRoi()) {
      axis.roiStart = (*op.getRoi())[i];
      axis.roiEnd = (*op.getRoi())[i + op.getAxes().size()];
    }
    if (numerator != denominator || axis.roiStart != 0 || axis.roiEnd != 1)
      axes.push_back(axis);
  }
  return axes;
}

/// Each case is one division of integers that a double holds, so a place that
/// is a whole or a half comes out exactly.
double ResizedAxis::locate(int64_t output) const {
  double x = output, last = inputs - 1, steps = outputs - 1;
  double centered = (2 * x + 1) * denominator - numerator;
  switch (op.getCoordinates()) {
  case Coordinates::HalfPixel:
    return centered / (2 * numerator);
  case Coordinates::HalfPixelSymmetric:
    return (centered + inputs * numerator - outputs * denominator) /
           (2 * numerator);
  case Coordinates::PytorchHalfPixel:
    return steps > 0 ? centered / (2 * numerator) : 0;
  case Coordinates::AlignCorners:
    return steps > 0 ? x * last / steps : 0;
  case Coordinates::Asymmetric:
    return x * denominator / numerator;
  case Coordinates::TfHalfPixelForNN:
    return (2 * x + 1) * denominator / (2 * numerator);
  case Coordinates::TfCropAndResize:
    // Whatever lies outside is replaced, however far out it is.
    return std::clamp(steps > 0
                          ? (roiStart * (steps - x) + roiEnd * x) * last / steps
                          : (roiStart + roiEnd) * last / 2,
                      -1.0, last + 1);
  }
  llvm_unreachable("unknown coordinates");
}

bool ResizedAxis::isOutside(int64_t output) const {
  double place = locate(output);
  return op.getRoi() && (place < 0 || place > double(inputs - 1));
}

static double roundPlace(NearestMode mode, double place, bool shrinks) {
  switch (mode) {
  case NearestMode::RoundPreferFloor:
    return std::ceil(place - 0.5);
  case NearestMode::RoundPreferCeil:
    return std::floor(place + 0.5);
  case NearestMode::Floor:
    return std::floor(place);
  case NearestMode::Ceil:
    return std::ceil(place);
  case NearestMode::CeilIfShrinking:
    return shrinks ? std::ceil(place) : std::floor(place);
  }
  llvm_unreachable("unknown rounding");
}

/// Antialiasing widens the filter when shrinking.
static double getFilterWidth(const ResizedAxis &axis) {
  return axis.op.getAntialias()
             ? std::max(1.0, axis.denominator / axis.numerator)
             : 1;
}

static double getWeight(ResizeOp op, double distance) {
  double d = std::abs(distance), a = op.getCubicCoefficient();
  if (op.getMode() == ResizeMode::Linear)
    return std::max(0.0, 1 - d);
  return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
         : d < 2 ? a * (((d - 5) * d + 8) * d - 4)
                 : 0;
}

int64_t ResizedAxis::countTaps() const {
  if (op.getMode() == ResizeMode::Nearest)
    return 1;
  int reach = op.getMode() == ResizeMode::Cubic ? 2 : 1;
  return 2 * int64_t(std::ceil(reach * getFilterWidth(*this)));
}

/// A weight of 0 would make NaN of an infinity that it should ignore. So such
/// taps of the last output read the place of its heaviest, and share that
/// weight.
static void shareHeaviestTap(MutableArrayRef<ResizedAxis::Tap> taps) {
  using Tap = ResizedAxis::Tap;
  auto isIdle = [](const Tap &tap) { return tap.weights.back() == 0; };
  Tap &heaviest = *llvm::max_element(taps, [](const Tap &a, const Tap &b) {
    return a.weights.back() < b.weights.back();
  });
  heaviest.weights.back() /= double(llvm::count_if(taps, isIdle) + 1);
  for (Tap &tap : llvm::make_filter_range(taps, isIdle)) {
    tap.places.back() = heaviest.places.back();
    tap.weights.back() = heaviest.weights.back();
  }
}

SmallVector<ResizedAxis::Tap> ResizedAxis::getTaps() const {
  auto clamp = [&](int64_t input) {
    return std::clamp<int64_t>(input, 0, inputs - 1);
  };
  SmallVector<Tap> taps(countTaps());
  double width = getFilterWidth(*this);
  for (int64_t output : llvm::seq(outputs)) {
    double center = locate(output), total = 0;
    if (op.getMode() == ResizeMode::Nearest) {
      taps[0].places.push_back(clamp(int64_t(
          roundPlace(op.getNearest(), center, numerator < denominator))));
      continue;
    }
    int64_t input = int64_t(std::floor(center)) - int64_t(taps.size()) / 2;
    for (Tap &tap : taps) {
      tap.places.push_back(clamp(++input));
      tap.weights.push_back(op.getExcludeOutside() && tap.places.back() != input
                                ? 0
                                : getWeight(op, (input - center) / width));
      total += tap.weights.back();
    }
    for (Tap &tap : taps)
      tap.weights.back() /= total;
    shareHeaviestTap(taps);
  }
  return taps;
}
