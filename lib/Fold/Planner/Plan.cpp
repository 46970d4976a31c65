//===- Plan.cpp - The changes that remove one affine op -------------------===//

#include "Fold/Planner/Plan.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Cancellation.h"
#include "Fold/Algebra/Combine.h"
#include "Fold/Planner/Propagation.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

/// Whether `op`, which has no bias operand, is followed by an add that acts as
/// its bias.
static bool hasBiasOp(FoldEngine &engine, Operation *op, Operation *removedOp) {
  if (!op->hasOneUse() || *op->user_begin() == removedOp)
    return false;
  const Outcome<PendingAffine> &next = engine.getAffine(*op->user_begin());
  return next && next->affine.hasShift() &&
         next->affine.variesOnlyAlong(
             engine.getLinear(op)->getForm().outputAxes);
}

/// Checks that the plan saves arithmetic. A layer without a bias operand needs
/// a new add for a shift, which may cost as much as the removed op did.
static Objection checkGain(FoldEngine &engine, const Plan &plan,
                           const ChannelAffine &removed) {
  int gain = removed.hasScale() + removed.hasShift();
  for (const auto &[op, linear] : plan.linears) {
    bool gainsBiasOp = !linear.getForm().hasBiasSlot &&
                       linear.getForm().bias.hasShift() &&
                       !engine.getLinear(op)->getForm().bias.hasShift() &&
                       !hasBiasOp(engine, op, plan.removedOp);
    if (gainsBiasOp && --gain <= 0)
      return Refusal("{op} has no bias, so the shift would stay an addition",
                     op);
  }
  return std::nullopt;
}

/// Checks that `input`, which `otherUser` also reads, is not so small that the
/// offset in `change` swamps it. A batch norm's statistics give its size. For
/// other ops, the weights of the layer before give an estimate.
static Objection checkOffset(FoldEngine &engine, const AffineForm &form,
                             Value input, const ChannelAffine &change,
                             Operation *otherUser) {
  if (!change.hasShift())
    return std::nullopt;
  std::optional<ChannelAffine> magnitude = form.inputMagnitude;
  Operation *producer = input.getDefiningOp();
  if (!form.isBatchNorm && engine.getLinear(producer))
    magnitude = engine.getLinear(producer)->estimateOutputMagnitude();
  if (!magnitude)
    return std::nullopt;
  // Shortcut: the least magnitude gives the same answer, in far less memory.
  if (checkNested(change, *magnitude, otherUser))
    magnitude =
        ChannelAffine({}, {*llvm::min_element(magnitude->getScale())}, {0});
  return checkUndoable(change, getElementTypeOrSelf(input), otherUser,
                       *magnitude);
}

/// Checks the scale of an affine together with a shift just before it. In `(x -
/// mean) / deviation`, the shift may be small and yet large relative to the
/// deviation. If the scale moved forward alone, a later fold would find the
/// shift harmless. So the scale moves only if both could.
static Objection checkShiftBefore(FoldEngine &engine, Value input,
                                  const ChannelAffine &forward,
                                  Operation *removedOp) {
  Operation *producer = input.getDefiningOp();
  if (!forward.hasScale() || !producer || !engine.getAffine(producer))
    return std::nullopt;
  const ChannelAffine &before = engine.getAffine(producer)->affine;
  if (checkNested(before, forward, removedOp))
    return std::nullopt;
  return checkDeferrable(before.then(forward.withoutShift()),
                         getElementTypeOrSelf(input), removedOp);
}

/// Counts the bytes that the plan adds, and checks them against the budget.
static Objection checkAddedBytes(FoldEngine &engine, Plan &plan) {
  plan.addedBytes = -engine.getHeldBytes(plan.removedOp);
  Operation *largest = plan.removedOp;
  int64_t most = 0;
  auto add = [&](Operation *op, int64_t written) {
    int64_t bytes = std::max<int64_t>(written - engine.getHeldBytes(op), 0);
    plan.addedBytes += bytes;
    largest = bytes > most ? op : largest;
    most = std::max(most, bytes);
  };
  for (const auto &[op, linear] : plan.linears)
    add(op, linear.getWrittenBiasBytes());
  for (const auto &[op, pending] : plan.affines)
    if (!areClose(engine.getAffine(op)->affine, pending.affine))
      add(op, pending.getWrittenBytes());
  return engine.getGrowthBudget().check(plan.addedBytes, largest);
}

Outcome<Plan> PlanSearch::find(Operation *removedOp, Route route) {
  exceededBudget = false;
  const PendingAffine &pending = *engine.getAffine(removedOp);
  const AffineForm &form = pending.original;
  const ChannelAffine &whole = pending.affine;
  Value input = removedOp->getOperand(form.inputOperand);

  if (!pending.isSumOfInput &&
      llvm::count_if(removedOp->getOpOperands(), [&](OpOperand &use) {
        return use.get() == input && readsData(use);
      }) > 1)
    return Refusal("{op} reads its input twice", removedOp);

  // Split the affine, so that applying `back` and then `forward` gives `whole`.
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
            checkUndoable(whole, getElementTypeOrSelf(input), removedOp))
      return *objection;
    forward = whole.withoutShift();
    back = whole.then(forward.inverse()).withoutScale();
  }
  if (Objection objection =
          checkActivation(removedOp, form.activation, forward))
    return *objection;

  if (Objection objection = checkShiftBefore(engine, input, forward, removedOp))
    return *objection;

  Plan plan{removedOp};
  RoundingErrors errors(engine, removedOp);
  Sensitivity atResult = Sensitivity::forSize(getResultSize(form, whole));
  Sensitivity atInput = atResult;
  atInput.gain *= findLargest(forward.getScale());
  Objection first = Propagation(*this, plan, errors, atInput)
                        .run(input, back, /*isForward=*/false);
  if (first && !exceededBudget)
    return *first;
  if (!first && plan.otherUser)
    if (Objection objection =
            checkOffset(engine, form, input, back, plan.otherUser))
      return *objection;
  // Try the forward part even if the backward part ran out of budget. If it is
  // refused, the caller need not retry with a larger budget.
  Objection second = Propagation(*this, plan, errors, atResult)
                         .run(removedOp->getResult(0), forward,
                              /*isForward=*/true);
  if (second)
    return *second;
  if (first) {
    exceededBudget = true;
    return *first;
  }
  if (Objection objection = checkGain(engine, plan, whole))
    return *objection;
  // A batch norm takes the shift into its mean, where nothing cancels.
  bool entersOnlyMeans =
      plan.linears.empty() && llvm::all_of(plan.affines, [](auto &entry) {
        return entry.second.original.inputStatistics.has_value();
      });
  if (!entersOnlyMeans)
    if (Objection objection =
            checkCancellation(forward, atResult, ShiftHolder::Elementwise,
                              getElementTypeOrSelf(input), removedOp))
      return *objection;
  if (Objection objection = checkAddedBytes(engine, plan))
    return *objection;
  if (Objection objection = errors.check())
    return *objection;
  return plan;
}

void Plan::apply(FoldEngine &engine) {
  engine.getGrowthBudget().spend(addedBytes);
  for (auto &[op, linear] : linears)
    engine.setLinear(op, std::move(linear));
  for (auto &[op, affine] : affines)
    engine.setAffine(op, std::move(affine));
  for (Value value : values)
    engine.noteChanged(value);
  engine.bypass(removedOp);
}
