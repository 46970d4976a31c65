//===- RunTimeLists.cpp - Shapes and axes that are known at run time ------===//

#include "Conversion/ONNXToNN/RunTimeLists.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

bool onnxio::areStatic(ArrayRef<Extent> list) {
  return llvm::all_of(list, std::mem_fn(&Extent::isStatic));
}

void onnxio::requireShape(Expansion &e, ArrayRef<Extent> sizes, size_t input) {
  // The ops check constants, and sizes that were read from tensors are valid.
  auto isPlain = [](Extent size) {
    return size.isStatic() || (size >= 0).is(true);
  };
  if (llvm::all_of(sizes, isPlain))
    return;
  // Dividing the limit, unlike multiplying the sizes, cannot overflow.
  Condition fits(true);
  Extent room = maxElements;
  for (Extent size : sizes) {
    fits = fits & (size >= 0) & (size <= room);
    room = room / size.max(1);
  }
  e.require(fits,
            e.describe(input) + " has a negative size, or too large a one");
}

AxisSet::AxisSet(Expansion &e, ArrayRef<Extent> given, int64_t rank,
                 size_t input)
    : rank(rank) {
  Condition fits(int64_t(given.size()) <= rank);
  for (Extent axis : given.take_front(rank)) {
    fits = fits & (axis >= -rank) & (axis < rank);
    axis = (axis < 0).select(axis + rank, axis);
    for (Extent other : axes)
      fits = fits & !axis.equals(other);
    axes.push_back(axis);
  }
  e.require(fits, "an axis in " + e.describe(input) +
                      " repeats, or is out of range for rank " + Twine(rank));
}

Condition AxisSet::contains(int64_t axis) const {
  Condition found(false);
  for (Extent listed : axes)
    found = found | listed.equals(axis);
  return found;
}

Extent AxisSet::lookUp(ArrayRef<Extent> values, int64_t axis,
                       Extent otherwise) const {
  for (auto [listed, value] : llvm::zip(axes, values))
    otherwise = listed.equals(axis).select(value, otherwise);
  return otherwise;
}

Extents AxisSet::countOthers() const {
  Extents counts{0};
  for (int64_t axis : llvm::seq(rank))
    counts.push_back(counts.back() + contains(axis).select(0, 1));
  return counts;
}

Extents AxisSet::remove(ArrayRef<Extent> sizes) const {
  Extents places = countOthers(), result;
  for (int64_t place : llvm::seq<int64_t>(rank - axes.size())) {
    // The last axis with that many others before it is not listed itself.
    Extent size = sizes[place];
    for (int64_t axis : llvm::seq<int64_t>(place + 1, place + axes.size() + 1))
      size = places[axis].equals(place).select(sizes[axis], size);
    result.push_back(size);
  }
  return result;
}

Extents AxisSet::insertOnes(ArrayRef<Extent> sizes) const {
  Extents places = countOthers(), result;
  for (int64_t axis : llvm::seq(rank)) {
    Extent size = 1;
    for (auto [place, candidate] : llvm::enumerate(sizes))
      size = places[axis].equals(place).select(candidate, size);
    result.push_back(contains(axis).select(1, size));
  }
  return result;
}
