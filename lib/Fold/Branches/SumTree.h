//===- SumTree.h - Finds and merges parallel branches ---------------------===//
//
//   %0 = nn.conv %x, %w3x3
//   %1 = nn.conv %x, %w1x1               %0 = nn.conv %x, %merged, %bias
//   %2 = nn.add %0, %y            ->     %4 = nn.add %0, %y
//   %3 = nn.mul %1, %s
//   %4 = nn.add %2, %3
//
// 1. Flatten a tree of sums and affine ops into a weighted sum of its leaves,
//    the terms. Here, %4 = conv(%x) + %y + s * conv(%x).
// 2. Group the terms by their input. A linear op may lie between transposes, as
//    TOSA's convolutions do in a model with channels first.
// 3. In each group, pick one linear op as the target, and add the kernels of
//    the other terms to its own (MergeKernels.h). Where the terms are only
//    multiples of the input, the target is a scale (SumTreeMultiples.cpp).
// 4. Prune those terms from the tree, along with the ops that this leaves with
//    nothing to do (SumTreePruning.cpp).
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_BRANCHES_SUMTREE_H
#define NN_LIB_FOLD_BRANCHES_SUMTREE_H

#include "Fold/Branches/MergeKernels.h"
#include "Fold/Engine/FoldEngine.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <set>

namespace mlir::nn {

/// Whether `op` adds or subtracts values, and is no mere shift by a constant.
bool isSum(FoldEngine &engine, Operation *op);

class SumTree {
public:
  /// Adds the ops inside the tree to `covered`.
  SumTree(FoldEngine &engine, Operation *root, DenseSet<Operation *> &covered);

  /// Merges what it can in each group of terms, and refuses if that is nothing.
  /// With `dryRun` it changes no IR. A refusal without a blocker means that no
  /// terms share an input.
  Objection mergeSome(bool dryRun);
  /// The op that gives the root's value after the merges, if any.
  Operation *getRoot() const { return root; }
  int64_t getNumMerges() const { return merges; }

private:
  /// A value in the tree. Parents come before their children.
  struct Node {
    Value value;
    int parent;
    /// The factor with which this value enters the root.
    ChannelAffine weight;
    /// What this node's own op adds to the root, as a shift.
    ChannelAffine shift = {};
    SmallVector<int, 2> children = {};
    /// The node's sign in its parent, if that is a sum.
    double sign = 1;
    /// Its place among the children of its parent.
    int position = 0;
    /// Whether a merge has used it up as a term.
    bool isCut = false;
  };

  /// A leaf, seen as a function of some input.
  struct Term {
    int node;
    /// The op that gives the leaf. Null if the leaf is the input itself.
    Operation *linear;
    /// The transposes between the leaf and that op, from the leaf on, and the
    /// op's axis for each of the leaf's. Both are empty if there are none.
    SmallVector<Operation *, 1> transposes = {};
    SmallVector<int64_t> axes = {};

    /// `affine`, which is over the axes of the leaf, over those of the op.
    ChannelAffine untranspose(const ChannelAffine &affine) const;
  };

  /// What a merge removes from the tree.
  struct Cut {
    /// The nodes that leave the tree.
    std::set<int> erased;
    /// For each node, how many of its children are among those.
    std::map<int, int> lostChildren;
    /// The node whose place the target takes.
    int top;

    SmallVector<int> getChildrenLeft(const Node &node) const {
      return llvm::filter_to_vector<6>(node.children, [&](int child) {
        return child == top || !erased.count(child);
      });
    }
  };

  void expand(int index);
  /// A value, and the permutation of it that some terms read.
  using Input = std::pair<Value, Attribute>;
  llvm::MapVector<Input, SmallVector<Term>> groupTerms();
  Objection checkTerm(const Term &term);
  Objection mergeGroup(ArrayRef<Term> group, bool dryRun);
  Objection merge(ArrayRef<Term> terms, const Term &target, bool dryRun);
  Objection checkPartialSums(const Cut &cut, Type type,
                             Operation *target) const;
  Objection checkShifts(const Cut &cut, ArrayRef<Term> terms,
                        const Term &target);
  Objection mergeMultiples(ArrayRef<Term> group, bool dryRun);
  Objection addMultiples(ArrayRef<Term> leaves, int leaf, bool intoParent,
                         bool dryRun);
  Outcome<Cut> planCut(ArrayRef<Term> terms, const Term &target);
  void applyCut(const Cut &cut, ArrayRef<Term> terms, const Term &target);
  void notePartialSums(ArrayRef<Term> terms);
  void replaceNode(int index, Value value);
  void dropAddends(int index, ArrayRef<int> lost);
  void promote(int kept, int index);
  SmallVector<Branch> getBranches(ArrayRef<Term> terms, const Term &target);

  FoldEngine &engine;
  Operation *root;
  std::vector<Node> nodes;
  int64_t merges = 0;
  /// How many nodes `notePartialSums` has visited.
  size_t notedNodes = 0;
  /// Whether the root was replaced, so that `nodes` is out of date.
  bool isStale = false;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_BRANCHES_SUMTREE_H
