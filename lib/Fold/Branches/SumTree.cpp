//===- SumTree.cpp - Finds and merges parallel branches -------------------===//

#include "Fold/Branches/SumTree.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Cancellation.h"
#include "Fold/Algebra/Combine.h"
#include "Fold/Branches/Copies.h"
#include "Fold/Planner/RoundingErrors.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::isSum(FoldEngine &engine, Operation *op) {
  // Shortcut: this avoids a cache entry in the engine for each op that cannot
  // be a sum.
  if (!isa<CrossableOpInterface>(op))
    return false;
  const Outcome<Crossing> &crossing = engine.getCrossing(op);
  return crossing && crossing->kind == Crossing::Kind::Sum &&
         !engine.getAffine(op);
}

SumTree::SumTree(FoldEngine &engine, Operation *root,
                 DenseSet<Operation *> &covered)
    : engine(engine), root(root) {
  nodes.push_back({root->getResult(0), -1, {}});
  for (size_t index = 0; index < nodes.size(); ++index) {
    expand(index);
    if (!nodes[index].children.empty())
      covered.insert(nodes[index].value.getDefiningOp());
  }
}

/// Adds the operands of the op at node `index` as its children, if it is a sum,
/// an affine or a copy that only the tree uses.
void SumTree::expand(int index) {
  Node node = nodes[index];
  Operation *op = node.value.getDefiningOp();
  if (!op || node.value.getType() != nodes[0].value.getType() ||
      (index != 0 &&
       (!node.value.hasOneUse() || op->getBlock() != root->getBlock())))
    return;
  auto addChild = [&](unsigned operand, const ChannelAffine &factor,
                      double sign) {
    nodes[index].children.push_back(nodes.size());
    nodes.push_back({op->getOperand(operand), index, factor.then(node.weight)});
    nodes.back().sign = sign;
    nodes.back().position = int(nodes[index].children.size()) - 1;
  };

  if (const Outcome<PendingAffine> &pending = engine.getAffine(op)) {
    const ChannelAffine &affine = pending->affine;
    if (pending->original.activation != FusedActivation::None ||
        affine.getAxes().size() > 2 || checkNested(affine, node.weight, op))
      return;
    nodes[index].shift = affine.then(node.weight).withoutScale();
    return addChild(pending->original.inputOperand, affine.withoutShift(), 1);
  }
  if (OpOperand *copied = getCopied(engine, node.value);
      copied && copied->get().getType() == node.value.getType())
    return addChild(copied->getOperandNumber(), {}, 1);
  if (!isSum(engine, op))
    return;
  // The root's activation can follow the merged op, as an op of its own.
  const Crossing &sum = *engine.getCrossing(op);
  if (sum.activation != FusedActivation::None &&
      (index != 0 || !engine.getHooks().canUnfuseActivation(op)))
    return;
  for (auto [operand, sign] : llvm::zip_equal(sum.operands, sum.signs))
    addChild(operand, {{}, {sign}, {0}}, sign);
}

Objection SumTree::checkTerm(const Term &term) {
  Value value = nodes[term.node].value;
  Type whole = nodes[0].value.getType();
  bool copiesWhole =
      !term.linear && skipCopies(engine, value).getType() == whole;
  if (value.getType() != whole && !copiesWhole)
    return Refusal("a branch of {op} is broadcast", root);
  if (!term.linear)
    return std::nullopt;
  const Outcome<PendingLinear> &linear = engine.getLinear(term.linear);
  if (!linear)
    return linear.getRefusal();
  if (!term.linear->hasOneUse() ||
      !llvm::all_of(term.transposes,
                    [](Operation *op) { return op->hasOneUse(); }))
    return Refusal("the result of {op} has another user", term.linear);
  if (linear->getForm().activation != FusedActivation::None)
    return Refusal("{op} has an activation", term.linear);
  if (!linear->getForm().window)
    return Refusal("{op} has no fixed window that could be widened",
                   term.linear);
  return linear->checkExpansion();
}

SmallVector<Branch> SumTree::getBranches(ArrayRef<Term> terms,
                                         const Term &target) {
  return llvm::map_to_vector(terms, [&](const Term &term) {
    return Branch{term.linear ? &*engine.getLinear(term.linear) : nullptr,
                  target.untranspose(nodes[term.node].weight)};
  });
}

/// Checks the sums that lose only some of their terms. If such a sum is scaled
/// up, its terms nearly cancel, and would then do so at the larger size.
Objection SumTree::checkPartialSums(const Cut &cut, Type type,
                                    Operation *target) const {
  double limit = getCancellationLimit(type, ShiftHolder::Elementwise) *
                 std::max(1.0, findLargest(nodes[cut.top].weight.getScale()));
  for (auto [index, lost] : cut.lostChildren)
    if (lost != 0 && size_t(lost) < nodes[index].children.size() &&
        findLargest(nodes[index].weight.getScale()) > limit)
      return Refusal("large terms would have to cancel behind {op}, which " +
                         typeToString(type) + " cannot do accurately",
                     target);
  return std::nullopt;
}

/// Checks that no part of the merged bias is so large that it must cancel, and
/// that no norm magnifies what the merge rounds anew.
Objection SumTree::checkShifts(const Cut &cut, ArrayRef<Term> terms,
                               const Term &target) {
  Affines shifts;
  std::optional<double> size;
  DenseMap<int, double> sizes;
  for (int index : cut.erased) {
    const Node &node = nodes[index];
    if (node.children.empty())
      continue;
    const Outcome<PendingAffine> &pending =
        engine.getAffine(node.value.getDefiningOp());
    if (!pending)
      continue;
    shifts.push_back(node.shift);
    if (std::optional<double> own =
            getResultSize(pending->original, pending->affine.then(node.weight)))
      sizes[index] = *own;
  }
  // What lies under a batch norm may cancel before it reaches that.
  for (auto [index, own] : sizes) {
    int above = nodes[index].parent;
    for (int steps = 0; steps < 16 && above >= 0 && !sizes.contains(above);
         ++steps)
      above = nodes[above].parent;
    if (!sizes.contains(above))
      size = std::max(size, std::optional(own));
  }
  for (const Branch &branch : getBranches(terms, target))
    if (branch.linear && findLargest(branch.scale.getScale()) > 1)
      shifts.push_back(branch.linear->getForm().bias.then(branch.scale));
  // The deviation of a dead channel is only epsilon, so its gamma tells
  // nothing.
  if (size && llvm::any_of(cut.erased, [&](int index) {
        return findLargest(nodes[index].weight.getScale()) > 100;
      }))
    size = std::min(*size, 2.0);
  Type type = engine.getLinear(target.linear)->getStorageType();
  if (Objection objection = checkPartialSums(cut, type, target.linear))
    return objection;
  Sensitivity sensitivity = Sensitivity::forSize(size);
  // A layer may hold a larger shift only for terms that it summed before. Those
  // of a merged identity were exact.
  ShiftHolder holder = size ? ShiftHolder::Elementwise : ShiftHolder::Layer;
  RoundingErrors errors(engine);
  for (const ChannelAffine &shift : shifts) {
    errors.addTerms(nodes[0].value, getShiftSizes(shift),
                    ShiftHolder::Elementwise);
    if (Objection objection =
            checkCancellation(shift, sensitivity, holder, type, target.linear))
      return objection;
  }
  errors.addInexact(nodes[cut.top].value);
  for (auto [index, lost] : cut.lostChildren)
    if (lost != 0 && !cut.erased.count(index))
      errors.addInexact(nodes[index].value);
  return errors.check();
}

/// Merges all of `terms` into `target`, which is one of them, or changes
/// nothing.
Objection SumTree::merge(ArrayRef<Term> terms, const Term &target,
                         bool dryRun) {
  const PendingLinear &linear = *engine.getLinear(target.linear);
  if (llvm::any_of(terms, [&](const Term &term) {
        return term.linear && term.axes != target.axes;
      }))
    return Refusal("the branches of {op} differ in their layout", root);
  SmallVector<Branch> branches = getBranches(terms, target);
  if (Objection objection = checkMergeable(branches, linear, root))
    return objection;
  Outcome<Cut> cut = planCut(terms, target);
  if (!cut)
    return cut.getRefusal();
  ChannelAffine shift;
  for (int index : cut->erased) {
    ChannelAffine own = target.untranspose(nodes[index].shift);
    if (Objection objection = linear.checkOutput(own))
      return objection;
    shift = shift.then(own);
  }

  // The ops that stay above the target scale its result by `weight`, so the
  // merged kernel is divided by that.
  ChannelAffine weight = target.untranspose(nodes[cut->top].weight);
  Type type = getElementTypeOrSelf(nodes[0].value);
  for (Objection objection :
       {linear.checkOutput(weight), checkUndoable(weight, type, target.linear)})
    if (objection)
      return objection;

  PendingLinear merged = mergeKernels(branches, linear, shift);
  merged.absorbOutput(weight.inverse());
  Objection objection = linear.checkOutput(merged.getForm().bias);
  objection = objection ? objection : merged.checkStorage();
  objection = objection ? objection : checkShifts(*cut, terms, target);
  int64_t addedBytes = merged.getWrittenBiasBytes();
  for (const Term &term : terms)
    addedBytes -= term.linear ? engine.getHeldBytes(term.linear) : 0;
  GrowthBudget &budget = engine.getGrowthBudget();
  objection = objection ? objection : budget.check(addedBytes, target.linear);
  if (objection || dryRun)
    return objection;
  budget.spend(addedBytes);
  engine.setLinear(target.linear, std::move(merged));
  applyCut(*cut, terms, target);
  return std::nullopt;
}

/// Merges all of `group`, or else some pairs in it. If nothing merges, returns
/// the first refusal.
Objection SumTree::mergeGroup(ArrayRef<Term> group, bool dryRun) {
  Objection first;
  auto passes = [&](const Objection &objection) {
    first = first ? first : objection;
    return !objection;
  };
  SmallVector<Term> terms = llvm::filter_to_vector(
      group, [&](const Term &term) { return passes(checkTerm(term)); });
  if (terms.size() < 2)
    return first;

  // Try the best targets first: an op with few groups and a large kernel can
  // hold the kernels of the others.
  auto rank = [&](const Term &term) {
    if (!term.linear)
      return std::tuple(INT64_MAX, int64_t(0), term.node);
    const PendingLinear &linear = *engine.getLinear(term.linear);
    return std::tuple(WeightSizes(linear.getForm().weightLayout).groups,
                      -linear.getNumWeights(), term.node);
  };
  llvm::sort(terms, [&](const Term &lhs, const Term &rhs) {
    return rank(lhs) < rank(rhs);
  });
  // Only a few are tried, or a huge sum would take quadratic time to refuse.
  for (const Term &target : ArrayRef(terms).take_front(8)) {
    if (!target.linear)
      break;
    if (passes(merge(terms, target, dryRun)))
      return std::nullopt;
    // Shortcut: in a huge sum, starting over after each pair would be slow.
    bool keepsGoing = terms.size() > 64 && !dryRun;
    int64_t pairs = 0;
    for (const Term &other : terms)
      if (other.node != target.node && terms.size() > 2 &&
          (pairs == 0 || (keepsGoing && !isStale)))
        pairs += passes(merge({target, other}, target, dryRun));
    if (pairs > 0) {
      merges += pairs - 1;
      return std::nullopt;
    }
  }
  return first;
}

Objection SumTree::mergeSome(bool dryRun) {
  Refusal first("no branches share an input");
  Objection ofMultiples;
  for (auto &[input, group] : groupTerms()) {
    // A leaf is in two groups, and the other one may have merged it.
    llvm::erase_if(group,
                   [&](const Term &term) { return nodes[term.node].isCut; });
    if (group.size() < 2)
      continue;
    bool hasLayer =
        llvm::any_of(group, [](const Term &term) { return term.linear; });
    Objection objection =
        hasLayer ? mergeGroup(group, dryRun) : mergeMultiples(group, dryRun);
    if (objection && !hasLayer)
      ofMultiples = ofMultiples ? ofMultiples : objection;
    else if (objection)
      first = first.blocker ? first : *objection;
    else if (++merges; dryRun || isStale)
      break;
  }
  if (merges)
    return std::nullopt;
  // What keeps layers apart matters more.
  return first.blocker ? first : ofMultiples.value_or(first);
}
