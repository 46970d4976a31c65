//===- ExpandReduce.cpp - Expands reductions and norms --------------------===//

#include "Conversion/ONNXToNN/RunTimeLists.h"
#include "Transforms/Utils/Decompositions.h"
#include "nn/Dialect/NNSizeOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static Ints getReducedAxes(Expansion &e) {
  Ints axes = e.getList("axes", 1);
  if (axes.empty() && !e.node.getInt("noop_with_empty_axes", 0))
    return listAxes(0, e[0].getRank());
  return e.resolve(axes, e[0].getRank()).value_or(Ints());
}

/// Applies `Rule`, which needs constant axes, to any. If they are not constant,
/// each axis becomes two, of which the second is reduced. One of them is 1.
template <Term (*Rule)(Expansion &)>
static Term withAnyAxes(Expansion &e) {
  Extents given = e.getExtents("axes", 1);
  if (areStatic(given)) {
    if (e[1] && !e.node.getList("axes", 1, e.constants))
      e.node.inputs[1] = e.list(given).getValue();
    return Rule(e);
  }
  AxisSet axes(e, given, e[0].getRank(), 1);
  Extents pairs, kept;
  Ints reduced;
  for (auto [axis, size] : llvm::enumerate(e[0].sizes())) {
    Condition isReduced = axes.contains(axis);
    kept.push_back(isReduced.select(1, size));
    pairs.append({kept.back(), isReduced.select(size, 1)});
    reduced.push_back(2 * axis + 1);
  }
  Term paired = e[0].reshapeTo(pairs);
  if (!paired || e.hasFailed())
    return {};
  e.node.inputs = {paired.getValue(), e.ints(reduced).getValue()};
  return Rule(e).reshapeTo(e.node.getInt("keepdims", 1) ? kept
                                                        : axes.remove(kept));
}

static Term reduce(Expansion &e, ReduceKind kind, Term x) {
  Type type = x.getElementType();
  if (type && type.isInteger(1))
    x = x.cast(e.builder.getIntegerType(8, /*isSigned=*/false));
  return x.reduce(kind, getReducedAxes(e), e.node.getInt("keepdims", 1))
      .cast(type);
}

template <ReduceKind Kind>
static Term expandReduce(Expansion &e) {
  return reduce(e, Kind, e[0]);
}

static Term sum(Expansion &e, Term x) { return reduce(e, ReduceKind::Sum, x); }

static Term mean(Expansion &e, Term x) {
  return x.mean(getReducedAxes(e), e.node.getInt("keepdims", 1));
}

/// The sum of 64-bit integers may overflow, and f64 would round them. So each
/// is divided first, and the remainders are added apart.
static Term expandReduceMean(Expansion &e) {
  Term x = e[0];
  if (!hasLongIntegers(x) || (e.isForTypes && !x.isStatic()))
    return asFloat<mean>(e);
  Extents sizes;
  for (int64_t axis : getReducedAxes(e))
    sizes.push_back(x.size(axis));
  Term count = e.scalar(multiplyExtents(sizes)).cast(x.getElementType());
  Term rests = sum(e, x.combine(BinaryKind::Rem, count));
  Term whole = sum(e, x / count) + rests / count;
  // The result is rounded toward zero.
  Term rest = rests.combine(BinaryKind::Rem, count);
  return (whole > 0).min(rest < 0).select(
      whole - 1, (whole < 0).min(rest > 0).select(whole + 1, whole));
}

static Term dropKeptAxes(Expansion &e, Term reduced) {
  return e.node.getInt("keepdims", 1) ? reduced
                                      : reduced.squeeze(getReducedAxes(e));
}

/// A power of two that brings the squares of `x` along `axes` into the range
/// of its type. It is 1 for all but extreme values.
static Term getSafeScale(Term x, ArrayRef<int64_t> axes) {
  if (!x)
    return {};
  auto [limit, factor] = x.getElementType().isF64()
                             ? std::pair(0x1p400, 0x1p600)
                             : std::pair(0x1p40, 0x1p88);
  Term peak = x.abs().reduce(ReduceKind::Max, axes);
  return (peak > limit)
      .select(x.like(1 / factor),
              (peak < 1 / limit).select(x.like(factor), x.like(1)));
}

static Term length(Expansion &e, Term x) {
  Term scale = getSafeScale(x, getReducedAxes(e));
  x = x * scale;
  return sum(e, x * x).sqrt() / dropKeptAxes(e, scale);
}

static Term sumMagnitudes(Expansion &e) { return sum(e, e[0].abs()); }

static Term expandSumSquare(Expansion &e) {
  Term x = e[0].isFloat() ? e[0].widen() : e[0];
  return sum(e, x * x).cast(e[0].getElementType());
}

static Term logSum(Expansion &e, Term x) {
  return sum(e, x).apply(UnaryKind::Log);
}

/// Subtracts the largest element first, unless that is infinite.
static Term logSumExp(Expansion &e, Term x) {
  Term peak = x.reduce(ReduceKind::Max, getReducedAxes(e));
  peak = (peak.abs() < HUGE_VAL).select(peak, x.like(0));
  return dropKeptAxes(e, getLogSumExp(x - peak, getReducedAxes(e)) + peak);
}

template <bool Smallest>
static Term expandArg(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  if (!axis)
    return {};
  bool takesLast = e.node.getInt("select_last_index", 0);
  Term index =
      (takesLast ? e[0].reverse(*axis) : e[0]).topK(*axis, 1, Smallest).second;
  if (takesLast)
    index = e.scalar(e[0].size(*axis) - 1) - index;
  return e.node.getInt("keepdims", 1) ? index : index.squeeze(*axis);
}

/// Moves the elements `by` places on along `axis`, with zeros before them.
static Term shift(Term x, int64_t axis, int64_t by) {
  return x.slice(axis, 0, x.getShape()[axis] - by).padAxis(axis, by, 0);
}

/// Sums up blocks, and starts each block from the running sum of those before
/// it. That takes about two passes, and the error grows only with the logarithm
/// of the length.
static Term addRunningSums(Expansion &e, Term x, int64_t axis) {
  constexpr int64_t block = 8;
  if (!x)
    return {};
  int64_t size = x.getShape()[axis], whole = size / block * block;
  if (size < 2 * block) {
    for (int64_t by = 1; by < size && x; by *= 2)
      x = x + shift(x, axis, by);
    return x;
  }
  Term blocks =
      x.slice(axis, 0, whole).reshapeAxes(axis, 1, {size / block, block});
  Term ends = addRunningSums(e, blocks.reduce(ReduceKind::Sum, axis + 1), axis);
  if (!ends)
    return {};
  Term sum = shift(ends, axis, 1);
  SmallVector<Term> sums;
  for (int64_t i : llvm::seq(block))
    sums.push_back(sum = sum + blocks.slice(axis + 1, i, i + 1));
  Term result = e.concat(sums, axis + 1).mergeAxes(axis, 2);
  if (whole == size)
    return result;
  Term last =
      ends.slice(axis, size / block - 1, size / block).mergeAxes(axis, 2);
  return result.concat(
      last + addRunningSums(e, x.slice(axis, whole, size), axis), axis);
}

static Term accumulate(Expansion &e, Term x, int64_t axis) {
  bool multiplies = e.node.kind == "CumProd",
       backward = e.node.getInt("reverse", 0);
  if (!x)
    return {};
  bool isStatic = ShapedType::isStatic(x.getShape()[axis]);
  Ints pads(2 * x.getRank());
  pads[axis] = 1;
  if (backward)
    x = x.reverse(axis);
  if (e.node.getInt("exclusive", 0))
    x = x.pad(pads, PadMode::Constant, multiplies).slice(axis, 0, -1);
  if (isStatic && !multiplies)
    x = addRunningSums(e, x, axis);
  else if (x)
    x = e.finish(AccumulateOp::create(e.builder, x.getValue().getType(),
                                      x.getValue(), axis, multiplies));
  return backward ? x.reverse(axis) : x;
}

/// CumSum and CumProd.
static Term expandCumulative(Expansion &e) {
  Term x = e[0].isFloat() ? e[0].widen() : e[0];
  Extent axis = e.getExtent("axis", 1, 0);
  if (axis.isStatic()) {
    std::optional<Ints> axes = e.resolve(axis.getStatic(), x.getRank());
    return axes ? accumulate(e, x, axes->front()).cast(e[0].getElementType())
                : Term();
  }
  // The axes before the chosen one become one, and so do those after it.
  AxisSet chosen(e, axis, x.getRank(), 1);
  Extents sizes = x.sizes(), parts(3, 1);
  Condition isPast(false);
  for (auto [index, size] : llvm::enumerate(sizes)) {
    Condition isChosen = chosen.contains(index);
    parts[2] = parts[2] * isPast.select(size, 1);
    parts[1] = isChosen.select(size, parts[1]);
    isPast = isPast | isChosen;
    parts[0] = parts[0] * isPast.select(1, size);
  }
  return accumulate(e, x.reshapeTo(parts), 1)
      .reshapeTo(sizes)
      .cast(e[0].getElementType());
}

/// Before opset 13, all axes from `axis` on count as one.
static Term expandHardmax(Expansion &e) {
  bool flattens = e.node.opset < 13;
  std::optional<int64_t> axis =
      e.getAxis("axis", flattens ? 1 : -1, e[0].getRank());
  if (!axis)
    return {};
  int64_t count = flattens ? e[0].getRank() - *axis : 1;
  Term x = e[0].mergeAxes(*axis, count);
  if (!x)
    return {};
  Extents parts;
  for (int64_t part : llvm::seq(*axis, *axis + count))
    parts.push_back(e[0].size(part));
  Term places = e.iota(x.size(*axis)).along(*axis, x.getRank());
  return x.topK(*axis, 1, /*smallest=*/false)
      .second.compare(Comparison::Equal, places)
      .cast(x.getElementType())
      .reshapeAxesTo(*axis, 1, parts);
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

/// What `nn.layer_norm` lacks: the statistics as outputs.
static Term expandLayerNorm(Expansion &e) {
  Node node = e.node;
  node.numOutputs = 1;
  Term result = e.raise(node);
  if (!result)
    return {};
  auto norm = cast<LayerNormOp>(result.getValue().getDefiningOp());
  Ints axes = listAxes(norm.getAxis(), e[0].getRank());
  Term x = e[0].widen(), center = x.mean(axes);
  Type stash = getTypeSetting(node, "stash_type", e.builder.getF32Type());
  e.otherOutputs = {
      center.cast(stash),
      getInverseDeviation(x - center, axes, norm.getEpsilon()).cast(stash)};
  return result;
}

/// What `nn.rms_norm` lacks: a result of the scale's type.
static Term expandRmsNorm(Expansion &e) {
  Node node = e.node;
  Term x = e[0].widen();
  node.inputs[0] = x.getValue();
  node.inputs[1] = e[1].cast(x.getElementType()).getValue();
  return e.raise(node).cast(e[1].getElementType());
}

/// What `nn.batch_norm` lacks: statistics for each position, an input without a
/// channel axis, and a negative epsilon.
static Term expandBatchNorm(Expansion &e) {
  if (e.node.numOutputs > 1 || e.node.getInt("training_mode", 0) ||
      (e.node.opset == 6 && !e.node.getInt("is_test", 0)))
    return e.fail("it is in training mode");
  Term x = e[0].widen();
  auto getParameter = [&](size_t input) {
    Term given = e[input].cast(x.getElementType());
    return given.getRank() == 1 && x.getRank() > 1 ? given.along(1, x.getRank())
                                                   : given;
  };
  Term deviation = (getParameter(4) + e.node.getFloat("epsilon", 1e-5f)).sqrt();
  x = (x - getParameter(3)) / deviation;
  return (x * getParameter(1) + getParameter(2)).cast(e[0].getElementType());
}

static Term expandMeanVariance(Expansion &e) {
  Ints axes =
      e.resolve(e.node.getInts("axes").value_or(Ints{0, 2, 3}), e[0].getRank())
          .value_or(Ints());
  if (axes.empty())
    axes = listAxes(0, e[0].getRank());
  Term x = e[0].widen();
  x = x - x.mean(axes);
  Term deviation = (x * x).mean(axes).sqrt() + e.node.getFloat("epsilon", 1e-9);
  return (x / deviation).cast(e[0].getElementType());
}

static Term expandLpNorm(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", -1, e[0].getRank());
  int64_t p = e.node.getInt("p", 2);
  if (!axis || (p != 1 && p != 2))
    return e.fail("'p' must be 1 or 2");
  Term x = e[0].widen();
  x = x * getSafeScale(x, *axis);
  Term norm = (p == 1 ? x.abs() : x * x).reduce(ReduceKind::Sum, *axis);
  norm = p == 1 ? norm : norm.sqrt();
  norm = norm.compare(Comparison::Equal, x.like(0)).select(x.like(1), norm);
  return (x / norm).cast(e[0].getElementType());
}

static Term expandLrn(Expansion &e) {
  int64_t size = e.node.getInt("size", 0);
  if (e[0].getRank() < 2 || size < 1 || size > 1024)
    return e.fail("it needs a channel axis, and a size from 1 to 1024");
  Term x = e[0].widen(), squares = (x * x).padAxis(1, (size - 1) / 2, size / 2);
  Extent channels = e[0].size(1);
  Term total = squares.take(1, 0, channels);
  for (int64_t tap : llvm::seq<int64_t>(1, size))
    total = total + squares.take(1, tap, channels);
  Term base = total * (e.node.getFloat("alpha", 1e-4f) / size) +
              e.node.getFloat("bias", 1);
  return (x /
          base.combine(BinaryKind::Pow, x.like(e.node.getFloat("beta", 0.75))))
      .cast(e[0].getElementType());
}

ArrayRef<ExpansionRule> onnxio::getReduceRules() {
  using E = Expansion;
  auto reduction = [](StringRef kind, Term (*expand)(E &)) {
    return ExpansionRule{kind, expand, 1, "axes keepdims noop_with_empty_axes",
                         "",   1};
  };
  static const ExpansionRule rules[] = {
      {"ArgMax", expandArg<false>, 1, "axis keepdims select_last_index"},
      {"ArgMin", expandArg<true>, 1, "axis keepdims select_last_index"},
      {"AveragePool", nullptr, 1, "", "1 to 3 spatial axes"},
      {"BatchNormalization", expandBatchNorm, 5,
       "epsilon is_test momentum spatial training_mode",
       "not in training mode"},
      {"CumProd", expandCumulative, 2, "exclusive reverse", "", 1},
      {"CumSum", expandCumulative, 2, "exclusive reverse", "", 1},
      {"GlobalAveragePool", nullptr},
      {"GlobalMaxPool",
       [](E &e) {
         return e[0].reduce(ReduceKind::Max, listAxes(2, e[0].getRank()));
       }},
      {"GroupNormalization", nullptr},
      {"Hardmax", expandHardmax, 1, "axis"},
      {"InstanceNormalization", nullptr},
      {"LRN", expandLrn, 1, "alpha beta bias size"},
      {"LayerNormalization", expandLayerNorm, 2, "axis epsilon stash_type"},
      {"LogSoftmax", nullptr},
      {"LpNormalization", expandLpNorm, 1, "axis p"},
      {"MatMul", nullptr},
      {"MeanVarianceNormalization", expandMeanVariance, 1, "axes epsilon"},
      {"RMSNormalization", expandRmsNorm, 2, "axis epsilon stash_type"},
      reduction("ReduceL1", withAnyAxes<sumMagnitudes>),
      reduction("ReduceL2", withAnyAxes<asFloat<length>>),
      reduction("ReduceLogSum", withAnyAxes<asFloat<logSum>>),
      reduction("ReduceLogSumExp", withAnyAxes<asFloat<logSumExp>>),
      reduction("ReduceMax", withAnyAxes<expandReduce<ReduceKind::Max>>),
      reduction("ReduceMean", withAnyAxes<expandReduceMean>),
      reduction("ReduceMin", withAnyAxes<expandReduce<ReduceKind::Min>>),
      reduction("ReduceProd", withAnyAxes<expandReduce<ReduceKind::Product>>),
      reduction("ReduceSum", withAnyAxes<expandReduce<ReduceKind::Sum>>),
      reduction("ReduceSumSquare", withAnyAxes<expandSumSquare>),
      {"Softmax", nullptr},
  };
  return rules;
}
