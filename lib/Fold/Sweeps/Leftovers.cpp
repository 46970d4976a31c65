//===- Leftovers.cpp - Explains why ops were not folded -------------------===//
//
// Finds the batch norms, scales, sums of branches and moves of data that are
// left, and plans their folds once more without applying them. The refusals are
// the reasons. They thus describe the graph that the user gets, not some
// intermediate one.
//
// A host's batch norm is a chain of arithmetic, whose steps need not be
// affines: their parameters may be unknown, or they may convert the data. Each
// chain that scales and shifts its channels is listed once.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"
#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

using Leftover = FoldReport::Leftover;

static std::optional<Leftover::Kind> classify(FoldEngine &engine,
                                              Operation *op) {
  if (engine.getHooks().isBatchNorm(op))
    return Leftover::Kind::BatchNorm;
  if (!isa<AffineOpInterface>(op))
    return std::nullopt;
  const Outcome<PendingAffine> &pending = engine.getAffine(op);
  if (pending && pending->original.isBatchNorm)
    return Leftover::Kind::BatchNorm;
  if (!pending || !pending->affine.hasScale() || !op->hasOneUse())
    return std::nullopt;
  const Outcome<PendingAffine> &next = engine.getAffine(*op->user_begin());
  if (next && next->affine.hasShift() && !next->affine.hasScale())
    return Leftover::Kind::MulAdd;
  return std::nullopt;
}

/// Whether `op` is a scale in one of the places where a fold is expected even
/// without a shift.
static bool isNotableScale(FoldEngine &engine, Operation *op) {
  if (!isa<AffineOpInterface>(op) || op->use_empty() || !engine.getAffine(op))
    return false;
  const PendingAffine &pending = *engine.getAffine(op);
  auto contracts = [&](Operation *other) {
    return other && engine.getCrossing(other) &&
           isContraction(*engine.getCrossing(other));
  };
  auto hasOnlyScales = [&](Operation *other) {
    if (!other || !engine.getLinear(other))
      return false;
    const PendingLinear &linear = *engine.getLinear(other);
    return linear.isQuantized() || !linear.getForm().whyNoInputChange.empty();
  };
  Operation *producer =
      op->getOperand(pending.original.inputOperand).getDefiningOp();
  // The body of a reduction may compute on tensors of rank 0.
  return pending.affine.hasScale() && !getShape(op->getResult(0)).empty() &&
         (pending.isSumOfInput || contracts(producer) ||
          contracts(*op->user_begin()) || hasOnlyScales(producer));
}

using Steps = llvm::MapVector<Operation *, ChannelArithmetic>;

/// The step that continues the chain after `op`, if any.
static Operation *findNextStep(const Steps &steps, Operation *op) {
  Value result = op->getResult(0);
  auto uses = llvm::make_filter_range(result.getUses(), readsData);
  if (!llvm::hasSingleElement(uses))
    return nullptr;
  const auto *next = steps.find(uses.begin()->getOwner());
  return next != steps.end() && next->second.data == result ? next->first
                                                            : nullptr;
}

/// The batch norms that are chains, and that `classify` does not see. Each is
/// named by its first scale, and has a reason if some step is no affine.
static DenseMap<Operation *, Objection> findChains(FoldEngine &engine,
                                                   ArrayRef<Operation *> ops) {
  ConstantEvaluator constants;
  Steps steps;
  for (Operation *op : ops)
    if (auto step = engine.getHooks().readChannelArithmetic(op, constants))
      steps.insert({op, std::move(*step)});

  DenseMap<Operation *, Objection> chains;
  DenseSet<Operation *> visited;
  for (Operation *first : llvm::make_first_range(steps)) {
    Operation *scale = nullptr;
    Objection reason;
    bool shifts = false, isPerChannel = false, isListed = false;
    for (Operation *op = first; op && visited.insert(op).second;
         op = findNextStep(steps, op)) {
      const ChannelArithmetic &step = steps.find(op)->second;
      scale = !scale && step.scales ? op : scale;
      shifts |= step.shifts;
      isPerChannel |= step.isPerChannel;
      isListed |= classify(engine, op).has_value();
      if (!reason && !engine.getAffine(op))
        reason = step.whyUnknown.value_or(engine.getAffine(op).getRefusal());
    }
    if (scale && shifts && isPerChannel && !isListed)
      chains[scale] = reason;
  }
  return chains;
}

std::vector<Leftover> nn::findLeftovers(Operation *root,
                                        const FoldOptions &options,
                                        const DialectHooks &hooks) {
  IRRewriter unused(root->getContext());
  FoldEngine engine(unused, options, hooks);
  DenseMap<Operation *, Refusal> branches = explainBranches(engine, root);
  DenseMap<Operation *, Refusal> moves = explainMoves(engine, root);
  BlockedValues blocked;
  std::vector<Leftover> leftovers;
  // Last op first, as in the sweeps, so that cached failures keep the time
  // linear.
  std::vector<Operation *> ops = engine.listOps(root);
  DenseMap<Operation *, Objection> chains = findChains(engine, ops);
  for (Operation *op : llvm::reverse(ops)) {
    if (auto found = branches.find(op); found != branches.end())
      leftovers.push_back({Leftover::Kind::Branches, op, {found->second}});
    else if (std::optional<Leftover::Kind> kind = classify(engine, op))
      leftovers.push_back({*kind, op, explainAffine(engine, op, blocked)});
    else if (auto chain = chains.find(op); chain != chains.end())
      leftovers.push_back({Leftover::Kind::BatchNorm, op,
                           chain->second
                               ? SmallVector<Refusal, 2>{*chain->second}
                               : explainAffine(engine, op, blocked)});
    else if (auto move = moves.find(op); move != moves.end())
      leftovers.push_back({Leftover::Kind::Rearrangement, op, {move->second}});
    else if (isNotableScale(engine, op))
      leftovers.push_back(
          {Leftover::Kind::Scale, op, explainAffine(engine, op, blocked)});
  }
  std::reverse(leftovers.begin(), leftovers.end());
  return leftovers;
}
