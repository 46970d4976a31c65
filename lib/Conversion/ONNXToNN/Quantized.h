//===- Quantized.h - The operators on quantized tensors -------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_QUANTIZED_H
#define NN_LIB_CONVERSION_ONNXTONN_QUANTIZED_H

#include "Conversion/ONNXToNN/Expansion.h"
#include "Transforms/Utils/IntegerLayers.h"

namespace mlir::nn::onnxio {

/// The product of floats with quantized weights, for which `x` is quantized to
/// its own range.
Term multiplyDynamically(Expansion &e, Term x, Bytes weights, Term weightScale);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_QUANTIZED_H
