//===- Propagation.cpp - The worklist of a propagation --------------------===//

#include "Fold/Planner/Propagation.h"
#include "Fold/Algebra/Accuracy.h"
#include "Fold/Planner/Magnitude.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

/// The most users of a value, or operands of an op, that are cheap to look at.
/// Beyond it, a visit to all of them for each one would take quadratic time.
static constexpr int64_t maxFanOut = 256;

static Refusal refuseLongSearch() {
  return Refusal("the search was cut short");
}

Refusal Propagation::refuseConflict(Operation *op) {
  return Refusal("paths that meet at {op} would need different changes", op);
}

/// The key of a change in `BlockedValues`: the properties that decide which ops
/// it can cross.
static unsigned classify(const Change &change, Reach reach) {
  bool isPositive = *llvm::min_element(change.affine.getScale()) > 0;
  return change.affine.hasScale() | change.affine.hasShift() << 1 |
         isPositive << 2 | change.isRequested << 3 | change.isDeferred << 4 |
         unsigned(reach) << 5;
}

//===----------------------------------------------------------------------===//
// Changes
//===----------------------------------------------------------------------===//

Objection Propagation::queueUsers(Value value, const Change &change,
                                  Operation *source) {
  int64_t count = 0;
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    if (user == source || !readsData(use))
      continue;
    // Shortcut: an adjacent fold is refused at any other user, so there is no
    // need to queue them all.
    if (++count > maxFanOut && change.isRequested &&
        search.reach == Reach::Adjacent)
      return Refusal("the value that would change is also read by {op}", user);
    // Shortcut: visiting these users would exceed the budget anyway, and the
    // caller retries with a larger one.
    if (++queued - maxFanOut > search.budget) {
      search.exceededBudget = true;
      return refuseLongSearch();
    }
    if (user->hasTrait<OpTrait::IsTerminator>())
      returned[user] = value;
    users.push(user, -engine.getPosition(user));
  }
  metWideValue |= count > maxFanOut;
  return std::nullopt;
}

Objection Propagation::assign(Value value, Change change, Operation *source) {
  if (change.affine.isIdentity())
    return std::nullopt;
  if (Objection objection = checkFinite(change.affine, source))
    return objection;
  if (auto *known = changes.find(value); known != changes.end()) {
    // Several slices may each ask for their own channels of one value. Any
    // other disagreement is caught by the verification in `finish`.
    Change &old = known->second;
    std::optional<ChannelAffine> both = overlay(old.affine, change.affine);
    if (!old.isFinal && both && old.isDeferred == change.isDeferred)
      old.affine = *both;
    return std::nullopt;
  }
  auto blocked = search.blocked.find({value, classify(change, search.reach)});
  if (blocked != search.blocked.end() &&
      blocked->second.blocker != plan.removedOp) {
    metBlockedValue = true;
    return blocked->second;
  }

  Operation *producer = value.getDefiningOp();
  if (change.isRequested) {
    if (!producer)
      return Refusal("{op} reads an input of the graph, which cannot change",
                     source);
    if (engine.isConstant(value))
      return Refusal("{op} reads a constant, which is left as it is", source);
    producers.push(producer, engine.getPosition(producer));
  }
  if (Objection objection = queueUsers(value, change, source))
    return objection;
  change.cause = current;
  change.source = source;
  if (current)
    change.gain = changes[current].gain;
  if (auto *scaling = affines.find(source); scaling != affines.end())
    change.gain *= findLargest(scaling->second.affine.getScale());
  if (change.isRequested && crossings.contains(source))
    change.gain *= getSummedCount(*engine.getCrossing(source));
  // Only crossed ops are verified in `finish`, so only their requests may be
  // combined with later ones.
  change.isFinal = !change.isRequested || !crossings.contains(source);
  changes.insert({value, std::move(change)});
  return std::nullopt;
}

Objection Propagation::request(Value value, ChannelAffine affine,
                               bool isDeferred, Operation *source) {
  return assign(value, {std::move(affine), isDeferred, /*isRequested=*/true},
                source);
}

Outcome<ChannelAffine> Propagation::get(Value value, bool asDeferred,
                                        Operation *op) {
  auto *known = changes.find(value);
  if (known == changes.end())
    return ChannelAffine();
  const Change &change = known->second;
  if (change.isDeferred == asDeferred)
    return change.affine;
  // A deferred shift costs no precision, since the new value is the one without
  // the shift.
  ChannelAffine risk =
      change.isDeferred ? change.affine.withoutShift() : change.affine;
  if (Objection objection =
          checkUndoable(risk, getElementTypeOrSelf(value), op))
    return *objection;
  return change.affine.inverse();
}

Outcome<Affines> Propagation::getAll(ValueRange values, bool asDeferred,
                                     Operation *op) {
  Affines all;
  for (Value value : values) {
    Outcome<ChannelAffine> affine = get(value, asDeferred, op);
    if (!affine)
      return affine.getRefusal();
    all.push_back(std::move(*affine));
  }
  return all;
}

/// Whether to do the algebra at `op` on deferred changes. It holds for either
/// form, as long as all operands and results use the same.
bool Propagation::isAnyDeferred(Operation *op) const {
  auto isDeferred = [&](Value value) {
    const auto *known = changes.find(value);
    return known != changes.end() && known->second.isDeferred;
  };
  return llvm::any_of(op->getOperands(), isDeferred) ||
         llvm::any_of(op->getResults(), isDeferred);
}

static SmallVector<unsigned> getDataOperands(FoldEngine &engine,
                                             Operation *op) {
  if (const Outcome<PendingLinear> &linear = engine.getLinear(op)) {
    const LinearForm &form = linear->getForm();
    if (form.addendOperand)
      return {form.inputOperand, *form.addendOperand};
    return {form.inputOperand};
  }
  if (const Outcome<PendingAffine> &affine = engine.getAffine(op);
      affine && !affine->isSumOfInput)
    return {affine->original.inputOperand};
  const Crossing &crossing = *engine.getCrossing(op);
  return crossing.kind == Kind::ShapeOnly
             ? llvm::to_vector(llvm::seq(op->getNumOperands()))
             : crossing.operands;
}

/// Checks that changed values reach `op` only as data, not as parameters.
Objection Propagation::checkUses(Operation *op) {
  SmallVector<unsigned> dataOperands = getDataOperands(engine, op);
  if (op->getNumOperands() == dataOperands.size())
    return std::nullopt;
  for (OpOperand &use : op->getOpOperands())
    if (changes.contains(use.get()) && readsData(use) &&
        !llvm::is_contained(dataOperands, use.getOperandNumber()))
      return Refusal("{op} takes the changed value as a parameter", op);
  return std::nullopt;
}

/// If another op asked `value` to change, checks that `user` is allowed and
/// able to compensate.
Objection Propagation::checkOtherUser(Value value, Operation *user) {
  auto *known = changes.find(value);
  if (known == changes.end() || !known->second.isRequested ||
      known->second.source == user)
    return std::nullopt;
  if (search.reach != Reach::Shared)
    return Refusal("the value that would change is also read by {op}", user);
  plan.otherUser = user;
  shared.try_emplace(value, user);

  Outcome<ChannelAffine> change = get(value, /*asDeferred=*/false, user);
  if (!change)
    return change.getRefusal();
  return checkUndoable(*change, getElementTypeOrSelf(value), user);
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

/// The reason why the propagation stops at `op`, which can neither absorb the
/// change nor pass it on.
Refusal Propagation::refuseUnknown(Operation *op, bool isBackward) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return Refusal("the result of {op} is returned, so it cannot change",
                   current.getDefiningOp());
  if (!isBackward && changes[current].isRequested)
    return Refusal(
        Twine("the value that would change is also read by {op}") +
            (search.reach == Reach::Shared ? ", which cannot undo that" : ""),
        op);
  if (isa<LinearOpInterface>(op) && !engine.getLinear(op))
    return engine.getLinear(op).getRefusal();
  if (engine.getCrossing(op))
    return Refusal("the input comes from {op}, which has no weights", op);
  return isa<AffineOpInterface>(op) && !isa<CrossableOpInterface>(op)
             ? engine.getAffine(op).getRefusal()
             : engine.getCrossing(op).getRefusal();
}

Objection Propagation::visit(Operation *op, bool isBackward) {
  if (!isBackward && op->getNumOperands() > maxFanOut &&
      !visitedBackward.contains(op)) {
    if (!returned.contains(op))
      return Refusal(
          "{op} has more operands than the limit of " + Twine(maxFanOut), op);
    current = returned[op];
    return refuseUnknown(op, isBackward);
  }
  for (Value value :
       isBackward ? ValueRange(op->getResults()) : op->getOperands()) {
    if (auto *known = changes.find(value); known != changes.end()) {
      known->second.isFinal = true;
      current = value;
    }
  }
  if (op == plan.removedOp)
    return Refusal("the change would come back to {op} by another path", op);
  Objection objection = engine.getLinear(op)   ? visitLinear(op, isBackward)
                        : engine.getAffine(op) ? visitAffine(op, isBackward)
                        : engine.getCrossing(op)
                            ? visitCrossing(op, isBackward)
                            : refuseUnknown(op, isBackward);
  // This check comes last, because a value that `op` has just asked to change
  // may also be one of its parameters.
  return objection ? objection : checkUses(op);
}

Objection Propagation::walk() {
  for (;; ++visited) {
    Operation *producer = producers.pop();
    Operation *op = producer ? producer : users.pop();
    if (!op)
      return std::nullopt;
    search.exceededBudget = visited >= search.budget;
    if (search.exceededBudget)
      return refuseLongSearch();
    if (Objection objection = visit(op, /*isBackward=*/producer))
      return objection;
  }
}

/// Checks that no offset swamps a shared value whose estimated magnitude is
/// small. The estimate reads weights, so this runs only after the walk has
/// succeeded.
Objection Propagation::checkSharedMagnitudes() {
  // The estimate is rough, so only a magnitude well below 1 tightens the bound.
  constexpr double safetyFactor = 8;
  for (auto [value, user] : shared) {
    current = value;
    ChannelAffine change = *get(value, /*asDeferred=*/false, user);
    // Shortcut: without a shift there is no offset.
    if (!change.hasShift())
      continue;
    double size =
        std::min(safetyFactor * estimateMagnitude(engine, value), 1.0);
    if (Objection objection = checkUndoable(change, getElementTypeOrSelf(value),
                                            user, {{}, {size}, {0}}))
      return objection;
  }
  return std::nullopt;
}

/// Verifies the proposed changes, and adds the new parameters to the plan.
Objection Propagation::finish() {
  for (Operation *op : crossings)
    if (Objection objection = verifyCrossing(op))
      return objection;
  for (Operation *op : linears)
    if (Objection objection = finishLinear(op))
      return objection;
  if (Objection objection = checkSharedMagnitudes())
    return objection;
  for (Operation *op : llvm::make_first_range(affines))
    if (Objection objection = finishAffine(op))
      return objection;
  noteErrors();
  llvm::append_range(plan.values, llvm::make_first_range(changes));
  return std::nullopt;
}

/// Caches a failure for each value on the path that led to it.
void Propagation::rememberBlocked(const Refusal &refusal) {
  // The cache ignores the actual scales and shifts, so it can stop a search
  // that would succeed. Short walks are cheap to repeat, and are not cached.
  constexpr int64_t shortWalk = 48;
  if (search.exceededBudget ||
      (visited <= shortWalk && !metBlockedValue && !metWideValue))
    return;
  DenseSet<Value> failed;
  auto block = [&](Value value) {
    failed.insert(value);
    search.blocked.try_emplace({value, classify(changes[value], search.reach)},
                               refusal);
  };
  for (Value value = current; value; value = changes[value].cause)
    block(value);
  if (!current)
    return;
  // All operands of a sum need the same scale, so a like change anywhere along
  // a chain of sums would fail at the same op.
  const ChannelAffine &failedChange = changes[current].affine;
  for (Operation *op : crossings) {
    auto *known = changes.find(op->getResult(0));
    if (engine.getCrossing(op)->kind == Kind::Sum && known != changes.end() &&
        known->second.affine.hasScale() >= failedChange.hasScale() &&
        known->second.affine.hasShift() >= failedChange.hasShift())
      block(known->first);
  }
  // A ReLU or a pool passes any change of its operand on to its result. So a
  // search that starts further up such a chain would end at the same op.
  for (Operation *op : crossings) {
    const Crossing &crossing = *engine.getCrossing(op);
    Value operand = op->getOperand(crossing.operands[0]);
    if (llvm::is_contained({Kind::ChannelWise, Kind::Transpose, Kind::Reshape},
                           crossing.kind) &&
        failed.contains(op->getResult(0)) && changes.contains(operand))
      block(operand);
  }
}

Objection Propagation::run(Value start, const ChannelAffine &affine,
                           bool isForward) {
  Objection objection = assign(
      start, {affine, /*isDeferred=*/isForward, /*isRequested=*/!isForward},
      plan.removedOp);
  objection = objection ? objection : walk();
  objection = objection ? objection : finish();
  if (objection)
    rememberBlocked(*objection);
  return objection;
}
