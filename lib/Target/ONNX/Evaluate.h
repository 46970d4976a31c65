//===- Evaluate.h - Computes the simpler opaque operators -----------------===//

#ifndef NN_LIB_TARGET_ONNX_EVALUATE_H
#define NN_LIB_TARGET_ONNX_EVALUATE_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

/// Whether `evaluateNode` knows the operator. Those that it knows have no
/// effects. Dequantizing is left out on purpose: a folded weight
/// would take four times the room.
bool isEvaluable(const Node &node);

/// The results of `op`, given the values of its operands. Refuses if that takes
/// more than about `budget` steps.
Outcome<SmallVector<Tensor>>
evaluateNode(OpaqueOp op, ArrayRef<Tensor> operands, int64_t budget);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_EVALUATE_H
