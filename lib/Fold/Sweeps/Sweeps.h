//===- Sweeps.h - The entry points of the fold engine ---------------------===//
//
// A sweep goes over all ops once, and applies one kind of fold wherever it
// holds. It counts those in `report`, and returns true if there were any. The
// caller repeats the sweeps until none applies, and then calls
// `FoldEngine::commit`.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_SWEEPS_SWEEPS_H
#define NN_LIB_FOLD_SWEEPS_SWEEPS_H

#include "Fold/Planner/Plan.h"

namespace mlir::nn {

/// Folds affine ops into the op that they directly follow.
bool foldAdjacentAffines(FoldEngine &engine, Operation *root,
                         FoldReport &report);
/// Removes affine ops by moving their work across the graph.
bool propagateAffines(FoldEngine &engine, Operation *root, Reach reach,
                      FoldReport &report);
/// Turns sums of linear branches on one input into one linear op.
bool mergeBranches(FoldEngine &engine, Operation *root, FoldReport &report);
/// Folds permutations of channels into the weights of the layers after them.
bool foldPermutations(FoldEngine &engine, Operation *root, FoldReport &report);
/// Folds pads, crops and moves to the batch into windows. This needs an engine
/// without pending parameters, and leaves none.
bool foldIntoWindows(FoldEngine &engine, Operation *root, FoldReport &report);

struct AdjacentPlan {
  Plan plan;
  /// The name under which the user enables this fold, and the report counts it.
  Fold fold;
};
/// How the affine op `op` would go into the op that it directly follows.
Outcome<AdjacentPlan> planAdjacent(FoldEngine &engine, Operation *op);

/// Removes the reshape or transpose that gives `value` along with users that
/// undo it.
void cancelRearrangements(FoldEngine &engine, Value value);

/// Why the affine op `op` stays.
SmallVector<Refusal, 2> explainAffine(FoldEngine &engine, Operation *op,
                                      BlockedValues &blocked);
/// Why each sum of branches stays.
DenseMap<Operation *, Refusal> explainBranches(FoldEngine &engine,
                                               Operation *root);
/// Why each pad, crop, permutation or move to the batch stays.
DenseMap<Operation *, Refusal> explainMoves(FoldEngine &engine,
                                            Operation *root);
/// The ops that a user would expect to be folded but that stay, with reasons.
std::vector<FoldReport::Leftover> findLeftovers(Operation *root,
                                                const FoldOptions &options,
                                                const DialectHooks &hooks);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_SWEEPS_SWEEPS_H
