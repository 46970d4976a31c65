//===- ChannelAffine.cpp - A scale and a shift for each channel -----------===//

#include "nn/Interfaces/ChannelAffine.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

using Axis = ChannelAffine::Axis;

/// Whether `values`, viewed as [outer, size, inner], is the same at every index
/// of the middle dimension.
static bool repeats(ArrayRef<double> values, int64_t size, int64_t inner) {
  for (; !values.empty(); values = values.drop_front(size * inner))
    if (values.slice(0, (size - 1) * inner) !=
        values.slice(inner, (size - 1) * inner))
      return false;
  return true;
}

/// Index 0 of the middle dimension of the same view.
static std::vector<double> takeFirst(ArrayRef<double> values, int64_t size,
                                     int64_t inner) {
  std::vector<double> taken;
  for (; !values.empty(); values = values.drop_front(size * inner))
    llvm::append_range(taken, values.take_front(inner));
  return taken;
}

/// `values`, which run over `axes`, repeated along the further axes of `wider`.
static std::vector<double>
broadcast(ArrayRef<double> values, ArrayRef<Axis> axes, ArrayRef<Axis> wider) {
  std::vector<double> result = values.vec();
  int64_t inner = 1;
  for (const Axis &axis : llvm::reverse(wider)) {
    if (!llvm::is_contained(axes, axis)) {
      std::vector<double> repeated;
      repeated.reserve(result.size() * axis.size);
      for (ArrayRef<double> rest = result; !rest.empty();
           rest = rest.drop_front(inner)) {
        // The usual case, which one fill does many times faster.
        if (inner == 1)
          repeated.insert(repeated.end(), axis.size, rest.front());
        else
          for (int64_t i = 0; i < axis.size; ++i)
            llvm::append_range(repeated, rest.take_front(inner));
      }
      result = std::move(repeated);
    }
    inner *= axis.size;
  }
  return result;
}

/// Drops each axis along which nothing varies, so that equal affines have equal
/// axes.
ChannelAffine::ChannelAffine(Axes allAxes, std::vector<double> scales,
                             std::vector<double> shifts) {
  int64_t channels = countChannels(allAxes);
  if (channels == 0)
    return;
  scale = std::move(scales);
  shift = std::move(shifts);
  scale.resize(channels, double(scale.front()));
  shift.resize(channels, double(shift.front()));

  int64_t inner = 1;
  for (const Axis &axis : llvm::reverse(allAxes)) {
    if (repeats(scale, axis.size, inner) && repeats(shift, axis.size, inner)) {
      scale = takeFirst(scale, axis.size, inner);
      shift = takeFirst(shift, axis.size, inner);
      continue;
    }
    axes.insert(axes.begin(), axis);
    inner *= axis.size;
  }
}

Outcome<ChannelAffine> ChannelAffine::fromAddend(const Tensor &constant,
                                                 ArrayRef<int64_t> data) {
  int64_t missing = int64_t(data.size()) - int64_t(constant.getShape().size());
  if (missing < 0)
    return Refusal("the constant raises the rank");
  Axes axes;
  for (auto [position, size] : llvm::enumerate(constant.getShape())) {
    int64_t axis = missing + position;
    if (size == 1)
      continue;
    // A dynamic size could turn out to be 1.
    if (size != data[axis])
      return Refusal("the constant can change the size of axis " + Twine(axis));
    axes.push_back({axis, size});
  }
  if (constant.isSplat())
    return ChannelAffine({}, {1}, {constant.getDouble(0)});
  if (countChannels(axes) > maxChannels)
    return Refusal("the constant is too large to be per channel");
  return ChannelAffine(axes, {1}, constant.toDoubles());
}

Outcome<ChannelAffine> ChannelAffine::fromFactor(const Tensor &constant,
                                                 ArrayRef<int64_t> data) {
  Outcome<ChannelAffine> values = fromAddend(constant, data);
  if (!values || constant.getNumElements() == 0)
    return values;
  return ChannelAffine(values->axes, values->shift, {0});
}

ChannelAffine::Axes ChannelAffine::selectAxes(ArrayRef<int64_t> shape,
                                              ArrayRef<int64_t> indices) {
  Axes axes;
  for (int64_t index : indices)
    axes.push_back({index, shape[index]});
  return axes;
}

int64_t ChannelAffine::countChannels(ArrayRef<Axis> axes) {
  int64_t count = 1;
  for (const Axis &axis : axes)
    count *= axis.size;
  return count;
}

std::vector<double> ChannelAffine::getScaleOver(ArrayRef<Axis> wider) const {
  return broadcast(scale, axes, wider);
}

std::vector<double> ChannelAffine::getShiftOver(ArrayRef<Axis> wider) const {
  return broadcast(shift, axes, wider);
}

SmallVector<int64_t> ChannelAffine::getBroadcastShape(int64_t rank) const {
  SmallVector<int64_t> shape(rank, 1);
  for (const Axis &axis : axes)
    shape[axis.index] = axis.size;
  return shape;
}

bool ChannelAffine::hasScale() const {
  return llvm::any_of(scale, [](double value) { return value != 1; });
}

bool ChannelAffine::hasShift() const {
  return llvm::any_of(shift, [](double value) { return value != 0; });
}

bool ChannelAffine::isFinite() const {
  auto finite = [](double value) { return std::isfinite(value); };
  return llvm::all_of(scale, finite) && llvm::all_of(shift, finite);
}

bool ChannelAffine::variesAlong(int64_t axis) const {
  return llvm::any_of(axes, [&](const Axis &own) { return own.index == axis; });
}

bool ChannelAffine::variesOnlyAlong(ArrayRef<Axis> allowed) const {
  return llvm::all_of(
      axes, [&](const Axis &own) { return llvm::is_contained(allowed, own); });
}

ChannelAffine ChannelAffine::inverse() const {
  std::vector<double> scales(scale.size()), shifts(scale.size());
  for (size_t c = 0; c < scale.size(); ++c) {
    scales[c] = 1 / scale[c];
    shifts[c] = -shift[c] / scale[c];
  }
  return {axes, std::move(scales), std::move(shifts)};
}

ChannelAffine::Axes ChannelAffine::joinAxes(const ChannelAffine &other) const {
  Axes joined;
  std::set_union(
      axes.begin(), axes.end(), other.axes.begin(), other.axes.end(),
      std::back_inserter(joined),
      [](const Axis &lhs, const Axis &rhs) { return lhs.index < rhs.index; });
  return joined;
}

ChannelAffine ChannelAffine::then(const ChannelAffine &next) const {
  Axes joined = joinAxes(next);
  std::vector<double> scales = getScaleOver(joined);
  std::vector<double> shifts = getShiftOver(joined);
  std::vector<double> nextScales = next.getScaleOver(joined);
  std::vector<double> nextShifts = next.getShiftOver(joined);
  for (size_t c = 0; c < scales.size(); ++c) {
    scales[c] *= nextScales[c];
    shifts[c] = shifts[c] * nextScales[c] + nextShifts[c];
  }
  return {joined, std::move(scales), std::move(shifts)};
}
