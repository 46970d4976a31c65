//===- Guards.cpp - Keeps folds from what is exact but unwise in ONNX -----===//

#include "Target/ONNX/Fold/Guards.h"

#include "Target/ONNX/Fold/Report.h"
#include "Target/ONNX/Node.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::onnxio {

/// Before opset 19, some versions of ONNX Runtime divide by the whole kernel
/// even where rounding up takes it past the padding. No shift would pass such a
/// pool there, so its result must not change.
static void pinDisputedPools(ModuleOp module) {
  module.walk([](AvgPoolOp pool) {
    if (getOpset(pool) >= 19 || !pool.getCountPadding() ||
        pool.getRounding() == Rounding::Floor)
      return;
    bool mayOverhang = false;
    for (auto [axis, size] :
         llvm::zip(pool.getWindow(),
                   pool.getInput().getType().getShape().drop_front(2)))
      mayOverhang |= ShapedType::isDynamic(size) || axis.getOverhang(size) > 0;
    if (!mayOverhang)
      return;
    OpBuilder builder(pool.getContext());
    builder.setInsertionPointAfter(pool);
    Node keep{marker::keep, marker::domain, 0, {pool.getResult()}};
    createOpaque(builder, pool.getLoc(), keep, {})
        ->setAttr(key::whyOpaque,
                  builder.getStringAttr("runtimes disagree on the divisor of " +
                                        describeAsNode(pool)));
  });
}

static int64_t getBytes(Value value) {
  RankedTensorType type = getRankedType(value);
  return type ? Tensor::getByteSize(type).value_or(0) : 0;
}

/// The stored bytes that go when the constant `weights` is replaced.
static int64_t getFreedBytes(Value weights) {
  while (weights.hasOneUse()) {
    Operation *op = weights.getDefiningOp();
    if (op->getNumOperands() == 0)
      return getBytes(weights);
    weights = *llvm::max_element(op->getOperands(), [](Value lhs, Value rhs) {
      return getBytes(lhs) < getBytes(rhs);
    });
  }
  return 0;
}

/// A fold writes weights anew. That adds to the file if other nodes still need
/// the old ones, or if those are stored in less room than they take.
static void holdCostlyWeights(ModuleOp module) {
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

void addGuards(ModuleOp module) {
  pinDisputedPools(module);
  holdCostlyWeights(module);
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
