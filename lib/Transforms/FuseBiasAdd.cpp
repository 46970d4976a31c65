//===- FuseBiasAdd.cpp - --nn-fuse-bias-add -------------------------------===//
//
// Folds an nn.bias_add into the layer or nn.bias_add before it.
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.bias_add %0, %c       ->     %1 = nn.conv %x, %w, %b'
//
// Here b' = b + c, so the weights need not be constant. The rules are in
// Utils/LocalRules.td.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "Transforms/Utils/LocalRules.h"
#include "nn/Transforms/Passes.h"
#include "nn/Transforms/Patterns.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEBIASADD
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
namespace bias_add_rules {
#include "Transforms/BiasAddRules.inc"
} // namespace bias_add_rules

struct FuseBiasAddPass : nn::impl::NNFuseBiasAddBase<FuseBiasAddPass> {
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::BiasAdd});
  }
};
} // namespace

void nn::populateFuseBiasAddPatterns(RewritePatternSet &patterns) {
  bias_add_rules::populateWithGenerated(patterns);
}
