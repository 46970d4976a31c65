//===- IntegerLayers.cpp - Integer layers with zero points ----------------===//
//
// The integer ops multiply unsigned inputs with signed weights, as processors
// do. The zero points come out of the sum:
//
//   sum (x - a)(w - b) = sum x w - a sum (w - b) - b sum x
//
// The second term is constant for most models, and the third is absent if the
// weights are symmetric. A term may wrap, and the result is still exact.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/IntegerLayers.h"

#include "Dialect/ShapeRules.h"
#include "nn/Dialect/NNIntegerOps.h"
#include "nn/Interfaces/ConstantEvaluator.h"

using namespace mlir;
using namespace mlir::nn;

Term nn::squeezeParameter(Term parameter) {
  return multiplySizes(parameter.getShape()) == 1 ? parameter.reshape({})
                                                  : parameter;
}

bool nn::isZeroPointAbsent(TermBuilder &terms, Term zero) {
  if (!zero || !terms.evaluator)
    return !zero;
  Outcome<Tensor> data = terms.evaluator->evaluate(zero.getValue());
  return data && llvm::all_of(data->getBytes(), [](char c) { return c == 0; });
}

Bytes nn::withSignedness(TermBuilder &terms, Bytes x, bool isSigned) {
  Type type = isSigned ? terms.builder.getI8Type()
                       : terms.builder.getIntegerType(8, /*isSigned=*/false);
  if (x.values.getElementType() != type) {
    // Bytes wrap, so this adds or subtracts 128.
    auto flip = [&](Term bytes) {
      return bytes.cast(type) + (isSigned ? -128 : 128);
    };
    x = {flip(x.values), flip(x.zero ? x.zero : x.values.like(0))};
  }
  return {x.values, isZeroPointAbsent(terms, x.zero) ? Term() : x.zero};
}

/// The sums of `values - zero` over `axes`, as i32.
static Term sumIntegers(TermBuilder &terms, Bytes x, ArrayRef<int64_t> axes) {
  Type i32 = terms.builder.getI32Type();
  Term wide = x.values.cast(i32);
  return (x.zero ? wide - x.zero.cast(i32) : wide)
      .reduce(ReduceKind::Sum, axes);
}

Term nn::multiplyIntegers(TermBuilder &terms, Bytes lhs, Bytes rhs) {
  if (lhs.values.getRank() == 0 || rhs.values.getRank() == 0)
    return terms.reject("it cannot multiply a scalar");
  bool isRow = lhs.values.getRank() == 1, isColumn = rhs.values.getRank() == 1;
  if (isRow)
    lhs.values = lhs.values.reshapeAxes(0, 0, 1);
  if (isColumn)
    rhs.values = rhs.values.reshapeAxes(1, 0, 1);
  lhs = withSignedness(terms, lhs, /*isSigned=*/false);
  rhs = withSignedness(terms, rhs, /*isSigned=*/true);
  if (terms.hasFailed())
    return {};

  Type i32 = terms.builder.getI32Type();
  Term sums = terms.finish(
      IntegerMatMulOp::create(terms.builder, RankedTensorType::get({}, i32),
                              lhs.values.getValue(), rhs.values.getValue()));
  if (lhs.zero)
    sums = sums - lhs.zero.cast(i32) *
                      sumIntegers(terms, rhs, rhs.values.getRank() - 2);
  if (rhs.zero)
    sums = sums - rhs.zero.cast(i32) * sumIntegers(terms, {lhs.values},
                                                   lhs.values.getRank() - 1);
  if (sums && isRow)
    sums = sums.squeeze(sums.getRank() - 2);
  return sums && isColumn ? sums.squeeze(sums.getRank() - 1) : sums;
}

bool nn::hasIntegerForm(ConvOp conv) {
  return conv.getLayout() == IntegerConvOp::getLayout() &&
         conv.getFilterLayout() == IntegerConvOp::getFilterLayout() &&
         conv.getRounding() == IntegerConvOp::getRounding() &&
         conv.getActivation() == IntegerConvOp::getActivation();
}

/// The input, with the zero point where `window` would read padding.
static Term padWithZeroPoint(Bytes input, const Window &window) {
  int64_t rank = input.values.getRank();
  Extents pads(2 * rank, 0);
  for (auto [i, axis] : llvm::enumerate(window)) {
    Extent &begin = pads[2 + i], &end = pads[rank + 2 + i];
    begin = axis.explicitPads.begin;
    end = axis.explicitPads.end;
    if (!axis.isSame())
      continue;
    Extent size = input.values.size(2 + i);
    Extent total = ((size.ceilDiv(axis.stride) - 1) * axis.stride +
                    axis.getEffectiveKernel() - size)
                       .max(0);
    begin = axis.padding == Padding::SameUpper ? total / 2 : total.ceilDiv(2);
    end = total - begin;
  }
  if (llvm::all_of(pads, [](Extent amount) { return amount.is(0); }))
    return input.values;
  return input.values.padBy(pads, PadMode::Constant, input.zero);
}

Term nn::convolveIntegers(TermBuilder &terms, ConvOp like, Bytes input,
                          Bytes filter, Term bias) {
  int64_t rank = filter.values.getRank(), groups = like.getGroups();
  input = withSignedness(terms, input, /*isSigned=*/false);
  filter = withSignedness(terms, filter, /*isSigned=*/true);
  Term image =
      input.zero ? padWithZeroPoint(input, like.getWindow()) : input.values;
  Type i32 = terms.builder.getI32Type();
  auto convolve = [&](Term weights) {
    if (terms.hasFailed())
      return Term();
    return terms.finish(IntegerConvOp::create(
        terms.builder, RankedTensorType::get({}, i32), image.getValue(),
        weights.getValue(), groups, like.getStridesAttr(),
        like.getDilationsAttr(),
        input.zero ? Padding::Explicit : like.getPadding(),
        input.zero ? nullptr : like.getPadsAttr()));
  };

  Term sums = convolve(filter.values);
  if (!sums)
    return {};
  Ints shape(filter.values.getShape());
  int64_t filters = shape[0];
  if (input.zero) {
    Term totals = sumIntegers(
        terms, {filter.values, filter.zero.along(0, rank)}, listAxes(1, rank));
    totals = -input.zero.cast(i32) * totals.reshape(filters);
    bias = bias ? bias + totals : totals;
  }
  if (bias)
    sums = sums + bias.along(1, rank);
  if (filter.zero) {
    // A few equal filters fill a vector, and so take less time than one.
    constexpr int64_t copies = 4;
    bool repeats =
        groups == 1 && multiplySizes(ArrayRef(shape).drop_front(2)) > 1;
    shape[0] = repeats ? copies : groups;
    Term totals = convolve(filter.values.like(1).broadcast(shape));
    if (repeats)
      totals = totals.slice(1, 0, 1);
    if (groups > 1 && filters > groups)
      totals = totals.repeat(1, filters / groups);
    sums = sums - filter.zero.cast(i32).along(1, rank) * totals;
  }
  return sums;
}
