//===- ChannelAffine.h - A scale and a shift for each channel -------------===//

#ifndef NN_INTERFACES_CHANNELAFFINE_H
#define NN_INTERFACES_CHANNELAFFINE_H

#include "nn/Support/Tensor.h"

#include <vector>

namespace mlir::nn {

/// y[c] = scale[c] * x[c] + shift[c], where c runs over some axes of a tensor.
///
/// Batch norms, biases and arithmetic with a constant are all of this form. It
/// never lists an axis along which nothing varies, so the default value, the
/// identity, and any other uniform one fit every tensor.
class ChannelAffine {
public:
  /// The most channels that an affine may have.
  static constexpr int64_t maxChannels = int64_t(1) << 22;

  struct Axis {
    int64_t index;
    int64_t size;
    bool operator==(const Axis &other) const {
      return index == other.index && size == other.size;
    }
  };
  /// In ascending order. Channels are numbered row-major over them.
  using Axes = SmallVector<Axis, 2>;

  ChannelAffine() = default;
  /// `scale` and `shift` hold one value for each channel, or one for all.
  ChannelAffine(Axes axes, std::vector<double> scale,
                std::vector<double> shift);

  /// x + constant, under NumPy's broadcasting. Refuses a constant that could
  /// change the shape of `data`.
  static Outcome<ChannelAffine> fromAddend(const Tensor &constant,
                                           ArrayRef<int64_t> data);
  /// x * constant, likewise.
  static Outcome<ChannelAffine> fromFactor(const Tensor &constant,
                                           ArrayRef<int64_t> data);
  /// The given axes of a shape, which must be static.
  static Axes selectAxes(ArrayRef<int64_t> shape, ArrayRef<int64_t> indices);
  static int64_t countChannels(ArrayRef<Axis> axes);

  const Axes &getAxes() const { return axes; }
  ArrayRef<double> getScale() const { return scale; }
  ArrayRef<double> getShift() const { return shift; }
  /// The values for every channel of `wider`, which must include our axes.
  std::vector<double> getScaleOver(ArrayRef<Axis> wider) const;
  std::vector<double> getShiftOver(ArrayRef<Axis> wider) const;
  /// The shape of rank `rank` under which the values broadcast to the data.
  SmallVector<int64_t> getBroadcastShape(int64_t rank) const;

  bool hasScale() const;
  bool hasShift() const;
  bool isIdentity() const { return !hasScale() && !hasShift(); }
  bool isFinite() const;
  bool variesAlong(int64_t axis) const;
  bool variesOnlyAlong(ArrayRef<Axis> allowed) const;

  ChannelAffine withoutScale() const { return {axes, {1}, shift}; }
  ChannelAffine withoutShift() const { return {axes, scale, {0}}; }
  /// Not finite where a scale is zero.
  ChannelAffine inverse() const;
  /// The axes along which either varies.
  Axes joinAxes(const ChannelAffine &other) const;
  /// This affine, followed by `next`.
  ChannelAffine then(const ChannelAffine &next) const;

private:
  Axes axes;
  std::vector<double> scale{1};
  std::vector<double> shift{0};
};

} // namespace mlir::nn

#endif // NN_INTERFACES_CHANNELAFFINE_H
