//===- ExportRanks.h - Gives known parameters their proper rank -----------===//

#ifndef NN_LIB_TARGET_ONNX_EXPORTRANKS_H
#define NN_LIB_TARGET_ONNX_EXPORTRANKS_H

#include "mlir/IR/Operation.h"

namespace mlir::nn::onnxio {

/// Reshapes the inputs of opaque ops whose rank ONNX's inference would reject,
/// now that it can see their values.
void correctParameterRanks(Operation *function);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_EXPORTRANKS_H
