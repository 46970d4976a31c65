//===- MergeEqualOps.cpp - Computes and stores each value once ------------===//
//
//   %v = nn.constant dense_resource<a>
//   %w = nn.constant dense_resource<b>       // the same bytes as a
//   %0 = nn.conv %x, %v {onnx.name = "left"}
//   %1 = nn.conv %x, %w {onnx.name = "right"}
//
// leaves %v and %0. Upstream's CSE would compare the names of the resources and
// of the nodes, and knows no opaque op to be deterministic.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Disputed.h"
#include "Transforms/Simplify/Simplifier.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
class EqualOpMerger {
public:
  explicit EqualOpMerger(Simplifier &simplifier) : simplifier(simplifier) {}
  void visit(Block &block);

private:
  Attribute describe(Operation *op);
  Attribute describeConstant(ConstantOp op);

  struct Seen {
    Operation *op;
    Attribute description;
  };

  Simplifier &simplifier;
  /// By their hash, the ops that dominate the present one.
  DenseMap<llvm::hash_code, SmallVector<Seen, 1>> visible;
};
} // namespace

Attribute EqualOpMerger::describeConstant(ConstantOp op) {
  Attribute value = op.getValue();
  if (op.getType().getNumElements() <= Tensor::maxInlineElements)
    return value;
  Tensor data = getStoredTensor(op);
  if (!simplifier.options.mergeWeights || !data)
    return {};
  Attribute &first = simplifier.firstEqualWeights[value];
  if (first)
    return first;
  ArrayRef<char> bytes = data.getBytes();
  uint64_t hash = llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
  first = simplifier.weightsByHash.try_emplace({data.getType(), hash}, value)
              .first->second;
  if (first != value && Tensor::fromAttribute(first)->getBytes() != bytes)
    first = value;
  data.dropMappedPages();
  return first;
}

/// All that decides the results of `op` besides its name and its operands. Null
/// if it must not be merged.
Attribute EqualOpMerger::describe(Operation *op) {
  if (!isa_and_present<NNDialect>(op->getDialect()) ||
      op->getNumResults() == 0 || op->getNumRegions() > 0 || isDisputed(op))
    return {};
  if (auto constant = dyn_cast<ConstantOp>(op))
    return describeConstant(constant);
  auto opaque = dyn_cast<OpaqueOp>(op);
  if (opaque ? !simplifier.rules.isDeterministic(opaque)
             : !isMemoryEffectFree(op))
    return {};
  // The second tells which of a node's optional inputs the operands are.
  SmallVector<Attribute> parts;
  for (Attribute part :
       {op->getPropertiesAsAttribute(), op->getDiscardableAttr("onnx.absent")})
    if (part)
      parts.push_back(part);
  return ArrayAttr::get(op->getContext(), parts);
}

/// The operands of `op`, in one order if that does not matter.
static SmallVector<Value> getComparableOperands(Operation *op) {
  SmallVector<Value> operands(op->getOperands());
  if (isa<AddOp, MulOp>(op) &&
      operands[1].getAsOpaquePointer() < operands[0].getAsOpaquePointer())
    std::swap(operands[0], operands[1]);
  return operands;
}

void EqualOpMerger::visit(Block &block) {
  SmallVector<llvm::hash_code> added;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!op.hasTrait<OpTrait::IsIsolatedFromAbove>() && op.isRegistered())
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          visit(inner);
    Attribute description = describe(&op);
    if (!description)
      continue;
    SmallVector<Value> operands = getComparableOperands(&op);
    llvm::hash_code hash =
        llvm::hash_combine(op.getName(), description, llvm::ArrayRef(operands));
    SmallVector<Seen, 1> &candidates = visible[hash];
    const Seen *equal = llvm::find_if(candidates, [&](const Seen &seen) {
      return seen.op->getName() == op.getName() &&
             seen.description == description &&
             getComparableOperands(seen.op) == operands &&
             llvm::equal(seen.op->getResultTypes(), op.getResultTypes());
    });
    if (equal != candidates.end()) {
      simplifier.rewriter.replaceOp(&op, equal->op);
      continue;
    }
    candidates.push_back({&op, description});
    added.push_back(hash);
  }
  for (llvm::hash_code hash : added)
    visible[hash].pop_back();
}

void nn::mergeEqualOps(Simplifier &simplifier) {
  for (Block &block : simplifier.function.getFunctionBody())
    EqualOpMerger(simplifier).visit(block);
}
