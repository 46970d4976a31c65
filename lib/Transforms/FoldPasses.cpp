//===- FoldPasses.cpp - Each fold as a pass -------------------------------===//

#include "Transforms/DeadOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "nn/Transforms/Folds.h"
#include "nn/Transforms/Passes.h"
#include "nn/Transforms/Patterns.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FUSECONVBN
#define GEN_PASS_DEF_NNFUSE
#define GEN_PASS_DEF_NNFUSEACTIVATION
#define GEN_PASS_DEF_NNFUSEBIASADD
#define GEN_PASS_DEF_NNFUSEBINARY
#define GEN_PASS_DEF_NNFUSEBNSCALE
#define GEN_PASS_DEF_NNFUSEPAD
#define GEN_PASS_DEF_NNMERGEBRANCHES
#define GEN_PASS_DEF_NNPROPAGATEAFFINE
#define GEN_PASS_DEF_NNRESOLVEBATCHNORM
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static void emitRemark(const FoldReport::Leftover &leftover) {
  using Kind = FoldReport::Leftover::Kind;
  // A remark on the op itself would print it, weights and all.
  InFlightDiagnostic remark = mlir::emitRemark(leftover.op->getLoc());
  remark << (leftover.kind == Kind::BatchNorm ? "batch norm stays: "
             : leftover.kind == Kind::MulAdd  ? "mul and add stay: "
                                              : "branches stay apart: ");
  llvm::ListSeparator separator("; ");
  for (const Refusal &reason : leftover.reasons)
    remark << (StringRef(separator) + reason.str()).str();
  for (const Refusal &reason : leftover.reasons)
    if (reason.blocker && reason.blocker != leftover.op)
      remark.attachNote(reason.blocker->getLoc()) << "this op is in the way";
}

static void runFolds(Operation *root, std::set<Fold> folds,
                     bool explain = false, bool forQuantization = false) {
  FoldOptions options;
  options.folds = std::move(folds);
  options.explain = explain;
  options.forQuantization = forQuantization;
  FoldReport report = applyFolds(root, options);
  for (const FoldReport::Leftover &leftover : report.leftovers)
    if (leftover.kind != FoldReport::Leftover::Kind::Branches ||
        options.folds.count(Fold::MergeBranches))
      emitRemark(leftover);
}

namespace {
struct FuseConvBnPass : nn::impl::FuseConvBnBase<FuseConvBnPass> {
  using Base::Base;
  void runOnOperation() override {
    runFolds(getOperation(), {Fold::ConvBn, Fold::BiasAdd}, explain);
  }
};

struct FuseBnScalePass : nn::impl::NNFuseBnScaleBase<FuseBnScalePass> {
  using Base::Base;
  void runOnOperation() override {
    runFolds(getOperation(), {Fold::BnScale}, explain);
  }
};

struct FuseBinaryPass : nn::impl::NNFuseBinaryBase<FuseBinaryPass> {
  using Base::Base;
  void runOnOperation() override {
    runFolds(getOperation(), {Fold::Binary}, explain);
  }
};

struct FuseBiasAddPass : nn::impl::NNFuseBiasAddBase<FuseBiasAddPass> {
  void runOnOperation() override { runFolds(getOperation(), {Fold::BiasAdd}); }
};

struct FuseActivationPass : nn::impl::NNFuseActivationBase<FuseActivationPass> {
  void runOnOperation() override {
    runFolds(getOperation(), {Fold::Activation});
  }
};

struct FusePadPass : nn::impl::NNFusePadBase<FusePadPass> {
  void runOnOperation() override { runFolds(getOperation(), {Fold::Pad}); }
};

struct PropagateAffinePass
    : nn::impl::NNPropagateAffineBase<PropagateAffinePass> {
  using Base::Base;
  void runOnOperation() override {
    runFolds(getOperation(), {Fold::PropagateAffine}, explain, forQuantization);
  }
};

struct MergeBranchesPass : nn::impl::NNMergeBranchesBase<MergeBranchesPass> {
  using Base::Base;
  void runOnOperation() override {
    runFolds(getOperation(), {Fold::MergeBranches}, explain);
  }
};

struct FusePass : nn::impl::NNFuseBase<FusePass> {
  using Base::Base;
  void runOnOperation() override {
    runFolds(getOperation(), getAllFolds(), explain, forQuantization);
  }
};

struct ResolveBatchNormPass
    : nn::impl::NNResolveBatchNormBase<ResolveBatchNormPass> {
  void runOnOperation() override {
    DeadOpSweeper deadOps(getOperation());
    RewritePatternSet patterns(&getContext());
    populateResolveBatchNormPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    IRRewriter rewriter(&getContext());
    deadOps.sweep(rewriter);
  }
};
} // namespace
