//===- Constants.h - Reads constants that are broadcast -------------------===//
//
// A bias or a scale often arrives broadcast to the size of the data, which may
// be huge or dynamic:
//
//   %bias = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
//   %init = linalg.broadcast ins(%bias) outs(%empty : tensor<?x2x64x64xf32>)
//   ...
//
// These functions read %init as a tensor<1x2x1x1xf32>. They look through a few
// elementwise ops and reshapes, and leave the rest to the `ConstantEvaluator`.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_CONSTANTS_H
#define NN_LIB_HOSTS_COMMON_CONSTANTS_H

#include "Hosts/Common/Formula.h"
#include "mlir/IR/Builders.h"
#include "nn/Interfaces/ConstantEvaluator.h"

namespace mlir::nn::hosts {

/// Whether the elements of `value` are constant, even if its shape is not.
bool hasConstantElements(Value value, ConstantEvaluator &constants);
/// Those elements, perhaps with size 1 along the axes where they repeat.
Outcome<Tensor> readElements(Value value, ConstantEvaluator &constants);
/// The value that all elements of `value` share, if there is one.
std::optional<double> readUniform(Value value, ConstantEvaluator &constants);

/// The constant inputs that the `needed` steps read. The others are null.
Outcome<SmallVector<Tensor>> readInputs(const Formula &formula,
                                        const BitVector &needed,
                                        ConstantEvaluator &constants);

/// An inline constant that holds `values`, or a splat of the only one.
ElementsAttr makeAttribute(ArrayRef<int64_t> shape, Type elementType,
                           ArrayRef<double> values);
/// `value`, behind a tensor.cast if it has another type.
Value castTo(OpBuilder &builder, Location loc, Type type, Value value);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_CONSTANTS_H
