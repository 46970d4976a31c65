//===- FoldAdjacent.cpp - An affine op goes into its producer -------------===//
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.batch_norm %0 ...     ->     %1 = nn.conv %x, %w', %b'
//
// The same holds for arithmetic with a constant, and for a batch norm or such
// arithmetic as the producer. The classic folds differ only in which pairs they
// accept.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Steps.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Transforms/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

static Fold classify(FoldEngine &engine, const Plan &plan) {
  auto isBatchNorm = [&](Operation *op) {
    return engine.getAffine(op)->original.isBatchNorm;
  };
  if (isBatchNorm(plan.victim))
    return plan.linears.empty() ? Fold::BnScale : Fold::ConvBn;
  if (llvm::any_of(plan.affines.keys(), isBatchNorm))
    return Fold::BnScale;
  return isa<BiasAddOp>(plan.victim) ? Fold::BiasAdd : Fold::Binary;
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

namespace {
struct FoldAffineIntoProducer : OpInterfaceRewritePattern<AffineOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(AffineOpInterface op,
                                PatternRewriter &rewriter) const override {
    FoldOptions options;
    FoldEngine engine(rewriter, options, ConstantEvaluator::forOneRewrite());
    if (const Outcome<PendingAffine> &affine = engine.getAffine(op); !affine)
      return rewriter.notifyMatchFailure(op, affine.getRefusal().str());
    Outcome<AdjacentPlan> found = planAdjacent(engine, op);
    if (!found)
      return rewriter.notifyMatchFailure(op, found.getRefusal().str());
    found->plan.apply(engine);
    engine.commit();
    return success();
  }
};
} // namespace

void nn::populateFoldAffinePatterns(RewritePatternSet &patterns) {
  patterns.add<FoldAffineIntoProducer>(patterns.getContext());
}
