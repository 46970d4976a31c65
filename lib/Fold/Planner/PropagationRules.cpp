//===- PropagationRules.cpp - What a propagation does at each op ----------===//
//
// An op plays one of three roles when a change reaches it:
//
// - A linear op absorbs the change into its weights and bias.
// - An affine op absorbs what its constants can store, and passes on the rest.
// - A crossed op, such as a pool, a concat or a sum, passes on all of it.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Planner/AbsorptionCost.h"
#include "Fold/Planner/Magnitude.h"
#include "Fold/Planner/Propagation.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

static SmallVector<Value> getData(Operation *op, const Crossing &crossing) {
  return llvm::map_to_vector(crossing.operands,
                             [&](unsigned i) { return op->getOperand(i); });
}

//===----------------------------------------------------------------------===//
// Linear and affine ops
//===----------------------------------------------------------------------===//

/// Makes only the checks that read no weights. `finishLinear` does the rest,
/// once the walk has succeeded.
Objection Propagation::visitLinear(Operation *op, bool isBackward) {
  const PendingLinear &linear = *engine.getLinear(op);
  const LinearForm &form = linear.getForm();
  linears.insert(op);
  Value value =
      isBackward ? op->getResult(0) : op->getOperand(form.inputOperand);
  if (!isBackward)
    if (Objection objection = checkOtherUser(value, op))
      return objection;
  Outcome<ChannelAffine> affine = get(value, /*asDeferred=*/!isBackward, op);
  if (!affine)
    return affine.getRefusal();
  if (!isBackward)
    return linear.checkInput(*affine, estimateInputSize(engine, op));
  if (Objection objection = checkActivation(op, form.activation, *affine))
    return objection;
  if (search.reach == Reach::Adjacent &&
      form.activation != FusedActivation::None)
    return Refusal("{op} already has an activation", op);
  if (!form.addendOperand)
    return linear.checkOutput(*affine);
  if (Objection objection = linear.checkOutput(affine->withoutShift()))
    return objection;
  Value addend = op->getOperand(*form.addendOperand);
  if (addend == op->getOperand(form.inputOperand))
    return refuseConflict(op);
  return request(addend, *affine, /*isDeferred=*/false, op);
}

/// How much an error in `value` matters, if it was asked to do the work of the
/// removed op.
std::optional<Sensitivity> Propagation::getSensitivity(Value value) const {
  const auto *known = changes.find(value);
  if (known == changes.end() || !known->second.isRequested ||
      known->second.isDeferred)
    return std::nullopt;
  return Sensitivity{sensitivity.gain * known->second.gain,
                     sensitivity.isMeasured};
}

/// The size of `value`, if its only user has statistics.
static std::optional<double> getSizeFromUser(FoldEngine &engine, Value value) {
  if (!value.hasOneUse())
    return std::nullopt;
  const Outcome<PendingAffine> &user = engine.getAffine(*value.user_begin());
  return user ? getResultSize(user->original, {}) : std::nullopt;
}

Objection Propagation::finishLinear(Operation *op) {
  PendingLinear &linear =
      plan.linears.try_emplace(op, *engine.getLinear(op)).first->second;
  Value input = op->getOperand(linear.getForm().inputOperand);
  current = changes.contains(input) ? input : op->getResult(0);
  ChannelAffine entering = *get(input, /*asDeferred=*/true, op);
  if (Objection objection =
          linear.absorbInput(entering, estimateInputSize(engine, op)))
    return objection;
  ChannelAffine bias = linear.getForm().bias;
  Type type = linear.getStorageType();
  if (entering.hasShift()) {
    // The weights can enlarge a moderate shift. Without statistics, only what
    // the bias gains is known to cancel.
    std::optional<double> size = getSizeFromUser(engine, op->getResult(0));
    ChannelAffine gained =
        bias.then(engine.getLinear(op)->getForm().bias.inverse());
    if (Objection objection =
            checkCancellation(size ? bias : gained, Sensitivity::forSize(size),
                              ShiftHolder::Layer, type, op))
      return objection;
  }
  ChannelAffine output = *get(op->getResult(0), /*asDeferred=*/false, op);
  if (std::optional<unsigned> operand = linear.getForm().addendOperand) {
    Outcome<ChannelAffine> addend =
        get(op->getOperand(*operand), /*asDeferred=*/false, op);
    if (!addend || !areClose(*addend, output))
      return refuseConflict(op);
    output = output.withoutShift();
  }
  linear.absorbOutput(output);
  if (Objection objection = linear.checkStorage())
    return objection;
  std::optional<Sensitivity> atResult = getSensitivity(op->getResult(0));
  if (!atResult)
    return std::nullopt;
  return checkNewShift(bias, output, *atResult, ShiftHolder::Layer,
                       output.hasScale() ? type : linear.getForm().biasType,
                       op);
}

Objection Propagation::visitAffine(Operation *op, bool isBackward) {
  PendingAffine pending =
      plan.affines.contains(op) ? plan.affines[op] : *engine.getAffine(op);
  const AffineForm &form = pending.original;
  Value input = op->getOperand(form.inputOperand), result = op->getResult(0);
  if (Objection objection = checkOtherUser(input, op))
    return objection;
  Outcome<ChannelAffine> before = get(input, /*asDeferred=*/true, op);
  if (!before)
    return before.getRefusal();
  Outcome<ChannelAffine> after = get(result, /*asDeferred=*/false, op);
  if (!after)
    return after.getRefusal();
  Outcome<PendingAffine::Absorption> absorbed = pending.absorb(*before, *after);
  if (!absorbed)
    return absorbed.getRefusal();
  pending.update(*absorbed);
  affines[op] = pending;

  if (absorbed->rest.isIdentity())
    return std::nullopt;
  if (changes.contains(isBackward ? input : result))
    return refuseConflict(op);
  if (isBackward)
    return request(input, absorbed->rest, /*isDeferred=*/false, op);
  return assign(result, {absorbed->rest, /*isDeferred=*/true}, op);
}

/// Whether the input of the affine `op` is computed anew. Straight behind the
/// removed op, it is only rounded less than before.
bool Propagation::hasNewInput(Operation *op) {
  auto *input = changes.find(op->getOperand(affines[op].original.inputOperand));
  return input != changes.end() &&
         (input->second.isRequested || input->second.source != plan.removedOp);
}

/// A scale that passes `op` on its way forward divides the shift of `old`. In a
/// short type, the quotient of a large one is too far off.
static Objection checkScaledShift(const ChannelAffine &old,
                                  const ChannelAffine &updated, Type type,
                                  Operation *op) {
  auto isExact = [&](double shift) { return roundTo(type, shift) == shift; };
  if (!isa<FloatType>(type) || type.getIntOrFloatBitWidth() >= 32 ||
      llvm::all_of(updated.getShift(), isExact))
    return std::nullopt;
  return checkCancellation(old, {}, ShiftHolder::Elementwise, type, op);
}

/// Checks the shift that `op` will store, and adds the op to the plan.
Objection Propagation::finishAffine(Operation *op) {
  const PendingAffine &pending = affines[op];
  const AffineForm &form = pending.original;
  plan.affines[op] = pending;
  // A norm's input that is computed anew is rounded anew, at the size of its
  // mean, and the norm magnifies that.
  if (form.inputStatistics && hasNewInput(op)) {
    current = op->getOperand(form.inputOperand);
    if (Objection objection = checkCancellation(
            form.inputStatistics->then(pending.affine.withoutShift()),
            Sensitivity::forSize(getResultSize(form, pending.affine)),
            ShiftHolder::Elementwise, getElementTypeOrSelf(current), op))
      return objection;
  }
  std::optional<Sensitivity> atResult = getSensitivity(op->getResult(0));
  if (!form.holdsShift || form.avoidsCancellation)
    return std::nullopt;
  if (!atResult)
    return form.inputStatistics
               ? Objection()
               : checkScaledShift(engine.getAffine(op)->affine, pending.affine,
                                  form.parameterType, op);
  current = op->getResult(0);
  if (!form.inputStatistics)
    return checkNewShift(engine.getAffine(op)->affine.withoutScale(),
                         changes[current].affine, *atResult,
                         ShiftHolder::Elementwise, form.parameterType, op);
  // The op stores the mean of its result. That can only cancel if the
  // statistics of the removed op contradict its own.
  if (!atResult->isMeasured)
    return std::nullopt;
  return checkCancellation(form.inputStatistics->then(pending.affine),
                           *atResult, ShiftHolder::Elementwise,
                           form.parameterType, op);
}

//===----------------------------------------------------------------------===//
// Crossings
//===----------------------------------------------------------------------===//

/// Requests changes on those operands of a sum or a product that have none yet.
///
/// Going backward, every operand of a sum needs the result's scale, and one
/// needs its shift. One operand of a product needs the scale.
///
/// Going forward, the other operands of a sum need the scale of the changed
/// ones. If it is cheap, one also gets a shift that cancels theirs, so that the
/// shift goes no further.
Objection Propagation::completeOperands(Operation *op, const Crossing &crossing,
                                        bool isBackward) {
  bool isDeferred = isAnyDeferred(op), isSum = crossing.kind == Kind::Sum;
  SmallVector<Value> data = getData(op, crossing);
  Outcome<Affines> known = getAll(data, isDeferred, op);
  if (!known)
    return known.getRefusal();
  Outcome<ChannelAffine> target = get(op->getResult(0), isDeferred, op);
  if (!target)
    return target.getRefusal();

  ChannelAffine scale = target->withoutShift(), shift = target->withoutScale();
  SmallVector<unsigned> unchanged;
  for (auto [i, value, affine] : llvm::enumerate(data, *known)) {
    if (!changes.contains(value)) {
      unchanged.push_back(i);
      continue;
    }
    if (Objection objection = checkNested(shift, affine, op))
      return objection;
    scale = isBackward ? scale : affine.withoutShift();
    shift = isSum ? shift.then(scaleShift(affine, -crossing.signs[i])) : shift;
  }
  if (unchanged.empty())
    return std::nullopt;
  if (!isBackward && scale.hasScale()) {
    if (search.reach != Reach::Shared)
      return Refusal("the other operands of {op} would need the scale too", op);
    plan.otherUser = op;
  }

  // The part that only one operand needs goes where it is cheapest to absorb.
  const ChannelAffine &singlePart = isSum ? shift : scale;
  auto getCost = [&](unsigned i) {
    return fitsOperand(op, data[i], singlePart)
               ? estimateAbsorptionCost(engine, data[i], isSum)
               : AbsorptionCost::Impossible;
  };
  unsigned chosen =
      *llvm::min_element(unchanged, [&](unsigned lhs, unsigned rhs) {
        return getCost(lhs) < getCost(rhs);
      });
  for (unsigned i : unchanged) {
    ChannelAffine affine = isSum || i == chosen ? scale : ChannelAffine();
    if (i == chosen && (isBackward || getCost(i) < AbsorptionCost::Shared))
      affine =
          affine.then(isSum ? scaleShift(shift, crossing.signs[i]) : shift);
    if (!fitsOperand(op, data[i], affine))
      return Refusal("an operand of {op} is broadcast along the channels", op);
    // This operand would carry a shift that only the sum cancels.
    if (isDeferred && !isBackward)
      if (Objection objection = checkCancellation(
              affine, {std::min(sensitivity.gain, 1.0)},
              ShiftHolder::Elementwise, getElementTypeOrSelf(data[i]), op))
        return objection;
    if (Objection objection = request(data[i], affine, isDeferred, op))
      return objection;
  }
  return std::nullopt;
}

Objection Propagation::crossBackward(Operation *op, const Crossing &crossing) {
  visitedBackward.insert(op);
  bool isDeferred = isAnyDeferred(op);
  Outcome<Affines> results = getAll(op->getResults(), isDeferred, op);
  if (!results)
    return results.getRefusal();
  for (auto [index, affine] : llvm::enumerate(*results)) {
    if (affine.isIdentity())
      continue;
    if (Objection objection = checkConditions(op, crossing, affine))
      return objection;
    // The operands of arithmetic can be larger than its result, so they may
    // overflow when scaled even if the result does not.
    bool computes = llvm::is_contained(
        {Kind::ChannelWise, Kind::Sum, Kind::Product}, crossing.kind);
    if (computes && !isDeferred)
      if (Objection objection =
              checkGrowth(affine, getElementTypeOrSelf(op->getResult(0)), op))
        return objection;
    if (crossing.kind == Kind::Sum || crossing.kind == Kind::Product)
      return completeOperands(op, crossing, /*isBackward=*/true);

    Outcome<Affines> operands = propagateBackward(op, crossing, index, affine);
    if (!operands)
      return operands.getRefusal();
    for (auto [value, wanted] :
         llvm::zip_equal(getData(op, crossing), *operands))
      if (Objection objection = request(value, wanted, isDeferred, op))
        return objection;
  }
  return std::nullopt;
}

Objection Propagation::crossForward(Operation *op, const Crossing &crossing) {
  if (visitedBackward.contains(op))
    return std::nullopt;
  SmallVector<Value> data = getData(op, crossing);
  auto checkOperands = [&]() -> Objection {
    for (Value value : data)
      if (Objection objection = checkOtherUser(value, op))
        return objection;
    return std::nullopt;
  };
  bool selects = crossing.kind == Kind::Slice || crossing.kind == Kind::Gather;
  if (!selects)
    if (Objection objection = checkOperands())
      return objection;
  if (crossing.kind == Kind::Sum)
    if (Objection objection =
            completeOperands(op, crossing, /*isBackward=*/false))
      return objection;

  bool isDeferred = isAnyDeferred(op);
  Outcome<Affines> operands = getAll(data, isDeferred, op);
  if (!operands)
    return operands.getRefusal();
  Outcome<Affines> results = propagateForward(op, crossing, *operands);
  if (!results)
    return results.getRefusal();
  for (auto [value, affine] : llvm::zip_equal(op->getResults(), *results)) {
    // A slice need not compensate if it takes only channels that stay the same.
    if (selects && !affine.isIdentity())
      if (Objection objection = checkOperands())
        return objection;
    if (Objection objection = assign(value, {affine, isDeferred}, op))
      return objection;
  }
  return std::nullopt;
}

Objection Propagation::visitCrossing(Operation *op, bool isBackward) {
  const Crossing &crossing = *engine.getCrossing(op);
  if (crossing.kind == Kind::ShapeOnly)
    return isBackward ? Objection(refuseUnknown(op, isBackward)) : std::nullopt;
  if (search.reach == Reach::Adjacent)
    return refuseUnknown(op, isBackward);
  crossings.insert(op);
  return isBackward ? crossBackward(op, crossing) : crossForward(op, crossing);
}

/// Whether a result can be larger than the operands. That includes an op that
/// passes any scale but no shift, such as a sum over an axis.
static bool canGrow(const Crossing &crossing) {
  return crossing.kind == Kind::Sum || crossing.kind == Kind::Product ||
         getSummedCount(crossing) > 1 ||
         (!crossing.needsPositiveScale && !crossing.whyNoShift.empty());
}

/// Checks that `op` turns the changes on its operands into exactly those on its
/// results, and that the results stay in range.
Objection Propagation::verifyCrossing(Operation *op) {
  const Crossing &crossing = *engine.getCrossing(op);
  bool isDeferred = isAnyDeferred(op);
  Outcome<Affines> operands = getAll(getData(op, crossing), isDeferred, op);
  if (!operands)
    return operands.getRefusal();
  Outcome<Affines> wanted = getAll(op->getResults(), isDeferred, op);
  if (!wanted)
    return wanted.getRefusal();
  Outcome<Affines> results = propagateForward(op, crossing, *operands);
  if (!results)
    return results.getRefusal();
  if (!llvm::equal(*results, *wanted, areClose))
    return refuseConflict(op);
  if (!isDeferred || !canGrow(crossing))
    return std::nullopt;
  // While its scale is deferred, a result is larger or smaller by that factor.
  // Only a product can become far smaller than its operands.
  ChannelAffine change = wanted->front().withoutShift().inverse();
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (crossing.kind == Kind::Product)
    if (Objection objection = checkShrinkage(change, type, op))
      return objection;
  return checkGrowth(change, type, op);
}
