//===- LocalRules.cpp - The C++ that the rules in LocalRules.td call ------===//

#include "Transforms/Utils/LocalRules.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Cancellation.h"
#include "Fold/Engine/GrowthBudget.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::hasNoActivation(Value value) {
  return getFusedActivation(value.getDefiningOp()) == FusedActivation::None;
}

Value nn::setActivation(PatternRewriter &rewriter, Value value,
                        Activation activation) {
  auto producer = value.getDefiningOp<ActivatedOpInterface>();
  rewriter.modifyOpInPlace(producer,
                           [&] { producer.setActivation(activation); });
  return value;
}

Outcome<AffineForm> nn::describeDefiningAffine(Value value) {
  auto constants = ConstantEvaluator::forOneRewrite();
  return value.getDefiningOp<AffineOpInterface>().describeAffine(constants);
}

namespace {
/// The bias of a layer or of a bias_add.
struct Bias {
  ChannelAffine::Axes axes;
  ChannelAffine values;
};
} // namespace

/// The bias with which the producer of `input` would compute `shifted`, if
/// there is one.
static std::optional<Bias> getNewBias(Value input, Value shifted) {
  Outcome<AffineForm> shift = describeDefiningAffine(shifted);
  Operation *producer = input.getDefiningOp();
  auto constants = ConstantEvaluator::forOneRewrite();
  std::optional<Bias> bias;
  if (auto layer = dyn_cast<LinearOpInterface>(producer)) {
    if (Outcome<LinearForm> form = layer.describeLinear(constants))
      bias = {form->outputAxes, form->bias};
  } else if (Outcome<AffineForm> form = describeDefiningAffine(input)) {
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
  ShiftHolder holder =
      isa<BiasAddOp>(producer) ? ShiftHolder::Elementwise : ShiftHolder::Layer;
  if (checkNotRounding(shift->affine, type, producer) ||
      checkNewShift(bias->values, shift->affine, {}, holder, type, producer))
    return std::nullopt;
  bias->values = bias->values.then(shift->affine);
  if (checkStorable(bias->values, type, producer))
    return std::nullopt;
  return bias;
}

bool nn::canAddToBias(Value input, Value shifted) {
  return getNewBias(input, shifted).has_value();
}

int64_t nn::getBytesAddedToBias(Operation *op) {
  if (!isa<AddOp, SubOp, BiasAddOp>(op))
    return 0;
  for (Value input : op->getOperands()) {
    Operation *producer = input.getDefiningOp();
    if (!isa_and_present<ConvOp, ConvTransposeOp, DenseOp, BiasAddOp>(
            producer) ||
        !input.hasOneUse())
      continue;
    std::optional<Bias> bias = getNewBias(input, op->getResult(0));
    if (!bias)
      continue;
    int64_t bytes = getBytesOf(bias->axes[0].size, getElementTypeOrSelf(input));
    auto constants = ConstantEvaluator::forOneRewrite();
    return bytes - getOwnedBytes(op, constants) -
           getOwnedBytes(producer, constants);
  }
  return 0;
}

Value nn::addToBias(PatternRewriter &rewriter, Value input, Value shifted) {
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
