//===- DeadOps.cpp - Erases what a fold left unused -----------------------===//

#include "Transforms/DeadOps.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

DeadOpSweeper::DeadOpSweeper(Operation *root) : root(root) {
  root->walk([&](Operation *op) {
    if (op->use_empty())
      unusedBefore.insert(op);
  });
}

/// An op that can be evaluated has no effect either, whatever it declares. If
/// it holds an assertion, the fold that made it dead has seen that pass.
static bool isRemovable(Operation *op) {
  auto evaluable = dyn_cast<EvaluableOpInterface>(op);
  return wouldOpBeTriviallyDead(op) || (evaluable && evaluable.isEvaluable());
}

void DeadOpSweeper::sweep(RewriterBase &rewriter) const {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() > 0 && op->use_empty() &&
        !unusedBefore.contains(op) && isRemovable(op))
      rewriter.eraseOp(op);
  });
}
