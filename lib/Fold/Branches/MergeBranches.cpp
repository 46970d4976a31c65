//===- MergeBranches.cpp - Parallel linear branches become one op ---------===//
//
//   %0 = nn.conv %x, %w3x3
//   %1 = nn.conv %x, %w1x1
//   %2 = nn.batch_norm %x ...     ->     %4 = nn.conv %x, %merged, %bias
//   %3 = nn.add %0, %1
//   %4 = nn.add %3, %2
//
// A tree of sums and affine ops is flattened into terms. Terms on one input are
// merged into one of their linear ops, the carrier, and cut from the tree.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Branches/MergeKernels.h"
#include "Fold/Sweeps/Sweeps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A value in the tree. Parents come before their children.
struct Node {
  Value value;
  int parent;
  /// The root is `weight * value` plus other terms.
  ChannelAffine weight;
  /// What this node's own op adds to the root, as a shift.
  ChannelAffine shift = {};
  SmallVector<int, 2> children = {};
  /// The node's sign in its parent, if that is a sum.
  double sign = 1;
  /// Whether a merge has taken it out of the tree.
  bool isCut = false;
};

/// A leaf, seen as a function of some input.
struct Term {
  int node;
  /// The op that gives the leaf. Null if the leaf is the input itself.
  Operation *linear;
};

class SumTree {
public:
  /// Adds the ops inside the tree to `covered`.
  SumTree(FoldEngine &engine, Operation *root, DenseSet<Operation *> &covered);

  /// Merges what it can in each group of terms. With `dryRun` it only finds out
  /// whether any would. A refusal without a blocker means that no terms share
  /// an input.
  Objection mergeSome(bool dryRun);
  /// The op that now stands for the root, if any.
  Operation *getRoot() const { return root; }
  int64_t getNumMerges() const { return merges; }

private:
  struct Cut {
    /// The nodes that leave the tree.
    std::set<int> erased;
    std::map<int, int> lostChildren;
    /// The node whose place the carrier takes.
    int top;

    SmallVector<int> getChildrenLeft(const Node &node) const {
      return llvm::filter_to_vector<6>(node.children, [&](int child) {
        return child == top || !erased.count(child);
      });
    }
  };

  void expand(int index);
  Objection checkTerm(const Term &term);
  Objection mergeGroup(ArrayRef<Term> group, bool dryRun);
  Objection merge(ArrayRef<Term> terms, const Term &carrier, bool dryRun);
  Outcome<Cut> planCut(ArrayRef<Term> terms, const Term &carrier);
  void applyCut(const Cut &cut, ArrayRef<Term> terms, const Term &carrier);
  void replaceNode(int index, Value value);
  void shrink(const Cut &cut, const Term &carrier);
  SmallVector<Branch> getBranches(ArrayRef<Term> terms);

  FoldEngine &engine;
  Operation *root;
  std::vector<Node> nodes;
  int64_t merges = 0;
  /// Whether the root is gone.
  bool isStale = false;
};
} // namespace

static bool isSum(FoldEngine &engine, Operation *op) {
  // Shortcut: it saves the engine a record for each op that is no crossing.
  if (!isa<CrossableOpInterface>(op))
    return false;
  const Outcome<Crossing> &crossing = engine.getCrossing(op);
  return crossing && crossing->kind == Crossing::Kind::Sum &&
         !engine.getAffine(op);
}

/// The operand of an op that gives it back unchanged, if `value` comes from
/// one.
static OpOperand *getCopied(FoldEngine &engine, Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !engine.getCrossing(op))
    return nullptr;
  const Crossing &crossing = *engine.getCrossing(op);
  if (crossing.kind != Crossing::Kind::Transpose ||
      !llvm::is_sorted(crossing.sourceAxes))
    return nullptr;
  OpOperand &operand = op->getOpOperand(crossing.operands[0]);
  // The copy may know more or fewer of the sizes.
  Type type = operand.get().getType();
  return getElementTypeOrSelf(type) == getElementTypeOrSelf(value) &&
                 succeeded(verifyCompatibleShape(type, value.getType()))
             ? &operand
             : nullptr;
}

static Value skipCopies(FoldEngine &engine, Value value) {
  while (OpOperand *copied = getCopied(engine, value))
    value = copied->get();
  return value;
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
  if (!value.hasOneUse())
    return Refusal("the result of {op} has another user", term.linear);
  if (linear->getForm().activation != FusedActivation::None)
    return Refusal("{op} has an activation", term.linear);
  if (!linear->getForm().window)
    return Refusal("{op} has no fixed window that could be widened",
                   term.linear);
  return linear->checkExpansion();
}

SmallVector<Branch> SumTree::getBranches(ArrayRef<Term> terms) {
  return llvm::map_to_vector(terms, [&](const Term &term) {
    return Branch{term.linear ? &*engine.getLinear(term.linear) : nullptr,
                  nodes[term.node].weight};
  });
}

/// What happens to the tree if all of `terms` but the carrier leave it.
Outcome<SumTree::Cut> SumTree::planCut(ArrayRef<Term> terms,
                                       const Term &carrier) {
  Cut cut;
  auto countLeft = [&](int index) {
    return int(nodes[index].children.size()) - cut.lostChildren[index];
  };
  auto countLoss = [&](int index) {
    cut.erased.insert(index);
    ++cut.lostChildren[nodes[index].parent];
    return nodes[index].parent;
  };
  for (const Term &term : terms)
    if (term.node != carrier.node)
      for (int up = countLoss(term.node); countLeft(up) == 0;)
        up = countLoss(up);
  // Ops with only the carrier left below them go too, as it does their work.
  for (cut.top = carrier.node;
       cut.top != 0 && countLeft(nodes[cut.top].parent) == 1;)
    cut.erased.insert(cut.top = nodes[cut.top].parent);

  for (auto [index, lost] : cut.lostChildren) {
    if (lost == 0 || cut.erased.count(index))
      continue;
    SmallVector<int> left = cut.getChildrenLeft(nodes[index]);
    const Node &heir = nodes[left[0]];
    bool canShrink =
        left.size() == 1
            ? heir.sign == 1 && heir.value.getType() == nodes[0].value.getType()
            : engine.getHooks().isVariadicSum(
                  nodes[index].value.getDefiningOp());
    if (!canShrink)
      return Refusal("another operand of {op} stands between the branches",
                     root);
  }
  return cut;
}

void SumTree::replaceNode(int index, Value value) {
  Operation *op = nodes[index].value.getDefiningOp();
  if (engine.getHooks().canUnfuseActivation(op)) {
    engine.getRewriter().setInsertionPoint(op);
    value = engine.getHooks().unfuseActivation(engine.getRewriter(), op, value);
    engine.noteLooseActivation(value);
  }
  engine.replace(op, value);
  if (index == 0)
    root = value.getDefiningOp();
  nodes[index].value = value;
}

void SumTree::applyCut(const Cut &cut, ArrayRef<Term> terms,
                       const Term &carrier) {
  Value merged = carrier.linear->getResult(0);
  engine.noteChanged(merged);
  // A partial sum changes if it has some of the terms below it, but not all.
  std::set<int> front;
  for (const Term &term : terms)
    front.insert(term.node);
  while (front.size() > 1) {
    const Node &node = nodes[front.extract(std::prev(front.end())).value()];
    if (!node.children.empty())
      engine.noteChanged(node.value);
    front.insert(node.parent);
  }
  if (cut.top != carrier.node)
    replaceNode(cut.top, merged);
  for (auto [index, lost] : llvm::reverse(cut.lostChildren)) {
    if (lost == 0 || cut.erased.count(index))
      continue;
    auto left =
        llvm::map_to_vector(cut.getChildrenLeft(nodes[index]),
                            [&](int child) { return nodes[child].value; });
    if (left.size() == 1) {
      replaceNode(index, left[0]);
      continue;
    }
    Operation *sum = nodes[index].value.getDefiningOp();
    engine.getRewriter().modifyOpInPlace(
        sum, [&] { engine.getHooks().getAddends(sum).assign(left); });
    engine.forgetRoles(sum);
  }
  for (int index : cut.erased)
    if (index != cut.top && !nodes[index].children.empty())
      engine.erase(nodes[index].value.getDefiningOp());
  for (const Term &term : terms)
    if (term.linear && term.linear != carrier.linear)
      engine.erase(term.linear);
  shrink(cut, carrier);
}

/// Makes the tree follow the IR, so that the next group can merge without a new
/// one.
void SumTree::shrink(const Cut &cut, const Term &carrier) {
  auto promote = [&](int heir, int index) {
    const Node &old = nodes[index];
    isStale |= index == 0;
    if (index == 0)
      return;
    nodes[heir].parent = old.parent;
    nodes[heir].sign = old.sign;
    nodes[heir].weight = old.weight;
    llvm::replace(nodes[old.parent].children, index, heir);
  };
  for (int index : cut.erased)
    nodes[index].isCut = true;
  for (auto [index, lost] : cut.lostChildren)
    if (!cut.erased.count(index))
      nodes[index].children = cut.getChildrenLeft(nodes[index]);
  if (cut.top != carrier.node)
    promote(carrier.node, cut.top);
  for (auto [index, lost] : llvm::reverse(cut.lostChildren))
    if (lost != 0 && !cut.erased.count(index) &&
        nodes[index].children.size() == 1)
      promote(nodes[index].children[0], index);
}

Objection SumTree::merge(ArrayRef<Term> terms, const Term &carrier,
                         bool dryRun) {
  const PendingLinear &linear = *engine.getLinear(carrier.linear);
  SmallVector<Branch> branches = getBranches(terms);
  if (Objection objection = checkMergeable(branches, linear, root))
    return objection;
  Outcome<Cut> cut = planCut(terms, carrier);
  if (!cut)
    return cut.getRefusal();
  ChannelAffine shift;
  for (int index : cut->erased) {
    if (Objection objection = linear.checkOutput(nodes[index].shift))
      return objection;
    shift = shift.then(nodes[index].shift);
  }

  // The ops above the carrier's new place will apply this to all the terms.
  const ChannelAffine &weight = nodes[cut->top].weight;
  Type type = getElementTypeOrSelf(nodes[0].value);
  for (Objection objection : {linear.checkOutput(weight),
                              checkUndoable(weight, type, carrier.linear)})
    if (objection)
      return objection;

  PendingLinear merged = mergeKernels(branches, linear, shift);
  merged.absorbOutput(weight.inverse());
  Objection objection = linear.checkOutput(merged.getForm().bias);
  objection = objection ? objection : merged.checkStorage();
  if (objection || dryRun)
    return objection;
  engine.setLinear(carrier.linear, std::move(merged));
  applyCut(*cut, terms, carrier);
  return std::nullopt;
}

/// Merges all of `group`, or else some of it. Gives the first refusal met.
Objection SumTree::mergeGroup(ArrayRef<Term> group, bool dryRun) {
  Objection first;
  auto holds = [&](const Objection &objection) {
    first = first ? first : objection;
    return !objection;
  };
  SmallVector<Term> terms = llvm::filter_to_vector(
      group, [&](const Term &term) { return holds(checkTerm(term)); });
  if (terms.size() < 2)
    return first;

  // The best carriers first: few groups and a large kernel leave room for
  // others.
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
  // Beyond a few, more carriers would only make a huge sum slow to refuse.
  for (const Term &carrier : ArrayRef(terms).take_front(8)) {
    if (!carrier.linear)
      break;
    if (holds(merge(terms, carrier, dryRun)))
      return std::nullopt;
    // Shortcut: in a huge sum, starting over after each pair would be slow.
    bool goesOn = terms.size() > 64 && !dryRun;
    int64_t pairs = 0;
    for (const Term &other : terms)
      if (other.node != carrier.node && terms.size() > 2 &&
          (pairs == 0 || (goesOn && !isStale)))
        pairs += holds(merge({carrier, other}, carrier, dryRun));
    if (pairs > 0) {
      merges += pairs - 1;
      return std::nullopt;
    }
  }
  return first;
}

Objection SumTree::mergeSome(bool dryRun) {
  // A linear leaf is a function of its input, and also an input itself.
  llvm::MapVector<Value, SmallVector<Term>> groups;
  for (auto [index, node] : llvm::enumerate(nodes)) {
    if (!node.children.empty() || engine.isConstant(node.value))
      continue;
    groups[skipCopies(engine, node.value)].push_back({int(index), nullptr});
    Operation *op = node.value.getDefiningOp();
    if (!op || !isa<LinearOpInterface>(op))
      continue;
    const Outcome<PendingLinear> &linear = engine.getLinear(op);
    // An op that can play several roles is no branch unless it is linear.
    if (!linear && isa<CrossableOpInterface>(op) && engine.getCrossing(op))
      continue;
    Value input = op->getOperand(linear ? linear->getForm().inputOperand : 0);
    if (linear && linear->getForm().isPaddedByProducer)
      input = input.getDefiningOp()->getOperand(0);
    groups[skipCopies(engine, input)].push_back({int(index), op});
  }

  Refusal first("no branches share an input");
  for (auto &[input, group] : groups) {
    // A leaf is in two groups, and the other one may have merged it.
    llvm::erase_if(group,
                   [&](const Term &term) { return nodes[term.node].isCut; });
    if (group.size() < 2 ||
        llvm::none_of(group, [](const Term &term) { return term.linear; }))
      continue;
    Objection objection = mergeGroup(group, dryRun);
    if (objection)
      first = first.blocker ? first : *objection;
    else if (++merges; dryRun || isStale)
      break;
  }
  return merges ? Objection() : first;
}

/// Calls `visit` for each sum that is not inside a larger tree.
static void
forEachRoot(FoldEngine &engine, Operation *root,
            function_ref<void(Operation *, DenseSet<Operation *> &)> visit) {
  std::vector<Operation *> sums = engine.listOps(root);
  llvm::erase_if(sums, [&](Operation *op) {
    return op->use_empty() || !isSum(engine, op);
  });
  DenseSet<Operation *> covered;
  for (Operation *op : llvm::reverse(sums))
    if (!covered.contains(op))
      visit(op, covered);
}

bool nn::mergeBranches(FoldEngine &engine, Operation *root,
                       FoldReport &report) {
  int64_t merges = 0;
  forEachRoot(engine, root,
              [&](Operation *sum, DenseSet<Operation *> &covered) {
                while (sum && isSum(engine, sum)) {
                  SumTree tree(engine, sum, covered);
                  if (tree.mergeSome(/*dryRun=*/false))
                    break;
                  merges += tree.getNumMerges();
                  sum = tree.getRoot();
                }
              });
  if (merges)
    report.applied[Fold::MergeBranches] += merges;
  return merges;
}

DenseMap<Operation *, Refusal> nn::explainBranches(FoldEngine &engine,
                                                   Operation *root) {
  DenseMap<Operation *, Refusal> reasons;
  forEachRoot(
      engine, root, [&](Operation *sum, DenseSet<Operation *> &covered) {
        Objection objection =
            SumTree(engine, sum, covered).mergeSome(/*dryRun=*/true);
        if (!objection)
          reasons.try_emplace(sum, engine.explainUndone(Fold::MergeBranches));
        else if (objection->blocker)
          reasons.try_emplace(sum, *objection);
      });
  return reasons;
}
