//===- Crossings.h - The algebra of moving an affine past an op -----------===//
//
// op(A(x)) = B(op(x)). Pushing finds B from A, and pulling finds an A for B.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ALGEBRA_CROSSINGS_H
#define NN_LIB_FOLD_ALGEBRA_CROSSINGS_H

#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn {

using Affines = SmallVector<ChannelAffine, 2>;

/// The affines on the results of `op`, given one for each of the crossing's
/// operands. This is the judge of whether a move is exact.
Outcome<Affines> pushThrough(Operation *op, const Crossing &crossing,
                             ArrayRef<ChannelAffine> operands);

/// Affines on the operands that may give `affine` on result `result`. For a
/// sum or a product the caller chooses them, since there are many.
Outcome<Affines> pullThrough(Operation *op, const Crossing &crossing,
                             unsigned result, const ChannelAffine &affine);

/// Checks what the crossing demands of an affine on a result, such as its sign.
Objection checkConditions(Operation *op, const Crossing &crossing,
                          const ChannelAffine &affine);

/// Checks that `affine` commutes with the activation that is fused into `op`.
Objection checkActivation(Operation *op, FusedActivation activation,
                          const ChannelAffine &affine);

/// Checks that one of the two varies along all axes of the other, so that
/// combining them gives nothing larger.
Objection checkNested(const ChannelAffine &lhs, const ChannelAffine &rhs,
                      Operation *op);

/// `lhs`, with `rhs` in the channels where `lhs` is the identity. Fails if they
/// are not nested.
std::optional<ChannelAffine> overlay(const ChannelAffine &lhs,
                                     const ChannelAffine &rhs);

/// Equal but for f64 rounding.
bool areClose(const ChannelAffine &lhs, const ChannelAffine &rhs);

/// The shift of `affine` times `factor`, without a scale.
ChannelAffine scaleShift(const ChannelAffine &affine, double factor);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ALGEBRA_CROSSINGS_H
