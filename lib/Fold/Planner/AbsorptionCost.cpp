//===- AbsorptionCost.cpp - Chooses the operand that takes a change -------===//

#include "Fold/Planner/AbsorptionCost.h"

using namespace mlir;
using namespace mlir::nn;

Donor nn::rankDonor(FoldEngine &engine, Value value, bool needsShift,
                    int depth) {
  Operation *op = value.getDefiningOp();
  if (!op || engine.isConstant(value))
    return Donor::None;
  auto isBlockedBy = [&](FusedActivation activation) {
    return activation == FusedActivation::Other ||
           (activation == FusedActivation::Homogeneous && needsShift);
  };
  // A shared value is a poor donor at best, so one step tells enough about it.
  Donor best = value.hasOneUse() && depth > 0 ? Donor::Free : Donor::Shared;
  auto rankOperand = [&](unsigned operand) {
    return best == Donor::Shared ? best
                                 : rankDonor(engine, op->getOperand(operand),
                                             needsShift, depth - 1);
  };

  if (const Outcome<PendingLinear> &linear = engine.getLinear(op)) {
    const LinearForm &form = linear->getForm();
    if (isBlockedBy(form.activation))
      return Donor::None;
    return std::max(best, needsShift && !form.hasBiasSlot ? Donor::NeedsBiasOp
                                                          : Donor::Free);
  }
  if (const Outcome<PendingAffine> &affine = engine.getAffine(op)) {
    const AffineForm &form = affine->original;
    if (isBlockedBy(form.activation))
      return Donor::None;
    return (needsShift ? form.holdsShift : form.holdsScale)
               ? best
               : rankOperand(form.inputOperand);
  }
  const Outcome<Crossing> &crossing = engine.getCrossing(op);
  if (!crossing || crossing->kind == Crossing::Kind::ShapeOnly ||
      isBlockedBy(crossing->activation) ||
      (needsShift && (!crossing->whyNoShift.empty() ||
                      crossing->kind == Crossing::Kind::Product)))
    return Donor::None;
  auto ranks = llvm::map_to_vector(crossing->operands, rankOperand);
  bool oneSuffices = crossing->kind == (needsShift ? Crossing::Kind::Sum
                                                   : Crossing::Kind::Product);
  return oneSuffices ? *llvm::min_element(ranks) : *llvm::max_element(ranks);
}

bool nn::fitsOperand(Operation *op, Value operand,
                     const ChannelAffine &affine) {
  auto type = cast<ShapedType>(operand.getType());
  int64_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  return llvm::all_of(affine.getAxes(), [&](const ChannelAffine::Axis &axis) {
    return type.getRank() == rank && type.getDimSize(axis.index) == axis.size;
  });
}
