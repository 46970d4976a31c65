//===- Trace.h - Evaluates a model for nn-fold --verify -------------------===//
//
// No fold changes what goes into an operator that it does not understand. So
// such an operator is a boundary: its inputs are compared like outputs, and its
// results get the same seeded values in both models.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_FOLD_TRACE_H
#define NN_LIB_DRIVER_FOLD_TRACE_H

#include "Conversion/ONNXToNN/Node.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

#include <map>

namespace mlir::nn::onnxio {

inline func::FuncOp getMain(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

inline std::string getInputName(func::FuncOp function, unsigned index) {
  return function.getArgAttrOfType<StringAttr>(index, key::valueName).str();
}

/// A value that both models must agree on.
struct Checkpoint {
  std::string label;
  /// Null if it could not be computed.
  Tensor value;
};

/// One model's run.
class Trace {
public:
  Trace(func::FuncOp function, const std::map<std::string, Tensor> &given);

  /// By keys that are the same for both models.
  llvm::MapVector<std::string, Checkpoint, llvm::StringMap<unsigned>> points;
  std::map<std::string, int64_t> steppedOver;

private:
  void run(Block &block);
  void stepOver(Operation *op, ArrayRef<Tensor> inputs);
  void evaluate(Operation *op, ArrayRef<Tensor> inputs);
  void seed(Value value, const std::string &key);

  DenseMap<Value, Tensor> values;
  /// The uses that are still to come.
  DenseMap<Value, size_t> pendingUses;
  ConstantEvaluator constants;
  llvm::StringMap<int> occurrences;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_TRACE_H
