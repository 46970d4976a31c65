//===- Geometry.h - Shapes, windows and filters of nn ops -----------------===//

#ifndef NN_DIALECT_GEOMETRY_H
#define NN_DIALECT_GEOMETRY_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectImplementation.h"
#include "nn/Dialect/Size.h"
#include "nn/Interfaces/Forms.h"

#include "nn/Dialect/NNEnums.h.inc"

namespace mlir::nn {

/// Sizes may be `ShapedType::kDynamic`.
using Shape = SmallVector<int64_t, 5>;
using Shapes = SmallVector<Shape, 1>;
/// The sizes of each result of an op.
using ResultSizes = SmallVector<Sizes, 1>;

/// The verifier's limits, which keep all size arithmetic within 64 bits.
constexpr int64_t maxRank = 32;
constexpr int64_t maxElements = int64_t(1) << 40;
/// For strides, dilations, pads and kernel sizes.
constexpr int64_t maxWindowSetting = int64_t(1) << 20;

inline int64_t getChannelAxis(ChannelLayout layout, int64_t rank) {
  return layout == ChannelLayout::ChannelsFirst ? 1 : rank - 1;
}
inline int64_t getFirstSpatialAxis(ChannelLayout layout) {
  return layout == ChannelLayout::ChannelsFirst ? 2 : 1;
}

/// How a window slides along one spatial axis.
struct WindowAxis {
  struct Pads {
    int64_t begin, end;
  };

  int64_t getEffectiveKernel() const { return (kernel - 1) * dilation + 1; }
  bool isSame() const {
    return padding == Padding::SameUpper || padding == Padding::SameLower;
  }
  /// Dynamic for a dynamic input. It may be below 1.
  int64_t getOutputSize(int64_t input) const;
  Size computeOutputSize(Size input) const;
  /// The padding, with SAME worked out; none if that depends on a dynamic size.
  /// Only a transposed convolution's `end` can be negative.
  std::optional<Pads> getPads(int64_t input) const;
  /// How far the last window reaches past the padding, because the output size
  /// was rounded up. `input` is static, and the window is not transposed.
  int64_t getOverhang(int64_t input) const;

  int64_t kernel = 1, stride = 1, dilation = 1;
  Padding padding = Padding::Explicit;
  Pads explicitPads = {0, 0};
  Rounding rounding = Rounding::Floor;
  bool transposed = false;
  int64_t outputPadding = 0;
};
using Window = SmallVector<WindowAxis, 3>;

/// What the axes of a convolution's filter mean.
struct FilterShape {
  /// Decodes a static `shape`. `groups` matters only where the layout leaves it
  /// open, and must divide the channels; for 1HWO it is the input's channels.
  FilterShape(ArrayRef<int64_t> shape, FilterLayout layout, int64_t groups);

  int64_t getInputChannels() const { return groups * inputsPerGroup; }
  int64_t getOutputChannels() const { return groups * outputsPerGroup; }

  int64_t groups, inputsPerGroup, outputsPerGroup;
  SmallVector<int64_t, 3> kernel;
  /// The filter's axis that holds the first kernel size.
  int64_t firstKernelAxis;
  /// A row-major view of the filter with one axis each for Group, Output and
  /// Input, and one for each kernel size.
  SmallVector<WeightAxis> view;
};

} // namespace mlir::nn

#endif // NN_DIALECT_GEOMETRY_H
