//===- Geometry.h - The sizes of a convolution, matmul or pool ------------===//

#ifndef NN_LIB_CPU_IR_GEOMETRY_H
#define NN_LIB_CPU_IR_GEOMETRY_H

#include "CPU/IR/View.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::nn::cpu {

/// What a `#cpu.axis` holds.
struct Axis {
  int64_t getInput(int64_t output, int64_t tap) const {
    return output * stride + tap * dilation - pad;
  }
  /// Whether no tap of these outputs is skipped.
  bool isInterior(int64_t first, int64_t count) const {
    return getInput(first, 0) >= 0 &&
           getInput(first + count - 1, taps - 1) < inputs;
  }
  /// Whether each output reads just the input of the same index.
  bool isPointwise() const {
    return taps == 1 && stride == 1 && pad == 0 && inputs == outputs;
  }

  int64_t outputs = 1, inputs = 1, taps = 1, stride = 1, dilation = 1, pad = 0;
};

using Axes = SmallVector<Axis, 4>;

struct Geometry {
  /// One field of each axis, such as `&Axis::outputs`.
  Shape getSizes(int64_t Axis::*field) const {
    Shape sizes;
    for (const Axis &axis : axes)
      sizes.push_back(axis.*field);
    return sizes;
  }
  bool isPointwise() const {
    return llvm::all_of(axes, [](const Axis &a) { return a.isPointwise(); });
  }
  int64_t getTaps() const { return product(getSizes(&Axis::taps)); }
  /// The terms in each sum.
  int64_t getDepth() const { return getTaps() * channels; }
  int64_t getNumPixels() const { return product(getSizes(&Axis::outputs)); }
  int64_t getNumWeights() const { return getDepth() * groups * filters; }

  Axes axes;
  /// `channels` and `filters` count within one group.
  int64_t groups = 1, channels = 1, filters = 1;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_GEOMETRY_H
