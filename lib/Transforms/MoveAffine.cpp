//===- MoveAffine.cpp - Sends one affine through the graph ----------------===//
//
// A move gives each value that it touches one change. Changes are pulled toward
// producers, latest op first, and then pushed toward users, earliest op first,
// until each has reached an op that absorbs it.
//
// The walk only proposes. At the end, every op that was crossed must turn the
// changes on its operands into exactly those on its results.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Accuracy.h"
#include "Transforms/Donors.h"
#include "Transforms/Plan.h"
#include "mlir/IR/TypeUtilities.h"

#include <queue>

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

namespace {
/// How a value differs from what it was. A scale of zero has no inverse, so the
/// change is kept in the direction in which it arose.
struct Change {
  /// old = affine(new) if `isOwed`: the users owe it. Else new = affine(old).
  ChannelAffine affine;
  bool isOwed = false;
  /// Whether a user asked for it, as opposed to the producer passing it on.
  bool isRequested = false;
  /// Whether the producer has seen it, after which it is final.
  bool isSettled = false;
  /// The value that it came from, and the op between the two.
  Value cause;
  Operation *source = nullptr;
};

/// Ops by position. Each is queued at most once at a time.
class OpQueue {
public:
  void push(Operation *op, int64_t priority) {
    if (queued.insert(op).second)
      heap.emplace(priority, -int64_t(pushed++), op);
  }
  Operation *pop() {
    if (heap.empty())
      return nullptr;
    Operation *op = std::get<Operation *>(heap.top());
    heap.pop();
    queued.erase(op);
    return op;
  }

private:
  std::priority_queue<std::tuple<int64_t, int64_t, Operation *>> heap;
  DenseSet<Operation *> queued;
  size_t pushed = 0;
};

class Move {
public:
  Move(PlanSearch &search, Plan &plan)
      : search(search), engine(search.engine), plan(plan) {}

  Objection run(Value start, const ChannelAffine &affine, bool isForward);

private:
  Objection walk();
  Objection visit(Operation *op, bool isPull);
  Objection finish();
  void rememberBlocked(const Refusal &refusal);

  Objection assign(Value value, Change change, Operation *source);
  Objection request(Value value, ChannelAffine affine, bool isOwed,
                    Operation *source);
  Outcome<ChannelAffine> get(Value value, bool asOwed, Operation *op);
  Outcome<Affines> getAll(ValueRange values, bool asOwed, Operation *op);
  bool isAnyOwed(Operation *op) const;
  Objection checkUses(Operation *op, ArrayRef<unsigned> dataOperands);
  Objection noteOtherUser(Value value, Operation *user);

  Objection visitLinear(Operation *op, bool isPull);
  Objection finishLinear(Operation *op);
  Objection visitAffine(Operation *op, bool isPull);
  Objection visitCrossing(Operation *op, bool isPull);
  Objection pullCrossing(Operation *op, const Crossing &crossing);
  Objection pushCrossing(Operation *op, const Crossing &crossing);
  Objection completeOperands(Operation *op, const Crossing &crossing,
                             bool isPull);
  Refusal refuseUnknown(Operation *op, bool isPull);
  Objection verifyCrossing(Operation *op);

  PlanSearch &search;
  FoldEngine &engine;
  Plan &plan;
  llvm::MapVector<Value, Change> changes;
  OpQueue producers, users;
  llvm::SetVector<Operation *> linears, crossings;
  /// The affine ops reached, and what each will apply.
  llvm::MapVector<Operation *, ChannelAffine> affines;
  DenseSet<Operation *> pulled;
  /// The changed value that led to the op being visited.
  Value current;
  int64_t visited = 0;
  bool metBlockedValue = false;
};
} // namespace

static Refusal refuseConflict(Operation *op) {
  return Refusal("paths that meet at {op} would need different changes", op);
}

static SmallVector<Value> getData(Operation *op, const Crossing &crossing) {
  return llvm::map_to_vector(crossing.operands,
                             [&](unsigned i) { return op->getOperand(i); });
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
  for (OpOperand &use : value.getUses())
    if (Operation *user = use.getOwner(); user != source && readsData(use))
      users.push(user, -engine.getPosition(user));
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

/// Checks that changed values reach `op` only as data, not as parameters.
Objection Move::checkUses(Operation *op, ArrayRef<unsigned> dataOperands) {
  if (op->getNumOperands() == dataOperands.size())
    return std::nullopt;
  for (OpOperand &use : op->getOpOperands())
    if (changes.contains(use.get()) && readsData(use) &&
        !llvm::is_contained(dataOperands, use.getOperandNumber()))
      return Refusal("{op} takes the changed value as a parameter", op);
  return std::nullopt;
}

/// Checks that `user` may undo what another op asked of `value`.
Objection Move::noteOtherUser(Value value, Operation *user) {
  auto *known = changes.find(value);
  if (known == changes.end() || !known->second.isRequested ||
      known->second.source == user)
    return std::nullopt;
  if (search.reach != Reach::Shared)
    return Refusal("the value that would change is also read by {op}", user);
  plan.otherUser = user;

  Outcome<ChannelAffine> change = get(value, /*asOwed=*/false, user);
  if (!change)
    return change.getRefusal();
  return checkUndoable(*change, getElementTypeOrSelf(value), user);
}

//===----------------------------------------------------------------------===//
// Absorbers
//===----------------------------------------------------------------------===//

/// Makes the cheap checks early. The weights are read once all else holds.
Objection Move::visitLinear(Operation *op, bool isPull) {
  const PendingLinear &linear = *engine.getLinear(op);
  const LinearForm &form = linear.getForm();
  linears.insert(op);
  SmallVector<unsigned, 2> data{form.inputOperand};
  if (form.addendOperand)
    data.push_back(*form.addendOperand);
  if (Objection objection = checkUses(op, data))
    return objection;
  Value value = isPull ? op->getResult(0) : op->getOperand(form.inputOperand);
  if (!isPull)
    if (Objection objection = noteOtherUser(value, op))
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
  if (Objection objection = checkUses(op, form.inputOperand))
    return objection;
  if (Objection objection = noteOtherUser(input, op))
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
  if (Objection objection = checkNested(scale, shift, op))
    return objection;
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
  auto noteOperands = [&]() -> Objection {
    for (Value value : data)
      if (Objection objection = noteOtherUser(value, op))
        return objection;
    return std::nullopt;
  };
  if (crossing.kind != Kind::Slice)
    if (Objection objection = noteOperands())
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
      if (Objection objection = noteOperands())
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
  if (Objection objection = checkUses(op, crossing.operands))
    return objection;
  return isPull ? pullCrossing(op, crossing) : pushCrossing(op, crossing);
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
  // Without the scale that its users now owe, a result is that much larger.
  if (isOwed && (crossing.kind == Kind::Sum || crossing.kind == Kind::Product))
    return checkGrowth(wanted->front().withoutShift().inverse(),
                       getElementTypeOrSelf(op->getResult(0)), op);
  return std::nullopt;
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
  for (Value value :
       isPull ? ValueRange(op->getResults()) : op->getOperands()) {
    if (auto *known = changes.find(value); known != changes.end()) {
      known->second.isSettled = true;
      current = value;
    }
  }
  if (op == plan.victim)
    return Refusal("the change would come back to {op} by another path", op);
  if (engine.getLinear(op))
    return visitLinear(op, isPull);
  if (engine.getAffine(op))
    return visitAffine(op, isPull);
  if (engine.getCrossing(op))
    return visitCrossing(op, isPull);
  return refuseUnknown(op, isPull);
}

Objection Move::walk() {
  for (;; ++visited) {
    Operation *producer = producers.pop();
    Operation *op = producer ? producer : users.pop();
    if (!op)
      return std::nullopt;
    search.ranOut = visited >= search.budget;
    if (search.ranOut)
      return Refusal("the search was cut short");
    if (Objection objection = visit(op, /*isPull=*/producer))
      return objection;
  }
}

Objection Move::finish() {
  for (Operation *op : crossings)
    if (Objection objection = verifyCrossing(op))
      return objection;
  for (Operation *op : linears)
    if (Objection objection = finishLinear(op))
      return objection;
  for (auto &[op, affine] : affines)
    plan.affines[op] = affine;
  llvm::append_range(plan.values, changes.keys());
  return std::nullopt;
}

void Move::rememberBlocked(const Refusal &refusal) {
  // The memory ignores the actual numbers, so short walks are simply repeated.
  constexpr int64_t shortWalk = 48;
  if (search.ranOut || (visited <= shortWalk && !metBlockedValue))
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
