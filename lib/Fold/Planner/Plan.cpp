//===- Plan.cpp - Finds out whether an affine op can be removed -----------===//

#include "Fold/Planner/Plan.h"

#include "Fold/Algebra/Accuracy.h"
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

/// Checks that `input`, which `otherUser` also reads, is not so small that the
/// offset in `change` drowns it. A batch norm's statistics tell its size; for
/// other ops, the weights of a layer before it give a guess.
static Objection checkOffset(FoldEngine &engine, const AffineForm &form,
                             Value input, const ChannelAffine &change,
                             Operation *otherUser) {
  if (!change.hasShift())
    return std::nullopt;
  std::optional<ChannelAffine> magnitude = form.inputMagnitude;
  Operation *producer = input.getDefiningOp();
  if (!form.isBatchNorm && engine.getLinear(producer))
    magnitude = engine.getLinear(producer)->guessOutputMagnitude();
  if (!magnitude)
    return std::nullopt;
  // Shortcut: the least magnitude gives the same answer, in far less memory.
  if (checkNested(change, *magnitude, otherUser))
    magnitude =
        ChannelAffine({}, {*llvm::min_element(magnitude->getScale())}, {0});
  return checkUndoable(change, getElementTypeOrSelf(input), otherUser,
                       *magnitude);
}

/// In `(x - mean) / deviation`, the shift looks harmless once the scale has
/// gone on alone. So the scale stays unless both could go.
static Objection checkShiftBefore(FoldEngine &engine, Value input,
                                  const ChannelAffine &forward,
                                  Operation *victim) {
  Operation *producer = input.getDefiningOp();
  if (!forward.hasScale() || !producer || !engine.getAffine(producer))
    return std::nullopt;
  const ChannelAffine &before = engine.getAffine(producer)->affine;
  if (checkNested(before, forward, victim))
    return std::nullopt;
  return checkDeferrable(before.then(forward.withoutShift()),
                         getElementTypeOrSelf(input), victim);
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

  if (Objection objection = checkShiftBefore(engine, input, forward, victim))
    return *objection;

  Plan plan{victim};
  Objection first = moveAffine(*this, plan, input, back, /*isForward=*/false);
  if (first && !ranOut)
    return *first;
  if (!first && plan.otherUser)
    if (Objection objection =
            checkOffset(engine, form, input, back, plan.otherUser))
      return *objection;
  // If the first half is long, the second may yet show that it is in vain.
  Objection second = moveAffine(*this, plan, victim->getResult(0), forward,
                                /*isForward=*/true);
  if (second)
    return *second;
  if (first) {
    ranOut = true;
    return *first;
  }
  if (Objection objection = checkGain(engine, plan, whole))
    return *objection;
  return plan;
}

void Plan::apply(FoldEngine &engine) {
  for (auto &[op, linear] : linears)
    engine.setLinear(op, std::move(linear));
  for (auto &[op, affine] : affines)
    engine.setAffine(op, std::move(affine));
  for (Value value : values)
    engine.noteChanged(value);
  engine.bypass(victim);
}
