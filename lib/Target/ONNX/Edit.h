//===- Edit.h - Fixes inputs and chooses outputs of an ONNX model ---------===//

#ifndef NN_LIB_TARGET_ONNX_EDIT_H
#define NN_LIB_TARGET_ONNX_EDIT_H

#include "Target/ONNX/Model.h"

namespace mlir::nn::onnxio {

/// This comes before the import, which then knows the values, and never sees
/// the nodes that are cut off.
Objection editModel(Model &model, const ModelEdits &edits,
                    MLIRContext *context);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_EDIT_H
