//===- FoldPass.cpp - The body that all fold passes share -----------------===//

#include "Transforms/Utils/FoldPass.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;

static StringRef getRemarkHeading(FoldReport::Leftover::Kind kind) {
  using Kind = FoldReport::Leftover::Kind;
  switch (kind) {
  case Kind::BatchNorm:
    return "batch norm stays: ";
  case Kind::MulAdd:
    return "mul and add stay: ";
  case Kind::Branches:
    return "branches stay apart: ";
  case Kind::Scale:
    return "scale stays: ";
  case Kind::Rearrangement:
    return "rearrangement stays: ";
  }
  llvm_unreachable("unknown kind of leftover");
}

static void emitLeftoverRemark(const FoldReport::Leftover &leftover) {
  // A remark on the op itself would print it, weights and all.
  InFlightDiagnostic remark = emitRemark(leftover.op->getLoc());
  remark << getRemarkHeading(leftover.kind);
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
