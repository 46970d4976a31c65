//===- Guards.cpp - Keeps folds from what is exact but unwise in ONNX -----===//

#include "Driver/Fold/Guards.h"

#include "Conversion/ONNXToNN/Node.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::onnxio {

static int64_t getBytes(Value value) {
  RankedTensorType type = getRankedType(value);
  return type ? Tensor::getByteSize(type).value_or(0) : 0;
}

/// The stored bytes that go when the constant `weights` is replaced.
static int64_t getFreedBytes(Value weights) {
  // A value may reach the weights by two ways, as under weight normalization.
  DenseMap<Value, unsigned> deadUses;
  SmallVector<Value> worklist{weights};
  int64_t freed = 0;
  while (!worklist.empty()) {
    Value value = worklist.pop_back_val();
    Operation *op = value.getDefiningOp();
    ++deadUses[value];
    if (llvm::any_of(op->getResults(), [&](Value other) {
          return !other.hasNUses(deadUses.lookup(other));
        }))
      continue;
    if (op->getNumOperands() == 0)
      freed += getBytes(value);
    llvm::append_range(worklist, op->getOperands());
  }
  return freed;
}

/// A fold writes weights anew. That adds to the file if other nodes still need
/// the old ones, or if those are stored in less room than they take.
void addGuards(ModuleOp module) {
  int64_t allowance = 1 << 18;
  module.walk([&](ConstantOp op) { allowance += getBytes(op) / 10; });
  ConstantEvaluator constants;
  module.walk([&](Operation *op) {
    if (!isa<ConvOp, ConvTransposeOp, DenseOp, MatMulOp>(op))
      return;
    bool isOnLeft =
        isa<MatMulOp>(op) && !constants.isConstant(op->getOperand(1));
    OpOperand &weights = op->getOpOperand(isOnLeft ? 0 : 1);
    if (!constants.isConstant(weights.get()))
      return;
    int64_t growth = getBytes(weights.get()) - getFreedBytes(weights.get());
    if (growth <= allowance) {
      allowance -= std::max<int64_t>(growth, 0);
      return;
    }
    OpBuilder builder(op);
    Node hold{marker::hold, marker::domain, 0, {weights.get()}};
    weights.set(
        createOpaque(builder, op->getLoc(), hold, weights.get().getType())
            ->getResult(0));
  });
}

void removeGuards(ModuleOp module) {
  module.walk([](OpaqueOp op) {
    if (op.getDomain() != marker::domain || op.getKind() != marker::hold)
      return;
    op->replaceAllUsesWith(op->getOperands());
    op->erase();
  });
}

} // namespace mlir::nn::onnxio
