//===- SumTreeTerms.cpp - Groups the terms of a sum by their input --------===//
//
//   %t = transpose %x                      // to channels last
//   %0 = transpose (conv %t, %v)           // and back
//   %1 = transpose (conv %t, %w)
//   %sum = %0 + %1 + %x
//
// Each term is keyed by the value that it reads, and by the permutation that
// all its transposes come to. Here that is %x and none, for all three.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Reindex.h"
#include "Fold/Branches/Copies.h"
#include "Fold/Branches/SumTree.h"
#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

ChannelAffine SumTree::Term::untranspose(const ChannelAffine &affine) const {
  if (axes.empty())
    return affine;
  return *permuteAffine(linear, affine, axes.size(), axes.size(),
                        [&](int64_t axis) { return axes[axis]; });
}

/// Whether the layer before `leaf` may count as lying behind transposes.
static bool isTransposed(const Transposed &leaf) {
  // Merging takes a dynamic first size for that of the batch.
  return !llvm::is_sorted(leaf.axes) &&
         leaf.ops.back()->getOperand(0) == leaf.source &&
         (leaf.axes[0] == 0 ||
          !ShapedType::isDynamicShape(getShape(leaf.source)));
}

llvm::MapVector<SumTree::Input, SmallVector<SumTree::Term>>
SumTree::groupTerms() {
  llvm::MapVector<Input, SmallVector<Term>> groups;
  auto add = [&](Value source, ArrayRef<int64_t> axes, Term term) {
    groups[{source, DenseI64ArrayAttr::get(root->getContext(), axes)}]
        .push_back(std::move(term));
  };
  // The result of a linear op is in two groups: that of the op's input, and its
  // own, as an identity branch.
  for (auto [index, node] : llvm::enumerate(nodes)) {
    if (!node.children.empty() || engine.isConstant(node.value))
      continue;
    Transposed leaf = skipTransposes(engine, node.value);
    add(leaf.source, leaf.axes, {int(index), nullptr});

    Term term{int(index), node.value.getDefiningOp()};
    if (isTransposed(leaf))
      term = {int(index), leaf.source.getDefiningOp(), leaf.ops, leaf.axes};
    Operation *op = term.linear;
    if (!op || !isa<LinearOpInterface>(op) || op->getNumOperands() == 0)
      continue;
    // An op such as linalg.generic has the interface, but this one is not
    // linear.
    if (!engine.getLinear(op) && isa<CrossableOpInterface>(op) &&
        engine.getCrossing(op))
      continue;
    if (engine.getLinear(op) &&
        !engine.getLinear(op)->getForm().whyNoInputChange.empty())
      continue;
    Transposed input = skipTransposes(engine, getUnpaddedInput(engine, op));
    if (term.axes.empty())
      add(input.source, input.axes, term);
    else if (term.axes.size() == input.axes.size())
      add(input.source,
          llvm::map_to_vector(term.axes,
                              [&](int64_t axis) { return input.axes[axis]; }),
          term);
  }
  return groups;
}
