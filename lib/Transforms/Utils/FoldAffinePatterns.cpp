//===- FoldAffinePatterns.cpp - The adjacent folds as a pattern -----------===//
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.batch_norm %0 ...     ->     %1 = nn.conv %x, %w', %b'
//
// For hosts that run their own pattern driver. The pattern matches any op with
// AffineOpInterface, plans its fold with an engine of its own, and writes the
// new weights at once, because the IR must be correct after every rewrite.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"
#include "Transforms/Utils/NNHooks.h"
#include "nn/Transforms/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
struct FoldAffineIntoProducer : OpInterfaceRewritePattern<AffineOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(AffineOpInterface op,
                                PatternRewriter &rewriter) const override {
    FoldOptions options;
    NNHooks hooks;
    FoldEngine engine(rewriter, options, hooks,
                      ConstantEvaluator::forOneRewrite());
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
