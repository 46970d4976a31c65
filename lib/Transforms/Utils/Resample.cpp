//===- Resample.cpp - Resizes with coordinates computed at run time -------===//
//
// As in DecomposeResize.cpp, each tap of each axis is one gather. Its places
// and weights are vectors that nn ops compute from the sizes.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/Resample.h"

using namespace mlir;
using namespace mlir::nn;

ResampledAxis nn::scaleAxis(TermBuilder &terms, Term x, int64_t axis,
                            Term scale) {
  Extent inputs = x.size(axis);
  Extent outputs(terms.scalar(inputs).cast(scale.getElementType()) * scale);
  return {axis, inputs, outputs, scale, scale.like(1)};
}

SmallVector<ResampledAxis> nn::fitAxes(TermBuilder &terms, Term x,
                                       ArrayRef<int64_t> axes,
                                       ArrayRef<Extent> sizes,
                                       AspectRatio ratio) {
  SmallVector<ResampledAxis> plan;
  for (auto [axis, size] : llvm::zip_equal(axes, sizes))
    plan.push_back({axis, x.size(axis), size});
  if (plan.empty())
    return plan;
  Extent numerator = plan[0].outputs, denominator = plan[0].inputs;
  if (ratio != AspectRatio::Stretch) {
    for (const ResampledAxis &axis : llvm::drop_begin(plan)) {
      Extent own = axis.outputs * denominator, best = numerator * axis.inputs;
      Condition wins =
          ratio == AspectRatio::NotLarger ? own < best : own > best;
      numerator = wins.select(axis.outputs, numerator);
      denominator = wins.select(axis.inputs, denominator);
    }
  }
  for (ResampledAxis &axis : plan) {
    if (ratio == AspectRatio::Stretch)
      std::tie(numerator, denominator) = std::pair(axis.outputs, axis.inputs);
    else
      axis.outputs =
          (axis.inputs * numerator * 2 + denominator) / (denominator * 2);
    axis.numerator = terms.scalar(numerator).cast(terms.builder.getF64Type());
    axis.denominator =
        terms.scalar(denominator).cast(terms.builder.getF64Type());
  }
  return plan;
}

/// Where each output lies among the inputs. A whole or a half comes out
/// exactly, since nothing is rounded before the one division.
static Term locateOutputs(TermBuilder &terms, ResizeOp op,
                          const ResampledAxis &axis) {
  Type type = axis.numerator.getElementType();
  auto real = [&](Extent size) { return terms.scalar(size).cast(type); };
  Term x = terms.iota(axis.outputs).cast(type), last = real(axis.inputs - 1),
       steps = real(axis.outputs - 1), zero = x.like(0);
  auto unscale = [&](Term place) {
    return place * axis.denominator / axis.numerator;
  };
  switch (op.getCoordinates()) {
  case Coordinates::HalfPixel:
    return unscale(x + 0.5) - 0.5;
  case Coordinates::HalfPixelSymmetric:
    return unscale(x + 0.5 - real(axis.outputs) * 0.5) + last * 0.5;
  case Coordinates::PytorchHalfPixel:
    return (steps > 0).select(unscale(x + 0.5) - 0.5, zero);
  case Coordinates::AlignCorners:
    return (steps > 0).select(x * last / steps, zero);
  case Coordinates::Asymmetric:
    return unscale(x);
  case Coordinates::TfHalfPixelForNN:
    // An axis whose scale is 1 is copied.
    return axis.numerator.compare(Comparison::Equal, axis.denominator)
        .select(x, unscale(x + 0.5));
  case Coordinates::TfCropAndResize: {
    Term start = axis.roiStart.cast(type), end = axis.roiEnd.cast(type);
    return (steps > 0)
        .select((start * (steps - x) + end * x) * last / steps,
                (start + end) * last * 0.5)
        .max(x.like(-1))
        .min(last + 1);
  }
  }
  llvm_unreachable("unknown coordinates");
}

static Term roundPlaces(ResizeOp op, const ResampledAxis &axis, Term places) {
  switch (op.getNearest()) {
  case NearestMode::RoundPreferFloor:
    return (places - 0.5).apply(UnaryKind::Ceil);
  case NearestMode::RoundPreferCeil:
    return (places + 0.5).apply(UnaryKind::Floor);
  case NearestMode::Floor:
    return places.apply(UnaryKind::Floor);
  case NearestMode::Ceil:
    return places.apply(UnaryKind::Ceil);
  case NearestMode::CeilIfShrinking:
    return (axis.numerator < axis.denominator)
        .select(places.apply(UnaryKind::Ceil), places.apply(UnaryKind::Floor));
  }
  llvm_unreachable("unknown rounding");
}

static Term weighDistances(ResizeOp op, Term distances) {
  Term d = distances.abs();
  if (op.getMode() == ResizeMode::Linear)
    return (d.like(1) - d).max(d.like(0));
  double a = op.getCubicCoefficient();
  Term near = (d * (a + 2) - (a + 3)) * d * d + 1,
       far = (((d - 5) * d + 8) * d - 4) * a;
  return (d < 1).select(near, (d < 2).select(far, d.like(0)));
}

/// `table` with axes of size 1 for those of `x` that come after `axis`.
static Term alignTable(Term table, Term x, int64_t axis) {
  if (!x)
    return {};
  return table.reshapeAxes(table.getRank(), 0, Ints(x.getRank() - axis - 1, 1));
}

Term nn::resampleAxis(TermBuilder &terms, Term x, ResizeOp op,
                      const ResampledAxis &axis) {
  Type type = axis.numerator.getElementType();
  Term places = locateOutputs(terms, op, axis);
  Term last = terms.scalar(axis.inputs - 1).cast(type);
  // `nn.gather` clamps at the end, but would count a negative index from there.
  auto pick = [&](Term inputs) {
    return x.gather(inputs.max(inputs.like(0)).cast(terms.builder.getI64Type()),
                    axis.axis);
  };
  if (op.getMode() == ResizeMode::Nearest)
    return pick(roundPlaces(op, axis, places));

  // A filter that widens with the scale has its taps along an axis of their
  // own.
  int reach = op.getMode() == ResizeMode::Cubic ? 2 : 1;
  Term width = places.like(1);
  SmallVector<Term> offsets;
  if (op.getAntialias()) {
    width = (axis.numerator > 0)
                .select((axis.denominator / axis.numerator).max(width), width);
    Extent half((width * reach).apply(UnaryKind::Ceil));
    terms.require(half <= maxListSize, "the filter that resizes " +
                                           describeTensor(op.getInput()) +
                                           " is too wide");
    offsets.push_back(
        (terms.iota(half * 2) - terms.scalar(half - 1)).cast(type));
    places = places.reshapeAxes(1, 0, 1);
  } else {
    for (int offset : llvm::seq(1 - reach, 1 + reach))
      offsets.push_back(places.like(offset));
  }

  SmallVector<std::pair<Term, Term>> taps;
  Term total, sum;
  for (Term offset : offsets) {
    Term inputs = places.apply(UnaryKind::Floor) + offset;
    Term weights = weighDistances(op, (inputs - places) / width);
    if (op.getExcludeOutside())
      weights =
          (inputs < 0).max(last < inputs).select(weights.like(0), weights);
    taps.emplace_back(inputs, weights);
    total = total ? total + weights : weights;
  }
  if (op.getAntialias())
    total = total.reduce(ReduceKind::Sum, 1);
  for (auto [inputs, weights] : taps) {
    Term factor =
        alignTable((weights / total).cast(x.getElementType()), x, axis.axis);
    // A weight of 0 would make NaN of an infinity that it should ignore.
    Term term = factor.compare(Comparison::Equal, x.like(0))
                    .select(x.like(0), pick(inputs) * factor);
    sum = sum ? sum + term : term;
  }
  return op.getAntialias()
             ? sum.reduce(ReduceKind::Sum, axis.axis + 1, /*keepDims=*/false)
             : sum;
}

Term nn::extrapolateAxis(TermBuilder &terms, Term x, ResizeOp op,
                         const ResampledAxis &axis) {
  Term places = locateOutputs(terms, op, axis);
  Term last = terms.scalar(axis.inputs - 1).cast(places.getElementType());
  return alignTable((places < 0).max(last < places), x, axis.axis)
      .select(x.like(op.getExtrapolation()), x);
}

Term nn::prepareSamples(TermBuilder &terms, ResizeOp op) {
  Term x = terms.wrap(op.getInput());
  if (op.getMode() == ResizeMode::Nearest)
    return x;
  // The weights of short floats would not add up to 1.
  return x.isFloat() ? x.widen() : x.cast(terms.builder.getF64Type());
}

Term nn::roundSamples(Term x, ResizeOp op) {
  return x.isFloat() && !isa<FloatType>(op.getType().getElementType())
             ? x.apply(UnaryKind::Round)
             : x;
}

Term nn::resample(TermBuilder &terms, ResizeOp op,
                  ArrayRef<ResampledAxis> axes) {
  if (axes.empty())
    return terms.wrap(op.getInput());
  Term x = prepareSamples(terms, op);
  for (const ResampledAxis &axis : llvm::reverse(axes))
    x = resampleAxis(terms, x, op, axis);
  if (op.getRoi())
    for (const ResampledAxis &axis : axes)
      x = extrapolateAxis(terms, x, op, axis);
  return roundSamples(x, op);
}
