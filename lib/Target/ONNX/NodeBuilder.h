//===- NodeBuilder.h - Adds nodes to the IR, with the best types ----------===//

#ifndef NN_LIB_TARGET_ONNX_NODEBUILDER_H
#define NN_LIB_TARGET_ONNX_NODEBUILDER_H

#include "Target/ONNX/SymbolicSizes.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::onnxio {

/// The half of the importer that does not see protobuf.
class NodeBuilder {
public:
  explicit NodeBuilder(MLIRContext *context)
      : builder(context), constants(evaluationAllowance), sizes(constants) {}

  /// Call this once the model's inputs exist.
  void noteInputs(ValueRange inputs);

  /// Makes the op for `node`, which is a constant if the node is shape
  /// arithmetic with a known result. `declared` has the type that the model
  /// declares for each output, or null. Refuses a node that cannot be valid.
  Outcome<Operation *> build(Node node, Location loc, ArrayRef<Type> declared,
                             MutableArrayRef<std::unique_ptr<Region>> bodies);

  /// The ops whose results became attributes, and are needed to write them
  /// back.
  const DenseSet<Operation *> &getParameters() const { return parameters; }

  OpBuilder builder;
  int subgraphDepth = 0;
  /// Set to interpret nothing.
  std::string whyAllOpaque;

private:
  /// Shape arithmetic is tiny.
  static constexpr int64_t evaluationAllowance = 1 << 16;

  void deduceInputType(Node &node, Location loc);
  void noteSourceForm(Operation *op, const Node &node, size_t numDataInputs);
  void applyDeclaredType(OpResult result, Type declared);
  Operation *foldShapeArithmetic(Operation *op);

  ConstantEvaluator constants;
  SymbolicSizes sizes;
  Block *mainBlock = nullptr;
  DenseSet<Operation *> parameters;
  /// Whether some type rests on a declaration, not on a rule.
  bool usedDeclaredTypes = false;
  /// Whether to take only ranks from the declarations, and no sizes.
  bool declaredSizesAreStale = false;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_NODEBUILDER_H
