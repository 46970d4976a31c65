//===- ResolveBatchNorm.cpp - --nn-resolve-batch-norm ---------------------===//
//
// Turns a batch norm with constant parameters into a mul and an add, for
// targets that have no batch norm.
//
//   %1 = nn.batch_norm %x ...     ->     %0 = nn.mul %x, %s
//                                        %1 = nn.add %0, %t
//
// Here s = gamma / sqrt(variance + epsilon) and t = beta - mean * s. Where a
// large t would cancel most of the product, an nn.sub takes the mean off first.
// The batch norm stays if the constants do not fit the data's type. The rule is
// in Utils/LocalRules.td.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Cancellation.h"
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

namespace {
/// A batch norm as `rest(x - mean)`. The mean is a shift, and may be zero.
struct ResolvedNorm {
  ChannelAffine mean, rest;
};
} // namespace

static ResolvedNorm resolve(const AffineForm &form, Type type) {
  double size = getResultSize(form, form.affine).value_or(1);
  if (!checkDeferrable(form.affine.then({{}, {1 / size}, {0}}), type, nullptr))
    return {{}, form.affine};
  const ChannelAffine &statistics = *form.inputStatistics;
  std::vector<double> means(statistics.getShift());
  for (double &mean : means)
    mean = roundTo(type, mean);
  ChannelAffine mean(statistics.getAxes(), {1}, std::move(means));
  return {mean, mean.then(form.affine)};
}

static ResolvedNorm resolve(Value norm) {
  return resolve(*describeDefiningAffine(norm), getElementTypeOrSelf(norm));
}

static bool canResolve(Value norm) {
  Outcome<AffineForm> form = describeDefiningAffine(norm);
  if (!form || !form->affine.isFinite())
    return false;
  Type type = getElementTypeOrSelf(norm);
  return !checkStorable(resolve(*form, type).rest, type, norm.getDefiningOp());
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

static Value subtractMean(PatternRewriter &rewriter, Value input, Value norm) {
  ChannelAffine mean = resolve(norm).mean;
  if (mean.isIdentity())
    return input;
  return SubOp::create(rewriter, norm.getLoc(), norm.getType(), input,
                       createParameter(rewriter, norm, mean, mean.getShift()));
}

static Value createScale(PatternRewriter &rewriter, Value norm) {
  ChannelAffine affine = resolve(norm).rest;
  return createParameter(rewriter, norm, affine, affine.getScale());
}

static Value createShift(PatternRewriter &rewriter, Value norm) {
  ChannelAffine affine = resolve(norm).rest;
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
