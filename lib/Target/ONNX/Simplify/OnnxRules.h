//===- OnnxRules.h - What --nn-simplify knows about ONNX's operators ------===//

#ifndef NN_LIB_TARGET_ONNX_SIMPLIFY_ONNXRULES_H
#define NN_LIB_TARGET_ONNX_SIMPLIFY_ONNXRULES_H

#include "Conversion/ONNXToNN/Node.h"
#include "Transforms/Simplify/Simplifier.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::onnxio {

/// On a function: the importer interpreted none of its nodes, and training may
/// change its constants.
constexpr llvm::StringLiteral trainedAttrName = "onnx.trained";

/// On an opaque op, while its function is simplified: constant evaluation may
/// compute it, though the importer and the folds would not.
constexpr llvm::StringLiteral evaluableAttrName = "onnx.evaluable";

void addSimplifyRules(NNDialect &dialect);

class OnnxRules final : public OpaqueRules {
public:
  explicit OnnxRules(FunctionOpInterface function);
  ~OnnxRules() override;

  bool hasNoEffects(OpaqueOp op) override;
  bool isDeterministic(OpaqueOp op) override;
  bool isElementwise(OpaqueOp op) override;
  bool mayCanonicalize(Operation *op) override;
  void notifyResultChanged(Operation *op) override;
  void simplify(Simplifier &simplifier) override;

  /// Keeps the inputs of a node that became attributes of `op`, so that the
  /// exporter can write the node in its own form.
  void keepParameters(Operation *op, ArrayRef<Value> parameters);
  /// Whether several subgraphs have a tensor of this name.
  bool isAmbiguous(StringRef name) const { return nameCounts.lookup(name) > 1; }

private:
  void notifyOperationReplaced(Operation *op, ValueRange values) override;
  void notifyOperationErased(Operation *op) override;

  void nameParameters(Operation *op, OpaqueOp reader);

  FunctionOpInterface function;
  /// How many tensors of each name the function had at the start.
  llvm::StringMap<unsigned> nameCounts;
  /// For an nn op, the marker that reads its parameters.
  DenseMap<Operation *, OpaqueOp> parameterReaders;
};

/// Writes each spelled-out norm and activation in its shortest form.
void replaceIdioms(Simplifier &simplifier);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_SIMPLIFY_ONNXRULES_H
