//===- Crossings.cpp - The algebra of moving an affine past an op ---------===//

#include "Fold/Algebra/Crossings.h"

#include "Fold/Algebra/Accuracy.h"
#include "Support/Shapes.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

using Axes = ChannelAffine::Axes;
using Axis = ChannelAffine::Axis;
using Kind = Crossing::Kind;

static Refusal refuseMixing(Operation *op) {
  return Refusal("{op} mixes values that have different scales or shifts", op);
}

//===----------------------------------------------------------------------===//
// Building affines channel by channel
//===----------------------------------------------------------------------===//

namespace {
struct Channel {
  double scale = 1, shift = 0;
  bool isIdentity() const { return scale == 1 && shift == 0; }
};
} // namespace

/// `coordinates` has an entry for every axis of the tensor.
static Channel lookUp(const ChannelAffine &affine,
                      ArrayRef<int64_t> coordinates) {
  int64_t channel = 0;
  for (const Axis &axis : affine.getAxes())
    channel = channel * axis.size + coordinates[axis.index];
  return {affine.getScale()[channel], affine.getShift()[channel]};
}

/// The affine over the axes `indices` of `shape` whose channels `compute`
/// gives, from coordinates that are 0 on all other axes.
static Outcome<ChannelAffine>
tabulate(Operation *op, ArrayRef<int64_t> shape, SmallVector<int64_t> indices,
         function_ref<Channel(SmallVector<int64_t>)> compute) {
  llvm::sort(indices);
  indices.erase(llvm::unique(indices), indices.end());
  Axes axes = ChannelAffine::selectAxes(shape, indices);
  int64_t channels = 1;
  for (const Axis &axis : axes) {
    if (ShapedType::isDynamic(axis.size))
      return Refusal("the channels of {op} have a dynamic size", op);
    channels = llvm::checkedMul(channels, axis.size).value_or(INT64_MAX);
  }
  if (channels > ChannelAffine::maxChannels)
    return refuseMixing(op);

  std::vector<double> scale(channels), shift(channels);
  SmallVector<int64_t> coordinates(shape.size());
  for (int64_t index = 0; index < channels; ++index) {
    Channel channel = compute(coordinates);
    scale[index] = channel.scale;
    shift[index] = channel.shift;
    for (const Axis &axis : llvm::reverse(axes)) {
      if (++coordinates[axis.index] < axis.size)
        break;
      coordinates[axis.index] = 0;
    }
  }
  return ChannelAffine(axes, std::move(scale), std::move(shift));
}

static SmallVector<int64_t> getIndices(const ChannelAffine &affine) {
  return llvm::to_vector_of<int64_t>(llvm::map_range(
      affine.getAxes(), [](const Axis &axis) { return axis.index; }));
}

/// `shape`, with the sizes that `affine` knows filled in.
static SmallVector<int64_t> refine(ArrayRef<int64_t> shape,
                                   const ChannelAffine &affine) {
  SmallVector<int64_t> refined(shape);
  for (const Axis &axis : affine.getAxes())
    refined[axis.index] = axis.size;
  return refined;
}

//===----------------------------------------------------------------------===//
// Channel-wise ops and reshapes
//===----------------------------------------------------------------------===//

/// Moves `affine` to a tensor of rank `rank`, in which axis a is `target(a)`.
static Outcome<ChannelAffine> renumber(Operation *op,
                                       const ChannelAffine &affine,
                                       int64_t sourceRank, int64_t rank,
                                       function_ref<int64_t(int64_t)> target) {
  SmallVector<int64_t> shape(rank, 1), indices;
  for (const Axis &axis : affine.getAxes()) {
    indices.push_back(target(axis.index));
    if (indices.back() < 0 || indices.back() >= rank)
      return refuseMixing(op);
    shape[indices.back()] = axis.size;
  }
  SmallVector<int64_t> source(sourceRank);
  return tabulate(op, shape, indices, [&](ArrayRef<int64_t> coordinates) {
    for (auto [axis, index] : llvm::zip_equal(affine.getAxes(), indices))
      source[axis.index] = coordinates[index];
    return lookUp(affine, source);
  });
}

namespace {
/// A shape with stand-ins for its dynamic sizes, and its row-major strides.
struct StandInShape {
  SmallVector<int64_t> sizes, strides;
  /// The axes from the first dynamic one after the kept ones to the last.
  int64_t firstUnknown, endUnknown;
  /// The product of the sizes that are neither kept nor unknown. One that
  /// overflows stays at the largest value, and `complete` then fails.
  int64_t known = 1;

  StandInShape(ArrayRef<int64_t> shape, int64_t kept) : sizes(shape) {
    ArrayRef<int64_t> rest = shape.drop_front(kept);
    firstUnknown = shape.size() - rest.drop_while(ShapedType::isStatic).size();
    endUnknown = shape.size();
    while (endUnknown > firstUnknown &&
           ShapedType::isStatic(shape[endUnknown - 1]))
      --endUnknown;
    for (int64_t axis = 0, rank = shape.size(); axis < rank; ++axis) {
      if (isUnknown(axis))
        sizes[axis] = 1;
      else if (axis >= kept)
        known = llvm::checkedMul(known, sizes[axis]).value_or(INT64_MAX);
    }
  }

  bool isUnknown(int64_t axis) const {
    return axis >= firstUnknown && axis < endUnknown;
  }

  /// Gives the unknown axes the size that brings the product to `total`.
  bool complete(int64_t total) {
    if (total % known != 0 || (firstUnknown == endUnknown && total != known))
      return false;
    if (firstUnknown != endUnknown)
      sizes[firstUnknown] = total / known;
    strides.resize(sizes.size());
    std::optional<int64_t> stride = 1;
    for (size_t axis = sizes.size(); axis-- > 0 && stride;) {
      strides[axis] = *stride;
      stride = llvm::checkedMul(*stride, sizes[axis]);
    }
    return stride.has_value();
  }
};
} // namespace

/// The same affine on the reshaped tensor.
///
/// A channel is a function of the element's row-major index. Dynamic sizes get
/// stand-ins that make both shapes agree; an answer that involves none of those
/// axes holds for any sizes.
static Outcome<ChannelAffine> reshape(Operation *op,
                                      const ChannelAffine &affine,
                                      ArrayRef<int64_t> sourceShape,
                                      ArrayRef<int64_t> targetShape,
                                      int64_t kept) {
  if (affine.getAxes().empty())
    return affine;
  Refusal dynamic("the dynamic sizes of {op} hide where the channels go", op);
  SmallVector<int64_t> from = refine(sourceShape, affine), to(targetShape);
  SmallVector<bool> isStandIn(to.size());
  for (int64_t axis = 0; axis < kept; ++axis) {
    int64_t size = std::max(from[axis], to[axis]); // Dynamic is negative.
    isStandIn[axis] = size < 0;
    from[axis] = to[axis] = size < 0 ? 2 : size;
  }
  if (llvm::is_contained(from, 0) || llvm::is_contained(to, 0))
    return refuseMixing(op);

  StandInShape source(from, kept), target(to, kept);
  std::optional<int64_t> total = llvm::checkedMul(source.known, target.known);
  total = total ? llvm::checkedMul<int64_t>(*total, 2) : total;
  for (const StandInShape *shape : {&source, &target})
    if (shape->firstUnknown == shape->endUnknown)
      total = shape->known;
  if (!total || !source.complete(*total) || !target.complete(*total) ||
      llvm::any_of(affine.getAxes(), [&](const Axis &axis) {
        return source.isUnknown(axis.index);
      }))
    return dynamic;

  // The fewest target axes whose index determines the source's channel.
  const Axis &outer = affine.getAxes().front();
  int64_t step = source.strides[affine.getAxes().back().index];
  int64_t period = source.strides[outer.index] * outer.size;
  int64_t last = 0;
  while (step % target.strides[last] != 0)
    ++last;
  int64_t first = last;
  while (target.strides[first] * target.sizes[first] % period != 0)
    --first;
  auto indices = llvm::to_vector(llvm::seq_inclusive(first, last));
  if (llvm::any_of(indices, [&](int64_t axis) {
        return isStandIn[axis] || target.isUnknown(axis);
      }))
    return dynamic;

  SmallVector<int64_t> original(from.size());
  return tabulate(op, to, indices, [&](ArrayRef<int64_t> coordinates) {
    int64_t element = 0;
    for (int64_t axis : indices)
      element += coordinates[axis] * target.strides[axis];
    for (const Axis &axis : affine.getAxes())
      original[axis.index] = element / source.strides[axis.index] % axis.size;
    return lookUp(affine, original);
  });
}

//===----------------------------------------------------------------------===//
// Slices and concats
//===----------------------------------------------------------------------===//

/// The part of `affine` that falls in `ranges`, a tensor of `shape`.
static Outcome<ChannelAffine> slice(Operation *op, const ChannelAffine &affine,
                                    ArrayRef<Crossing::Range> ranges,
                                    ArrayRef<int64_t> shape) {
  for (const Axis &axis : affine.getAxes()) {
    auto [start, step] = ranges[axis.index];
    int64_t count = shape[axis.index];
    if (start < 0)
      return Refusal("the channels of {op} have a dynamic size", op);
    // A negative end becomes huge. `tabulate` refuses a dynamic count.
    if (count > 0 && std::max<uint64_t>(start, start + (count - 1) * step) >=
                         uint64_t(axis.size))
      return refuseMixing(op);
  }
  return tabulate(op, shape, getIndices(affine), [&](SmallVector<int64_t> at) {
    for (const Axis &axis : affine.getAxes())
      at[axis.index] =
          ranges[axis.index].start + at[axis.index] * ranges[axis.index].step;
    return lookUp(affine, at);
  });
}

/// `affine` on the part of the operand that result `result` takes. Where others
/// may read the rest, that is left as it is.
static Outcome<ChannelAffine> unslice(Operation *op, const Crossing &crossing,
                                      unsigned result,
                                      const ChannelAffine &affine) {
  Value operand = op->getOperand(crossing.operands[0]);
  ArrayRef<Crossing::Range> ranges = crossing.ranges[result];
  ArrayRef<int64_t> whole = getShape(operand);
  SmallVector<int64_t> part = refine(getShape(op->getResult(result)), affine);
  SmallVector<int64_t> indices = getIndices(affine);
  if (op->getNumResults() > 1 || !operand.hasOneUse())
    for (auto [axis, size] : llvm::enumerate(whole))
      if (size != part[axis] && size > 0 && part[axis] > 0 &&
          ranges[axis].start >= 0)
        indices.push_back(axis);
  if (llvm::any_of(indices,
                   [&](int64_t axis) { return ranges[axis].start < 0; }))
    return Refusal("the channels of {op} have a dynamic size", op);

  return tabulate(op, whole, indices, [&](ArrayRef<int64_t> coordinates) {
    SmallVector<int64_t> at(coordinates);
    for (int64_t axis : indices) {
      int64_t distance = coordinates[axis] - ranges[axis].start;
      at[axis] = distance / ranges[axis].step;
      if (distance % ranges[axis].step || at[axis] < 0 ||
          at[axis] >= part[axis])
        return Channel();
    }
    return lookUp(affine, at);
  });
}

/// Where each operand of a concat starts, and at last where all end.
static Outcome<SmallVector<int64_t>> getStarts(Operation *op,
                                               const Crossing &crossing) {
  SmallVector<int64_t> starts{0};
  for (unsigned operand : crossing.operands) {
    int64_t size = getShape(op->getOperand(operand))[crossing.axis];
    if (ShapedType::isDynamic(size))
      return Refusal("the channels of {op} have a dynamic size", op);
    starts.push_back(starts.back() + size);
  }
  return starts;
}

static Outcome<ChannelAffine> concatenate(Operation *op,
                                          const Crossing &crossing,
                                          ArrayRef<ChannelAffine> parts) {
  if (llvm::all_of(parts, [&](const ChannelAffine &part) {
        return !part.variesAlong(crossing.axis) && areClose(part, parts[0]);
      }))
    return parts[0];
  Outcome<SmallVector<int64_t>> starts = getStarts(op, crossing);
  if (!starts)
    return starts.getRefusal();
  SmallVector<int64_t> shape(getShape(op->getResult(0))),
      indices{crossing.axis};
  for (const ChannelAffine &part : parts) {
    shape = refine(shape, part);
    indices.append(getIndices(part));
  }
  shape[crossing.axis] = starts->back();
  return tabulate(op, shape, indices, [&](SmallVector<int64_t> at) {
    size_t part =
        llvm::upper_bound(*starts, at[crossing.axis]) - starts->begin() - 1;
    at[crossing.axis] -= (*starts)[part];
    return lookUp(parts[part], at);
  });
}

static Outcome<Affines> divide(Operation *op, const Crossing &crossing,
                               const ChannelAffine &affine) {
  if (!affine.variesAlong(crossing.axis))
    return Affines(crossing.operands.size(), affine);
  Outcome<SmallVector<int64_t>> starts = getStarts(op, crossing);
  if (!starts)
    return starts.getRefusal();
  SmallVector<int64_t> shape = refine(getShape(op->getResult(0)), affine);
  SmallVector<Crossing::Range> ranges(shape.size());
  Affines parts;
  for (size_t i = 0; i < crossing.operands.size(); ++i) {
    ranges[crossing.axis].start = (*starts)[i];
    shape[crossing.axis] = (*starts)[i + 1] - (*starts)[i];
    Outcome<ChannelAffine> part = slice(op, affine, ranges, shape);
    if (!part)
      return part.getRefusal();
    parts.push_back(*part);
  }
  return parts;
}

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

/// Shifts that were chosen to cancel in a sum can leave a rounding error.
static ChannelAffine dropResidue(const ChannelAffine &total,
                                 ArrayRef<ChannelAffine> terms) {
  double largest = 0;
  for (const ChannelAffine &term : terms)
    largest = std::max(largest, findLargest(term.getShift()));
  return findLargest(total.getShift()) <= 1e-14 * largest ? total.withoutShift()
                                                          : total;
}

static Outcome<ChannelAffine> combine(Operation *op, const Crossing &crossing,
                                      ArrayRef<ChannelAffine> operands) {
  bool isSum = crossing.kind == Kind::Sum;
  ChannelAffine total = isSum ? operands[0].withoutShift() : ChannelAffine();
  for (auto [i, affine] : llvm::enumerate(operands)) {
    if (!affine.getAxes().empty() &&
        getShape(op->getOperand(crossing.operands[i])).size() !=
            getShape(op->getResult(0)).size())
      return Refusal("an operand of {op} is broadcast along the channels", op);
    if (Objection objection = checkNested(total, affine, op))
      return *objection;
    if (!isSum && affine.hasShift())
      return Refusal("a shift cannot cross {op}, because it multiplies", op);
    if (isSum && !areClose(affine.withoutShift(), total.withoutShift()))
      return Refusal("the operands of {op} would need different scales", op);
    total = total.then(isSum ? scaleShift(affine, crossing.signs[i]) : affine);
  }
  return isSum ? dropResidue(total, operands) : total;
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

static Objection checkPositive(const ChannelAffine &affine, const Twine &what,
                               Operation *op) {
  for (auto [channel, scale] : llvm::enumerate(affine.getScale()))
    if (!(scale > 0))
      return Refusal(
          Twine("the scale is ") + (scale < 0 ? "negative" : "zero") +
              inChannel(affine, channel) + ", so it cannot cross " + what,
          op);
  return std::nullopt;
}

Objection nn::checkActivation(Operation *op, FusedActivation activation,
                              const ChannelAffine &affine) {
  if (activation == FusedActivation::None || affine.isIdentity())
    return std::nullopt;
  if (activation == FusedActivation::Other)
    return Refusal("nothing can cross the activation of {op}", op);
  if (affine.hasShift())
    return Refusal("a shift cannot cross the activation of {op}", op);
  return checkPositive(affine, "the activation of {op}", op);
}

Objection nn::checkConditions(Operation *op, const Crossing &crossing,
                              const ChannelAffine &affine) {
  if (!crossing.whyNoShift.empty() && affine.hasShift())
    return Refusal("a shift cannot cross {op}, because " + crossing.whyNoShift,
                   op);
  if (crossing.needsPositiveScale)
    if (Objection objection = checkPositive(affine, "{op}", op))
      return objection;
  return checkActivation(op, crossing.activation, affine);
}

static Outcome<ChannelAffine> pushTo(Operation *op, const Crossing &crossing,
                                     ArrayRef<ChannelAffine> operands,
                                     unsigned result) {
  ArrayRef<int64_t> from = getShape(op->getOperand(crossing.operands[0]));
  ArrayRef<int64_t> to = getShape(op->getResult(result));
  switch (crossing.kind) {
  case Kind::ChannelWise:
  case Kind::Transpose:
    return renumber(op, operands[0], from.size(), to.size(), [&](int64_t axis) {
      return llvm::find(crossing.sourceAxes, axis) -
             crossing.sourceAxes.begin();
    });
  case Kind::Reshape:
    return reshape(op, operands[0], from, to, crossing.keptAxes);
  case Kind::Concat:
    return concatenate(op, crossing, operands);
  case Kind::Slice:
    return slice(op, operands[0], crossing.ranges[result], to);
  case Kind::Sum:
  case Kind::Product:
    return combine(op, crossing, operands);
  case Kind::ShapeOnly:
    break;
  }
  llvm_unreachable("an op that reads only a shape passes nothing on");
}

Outcome<Affines> nn::pushThrough(Operation *op, const Crossing &crossing,
                                 ArrayRef<ChannelAffine> operands) {
  Affines results;
  for (unsigned result = 0; result < op->getNumResults(); ++result) {
    Outcome<ChannelAffine> affine = pushTo(op, crossing, operands, result);
    if (!affine)
      return affine.getRefusal();
    if (Objection objection = checkConditions(op, crossing, *affine))
      return *objection;
    results.push_back(std::move(*affine));
  }
  return results;
}

Outcome<Affines> nn::pullThrough(Operation *op, const Crossing &crossing,
                                 unsigned result, const ChannelAffine &affine) {
  if (crossing.kind == Kind::Concat)
    return divide(op, crossing, affine);
  ArrayRef<int64_t> from = getShape(op->getResult(result));
  ArrayRef<int64_t> to = getShape(op->getOperand(crossing.operands[0]));
  Outcome<ChannelAffine> operand =
      crossing.kind == Kind::Slice ? unslice(op, crossing, result, affine)
      : crossing.kind == Kind::Reshape
          ? reshape(op, affine, from, to, crossing.keptAxes)
          : renumber(op, affine, from.size(), to.size(),
                     [&](int64_t axis) { return crossing.sourceAxes[axis]; });
  if (!operand)
    return operand.getRefusal();
  return Affines{*operand};
}

Objection nn::checkNested(const ChannelAffine &lhs, const ChannelAffine &rhs,
                          Operation *op) {
  if (lhs.variesOnlyAlong(rhs.getAxes()) || rhs.variesOnlyAlong(lhs.getAxes()))
    return std::nullopt;
  return Refusal("constants that vary along different axes meet at {op}", op);
}

/// Calls `visit` with each channel of both, and returns the axes that those run
/// over. Fails if they are not nested.
static std::optional<Axes>
zipChannels(const ChannelAffine &lhs, const ChannelAffine &rhs,
            function_ref<void(Channel, Channel)> visit) {
  if (checkNested(lhs, rhs, nullptr))
    return std::nullopt;
  Axes axes = lhs.joinAxes(rhs);
  for (auto [a, b, c, d] :
       llvm::zip_equal(lhs.getScaleOver(axes), lhs.getShiftOver(axes),
                       rhs.getScaleOver(axes), rhs.getShiftOver(axes)))
    visit({a, b}, {c, d});
  return axes;
}

std::optional<ChannelAffine> nn::overlay(const ChannelAffine &lhs,
                                         const ChannelAffine &rhs) {
  std::vector<double> scale, shift;
  std::optional<Axes> axes = zipChannels(lhs, rhs, [&](Channel a, Channel b) {
    scale.push_back((a.isIdentity() ? b : a).scale);
    shift.push_back((a.isIdentity() ? b : a).shift);
  });
  if (!axes)
    return std::nullopt;
  return ChannelAffine(*axes, std::move(scale), std::move(shift));
}

bool nn::areClose(const ChannelAffine &lhs, const ChannelAffine &rhs) {
  constexpr double tolerance = 1e-14;
  bool close = true;
  bool areNested =
      zipChannels(lhs, rhs, [&](Channel a, Channel b) {
        close &= std::abs(a.scale - b.scale) <= tolerance * std::abs(a.scale) &&
                 std::abs(a.shift - b.shift) <= tolerance * std::abs(a.shift);
      }).has_value();
  return areNested && close;
}

ChannelAffine nn::scaleShift(const ChannelAffine &affine, double factor) {
  return affine.then({{}, {factor}, {0}}).withoutScale();
}
