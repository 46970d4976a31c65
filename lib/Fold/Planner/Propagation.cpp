//===- Propagation.cpp - The changes of a move, and the order of its walk -===//

#include "Fold/Planner/Propagation.h"
#include "Fold/Algebra/Accuracy.h"
#include "Fold/Planner/Magnitude.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

/// Past this many users of a value or operands of an op, looking at all of them
/// for each one would take quadratic time.
static constexpr int64_t maxFan = 256;

static Refusal refuseLongSearch() {
  return Refusal("the search was cut short");
}

Refusal Move::refuseConflict(Operation *op) {
  return Refusal("paths that meet at {op} would need different changes", op);
}

/// The properties of a change that decide what it can cross.
static unsigned classify(const Change &change, Reach reach) {
  bool isPositive = *llvm::min_element(change.affine.getScale()) > 0;
  return change.affine.hasScale() | change.affine.hasShift() << 1 |
         isPositive << 2 | change.isRequested << 3 | change.isOwed << 4 |
         unsigned(reach) << 5;
}

//===----------------------------------------------------------------------===//
// Changes
//===----------------------------------------------------------------------===//

Objection Move::queueUsers(Value value, const Change &change,
                           Operation *source) {
  int64_t count = 0;
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    if (user == source || !readsData(use))
      continue;
    // Shortcut: the visit to any other user would refuse.
    if (++count > maxFan && change.isRequested &&
        search.reach == Reach::Adjacent)
      return Refusal("the value that would change is also read by {op}", user);
    // Shortcut: visiting these would use up the budget, and a larger follows.
    if (++queued - maxFan > search.budget) {
      search.ranOut = true;
      return refuseLongSearch();
    }
    users.push(user, -engine.getPosition(user));
  }
  metWideValue |= count > maxFan;
  return std::nullopt;
}

/// `source` is the op that proposes the change.
Objection Move::assign(Value value, Change change, Operation *source) {
  if (change.affine.isIdentity())
    return std::nullopt;
  if (Objection objection = checkFinite(change.affine, source))
    return objection;
  if (auto *known = changes.find(value); known != changes.end()) {
    // Slices ask for different channels of one value. Whatever else disagrees
    // is found out at the end.
    Change &old = known->second;
    std::optional<ChannelAffine> both = overlay(old.affine, change.affine);
    if (!old.isSettled && both && old.isOwed == change.isOwed)
      old.affine = *both;
    return std::nullopt;
  }
  auto blocked = search.blocked.find({value, classify(change, search.reach)});
  if (blocked != search.blocked.end() &&
      blocked->second.blocker != plan.victim) {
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
  // Only crossings are checked at the end, so only their requests may mix.
  change.isSettled = !change.isRequested || !crossings.contains(source);
  changes.insert({value, std::move(change)});
  return std::nullopt;
}

Objection Move::request(Value value, ChannelAffine affine, bool isOwed,
                        Operation *source) {
  return assign(value, {std::move(affine), isOwed, /*isRequested=*/true},
                source);
}

/// The change of `value` in the direction that `op` needs.
Outcome<ChannelAffine> Move::get(Value value, bool asOwed, Operation *op) {
  auto *known = changes.find(value);
  if (known == changes.end())
    return ChannelAffine();
  const Change &change = known->second;
  if (change.isOwed == asOwed)
    return change.affine;
  // An owed shift is no offset: the new value is the one without it.
  ChannelAffine risk =
      change.isOwed ? change.affine.withoutShift() : change.affine;
  if (Objection objection =
          checkUndoable(risk, getElementTypeOrSelf(value), op))
    return *objection;
  return change.affine.inverse();
}

Outcome<Affines> Move::getAll(ValueRange values, bool asOwed, Operation *op) {
  Affines all;
  for (Value value : values) {
    Outcome<ChannelAffine> affine = get(value, asOwed, op);
    if (!affine)
      return affine.getRefusal();
    all.push_back(std::move(*affine));
  }
  return all;
}

/// The direction in which a crossing does its algebra, which suits either.
bool Move::isAnyOwed(Operation *op) const {
  auto isOwed = [&](Value value) {
    const auto *known = changes.find(value);
    return known != changes.end() && known->second.isOwed;
  };
  return llvm::any_of(op->getOperands(), isOwed) ||
         llvm::any_of(op->getResults(), isOwed);
}

static SmallVector<unsigned> getDataOperands(FoldEngine &engine,
                                             Operation *op) {
  if (const Outcome<PendingLinear> &linear = engine.getLinear(op)) {
    const LinearForm &form = linear->getForm();
    if (form.addendOperand)
      return {form.inputOperand, *form.addendOperand};
    return {form.inputOperand};
  }
  if (const Outcome<PendingAffine> &affine = engine.getAffine(op))
    return {affine->original.inputOperand};
  const Crossing &crossing = *engine.getCrossing(op);
  return crossing.kind == Kind::ShapeOnly
             ? llvm::to_vector(llvm::seq(op->getNumOperands()))
             : crossing.operands;
}

/// Checks that changed values reach `op` only as data, not as parameters.
Objection Move::checkUses(Operation *op) {
  SmallVector<unsigned> dataOperands = getDataOperands(engine, op);
  if (op->getNumOperands() == dataOperands.size())
    return std::nullopt;
  for (OpOperand &use : op->getOpOperands())
    if (changes.contains(use.get()) && readsData(use) &&
        !llvm::is_contained(dataOperands, use.getOperandNumber()))
      return Refusal("{op} takes the changed value as a parameter", op);
  return std::nullopt;
}

/// Checks that `user` may undo what another op asked of `value`.
Objection Move::checkOtherUser(Value value, Operation *user) {
  auto *known = changes.find(value);
  if (known == changes.end() || !known->second.isRequested ||
      known->second.source == user)
    return std::nullopt;
  if (search.reach != Reach::Shared)
    return Refusal("the value that would change is also read by {op}", user);
  plan.otherUser = user;
  shared.try_emplace(value, user);

  Outcome<ChannelAffine> change = get(value, /*asOwed=*/false, user);
  if (!change)
    return change.getRefusal();
  return checkUndoable(*change, getElementTypeOrSelf(value), user);
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

/// Why the move ends at `op`, which plays no role that the move may use.
Refusal Move::refuseUnknown(Operation *op, bool isPull) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return Refusal("the result of {op} is returned, so it cannot change",
                   current.getDefiningOp());
  if (!isPull && changes[current].isRequested)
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

Objection Move::visit(Operation *op, bool isPull) {
  if (!isPull && op->getNumOperands() > maxFan && !pulled.contains(op) &&
      !op->hasTrait<OpTrait::IsTerminator>())
    return Refusal("{op} has more operands than the limit of " + Twine(maxFan),
                   op);
  for (Value value :
       isPull ? ValueRange(op->getResults()) : op->getOperands()) {
    if (auto *known = changes.find(value); known != changes.end()) {
      known->second.isSettled = true;
      current = value;
    }
  }
  if (op == plan.victim)
    return Refusal("the change would come back to {op} by another path", op);
  Objection objection = engine.getLinear(op)     ? visitLinear(op, isPull)
                        : engine.getAffine(op)   ? visitAffine(op, isPull)
                        : engine.getCrossing(op) ? visitCrossing(op, isPull)
                                                 : refuseUnknown(op, isPull);
  // Last, since what `op` has just asked for may be one of its parameters too.
  return objection ? objection : checkUses(op);
}

Objection Move::walk() {
  for (;; ++visited) {
    Operation *producer = producers.pop();
    Operation *op = producer ? producer : users.pop();
    if (!op)
      return std::nullopt;
    search.ranOut = visited >= search.budget;
    if (search.ranOut)
      return refuseLongSearch();
    if (Objection objection = visit(op, /*isPull=*/producer))
      return objection;
  }
}

/// Checks that no offset drowns a shared value that its parameters show to be
/// small. This reads weights, so it waits until the walk has succeeded.
Objection Move::checkSharedMagnitudes() {
  // The guess is rough, so only what is well below 1 counts.
  constexpr double doubt = 8;
  for (auto [value, user] : shared) {
    current = value;
    ChannelAffine change = *get(value, /*asOwed=*/false, user);
    // Shortcut: without a shift there is no offset.
    if (!change.hasShift())
      continue;
    double size = std::min(doubt * guessMagnitude(engine, value), 1.0);
    if (Objection objection = checkUndoable(change, getElementTypeOrSelf(value),
                                            user, {{}, {size}, {0}}))
      return objection;
  }
  return std::nullopt;
}

Objection Move::finish() {
  for (Operation *op : crossings)
    if (Objection objection = verifyCrossing(op))
      return objection;
  for (Operation *op : linears)
    if (Objection objection = finishLinear(op))
      return objection;
  if (Objection objection = checkSharedMagnitudes())
    return objection;
  for (auto &[op, affine] : affines)
    plan.affines[op] = affine;
  llvm::append_range(plan.values, changes.keys());
  return std::nullopt;
}

void Move::rememberBlocked(const Refusal &refusal) {
  // The memory ignores the actual numbers, so short walks are simply repeated.
  constexpr int64_t shortWalk = 48;
  if (search.ranOut ||
      (visited <= shortWalk && !metBlockedValue && !metWideValue))
    return;
  auto block = [&](Value value) {
    search.blocked.try_emplace({value, classify(changes[value], search.reach)},
                               refusal);
  };
  for (Value value = current; value; value = changes[value].cause)
    block(value);
  if (!current)
    return;
  // Sums tie their values together, so a change anywhere along a running sum
  // ends up at the same place.
  const ChannelAffine &culprit = changes[current].affine;
  for (Operation *op : crossings) {
    auto *known = changes.find(op->getResult(0));
    if (engine.getCrossing(op)->kind == Kind::Sum && known != changes.end() &&
        known->second.affine.hasScale() >= culprit.hasScale() &&
        known->second.affine.hasShift() >= culprit.hasShift())
      block(known->first);
  }
}

Objection Move::run(Value start, const ChannelAffine &affine, bool isForward) {
  Objection objection =
      assign(start, {affine, /*isOwed=*/isForward, /*isRequested=*/!isForward},
             plan.victim);
  objection = objection ? objection : walk();
  objection = objection ? objection : finish();
  if (objection)
    rememberBlocked(*objection);
  return objection;
}

Objection nn::moveAffine(PlanSearch &search, Plan &plan, Value start,
                         const ChannelAffine &affine, bool isForward) {
  return Move(search, plan).run(start, affine, isForward);
}
