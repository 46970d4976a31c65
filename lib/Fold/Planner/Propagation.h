//===- Propagation.h - One affine on its way through the graph ------------===//
//
// A move gives each value that it touches one change. Changes are pulled toward
// producers, latest op first, and then pushed toward users, earliest op first,
// until each has reached an op that absorbs it.
//
// The walk only proposes. At the end, every op that was crossed must turn the
// changes on its operands into exactly those on its results.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_PROPAGATION_H
#define NN_LIB_FOLD_PLANNER_PROPAGATION_H

#include "Fold/Planner/Plan.h"
#include "llvm/ADT/SetVector.h"

#include <queue>

namespace mlir::nn {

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
  Objection checkSharedMagnitudes();
  void rememberBlocked(const Refusal &refusal);

  Objection assign(Value value, Change change, Operation *source);
  Objection queueUsers(Value value, const Change &change, Operation *source);
  Objection request(Value value, ChannelAffine affine, bool isOwed,
                    Operation *source);
  Outcome<ChannelAffine> get(Value value, bool asOwed, Operation *op);
  Outcome<Affines> getAll(ValueRange values, bool asOwed, Operation *op);
  bool isAnyOwed(Operation *op) const;
  Objection checkUses(Operation *op);
  Objection checkOtherUser(Value value, Operation *user);

  Objection visitLinear(Operation *op, bool isPull);
  Objection finishLinear(Operation *op);
  Objection visitAffine(Operation *op, bool isPull);
  Objection visitCrossing(Operation *op, bool isPull);
  Objection pullCrossing(Operation *op, const Crossing &crossing);
  Objection pushCrossing(Operation *op, const Crossing &crossing);
  Objection completeOperands(Operation *op, const Crossing &crossing,
                             bool isPull);
  static Refusal refuseConflict(Operation *op);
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
  /// The changed values that another op must undo, each with one such op.
  llvm::MapVector<Value, Operation *> shared;
  /// The changed value that led to the op being visited.
  Value current;
  int64_t visited = 0, queued = 0;
  bool metBlockedValue = false, metWideValue = false;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_PROPAGATION_H
