//===- SumTreePruning.cpp - Removes merged terms from a sum ---------------===//
//
// Once the target op computes several terms, the others must leave the tree:
//
//   %2 = nn.add %target, %y              %4 = nn.add %target, %y
//   %3 = nn.mul %merged, %s       ->
//   %4 = nn.add %2, %3
//
// An op with no child left is erased. A sum with one child left is replaced by
// that child, and a variadic sum just loses operands. `planCut` works this out
// without changing the IR, so that the merge can still be refused.
//
//===----------------------------------------------------------------------===//

#include "Fold/Branches/SumTree.h"

using namespace mlir;
using namespace mlir::nn;

/// What happens to the tree if all of `terms` but the target leave it.
Outcome<SumTree::Cut> SumTree::planCut(ArrayRef<Term> terms,
                                       const Term &target) {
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
    if (term.node != target.node)
      for (int up = countLoss(term.node); countLeft(up) == 0;)
        up = countLoss(up);
  // Ops with only the target left below them go too: the merged weights and
  // bias include their work.
  for (cut.top = target.node;
       cut.top != 0 && countLeft(nodes[cut.top].parent) == 1;)
    cut.erased.insert(cut.top = nodes[cut.top].parent);

  for (auto [index, lost] : cut.lostChildren) {
    if (lost == 0 || cut.erased.count(index))
      continue;
    auto canStandIn = [&](const Node &kept) {
      return kept.sign == 1 && kept.value.getType() == nodes[0].value.getType();
    };
    bool canShrink =
        int(nodes[index].children.size()) - lost == 1
            ? canStandIn(nodes[cut.getChildrenLeft(nodes[index])[0]])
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
    engine.noteUnfusedActivation(value);
  }
  engine.replace(op, value);
  if (index == 0)
    root = value.getDefiningOp();
  nodes[index].value = value;
}

/// A partial sum changes if it has some of the terms below it, but not all.
/// Once the walks between far-apart terms have cost a few times the size of the
/// tree, all partial sums count as changed, which keeps the time linear.
void SumTree::notePartialSums(ArrayRef<Term> terms) {
  size_t limit = 16 * nodes.size();
  if (notedNodes > limit)
    return;
  std::set<int> front;
  for (const Term &term : terms)
    front.insert(term.node);
  for (; front.size() > 1; ++notedNodes) {
    const Node &node = nodes[front.extract(std::prev(front.end())).value()];
    if (!node.children.empty())
      engine.noteChanged(node.value);
    front.insert(node.parent);
  }
  if (notedNodes <= limit)
    return;
  SmallVector<int> worklist(nodes[0].children.begin(), nodes[0].children.end());
  while (!worklist.empty()) {
    const Node &node = nodes[worklist.pop_back_val()];
    if (!node.children.empty())
      engine.noteChanged(node.value);
    worklist.append(node.children);
  }
}

/// Takes the children `lost` out of the variadic sum at node `index`. In a wide
/// sum, the last operand fills each gap, so that the others need not move.
void SumTree::dropAddends(int index, ArrayRef<int> lost) {
  constexpr size_t mostInOrder = 64;
  Operation *sum = nodes[index].value.getDefiningOp();
  SmallVector<int, 2> &children = nodes[index].children;
  engine.getRewriter().modifyOpInPlace(sum, [&] {
    for (int child : lost) {
      MutableOperandRange addends = engine.getHooks().getAddends(sum);
      int last = int(children.size()) - 1;
      for (int gap = nodes[child].position; gap < last;) {
        int from = children.size() > mostInOrder ? last : gap + 1;
        addends[gap].set(addends[from].get());
        children[gap] = children[from];
        nodes[children[gap]].position = gap;
        gap = from;
      }
      addends.erase(last);
      children.pop_back();
    }
  });
  engine.forgetRoles(sum);
}

/// Gives node `kept` the place of its ancestor `index`, so that the next group
/// can merge without building a new tree.
void SumTree::promote(int kept, int index) {
  Node &node = nodes[kept], &old = nodes[index];
  if (index != 0) {
    node.parent = old.parent;
    node.sign = old.sign;
    node.weight = old.weight;
    node.position = old.position;
    nodes[old.parent].children[old.position] = kept;
    return;
  }
  isStale = node.children.empty() || !isSum(engine, node.value.getDefiningOp());
  if (isStale)
    return;
  root = node.value.getDefiningOp();
  old.value = node.value;
  old.children = node.children;
  for (int child : old.children)
    nodes[child].parent = 0;
}

void SumTree::applyCut(const Cut &cut, ArrayRef<Term> terms,
                       const Term &target) {
  if (target.linear)
    engine.noteChanged(target.linear->getResult(0));
  for (Operation *transpose : target.transposes)
    engine.noteChanged(transpose->getResult(0));
  notePartialSums(terms);

  // The children that each node loses, if it stays.
  std::map<int, SmallVector<int>> losses;
  for (int index : cut.erased)
    if (index != cut.top && !cut.erased.count(nodes[index].parent))
      losses[nodes[index].parent].push_back(index);
  if (cut.top != target.node) {
    replaceNode(cut.top, nodes[target.node].value);
    promote(target.node, cut.top);
  }
  for (auto &[index, lost] : llvm::reverse(losses)) {
    if (nodes[index].children.size() - lost.size() > 1) {
      dropAddends(index, lost);
      continue;
    }
    int kept = cut.getChildrenLeft(nodes[index])[0];
    replaceNode(index, nodes[kept].value);
    promote(kept, index);
  }

  for (int index : cut.erased) {
    nodes[index].isCut = true;
    if (index != cut.top && !nodes[index].children.empty())
      engine.erase(nodes[index].value.getDefiningOp());
  }
  for (const Term &term : terms) {
    if (!term.linear || term.linear == target.linear)
      continue;
    for (Operation *transpose : term.transposes)
      engine.erase(transpose);
    engine.erase(term.linear);
  }
}
