//===- WeightLayout.cpp - Index arithmetic on weights ---------------------===//

#include "Fold/Engine/WeightLayout.h"

using namespace mlir;
using namespace mlir::nn;

WeightSizes::WeightSizes(ArrayRef<WeightAxis> layout) {
  for (auto [role, size] : layout) {
    if (role == WeightAxis::Kernel)
      kernel.push_back(size);
    else if (role == WeightAxis::Group)
      groups = size;
    else
      (role == WeightAxis::Output ? outputs : inputs) = size;
  }
}

SmallVector<int64_t> nn::getWeightStrides(ArrayRef<WeightAxis> layout,
                                          int64_t group, int64_t output,
                                          int64_t input, int64_t tap) {
  SmallVector<int64_t> strides(layout.size());
  for (auto [axis, stride] : llvm::reverse(llvm::zip_equal(layout, strides))) {
    if (axis.role == WeightAxis::Kernel)
      stride = std::exchange(tap, tap * axis.size);
    else if (axis.role == WeightAxis::Group)
      stride = group;
    else
      stride = axis.role == WeightAxis::Output ? output : input;
  }
  return strides;
}

int64_t nn::locateWeight(int64_t index, ArrayRef<WeightAxis> layout,
                         ArrayRef<int64_t> strides) {
  int64_t position = 0;
  for (size_t axis = layout.size(); axis-- > 0; index /= layout[axis].size)
    position += index % layout[axis].size * strides[axis];
  return position;
}

std::vector<int64_t> nn::getCanonicalOrder(ArrayRef<WeightAxis> layout) {
  WeightSizes sizes(layout);
  int64_t taps = ShapedType::getNumElements(sizes.kernel);
  int64_t row = sizes.inputs * taps;
  return locateAllWeights<int64_t>(
      layout, getWeightStrides(layout, sizes.outputs * row, row, taps, 1));
}
