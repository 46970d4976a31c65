//===- ExpandShapes.cpp - Expands operators that give or take a shape -----===//

#include "Conversion/ONNXToNN/RunTimeLists.h"
#include "Dialect/SizeAnalysis.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static Term expandShape(Expansion &e) {
  Ints axes = listAxes(0, e[0].getRank());
  return e.list(llvm::map_to_vector(sliceForShapeNode(e.node, axes),
                                    [&](int64_t i) { return e[0].size(i); }));
}

static Term expandSize(Expansion &e) {
  Extent count = multiplyExtents(e[0].sizes());
  return count.isStatic() ? e.list(count).reshape({}) : e.scalar(count);
}

/// Broadcasts `x` against the shape in an input.
static Term broadcastToInput(Expansion &e, Term x, StringRef name,
                             size_t input) {
  Extents shape = e.getExtents(name, input);
  requireShape(e, shape, input);
  return x.broadcastTo(shape);
}

static Term expandConstantOfShape(Expansion &e) {
  Outcome<Tensor> value = Tensor::fromDoubles(
      RankedTensorType::get({}, e.builder.getF32Type()), 0.0);
  if (Attribute given = e.node.get("value"))
    value = Tensor::fromAttribute(given);
  if (!value || value->getNumElements() != 1)
    return e.fail("'value' is not one number of a supported type");
  return broadcastToInput(e, e.constant(value->reshape({})), "input", 0);
}

//===----------------------------------------------------------------------===//
// Range
//===----------------------------------------------------------------------===//

/// The length of a range of integers, which an f64 may not tell apart.
static uint64_t countSteps(int64_t start, int64_t limit, int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start)
    return 0;
  return llvm::divideCeil(delta > 0 ? uint64_t(limit) - start
                                    : uint64_t(start) - limit,
                          llvm::AbsoluteValue(delta));
}

static Term listConstantSteps(Expansion &e) {
  std::vector<double> start = e.getReals("start", 0),
                      limit = e.getReals("limit", 1),
                      delta = e.getReals("delta", 2);
  if (start.size() != 1 || limit.size() != 1 || delta.size() != 1 ||
      delta[0] == 0)
    return e.fail("it needs three scalars, and a step other than 0");
  double count = std::ceil((limit[0] - start[0]) / delta[0]);
  if (!e[0].isFloat())
    count = double(countSteps(e.getNumber("start", 0, 0),
                              e.getNumber("limit", 1, 0),
                              e.getNumber("delta", 2, 1)));
  if (std::isnan(count))
    return e.fail("its length is not a number");
  // Runtimes count in f32, in f64 or in integers.
  bool isAgreed =
      std::max(std::abs(start[0]), std::abs(limit[0])) < 0x1p52 &&
      count == std::ceil((float(limit[0]) - float(start[0])) / float(delta[0]));
  if (e.isForTypes && !isAgreed)
    return e.failOnDisputedShape();
  return e.iota(count > 0 ? int64_t(std::min(count, 0x1p62)) : 0);
}

static Term listComputedSteps(Expansion &e) {
  SmallVector<Term> scalars;
  for (size_t input : {0, 1, 2}) {
    llvm::append_range(scalars, e.getElements(e[input]));
    if (scalars.size() != input + 1)
      return e.fail("it needs three scalars");
  }
  Extent count;
  std::string message = "the step in " + e.describe(2) + " is 0";
  if (e[0].isFloat()) {
    Type wide = e.builder.getF64Type();
    Term step = scalars[2].cast(wide);
    e.require(Condition(step.compare(Comparison::NotEqual, step.like(0))),
              message);
    count = Extent(((scalars[1].widen() - scalars[0].widen()).cast(wide) / step)
                       .apply(UnaryKind::Ceil));
  } else {
    Extent start(scalars[0]), limit(scalars[1]), step(scalars[2]);
    e.require(!step.equals(0), message);
    Condition falls = step < 0;
    Extent span = falls.select(start - limit, limit - start);
    step = falls.select(Extent(0) - step, step);
    // Unlike a sum with the step, this cannot overflow.
    count = span / step + (span % step > 0).select(1, 0);
  }
  count = count.max(0);
  if (!count.isStatic())
    e.require(count <= maxElements,
              "the range up to " + e.describe(1) + " is too long");
  return e.iota(count);
}

static Term expandRange(Expansion &e) {
  auto isConstant = [&](size_t input) {
    return e.node.getConstant(input, e.constants).has_value();
  };
  bool isKnown = isConstant(0) && isConstant(1) && isConstant(2);
  Term steps = isKnown ? listConstantSteps(e) : listComputedSteps(e);
  // Short floats could not even count the steps.
  Term first = e[0].isFloat() ? e[0].widen() : e[0];
  Type type = first.getElementType();
  return (steps.cast(type) * e[2].reshape({}).cast(type) + first.reshape({}))
      .cast(e[0].getElementType());
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

/// What `nn.reshape` lacks on static shapes: tensors without elements.
static Term reshapeEmpty(Expansion &e, Ints shape) {
  if (!llvm::is_contained(e[0].getShape(), 0))
    return e.fail("its result is empty, but its input is not");
  bool copiesZeros = !e.node.getInt("allowzero", 0);
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size == 0 && copiesZeros && int64_t(axis) < e[0].getRank())
      size = e[0].getShape()[axis];
  if (!llvm::is_contained(shape, 0) && llvm::count(shape, -1) == 1)
    *llvm::find(shape, -1) = 0;
  return e[0].reshape(shape);
}

/// What a -1 beside `given` stands for. Equal sizes cancel, so that it is
/// static wherever it can be.
static Extent findOpenSize(Extents input, Extents given) {
  for (Extent &size : given) {
    auto *same = llvm::find_if(
        input, [&](Extent own) { return !own.isStatic() && own.isSame(size); });
    if (same != input.end())
      *same = size = 1;
  }
  Extent whole = multiplyExtents(input), part = multiplyExtents(given);
  std::optional<int64_t> ratio = whole.getRatio(part);
  return ratio ? Extent(*ratio) : whole / part;
}

/// Whether a model may mean a 0 or a -1 by `entry`. What it computes from the
/// sizes of tensors is meant as a size.
static bool mayBeCode(Expansion &e, Extent entry) {
  Term scalar = entry.isStatic() ? Term() : e.scalar(entry);
  return scalar && e.getAnalysis().getScalar(scalar.getValue()).isArbitrary;
}

static Term expandReshape(Expansion &e) {
  Extents shape = e.getExtents("shape", 1);
  if (e[0].isStatic() && areStatic(shape))
    return reshapeEmpty(e, getStaticSizes(shape));
  Extents input = e[0].sizes(), given;
  bool copiesZeros = !e.node.getInt("allowzero", 0);
  bool hasOpen = llvm::any_of(shape, [](Extent size) { return size.is(-1); });
  SmallVector<Condition> isOpen;
  Extent openCount = 0;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    bool isCode = size.isStatic() || mayBeCode(e, size);
    isOpen.push_back(isCode && (size.isStatic() || !hasOpen)
                         ? size.equals(-1)
                         : Condition(false));
    openCount = openCount + isOpen.back().select(1, 0);
    if (copiesZeros && axis < input.size() && isCode)
      size = size.equals(0).select(input[axis], size);
    else if (copiesZeros && axis < input.size() && !size.isSame(input[axis]))
      e.require((!size.equals(0)) | input[axis].equals(0),
                "a size in " + e.describe(1) + " is 0, but axis " +
                    Twine(axis) + " of " + e.describe(0) + " is not empty");
    given.push_back(isOpen.back().select(1, size));
  }
  e.require(openCount <= 1, e.describe(1) + " has more than one -1");
  requireShape(e, given, 1);
  if (!openCount.is(0)) {
    Extent open = findOpenSize(input, given);
    for (auto [size, condition] : llvm::zip_equal(given, isOpen))
      size = condition.select(open, size);
  }
  return e.hasFailed() ? Term() : e[0].reshapeTo(given);
}

// The next three see an empty tensor, or one with several dynamic sizes.

static Term expandFlatten(Expansion &e) {
  int64_t rank = e[0].getRank();
  int64_t axis = resolveAxis(e.node.getInt("axis", 1), rank).value_or(rank);
  return e[0].mergeAxes(axis, rank - axis).mergeAxes(0, axis);
}

static Term expandSqueeze(Expansion &e) {
  Extents given = e.getExtents("axes", 1);
  if (e.node.hasList("axes", 1) && given.empty())
    return e.fail("runtimes disagree on an empty list of axes");
  if (!areStatic(given)) {
    AxisSet axes(e, given, e[0].getRank(), 1);
    Extents sizes = e[0].sizes();
    Condition areOnes(true);
    for (auto [axis, size] : llvm::enumerate(sizes))
      areOnes = areOnes & ((!axes.contains(axis)) | size.equals(1));
    e.require(areOnes, e.describe(1) + " names an axis whose size is not 1");
    return e[0].reshapeTo(axes.remove(sizes));
  }
  if (given.empty() && !e[0].isStatic())
    return e.fail("the rank of its result depends on dynamic sizes");
  Ints axes = getStaticSizes(given);
  if (axes.empty())
    for (auto [axis, size] : llvm::enumerate(e[0].getShape()))
      if (size == 1)
        axes.push_back(axis);
  return e[0].squeeze(e.resolve(axes, e[0].getRank()).value_or(Ints()));
}

static Term expandUnsqueeze(Expansion &e) {
  Extents given = e.getExtents("axes", 1);
  if (int64_t(given.size()) > maxRank)
    return e.fail("its result's rank is past the limit");
  int64_t rank = e[0].getRank() + given.size();
  if (!areStatic(given))
    return e[0].reshapeTo(AxisSet(e, given, rank, 1).insertOnes(e[0].sizes()));
  Ints axes = e.resolve(getStaticSizes(given), rank).value_or(Ints());
  llvm::sort(axes);
  Term x = e[0];
  for (int64_t axis : axes)
    x = x.reshapeAxes(axis, 0, 1);
  return x;
}

ArrayRef<ExpansionRule> onnxio::getShapeRules() {
  static const ExpansionRule rules[] = {
      {"ConstantOfShape", expandConstantOfShape, 1, "value", "", 0},
      {"Expand",
       [](Expansion &e) { return broadcastToInput(e, e[0], "shape", 1); }, 2,
       "", "", 1},
      {"Flatten", expandFlatten, 1, "axis"},
      {"Range", expandRange, 3, "stash_type", "", 0},
      {"Reshape", expandReshape, 2, "allowzero", "", 1},
      {"Shape", expandShape, 1, "start end"},
      {"Size", expandSize},
      {"Squeeze", expandSqueeze, 1, "axes", "with axes, or a static shape", 1},
      {"Unsqueeze", expandUnsqueeze, 1, "axes", "", 1},
  };
  return rules;
}
