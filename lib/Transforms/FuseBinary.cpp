//===- FuseBinary.cpp - --nn-fuse-binary ----------------------------------===//
//
// Folds an add, sub, mul or div by a per-channel constant into the op before
// it.
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.mul %0, %s
//   %2 = nn.add %1, %t            ->     %2 = nn.conv %x, %w', %b'
//
// Here w' = w * s and b' = b * s + t. Fold/Sweeps/FoldAdjacent.cpp does this if
// the weights are constant. If they are not, an add or sub can still go into
// the bias, by the rules in Utils/LocalRules.td.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "Transforms/Utils/LocalRules.h"
#include "nn/Transforms/Passes.h"
#include "nn/Transforms/Patterns.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEBINARY
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
namespace binary_rules {
#include "Transforms/BinaryRules.inc"
} // namespace binary_rules

struct FuseBinaryPass : nn::impl::NNFuseBinaryBase<FuseBinaryPass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::Binary}, explain);
  }
};
} // namespace

void nn::populateFuseAddSubPatterns(RewritePatternSet &patterns) {
  binary_rules::populateWithGenerated(patterns);
}
