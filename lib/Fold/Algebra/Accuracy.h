//===- Accuracy.h - When a fold would cost too much precision -------------===//
//
// Every fold is exact in real numbers. These checks refuse the ones that are
// not close to exact in the types that the model stores and computes in.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ALGEBRA_ACCURACY_H
#define NN_LIB_FOLD_ALGEBRA_ACCURACY_H

#include "nn/Interfaces/ChannelAffine.h"

namespace mlir::nn {

/// " in channel 7", or nothing if `affine` is the same everywhere.
std::string inChannel(const ChannelAffine &affine, int64_t channel);

/// "f16".
std::string spellType(Type type);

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

/// Checks that the product `op` keeps its digits when scaled by `change`.
Objection checkShrinkage(const ChannelAffine &change, Type type, Operation *op);

/// Checks that `user` can get an activation of `type` back after `change` was
/// applied to it. An offset of `shift / scale` pushes the activation's own
/// digits out. `magnitude` is its usual size as a scale, which is otherwise
/// taken to be 1.
Objection checkUndoable(const ChannelAffine &change, Type type, Operation *user,
                        const ChannelAffine &magnitude = {});

/// Checks that `absorber` can apply the shift of `affine` after its own
/// arithmetic instead of before, which leaves two large terms to cancel.
Objection checkDeferrable(const ChannelAffine &affine, Type type,
                          Operation *absorber);

/// Checks that the shift of `op`, which goes from `old` to `grown` to make up
/// for one on its input, stays moderate. The shift records every fold so far,
/// even those of an earlier run, so this bounds what they add up to.
Objection checkGrownBias(const ChannelAffine &old, const ChannelAffine &grown,
                         Type type, Operation *op);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ALGEBRA_ACCURACY_H
