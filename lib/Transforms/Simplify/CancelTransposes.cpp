//===- CancelTransposes.cpp - Moves elementwise ops out of transposes -----===//
//
// A model that was converted from channels-last has transposes around each
// convolution, with the activations and sums in between:
//
//   %0 = nn.transpose %a permutation = [0, 2, 3, 1]
//   %1 = nn.transpose %b permutation = [0, 2, 3, 1]
//   %2 = nn.add %0, %1
//   %3 = nn.transpose %2 permutation = [0, 3, 1, 2]
//
// becomes
//
//   %3 = nn.add %a, %b
//
// Connected elementwise ops change their layout together, and only if that adds
// no transpose: all that they read must be constant or transposed alike, and
// only transposes may read them.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Simplifier.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nn;

using ElementwiseGroup = llvm::SetVector<Operation *>;

static RankedTensorType permuteType(Type type, ArrayRef<int64_t> order) {
  auto ranked = cast<RankedTensorType>(type);
  return ranked.clone(applyPermutation(ranked.getShape(), order));
}

/// Whether `value` broadcasts alike in any layout.
static bool hasOneElement(Value value) {
  return llvm::all_of(cast<ShapedType>(value.getType()).getShape(),
                      [](int64_t size) { return size == 1; });
}

/// The permutation that all inputs of `group` have, or none if it must stay.
static ArrayRef<int64_t> findCommonPermutation(const ElementwiseGroup &group) {
  ArrayRef<int64_t> order;
  for (Operation *op : group) {
    for (Value operand : op->getOperands()) {
      if (group.contains(operand.getDefiningOp()) || hasOneElement(operand) ||
          getStoredTensor(operand))
        continue;
      auto source = operand.getDefiningOp<TransposeOp>();
      if (!source || group.contains(source.getInput().getDefiningOp()) ||
          (!order.empty() && source.getPermutation() != order))
        return {};
      order = source.getPermutation();
    }
    for (Operation *user : op->getUsers())
      if (!group.contains(user) && !isa<TransposeOp>(user))
        return {};
  }
  bool hasOneRank = llvm::all_of(group, [&](Operation *op) {
    return cast<ShapedType>(op->getResult(0).getType()).getRank() ==
           int64_t(order.size());
  });
  return hasOneRank ? order : ArrayRef<int64_t>();
}

/// What `value` was before `order` permuted it.
static Value getUnpermuted(Simplifier &simplifier, Value value,
                           ArrayRef<int64_t> order) {
  if (hasOneElement(value))
    return value;
  if (auto source = value.getDefiningOp<TransposeOp>())
    return source.getInput();
  auto type = cast<RankedTensorType>(value.getType());
  Shape shape(order.size() - type.getRank(), 1);
  llvm::append_range(shape, type.getShape());
  SmallVector<int64_t> inverse = invertPermutationVector(order);
  Value full = ReshapeOp::create(simplifier.rewriter, value.getLoc(),
                                 type.clone(shape), value, shape);
  return TransposeOp::create(simplifier.rewriter, value.getLoc(),
                             permuteType(full.getType(), inverse), full,
                             inverse);
}

static void changeLayout(Simplifier &simplifier, const ElementwiseGroup &group,
                         ArrayRef<int64_t> order) {
  PatternRewriter &rewriter = simplifier.rewriter;
  SmallVector<int64_t> inverse = invertPermutationVector(order);
  for (Operation *op : group) {
    rewriter.setInsertionPoint(op);
    rewriter.modifyOpInPlace(op, [&] {
      for (OpOperand &operand : op->getOpOperands())
        if (!group.contains(operand.get().getDefiningOp()))
          operand.set(getUnpermuted(simplifier, operand.get(), order));
      Value result = op->getResult(0);
      result.setType(permuteType(result.getType(), inverse));
    });
    simplifier.rules.notifyResultChanged(op);
    for (Operation *user : op->getUsers())
      if (auto reader = dyn_cast<TransposeOp>(user))
        reader.setPermutation(applyPermutation(order, reader.getPermutation()));
  }
}

void nn::cancelTransposes(Simplifier &simplifier) {
  auto isMovable = [&](Operation *op) {
    auto isPlain = [](Type type) {
      auto ranked = dyn_cast<RankedTensorType>(type);
      return ranked && !llvm::is_contained(ranked.getShape(), 0);
    };
    return op->getNumResults() == 1 && simplifier.isElementwise(op) &&
           llvm::all_of(op->getOperandTypes(), isPlain) &&
           isPlain(op->getResult(0).getType()) &&
           isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
           !hasOneElement(op->getResult(0));
  };
  std::vector<Operation *> ops = simplifier.listOps();
  llvm::erase_if(ops, std::not_fn(isMovable));
  llvm::EquivalenceClasses<Operation *> classes;
  for (Operation *op : ops) {
    classes.insert(op);
    for (Value operand : op->getOperands())
      if (classes.contains(operand.getDefiningOp()))
        classes.unionSets(op, operand.getDefiningOp());
  }
  llvm::MapVector<Operation *, ElementwiseGroup> groups;
  for (Operation *op : ops)
    groups[classes.getLeaderValue(op)].insert(op);
  for (const ElementwiseGroup &group : llvm::make_second_range(groups))
    if (ArrayRef<int64_t> order = findCommonPermutation(group); !order.empty())
      changeLayout(simplifier, group, order);
}
