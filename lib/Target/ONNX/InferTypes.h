//===- InferTypes.h - Gives opaque operators their result types -----------===//

#ifndef NN_LIB_TARGET_ONNX_INFERTYPES_H
#define NN_LIB_TARGET_ONNX_INFERTYPES_H

#include "Target/ONNX/SymbolicSizes.h"

namespace mlir::nn::onnxio {

/// Gives the results of `op` the best types that can be found, and leaves them
/// alone if nothing is known about its operator.
void inferOpaqueTypes(OpaqueOp op, SymbolicSizes &sizes);

/// The part of that for a node which cannot be converted to nn ops.
void inferUnconvertedTypes(OpaqueOp op, const Node &node, SymbolicSizes &sizes);

/// Null unless `value` is present, and is a tensor.
Type getElementTypeOf(Value value);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_INFERTYPES_H
