//===- Accuracy.h - Refuses folds that would lose precision ---------------===//
//
// Every fold is exact in real numbers, but not in floats. For example, a fold
// may add 1e6 to an f32 activation of about 1, and have a later op subtract it:
//
//   %1 = nn.conv %x, %w, %b'      // b' = b + 1e6
//   %2 = nn.conv %1, %v, %c'      // c' = c - 1e6 * sum(v)
//
// Then %1 keeps only 4 of its 24 bits. Each check here bounds one such risk, by
// the type that the model stores or computes in, and names the op to blame if
// it refuses. docs/folds.md has a table of the bounds.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ALGEBRA_ACCURACY_H
#define NN_LIB_FOLD_ALGEBRA_ACCURACY_H

#include "nn/Interfaces/ChannelAffine.h"

namespace mlir::nn {

/// " in channel 7", or nothing if `affine` is the same everywhere.
std::string inChannel(const ChannelAffine &affine, int64_t channel);

/// The type as MLIR prints it, such as "f16".
std::string typeToString(Type type);

/// Checks that `affine`, which `op` applies, has no infinity or NaN.
Objection checkFinite(const ChannelAffine &affine, Operation *op);

/// Checks that `op` can store the scale and the shift of `affine` as `type`.
Objection checkStorable(const ChannelAffine &affine, Type type, Operation *op);

/// The largest magnitude among `values`.
double findLargest(ArrayRef<double> values);

/// Checks that `op` does not add a constant in order to round, as is done in
/// `(x + 12582912) - 12582912`.
Objection checkNotRounding(const ChannelAffine &affine, Type type,
                           Operation *op);

/// Checks that an activation of `type` stays in range when scaled by `change`.
Objection checkGrowth(const ChannelAffine &change, Type type, Operation *op);

/// Checks that the result of the product `op` does not underflow when it is
/// scaled by `change`.
Objection checkShrinkage(const ChannelAffine &change, Type type, Operation *op);

/// Checks that `user` can recover an activation of `type` after `change` was
/// applied to it: the scale is neither huge nor tiny, and the offset `shift /
/// scale` does not swamp the activation. `magnitude` gives the usual size of
/// the activation, as a scale; the default is 1.
Objection checkUndoable(const ChannelAffine &change, Type type, Operation *user,
                        const ChannelAffine &magnitude = {});

/// Checks that the shift of `affine` is small enough to move from the input of
/// `absorber` into its bias. A large one would leave the op with two large
/// terms that nearly cancel.
Objection checkDeferrable(const ChannelAffine &affine, Type type,
                          Operation *absorber);

/// Checks that the bias of `op` stays moderate when it goes from `old` to
/// `grown` to compensate for a shifted input. The bias accumulates all folds so
/// far, even those of an earlier run, so this bounds their total.
Objection checkGrownBias(const ChannelAffine &old, const ChannelAffine &grown,
                         Type type, Operation *op);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ALGEBRA_ACCURACY_H
