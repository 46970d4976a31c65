//===- FuseBnScale.cpp - --nn-fuse-bn-scale -------------------------------===//
//
// Combines a batch norm with the constant arithmetic or batch norm after it.
// Caffe models, for one, keep gamma and beta in a separate Scale layer.
//
//   %0 = nn.batch_norm %x mean = %mean variance = %variance
//   %1 = nn.mul %0, %gamma
//   %2 = nn.add %1, %beta
//
// becomes
//
//   %2 = nn.batch_norm %x mean = %zeros variance = %ones gamma = %s beta = %t
//
// Each of the ops is x * scale + shift per channel, so their composition is
// too, and the first op stores it. The work is done in
// Fold/Sweeps/FoldAdjacent.cpp.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEBNSCALE
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct FuseBnScalePass : nn::impl::NNFuseBnScaleBase<FuseBnScalePass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::BnScale}, explain);
  }
};
} // namespace
