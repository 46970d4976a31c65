//===- Accuracy.cpp - Refuses folds that would lose precision -------------===//

#include "Fold/Algebra/Accuracy.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// The largest offset that a fold may add to an activation, relative to its
/// size. The activation loses about log2 of this many bits: 6 of f32's 24, and
/// 2 of f16's 11.
static double getOffsetLimit(Type type) {
  if (type.isF64())
    return 1 << 20;
  if (type.isF32())
    return 64;
  return type.isF16() ? 4 : 2;
}

/// The largest factor by which an activation may grow or shrink. Only f16 has
/// little range to spare.
static double getScaleLimit(Type type) { return type.isF16() ? 16 : 1 << 30; }

/// The first channel whose scale and shift are `bad`.
static std::optional<int64_t>
findChannel(const ChannelAffine &affine,
            function_ref<bool(double scale, double shift)> bad) {
  for (auto [channel, scale, shift] :
       llvm::enumerate(affine.getScale(), affine.getShift()))
    if (bad(scale, shift))
      return channel;
  return std::nullopt;
}

double nn::findLargest(ArrayRef<double> values) {
  double largest = 0;
  for (double value : values)
    largest = std::max(largest, std::abs(value));
  return largest;
}

std::string nn::inChannel(const ChannelAffine &affine, int64_t channel) {
  return affine.getAxes().empty() ? "" : " in channel " + llvm::itostr(channel);
}

std::string nn::typeToString(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

Objection nn::checkFinite(const ChannelAffine &affine, Operation *op) {
  if (affine.isFinite())
    return std::nullopt;
  auto channel = findChannel(affine, [](double scale, double shift) {
    return !std::isfinite(scale) || !std::isfinite(shift);
  });
  return Refusal("the scale or shift of {op} would be infinite or NaN" +
                     inChannel(affine, *channel),
                 op);
}

Objection nn::checkStorable(const ChannelAffine &affine, Type type,
                            Operation *op) {
  if (Objection objection = checkFinite(affine, op))
    return objection;
  double largest = getLargestFinite(type), least = getSmallestNormal(type);
  if (auto channel = findChannel(affine, [&](double scale, double shift) {
        return std::max(std::abs(scale), std::abs(shift)) > largest;
      }))
    return Refusal("a parameter of {op} would overflow " + typeToString(type) +
                       inChannel(affine, *channel),
                   op);
  if (auto channel = findChannel(affine, [&](double scale, double) {
        return scale != 0 && std::abs(scale) < least;
      }))
    return Refusal("the scale of {op} would underflow " + typeToString(type) +
                       inChannel(affine, *channel),
                   op);
  return std::nullopt;
}

Objection nn::checkNotRounding(const ChannelAffine &affine, Type type,
                               Operation *op) {
  auto real = dyn_cast<FloatType>(type);
  double wholeNumbersFrom =
      real ? std::ldexp(1.0, real.getFPMantissaWidth() - 1) : INFINITY;
  bool rounds =
      !affine.hasScale() && llvm::all_of(affine.getShift(), [&](double shift) {
        return std::abs(shift) >= wholeNumbersFrom;
      });
  if (!rounds)
    return std::nullopt;
  return Refusal(
      "{op} adds so large a constant that it rounds to whole numbers", op);
}

Objection nn::checkGrowth(const ChannelAffine &change, Type type,
                          Operation *op) {
  auto channel = findChannel(change, [&](double scale, double) {
    return std::abs(scale) > getScaleLimit(type);
  });
  if (!channel)
    return std::nullopt;
  return Refusal("the scale is so large" + inChannel(change, *channel) +
                     " that the input of {op} could overflow " +
                     typeToString(type),
                 op);
}

Objection nn::checkShrinkage(const ChannelAffine &change, Type type,
                             Operation *op) {
  double limit = getScaleLimit(type);
  auto channel = findChannel(change, [&](double scale, double) {
    return std::abs(scale) * limit < 1;
  });
  if (!channel)
    return std::nullopt;
  return Refusal("the scale is so large" + inChannel(change, *channel) +
                     " that without it {op} could underflow " +
                     typeToString(type),
                 op);
}

Objection nn::checkUndoable(const ChannelAffine &change, Type type,
                            Operation *user, const ChannelAffine &magnitude) {
  if (Objection objection = checkGrowth(change, type, user))
    return objection;
  auto channel = findChannel(change, [&](double scale, double) {
    return std::abs(scale) * getScaleLimit(type) < 1;
  });
  if (channel)
    return Refusal("the scale is too close to zero" +
                       inChannel(change, *channel) + " for {op} to undo it",
                   user);

  // The change, as it acts on an activation of magnitude 1.
  ChannelAffine relative = magnitude.then(change);
  channel = findChannel(relative, [&](double scale, double shift) {
    return std::abs(shift) > std::abs(scale) * getOffsetLimit(type);
  });
  if (channel)
    return Refusal("the shift is too large beside the scale" +
                       inChannel(relative, *channel) +
                       " for {op} to undo it accurately",
                   user);
  return std::nullopt;
}

Objection nn::checkDeferrable(const ChannelAffine &affine, Type type,
                              Operation *absorber) {
  auto channel = findChannel(affine, [&](double, double shift) {
    return !(std::abs(shift) <= getOffsetLimit(type));
  });
  if (!channel)
    return std::nullopt;
  return Refusal("the shift is too large" + inChannel(affine, *channel) +
                     " for {op} to absorb accurately in " + typeToString(type),
                 absorber);
}

Objection nn::checkGrownBias(const ChannelAffine &old,
                             const ChannelAffine &grown, Type type,
                             Operation *op) {
  // A layer sums many terms, so its result tolerates a larger offset than a
  // single activation does.
  if (findLargest(grown.getShift()) <=
      std::max(2 * findLargest(old.getShift()), 16 * getOffsetLimit(type)))
    return std::nullopt;
  return Refusal("the bias of {op} would have to cancel too large a shift in " +
                     typeToString(type),
                 op);
}
