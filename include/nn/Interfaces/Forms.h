//===- Forms.h - How an op describes itself to the folds ------------------===//
//
// An op states facts about itself in these records. The algebra and the safety
// checks belong to the folds, so they are the same for every dialect.
//
//===----------------------------------------------------------------------===//

#ifndef NN_INTERFACES_FORMS_H
#define NN_INTERFACES_FORMS_H

#include "mlir/IR/Value.h"
#include "nn/Interfaces/ChannelAffine.h"

namespace mlir::nn {

/// What an op applies to its result as its last step.
enum class FusedActivation {
  None,
  /// Like ReLU: f(s * x) = s * f(x) for every s > 0.
  Homogeneous,
  /// Nothing passes, as with relu6 and tanh.
  Other,
};

/// An op that applies a `ChannelAffine` to one operand.
struct AffineForm {
  unsigned inputOperand = 0;
  ChannelAffine affine;
  FusedActivation activation = FusedActivation::None;
  /// Whether users would call the op a batch norm.
  bool isBatchNorm = false;
  /// The usual magnitude of the input, as a scale, if the op's statistics tell.
  std::optional<ChannelAffine> inputMagnitude;

  /// Whether `setAffine` can change the scale, and the shift.
  bool holdsScale = false;
  bool holdsShift = false;
  /// The axes along which a new affine may vary, besides those of `affine`.
  ChannelAffine::Axes channelAxes;
  /// The type in which `setAffine` stores values. Null means the data's type.
  Type parameterType;

  /// The deviation of the input as a scale, and its mean as a shift, if the op
  /// stores them. `setAffine` gets them as they are after the folds, and must
  /// keep subtracting the mean first.
  std::optional<ChannelAffine> inputStatistics;
  /// Whether `setAffine` stays accurate without statistics, even where a large
  /// shift cancels the scaled input.
  bool avoidsCancellation = false;
};

/// One dimension of the weights, viewed so that each has a single meaning.
/// Grouped OIHW is {Group, Output, Input, Kernel, Kernel}, for example.
///
/// A weight connects input channel `group * inputs + input` to output channel
/// `group * outputs + output`. A role that is absent has size 1. Only `Kernel`
/// may repeat, in the order of the spatial axes.
struct WeightAxis {
  enum Role { Group, Output, Input, Kernel };
  Role role;
  int64_t size;
};

/// Where a convolution's taps fall, with one entry for each spatial axis:
/// output o reads input `o * stride - padBegin + tap * dilation`, or zero if
/// there is none. A dense layer has no spatial axes.
struct TapWindow {
  SmallVector<int64_t> strides, dilations, padBegin, padEnd;
};

/// An op that computes `weightFactor * weights(x) + bias`, and so can absorb an
/// affine on its input or its output.
struct LinearForm {
  unsigned inputOperand = 0;
  /// The axes of the input, and of the result, that hold the channels.
  ChannelAffine::Axes inputAxes, outputAxes;

  /// The folds evaluate this themselves. It may also come from an op with
  /// `DequantizeOpInterface`, perhaps through a transpose.
  Value weights;
  SmallVector<WeightAxis> weightLayout;
  double weightFactor = 1;

  /// A pure shift of the result.
  ChannelAffine bias;
  /// False if a bias would take an op of its own, which `setParameters` adds.
  bool hasBiasSlot = true;
  /// The type of a new bias. Null means the result's element type.
  Type biasType;
  /// An operand of the result's shape that is added in place of a bias, and is
  /// not constant. What the result absorbs is then asked of this operand too.
  std::optional<unsigned> addendOperand;

  FusedActivation activation = FusedActivation::None;
  /// If some outputs do not see every tap, a shifted input is no plain bias.
  /// This then says why, as in "it pads its input with zeros".
  std::string whyNoInputShift;
  /// Present if the op can take a new window, which lets branches merge.
  std::optional<TapWindow> window;
  /// Whether the padding of `window` is done by the op that gives the input, to
  /// its own first operand.
  bool isPaddedByProducer = false;
  /// If the op is linear only in its last step, so that it absorbs nothing on
  /// its input, this says why, as in "it normalizes its input".
  std::string whyNoInputChange;
};

/// New parameters for a linear op. Null members stay as they are.
struct LinearUpdate {
  /// In the op's own layout.
  ElementsAttr weights;
  /// The whole bias, which replaces the old one. Its shape is the sizes of
  /// `outputAxes`. Only if the old bias varied along other axes too, it has the
  /// result's rank instead, and broadcasts to the result.
  ElementsAttr bias;
  /// When present, `weights` is one-dimensional, and holds the op's layout with
  /// `kernel` as its kernel sizes. The result keeps its shape.
  std::optional<TapWindow> window;
  SmallVector<int64_t> kernel;
};

/// Constant weights that stand for `(integer - zeroPoint) * scale`.
struct QuantizedForm {
  Tensor integers;
  /// Both have one value for each index of `axis`, or both have one for all.
  std::vector<double> scales, zeroPoints;
  int64_t axis = 0;
  /// The type in which `setQuantized` stores the scales.
  Type scaleType;
  /// Whether `setQuantized` could write new integers, or new scales, only by
  /// copying a large constant that other ops also read.
  bool sharesIntegers = false, sharesScales = false;
};

/// An op that slides a window over its first operand, and pads that with zeros.
struct WindowForm {
  enum class Kind {
    Convolution,
    /// Input i adds to output `i * stride - padBegin + tap * dilation`.
    TransposedConvolution,
    /// Divides the sum of each window by the number of its taps.
    Average,
  };
  Kind kind = Kind::Convolution;
  /// These are the same for the input and the result.
  int64_t batchAxis = 0;
  SmallVector<int64_t> spatialAxes;
  SmallVector<int64_t> kernel;
  TapWindow taps;
};

/// An op that an affine can pass through.
struct Crossing {
  enum class Kind {
    /// Works within each channel: result axis i is operand axis
    /// `sourceAxes[i]`, or is `mixed`. An affine cannot vary along an axis
    /// that has no partner.
    ChannelWise,
    /// Like `ChannelWise`, and only moves data.
    Transpose,
    /// Keeps the row-major order, and the first `keptAxes` sizes even if they
    /// are dynamic.
    Reshape,
    /// Joins its operands along `axis`.
    Concat,
    /// Result r takes `ranges[r][i]` from operand axis i.
    Slice,
    /// Adds operands of the result's rank, each times its entry in `signs`.
    Sum,
    /// Multiplies operands of the result's rank. If it also sums along some
    /// axes, as a matrix product does, `sourceAxes[i]` is i where the operands
    /// and the result all have the same axis i, and otherwise `mixed`.
    Product,
    /// Reads only the shape of its operands.
    ShapeOnly,
    /// Takes `indices` from `axis`. If there is one index, the result may lack
    /// that axis.
    Gather,
    /// A reshape, a transpose and a reshape in one op, like DepthToSpace. Each
    /// axis is a row-major product of some of `factorSizes`.
    Shuffle,
  };
  static constexpr int64_t mixed = -1;
  /// Elements start, start + step, ... `start` may be dynamic.
  struct Range {
    int64_t start = 0, step = 1;
  };

  /// A `ChannelWise` crossing that keeps all `rank` axes but `mixedAxes`.
  static Crossing keepingAxes(int64_t rank, ArrayRef<int64_t> mixedAxes = {});

  Kind kind = Kind::ChannelWise;
  /// The operands that carry data.
  SmallVector<unsigned> operands{0};
  SmallVector<int64_t> sourceAxes;
  int64_t keptAxes = 0;
  int64_t axis = 0;
  SmallVector<SmallVector<Range>, 1> ranges;
  SmallVector<double> signs;

  /// Whether only positive scales pass.
  bool needsPositiveScale = false;
  /// If no shift passes, why not, as in "it counts the padding".
  std::string whyNoShift;
  FusedActivation activation = FusedActivation::None;

  /// For `Slice`: if there are any, all other axes are known to stay whole,
  /// even if their sizes are dynamic.
  SmallVector<int64_t> cutAxes;
  /// For `Gather`. They lie within the axis, whose size is static.
  SmallVector<int64_t> indices;
  /// For `Shuffle`: the size of each factor, which may be dynamic, and the
  /// factors of each axis. Those of the operand are numbered in order.
  SmallVector<int64_t> factorSizes;
  SmallVector<SmallVector<int64_t, 3>, 0> operandFactors, resultFactors;
  /// If all that the op does is to add zeros around its operand, how many
  /// before and after each axis. Negative numbers cut elements off. A `Slice`
  /// with static shapes need not fill these in.
  SmallVector<int64_t> padBegin, padEnd;
};

} // namespace mlir::nn

#endif // NN_INTERFACES_FORMS_H
