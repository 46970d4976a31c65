//===- FoldPass.cpp - The body that all fold passes share -----------------===//

#include "Transforms/Utils/FoldPass.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;

static void emitLeftoverRemark(const FoldReport::Leftover &leftover) {
  using Kind = FoldReport::Leftover::Kind;
  // A remark on the op itself would print it, weights and all.
  InFlightDiagnostic remark = emitRemark(leftover.op->getLoc());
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

void nn::runFoldPass(Operation *root, std::set<Fold> folds, bool explain,
                     bool forQuantization) {
  FoldOptions options;
  options.folds = std::move(folds);
  options.explain = explain;
  options.forQuantization = forQuantization;
  FoldReport report = applyFolds(root, options);
  for (const FoldReport::Leftover &leftover : report.leftovers)
    if (leftover.kind != FoldReport::Leftover::Kind::Branches ||
        options.folds.count(Fold::MergeBranches))
      emitLeftoverRemark(leftover);
}
