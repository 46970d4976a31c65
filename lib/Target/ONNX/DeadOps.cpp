//===- DeadOps.cpp - Erases what importing or exporting left unused -------===//

#include "Target/ONNX/DeadOps.h"

#include "Target/ONNX/Models.h"
#include "mlir/IR/Iterators.h"

namespace mlir::nn::onnxio {

static bool isRemovable(Operation *op) {
  if (op->hasAttr(key::unused) || op->getNumResults() == 0)
    return false;
  auto opaque = dyn_cast<OpaqueOp>(op);
  if (!opaque)
    return isPure(op);
  // The source read the results, so what died here fed only shape arithmetic
  // or folded parameters. Operators that we cannot evaluate stay all the same.
  return op->hasAttr(key::kind) || isEvaluable(Node::of(opaque));
}

void eraseDeadOps(Operation *root, const DenseSet<Operation *> &pinned) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->use_empty() && !pinned.contains(op) && isRemovable(op))
      op->erase();
  });
}

} // namespace mlir::nn::onnxio
