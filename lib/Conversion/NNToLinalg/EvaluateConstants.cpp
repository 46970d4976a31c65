//===- EvaluateConstants.cpp - Computes constant subgraphs ----------------===//
//
//   %c = nn.constant dense<[1.0, 4.0]> : tensor<2xf32>
//   %y = nn.sqrt %c
//
// becomes
//
//   %y = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
//
// The reference evaluator computes each op whose operands are constant, within
// a budget. Only the values that other ops still read are stored.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/IR/Matchers.h"
#include "nn/Conversion/Passes.h"
#include "nn/Dialect/NNControlOps.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nn {
#define GEN_PASS_DEF_EVALUATECONSTANTSPASS
#include "nn/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

TypedAttr lowering::storeConstant(const Tensor &data) {
  // Upstream cannot translate a resource of i1 to LLVM IR.
  if (data.isSplat() || data.getNumElements() <= Tensor::maxInlineElements ||
      data.getElementType().isInteger(1))
    return cast<TypedAttr>(data.toDenseAttribute());
  return cast<TypedAttr>(data.toResourceAttribute("constant"));
}

Tensor lowering::matchConstant(Value value) {
  Attribute attribute;
  if (!matchPattern(value, m_Constant(&attribute)))
    return {};
  Outcome<Tensor> data = Tensor::fromAttribute(attribute);
  return data ? *data : Tensor();
}

/// Whether `op` has blown up a small constant for an op that was too costly to
/// evaluate. If its result were stored, it would buy the next run of this pass
/// a budget that the model's own weights do not justify.
static bool isAbandoned(Operation *op, ConstantEvaluator &constants,
                        const DenseSet<Operation *> &evaluated) {
  auto hasGrown = [&](Value result) {
    constexpr int64_t factor = 8, slack = 1 << 20;
    return int64_t(constants.evaluate(result)->getBytes().size()) >
           factor * constants.getOrigin(result).storedBytes + slack;
  };
  return llvm::any_of(op->getResults(), hasGrown) &&
         llvm::any_of(op->getUsers(), [&](Operation *user) {
           return !evaluated.contains(user) && user->getNumResults() > 0 &&
                  constants.isConstant(user->getResult(0));
         });
}

void lowering::evaluateConstants(Operation *root) {
  // Enough for the product of a low-rank update, as in LoRA.
  ConstantEvaluator constants(/*allowance=*/int64_t(1) << 26);
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == root || op->getNumResults() == 0 ||
        !(isa<ShapeRuleOpInterface, IdentityOp>(op) || isControlFlow(op)) ||
        !constants.evaluate(op->getResult(0)))
      return WalkResult::advance();
    ops.push_back(op);
    return WalkResult::skip();
  });
  DenseSet<Operation *> evaluated(ops.begin(), ops.end());
  for (Operation *op : llvm::reverse(ops))
    if (isAbandoned(op, constants, evaluated))
      evaluated.erase(op);
  llvm::erase_if(ops, [&](Operation *op) { return !evaluated.contains(op); });

  OpBuilder builder(root->getContext());
  auto isLeft = [&](OpOperand &use) {
    return !evaluated.contains(use.getOwner());
  };
  for (Operation *op : ops) {
    builder.setInsertionPoint(op);
    for (Value result : op->getResults()) {
      if (llvm::none_of(result.getUses(), isLeft))
        continue;
      Value value = ConstantOp::create(
          builder, op->getLoc(),
          cast<ElementsAttr>(storeConstant(*constants.evaluate(result))));
      if (value.getType() != result.getType())
        value =
            IdentityOp::create(builder, op->getLoc(), result.getType(), value);
      result.replaceUsesWithIf(value, isLeft);
    }
  }

  SetVector<Operation *> sources;
  for (Operation *op : ops) {
    for (Value operand : op->getOperands())
      if (matchPattern(operand, m_Constant()))
        sources.insert(operand.getDefiningOp());
    op->dropAllReferences();
  }
  for (Operation *op : llvm::concat<Operation *const>(ops, sources))
    if (op->use_empty())
      op->erase();
}

namespace {
struct EvaluateConstants
    : nn::impl::EvaluateConstantsPassBase<EvaluateConstants> {
  void runOnOperation() override {
    lowering::evaluateConstants(getOperation());
  }
};
} // namespace
