//===- FoldAdjacent.cpp - Folds an affine op into its producer ------------===//
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.batch_norm %0 ...     ->     %1 = nn.conv %x, %w', %b'
//
// The affine op may also be arithmetic with a constant, and the producer may be
// another affine op. All pairs take the same backward plan, which crosses no
// other kind of op. The folds conv-bn, bn-scale, binary and bias-add are names
// for different pairs, so that each can be turned on and counted by itself.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

static Fold classify(FoldEngine &engine, const Plan &plan) {
  auto isBatchNorm = [&](Operation *op) {
    return engine.getAffine(op)->original.isBatchNorm;
  };
  if (isBatchNorm(plan.removedOp))
    return plan.linears.empty() ? Fold::BnScale : Fold::ConvBn;
  if (llvm::any_of(plan.affines.keys(), isBatchNorm))
    return Fold::BnScale;
  return engine.getHooks().isBiasAdd(plan.removedOp) ? Fold::BiasAdd
                                                     : Fold::Binary;
}

Outcome<AdjacentPlan> nn::planAdjacent(FoldEngine &engine, Operation *op) {
  BlockedValues blocked;
  Outcome<Plan> plan =
      PlanSearch{engine, blocked, Reach::Adjacent}.find(op, Route::Back);
  if (!plan)
    return plan.getRefusal();
  Fold fold = classify(engine, *plan);
  return AdjacentPlan{std::move(*plan), fold};
}

bool nn::foldAdjacentAffines(FoldEngine &engine, Operation *root,
                             FoldReport &report) {
  bool changed = false;
  for (Operation *op : engine.listAffineOps(root)) {
    Outcome<AdjacentPlan> found = planAdjacent(engine, op);
    if (!found || !engine.isEnabled(found->fold))
      continue;
    found->plan.apply(engine);
    ++report.applied[found->fold];
    changed = true;
  }
  return changed;
}
