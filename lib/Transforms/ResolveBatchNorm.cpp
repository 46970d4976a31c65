//===- ResolveBatchNorm.cpp - --nn-resolve-batch-norm ---------------------===//
//
// Turns a batch norm with constant parameters into a mul and an add, for
// targets that have no batch norm.
//
//   %1 = nn.batch_norm %x ...     ->     %0 = nn.mul %x, %s
//                                        %1 = nn.add %0, %t
//
// Here s = gamma / sqrt(variance + epsilon) and t = beta - mean * s. The batch
// norm stays if they do not fit the data's type. The rule is in
// Utils/LocalRules.td.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Engine/DeadOps.h"
#include "Transforms/Utils/LocalRules.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "nn/Transforms/Passes.h"
#include "nn/Transforms/Patterns.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNRESOLVEBATCHNORM
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static bool canResolve(Value norm) {
  Outcome<AffineForm> form = describeDefiningAffine(norm);
  auto type = cast<ShapedType>(norm.getType());
  Type element = type.getElementType();
  Operation *op = norm.getDefiningOp();
  if (!form || checkStorable(form->affine, element, op))
    return false;
  // A batch norm computes in at least f32, but the mul rounds its result to the
  // narrow type, and a large shift would magnify that error.
  return element.getIntOrFloatBitWidth() >= 32 ||
         !checkDeferrable(form->affine, element, op);
}

static Value createParameter(PatternRewriter &rewriter, Value norm,
                             const ChannelAffine &affine,
                             ArrayRef<double> values) {
  auto type = cast<ShapedType>(norm.getType());
  SmallVector<int64_t> shape = affine.getBroadcastShape(type.getRank());
  return createConstant(
      rewriter, norm.getLoc(),
      ArrayRef(shape).drop_while([](int64_t size) { return size == 1; }),
      type.getElementType(), values);
}

static Value createScale(PatternRewriter &rewriter, Value norm) {
  ChannelAffine affine = describeDefiningAffine(norm)->affine;
  return createParameter(rewriter, norm, affine, affine.getScale());
}

static Value createShift(PatternRewriter &rewriter, Value norm) {
  ChannelAffine affine = describeDefiningAffine(norm)->affine;
  return createParameter(rewriter, norm, affine, affine.getShift());
}

namespace {
namespace resolve_rules {
#include "Transforms/ResolveRules.inc"
} // namespace resolve_rules

struct ResolveBatchNormPass
    : nn::impl::NNResolveBatchNormBase<ResolveBatchNormPass> {
  void runOnOperation() override {
    DeadOpSweeper deadOps(getOperation());
    RewritePatternSet patterns(&getContext());
    populateResolveBatchNormPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    IRRewriter rewriter(&getContext());
    deadOps.sweep(rewriter);
  }
};
} // namespace

void nn::populateResolveBatchNormPatterns(RewritePatternSet &patterns) {
  resolve_rules::populateWithGenerated(patterns);
}
