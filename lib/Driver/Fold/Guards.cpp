//===- Guards.cpp - Keeps folds from what is exact but unwise in ONNX -----===//

#include "Driver/Fold/Guards.h"

#include "Conversion/ONNXToNN/Node.h"
#include "Target/ONNX/Simplify/Idioms.h"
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

static void holdOperand(OpOperand &operand, StringRef reason) {
  OpBuilder builder(operand.getOwner());
  Node hold{marker::hold,
            marker::domain,
            0,
            {operand.get()},
            builder.getDictionaryAttr(
                builder.getNamedAttr("reason", builder.getStringAttr(reason)))};
  operand.set(createOpaque(builder, operand.getOwner()->getLoc(), hold,
                           operand.get().getType())
                  ->getResult(0));
}

/// Whether only products with constant weights read the result of `norm`, so
/// that they can take all of its scale and bias.
static bool feedsOnlyProducts(const SpelledNorm &norm,
                              ConstantEvaluator &constants) {
  OpOperand *last = norm.bias ? norm.bias : norm.scale;
  return last &&
         llvm::all_of(last->getOwner()->getUsers(), [&](Operation *user) {
           return isa<MatMulOp, DenseOp>(user) &&
                  constants.isConstant(user->getOperand(1));
         });
}

/// Runtimes run a spelled-out norm or GELU as one kernel, but only if all of
/// its nodes are there.
static int64_t guardIdioms(ModuleOp module, bool keepsAllNorms) {
  // From here on, exporters write a layer norm as one operator.
  constexpr int64_t layerNormOpset = 17;
  ConstantEvaluator constants;
  SetVector<OpOperand *> parts;
  int64_t count = 0;
  auto guard = [&](Value input, ArrayRef<OpOperand *> operands) {
    size_t before = parts.size();
    for (OpOperand *operand : operands)
      if (operand && constants.isConstant(operand->get()) &&
          !constants.isConstant(input))
        parts.insert(operand);
    count += parts.size() > before;
  };
  module.walk([&](Operation *op) {
    if (std::optional<SpelledNorm> norm = matchNorm(op, constants);
        norm && (keepsAllNorms || getOpset(op) < layerNormOpset ||
                 !feedsOnlyProducts(*norm, constants)))
      guard(norm->input, {norm->scale, norm->bias});
    if (std::optional<SpelledActivation> gelu = matchGelu(op, constants))
      guard(gelu->input, gelu->constants);
  });
  for (OpOperand *part : parts)
    holdOperand(*part, "it belongs to a norm or a GELU that runtimes fuse");
  return count;
}

/// A fold writes weights anew. That adds to the file if other nodes still need
/// the old ones, or if those are stored in less room than they take.
static void guardFileSize(ModuleOp module) {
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
    holdOperand(weights, "they are shared or stored compactly, so new ones "
                         "would make the file much larger");
  });
}

int64_t addGuards(ModuleOp module, bool keepsAllNorms) {
  guardFileSize(module);
  return guardIdioms(module, keepsAllNorms);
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
