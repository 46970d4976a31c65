//===- PropagationRules.cpp - What a move does at each kind of op ---------===//

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Planner/AbsorptionCost.h"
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
// Absorbers
//===----------------------------------------------------------------------===//

/// Makes the cheap checks early. The weights are read once all else holds.
Objection Move::visitLinear(Operation *op, bool isPull) {
  const PendingLinear &linear = *engine.getLinear(op);
  const LinearForm &form = linear.getForm();
  linears.insert(op);
  Value value = isPull ? op->getResult(0) : op->getOperand(form.inputOperand);
  if (!isPull)
    if (Objection objection = checkOtherUser(value, op))
      return objection;
  Outcome<ChannelAffine> affine = get(value, /*asOwed=*/!isPull, op);
  if (!affine)
    return affine.getRefusal();
  if (!isPull)
    return linear.checkInput(*affine);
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
  return request(addend, *affine, /*isOwed=*/false, op);
}

Objection Move::finishLinear(Operation *op) {
  PendingLinear &linear =
      plan.linears.try_emplace(op, *engine.getLinear(op)).first->second;
  Value input = op->getOperand(linear.getForm().inputOperand);
  current = changes.contains(input) ? input : op->getResult(0);
  if (Objection objection =
          linear.absorbInput(*get(input, /*asOwed=*/true, op)))
    return objection;
  ChannelAffine output = *get(op->getResult(0), /*asOwed=*/false, op);
  if (std::optional<unsigned> operand = linear.getForm().addendOperand) {
    Outcome<ChannelAffine> addend =
        get(op->getOperand(*operand), /*asOwed=*/false, op);
    if (!addend || !areClose(*addend, output))
      return refuseConflict(op);
    output = output.withoutShift();
  }
  linear.absorbOutput(output);
  return linear.checkStorage();
}

Objection Move::visitAffine(Operation *op, bool isPull) {
  PendingAffine pending = *engine.getAffine(op);
  pending.affine =
      plan.affines.contains(op) ? plan.affines[op] : pending.affine;
  const AffineForm &form = pending.original;
  Value input = op->getOperand(form.inputOperand), result = op->getResult(0);
  if (Objection objection = checkOtherUser(input, op))
    return objection;
  Outcome<ChannelAffine> before = get(input, /*asOwed=*/true, op);
  if (!before)
    return before.getRefusal();
  Outcome<ChannelAffine> after = get(result, /*asOwed=*/false, op);
  if (!after)
    return after.getRefusal();
  Outcome<PendingAffine::Absorption> absorbed = pending.absorb(*before, *after);
  if (!absorbed)
    return absorbed.getRefusal();
  affines[op] = absorbed->held;

  if (absorbed->rest.isIdentity())
    return std::nullopt;
  if (changes.contains(isPull ? input : result))
    return refuseConflict(op);
  if (isPull)
    return request(input, absorbed->rest, /*isOwed=*/false, op);
  return assign(result, {absorbed->rest, /*isOwed=*/true}, op);
}

//===----------------------------------------------------------------------===//
// Crossings
//===----------------------------------------------------------------------===//

/// Asks the unchanged operands of a sum or a product for what the result needs.
/// When pushing, that is the others' scale, and if it is easy, a shift that
/// cancels theirs, which ends the move early.
Objection Move::completeOperands(Operation *op, const Crossing &crossing,
                                 bool isPull) {
  bool isOwed = isAnyOwed(op), isSum = crossing.kind == Kind::Sum;
  SmallVector<Value> data = getData(op, crossing);
  Outcome<Affines> known = getAll(data, isOwed, op);
  if (!known)
    return known.getRefusal();
  Outcome<ChannelAffine> target = get(op->getResult(0), isOwed, op);
  if (!target)
    return target.getRefusal();

  ChannelAffine scale = target->withoutShift(), shift = target->withoutScale();
  SmallVector<unsigned> free;
  for (auto [i, value, affine] : llvm::enumerate(data, *known)) {
    if (!changes.contains(value)) {
      free.push_back(i);
      continue;
    }
    if (Objection objection = checkNested(shift, affine, op))
      return objection;
    scale = isPull ? scale : affine.withoutShift();
    shift = isSum ? shift.then(scaleShift(affine, -crossing.signs[i])) : shift;
  }
  if (free.empty())
    return std::nullopt;
  if (!isPull && scale.hasScale()) {
    if (search.reach != Reach::Shared)
      return Refusal("the other operands of {op} would need the scale too", op);
    plan.otherUser = op;
  }

  const ChannelAffine &gift = isSum ? shift : scale;
  auto rank = [&](unsigned i) {
    return fitsOperand(op, data[i], gift) ? rankDonor(engine, data[i], isSum)
                                          : Donor::None;
  };
  unsigned donor = *llvm::min_element(
      free, [&](unsigned lhs, unsigned rhs) { return rank(lhs) < rank(rhs); });
  for (unsigned i : free) {
    ChannelAffine affine = isSum || i == donor ? scale : ChannelAffine();
    if (i == donor && (isPull || rank(i) < Donor::Shared))
      affine =
          affine.then(isSum ? scaleShift(shift, crossing.signs[i]) : shift);
    if (!fitsOperand(op, data[i], affine))
      return Refusal("an operand of {op} is broadcast along the channels", op);
    if (Objection objection = request(data[i], affine, isOwed, op))
      return objection;
  }
  return std::nullopt;
}

Objection Move::pullCrossing(Operation *op, const Crossing &crossing) {
  pulled.insert(op);
  bool isOwed = isAnyOwed(op);
  Outcome<Affines> results = getAll(op->getResults(), isOwed, op);
  if (!results)
    return results.getRefusal();
  for (auto [index, affine] : llvm::enumerate(*results)) {
    if (affine.isIdentity())
      continue;
    if (Objection objection = checkConditions(op, crossing, affine))
      return objection;
    // The operands of arithmetic can be larger than its result.
    bool computes = llvm::is_contained(
        {Kind::ChannelWise, Kind::Sum, Kind::Product}, crossing.kind);
    if (computes && !isOwed)
      if (Objection objection =
              checkGrowth(affine, getElementTypeOrSelf(op->getResult(0)), op))
        return objection;
    if (crossing.kind == Kind::Sum || crossing.kind == Kind::Product)
      return completeOperands(op, crossing, /*isPull=*/true);

    Outcome<Affines> operands = pullThrough(op, crossing, index, affine);
    if (!operands)
      return operands.getRefusal();
    for (auto [value, wanted] :
         llvm::zip_equal(getData(op, crossing), *operands))
      if (Objection objection = request(value, wanted, isOwed, op))
        return objection;
  }
  return std::nullopt;
}

Objection Move::pushCrossing(Operation *op, const Crossing &crossing) {
  if (pulled.contains(op))
    return std::nullopt;
  SmallVector<Value> data = getData(op, crossing);
  auto checkOperands = [&]() -> Objection {
    for (Value value : data)
      if (Objection objection = checkOtherUser(value, op))
        return objection;
    return std::nullopt;
  };
  if (crossing.kind != Kind::Slice)
    if (Objection objection = checkOperands())
      return objection;
  if (crossing.kind == Kind::Sum)
    if (Objection objection = completeOperands(op, crossing, /*isPull=*/false))
      return objection;

  bool isOwed = isAnyOwed(op);
  Outcome<Affines> operands = getAll(data, isOwed, op);
  if (!operands)
    return operands.getRefusal();
  Outcome<Affines> results = pushThrough(op, crossing, *operands);
  if (!results)
    return results.getRefusal();
  for (auto [value, affine] : llvm::zip_equal(op->getResults(), *results)) {
    // A slice is no other user if it takes only channels that stay the same.
    if (crossing.kind == Kind::Slice && !affine.isIdentity())
      if (Objection objection = checkOperands())
        return objection;
    if (Objection objection = assign(value, {affine, isOwed}, op))
      return objection;
  }
  return std::nullopt;
}

Objection Move::visitCrossing(Operation *op, bool isPull) {
  const Crossing &crossing = *engine.getCrossing(op);
  if (crossing.kind == Kind::ShapeOnly)
    return isPull ? Objection(refuseUnknown(op, isPull)) : std::nullopt;
  if (search.reach == Reach::Adjacent)
    return refuseUnknown(op, isPull);
  crossings.insert(op);
  return isPull ? pullCrossing(op, crossing) : pushCrossing(op, crossing);
}

/// Whether a result can be larger than the operands. A linear op that passes no
/// shift has weights that do not add up to one, as in a sum over an axis.
static bool canGrow(const Crossing &crossing) {
  return crossing.kind == Kind::Sum || crossing.kind == Kind::Product ||
         (!crossing.needsPositiveScale && !crossing.whyNoShift.empty());
}

Objection Move::verifyCrossing(Operation *op) {
  const Crossing &crossing = *engine.getCrossing(op);
  bool isOwed = isAnyOwed(op);
  Outcome<Affines> operands = getAll(getData(op, crossing), isOwed, op);
  if (!operands)
    return operands.getRefusal();
  Outcome<Affines> wanted = getAll(op->getResults(), isOwed, op);
  if (!wanted)
    return wanted.getRefusal();
  Outcome<Affines> results = pushThrough(op, crossing, *operands);
  if (!results)
    return results.getRefusal();
  if (!llvm::equal(*results, *wanted, areClose))
    return refuseConflict(op);
  if (!isOwed || !canGrow(crossing))
    return std::nullopt;
  // Without the scale that its users now owe, a result is that much larger or
  // smaller. Only a product can become far smaller than its operands.
  ChannelAffine change = wanted->front().withoutShift().inverse();
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (crossing.kind == Kind::Product)
    if (Objection objection = checkShrinkage(change, type, op))
      return objection;
  return checkGrowth(change, type, op);
}
