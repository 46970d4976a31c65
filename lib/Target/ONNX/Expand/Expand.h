//===- Expand.h - Turns ONNX's other operators into nn ops ----------------===//
//
// The importer keeps an operator opaque unless an nn op is just the same, so
// that a model can be written back. To compile a model, the rest is expanded.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_TARGET_ONNX_EXPAND_EXPAND_H
#define NN_LIB_TARGET_ONNX_EXPAND_EXPAND_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Support/Tensor.h"

namespace mlir::nn::onnxio {

/// Replaces every `nn.opaque` in `function`, whose arguments have static
/// shapes, and makes all other shapes static too. One error lists all the
/// operators that remain.
///
/// `arguments` may hold the values that the function will be called with. They
/// are used where an operator needs a constant, such as the shape of a Reshape.
LogicalResult expandOperators(func::FuncOp function,
                              ArrayRef<Tensor> arguments = {});

/// Makes constants of the arguments that have an initializer, as the importer's
/// `freezeInitializers` does.
void freezeDefaults(func::FuncOp function);

/// The external data files of the ONNX model at `path`; none if it is not one.
std::vector<std::string> findDataFiles(StringRef path);

/// A Markdown table of the operators that can be compiled.
void printOperatorTable(raw_ostream &os);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_EXPAND_EXPAND_H
