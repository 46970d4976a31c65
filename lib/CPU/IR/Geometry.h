//===- Geometry.h - The sizes of a convolution, matmul or pool ------------===//

#ifndef NN_LIB_CPU_IR_GEOMETRY_H
#define NN_LIB_CPU_IR_GEOMETRY_H

#include "CPU/IR/View.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::nn::cpu {

/// What a `#cpu.axis` holds.
struct Axis {
  SymInt getInput(const SymInt &output, int64_t tap) const {
    return output * stride + (tap * dilation - pad);
  }
  /// Whether it is certain that no tap of these outputs is skipped.
  bool isInterior(const SymInt &first, const SymInt &count) const {
    return getInput(first, 0).isNonNegative() &&
           (inputs - 1 - getInput(first + count - 1, taps - 1)).isNonNegative();
  }
  /// Whether each output reads just the input of the same index.
  bool isPointwise() const {
    return taps == 1 && stride == 1 && pad == 0 && inputs == outputs;
  }
  bool isStatic() const { return outputs.isConstant() && inputs.isConstant(); }

  SymInt outputs = 1, inputs = 1;
  int64_t taps = 1, stride = 1, dilation = 1, pad = 0;
};

using Axes = SmallVector<Axis, 4>;

struct Geometry {
  /// One field of each axis, such as `&Axis::outputs`.
  template <typename Field>
  SymShape getSizes(Field Axis::*field) const {
    SymShape sizes;
    for (const Axis &axis : axes)
      sizes.push_back(axis.*field);
    return sizes;
  }
  bool isPointwise() const {
    return llvm::all_of(axes, [](const Axis &a) { return a.isPointwise(); });
  }
  int64_t getTaps() const {
    return product(getSizes(&Axis::taps)).getConstant();
  }
  /// The terms in each sum.
  SymInt getDepth() const { return getTaps() * channels; }
  SymInt getNumPixels() const { return product(getSizes(&Axis::outputs)); }
  SymInt getNumWeights() const { return getDepth() * groups * filters; }

  Axes axes;
  /// `channels` and `filters` count within one group.
  SymInt groups = 1, channels = 1, filters = 1;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_GEOMETRY_H
