//===- PendingAffine.h - An affine op's unwritten constants ---------------===//
//
// An affine op can absorb another, as far as its constants allow. A mul takes
// in a scale, but must pass a shift on:
//
//   %1 = nn.mul %x, %a
//   %2 = nn.mul %1, %s            ->     %2 = nn.mul %x, %a'      // a' = a * s
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_PENDINGAFFINE_H
#define NN_LIB_FOLD_ENGINE_PENDINGAFFINE_H

#include "nn/Interfaces/Forms.h"

namespace mlir::nn {

/// An affine op, with all that it has absorbed so far.
struct PendingAffine {
  struct Absorption {
    /// The part that the op can store in its own constants.
    ChannelAffine held;
    /// The remainder, which other ops must take: those before this op if
    /// `after` is not the identity, and otherwise those after it.
    ChannelAffine rest;
    /// The statistics of the op's new input, if it has any.
    std::optional<ChannelAffine> statistics = std::nullopt;
  };

  /// Composes `before`, this op and `after`, in that order, and splits the
  /// result in two.
  Outcome<Absorption> absorb(const ChannelAffine &before,
                             const ChannelAffine &after) const;

  /// Makes the op apply what it holds of `absorption`.
  void update(Absorption absorption);
  /// The bytes of the constants that the op would write.
  int64_t getWrittenBytes() const;

  Operation *op;
  /// What the op said about itself before any fold. Only what it says of its
  /// input follows the folds.
  AffineForm original;
  /// What it applies after the folds so far.
  ChannelAffine affine;
  /// Whether the op is a sum such as x + x, whose operands are all its input.
  bool isSumOfInput = false;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_PENDINGAFFINE_H
