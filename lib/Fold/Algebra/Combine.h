//===- Combine.h - Compares and combines two affines ----------------------===//

#ifndef NN_LIB_FOLD_ALGEBRA_COMBINE_H
#define NN_LIB_FOLD_ALGEBRA_COMBINE_H

#include "nn/Interfaces/ChannelAffine.h"

namespace mlir::nn {

using Affines = SmallVector<ChannelAffine, 2>;

/// What an affine does to one channel.
struct ScaleAndShift {
  double scale = 1, shift = 0;
  bool isIdentity() const { return scale == 1 && shift == 0; }
};

/// Checks that the axes of one affine include those of the other. Combining a
/// per-row affine with a per-column one would need a constant as large as the
/// data.
Objection checkNested(const ChannelAffine &lhs, const ChannelAffine &rhs,
                      Operation *op);

/// `lhs`, but with the values of `rhs` in the channels where `lhs` is the
/// identity. Fails where `checkNested` does.
std::optional<ChannelAffine> overlay(const ChannelAffine &lhs,
                                     const ChannelAffine &rhs);

/// Equal but for f64 rounding.
bool areClose(const ChannelAffine &lhs, const ChannelAffine &rhs);

/// The shift of `affine` times `factor`, without a scale.
ChannelAffine scaleShift(const ChannelAffine &affine, double factor);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ALGEBRA_COMBINE_H
