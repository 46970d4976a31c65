//===- ExpandResize.cpp - Expands Resize and Upsample ---------------------===//
//
// Resizing is separable. Along one axis, each output is a weighted sum of a few
// inputs, and all places and weights are known at compile time.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Expansion.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

namespace {
struct ResizedAxis {
  int64_t axis, inputs, outputs;
  /// Runtimes work in f32, which decides the nearest input in a tie.
  float scale;
  float roiStart = 0, roiEnd = 1;
};

class Resizer {
public:
  explicit Resizer(Expansion &e)
      : e(e), isLegacy(e.node.kind == "Upsample" || e.node.opset < 11),
        mode(e.node.getString("mode", "nearest")),
        coordinates(e.node.getString("coordinate_transformation_mode",
                                     isLegacy ? "asymmetric" : "half_pixel")),
        rounding(e.node.getString("nearest_mode", "round_prefer_floor")) {}

  Term run();

private:
  bool crops() const { return coordinates == "tf_crop_and_resize"; }
  SmallVector<ResizedAxis> readAxes();
  void keepAspectRatio(MutableArrayRef<ResizedAxis> axes);
  float locate(const ResizedAxis &axis, int64_t output);
  int64_t findNearest(const ResizedAxis &axis, float place);
  double getWeight(double distance) const;
  Term pickNearest(Term x, const ResizedAxis &axis);
  Term interpolate(Term x, const ResizedAxis &axis);
  Term extrapolate(Term x, const ResizedAxis &axis);
  Term makeVector(Term x, int64_t axis, ArrayRef<double> values);

  Expansion &e;
  bool isLegacy;
  StringRef mode, coordinates, rounding;
};
} // namespace

SmallVector<ResizedAxis> Resizer::readAxes() {
  int64_t rank = e[0].getRank();
  std::optional<Ints> listed = e.node.getInts("axes");
  Ints which = listed ? e.resolve(*listed, rank).value_or(Ints())
                      : llvm::to_vector(llvm::seq(rank));
  std::vector<double> scales = e.getReals("scales", isLegacy ? 1 : 2);
  if (e.node.get("height_scale"))
    scales = {1, 1, e.node.getFloat("height_scale", 1),
              e.node.getFloat("width_scale", 1)};
  std::vector<double> roi =
      crops() ? e.getReals("roi", 1) : std::vector<double>();
  Ints sizes = e.getList("sizes", 3);
  if ((sizes.empty() ? scales.size() : sizes.size()) != which.size() ||
      (crops() && roi.size() != 2 * which.size()))
    e.fail("its scales, sizes or roi do not have a value for each axis");
  if (e.hasFailed())
    return {};

  SmallVector<ResizedAxis> axes;
  for (auto [i, index] : llvm::enumerate(which)) {
    ResizedAxis axis{index, e[0].getShape()[index], 0, 1};
    axis.scale =
        sizes.empty() ? float(scales[i]) : float(sizes[i]) / float(axis.inputs);
    double outputs =
        sizes.empty() ? axis.scale * float(axis.inputs) : double(sizes[i]);
    if (!(outputs >= 1 && outputs <= maxListSize) || axis.inputs == 0) {
      e.fail("axis " + Twine(index) + " would be empty or too long");
      return {};
    }
    axis.outputs = int64_t(outputs);
    if (crops()) {
      axis.roiStart = roi[i];
      axis.roiEnd = roi[i + which.size()];
    }
    axes.push_back(axis);
  }
  if (!sizes.empty())
    keepAspectRatio(axes);
  return axes;
}

void Resizer::keepAspectRatio(MutableArrayRef<ResizedAxis> axes) {
  StringRef policy = e.node.getString("keep_aspect_ratio_policy", "stretch");
  if (policy == "stretch")
    return;
  if (policy != "not_larger" && policy != "not_smaller")
    e.fail("'keep_aspect_ratio_policy' cannot be '" + policy + "'");
  float scale = axes.front().scale;
  for (const ResizedAxis &axis : axes)
    scale = policy == "not_larger" ? std::min(scale, axis.scale)
                                   : std::max(scale, axis.scale);
  for (ResizedAxis &axis : axes) {
    axis.scale = scale;
    float outputs = std::round(scale * float(axis.inputs));
    if (outputs >= 1 && outputs <= maxListSize)
      axis.outputs = int64_t(outputs);
    else
      e.fail("axis " + Twine(axis.axis) + " would be empty or too long");
  }
}

/// Where `output` lies among the inputs.
float Resizer::locate(const ResizedAxis &axis, int64_t output) {
  auto x = float(output), last = float(axis.inputs - 1),
       steps = float(axis.outputs - 1);
  float centered = (x + 0.5f) / axis.scale - 0.5f;
  if (coordinates == "half_pixel")
    return centered;
  if (coordinates == "pytorch_half_pixel")
    return steps > 0 ? centered : 0;
  if (coordinates == "half_pixel_symmetric")
    return centered +
           float(axis.inputs) / 2 *
               (1 - float(axis.outputs) / (axis.scale * float(axis.inputs)));
  if (coordinates == "asymmetric")
    return x / axis.scale;
  if (coordinates == "tf_half_pixel_for_nn")
    return (x + 0.5f) / axis.scale;
  if (coordinates == "align_corners")
    return steps > 0 ? x * last / steps : 0;
  if (!crops())
    e.fail("'coordinate_transformation_mode' cannot be '" + coordinates + "'");
  float place = steps > 0 ? axis.roiStart * last +
                                x * (axis.roiEnd - axis.roiStart) * last / steps
                          : 0.5f * (axis.roiStart + axis.roiEnd) * last;
  // Whatever lies outside is replaced, however far out it is.
  return place >= -1 ? std::min(place, last + 1) : -1;
}

int64_t Resizer::findNearest(const ResizedAxis &axis, float place) {
  StringRef way = !isLegacy ? rounding : axis.scale < 1 ? "ceil" : "floor";
  if (way == "round_prefer_floor")
    place = std::ceil(place - 0.5f);
  else if (way == "round_prefer_ceil")
    place = std::floor(place + 0.5f);
  else if (way == "ceil")
    place = std::ceil(place);
  else if (way != "floor")
    e.fail("'nearest_mode' cannot be '" + way + "'");
  return std::clamp<int64_t>(int64_t(std::floor(place)), 0, axis.inputs - 1);
}

Term Resizer::pickNearest(Term x, const ResizedAxis &axis) {
  int64_t factor = axis.outputs / axis.inputs;
  bool repeats = axis.outputs % axis.inputs == 0;
  Ints places;
  for (int64_t output : llvm::seq(axis.outputs)) {
    places.push_back(findNearest(axis, locate(axis, output)));
    repeats = repeats && places.back() == output / factor;
  }
  if (!repeats)
    return x.gather(e.ints(places), axis.axis);
  // The usual upsampling needs no table.
  Ints result(x.getShape()), spaced = result;
  result[axis.axis] = axis.outputs;
  spaced.insert(spaced.begin() + axis.axis + 1, 1);
  x = x.reshape(spaced);
  spaced[axis.axis + 1] = factor;
  return x.broadcast(spaced).reshape(result);
}

double Resizer::getWeight(double distance) const {
  double d = std::abs(distance);
  if (mode != "cubic")
    return std::max(0.0, 1 - d);
  double a = e.node.getFloat("cubic_coeff_a", -0.75);
  return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
         : d < 2 ? a * (((d - 5) * d + 8) * d - 4)
                 : 0;
}

Term Resizer::makeVector(Term x, int64_t axis, ArrayRef<double> values) {
  auto type = RankedTensorType::get(values.size(), x.getElementType());
  return e.constant(Tensor::fromDoubles(type, values)).along(axis, x.getRank());
}

Term Resizer::interpolate(Term x, const ResizedAxis &axis) {
  // Antialiasing widens the filter when shrinking.
  double width =
      e.node.getInt("antialias", 0) ? std::max(1.0, 1.0 / axis.scale) : 1;
  auto radius = int64_t(std::ceil((mode == "cubic" ? 2 : 1) * width));
  if (radius > 256 || radius * axis.outputs > maxListSize)
    return e.fail("its filter is too wide");
  bool excludesOutside = e.node.getInt("exclude_outside", 0);
  SmallVector<Ints> places(2 * radius);
  SmallVector<std::vector<double>> weights(2 * radius);
  for (int64_t output : llvm::seq(axis.outputs)) {
    double center = locate(axis, output), total = 0;
    int64_t input = int64_t(std::floor(center)) - radius;
    for (auto [place, weight] : llvm::zip_equal(places, weights)) {
      place.push_back(std::clamp<int64_t>(++input, 0, axis.inputs - 1));
      weight.push_back(excludesOutside && place.back() != input
                           ? 0
                           : getWeight((input - center) / width));
      total += weight.back();
    }
    for (std::vector<double> &weight : weights)
      weight.back() /= total;
  }
  Term sum;
  for (auto [place, weight] : llvm::zip_equal(places, weights)) {
    Term tap =
        x.gather(e.ints(place), axis.axis) * makeVector(x, axis.axis, weight);
    sum = sum ? sum + tap : tap;
  }
  return sum;
}

Term Resizer::extrapolate(Term x, const ResizedAxis &axis) {
  std::vector<double> isInside;
  for (int64_t output : llvm::seq(axis.outputs)) {
    float place = locate(axis, output);
    isInside.push_back(place >= 0 && place <= float(axis.inputs - 1));
  }
  return (makeVector(x, axis.axis, isInside) > 0)
      .select(x, x.like(e.node.getFloat("extrapolation_value", 0)));
}

Term Resizer::run() {
  if (!e.requireStaticInputs())
    return {};
  if (mode == "bilinear" && e.node.opset < 7)
    mode = "linear";
  if (mode != "nearest" && mode != "linear" && mode != "cubic")
    return e.fail("'mode' cannot be '" + mode + "'");
  SmallVector<ResizedAxis> axes = readAxes();
  bool rounds = mode != "nearest" && !e[0].isFloat();
  Term x = rounds ? e[0].cast(e.builder.getF64Type()) : e[0];
  for (const ResizedAxis &axis : llvm::reverse(axes))
    if (x && (axis.scale != 1 || axis.roiStart != 0 || axis.roiEnd != 1))
      x = mode == "nearest" ? pickNearest(x, axis) : interpolate(x, axis);
  for (const ResizedAxis &axis : axes)
    if (x && crops())
      x = extrapolate(x, axis);
  return rounds ? x.apply(UnaryKind::Round).cast(e[0].getElementType()) : x;
}

ArrayRef<ExpansionRule> onnxio::getResizeRules() {
  auto *expand = +[](Expansion &e) { return Resizer(e).run(); };
  static const ExpansionRule rules[] = {
      {"Resize", expand, 1,
       "antialias axes coordinate_transformation_mode cubic_coeff_a "
       "exclude_outside "
       "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
       "constant scales, sizes and roi", 1},
      {"Upsample", expand, 1, "height_scale mode scales width_scale",
       "constant scales", 1},
  };
  return rules;
}
