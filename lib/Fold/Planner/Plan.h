//===- Plan.h - The changes that remove one affine op ---------------------===//
//
// To remove an affine op, other ops must do its work:
//
//   %0 = nn.conv %x, %v                  %0 = nn.conv %x, %v', %b
//   %1 = nn.max_pool %0 ...       ->     %2 = nn.max_pool %0 ...
//   %2 = nn.batch_norm %1 ...
//
// A `Plan` lists the new parameters of those ops; here, of the convolution.
// `PlanSearch::find` splits the affine into a part that goes backward and a
// part that goes forward, and runs a `Propagation` for each. It changes no IR,
// so a plan is applied whole or not at all, and a failed search has a reason.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_PLAN_H
#define NN_LIB_FOLD_PLANNER_PLAN_H

#include "Fold/Algebra/Crossings.h"
#include "Fold/Engine/FoldEngine.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nn {

/// How far a plan may reach. Each level includes the one before.
enum class Reach {
  /// Back into the producer, past nothing but other affine ops.
  Adjacent,
  /// Across other ops, but never changing a value that has further users.
  Private,
  /// Also changing values with further users, which must then undo the change.
  Shared,
};

/// Which way the scale and the shift of the removed op go: back toward its
/// producers, or forward toward its users.
enum class Route {
  Back,
  Forward,
  ShiftBackScaleForward,
  ScaleBackShiftForward
};

/// A cache of failures: for a value and a kind of change, why a long search
/// through that value failed. A later search that gets there gives up with the
/// same reason. Without it, each batch norm on a residual chain would walk the
/// whole chain, in quadratic time.
using BlockedValues = DenseMap<std::pair<Value, unsigned>, Refusal>;

struct Plan {
  /// The affine op that the plan removes.
  Operation *removedOp;
  /// The new parameters of the ops that absorb it.
  llvm::MapVector<Operation *, PendingLinear> linears;
  llvm::MapVector<Operation *, PendingAffine> affines;
  /// The values that will hold other numbers.
  SmallVector<Value> values;
  /// If the plan changes a value with several users, one that must undo the
  /// change.
  Operation *otherUser = nullptr;
  /// The bytes that the new biases and affines add to the model.
  int64_t addedBytes = 0;

  void apply(FoldEngine &engine);
};

/// A search for a plan, and its limits.
struct PlanSearch {
  FoldEngine &engine;
  BlockedValues &blocked;
  Reach reach;
  /// The most ops to visit, and whether the last search failed for that reason.
  int64_t budget = INT64_MAX;
  bool exceededBudget = false;

  /// A plan that removes the affine op `removedOp` along `route`.
  Outcome<Plan> find(Operation *removedOp, Route route);
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_PLAN_H
