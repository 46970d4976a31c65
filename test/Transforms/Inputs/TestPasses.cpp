//===- TestPasses.cpp - Uses the folds as a host's passes would -----------===//
//
// These know only the public headers.
//
//===----------------------------------------------------------------------===//

#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "nn/Transforms/Folds.h"
#include "nn/Transforms/Patterns.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nn;

using Populate = void (*)(RewritePatternSet &);

static Populate findPatterns(StringRef name) {
  return llvm::StringSwitch<Populate>(name)
      .Case("affine", populateFoldAffinePatterns)
      .Case("bias-add", populateFuseBiasAddPatterns)
      .Case("add-sub", populateFuseAddSubPatterns)
      .Case("activation", populateFuseActivationPatterns)
      .Case("pad", populateFusePadPatterns)
      .Case("resolve", populateResolveBatchNormPatterns)
      .Default(nullptr);
}

namespace {
/// Emits the reason for each failed match as a remark.
struct FailureReporter : RewriterBase::Listener {
  void
  notifyMatchFailure(Location loc,
                     function_ref<void(Diagnostic &)> giveReason) override {
    Diagnostic reason(loc, DiagnosticSeverity::Remark);
    giveReason(reason);
    emitRemark(loc, reason.str());
  }
};

/// Runs the named sets of patterns under one of MLIR's drivers. It fails if the
/// greedy driver does not converge.
struct TestPatterns : PassWrapper<TestPatterns, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestPatterns)
  TestPatterns() = default;
  TestPatterns(const TestPatterns &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "test-patterns"; }

  LogicalResult run() {
    RewritePatternSet patterns(&getContext());
    for (const std::string &name : sets) {
      Populate populate = findPatterns(name);
      if (!populate)
        return emitError(getOperation()->getLoc()) << "no set " << name;
      populate(patterns);
    }
    FailureReporter reporter;
    if (walk) {
      walkAndApplyPatterns(getOperation(), std::move(patterns),
                           explain ? &reporter : nullptr);
      return success();
    }
    return applyPatternsGreedily(
        getOperation(), std::move(patterns),
        GreedyRewriteConfig().setUseTopDownTraversal(topDown));
  }

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  ListOption<std::string> sets{*this, "sets"};
  Option<bool> topDown{*this, "top-down"};
  Option<bool> walk{*this, "walk"};
  Option<bool> explain{*this, "explain"};
};

struct ErasureReporter : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override {
    if (!op->hasTrait<OpTrait::ConstantLike>())
      llvm::outs() << "erased " << op->getName() << "\n";
  }
};

/// Calls `applyFolds`, and prints all that it reports.
struct TestApplyFolds : PassWrapper<TestApplyFolds, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestApplyFolds)
  TestApplyFolds() = default;
  TestApplyFolds(const TestApplyFolds &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "test-apply-folds"; }

  void runOnOperation() override {
    raw_ostream &out = llvm::outs();
    ErasureReporter reporter;
    FoldOptions options;
    for (Fold fold : getAllFolds())
      if (llvm::is_contained(skip, getFoldName(fold)))
        options.folds.erase(fold);
    options.listener = &reporter;
    options.onValueChanged = [&](Value value) {
      out << "changed " << describeOp(value.getDefiningOp()) << "\n";
    };
    options.onProgress = [&](int64_t done, int64_t total) {
      out << "wrote " << done << " of " << total << "\n";
    };

    FoldReport report = applyFolds(getOperation(), options);
    for (auto [fold, count] : report.applied)
      out << "applied " << getFoldName(fold) << " " << count << "\n";
    out << "shared " << report.changedSharedValues << "\n";
    for (const FoldReport::Leftover &leftover : report.leftovers)
      for (const Refusal &reason : leftover.reasons)
        out << "left " << describeOp(leftover.op) << ": " << reason.str()
            << "\n";
  }

  ListOption<std::string> skip{*this, "skip"};
};
} // namespace

static PassRegistration<TestPatterns> testPatterns;
static PassRegistration<TestApplyFolds> testApplyFolds;
