//===- Reindex.cpp - An affine on a rearranged tensor ---------------------===//

#include "Fold/Algebra/Reindex.h"

#include "Support/Shapes.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::nn;

using Axes = ChannelAffine::Axes;
using Axis = ChannelAffine::Axis;

static Refusal refuseMixing(Operation *op) {
  return Refusal("{op} mixes values that have different scales or shifts", op);
}

//===----------------------------------------------------------------------===//
// Building affines channel by channel
//===----------------------------------------------------------------------===//

/// The values of `affine` at an element. `coordinates` has an entry for every
/// axis of the tensor.
static ScaleAndShift lookUp(const ChannelAffine &affine,
                            ArrayRef<int64_t> coordinates) {
  int64_t channel = 0;
  for (const Axis &axis : affine.getAxes())
    channel = channel * axis.size + coordinates[axis.index];
  return {affine.getScale()[channel], affine.getShift()[channel]};
}

/// Builds an affine that varies along the axes `indices` of `shape`, by calling
/// `compute` for each channel. The coordinates that it gets are 0 on all other
/// axes.
static Outcome<ChannelAffine>
tabulate(Operation *op, ArrayRef<int64_t> shape, SmallVector<int64_t> indices,
         function_ref<ScaleAndShift(SmallVector<int64_t>)> compute) {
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
    ScaleAndShift channel = compute(coordinates);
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

Outcome<ChannelAffine>
nn::permuteAffine(Operation *op, const ChannelAffine &affine,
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
/// A shape whose dynamic sizes are replaced by placeholders, so that it has
/// row-major strides.
struct ConcreteShape {
  SmallVector<int64_t> sizes, strides;
  /// The axes from the first dynamic one after the kept ones to the last.
  int64_t firstUnknown, endUnknown;
  /// The product of the sizes that are neither kept nor unknown. One that
  /// overflows stays at the largest value, and `complete` then fails.
  int64_t known = 1;

  ConcreteShape(ArrayRef<int64_t> shape, int64_t kept) : sizes(shape) {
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

/// A reshape keeps each element's row-major index, and the channel is a
/// function of that index. Dynamic sizes get placeholders that give both shapes
/// the same number of elements. An answer that involves none of those axes
/// holds for any sizes.
Outcome<ChannelAffine> nn::reshapeAffine(Operation *op,
                                         const ChannelAffine &affine,
                                         ArrayRef<int64_t> sourceShape,
                                         ArrayRef<int64_t> targetShape,
                                         int64_t kept) {
  if (affine.getAxes().empty())
    return affine;
  Refusal dynamic("the dynamic sizes of {op} hide where the channels go", op);
  SmallVector<int64_t> from = refine(sourceShape, affine), to(targetShape);
  SmallVector<bool> isPlaceholder(to.size());
  for (int64_t axis = 0; axis < kept; ++axis) {
    int64_t size = std::max(from[axis], to[axis]); // Dynamic is negative.
    isPlaceholder[axis] = size < 0;
    from[axis] = to[axis] = size < 0 ? 2 : size;
  }
  if (llvm::is_contained(from, 0) || llvm::is_contained(to, 0))
    return refuseMixing(op);

  ConcreteShape source(from, kept), target(to, kept);
  std::optional<int64_t> total = llvm::checkedMul(source.known, target.known);
  total = total ? llvm::checkedMul<int64_t>(*total, 2) : total;
  for (const ConcreteShape *shape : {&source, &target})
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
        return isPlaceholder[axis] || target.isUnknown(axis);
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
// Gathers and shuffles
//===----------------------------------------------------------------------===//

ChannelAffine nn::reorderAffine(const ChannelAffine &affine, int64_t axis,
                                ArrayRef<int64_t> order) {
  if (!affine.variesAlong(axis))
    return affine;
  SmallVector<int64_t> shape =
      affine.getBroadcastShape(affine.getAxes().back().index + 1);
  return *tabulate(nullptr, shape, getIndices(affine),
                   [&](SmallVector<int64_t> at) {
                     at[axis] = order[at[axis]];
                     return lookUp(affine, at);
                   });
}

Outcome<ChannelAffine> nn::gatherAffine(Operation *op, const Crossing &crossing,
                                        const ChannelAffine &affine) {
  int64_t axis = crossing.axis;
  SmallVector<int64_t> shape =
      refine(getShape(op->getOperand(crossing.operands[0])), affine);
  int64_t rank = shape.size(), resultRank = getShape(op->getResult(0)).size();
  shape[axis] = crossing.indices.size();
  Outcome<ChannelAffine> taken =
      tabulate(op, shape, getIndices(affine), [&](SmallVector<int64_t> at) {
        at[axis] = crossing.indices[at[axis]];
        return lookUp(affine, at);
      });
  if (!taken || resultRank == rank)
    return taken;
  return permuteAffine(op, *taken, rank, resultRank,
                       [&](int64_t index) { return index - (index > axis); });
}

Outcome<ChannelAffine> nn::ungatherAffine(Operation *op,
                                          const Crossing &crossing,
                                          const ChannelAffine &affine) {
  int64_t axis = crossing.axis;
  Value operand = op->getOperand(crossing.operands[0]);
  int64_t rank = getShape(operand).size();
  int64_t resultRank = getShape(op->getResult(0)).size();
  Outcome<ChannelAffine> part =
      permuteAffine(op, affine, resultRank, rank, [&](int64_t index) {
        return index + (resultRank < rank && index >= axis);
      });
  if (!part || (!part->variesAlong(axis) && operand.hasOneUse()))
    return part;

  // If an index repeats, the first counts, and `gatherAffine` shows a conflict.
  DenseMap<int64_t, int64_t> places;
  for (auto [place, index] : llvm::enumerate(crossing.indices))
    places.try_emplace(index, place);
  SmallVector<int64_t> shape = refine(getShape(operand), *part);
  shape[axis] = getShape(operand)[axis];
  SmallVector<int64_t> indices = getIndices(*part);
  indices.push_back(axis);
  return tabulate(op, shape, indices, [&](SmallVector<int64_t> at) {
    auto found = places.find(at[axis]);
    if (found == places.end())
      return ScaleAndShift();
    at[axis] = found->second;
    return lookUp(*part, at);
  });
}

/// Splitting or joining axes keeps the order of the channels. And an affine
/// drops the factors along which it does not vary, so those may be dynamic.
Outcome<ChannelAffine> nn::shuffleAffine(Operation *op,
                                         const ChannelAffine &affine,
                                         ArrayRef<int64_t> factorSizes,
                                         ArrayRef<SmallVector<int64_t, 3>> from,
                                         ArrayRef<SmallVector<int64_t, 3>> to) {
  SmallVector<int64_t> factors, places(factorSizes.size());
  for (const SmallVector<int64_t, 3> &group : to)
    factors.append(group);
  for (auto [place, factor] : llvm::enumerate(factors))
    places[factor] = place;
  auto isUnknown = [&](int64_t factor) { return factorSizes[factor] < 1; };
  Refusal dynamic("the channels of {op} have a dynamic size", op);

  Axes split;
  factors.clear();
  for (const Axis &axis : affine.getAxes()) {
    if (llvm::any_of(from[axis.index], isUnknown))
      return dynamic;
    for (int64_t factor : from[axis.index]) {
      split.push_back({int64_t(factors.size()), factorSizes[factor]});
      factors.push_back(factor);
    }
  }
  Outcome<ChannelAffine> moved = permuteAffine(
      op, {split, affine.getScale().vec(), affine.getShift().vec()},
      factors.size(), places.size(),
      [&](int64_t index) { return places[factors[index]]; });
  if (!moved)
    return moved;

  Axes wider, joined;
  double channels = 1;
  for (auto [axis, group] : llvm::enumerate(to)) {
    if (llvm::none_of(group, [&](int64_t factor) {
          return moved->variesAlong(places[factor]);
        }))
      continue;
    // The affine would vary along an axis of any size, such as the width.
    if (llvm::any_of(group, isUnknown))
      return refuseMixing(op);
    joined.push_back({int64_t(axis), 1});
    for (int64_t factor : group) {
      channels *= double(factorSizes[factor]);
      if (channels > ChannelAffine::maxChannels)
        return refuseMixing(op);
      wider.push_back({places[factor], factorSizes[factor]});
      joined.back().size *= factorSizes[factor];
    }
  }
  return ChannelAffine(joined, moved->getScaleOver(wider),
                       moved->getShiftOver(wider));
}

//===----------------------------------------------------------------------===//
// Slices and concats
//===----------------------------------------------------------------------===//

Outcome<ChannelAffine> nn::sliceAffine(Operation *op,
                                       const ChannelAffine &affine,
                                       ArrayRef<Crossing::Range> ranges,
                                       ArrayRef<int64_t> shape) {
  for (const Axis &axis : affine.getAxes()) {
    int64_t start = ranges[axis.index].start, step = ranges[axis.index].step;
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

Outcome<ChannelAffine> nn::unsliceAffine(Operation *op,
                                         const Crossing &crossing,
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
        return ScaleAndShift();
    }
    return lookUp(affine, at);
  });
}

/// The offset of each operand of a concat along its axis, followed by the total
/// size.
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

Outcome<ChannelAffine> nn::concatAffines(Operation *op,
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

Outcome<Affines> nn::splitAffine(Operation *op, const Crossing &crossing,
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
    Outcome<ChannelAffine> part = sliceAffine(op, affine, ranges, shape);
    if (!part)
      return part.getRefusal();
    parts.push_back(*part);
  }
  return parts;
}
