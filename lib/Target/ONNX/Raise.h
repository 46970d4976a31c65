//===- Raise.h - Between ONNX operators and nn ops ------------------------===//

#ifndef NN_LIB_TARGET_ONNX_RAISE_H
#define NN_LIB_TARGET_ONNX_RAISE_H

#include "Target/ONNX/Node.h"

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
};

/// Makes the nn op that means the same as `node`.
Raised raiseNode(const Node &node, Location loc, ConstantEvaluator &constants);

/// `node` with NumPy's broadcasting. Opset 6 lines a second operand up at
/// `axis` instead, which may take a reshape.
Node alignLegacyOperand(Node node, OpBuilder &builder, Location loc);

/// Replaces each nn op in `function`, other than constants and opaque ops, with
/// the opaque ops that spell it in `opset`. Emits an error on an op that ONNX
/// cannot express.
LogicalResult spellAsNodes(Operation *function, int64_t opset);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_RAISE_H
