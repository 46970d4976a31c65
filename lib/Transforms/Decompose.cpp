//===- Decompose.cpp - Writes composite nn ops with simpler ones ----------===//
//
//   %y = nn.softmax %x axes = [1]
//
// becomes
//
//   %peak = nn.reduce max %x axes = [1] keep_dims
//   %0 = nn.sub %x, %peak
//   %power = nn.apply exp %0
//   %sum = nn.reduce sum %power axes = [1] keep_dims
//   %1 = nn.div %one, %sum
//   %y = nn.mul %power, %1
//
// Each op's formula is in Utils/Decompositions.cpp. It is built apart from the
// function, and moved in only if it is whole, so a failure changes nothing.
//
//===----------------------------------------------------------------------===//

#include "nn/Transforms/Decompose.h"

#include "Transforms/Utils/Decompositions.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNDECOMPOSE
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Replaces `op`, or leaves the IR as it is and says why.
static Objection decompose(RewriterBase &rewriter, Operation *op,
                           TableBudget &tables) {
  Block scratch;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(&scratch);
  TermBuilder terms(builder, op->getLoc());
  Value result = buildDecomposition(terms, op).getValue();
  tables.charge(terms);
  if (terms.hasFailed())
    return Refusal(terms.problem);

  Type declared = op->getResult(0).getType();
  if (result.getType() != declared)
    result = IdentityOp::create(builder, op->getLoc(), declared, result);
  for (Operation &made : llvm::make_early_inc_range(llvm::reverse(scratch)))
    if (made.use_empty() && made.getNumResults() > 0 &&
        &made != result.getDefiningOp())
      made.erase();
  rewriter.setInsertionPoint(op);
  for (Operation &made : llvm::make_early_inc_range(scratch)) {
    made.remove();
    rewriter.insert(&made);
  }
  rewriter.replaceOp(op, result);
  return std::nullopt;
}

LogicalResult nn::decomposeOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  TableBudget tables;
  std::optional<InFlightDiagnostic> error;
  root->walk([&](Operation *op) {
    if (op == root || !op->hasTrait<Composite>() || tables.isExhausted())
      return;
    Objection objection = decompose(rewriter, op, tables);
    if (!objection)
      return;
    if (!error)
      error.emplace(emitError(op->getLoc(), "these ops cannot be decomposed:"));
    *error << "\n  " << describeOp(op) << ": " << objection->reason;
  });
  return failure(error.has_value());
}

namespace {
struct DecomposePattern : OpTraitRewritePattern<Composite> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    TableBudget tables;
    if (Objection objection = decompose(rewriter, op, tables))
      return rewriter.notifyMatchFailure(op, objection->reason);
    return success();
  }
};

struct DecomposePass : nn::impl::NNDecomposeBase<DecomposePass> {
  void runOnOperation() override {
    if (failed(decomposeOps(getOperation())))
      signalPassFailure();
  }
};
} // namespace

void nn::populateDecomposePatterns(RewritePatternSet &patterns) {
  patterns.add<DecomposePattern>(patterns.getContext());
}
