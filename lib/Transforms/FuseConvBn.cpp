//===- FuseConvBn.cpp - --fuse-conv-bn ------------------------------------===//
//
// Folds a batch norm into the convolution or dense layer before it.
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.batch_norm %0 mean = %mean variance = %variance
//                         gamma = %gamma beta = %beta
//
// becomes
//
//   %1 = nn.conv %x, %w', %b'
//
// With s = gamma / sqrt(variance + epsilon), each output channel gets
// w' = w * s and b' = (b - mean) * s + beta. The layer must have constant
// weights, no fused activation and no other user. An nn.bias_add on either side
// of the batch norm goes into the bias too. In linalg, TOSA and StableHLO, the
// batch norm may be any chain of constant arithmetic. The work is done in
// Fold/Sweeps/FoldAdjacent.cpp, for any dialect with the fold interfaces.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FUSECONVBN
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct FuseConvBnPass : nn::impl::FuseConvBnBase<FuseConvBnPass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::ConvBn, Fold::BiasAdd}, explain);
  }
};
} // namespace
