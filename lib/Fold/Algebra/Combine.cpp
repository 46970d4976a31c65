//===- Combine.cpp - Compares and combines two affines --------------------===//

#include "Fold/Algebra/Combine.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

using Axes = ChannelAffine::Axes;

Objection nn::checkNested(const ChannelAffine &lhs, const ChannelAffine &rhs,
                          Operation *op) {
  if (lhs.variesOnlyAlong(rhs.getAxes()) || rhs.variesOnlyAlong(lhs.getAxes()))
    return std::nullopt;
  return Refusal("constants that vary along different axes meet at {op}", op);
}

/// Calls `visit` with each channel of both, and returns the axes that those run
/// over. Fails if they are not nested.
static std::optional<Axes>
zipChannels(const ChannelAffine &lhs, const ChannelAffine &rhs,
            function_ref<void(ScaleAndShift, ScaleAndShift)> visit) {
  if (checkNested(lhs, rhs, nullptr))
    return std::nullopt;
  Axes axes = lhs.joinAxes(rhs);
  for (auto [a, b, c, d] :
       llvm::zip_equal(lhs.getScaleOver(axes), lhs.getShiftOver(axes),
                       rhs.getScaleOver(axes), rhs.getShiftOver(axes)))
    visit({a, b}, {c, d});
  return axes;
}

std::optional<ChannelAffine> nn::overlay(const ChannelAffine &lhs,
                                         const ChannelAffine &rhs) {
  std::vector<double> scale, shift;
  std::optional<Axes> axes =
      zipChannels(lhs, rhs, [&](ScaleAndShift a, ScaleAndShift b) {
        scale.push_back((a.isIdentity() ? b : a).scale);
        shift.push_back((a.isIdentity() ? b : a).shift);
      });
  if (!axes)
    return std::nullopt;
  return ChannelAffine(*axes, std::move(scale), std::move(shift));
}

bool nn::areClose(const ChannelAffine &lhs, const ChannelAffine &rhs) {
  constexpr double tolerance = 1e-14;
  bool close = true;
  bool areNested =
      zipChannels(lhs, rhs, [&](ScaleAndShift a, ScaleAndShift b) {
        close &= std::abs(a.scale - b.scale) <= tolerance * std::abs(a.scale) &&
                 std::abs(a.shift - b.shift) <= tolerance * std::abs(a.shift);
      }).has_value();
  return areNested && close;
}

ChannelAffine nn::scaleShift(const ChannelAffine &affine, double factor) {
  return affine.then({{}, {factor}, {0}}).withoutScale();
}
