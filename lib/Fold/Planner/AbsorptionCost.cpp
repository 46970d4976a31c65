//===- AbsorptionCost.cpp - Picks the operand that takes a change ---------===//

#include "Fold/Planner/AbsorptionCost.h"

using namespace mlir;
using namespace mlir::nn;

AbsorptionCost nn::estimateAbsorptionCost(FoldEngine &engine, Value value,
                                          bool needsShift, int depth) {
  Operation *op = value.getDefiningOp();
  if (!op || engine.isConstant(value))
    return AbsorptionCost::Impossible;
  auto isBlockedBy = [&](FusedActivation activation) {
    return activation == FusedActivation::Other ||
           (activation == FusedActivation::Homogeneous && needsShift);
  };
  // A value with several users costs at least `Shared`, so there is no need to
  // look beyond its producer.
  AbsorptionCost best = value.hasOneUse() && depth > 0 ? AbsorptionCost::Free
                                                       : AbsorptionCost::Shared;
  auto getOperandCost = [&](unsigned operand) {
    return best == AbsorptionCost::Shared
               ? best
               : estimateAbsorptionCost(engine, op->getOperand(operand),
                                        needsShift, depth - 1);
  };

  if (const Outcome<PendingLinear> &linear = engine.getLinear(op)) {
    const LinearForm &form = linear->getForm();
    if (isBlockedBy(form.activation))
      return AbsorptionCost::Impossible;
    return std::max(best, needsShift && !form.hasBiasSlot
                              ? AbsorptionCost::NeedsBiasOp
                              : AbsorptionCost::Free);
  }
  if (const Outcome<PendingAffine> &affine = engine.getAffine(op)) {
    const AffineForm &form = affine->original;
    if (isBlockedBy(form.activation))
      return AbsorptionCost::Impossible;
    return (needsShift ? form.holdsShift : form.holdsScale)
               ? best
               : getOperandCost(form.inputOperand);
  }
  const Outcome<Crossing> &crossing = engine.getCrossing(op);
  if (!crossing || crossing->kind == Crossing::Kind::ShapeOnly ||
      isBlockedBy(crossing->activation) ||
      (needsShift && (!crossing->whyNoShift.empty() ||
                      crossing->kind == Crossing::Kind::Product)))
    return AbsorptionCost::Impossible;
  auto costs = llvm::map_to_vector(crossing->operands, getOperandCost);
  bool oneSuffices = crossing->kind == (needsShift ? Crossing::Kind::Sum
                                                   : Crossing::Kind::Product);
  return oneSuffices ? *llvm::min_element(costs) : *llvm::max_element(costs);
}

bool nn::fitsOperand(Operation *op, Value operand,
                     const ChannelAffine &affine) {
  auto type = cast<ShapedType>(operand.getType());
  int64_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  return llvm::all_of(affine.getAxes(), [&](const ChannelAffine::Axis &axis) {
    return type.getRank() == rank && type.getDimSize(axis.index) == axis.size;
  });
}
