//===- Leftovers.cpp - Explains why ops were not folded -------------------===//
//
// Finds the batch norms, pairs of a mul and an add, and sums of branches that
// are left, and plans their folds once more without applying them. The refusals
// are the reasons. They thus describe the graph that the user gets, not some
// intermediate one.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

using Leftover = FoldReport::Leftover;

static std::optional<Leftover::Kind> classify(FoldEngine &engine,
                                              Operation *op) {
  if (engine.getHooks().isBatchNorm(op))
    return Leftover::Kind::BatchNorm;
  if (!isa<AffineOpInterface>(op))
    return std::nullopt;
  const Outcome<PendingAffine> &pending = engine.getAffine(op);
  if (pending && pending->original.isBatchNorm)
    return Leftover::Kind::BatchNorm;
  if (!pending || !pending->affine.hasScale() || !op->hasOneUse())
    return std::nullopt;
  const Outcome<PendingAffine> &next = engine.getAffine(*op->user_begin());
  if (next && next->affine.hasShift() && !next->affine.hasScale())
    return Leftover::Kind::MulAdd;
  return std::nullopt;
}

std::vector<Leftover> nn::findLeftovers(Operation *root,
                                        const FoldOptions &options,
                                        const DialectHooks &hooks) {
  IRRewriter unused(root->getContext());
  FoldEngine engine(unused, options, hooks);
  DenseMap<Operation *, Refusal> branches = explainBranches(engine, root);
  BlockedValues blocked;
  std::vector<Leftover> leftovers;
  // Last op first, as in the sweeps, so that cached failures keep the time
  // linear.
  std::vector<Operation *> ops = engine.listOps(root);
  for (Operation *op : llvm::reverse(ops)) {
    if (auto found = branches.find(op); found != branches.end())
      leftovers.push_back({Leftover::Kind::Branches, op, {found->second}});
    else if (std::optional<Leftover::Kind> kind = classify(engine, op))
      leftovers.push_back({*kind, op, explainAffine(engine, op, blocked)});
  }
  std::reverse(leftovers.begin(), leftovers.end());
  return leftovers;
}
