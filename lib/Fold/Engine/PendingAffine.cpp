//===- PendingAffine.cpp - An affine op's unwritten constants -------------===//
//
// For an op a * x + b, and an affine s * x + t to absorb:
//
//   the op stores   affine after the op        affine before the op
//   both            (s a) x + (s b + t)        (a s) x + (a t + b)
//   only a shift    a (s x) + (s b + t)        s (a x + (a t + b) / s)
//   only a scale    (s a) (x + t / (s a))      (a s) x, and then + a t
//
//===----------------------------------------------------------------------===//

#include "Fold/Engine/PendingAffine.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Cancellation.h"
#include "Fold/Algebra/Crossings.h"
#include "Fold/Engine/GrowthBudget.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

/// An affine that only shifts, by the shift of `shift` divided by the scale of
/// `scale`.
static Outcome<ChannelAffine>
divide(const ChannelAffine &shift, const ChannelAffine &scale, Operation *op) {
  if (!shift.hasShift())
    return ChannelAffine();
  if (Objection objection = checkUndoable(
          scale.withoutShift(), getElementTypeOrSelf(op->getResult(0)), op))
    return *objection;
  return shift.withoutScale()
      .then(scale.withoutShift().inverse())
      .withoutScale();
}

Outcome<PendingAffine::Absorption>
PendingAffine::absorb(const ChannelAffine &before,
                      const ChannelAffine &after) const {
  for (Objection objection :
       {checkNested(before, affine, op), checkNested(affine, after, op),
        checkNested(before, after, op),
        checkActivation(op, original.activation, after)})
    if (objection)
      return *objection;

  ChannelAffine wanted = before.then(affine).then(after);
  ChannelAffine::Axes axes = original.channelAxes;
  axes.append(original.affine.getAxes());
  // Statistics follow `before`, even where a scale of zero hides it.
  bool fits = wanted.variesOnlyAlong(axes) &&
              (!original.inputStatistics || before.variesOnlyAlong(axes));
  bool holdsScale = fits && original.holdsScale;
  bool holdsShift = fits && original.holdsShift;
  bool isBackward = !after.isIdentity();
  ChannelAffine scale = before.then(after).withoutShift();
  // The op's shift would have to stay unscaled, and correcting for that
  // elsewhere would subtract nearly equal numbers.
  if (!holdsShift && affine.hasShift() &&
      (before.hasScale() || after.hasScale()))
    return Refusal("the constant of {op} cannot be rescaled channel by channel",
                   op);

  ChannelAffine heldScale = (holdsScale ? wanted : affine).withoutShift();
  ChannelAffine restScale = holdsScale ? ChannelAffine() : scale;
  ChannelAffine entering = before.then(affine.withoutShift()).withoutScale();
  Outcome<ChannelAffine> heldShift =
      (holdsShift ? wanted : affine).withoutScale();
  Outcome<ChannelAffine> restShift =
      holdsShift ? ChannelAffine() : entering.then(after).withoutScale();
  if (isBackward)
    restShift = divide(*restShift, heldScale, op);
  else
    heldShift = divide(*heldShift, restScale, op);
  for (const Outcome<ChannelAffine> *shift : {&heldShift, &restShift})
    if (!*shift)
      return shift->getRefusal();

  Absorption result{heldScale.then(*heldShift), restScale.then(*restShift)};
  // Unreachable: the table above holds for all forms that our models give.
  if (!areClose(wanted, isBackward ? result.rest.then(result.held)
                                   : result.held.then(result.rest)))
    return Refusal("{op} cannot take changes on both sides", op);
  Type type = getElementTypeOrSelf(op->getResult(0));
  result.statistics = original.inputStatistics;
  if (result.statistics && fits && !before.isIdentity())
    result.statistics = getStatisticsBefore(*result.statistics, before);
  // Beside a mean that stays, the op stores only the shift at that mean.
  ChannelAffine stored = result.held;
  if (result.statistics && before.isIdentity())
    stored = result.statistics->withoutScale().then(stored);
  for (Objection objection :
       {checkStorable(stored, original.parameterType, op),
        checkDeferrable(holdsShift ? entering : ChannelAffine(), type, op),
        checkGrownBias(affine, isBackward ? affine : result.held, type, op),
        checkActivation(op, original.activation, result.rest)})
    if (objection)
      return *objection;
  return result;
}

void PendingAffine::update(Absorption absorption) {
  affine = std::move(absorption.held);
  original.inputStatistics = std::move(absorption.statistics);
  original.inputMagnitude.reset();
  if (original.inputStatistics)
    original.inputMagnitude = getMagnitude(*original.inputStatistics);
}

int64_t PendingAffine::getWrittenBytes() const {
  int64_t channels = affine.getScale().size();
  // A vector is written whole, even if its elements are equal.
  if (original.channelAxes.size() == 1)
    channels = std::max(channels, original.channelAxes[0].size);
  int64_t constants =
      original.inputStatistics ? 4 : original.holdsScale + original.holdsShift;
  return getBytesOf(constants * channels, original.parameterType);
}
