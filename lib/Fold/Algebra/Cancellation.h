//===- Cancellation.h - Refuses folds that leave terms to cancel ----------===//
//
// A batch norm subtracts its mean first, which is exact for inputs near it:
//
//   (x - 5.3) * 411 + 0.3         ->     x * 411 - 2178
//
// The form on the right rounds two large terms, and in f16 each is off by up to
// 1. So a shift that a fold stores must be moderate beside the size of the
// result. A batch norm's statistics give that size. Without them, it is 1.
//
// Statistics are a `ChannelAffine` whose scale is the deviation and whose shift
// is the mean. Those of an affine's result are thus `statistics.then(affine)`.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ALGEBRA_CANCELLATION_H
#define NN_LIB_FOLD_ALGEBRA_CANCELLATION_H

#include "nn/Interfaces/Forms.h"

#include <optional>

namespace mlir::nn {

/// The statistics of x, given those of `affine(x)`. A channel whose scale is
/// zero tells nothing, and gets a mean of 0 and a deviation of 1.
ChannelAffine getStatisticsBefore(const ChannelAffine &statistics,
                                  const ChannelAffine &affine);

/// The size of each channel, as a scale: its deviation plus its absolute mean.
ChannelAffine getMagnitude(const ChannelAffine &statistics);

/// The size of a typical channel of `affine(x)`, where x is the input of the op
/// that `form` describes. Nothing, if the op has no statistics.
std::optional<double> getResultSize(const AffineForm &form,
                                    const ChannelAffine &affine);

/// How much a rounding error in a stored shift matters.
struct Sensitivity {
  /// What an error of 1 comes to in the result of the removed op, as a fraction
  /// of that result's size.
  double gain = 1;
  /// Whether statistics gave the size.
  bool isMeasured = false;

  static Sensitivity forSize(std::optional<double> size) {
    return {1 / size.value_or(1), size.has_value()};
  }
};

/// Where a shift is stored. An activation that holds one is rounded at that
/// size by every op on its way.
enum class ShiftHolder { Layer, Elementwise, Activation };

/// How many times larger than the result a shift may be. The result loses about
/// log2 of this many bits.
double getCancellationLimit(Type type, ShiftHolder holder,
                            bool isMeasured = true);

/// Checks that `op` can store the shift of `affine` as `type`, if the data
/// cancels it.
Objection checkCancellation(const ChannelAffine &affine,
                            Sensitivity sensitivity, ShiftHolder holder,
                            Type type, Operation *op);

/// The same for an op whose shift was `old`, and that absorbs `change` on its
/// result. It passes a large shift that the model already rounded at that size.
Objection checkNewShift(const ChannelAffine &old, const ChannelAffine &change,
                        Sensitivity sensitivity, ShiftHolder holder, Type type,
                        Operation *op);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ALGEBRA_CANCELLATION_H
