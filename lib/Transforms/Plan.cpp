//===- Plan.cpp - Finds out whether an affine op can be removed -----------===//

#include "Transforms/Plan.h"

#include "Transforms/Accuracy.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

/// Whether `op`, which has no bias slot, is followed by a shift that stands in
/// for one.
static bool hasBiasOp(FoldEngine &engine, Operation *op, Operation *victim) {
  if (!op->hasOneUse() || *op->user_begin() == victim)
    return false;
  const Outcome<PendingAffine> &next = engine.getAffine(*op->user_begin());
  return next && next->affine.hasShift() &&
         next->affine.variesOnlyAlong(
             engine.getLinear(op)->getForm().outputAxes);
}

/// Checks that the plan adds less arithmetic than the victim does.
static Objection checkGain(FoldEngine &engine, const Plan &plan,
                           const ChannelAffine &removed) {
  int gain = removed.hasScale() + removed.hasShift();
  for (const auto &[op, linear] : plan.linears) {
    bool gainsBiasOp = !linear.getForm().hasBiasSlot &&
                       linear.getForm().bias.hasShift() &&
                       !engine.getLinear(op)->getForm().bias.hasShift() &&
                       !hasBiasOp(engine, op, plan.victim);
    if (gainsBiasOp && --gain <= 0)
      return Refusal("{op} has no bias, so the shift would stay an addition",
                     op);
  }
  return std::nullopt;
}

Outcome<Plan> PlanSearch::find(Operation *victim, Route route) {
  ranOut = false;
  const PendingAffine &pending = *engine.getAffine(victim);
  const AffineForm &form = pending.original;
  const ChannelAffine &whole = pending.affine;
  Value input = victim->getOperand(form.inputOperand);

  if (llvm::count_if(victim->getOpOperands(), [&](OpOperand &use) {
        return use.get() == input && readsData(use);
      }) > 1)
    return Refusal("{op} reads its input twice", victim);

  // whole = back, then forward.
  ChannelAffine back, forward;
  if (route == Route::Back) {
    back = whole;
  } else if (route == Route::Forward) {
    forward = whole;
  } else if (route == Route::ScaleBackShiftForward) {
    back = whole.withoutShift();
    forward = whole.withoutScale();
  } else {
    if (Objection objection =
            checkUndoable(whole, getElementTypeOrSelf(input), victim))
      return *objection;
    forward = whole.withoutShift();
    back = whole.then(forward.inverse()).withoutScale();
  }
  if (Objection objection = checkActivation(victim, form.activation, forward))
    return *objection;

  Plan plan{victim};
  if (Objection objection = moveAffine(*this, plan, input, back, false))
    return *objection;
  // Where the statistics say that the input is small, so must an offset be.
  if (plan.otherUser && form.inputMagnitude && back.hasShift() &&
      !checkNested(back, *form.inputMagnitude, victim))
    if (Objection objection =
            checkUndoable(back, getElementTypeOrSelf(input), plan.otherUser,
                          *form.inputMagnitude))
      return *objection;
  if (Objection objection =
          moveAffine(*this, plan, victim->getResult(0), forward, true))
    return *objection;
  if (Objection objection = checkGain(engine, plan, whole))
    return *objection;
  return plan;
}

void Plan::apply(FoldEngine &engine) {
  for (auto &[op, linear] : linears)
    engine.setLinear(op, std::move(linear));
  for (auto &[op, affine] : affines)
    engine.setAffine(op, std::move(affine));
  for (auto &[value, total] : values)
    engine.noteChanged(value, std::move(total));
  engine.bypass(victim);
}
