//===- DeadOps.cpp - Erases what a fold left unused -----------------------===//

#include "Fold/Engine/DeadOps.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

DeadOpSweeper::DeadOpSweeper(Operation *root) : root(root) {
  root->walk([&](Operation *op) {
    if (op->use_empty())
      unusedBefore.insert(op);
  });
}

/// An op that the constant evaluator supports has no side effects, whatever it
/// declares. The exception is a body with an assertion, so an op with a region
/// must evaluate successfully.
static bool isRemovable(Operation *op, ConstantEvaluator &constants) {
  // MLIR suspects any unregistered op of being a terminator.
  if (op->isRegistered() ? wouldOpBeTriviallyDead(op) : isMemoryEffectFree(op))
    return true;
  auto evaluable = dyn_cast<EvaluableOpInterface>(op);
  return evaluable && evaluable.isEvaluable() &&
         (op->getNumRegions() == 0 || constants.evaluate(op->getResult(0)));
}

bool DeadOpSweeper::sweep(RewriterBase &rewriter) const {
  ConstantEvaluator constants;
  bool freedActivation = false;
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() > 0 && op->use_empty() &&
        !unusedBefore.contains(op) && isRemovable(op, constants)) {
      freedActivation =
          freedActivation || llvm::any_of(op->getOperands(), [&](Value input) {
            return isa<TensorType>(input.getType()) &&
                   isa<FloatType>(getElementTypeOrSelf(input)) &&
                   !constants.isConstant(input);
          });
      rewriter.eraseOp(op);
    }
  });
  return freedActivation;
}
