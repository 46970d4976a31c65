//===- FoldAdjacent.cpp - Folds an affine op into its producer ------------===//
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.batch_norm %0 ...     ->     %1 = nn.conv %x, %w', %b'
//
// The affine op may also be arithmetic with a constant, and the producer may be
// another affine op. All pairs take the same backward plan, which crosses no
// other kind of op. The folds conv-bn, bn-scale, binary and bias-add are names
// for different pairs, so that each can be turned on and counted by itself.
//
// A host's front end writes a batch norm as a chain of arithmetic, often behind
// a transpose, and leaves out the steps that do nothing. So there conv-bn takes
// any affine that such a chain connects to a layer.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

static Fold classify(FoldEngine &engine, const Plan &plan) {
  auto isBatchNorm = [&](Operation *op) {
    return engine.getAffine(op)->original.isBatchNorm;
  };
  if (isBatchNorm(plan.removedOp))
    return plan.linears.empty() ? Fold::BnScale : Fold::ConvBn;
  if (llvm::any_of(llvm::make_first_range(plan.affines), isBatchNorm))
    return Fold::BnScale;
  return engine.getHooks().isBiasAdd(plan.removedOp) ? Fold::BiasAdd
                                                     : Fold::Binary;
}

/// Checks that the affine op `op` follows a layer, with nothing between them
/// but other affines and ops that move data. TOSA writes a grouped convolution
/// as a concat, and a transposed one may end in a slice.
static Objection checkFollowsLayer(FoldEngine &engine, Operation *op) {
  // The chain shrinks as it is folded, and the bound keeps the time linear.
  constexpr int longestChain = 16;
  unsigned operand = engine.getAffine(op)->original.inputOperand;
  for (int length = 0; length < longestChain; ++length) {
    Value input = op->getOperand(operand);
    if (!input.getDefiningOp())
      return Refusal("{op} reads an input of the graph, which cannot change",
                     op);
    op = input.getDefiningOp();
    if (engine.getLinear(op))
      return std::nullopt;
    if (const Outcome<PendingAffine> &affine = engine.getAffine(op);
        affine && affine->original.activation == FusedActivation::None) {
      operand = affine->original.inputOperand;
      continue;
    }
    const Outcome<Crossing> &crossing = engine.getCrossing(op);
    if (!crossing)
      return isa<LinearOpInterface>(op) ? engine.getLinear(op).getRefusal()
                                        : crossing.getRefusal();
    using Kind = Crossing::Kind;
    if (!llvm::is_contained(
            {Kind::Transpose, Kind::Reshape, Kind::Concat, Kind::Slice},
            crossing->kind))
      break;
    operand = crossing->operands[0];
  }
  return Refusal("the input comes from {op}, which has no weights", op);
}

/// Whether conv-bn must do the work of the folds that would otherwise take a
/// chain apart.
static bool foldsChains(FoldEngine &engine, Operation *op) {
  return engine.isEnabled(Fold::ConvBn) &&
         !(engine.isEnabled(Fold::Binary) &&
           engine.isEnabled(Fold::PropagateAffine)) &&
         engine.getHooks().spellsOutBatchNorms(op);
}

Outcome<AdjacentPlan> nn::planAdjacent(FoldEngine &engine, Operation *op) {
  BlockedValues blocked;
  if (foldsChains(engine, op)) {
    Objection objection = checkFollowsLayer(engine, op);
    Outcome<Plan> plan =
        objection
            ? *objection
            : PlanSearch{engine, blocked, Reach::Private}.find(op, Route::Back);
    if (plan)
      return AdjacentPlan{std::move(*plan), Fold::ConvBn};
    if (!engine.isEnabled(Fold::Binary) && !engine.isEnabled(Fold::BnScale))
      return plan.getRefusal();
  }
  Outcome<Plan> plan =
      PlanSearch{engine, blocked, Reach::Adjacent}.find(op, Route::Back);
  if (!plan)
    return plan.getRefusal();
  Fold fold = classify(engine, *plan);
  return AdjacentPlan{std::move(*plan), fold};
}

bool nn::foldAdjacentAffines(FoldEngine &engine, Operation *root,
                             FoldReport &report) {
  bool changed = false;
  for (Operation *op : engine.listAffineOps(root)) {
    Outcome<AdjacentPlan> found = planAdjacent(engine, op);
    if (!found || !engine.isEnabled(found->fold))
      continue;
    found->plan.apply(engine);
    ++report.applied[found->fold];
    changed = true;
  }
  return changed;
}
