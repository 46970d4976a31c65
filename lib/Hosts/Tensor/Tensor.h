//===- Tensor.h - The tensor dialect in the folds -------------------------===//
//
// Affines cross its casts, reshapes, slices, concats and pads. The same ops,
// but for pads, are evaluated where they compute weights.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_TENSOR_TENSOR_H
#define NN_LIB_HOSTS_TENSOR_TENSOR_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::nn::hosts {

/// Attaches the models when a context loads the dialect.
void registerTensorModels(DialectRegistry &registry);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_TENSOR_TENSOR_H
