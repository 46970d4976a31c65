//===- ExpandIndex.cpp - Expands gathers and scatters ---------------------===//
//
// All come down to `nn.gather` from flattened data.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Expansion.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

/// An i64 index from 0 up to `size`, as `nn.gather` would take it.
static Term normalize(Expansion &e, Term index, int64_t size) {
  index = index.cast(e.builder.getI64Type());
  return (index < 0).select(index + size, index).clamp(0, size - 1);
}

static Term expandGather(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  return axis ? e[0].gather(e[1], *axis) : Term();
}

/// Where GatherElements and ScatterElements find each element.
static Term locateElements(Expansion &e) {
  if (!e.requireStaticInputs())
    return {};
  ArrayRef<int64_t> shape = e[0].getShape(), counts = e[1].getShape();
  std::optional<int64_t> axis = e.getAxis("axis", 0, shape.size());
  if (!axis || counts.size() != shape.size())
    return e.fail("its data and its indices differ in rank");
  SmallVector<int64_t> strides = computeStrides(shape);
  Term offsets = e.ints(0).reshape({});
  for (int64_t other : llvm::seq<int64_t>(shape.size())) {
    if (other != *axis && counts[other] > shape[other])
      return e.fail("its indices are larger than its data along axis " +
                    Twine(other));
    if (other != *axis)
      offsets = offsets + e.iota(counts[other]).along(other, shape.size()) *
                              strides[other];
  }
  return normalize(e, e[1], shape[*axis]) * strides[*axis] + offsets;
}

/// The slices that GatherND and ScatterND name, and the data with one axis for
/// all such slices.
static std::pair<Term, Term> locateSlices(Expansion &e) {
  if (!e.requireStaticInputs())
    return {};
  ArrayRef<int64_t> shape = e[0].getShape(), counts = e[1].getShape();
  int64_t batch = e.node.getInt("batch_dims", 0),
          last = int64_t(counts.size()) - 1;
  if (batch < 0 || batch > last || counts.back() < 1 ||
      batch + counts.back() > e[0].getRank() ||
      shape.take_front(batch) != counts.take_front(batch))
    return {e.fail("its indices do not fit its data"), {}};

  Ints leading(counts.take_front(batch));
  leading.resize(counts.size(), 1);
  Term place = e.iota(ShapedType::getNumElements(leading)).reshape(leading);
  for (auto [i, size] : llvm::enumerate(shape.slice(batch, counts.back())))
    place = place * size + normalize(e, e[1].slice(last, i, i + 1), size);
  Ints flat{
      ShapedType::getNumElements(shape.take_front(batch + counts.back()))};
  llvm::append_range(flat, shape.drop_front(batch + counts.back()));
  return {place.reshape(counts.drop_back()), e[0].reshape(flat)};
}

static Term expandGatherND(Expansion &e) {
  auto [places, data] = locateSlices(e);
  return data.gather(places, 0);
}

static Term flatten(Term x) { return x.mergeAxes(0, x.getRank()); }

static Term expandOneHot(Expansion &e) {
  std::vector<double> depth = e.getReals("depth", 1);
  std::optional<int64_t> axis = e.getAxis("axis", -1, e[0].getRank() + 1);
  if (!axis || depth.size() != 1 || !(depth[0] >= 1) ||
      e[2].getShape() != ArrayRef<int64_t>(2))
    return e.fail("it needs a positive depth and two values");
  auto count = int64_t(std::min(depth[0], 0x1p62));
  Term index = e[0].cast(e.builder.getI64Type()).reshapeAxes(*axis, 0, 1);
  index = (index < 0).select(index + count, index);
  return index
      .compare(Comparison::Equal,
               e.iota(count).along(*axis, e[0].getRank() + 1))
      .select(e[2].slice(0, 1, 2), e[2].slice(0, 0, 1));
}

ArrayRef<ExpansionRule> onnxio::getIndexRules() {
  static const ExpansionRule rules[] = {
      {"Gather", expandGather, 2, "axis"},
      {"GatherElements",
       [](Expansion &e) { return flatten(e[0]).gather(locateElements(e), 0); },
       2, "axis"},
      {"GatherND", expandGatherND, 2, "batch_dims"},
      {"OneHot", expandOneHot, 3, "axis", "constant depth", 1},
  };
  return rules;
}
