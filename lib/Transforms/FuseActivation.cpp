//===- FuseActivation.cpp - --nn-fuse-activation --------------------------===//
//
// Turns an activation into an attribute of the op before it.
//
//   %0 = nn.conv %x, %w
//   %1 = nn.relu %0               ->     %1 = nn.conv %x, %w activation = relu
//
// That op must have no activation yet and no other user. The rules are in
// Utils/LocalRules.td.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "Transforms/Utils/LocalRules.h"
#include "nn/Transforms/Passes.h"
#include "nn/Transforms/Patterns.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEACTIVATION
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
namespace activation_rules {
#include "Transforms/ActivationRules.inc"
} // namespace activation_rules

struct FuseActivationPass : nn::impl::NNFuseActivationBase<FuseActivationPass> {
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::Activation});
  }
};
} // namespace

void nn::populateFuseActivationPatterns(RewritePatternSet &patterns) {
  activation_rules::populateWithGenerated(patterns);
}
