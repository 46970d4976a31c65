//===- Permutation.h - Folds a reordering of channels into layers ---------===//
//
//   %0 = nn.gather %x, [2, 1, 0] axis = 1
//   %1 = nn.mul %0, %s                      ->    %1 = nn.mul %x, %s'
//   %2 = nn.conv %1, %w                           %2 = nn.conv %1, %w'
//
// Every path from the permutation must end in a layer, whose weights are
// reordered along their inputs. So are the constants of the affine ops on the
// way.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_MOVES_PERMUTATION_H
#define NN_LIB_FOLD_MOVES_PERMUTATION_H

#include "Fold/Engine/FoldEngine.h"

namespace mlir::nn {

/// Whether `range` takes all `from` elements of an axis, in order, to give
/// `to`.
bool takesWholeAxis(const Crossing &slice, int64_t axis, Crossing::Range range,
                    int64_t from, int64_t to);

/// An op whose element i along `axis` is element `order[i]` of `source`.
struct Permutation {
  /// Reads a gather, a reversal, or a concat of the slices of one value.
  static std::optional<Permutation> read(FoldEngine &engine, Operation *op);

  /// Removes the op, unless some user of its result cannot make up for that.
  /// With `dryRun` it changes nothing.
  Objection fold(FoldEngine &engine, bool dryRun) const;

  Operation *op;
  Value source;
  int64_t axis;
  SmallVector<int64_t> order;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_MOVES_PERMUTATION_H
