//===- Models.h - How opaque ONNX operators take part in folds ------------===//

#ifndef NN_LIB_TARGET_ONNX_MODELS_H
#define NN_LIB_TARGET_ONNX_MODELS_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

/// Whether the importer and the folds may compute the node. If so, it has no
/// effects.
bool isEvaluable(const Node &node);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_MODELS_H
