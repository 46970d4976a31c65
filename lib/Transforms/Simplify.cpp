//===- Simplify.cpp - --nn-simplify ---------------------------------------===//
//
// Removes what a graph computes twice, for nothing, or from constants alone.
//
//   %0 = nn.transpose %x permutation = [1, 0]
//   %1 = nn.transpose %0 permutation = [1, 0]
//   %2 = nn.relu %1
//   %3 = nn.relu %x
//   %4 = nn.sqrt %constant
//
// becomes
//
//   %2 = nn.relu %x
//   %4 = nn.constant ...
//
// The steps are in Simplify/, and those for ONNX's opaque operators in
// Target/ONNX/Simplify/.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Simplifier.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNSIMPLIFY
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct SimplifyPass : nn::impl::NNSimplifyBase<SimplifyPass> {
  using Base::Base;
  void runOnOperation() override {
    if (!simplify(getOperation(), {mergeWeights, mergeLayers, onnxRules}))
      markAllAnalysesPreserved();
  }
};
} // namespace
