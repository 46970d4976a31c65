//===- PendingAffine.h - An affine op's constants, before they are written ===//

#ifndef NN_LIB_FOLD_ENGINE_PENDINGAFFINE_H
#define NN_LIB_FOLD_ENGINE_PENDINGAFFINE_H

#include "nn/Interfaces/Forms.h"

namespace mlir::nn {

/// An affine op, with all that it has absorbed so far.
struct PendingAffine {
  struct Absorption {
    /// What the op would apply.
    ChannelAffine held;
    /// What it cannot hold, as a mul cannot hold a shift. This goes on the op's
    /// input if `after` was given, and on its result otherwise.
    ChannelAffine rest;
  };

  /// Divides the work of `before`, this op and `after`, in that order.
  Outcome<Absorption> absorb(const ChannelAffine &before,
                             const ChannelAffine &after) const;

  Operation *op;
  /// What the op described, which `setAffine` gets back.
  AffineForm original;
  ChannelAffine affine;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_PENDINGAFFINE_H
