//===- QuantizedWeights.cpp - Weights that must stay integers -------------===//

#include "Fold/Engine/QuantizedWeights.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Reindex.h"
#include "Fold/Engine/WeightLayout.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// The crossing of the op that gives `weights`, if that is a transpose.
static std::optional<Crossing>
getWeightTranspose(Value weights, ConstantEvaluator &constants) {
  auto op = weights.getDefiningOp<CrossableOpInterface>();
  if (!op)
    return std::nullopt;
  Outcome<Crossing> crossing = op.describeCrossing(constants);
  if (!crossing || crossing->kind != Crossing::Kind::Transpose)
    return std::nullopt;
  return *crossing;
}

bool QuantizedWeights::isQuantized(const LinearForm &form,
                                   ConstantEvaluator &constants) {
  Value weights = form.weights;
  if (constants.isConstant(weights))
    return false;
  if (std::optional<Crossing> moved = getWeightTranspose(weights, constants))
    weights = weights.getDefiningOp()->getOperand(moved->operands[0]);
  return isa_and_present<DequantizeOpInterface>(weights.getDefiningOp());
}

Outcome<QuantizedWeights> QuantizedWeights::read(Operation *layer,
                                                 LinearForm &form,
                                                 ConstantEvaluator &constants) {
  QuantizedWeights result;
  result.layer = layer;
  result.layout = form.weightLayout;
  result.computed = {form.weights};
  if (std::optional<Crossing> moved =
          getWeightTranspose(form.weights, constants)) {
    auto sizes = llvm::map_to_vector(form.weightLayout,
                                     [](WeightAxis axis) { return axis.size; });
    if (ArrayRef(sizes) == getShape(form.weights))
      for (auto [axis, source] : llvm::enumerate(moved->sourceAxes))
        result.layout[source] = form.weightLayout[axis];
    else if (!llvm::is_sorted(moved->sourceAxes))
      return Refusal("the quantized weights of {op} are transposed", layer);
    result.computed.push_back(
        form.weights.getDefiningOp()->getOperand(moved->operands[0]));
  }
  result.dequantizer = result.computed.back().getDefiningOp();
  Outcome<QuantizedForm> stored =
      cast<DequantizeOpInterface>(result.dequantizer)
          .describeQuantized(constants);
  if (!stored)
    return stored.getRefusal();
  result.stored = std::move(*stored);
  for (Value operand : result.dequantizer->getOperands())
    if (!constants.isConstant(operand))
      result.computed.push_back(operand);
  result.isShared = result.stored.sharesScales ||
                    llvm::any_of(result.computed, [](Value value) {
                      return !value.hasOneUse();
                    });
  if (result.stored.scales.size() > 1)
    result.runLength = ShapedType::getNumElements(
        result.getIntegers().getShape().drop_front(result.stored.axis + 1));
  form.weightLayout = result.layout;
  return result;
}

void QuantizedWeights::dequantize(int64_t offset,
                                  MutableArrayRef<double> values) const {
  for (double &value : values) {
    size_t channel = getChannel(offset++);
    value = (value - stored.zeroPoints[channel]) * stored.scales[channel];
  }
}

Outcome<std::vector<double>>
QuantizedWeights::getFactors(ArrayRef<double> outputs,
                             ArrayRef<double> inputs) const {
  int64_t groups = WeightSizes(layout).groups;
  auto view =
      llvm::map_to_vector(layout, [](WeightAxis axis) { return axis.size; });
  ChannelAffine::Axes scaled;
  if (stored.scales.size() > 1)
    scaled.push_back({stored.axis, int64_t(stored.scales.size())});

  ChannelAffine total;
  for (WeightAxis::Role role : {WeightAxis::Output, WeightAxis::Input}) {
    ArrayRef<double> factors = role == WeightAxis::Output ? outputs : inputs;
    if (factors.empty())
      continue;
    ChannelAffine byGroup({{0, groups}, {1, int64_t(factors.size()) / groups}},
                          factors.vec(), {0});
    auto findRole = [&](int64_t axis) -> int64_t {
      return llvm::find_if(layout,
                           [&](WeightAxis each) {
                             return each.role ==
                                    (axis == 0 ? WeightAxis::Group : role);
                           }) -
             layout.begin();
    };
    Outcome<ChannelAffine> placed =
        permuteAffine(layer, byGroup, 2, view.size(), findRole);
    if (placed)
      placed = reshapeAffine(layer, *placed, view, getIntegers().getShape(), 0);
    if (!placed || !placed->variesOnlyAlong(scaled))
      return Refusal(Twine("the quantized weights of {op} have no scale of "
                           "their own for each ") +
                         (role == WeightAxis::Output ? "output" : "input") +
                         " channel",
                     layer);
    total = total.then(*placed);
  }
  return total.getScaleOver(scaled);
}

/// The lowest and the highest integer of `type`.
static std::pair<double, double> getIntegerRange(Type type) {
  double count = std::ldexp(1.0, int(type.getIntOrFloatBitWidth()));
  double lowest = type.isUnsignedInteger() ? 0 : -count / 2;
  return {lowest, lowest + count - 1};
}

/// Checks the integers of the channels whose factor is not positive.
Objection QuantizedWeights::checkMirrored(ArrayRef<double> factors) const {
  if (*llvm::min_element(factors) > 0)
    return std::nullopt;
  if (stored.sharesIntegers)
    return Refusal("a scale is not positive, and the integers that {op} would "
                   "have to change are shared",
                   layer);
  auto [lowest, highest] = getIntegerRange(getIntegers().getElementType());
  for (int64_t i = 0, e = getIntegers().getNumElements(); i < e; ++i) {
    size_t channel = getChannel(i);
    if (factors[channel] >= 0)
      continue;
    double mirrored =
        2 * stored.zeroPoints[channel] - getIntegers().getDouble(i);
    if (mirrored < lowest || mirrored > highest)
      return Refusal("a scale is negative, and the quantized weights of {op} "
                     "would leave their range if they changed sign",
                     layer);
  }
  return std::nullopt;
}

Objection QuantizedWeights::check(ArrayRef<double> outputs,
                                  ArrayRef<double> inputs) const {
  if (isShared)
    return Refusal("other ops also read the quantized weights of {op}", layer);
  Outcome<std::vector<double>> factors = getFactors(outputs, inputs);
  if (!factors)
    return factors.getRefusal();
  auto [lowest, highest] = getIntegerRange(getIntegers().getElementType());
  double least = getSmallestNormal(stored.scaleType);
  double most = getLargestFinite(getElementTypeOrSelf(computed.front())) /
                (highest - lowest);
  for (auto [scale, factor] : llvm::zip_equal(stored.scales, *factors))
    if (double size = std::abs(scale * factor);
        size != 0 && !(size >= least && size <= most))
      return Refusal("a scale of the quantized weights of {op} would leave the "
                     "range of " +
                         typeToString(stored.scaleType),
                     layer);
  return checkMirrored(*factors);
}

void QuantizedWeights::write(RewriterBase &rewriter, ArrayRef<double> outputs,
                             ArrayRef<double> inputs) const {
  std::vector<double> factors = *getFactors(outputs, inputs);
  QuantizedForm updated = stored;
  for (auto [scale, factor] : llvm::zip_equal(updated.scales, factors))
    scale *= factor == 0 ? 1 : std::abs(factor);
  bool hasNewIntegers = *llvm::min_element(factors) <= 0;
  if (hasNewIntegers) {
    updated.integers = Tensor::allocate(getIntegers().getType());
    for (int64_t i = 0, e = getIntegers().getNumElements(); i < e; ++i) {
      size_t channel = getChannel(i);
      auto zero = int64_t(stored.zeroPoints[channel]);
      int sign = (factors[channel] > 0) - (factors[channel] < 0);
      updated.integers.setInt(i,
                              zero + sign * (getIntegers().getInt(i) - zero));
    }
  }
  rewriter.setInsertionPoint(dequantizer);
  cast<DequantizeOpInterface>(dequantizer)
      .setQuantized(rewriter, updated, hasNewIntegers);
}
