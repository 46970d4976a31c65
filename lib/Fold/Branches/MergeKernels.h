//===- MergeKernels.h - Adds the kernels of parallel layers ---------------===//
//
// Convolution is linear in its kernel: conv(x, v) + conv(x, w) = conv(x, v +
// w), once v and w are laid out on the same window. In one dimension:
//
//   3 taps, padding 1     [a  b          c]
//   1 tap                 [   d           ]
//   the identity          [   1           ]
//   merged                [a  b + d + 1  c]
//
// Along each axis, tap k of a branch reads the input at the offset
// `k * dilation - padBegin` from `output * stride`. The merged kernel has the
// fewest evenly spaced taps that include every branch's offsets. The identity
// is a depthwise kernel of one tap at offset 0.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_BRANCHES_MERGEKERNELS_H
#define NN_LIB_FOLD_BRANCHES_MERGEKERNELS_H

#include "Fold/Engine/PendingLinear.h"

namespace mlir::nn {

/// One addend: `scale * linear(x)`, or `scale * x` if `linear` is null.
struct Branch {
  const PendingLinear *linear;
  ChannelAffine scale;
};

/// Checks that one op like `target`, which is among `branches`, can compute
/// their sum at no greater cost. `sum` is the op to blame.
Objection checkMergeable(ArrayRef<Branch> branches, const PendingLinear &target,
                         Operation *sum);

/// `target`, changed to give the sum of `branches` and `shift`. The check must
/// have passed.
PendingLinear mergeKernels(ArrayRef<Branch> branches, PendingLinear target,
                           ChannelAffine shift);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_BRANCHES_MERGEKERNELS_H
