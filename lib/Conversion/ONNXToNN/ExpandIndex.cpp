//===- ExpandIndex.cpp - Expands gathers and scatters ---------------------===//
//
// All come down to `nn.gather` from flattened data.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Expansion.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

/// Checks `indices`, and counts the negative ones from the end, as i64.
static Term normalize(Expansion &e, Term indices, Extent size) {
  Term index = indices.checkIndices(size).cast(e.builder.getI64Type());
  return (index < 0).select(index + e.scalar(size), index);
}

static Term expandGather(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  return axis ? e[0].gatherChecked(e[1], *axis) : Term();
}

static Term expandGatherElements(Expansion &e) {
  int64_t rank = e[0].getRank();
  std::optional<int64_t> axis = e.getAxis("axis", 0, rank);
  if (!axis || e[1].getRank() != rank)
    return e.fail("its data and its indices differ in rank");
  Extents shape = e[0].sizes(), counts = e[1].sizes();
  auto getStride = [&](int64_t of) {
    return e.scalar(multiplyExtents(ArrayRef(shape).drop_front(of + 1)));
  };
  Term offsets = e.ints(0).reshape({});
  for (int64_t other : llvm::seq(rank)) {
    if (other == *axis)
      continue;
    e.require(counts[other] <= shape[other],
              e.describe(1) + " is larger than " + e.describe(0) +
                  " along axis " + Twine(other));
    offsets =
        offsets + e.iota(counts[other]).along(other, rank) * getStride(other);
  }
  Term places = normalize(e, e[1], shape[*axis]) * getStride(*axis) + offsets;
  return e[0].mergeAxes(0, rank).gather(places, 0);
}

/// The data gets one axis for all slices that the indices can name.
static Term expandGatherND(Expansion &e) {
  int64_t batch = e.node.getInt("batch_dims", 0), last = e[1].getRank() - 1;
  int64_t depth = last < 0 ? 0 : e[1].getShape().back();
  if (batch < 0 || batch > last || depth < 1 || batch + depth > e[0].getRank())
    return e.fail("its indices do not fit its data");
  Extents shape = e[0].sizes(), leading = e[1].sizes();
  for (int64_t axis : llvm::seq(batch))
    e.require(shape[axis].equals(leading[axis]),
              e.describe(1) + " and " + e.describe(0) + " differ along axis " +
                  Twine(axis));
  if (e.hasFailed())
    return {};
  std::fill(leading.begin() + batch, leading.end(), 1);
  Term place = e.iota(multiplyExtents(leading)).reshapeTo(leading);
  for (auto [i, size] : llvm::enumerate(ArrayRef(shape).slice(batch, depth)))
    place =
        place * e.scalar(size) + normalize(e, e[1].slice(last, i, i + 1), size);
  return e[0].mergeAxes(0, batch + depth).gather(place.squeeze(last), 0);
}

/// An index that is out of range is no error here: its row is all "off".
static Term expandOneHot(Expansion &e) {
  Extent count(e[1]);
  std::optional<int64_t> axis = e.getAxis("axis", -1, e[0].getRank() + 1);
  if (!axis || e[2].getShape() != ArrayRef<int64_t>(2))
    return e.fail("it needs a positive depth and two values");
  e.require((count > 0) & (count <= maxElements),
            "the depth in " + e.describe(1) + " is not positive, or too large");
  if (e.hasFailed())
    return {};
  Term index = e[0].cast(e.builder.getI64Type()).reshapeAxes(*axis, 0, 1);
  index = (index < 0).select(index + e.scalar(count), index);
  return index
      .compare(Comparison::Equal,
               e.iota(count).along(*axis, e[0].getRank() + 1))
      .select(e[2].slice(0, 1, 2), e[2].slice(0, 0, 1));
}

ArrayRef<ExpansionRule> onnxio::getIndexRules() {
  static const ExpansionRule rules[] = {
      {"Gather", expandGather, 2, "axis"},
      {"GatherElements", expandGatherElements, 2, "axis"},
      {"GatherND", expandGatherND, 2, "batch_dims"},
      {"OneHot", expandOneHot, 3, "axis", "", 1},
  };
  return rules;
}
