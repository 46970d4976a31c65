//===- PropagateAffine.cpp - --nn-propagate-affine ------------------------===//
//
// Removes a batch norm, or arithmetic with a constant, that does not directly
// follow a layer, by moving its scale and shift to layers further away.
//
//   %0 = nn.conv %x, %v                  %0 = nn.conv %x, %v', %a
//   %1 = nn.conv %x, %w           ->     %1 = nn.conv %x, %w', %b
//   %2 = nn.concat %0, %1                %3 = nn.concat %0, %1
//   %3 = nn.batch_norm %2 ...
//
// The scale and shift travel backward, forward or one each way, through ops
// such as concats, sums, pools and reshapes. The IR changes only if every path
// ends at an op that absorbs them. Fold/Sweeps/PropagateAffines.cpp chooses the
// direction, and Fold/Planner follows the paths.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/FoldPass.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNPROPAGATEAFFINE
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct PropagateAffinePass
    : nn::impl::NNPropagateAffineBase<PropagateAffinePass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::PropagateAffine}, explain,
                forQuantization);
  }
};
} // namespace
