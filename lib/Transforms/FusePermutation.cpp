//===- FusePermutation.cpp - --nn-fuse-permutation ------------------------===//
//
// Folds a reordering of channels into the weights of the layers that read it.
//
//   %0 = nn.gather %x, [2, 1, 0] axis = 1
//   %1 = nn.conv %0, %w                     ->     %1 = nn.conv %x, %w'
//
// The work is done in Fold/Moves/Permutation.cpp.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEPERMUTATION
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct FusePermutationPass
    : nn::impl::NNFusePermutationBase<FusePermutationPass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::Permutation}, explain);
  }
};
} // namespace
