//===- Arguments.h - Makes constants of a model's inputs ------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_ARGUMENTS_H
#define NN_LIB_CONVERSION_ONNXTONN_ARGUMENTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Support/Tensor.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nn::onnxio {

/// Replaces the arguments that have an initializer by its value, as the
/// importer's `freezeInitializers` does. `isChosen` may restrict them.
void freezeDefaults(func::FuncOp function,
                    function_ref<bool(Value)> isChosen = nullptr);

/// The values inside `root` that an opaque op needs to be constant, and all
/// whose elements those are computed from.
SetVector<Value> findShapeSources(Operation *root);

/// Where an opaque op needs an argument to be constant, such as the shape of a
/// Reshape, gives it that argument's entry of `values`. The function is then
/// right only for a call with these values.
void bindShapeArguments(func::FuncOp function, ArrayRef<Tensor> values);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_ARGUMENTS_H
