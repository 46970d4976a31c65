//===- MergeBranches.cpp - Merges the branches of every sum ---------------===//
//
//   %0 = nn.conv %x, %v
//   %1 = nn.conv %x, %w           ->     %2 = nn.conv %x, %merged
//   %2 = nn.add %0, %1
//
// Visits the sums from last to first, so that each tree of sums is met at its
// root, and lets a `SumTree` merge until nothing is left to merge.
//
//===----------------------------------------------------------------------===//

#include "Fold/Branches/SumTree.h"
#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

/// Calls `visit` for each sum that is not inside a larger tree.
static void
forEachRoot(FoldEngine &engine, Operation *root,
            function_ref<void(Operation *, DenseSet<Operation *> &)> visit) {
  std::vector<Operation *> sums = engine.listOps(root);
  llvm::erase_if(sums, [&](Operation *op) {
    return op->use_empty() || !isSum(engine, op);
  });
  DenseSet<Operation *> covered;
  for (Operation *op : llvm::reverse(sums))
    if (!covered.contains(op))
      visit(op, covered);
}

bool nn::mergeBranches(FoldEngine &engine, Operation *root,
                       FoldReport &report) {
  int64_t merges = 0;
  forEachRoot(engine, root,
              [&](Operation *sum, DenseSet<Operation *> &covered) {
                while (sum && isSum(engine, sum)) {
                  SumTree tree(engine, sum, covered);
                  if (tree.mergeSome(/*dryRun=*/false))
                    break;
                  merges += tree.getNumMerges();
                  sum = tree.getRoot();
                }
              });
  if (merges)
    report.applied[Fold::MergeBranches] += merges;
  return merges;
}

DenseMap<Operation *, Refusal> nn::explainBranches(FoldEngine &engine,
                                                   Operation *root) {
  DenseMap<Operation *, Refusal> reasons;
  forEachRoot(engine, root,
              [&](Operation *sum, DenseSet<Operation *> &covered) {
                Objection objection =
                    SumTree(engine, sum, covered).mergeSome(/*dryRun=*/true);
                if (!objection)
                  reasons.try_emplace(
                      sum, engine.explainNotApplied(Fold::MergeBranches));
                else if (objection->blocker)
                  reasons.try_emplace(sum, *objection);
              });
  return reasons;
}
