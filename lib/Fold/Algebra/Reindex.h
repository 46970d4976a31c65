//===- Reindex.h - An affine on a rearranged tensor -----------------------===//
//
// An op that only moves data commutes with an affine whose values are moved in
// the same way. For a concat along the channels:
//
//   concat(x * [2, 3], y * [5])  =  concat(x, y) * [2, 3, 5]
//
// Each function computes the affine on one side of such an op from that on the
// other. It refuses, and blames `op`, if the answer depends on a dynamic size
// or would have too many channels.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ALGEBRA_REINDEX_H
#define NN_LIB_FOLD_ALGEBRA_REINDEX_H

#include "Fold/Algebra/Combine.h"
#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn {

/// `affine` on a tensor of rank `rank`, in which its axis a is `target(a)`.
/// Refuses if it varies along an axis whose target is out of range.
Outcome<ChannelAffine> permuteAffine(Operation *op, const ChannelAffine &affine,
                                     int64_t sourceRank, int64_t rank,
                                     function_ref<int64_t(int64_t)> target);

/// `affine` after a reshape that leaves the first `kept` sizes as they are.
Outcome<ChannelAffine> reshapeAffine(Operation *op, const ChannelAffine &affine,
                                     ArrayRef<int64_t> sourceShape,
                                     ArrayRef<int64_t> targetShape,
                                     int64_t kept);

/// The part of `affine` that falls in `ranges`, a tensor of `shape`.
Outcome<ChannelAffine> sliceAffine(Operation *op, const ChannelAffine &affine,
                                   ArrayRef<Crossing::Range> ranges,
                                   ArrayRef<int64_t> shape);

/// An affine on the operand of a slice that gives `affine` on result `result`.
/// If other ops may read the rest of the operand, it is the identity there.
Outcome<ChannelAffine> unsliceAffine(Operation *op, const Crossing &crossing,
                                     unsigned result,
                                     const ChannelAffine &affine);

/// The affine on the result of a gather, from that on its operand.
Outcome<ChannelAffine> gatherAffine(Operation *op, const Crossing &crossing,
                                    const ChannelAffine &affine);

/// The reverse, as `unsliceAffine`.
Outcome<ChannelAffine> ungatherAffine(Operation *op, const Crossing &crossing,
                                      const ChannelAffine &affine);

/// `affine` on the other side of a shuffle, whose axes have the factors `from`
/// on this side and `to` on the other.
Outcome<ChannelAffine> shuffleAffine(Operation *op, const ChannelAffine &affine,
                                     ArrayRef<int64_t> factorSizes,
                                     ArrayRef<SmallVector<int64_t, 3>> from,
                                     ArrayRef<SmallVector<int64_t, 3>> to);

/// `affine` with element `order[i]` of `axis` in place i.
ChannelAffine reorderAffine(const ChannelAffine &affine, int64_t axis,
                            ArrayRef<int64_t> order);

/// The affine on the result of a concat, from one for each operand.
Outcome<ChannelAffine> concatAffines(Operation *op, const Crossing &crossing,
                                     ArrayRef<ChannelAffine> parts);

/// The affines on the operands of a concat, from `affine` on its result.
Outcome<Affines> splitAffine(Operation *op, const Crossing &crossing,
                             const ChannelAffine &affine);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ALGEBRA_REINDEX_H
