//===- MergeKernels.h - Sums of linear branches, and their merged kernel --===//

#ifndef NN_LIB_FOLD_BRANCHES_MERGEKERNELS_H
#define NN_LIB_FOLD_BRANCHES_MERGEKERNELS_H

#include "Fold/Engine/PendingLinear.h"

namespace mlir::nn {

/// One addend: `scale * linear(x)`, or `scale * x` if `linear` is null.
struct Branch {
  const PendingLinear *linear;
  ChannelAffine scale;
};

/// Checks that one op like `carrier`, which is among `branches`, can compute
/// their sum at no greater cost. `sum` is the op to blame.
Objection checkMergeable(ArrayRef<Branch> branches,
                         const PendingLinear &carrier, Operation *sum);

/// `carrier`, changed to give the sum of `branches` and `shift`. The check must
/// have passed.
PendingLinear mergeKernels(ArrayRef<Branch> branches, PendingLinear carrier,
                           ChannelAffine shift);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_BRANCHES_MERGEKERNELS_H
