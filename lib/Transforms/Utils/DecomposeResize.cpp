//===- DecomposeResize.cpp - Writes nn.resize with gathers ----------------===//
//
// Each tap of each axis is one gather, with a table of places and one of
// weights. Resample.cpp computes those of a dynamic axis at run time.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Resize.h"
#include "Transforms/Utils/Decompositions.h"
#include "Transforms/Utils/Resample.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// Whether the axis only repeats each input, as the usual upsampling does.
static bool repeats(ResizedAxis axis) {
  ResizeOp op = axis.op;
  double factor = axis.numerator / axis.denominator;
  if (op.getMode() != ResizeMode::Nearest || op.getRoi() || factor < 1 ||
      factor > maxWindowSetting || factor != std::floor(factor))
    return false;
  if (!axis.isStatic()) {
    // The others move by one input for `factor` outputs, so any size tells.
    if (op.getCoordinates() == Coordinates::AlignCorners)
      return false;
    axis.inputs = 3;
    axis.outputs = axis.inputs * int64_t(factor);
  }
  if (axis.outputs > maxListSize ||
      axis.outputs != axis.inputs * int64_t(factor))
    return false;
  SmallVector<ResizedAxis::Tap> taps = axis.getTaps();
  return llvm::all_of(llvm::enumerate(taps[0].places), [&](auto place) {
    return place.value() == int64_t(place.index()) / int64_t(factor);
  });
}

/// `values` in the type of `x`, so that they broadcast along its `axis`.
static Term makeVector(TermBuilder &terms, Term x, int64_t axis,
                       ArrayRef<double> values) {
  auto type = RankedTensorType::get(values.size(), x.getElementType());
  return terms.constant(Tensor::fromDoubles(type, values))
      .along(axis, x.getRank());
}

/// `axis`, of the op's input, for `resampleAxis`.
static ResampledAxis planAtRunTime(TermBuilder &terms,
                                   const ResizedAxis &axis) {
  ResizeOp op = axis.op;
  Term x = terms.wrap(op.getInput());
  auto real = [&](double number, Type type) {
    return terms.constant(
        Tensor::fromDoubles(RankedTensorType::get({}, type), number));
  };
  Type wide = terms.builder.getF64Type();
  size_t entry = llvm::find(op.getAxes(), axis.axis) - op.getAxes().begin();
  ResampledAxis plan;
  if (op.getSizes()) {
    plan = fitAxes(terms, x, op.getAxes(), Extents(*op.getSizes()),
                   op.getAspectRatio())[entry];
  } else {
    float scale = (*op.getScales())[entry];
    plan =
        scaleAxis(terms, x, axis.axis, real(scale, terms.builder.getF32Type()));
    // As in `Size::scale`, integers show which sizes are equal.
    if (axis.denominator == 1 && axis.numerator == std::floor(axis.numerator) &&
        axis.numerator <= 1024)
      plan.outputs = plan.inputs * int64_t(axis.numerator);
    else if (axis.numerator == 1 && llvm::isPowerOf2_64(axis.denominator))
      plan.outputs = plan.inputs / int64_t(axis.denominator);
    plan.numerator = real(axis.numerator, wide);
    plan.denominator = real(axis.denominator, wide);
  }
  plan.roiStart = real(axis.roiStart, wide);
  plan.roiEnd = real(axis.roiEnd, wide);
  return plan;
}

static Term resizeAxis(TermBuilder &terms, Term x, const ResizedAxis &axis) {
  constexpr int64_t maxTaps = 512;
  if (repeats(axis))
    return x.repeat(axis.axis, int64_t(axis.numerator / axis.denominator));
  if (!axis.isStatic())
    return resampleAxis(terms, x, axis.op, planAtRunTime(terms, axis));
  if (axis.outputs > maxListSize)
    return terms.fail("axis " + Twine(axis.axis) + " would be too long");
  if (axis.countTaps() > maxTaps ||
      axis.countTaps() * axis.outputs > 2 * maxListSize)
    return terms.fail("its filter is too wide");
  Term sum;
  for (const ResizedAxis::Tap &tap : axis.getTaps()) {
    Term term = x.gather(terms.ints(tap.places), axis.axis);
    if (!tap.weights.empty())
      term = term * makeVector(terms, x, axis.axis, tap.weights);
    sum = sum ? sum + term : term;
  }
  return sum;
}

static Term extrapolate(TermBuilder &terms, Term x, const ResizedAxis &axis) {
  if (!axis.isStatic())
    return extrapolateAxis(terms, x, axis.op, planAtRunTime(terms, axis));
  std::vector<double> isInside;
  for (int64_t output : llvm::seq(axis.outputs))
    isInside.push_back(!axis.isOutside(output));
  return (makeVector(terms, x, axis.axis, isInside) > 0)
      .select(x, x.like(axis.op.getExtrapolation()));
}

Term nn::buildResize(TermBuilder &terms, ResizeOp op) {
  Term x = terms.wrap(op.getInput());
  SmallVector<ResizedAxis> axes = getResizedAxes(op, x.getShape());
  if (axes.empty())
    return x;
  x = prepareSamples(terms, op);
  for (const ResizedAxis &axis : llvm::reverse(axes))
    if (x)
      x = resizeAxis(terms, x, axis);
  for (const ResizedAxis &axis : axes)
    if (x && op.getRoi())
      x = extrapolate(terms, x, axis);
  return roundSamples(x, op);
}
