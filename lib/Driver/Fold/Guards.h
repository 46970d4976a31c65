//===- Guards.h - Keeps folds from what is exact but unwise in ONNX -------===//

#ifndef NN_LIB_DRIVER_FOLD_GUARDS_H
#define NN_LIB_DRIVER_FOLD_GUARDS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nn::onnxio {

/// Adds markers that stop the folds which would bloat the file, or break up
/// what a runtime fuses. Tells how many norms and GELUs that is. Without
/// `keepsAllNorms`, a norm of a recent opset may fold wholly into products.
int64_t addGuards(ModuleOp module, bool keepsAllNorms);
/// Removes them, since they cannot be exported.
void removeGuards(ModuleOp module);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_GUARDS_H
