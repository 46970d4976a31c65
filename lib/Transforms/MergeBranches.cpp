//===- MergeBranches.cpp - --nn-merge-branches ----------------------------===//
//
// Replaces a sum of linear ops on one input, as in RepVGG, by one of them.
//
//   %0 = nn.conv %x, %w3x3
//   %1 = nn.conv %x, %w1x1
//   %2 = nn.batch_norm %x ...     ->     %4 = nn.conv %x, %merged, %bias
//   %3 = nn.add %0, %1
//   %4 = nn.add %3, %2
//
// Each branch is written as a kernel on a common window, with the identity as a
// kernel of one tap, and the kernels are added. Branches merge only if that
// takes no more arithmetic. The work is done in Fold/Branches.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNMERGEBRANCHES
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct MergeBranchesPass : nn::impl::NNMergeBranchesBase<MergeBranchesPass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::MergeBranches}, explain);
  }
};
} // namespace
