//===- Propagation.h - Follows one affine through the graph ---------------===//
//
// A propagation assigns a `Change` to each value that would hold other numbers.
// To remove %3 backward, it asks that %2 become s * %2 + t:
//
//   %0 = nn.conv %x, %v           becomes s * %0 + t: absorbed by the weights
//   %1 = nn.conv %y, %w           becomes s * %1:     absorbed by the weights
//   %2 = nn.add %0, %1            becomes s * %2 + t
//   %3 = nn.batch_norm %2 ...     is removed
//   %4 = nn.conv %1, %u           must divide its input by s
//
// It is a worklist algorithm with two queues:
//
// 1. Backward, latest op first. The producer of a value that was asked to
// change
//    absorbs the change, or asks its own operands.
// 2. Forward, earliest op first. Each other user of a changed value compensates
//    in its parameters, or passes the change on to its results.
//
// These steps may guess, as when they pick the operand of a sum that takes the
// shift. So a last step verifies that each crossed op turns the changes on its
// operands into exactly those on its results. A bad guess can only miss a fold.
//
// Propagation.cpp has the worklist, PropagationRules.cpp what happens at each
// kind of op, and PropagationErrors.cpp what is rounded anew.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_PROPAGATION_H
#define NN_LIB_FOLD_PLANNER_PROPAGATION_H

#include "Fold/Algebra/Cancellation.h"
#include "Fold/Planner/OpQueue.h"
#include "Fold/Planner/Plan.h"
#include "Fold/Planner/RoundingErrors.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nn {

/// How a value after the fold differs from the value before. A scale of zero
/// has no inverse, so a change is stored in the direction in which it arose.
struct Change {
  /// new = affine(old), or, if the change is deferred, old = affine(new): the
  /// users of the value have yet to apply the affine.
  ChannelAffine affine;
  bool isDeferred = false;
  /// True if a user of the value asked for the change, and false if it is the
  /// consequence of a change further up.
  bool isRequested = false;
  /// Whether an op has acted on the change. Until then, requests for different
  /// channels can be combined.
  bool isFinal = false;
  /// The changed value that led to this one, and the op between the two.
  Value cause;
  Operation *source = nullptr;
  /// The largest factor by which the affine ops that stay will multiply the new
  /// value, on its way to where the propagation started.
  double gain = 1;
};

class Propagation {
public:
  /// `sensitivity` is that of the value where the propagation starts. What it
  /// rounds anew is added to `errors`.
  Propagation(PlanSearch &search, Plan &plan, RoundingErrors &errors,
              Sensitivity sensitivity)
      : search(search), engine(search.engine), plan(plan), errors(errors),
        sensitivity(sensitivity) {}

  /// Adds to the plan what it takes for `affine` to be applied to `start`: by
  /// its users if `isForward`, and otherwise by the ops that compute it.
  Objection run(Value start, const ChannelAffine &affine, bool isForward);

private:
  Objection walk();
  Objection visit(Operation *op, bool isBackward);
  Objection finish();
  Objection checkSharedMagnitudes();
  void rememberBlocked(const Refusal &refusal);

  /// Records a change that `source` proposes, and queues the ops that it
  /// affects.
  Objection assign(Value value, Change change, Operation *source);
  Objection queueUsers(Value value, const Change &change, Operation *source);
  /// Asks the producer of `value` for a change.
  Objection request(Value value, ChannelAffine affine, bool isDeferred,
                    Operation *source);
  /// The change of `value` in the deferred or the direct form, inverted if need
  /// be. A refusal blames `op`.
  Outcome<ChannelAffine> get(Value value, bool asDeferred, Operation *op);
  Outcome<Affines> getAll(ValueRange values, bool asDeferred, Operation *op);
  bool isAnyDeferred(Operation *op) const;
  Objection checkUses(Operation *op);
  Objection checkOtherUser(Value value, Operation *user);

  Objection visitLinear(Operation *op, bool isBackward);
  Objection finishLinear(Operation *op);
  Objection visitAffine(Operation *op, bool isBackward);
  Objection finishAffine(Operation *op);
  bool hasNewInput(Operation *op);
  std::optional<Sensitivity> getSensitivity(Value value) const;
  Objection visitCrossing(Operation *op, bool isBackward);
  Objection crossBackward(Operation *op, const Crossing &crossing);
  Objection crossForward(Operation *op, const Crossing &crossing);
  Objection completeOperands(Operation *op, const Crossing &crossing,
                             bool isBackward);
  static Refusal refuseConflict(Operation *op);
  Refusal refuseUnknown(Operation *op, bool isBackward);
  Objection verifyCrossing(Operation *op);

  void noteErrors();
  ChannelAffine getEntering(Operation *op, unsigned operand);
  void noteLinearErrors(Operation *op);
  void noteAffineErrors(Operation *op);
  void noteNewTerms(Value value, const ChannelAffine &terms,
                    ShiftHolder holder);

  PlanSearch &search;
  FoldEngine &engine;
  Plan &plan;
  RoundingErrors &errors;
  Sensitivity sensitivity;
  llvm::MapVector<Value, Change> changes;
  /// The ops to visit backward, and those to visit forward.
  OpQueue producers, users;
  /// The layers reached, and the ops crossed.
  llvm::SetVector<Operation *> linears, crossings;
  /// The affine ops reached, and what each will apply.
  llvm::MapVector<Operation *, PendingAffine> affines;
  /// The crossed ops that were visited backward.
  DenseSet<Operation *> visitedBackward;
  /// The changed values that another op must undo, each with one such op.
  llvm::MapVector<Value, Operation *> shared;
  /// For each terminator reached, a changed value that it takes.
  DenseMap<Operation *, Value> returned;
  /// The changed value that led to the op being visited.
  Value current;
  int64_t visited = 0, queued = 0;
  /// Whether the walk hit a cached failure, or a value with very many users.
  bool metBlockedValue = false, metWideValue = false;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_PROPAGATION_H
