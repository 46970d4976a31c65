//===- DecomposeResize.cpp - Writes nn.resize with gathers ----------------===//
//
// Each tap of each axis is one gather, with a table of places and one of
// weights.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Resize.h"
#include "Transforms/Utils/Decompositions.h"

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

static Term resizeAxis(TermBuilder &terms, Term x, const ResizedAxis &axis) {
  constexpr int64_t maxTaps = 512;
  if (repeats(axis))
    return x.repeat(axis.axis, int64_t(axis.numerator / axis.denominator));
  if (!axis.isStatic())
    return terms.failOnDynamicSize();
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
  std::vector<double> isInside;
  for (int64_t output : llvm::seq(axis.outputs))
    isInside.push_back(!axis.isOutside(output));
  return (makeVector(terms, x, axis.axis, isInside) > 0)
      .select(x, x.like(axis.op.getExtrapolation()));
}

Term nn::buildResize(TermBuilder &terms, ResizeOp op) {
  Term x = terms.wrap(op.getInput());
  SmallVector<ResizedAxis> axes = getResizedAxes(op, x.getShape());
  bool rounds =
      op.getMode() != ResizeMode::Nearest && !x.isFloat() && !axes.empty();
  if (rounds)
    x = x.cast(terms.builder.getF64Type());
  else if (op.getMode() != ResizeMode::Nearest && !axes.empty())
    x = x.widen(); // The weights of short floats would not add up to 1.
  for (const ResizedAxis &axis : llvm::reverse(axes))
    if (x)
      x = resizeAxis(terms, x, axis);
  for (const ResizedAxis &axis : axes)
    if (x && op.getRoi())
      x = extrapolate(terms, x, axis);
  return rounds ? x.apply(UnaryKind::Round) : x;
}
