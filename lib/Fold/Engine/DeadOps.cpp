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

/// An op that can be evaluated has no effect either, whatever it declares,
/// unless its body holds an assertion that is not seen to pass.
static bool isRemovable(Operation *op, ConstantEvaluator &constants) {
  if (wouldOpBeTriviallyDead(op))
    return true;
  auto evaluable = dyn_cast<EvaluableOpInterface>(op);
  return evaluable && evaluable.isEvaluable() &&
         (op->getNumRegions() == 0 || constants.evaluate(op->getResult(0)));
}

bool DeadOpSweeper::sweep(RewriterBase &rewriter) const {
  ConstantEvaluator constants;
  bool freedData = false;
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() > 0 && op->use_empty() &&
        !unusedBefore.contains(op) && isRemovable(op, constants)) {
      freedData =
          freedData || llvm::any_of(op->getOperands(), [&](Value input) {
            return isa<TensorType>(input.getType()) &&
                   isa<FloatType>(getElementTypeOrSelf(input)) &&
                   !constants.isConstant(input);
          });
      rewriter.eraseOp(op);
    }
  });
  return freedData;
}
