//===- NameKeeper.cpp - Keeps tensors' names true through the folds -------===//

#include "Driver/Fold/NameKeeper.h"

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

void NameKeeper::forgetName(Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    setTensorName(result, "");
  // On a plain opaque op, an empty name would leave the output out.
  if (auto opaque = value.getDefiningOp<OpaqueOp>())
    opaque->setAttr(key::kind, opaque.getKindAttr());
}

void NameKeeper::notifyOperationInserted(Operation *op,
                                         OpBuilder::InsertPoint) {
  created.insert(op);
  // The new bias of these is an op of its own, which takes over their users.
  if (!isa<AddOp, BiasAddOp>(op))
    return;
  if (Operation *layer = op->getOperand(0).getDefiningOp();
      isa_and_present<MatMulOp, RmsNormOp>(layer)) {
    setTensorName(op->getResult(0), getTensorName(layer->getResult(0)));
    forgetName(layer->getResult(0));
  }
}

void NameKeeper::notifyOperationReplaced(Operation *op, ValueRange values) {
  for (auto [old, value] : llvm::zip_equal(op->getResults(), values)) {
    StringRef name = getTensorName(old);
    // An identity that only adjusts a type will not be a node.
    auto identity = value.getDefiningOp<IdentityOp>();
    auto replacement = dyn_cast<OpResult>(
        identity && created.contains(identity) ? identity.getInput() : value);
    if (replacement && replacement.getParentBlock() == op->getBlock() &&
        (getTensorName(replacement).empty() ||
         created.contains(replacement.getOwner())))
      setTensorName(replacement, name);
  }
}

} // namespace mlir::nn::onnxio
