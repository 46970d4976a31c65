//===- FuseDilation.cpp - --nn-fuse-dilation ------------------------------===//
//
// Gives a convolution back the dilation that a converter spelled out.
//
//   %0 = SpaceToBatch %x
//   %1 = nn.conv %0, %w           ->     %2 = nn.conv %x, %w dilations = [2, 2]
//   %2 = BatchToSpace %1
//
// The work is done in Fold/Moves/SpaceToBatch.cpp.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEDILATION
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct FuseDilationPass : nn::impl::NNFuseDilationBase<FuseDilationPass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::Dilation}, explain);
  }
};
} // namespace
