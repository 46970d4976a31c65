//===- GrowthBudget.cpp - Limits the constants that folds write out -------===//

#include "Fold/Engine/GrowthBudget.h"

#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace mlir::nn;

int64_t nn::getOwnedBytes(Operation *op, ConstantEvaluator &constants) {
  SmallVector<Value> worklist(op->getOperands());
  int64_t bytes = 0;
  // The search is short, since a constant that it misses only costs budget.
  for (int step = 0; step < 64 && !worklist.empty(); ++step) {
    Value value = worklist.pop_back_val();
    Operation *producer = value.getDefiningOp();
    if (!producer || !producer->hasOneUse() || !constants.isConstant(value))
      continue;
    llvm::append_range(worklist, producer->getOperands());
    if (producer->getNumOperands() == 0 && constants.evaluate(value))
      bytes += constants.getOrigin(value).storedBytes;
  }
  return bytes;
}

Objection GrowthBudget::check(int64_t bytes, Operation *op) const {
  if (bytes > most)
    return Refusal("the new constants of {op} would take much more room than "
                   "those that they replace",
                   op);
  if (bytes > left)
    return Refusal("the constants of {op} would grow, and other such "
                   "constants have used up the limit",
                   op);
  return std::nullopt;
}
