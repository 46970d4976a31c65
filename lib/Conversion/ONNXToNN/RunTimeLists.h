//===- RunTimeLists.h - Shapes and axes that are known at run time --------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_RUNTIMELISTS_H
#define NN_LIB_CONVERSION_ONNXTONN_RUNTIMELISTS_H

#include "Conversion/ONNXToNN/Expansion.h"

namespace mlir::nn::onnxio {

bool areStatic(ArrayRef<Extent> list);

/// Requires that `sizes`, which come from `input`, are not negative, and that a
/// tensor of such a shape is within the limit on elements.
void requireShape(Expansion &e, ArrayRef<Extent> sizes, size_t input);

/// Some axes of a tensor. Their number is static, but not which they are. An op
/// that takes them is written for all axes, with sizes chosen at run time.
class AxisSet {
public:
  /// Requires that `axes`, which come from `input`, are distinct and in range.
  AxisSet(Expansion &e, ArrayRef<Extent> axes, int64_t rank, size_t input);

  Condition contains(int64_t axis) const;
  /// What `values`, which has an entry for each listed axis, has for `axis`.
  Extent lookUp(ArrayRef<Extent> values, int64_t axis, Extent otherwise) const;
  /// `sizes`, of which there is one for each axis, without the listed ones.
  Extents remove(ArrayRef<Extent> sizes) const;
  /// The reverse, with 1 for each listed axis.
  Extents insertOnes(ArrayRef<Extent> sizes) const;

private:
  /// For each axis, how many before it are not listed.
  Extents countOthers() const;

  Extents axes;
  int64_t rank;
};

/// ExpandResize.cpp
Term expandResize(Expansion &e);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_RUNTIMELISTS_H
