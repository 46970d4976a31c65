//===- Winograd.h - The matrices and layouts of Winograd's algorithm ------===//
//
// Along an axis, F(m, r) gets m outputs of r taps from m + r - 1 products
// (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"). It
// multiplies two polynomials by their values at that many points. A patch is
// the input of one such group of outputs, and each of its points is a matmul
// over the channels. With a stride, the taps that read the same inputs form a
// filter of their own.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_IR_WINOGRAD_H
#define NN_LIB_CPU_IR_WINOGRAD_H

#include "CPU/IR/Patches.h"

namespace mlir::nn::cpu {

/// Along one axis, `output * ((filter * taps) . (input * inputs))` is `scale`
/// times the outputs of a patch.
struct WinogradAxis : Axis {
  /// With `isInteger` no matrix has a fraction. Without it, `scale` is 1.
  WinogradAxis(const Axis &axis, int64_t patchOutputs, bool isInteger);

  int64_t getPoints() const { return input.size(); }
  int64_t getPatchInputs() const { return input.front().size(); }
  /// For any number of outputs. With a dilation, the patches interleave.
  template <typename Number>
  Number countPatches(Number length) const {
    return ceilDiv(length, patchOutputs * dilation) * dilation;
  }

  int64_t patchOutputs, scale = 1;
  /// The last row of `filter` also stands for the points that have none.
  Matrix input, filter, output;
};

/// Whether Winograd's algorithm can compute `op` on vectors of `lanes`. That
/// takes contiguous channels, and the two conditions below.
bool suitsWinograd(ConvOpInterface op, int64_t lanes);
/// Constant weights, f32 or bytes, and sums that start from zero.
bool hasWinogradOperands(ConvOpInterface op);
/// A window on the last two axes, and enough channels and filters for a vector.
bool hasWinogradSizes(const Geometry &geometry, bool isInteger, int64_t lanes);
/// Whether patches of this size keep the error of floats small, and the points
/// of bytes within 16 bits.
bool suitsPatches(const Geometry &geometry, bool isInteger, int64_t height,
                  int64_t width);

/// The two axes that a patch has. If the convolution has just one, `down` has
/// one output.
struct Patch {
  Patch(const Geometry &geometry, bool isInteger, int64_t height,
        int64_t width);

  int64_t getPoints() const { return down.getPoints() * across.getPoints(); }
  /// The points whose weights differ.
  int64_t getFilterPoints() const {
    return down.filter.size() * across.filter.size();
  }
  /// In the whole output, unless it is dynamic.
  std::optional<int64_t> count(const Geometry &geometry) const;
  /// The high bits that `scale` pushes out of an i32.
  int64_t getLostBits() const {
    return llvm::countr_zero(uint64_t(down.scale * across.scale));
  }

  WinogradAxis down, across;
};

/// Weights of f32 are transformed when they are packed. Bytes would grow up to
/// eight times, so the kernel transforms them for each block, one row of points
/// at a time. That row follows the products, as [channel, point, filter].
struct WinogradLayout : PatchLayout {
  WinogradLayout(ConvOpInterface op, WinogradScheduleAttr schedule);

  Patch patch;
  /// In bytes from the start of scratch memory.
  int64_t weights;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_WINOGRAD_H
