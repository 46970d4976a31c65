//===- ExpandArrangements.cpp - Expands crops, reversals and caches -------===//

#include "Conversion/ONNXToNN/Formulas.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static Term expandCenterCropPad(Expansion &e) {
  int64_t rank = e[0].getRank();
  Extents sizes = e.getExtents("shape", 1), pads(2 * rank);
  std::optional<Ints> axes =
      e.resolve(e.node.getInts("axes").value_or(listAxes(0, rank)), rank);
  if (!axes || axes->size() != sizes.size())
    return e.fail("it needs one size for each axis");
  Term x = e[0];
  for (auto [axis, wanted] : llvm::zip_equal(*axes, sizes)) {
    requireFit(e, 1, wanted >= 0);
    if (e.hasFailed())
      return {};
    Extent size = e[0].size(axis), kept = size.min(wanted);
    x = x.take(axis, (size - kept) / 2, kept);
    pads[axis] = (wanted - kept) / 2;
    pads[axis + rank] = wanted - kept - pads[axis];
  }
  return x.padBy(pads);
}

static Term expandEyeLike(Expansion &e) {
  Type type = getTypeSetting(e.node, "dtype", e[0].getElementType());
  if (!type)
    return e.fail("its result's type is not supported");
  if (!checkRank(e, 0, 2))
    return {};
  Term rows = e.iota(e[0].size(0)).along(0, 2);
  return (e.iota(e[0].size(1)) - rows)
      .compare(Comparison::Equal, rows.like(e.node.getInt("k", 0)))
      .cast(type);
}

static Term expandReverseSequence(Expansion &e) {
  int64_t batch = e.node.getInt("batch_axis", 1),
          time = e.node.getInt("time_axis", 0);
  if (e[0].getRank() < 2 || (batch != 0 && batch != 1) || time != 1 - batch)
    return e.fail("its batch and its time must be the first two axes");
  if (!checkIndexType(e, 1) || !checkShape(e, 1, e[0].size(batch)))
    return {};
  Extent steps = e[0].size(time);
  Term lengths = appendAxis(requireBelow(e, 1, e[1], steps + 1));
  Term places = e.iota(steps);
  Term sources = (places < lengths).select(lengths - 1 - places, places);
  return moveAxis(pickRows(e, moveAxis(e[0], batch, 0), sources), 0, batch);
}

/// Each step of the result comes from the cache, or from the update behind it.
static Term expandTensorScatter(Expansion &e) {
  std::optional<size_t> wraps = getChoice(e, "mode", {"linear", "circular"});
  std::optional<int64_t> axis = e.getAxis("axis", -2, e[0].getRank());
  if (!wraps || !axis || *axis == 0)
    return e.fail("its axis cannot be the batch's");
  if (!checkRank(e, 1, e[0].getRank()))
    return {};
  Extents sizes = e[0].sizes();
  Extent added = e[1].size(*axis), room = std::exchange(sizes[*axis], added);
  requireFit(e, 1, added <= room);
  if (!checkShape(e, 1, sizes) || !checkIndexType(e, 2) ||
      !checkShape(e, 2, sizes[0]))
    return {};
  Term places = e.iota(room), end = e.scalar(room), step = places;
  if (e[2] && !*wraps) {
    step = places - appendAxis(requireBelow(e, 2, e[2], room - added + 1));
  } else if (e[2]) {
    Term start =
        e[2].cast(e.builder.getI64Type()).combine(BinaryKind::Rem, end);
    step = (places - appendAxis(start) + end).combine(BinaryKind::Rem, end);
  }
  Term sources =
      (step > -1).min(step < e.scalar(added)).select(end + step, places);
  Term both = moveAxis(e[0].concat(e[1], *axis), *axis, 1);
  return moveAxis(pickRows(e, both, sources), 1, *axis);
}

ArrayRef<ExpansionRule> onnxio::getArrangementRules() {
  static const ExpansionRule rules[] = {
      {"CenterCropPad", expandCenterCropPad, 2, "axes", "", 1},
      {"EyeLike", expandEyeLike, 1, "dtype k"},
      {"ReverseSequence", expandReverseSequence, 2, "batch_axis time_axis"},
      {"TensorScatter", expandTensorScatter, 2, "axis mode"},
  };
  return rules;
}
