//===- PropagateAffines.cpp - An affine op goes into distant ops ----------===//
//
//   %0 = nn.conv %x, %v                %0 = nn.conv %x, %v'
//   %1 = nn.conv %x, %w          ->    %1 = nn.conv %x, %w'
//   %2 = nn.concat %0, %1              %3 = nn.concat %0, %1
//   %3 = nn.batch_norm %2 ...
//
// This file chooses among routes. A `Move` follows one.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

/// The shortest plan, within a small factor. On a residual chain one route can
/// end next door while another rescales the whole chain, for every batch norm.
static std::optional<Plan> findShortest(PlanSearch search, Operation *op,
                                        ArrayRef<Route> routes) {
  const ChannelAffine &affine = search.engine.getAffine(op)->affine;
  SmallVector<Route> open(routes);
  if (!affine.hasScale() || !affine.hasShift())
    llvm::erase_if(open, [](Route route) {
      return route != Route::Back && route != Route::Forward;
    });
  for (search.budget = 16; !open.empty(); search.budget *= 4) {
    for (Route route : std::exchange(open, {})) {
      if (Outcome<Plan> plan = search.find(op, route))
        return std::move(*plan);
      if (search.ranOut)
        open.push_back(route);
    }
  }
  return std::nullopt;
}

static constexpr Route allRoutes[] = {Route::Back, Route::Forward,
                                      Route::ScaleBackShiftForward,
                                      Route::ShiftBackScaleForward};

static bool propagate(PlanSearch search, Operation *op, ArrayRef<Route> routes,
                      FoldReport &report) {
  FoldEngine &engine = search.engine;
  // What a classic fold could do is left to it, even if it is turned off.
  if (planAdjacent(engine, op))
    return false;
  std::optional<Plan> plan = findShortest(search, op, routes);
  if (!plan)
    return false;
  ++report.applied[Fold::PropagateAffine];
  report.changedSharedValues += plan->otherUser != nullptr;
  Value input = op->getOperand(engine.getAffine(op)->original.inputOperand);
  plan->apply(engine);
  cancelRearrangements(engine, input);
  return true;
}

bool nn::propagateAffines(FoldEngine &engine, Operation *root, Reach reach,
                          FoldReport &report) {
  // Each op moves toward those that have not moved yet. In a chain they then
  // collect in one another, and the chain is walked once.
  BlockedValues blocked;
  PlanSearch search{engine, blocked, reach};
  ArrayRef<Route> routes = allRoutes;
  bool changed = false;
  std::vector<Operation *> ops = engine.listAffineOps(root);
  for (Operation *op : llvm::reverse(ops))
    changed |= propagate(search, op,
                         reach == Reach::Shared ? routes : routes.take_front(),
                         report);
  if (reach == Reach::Private)
    for (Operation *op : engine.listAffineOps(root))
      changed |= propagate(search, op, routes.drop_front(), report);
  return changed;
}

SmallVector<Refusal, 2> nn::explainAffine(FoldEngine &engine, Operation *op,
                                          BlockedValues &blocked) {
  if (const Outcome<PendingAffine> &affine = engine.getAffine(op); !affine)
    return {affine.getRefusal()};
  if (op->use_empty())
    return {Refusal("its result is unused")};
  Outcome<AdjacentPlan> adjacent = planAdjacent(engine, op);
  if (adjacent)
    return {engine.explainUndone(adjacent->fold)};
  if (!engine.isEnabled(Fold::PropagateAffine))
    return {adjacent.getRefusal()};

  PlanSearch search{engine, blocked, Reach::Shared};
  if (engine.getOptions().forQuantization)
    if (std::optional<Plan> plan = findShortest(search, op, allRoutes))
      return {Refusal("it would rescale a value that {op} also reads, which is "
                      "bad for quantization",
                      plan->otherUser)};
  SmallVector<Refusal, 2> reasons;
  for (Route route : {Route::Back, Route::Forward}) {
    Outcome<Plan> plan = search.find(op, route);
    // Only a long walk, which the folds cut short from memory, can get here.
    if (plan)
      return {Refusal("it lies on a long chain that stopped its neighbours")};
    const Refusal &refusal = plan.getRefusal();
    reasons.emplace_back((route == Route::Back ? "backward, " : "forward, ") +
                             refusal.reason,
                         refusal.blocker);
  }
  return reasons;
}
