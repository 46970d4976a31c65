//===- Resize.h - Which inputs each output of nn.resize reads -------------===//
//
// Resizing is separable. Along one axis, each output is a weighted sum of a few
// inputs, and all places and weights follow from the sizes.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DIALECT_RESIZE_H
#define NN_LIB_DIALECT_RESIZE_H

#include "nn/Dialect/NNOps.h"

namespace mlir::nn {

/// One axis that an `nn.resize` changes.
struct ResizedAxis {
  /// Output `o` takes input `places[o]`, times `weights[o]` if there are any.
  struct Tap {
    SmallVector<int64_t> places;
    std::vector<double> weights;
  };

  bool isStatic() const {
    return ShapedType::isStatic(inputs) && ShapedType::isStatic(outputs);
  }

  // The rest needs static sizes.

  int64_t countTaps() const;
  /// Each output is the sum of these.
  SmallVector<Tap> getTaps() const;
  /// Where `output` lies among the inputs.
  double locate(int64_t output) const;
  /// Whether `output` takes the op's `extrapolation` instead of its taps.
  bool isOutside(int64_t output) const;

  mutable ResizeOp op;
  int64_t axis, inputs, outputs;
  /// The scale, as a fraction.
  double numerator, denominator;
  double roiStart = 0, roiEnd = 1;
};

/// The axes that `op` may change when its input has `shape`, which fits the op.
SmallVector<ResizedAxis> getResizedAxes(ResizeOp op, ArrayRef<int64_t> shape);

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_RESIZE_H
