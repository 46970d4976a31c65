//===- StoreConstants.cpp - Evaluates what does not swell the model -------===//
//
//   %w = nn.constant dense<...> : tensor<48x64xf32>
//   %t = nn.transpose %w permutation = [1, 0]
//
// becomes
//
//   %t = nn.constant dense<...> : tensor<64x48xf32>
//
// A small result is always stored. Large ones are decided in groups, which are
// joined by the large tensors that they share: three slices of one weight cost
// nothing together, though each alone would add to the model. A group is stored
// if it adds little. Failing that, its part before the ops that expand their
// operands gets a second chance.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Simplifier.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Ops in program order.
using ConstantGroup = llvm::SetVector<Operation *>;

class ConstantStorer {
public:
  explicit ConstantStorer(Simplifier &simplifier) : simplifier(simplifier) {}
  void run();

private:
  bool isComputed(Operation *op);
  bool evaluate(Operation *op) {
    return bool(constants.evaluate(op->getResult(0)));
  }
  void store(Operation *op);
  bool storeIfCheap(const ConstantGroup &group);

  Simplifier &simplifier;
  ConstantEvaluator constants{/*allowance=*/int64_t(1) << 26};
};
} // namespace

/// A size that no model can afford if the type has none.
static int64_t sumBytes(TypeRange types) {
  constexpr int64_t tooMany = int64_t(1) << 40;
  int64_t bytes = 0;
  for (Type type : types) {
    auto ranked = dyn_cast<RankedTensorType>(type);
    bytes +=
        std::min(tooMany, ranked ? Tensor::getByteSize(ranked).value_or(tooMany)
                                 : tooMany);
  }
  return bytes;
}

/// Whether such tensors take about as much room as the node that computes them.
static bool areSmall(TypeRange types) { return sumBytes(types) <= 512; }

/// The ops of `group` that pass `test` and read no op that fails it.
static ConstantGroup keepAncestors(const ConstantGroup &group,
                                   function_ref<bool(Operation *)> test) {
  ConstantGroup kept;
  for (Operation *op : group) {
    auto isMissing = [&](Value operand) {
      Operation *source = operand.getDefiningOp();
      return group.contains(source) && !kept.contains(source);
    };
    if (llvm::none_of(op->getOperands(), isMissing) && test(op))
      kept.insert(op);
  }
  return kept;
}

static bool isReadOutside(Value value, const ConstantGroup &group) {
  return llvm::any_of(value.getUsers(),
                      [&](Operation *user) { return !group.contains(user); });
}

/// The bytes that the model gains if `group` is replaced by its results.
static int64_t getGroupGrowth(const ConstantGroup &group) {
  int64_t growth = 0;
  DenseSet<Value> sources;
  for (Operation *op : group) {
    for (Value result : op->getResults())
      if (isReadOutside(result, group))
        growth += sumBytes(result.getType());
    for (Value operand : op->getOperands())
      if (!areSmall(operand.getType()) && sources.insert(operand).second &&
          !isReadOutside(operand, group))
        growth -= int64_t(getStoredTensor(operand).getBytes().size());
  }
  return growth;
}

bool ConstantStorer::isComputed(Operation *op) {
  return !isa<ConstantOp>(op) && op->getNumResults() > 0 &&
         op->getNumRegions() == 0 && constants.isConstant(op->getResult(0));
}

/// `op` must have been evaluated.
void ConstantStorer::store(Operation *op) {
  // It only hides the constant's shape, and would come back.
  if (isa<IdentityOp>(op) && getStoredTensor(op->getOperand(0)))
    return;
  simplifier.rewriter.setInsertionPoint(op);
  SmallVector<Value> values;
  for (Value result : op->getResults()) {
    // Inline constants stay inline, so that tests remain readable.
    bool asResource = constants.getOrigin(result).isResource ||
                      sumBytes(result.getType()) > (1 << 12);
    values.push_back(simplifier.createConstant(
        op->getLoc(), *constants.evaluate(result), asResource));
  }
  constants.forget(op);
  simplifier.replace(op, values);
}

bool ConstantStorer::storeIfCheap(const ConstantGroup &group) {
  // Nothing is computed for a group that is too large anyway.
  if (getGroupGrowth(group) > simplifier.spareBytes)
    return false;
  ConstantGroup known =
      keepAncestors(group, [&](Operation *op) { return evaluate(op); });
  int64_t growth = getGroupGrowth(known);
  if (growth > simplifier.spareBytes)
    return false;
  simplifier.spareBytes -= std::max<int64_t>(growth, 0);
  for (Operation *op : llvm::reverse(known)) {
    if (!op->use_empty()) {
      store(op);
      continue;
    }
    constants.forget(op);
    simplifier.rewriter.eraseOp(op);
  }
  return true;
}

void ConstantStorer::run() {
  SmallVector<Operation *> large;
  for (Operation *op : simplifier.listOps()) {
    if (!isComputed(op))
      continue;
    if (!areSmall(op->getResultTypes()))
      large.push_back(op);
    else if (evaluate(op))
      store(op);
  }

  // The readers of what was just stored may have no use left.
  llvm::EquivalenceClasses<Operation *> classes;
  for (Operation *&op : llvm::reverse(large)) {
    if (op->use_empty()) {
      constants.forget(op);
      simplifier.rewriter.eraseOp(std::exchange(op, nullptr));
      continue;
    }
    classes.insert(op);
    for (Value operand : op->getOperands())
      if (!areSmall(operand.getType()))
        classes.unionSets(op, operand.getDefiningOp());
  }
  llvm::MapVector<Operation *, ConstantGroup> groups;
  for (Operation *op : large)
    if (op)
      groups[classes.getLeaderValue(op)].insert(op);
  for (const ConstantGroup &group : llvm::make_second_range(groups))
    if (!storeIfCheap(group))
      storeIfCheap(keepAncestors(group, [](Operation *op) {
        return sumBytes(op->getResultTypes()) <=
               sumBytes(op->getOperandTypes());
      }));
}

void nn::storeConstantResults(Simplifier &simplifier) {
  ConstantStorer(simplifier).run();
}
