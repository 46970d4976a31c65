//===- LocalRules.cpp - The C++ side of LocalRules.td ---------------------===//

#include "Dialect/FoldModels.h"
#include "Transforms/Accuracy.h"
#include "nn/Transforms/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

static bool hasNoActivation(Value value) {
  return getFusedActivation(value.getDefiningOp()) == FusedActivation::None;
}

static Value setActivation(PatternRewriter &rewriter, Value value,
                           Activation activation) {
  auto producer = value.getDefiningOp<ActivatedOpInterface>();
  rewriter.modifyOpInPlace(producer,
                           [&] { producer.setActivation(activation); });
  return value;
}

static Outcome<AffineForm> describeAffine(Value value) {
  auto constants = ConstantEvaluator::forOneRewrite();
  return value.getDefiningOp<AffineOpInterface>().describeAffine(constants);
}

//===----------------------------------------------------------------------===//
// Shifts into biases
//===----------------------------------------------------------------------===//

namespace {
/// The bias of a layer or of a bias_add.
struct Bias {
  ChannelAffine::Axes axes;
  ChannelAffine values;
};
} // namespace

/// The bias that the producer of `input` needs in order to give `shifted`.
static std::optional<Bias> getNewBias(Value input, Value shifted) {
  Outcome<AffineForm> shift = describeAffine(shifted);
  Operation *producer = input.getDefiningOp();
  auto constants = ConstantEvaluator::forOneRewrite();
  std::optional<Bias> bias;
  if (auto layer = dyn_cast<LinearOpInterface>(producer)) {
    if (Outcome<LinearForm> form = layer.describeLinear(constants))
      bias = {form->outputAxes, form->bias};
  } else if (Outcome<AffineForm> form = describeAffine(input)) {
    bias = {form->channelAxes, form->affine};
  }
  if (!bias || !shift ||
      shifted.getDefiningOp()->getOperand(shift->inputOperand) != input ||
      !bias->values.variesOnlyAlong(bias->axes) ||
      !shift->affine.variesOnlyAlong(bias->axes))
    return std::nullopt;
  // Unreachable: with `input` as their data, the rules' ops have no scale.
  if (shift->affine.hasScale())
    return std::nullopt;
  Type type = getElementTypeOrSelf(input);
  if (checkNotRounding(shift->affine, type, producer))
    return std::nullopt;
  bias->values = bias->values.then(shift->affine);
  if (checkStorable(bias->values, type, producer))
    return std::nullopt;
  return bias;
}

static bool canAddToBias(Value input, Value shifted) {
  return getNewBias(input, shifted).has_value();
}

static Value addToBias(PatternRewriter &rewriter, Value input, Value shifted) {
  Bias bias = *getNewBias(input, shifted);
  Operation *producer = input.getDefiningOp();
  {
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPoint(producer);
    Value constant = createConstant(
        rewriter, producer->getLoc(), bias.axes[0].size,
        getElementTypeOrSelf(input), bias.values.getShiftOver(bias.axes));
    // The bias is the last operand of all of them, and may be missing.
    unsigned position = isa<BiasAddOp>(producer) ? 1 : 2;
    rewriter.modifyOpInPlace(producer, [&] {
      producer->setOperands(position, producer->getNumOperands() - position,
                            constant);
      if (auto dense = dyn_cast<DenseOp>(producer))
        dense.setBetaAttr(rewriter.getF64FloatAttr(1));
    });
  }
  auto from = shifted.getDefiningOp<ActivatedOpInterface>();
  if (from && isa<ActivatedOpInterface>(producer))
    return setActivation(rewriter, input, from.getActivation());
  return createRemainder(rewriter, shifted.getDefiningOp(), input);
}

//===----------------------------------------------------------------------===//
// Batch norm into mul and add
//===----------------------------------------------------------------------===//

static bool canResolve(Value norm) {
  Outcome<AffineForm> form = describeAffine(norm);
  auto type = cast<ShapedType>(norm.getType());
  Type element = type.getElementType();
  Operation *op = norm.getDefiningOp();
  if (!form || checkStorable(form->affine, element, op))
    return false;
  // The batch norm works in f32 at least, but the product will be rounded.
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
  ChannelAffine affine = describeAffine(norm)->affine;
  return createParameter(rewriter, norm, affine, affine.getScale());
}

static Value createShift(PatternRewriter &rewriter, Value norm) {
  ChannelAffine affine = describeAffine(norm)->affine;
  return createParameter(rewriter, norm, affine, affine.getShift());
}

namespace {
namespace bias_add {
#include "Transforms/BiasAddRules.inc"
} // namespace bias_add
namespace binary {
#include "Transforms/BinaryRules.inc"
} // namespace binary
namespace activation {
#include "Transforms/ActivationRules.inc"
} // namespace activation
namespace resolve {
#include "Transforms/ResolveRules.inc"
} // namespace resolve
} // namespace

void nn::populateFuseBiasAddPatterns(RewritePatternSet &patterns) {
  bias_add::populateWithGenerated(patterns);
}

void nn::populateFuseAddSubPatterns(RewritePatternSet &patterns) {
  binary::populateWithGenerated(patterns);
}

void nn::populateFuseActivationPatterns(RewritePatternSet &patterns) {
  activation::populateWithGenerated(patterns);
}

void nn::populateResolveBatchNormPatterns(RewritePatternSet &patterns) {
  resolve::populateWithGenerated(patterns);
}
