//===- ShapeRules.h - What the ops' shape rules share ---------------------===//

#ifndef NN_LIB_DIALECT_SHAPERULES_H
#define NN_LIB_DIALECT_SHAPERULES_H

#include "nn/Dialect/NNOps.h"

namespace mlir::nn {

/// Whether two sizes can be equal at run time.
inline bool mayBeEqual(int64_t lhs, int64_t rhs) {
  return lhs == rhs || ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs);
}

/// The product of `sizes`, which is dynamic if any of them is.
int64_t multiplySizes(ArrayRef<int64_t> sizes);

/// "2x?x3", or "scalar".
std::string formatShape(ArrayRef<int64_t> shape);

/// Checks that `axes` are distinct axes of a tensor of rank `rank`.
LogicalResult checkAxes(Operation *op, ArrayRef<int64_t> axes, int64_t rank);

/// Checks that `input` has a batch and a channel axis.
LogicalResult checkHasChannels(Operation *op, ArrayRef<int64_t> input);

/// Checks that a per-channel vector, called `role`, has `channels` values.
LogicalResult checkChannels(Operation *op, StringRef role,
                            ArrayRef<int64_t> vector, int64_t channels);

/// The shape that all of `shapes` have, apart from `freeAxis`, where it is the
/// first one's.
FailureOr<Shape> unifyShapes(Operation *op, ArrayRef<Shape> shapes,
                             int64_t freeAxis = -1);

/// What `computeSizes` of `op` gives for these shapes. Most ops end
/// `inferShapes` with this, once they have made their checks.
Shapes computeShapes(Operation *op, ArrayRef<Shape> operands);

/// `input` without `axes`, or with 1 in their places for `keepDims`.
Sizes getReducedSizes(ArrayRef<Size> input, ArrayRef<int64_t> axes,
                      bool keepDims);

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_SHAPERULES_H
