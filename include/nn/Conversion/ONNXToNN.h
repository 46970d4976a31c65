//===- ONNXToNN.h - From ONNX's operators to nn ops -----------------------===//

#ifndef NN_CONVERSION_ONNXTONN_H
#define NN_CONVERSION_ONNXTONN_H

#include "mlir/IR/Operation.h"

namespace mlir::nn {

/// What `--convert-onnx-to-nn` does: replaces every `nn.opaque` inside `root`
/// by other nn ops. Emits one error for each function in which some remain,
/// which lists their operators. Functions without any are left alone.
LogicalResult convertOnnxToNN(Operation *root);

} // namespace mlir::nn

#endif // NN_CONVERSION_ONNXTONN_H
