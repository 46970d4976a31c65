//===- Cancellation.cpp - Refuses folds that leave terms to cancel --------===//

#include "Fold/Algebra/Cancellation.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Combine.h"

#include <algorithm>
#include <cmath>
#include <vector>

using namespace mlir;
using namespace mlir::nn;

ChannelAffine nn::getStatisticsBefore(const ChannelAffine &statistics,
                                      const ChannelAffine &affine) {
  ChannelAffine before = statistics.then(affine.inverse());
  std::vector<double> deviations(before.getScale()), means(before.getShift());
  for (auto [deviation, mean] : llvm::zip_equal(deviations, means)) {
    bool isKnown = std::isfinite(deviation) && std::isfinite(mean);
    deviation = isKnown ? std::abs(deviation) : 1;
    mean = isKnown ? mean : 0;
  }
  return {before.getAxes(), std::move(deviations), std::move(means)};
}

ChannelAffine nn::getMagnitude(const ChannelAffine &statistics) {
  std::vector<double> sizes;
  for (auto [deviation, mean] :
       llvm::zip_equal(statistics.getScale(), statistics.getShift()))
    sizes.push_back(std::abs(deviation) + std::abs(mean));
  return {statistics.getAxes(), std::move(sizes), {0}};
}

std::optional<double> nn::getResultSize(const AffineForm &form,
                                        const ChannelAffine &affine) {
  if (!form.inputStatistics ||
      checkNested(*form.inputStatistics, affine, nullptr))
    return std::nullopt;
  // A deviation no larger than the usual epsilon gives is that of a dead
  // channel, which does not vary at all.
  constexpr double deadDeviation = 0.00317;
  const ChannelAffine &given = *form.inputStatistics;
  std::vector<double> deviations(given.getScale());
  for (double &deviation : deviations)
    deviation = std::abs(deviation) > deadDeviation ? deviation : 0;
  ChannelAffine statistics(given.getAxes(), std::move(deviations),
                           given.getShift().vec());
  std::vector<double> sizes(getMagnitude(statistics.then(affine)).getScale());
  // The median ignores pruned channels. A channel far above it has a large
  // shift in its own right, which must not count as one that cancels.
  auto median = sizes.begin() + sizes.size() / 2;
  std::nth_element(sizes.begin(), median, sizes.end());
  double size = std::max(*median, findLargest(sizes) / 4);
  return std::isnormal(size) ? std::optional(size) : std::nullopt;
}

double nn::getCancellationLimit(Type type, ShiftHolder holder,
                                bool isMeasured) {
  if (type.getIntOrFloatBitWidth() < 32)
    return type.isF16() ? 16 : 8;
  double limit = type.isF32() ? 1 << 10 : 1 << 24;
  if (holder != ShiftHolder::Layer)
    return holder == ShiftHolder::Elementwise ? limit : limit / 8;
  // A wide layer accumulates in its own type, so it rounds terms of that size
  // with or without the fold.
  return isMeasured ? 16 * limit : HUGE_VAL;
}

Objection nn::checkCancellation(const ChannelAffine &affine,
                                Sensitivity sensitivity, ShiftHolder holder,
                                Type type, Operation *op) {
  if (!isa<FloatType>(type))
    return std::nullopt;
  double limit = getCancellationLimit(type, holder, sensitivity.isMeasured);
  for (auto [channel, shift] : llvm::enumerate(affine.getShift()))
    if (std::abs(shift) * sensitivity.gain > limit)
      return Refusal("large terms would have to cancel" +
                         inChannel(affine, channel) + " at {op}, which " +
                         typeToString(type) + " cannot do accurately",
                     op);
  return std::nullopt;
}

Objection nn::checkNewShift(const ChannelAffine &old,
                            const ChannelAffine &change,
                            Sensitivity sensitivity, ShiftHolder holder,
                            Type type, Operation *op) {
  ChannelAffine updated = old.then(change);
  const ChannelAffine::Axes &axes = updated.getAxes();
  std::vector<double> risks(updated.getShift());
  ChannelAffine scaled = old.then(change.withoutShift());
  // Unless statistics tell, a large constant that the removed op only added was
  // as large in that op's input or result, and both were rounded.
  bool onlyOldMatters = !sensitivity.isMeasured &&
                        !(change.hasScale() && change.hasShift()) &&
                        scaled.variesOnlyAlong(axes);
  if (onlyOldMatters)
    for (auto [risk, before] :
         llvm::zip_equal(risks, scaled.getShiftOver(axes)))
      risk = std::min(std::abs(risk), std::abs(before));
  // Nothing is rounded if only the shift changes, and its type holds it.
  if (!change.hasScale() && isa<FloatType>(type))
    for (auto [risk, shift] : llvm::zip_equal(risks, updated.getShift()))
      risk = roundTo(type, shift) == shift ? 0 : risk;
  // Adding a constant near the data was exact, and the error of a new one is
  // the same in all elements, so no later sum averages it out.
  if (holder == ShiftHolder::Elementwise)
    sensitivity.gain *= 4;
  return checkCancellation({axes, {1}, std::move(risks)}, sensitivity, holder,
                           type, op);
}
