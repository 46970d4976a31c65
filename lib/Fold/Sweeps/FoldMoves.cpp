//===- FoldMoves.cpp - Folds the ops that only move data ------------------===//

#include "Fold/Moves/Permutation.h"
#include "Fold/Moves/WindowChange.h"
#include "Fold/Planner/Magnitude.h"
#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::foldPermutations(FoldEngine &engine, Operation *root,
                          FoldReport &report) {
  bool changed = false;
  // A fold erases only the op at hand, and earlier ones.
  for (Operation *op : engine.listOps(root)) {
    std::optional<Permutation> permutation = Permutation::read(engine, op);
    if (!permutation || permutation->fold(engine, /*dryRun=*/false))
      continue;
    ++report.applied[Fold::Permutation];
    changed = true;
  }
  return changed;
}

/// Calls `visit` for each candidate of an enabled fold, and looks for another
/// at the same op if it returns true.
static void forEachWindowCandidate(
    FoldEngine &engine, Operation *root,
    function_ref<bool(const WindowCandidate &, Fold)> visit) {
  std::vector<Operation *> ops = engine.listOps(root);
  llvm::erase_if(ops, [](Operation *op) {
    return !isa<WindowOpInterface>(op) || op->getNumOperands() == 0 ||
           op->use_empty();
  });
  for (Operation *op : ops) {
    for (auto [find, fold] : {std::pair(&findSpaceToBatch, Fold::Dilation),
                              std::pair(&findPadBefore, Fold::Pad),
                              std::pair(&findCropAfter, Fold::Pad)}) {
      while (engine.isEnabled(fold)) {
        std::optional<WindowCandidate> candidate =
            find(engine, cast<WindowOpInterface>(op));
        if (!candidate || !visit(*candidate, fold))
          break;
      }
    }
  }
}

bool nn::foldIntoWindows(FoldEngine &engine, Operation *root,
                         FoldReport &report) {
  bool changed = false;
  forEachWindowCandidate(engine, root,
                         [&](const WindowCandidate &candidate, Fold fold) {
                           if (!candidate.change)
                             return false;
                           candidate.change->apply(engine);
                           ++report.applied[fold];
                           changed = true;
                           return true;
                         });
  return changed;
}

DenseMap<Operation *, Refusal> nn::explainMoves(FoldEngine &engine,
                                                Operation *root) {
  DenseMap<Operation *, Refusal> reasons;
  forEachWindowCandidate(
      engine, root, [&](const WindowCandidate &candidate, Fold) {
        if (!candidate.change)
          reasons.try_emplace(candidate.mover, candidate.change.getRefusal());
        return false;
      });
  if (!engine.isEnabled(Fold::Permutation))
    return reasons;
  // Deep in a model, nobody expects a flip or a gather to go.
  for (Operation *op : engine.listOps(root))
    if (std::optional<Permutation> permutation = Permutation::read(engine, op);
        permutation && isRawInput(engine, permutation->source))
      reasons.try_emplace(
          op, permutation->fold(engine, /*dryRun=*/true)
                  .value_or(engine.explainNotApplied(Fold::Permutation)));
  return reasons;
}
