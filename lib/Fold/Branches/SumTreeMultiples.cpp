//===- SumTreeMultiples.cpp - Adds up the multiples of one value ----------===//
//
//   %0 = nn.mul %x, %s
//   %1 = nn.add %x, %0            ->     %1 = nn.mul %x, %s'      // s' = 1 + s
//
// One of the affine ops that read the value takes over the whole sum, and may
// then move on like any other. A bare x + x is no tree: the engine takes it for
// an affine op.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Combine.h"
#include "Fold/Branches/SumTree.h"
#include "Fold/Planner/RoundingErrors.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

static Refusal refuseWithoutHolder(Operation *root) {
  return Refusal("no op before {op} can hold the sum of the scales and shifts",
                 root);
}

/// Checks that the op of `holder` can apply `affine`, and gives the bytes that
/// this adds.
static Outcome<int64_t> checkHolds(FoldEngine &engine, PendingAffine holder,
                                   const ChannelAffine &affine,
                                   Operation *root) {
  const AffineForm &form = holder.original;
  ChannelAffine::Axes axes = form.channelAxes;
  axes.append(form.affine.getAxes());
  if (!affine.variesOnlyAlong(axes) || (affine.hasShift() && !form.holdsShift))
    return refuseWithoutHolder(root);
  if (Objection objection =
          checkStorable(affine, form.parameterType, holder.op))
    return *objection;
  holder.affine = affine;
  int64_t bytes = holder.getWrittenBytes() - engine.getHeldBytes(holder.op);
  if (Objection objection = engine.getGrowthBudget().check(bytes, holder.op))
    return *objection;
  return bytes;
}

/// Merges all of `leaves` into one of them, `leaf`: into the affine op that
/// reads it, or else into a new multiplication. Or it changes nothing.
Objection SumTree::addMultiples(ArrayRef<Term> leaves, int leaf,
                                bool intoParent, bool dryRun) {
  Term target{intoParent ? nodes[leaf].parent : leaf, nullptr};
  SmallVector<Term> terms{target};
  // The scales add up as shifts do.
  ChannelAffine total;
  for (const Term &term : leaves) {
    const ChannelAffine &weight = nodes[term.node].weight;
    if (Objection objection = checkNested(total, weight, root))
      return objection;
    total = total.then({weight.getAxes(), {1}, weight.getScale().vec()});
    if (term.node != leaf)
      terms.push_back(term);
  }
  Outcome<Cut> cut = planCut(terms, target);
  if (!cut)
    return cut.getRefusal();

  Type type = getElementTypeOrSelf(nodes[0].value);
  RoundingErrors errors(engine);
  ChannelAffine affine(total.getAxes(), total.getShift().vec(), {0});
  SmallVector<int> shifted(cut->erased.begin(), cut->erased.end());
  shifted.push_back(target.node);
  for (int index : shifted) {
    const ChannelAffine &shift = nodes[index].shift;
    if (Objection objection = checkNested(affine, shift, root))
      return objection;
    affine = affine.then(shift);
    if (index == target.node || !shift.hasShift())
      continue;
    errors.addTerms(nodes[0].value, getShiftSizes(shift),
                    ShiftHolder::Elementwise);
    if (Objection objection =
            checkCancellation(shift, {}, ShiftHolder::Elementwise, type, root))
      return objection;
  }
  // The ops that stay above the target scale its result by `weight`.
  const ChannelAffine &weight = nodes[cut->top].weight;
  errors.addInexact(nodes[0].value);
  for (Objection objection :
       {checkNested(affine, weight, root), checkUndoable(weight, type, root),
        errors.check()})
    if (objection)
      return objection;
  affine = affine.then(weight.inverse());

  if (intoParent) {
    Operation *op = nodes[target.node].value.getDefiningOp();
    PendingAffine holder = *engine.getAffine(op);
    Outcome<int64_t> bytes = checkHolds(engine, holder, affine, root);
    if (!bytes || dryRun)
      return bytes ? Objection() : bytes.getRefusal();
    engine.getGrowthBudget().spend(*bytes);
    holder.affine = affine;
    engine.setAffine(op, std::move(holder));
  } else {
    // The multiplication must take the place of an op, or it gains nothing.
    if (cut->top == leaf || affine.hasShift() || !affine.getAxes().empty() ||
        !engine.getHooks().canCreateScaling(root))
      return refuseWithoutHolder(root);
    if (Objection objection = checkStorable(affine, type, root);
        objection || dryRun)
      return objection;
    Operation *top = nodes[cut->top].value.getDefiningOp();
    engine.getRewriter().setInsertionPoint(top);
    nodes[leaf].value = engine.getHooks().createScaling(
        engine.getRewriter(), top->getLoc(), nodes[leaf].value,
        affine.getScale()[0]);
  }
  nodes[leaf].isCut = true;
  applyCut(*cut, terms, target);
  return std::nullopt;
}

Objection SumTree::mergeMultiples(ArrayRef<Term> group, bool dryRun) {
  for (const Term &term : group)
    if (nodes[term.node].value.getType() != nodes[0].value.getType())
      return Refusal("a branch of {op} is broadcast", root);
  auto followsScale = [&](const Term &term) {
    const Outcome<PendingAffine> &parent =
        engine.getAffine(nodes[nodes[term.node].parent].value.getDefiningOp());
    return parent && parent->original.holdsScale;
  };
  Objection first;
  for (bool intoParent : {true, false}) {
    // Only a few are tried, or a huge sum would take quadratic time to refuse.
    int tries = 8;
    for (const Term &term : group) {
      if ((intoParent && !followsScale(term)) || --tries < 0)
        continue;
      Objection objection = addMultiples(group, term.node, intoParent, dryRun);
      if (!objection)
        return std::nullopt;
      first = first ? first : objection;
    }
  }
  return first;
}
