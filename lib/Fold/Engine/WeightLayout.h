//===- WeightLayout.h - Index arithmetic on weights of any layout ---------===//
//
// An op lists the role of each axis of its weights, as in {Output, Input,
// Kernel, Kernel} for OIHW. These functions map the flat index of a weight to
// its channel, or to its place in another layout.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_WEIGHTLAYOUT_H
#define NN_LIB_FOLD_ENGINE_WEIGHTLAYOUT_H

#include "nn/Interfaces/Forms.h"

namespace mlir::nn {

/// The sizes in a weight layout, by role.
struct WeightSizes {
  explicit WeightSizes(ArrayRef<WeightAxis> layout);

  int64_t groups = 1, outputs = 1, inputs = 1;
  SmallVector<int64_t> kernel;
};

/// The stride of each axis of `layout` in an array whose strides for a group,
/// an output, an input and a tap are given.
SmallVector<int64_t> getWeightStrides(ArrayRef<WeightAxis> layout,
                                      int64_t group, int64_t output,
                                      int64_t input, int64_t tap);

/// The sum of coordinate times stride, for element `index` of `layout`.
int64_t locateWeight(int64_t index, ArrayRef<WeightAxis> layout,
                     ArrayRef<int64_t> strides);

/// The same for all elements, in order.
template <typename T>
std::vector<T> locateAllWeights(ArrayRef<WeightAxis> layout,
                                ArrayRef<int64_t> strides) {
  std::vector<T> positions{0};
  for (size_t axis = layout.size(); axis-- > 0;) {
    size_t inner = positions.size();
    positions.resize(inner * layout[axis].size);
    for (size_t i = inner; i < positions.size(); ++i)
      positions[i] = positions[i - inner] + strides[axis];
  }
  return positions;
}

/// Where each weight lies in the order {Group, Output, Input, Kernel...}.
std::vector<int64_t> getCanonicalOrder(ArrayRef<WeightAxis> layout);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_WEIGHTLAYOUT_H
