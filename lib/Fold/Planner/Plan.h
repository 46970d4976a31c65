//===- Plan.h - Finds out whether an affine op can be removed -------------===//

#ifndef NN_LIB_FOLD_PLANNER_PLAN_H
#define NN_LIB_FOLD_PLANNER_PLAN_H

#include "Fold/Algebra/Crossings.h"
#include "Fold/Engine/FoldEngine.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nn {

/// How far a plan may reach. Each includes the one before.
enum class Reach {
  /// Back into the producer, past nothing but other affine ops.
  Adjacent,
  /// Across other ops, through values that only the plan reads.
  Private,
  /// Also through values whose other users must undo the change.
  Shared,
};

/// Where an op's scale and shift go. Two parts go one after the other.
enum class Route {
  Back,
  Forward,
  ShiftBackScaleForward,
  ScaleBackShiftForward
};

/// What stopped earlier, long plans at the values on their way. Without it,
/// every batch norm on a residual chain would walk the chain to the same end.
using BlockedValues = DenseMap<std::pair<Value, unsigned>, Refusal>;

/// The changes that remove one affine op, the victim. Making a plan changes
/// nothing, so that it is applied whole or not at all.
struct Plan {
  Operation *victim;
  llvm::MapVector<Operation *, PendingLinear> linears;
  llvm::MapVector<Operation *, ChannelAffine> affines;
  /// The values that will hold other numbers.
  SmallVector<Value> values;
  /// An op that has to undo a change which another one asked for, if any does.
  Operation *otherUser = nullptr;

  void apply(FoldEngine &engine);
};

/// A search for a plan, and its limits.
struct PlanSearch {
  FoldEngine &engine;
  BlockedValues &blocked;
  Reach reach;
  /// The most ops to visit. `ranOut` tells whether that ended the last search.
  int64_t budget = INT64_MAX;
  bool ranOut = false;

  /// `victim` must have an affine.
  Outcome<Plan> find(Operation *victim, Route route);
};

/// Adds to `plan` what it takes for `affine` to be applied to `start` by the
/// ops before it, or else by the ops after it.
Objection moveAffine(PlanSearch &search, Plan &plan, Value start,
                     const ChannelAffine &affine, bool isForward);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_PLAN_H
