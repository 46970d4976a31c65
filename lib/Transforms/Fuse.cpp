//===- Fuse.cpp - --nn-fuse -----------------------------------------------===//
//
// Runs every fold that removes work, until nothing changes.
//
//   %0 = nn.pad %x ...
//   %1 = nn.conv %0, %w
//   %2 = nn.batch_norm %1 ...
//   %3 = nn.relu %2
//
// becomes
//
//   %3 = nn.conv %x, %w', %b pads = [1, 1, 1, 1] activation = relu
//
// This is better than running the single passes in turn: one fold can make room
// for another, and a chain of folds rounds each weight only once.
// Utils/ApplyFolds.cpp has the order of the folds.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSE
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct FusePass : nn::impl::NNFuseBase<FusePass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), getAllFolds(), explain, forQuantization);
  }
};
} // namespace
