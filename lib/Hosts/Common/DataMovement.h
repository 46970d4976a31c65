//===- DataMovement.h - Slices and reshapes constant tensors --------------===//
//
// A function with a `budget` refuses a result of more elements than that.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_DATAMOVEMENT_H
#define NN_LIB_HOSTS_COMMON_DATAMOVEMENT_H

#include "nn/Support/Tensor.h"

namespace mlir::nn::hosts {

/// The tensor of `shape` whose element at c is element `offset + c . strides`
/// of `source`.
Tensor gather(const Tensor &source, ArrayRef<int64_t> shape, int64_t offset,
              ArrayRef<int64_t> strides);
/// Repeats `source` along its axes of size 1, within `budget` elements.
Outcome<Tensor> broadcastTo(const Tensor &source, ArrayRef<int64_t> shape,
                            int64_t budget);
/// A slice with a static result, unless it reaches outside `source`.
Outcome<Tensor> slice(const Tensor &source, ArrayRef<int64_t> starts,
                      ArrayRef<int64_t> sizes, ArrayRef<int64_t> steps,
                      int64_t budget);
Outcome<Tensor> concatenate(ArrayRef<Tensor> parts, int64_t axis,
                            ArrayRef<int64_t> shape, int64_t budget);
Outcome<Tensor> reshape(const Tensor &source, ArrayRef<int64_t> shape);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_DATAMOVEMENT_H
