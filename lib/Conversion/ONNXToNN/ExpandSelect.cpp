//===- ExpandSelect.cpp - Expands searches, TopK and scatters -------------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include "nn/Dialect/NNSelectionOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

/// The results of an `OpT`, which are indices. Those of constant operands are
/// computed now, so that their sizes are static. Null after a failure.
template <typename OpT>
static SmallVector<Term> findIndices(Expansion &e, size_t numResults,
                                     ArrayRef<Term> operands) {
  SmallVector<Term> results(numResults);
  if (e.isForTypes)
    e.failOnDynamicSize();
  if (e.hasFailed())
    return results;
  SmallVector<Type> types(numResults,
                          RankedTensorType::get({}, e.builder.getI64Type()));
  SmallVector<Value> values =
      llvm::map_to_vector(operands, std::mem_fn(&Term::getValue));
  OperationState state(e.builder.getLoc(), OpT::getOperationName(), values,
                       types);
  Operation *op = e.builder.OpBuilder::create(state);
  if (!e.finish(op))
    return results;
  for (auto [term, result] : llvm::zip_equal(results, op->getResults())) {
    term = e.wrap(result);
    if (Tensor known = e.evaluate(term))
      term = e.constant(known);
  }
  return results;
}

static Term mergeAllAxes(Term x) { return x.mergeAxes(0, x.getRank()); }

static Term expandNonZero(Expansion &e) {
  if (e[0].getRank() == 0)
    return e.fail("runtimes disagree on its shape for a scalar");
  return findIndices<NonZeroOp>(e, 1, e[0])[0];
}

/// The first input, flattened unless the node has an axis, and that axis.
static std::pair<Term, int64_t> getInputAndAxis(Expansion &e) {
  if (!e.node.get("axis"))
    return {mergeAllAxes(e[0]), 0};
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  return {axis ? e[0] : Term(), axis.value_or(0)};
}

static Term expandCompress(Expansion &e) {
  auto [x, axis] = getInputAndAxis(e);
  if (e[1].getRank() != 1)
    return e.reject("its condition is no vector");
  Term condition = e[1].take(0, 0, e[1].size(0).min(x.size(axis)));
  return x.gather(findIndices<NonZeroOp>(e, 1, condition)[0].squeeze(0), axis);
}

/// The values and their indices.
static std::pair<Term, Term> selectTop(Expansion &e, Term x, int64_t axis,
                                       Extent k, bool smallest) {
  if (k.isStatic())
    return x.topK(axis, k.getStatic(), smallest);
  if (e.hasFailed())
    return {};
  Value count = e.scalar(k).getValue();
  auto op =
      DynamicTopKOp::create(e.builder, x.getValue().getType(), count.getType(),
                            x.getValue(), count, axis, smallest);
  Term values = e.finish(op);
  return {values, values ? e.wrap(op.getIndices()) : Term()};
}

static Term expandTopK(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", -1, e[0].getRank());
  if (!axis)
    return {};
  auto [values, indices] = selectTop(e, e[0], *axis, e.getExtent("k", 1, -1),
                                     !e.node.getInt("largest", 1));
  e.otherOutputs.push_back(indices);
  return values;
}

static Term expandUnique(Expansion &e) {
  auto [x, axis] = getInputAndAxis(e);
  if (!x)
    return {};
  SmallVector<Term> found = findIndices<UniqueOp>(
      e, 3, moveAxis(x, axis, 0).mergeAxes(1, x.getRank() - 1));
  Term first = found[0], inverse = found[1], counts = found[2];
  if (first && !e.node.getInt("sorted", 1)) {
    Extent count = first.size(0);
    Term places;
    std::tie(first, places) = selectTop(e, first, 0, count, /*smallest=*/true);
    counts = counts.gather(places, 0);
    // Sorting a permutation inverts it.
    inverse = selectTop(e, places, 0, count, /*smallest=*/true)
                  .second.gather(inverse, 0);
  }
  e.otherOutputs = {first, inverse, counts};
  return x.gather(first, axis);
}

static Term expandSuppression(Expansion &e) {
  Type f32 = e.builder.getF32Type();
  Term boxes = e[0].cast(f32);
  if (boxes.getRank() != 3)
    return e.reject("its boxes need three axes");
  e.require(boxes.size(2).equals(4),
            "a box in " + e.describe(0) + " has not four numbers");
  if (e.hasFailed())
    return {};
  boxes = boxes.reshapeAxesTo(2, 1, Extent(4));
  Term first = boxes.slice(2, 0, 2), second = boxes.slice(2, 2, 4);
  if (e.node.getInt("center_point_box", 0)) {
    Term reach = second * 0.5, low = first - reach;
    boxes = low.concat(first + reach, 2);
  } else {
    Term low = first.min(second);
    boxes = low.concat(first.max(second), 2);
  }
  auto getScalar = [&](size_t input) { return e[input].reshapeTo({}); };
  SmallVector<Term> operands{boxes, e[1].cast(f32),
                             e[2] ? getScalar(2).cast(e.builder.getI64Type())
                                  : e.scalar(0),
                             e[3] ? getScalar(3).cast(f32) : boxes.like(0)};
  if (e[4])
    operands.push_back(getScalar(4).cast(f32));
  return findIndices<NonMaxSuppressionOp>(e, 1, operands)[0];
}

static Term buildScatter(Expansion &e, Term data, Term updates,
                         std::optional<int64_t> axis,
                         std::optional<ReduceKind> kind) {
  if (e.hasFailed())
    return {};
  return e.finish(ScatterOp::create(
      e.builder, data.getValue().getType(), data.getValue(), e[1].getValue(),
      updates.getValue(), axis ? e.builder.getI64IntegerAttr(*axis) : nullptr,
      kind ? ReduceKindAttr::get(e.builder.getContext(), *kind) : nullptr));
}

/// With an `axis` as in ScatterElements, and without as in ScatterND.
static Term expandScatter(Expansion &e, std::optional<int64_t> axis) {
  StringRef name = e.node.getString("reduction", "none");
  if (name == "mean") {
    // The old value counts too. The sum must not wrap around, and integers
    // round down.
    Type f64 = e.builder.getF64Type();
    Term data = e[0].cast(f64), one = data.like(1);
    Term total = buildScatter(e, data, e[2].cast(f64), axis, ReduceKind::Sum);
    Term ones = one.broadcastTo(data.sizes());
    Term mean = total / buildScatter(e, ones, one.broadcastTo(e[2].sizes()),
                                     axis, ReduceKind::Sum);
    return (e[0].isFloat() ? mean : mean.apply(UnaryKind::Floor))
        .cast(e[0].getElementType());
  }
  static const std::pair<StringRef, std::optional<ReduceKind>> reductions[] = {
      {"none", std::nullopt},
      {"add", ReduceKind::Sum},
      {"mul", ReduceKind::Product},
      {"min", ReduceKind::Min},
      {"max", ReduceKind::Max}};
  for (auto [known, kind] : reductions)
    if (known == name)
      return buildScatter(e, e[0], e[2], axis, kind);
  return e.fail("'reduction' cannot be '" + name + "'");
}

static Term expandScatterElements(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  if (!axis)
    return {};
  if (!e.isForTypes)
    e[1].checkIndices(e[0].size(*axis));
  return expandScatter(e, axis);
}

static Term expandScatterND(Expansion &e) {
  Term result = expandScatter(e, std::nullopt);
  if (!result || e.isForTypes)
    return result;
  for (int64_t i : llvm::seq(e[1].getShape().back()))
    e[1].slice(e[1].getRank() - 1, i, i + 1).checkIndices(e[0].size(i));
  return result;
}

ArrayRef<ExpansionRule> onnxio::getSelectRules() {
  static const ExpansionRule rules[] = {
      {"Compress", expandCompress, 2, "axis"},
      {"NonMaxSuppression", expandSuppression, 2, "center_point_box"},
      {"NonZero", expandNonZero, 1, "", "no scalar"},
      {"Scatter", expandScatterElements, 3, "axis"},
      {"ScatterElements", expandScatterElements, 3, "axis reduction"},
      {"ScatterND", expandScatterND, 3, "reduction"},
      {"TopK", expandTopK, 1, "axis k largest sorted", "", 1},
      {"Unique", expandUnique, 1, "axis sorted"},
  };
  return rules;
}
