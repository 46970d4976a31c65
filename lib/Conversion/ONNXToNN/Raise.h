//===- Raise.h - From ONNX operators to nn ops ----------------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_RAISE_H
#define NN_LIB_CONVERSION_ONNXTONN_RAISE_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

struct Raised {
  /// Why there is no op.
  enum class Problem {
    /// The node may be valid, but the dialect does not model it.
    Unmodelled,
    /// The node contradicts the shapes of its inputs.
    BadShapes,
    /// No model can have this node.
    Invalid,
  };

  /// In no block, and with its result types inferred.
  Operation *op = nullptr;
  /// The node's other inputs became attributes of the op.
  size_t numDataInputs = 0;
  Problem problem = Problem::Unmodelled;
  /// Empty if no op is like the operator.
  std::string reason;
  /// Whether some runtime gives the node's result another shape than `op` has.
  bool hasDisputedShape = false;
};

/// Makes the nn op that means the same as `node`.
Raised raiseNode(const Node &node, Location loc, ConstantEvaluator &constants);

/// The scales of a Resize or Upsample node, if it has constant ones.
std::optional<SmallVector<double>> getResizeScales(const Node &node,
                                                   ConstantEvaluator &values);

/// `node` with NumPy's broadcasting. Opset 6 lines a second operand up at
/// `axis` instead, which may take a reshape.
Node alignLegacyOperand(Node node, OpBuilder &builder, Location loc);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_RAISE_H
