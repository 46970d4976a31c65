//===- PropagateAffines.cpp - Folds an affine op into distant ops ---------===//
//
//   %0 = nn.conv %x, %v                  %0 = nn.conv %x, %v', %a
//   %1 = nn.conv %x, %w           ->     %1 = nn.conv %x, %w', %b
//   %2 = nn.concat %0, %1                %3 = nn.concat %0, %1
//   %3 = nn.batch_norm %2 ...
//
// For each affine op, this asks the planner for a plan along each `Route`, and
// applies the shortest. The order of the ops and of the routes keeps the time
// close to linear in the size of the graph.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

/// The shortest plan, within a small factor: all routes are tried under a
/// budget that grows until one succeeds. On a residual chain, one route may end
/// at the next op while another rescales the whole chain. Taking the long one
/// for every batch norm would be quadratic.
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
      if (search.exceededBudget)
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
  // An adjacent fold belongs to another sweep, even if the user turned it off.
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
  // Go backward from the last op, and forward from the first. In a chain of
  // affines, each is then absorbed by the next one to move, and the chain is
  // walked only once.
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
    return {engine.explainNotApplied(adjacent->fold)};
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
    // The sweep must have skipped this plan because of a cached failure.
    if (plan)
      return {Refusal("it lies on a long chain that stopped its neighbours")};
    const Refusal &refusal = plan.getRefusal();
    reasons.emplace_back((route == Route::Back ? "backward, " : "forward, ") +
                             refusal.reason,
                         refusal.blocker);
  }
  return reasons;
}
