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
    SmallVector<int> left = cut.getChildrenLeft(nodes[index]);
    const Node &kept = nodes[left[0]];
    bool canShrink =
        left.size() == 1
            ? kept.sign == 1 && kept.value.getType() == nodes[0].value.getType()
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

void SumTree::applyCut(const Cut &cut, ArrayRef<Term> terms,
                       const Term &target) {
  Value merged = nodes[target.node].value;
  engine.noteChanged(target.linear->getResult(0));
  for (Operation *transpose : target.transposes)
    engine.noteChanged(transpose->getResult(0));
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
  if (cut.top != target.node)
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
  for (const Term &term : terms) {
    if (!term.linear || term.linear == target.linear)
      continue;
    for (Operation *transpose : term.transposes)
      engine.erase(transpose);
    engine.erase(term.linear);
  }
  shrink(cut, target);
}

/// Updates `nodes` to match the IR, so that the next group can merge without
/// building a new tree.
void SumTree::shrink(const Cut &cut, const Term &target) {
  auto promote = [&](int kept, int index) {
    const Node &old = nodes[index];
    isStale |= index == 0;
    if (index == 0)
      return;
    nodes[kept].parent = old.parent;
    nodes[kept].sign = old.sign;
    nodes[kept].weight = old.weight;
    llvm::replace(nodes[old.parent].children, index, kept);
  };
  for (int index : cut.erased)
    nodes[index].isCut = true;
  for (auto [index, lost] : cut.lostChildren)
    if (!cut.erased.count(index))
      nodes[index].children = cut.getChildrenLeft(nodes[index]);
  if (cut.top != target.node)
    promote(target.node, cut.top);
  for (auto [index, lost] : llvm::reverse(cut.lostChildren))
    if (lost != 0 && !cut.erased.count(index) &&
        nodes[index].children.size() == 1)
      promote(nodes[index].children[0], index);
}
