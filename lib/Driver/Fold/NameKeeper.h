//===- NameKeeper.h - Keeps tensors' names true through the folds ---------===//

#ifndef NN_LIB_DRIVER_FOLD_NAMEKEEPER_H
#define NN_LIB_DRIVER_FOLD_NAMEKEEPER_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::nn::onnxio {

/// Keeps the promise that a tensor's name means the same numbers as before: a
/// changed value loses its name, and one that takes over a value takes its
/// name.
class NameKeeper : public RewriterBase::Listener {
public:
  static void forgetName(Value value);

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override;
  void notifyOperationErased(Operation *op) override { created.erase(op); }
  void notifyOperationReplaced(Operation *op, ValueRange values) override;

  DenseSet<Operation *> created;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_NAMEKEEPER_H
