//===- TermSizes.cpp - Formulas with sizes that are known at run time -----===//

#include "Dialect/SizeAnalysis.h"
#include "Dialect/Term.h"
#include "Support/Text.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "nn/Interfaces/ConstantEvaluator.h"

using namespace mlir;
using namespace mlir::nn;

/// The name of a model's input, or its number.
static std::optional<std::string> describeInput(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = dyn_cast_if_present<FunctionOpInterface>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  if (!function || !argument.getOwner()->isEntryBlock())
    return std::nullopt;
  unsigned number = argument.getArgNumber();
  auto name = function.getArgAttrOfType<StringAttr>(number, "nn.name");
  return "input " + (name ? "'" + escapeText(name.getValue()) + "'"
                          : std::to_string(number));
}

std::string nn::describeTensor(Value tensor) {
  constexpr int maxSteps = 32;
  if (!tensor)
    return "an attribute";
  Value source = tensor;
  for (int step = 0; step < maxSteps; ++step) {
    Operation *op = source.getDefiningOp();
    if (!isa_and_present<IdentityOp, CastOp, ReshapeOp, TransposeOp, SliceOp,
                         SplitOp, BroadcastOp, GatherOp, ExtractOp,
                         DynamicReshapeOp, DynamicBroadcastOp, DynamicSliceOp>(
            op) &&
        !(isa_and_present<ConcatOp, FromElementsOp>(op) &&
          op->getNumOperands() == 1))
      break;
    source = op->getOperand(0);
  }
  if (std::optional<std::string> input = describeInput(source))
    return *input;
  auto name = tensor.getLoc()->findInstanceOf<NameLoc>();
  if (!name)
    return "a tensor without a name";
  bool isComputed =
      tensor.getDefiningOp() && !matchPattern(tensor, m_Constant());
  return (isComputed ? "the result of '" : "tensor '") +
         escapeText(name.getName()) + "'";
}

//===----------------------------------------------------------------------===//
// TermBuilder
//===----------------------------------------------------------------------===//

SizeAnalysis &TermBuilder::getAnalysis() {
  // Without a limit, each formula of a pass would walk the whole graph.
  constexpr int64_t nearbyOps = 128;
  if (!analysis)
    analysis = std::make_shared<SizeAnalysis>(nearbyOps);
  return *analysis;
}

Term TermBuilder::scalar(Extent size) {
  if (!size.isStatic())
    return size.term;
  return constant(Tensor::fromInts(
      RankedTensorType::get({}, builder.getI64Type()), *size.known));
}

/// Builds `OpT` from `operands` and then `sizes`.
template <typename OpT>
static Term makeSized(TermBuilder &terms, Type element, ArrayRef<Term> operands,
                      ArrayRef<Extent> sizes,
                      ArrayRef<NamedAttribute> settings = {}) {
  if (terms.isForTypes)
    return terms.failOnDynamicSize();
  SmallVector<Value> values;
  for (Term operand : operands)
    values.push_back(operand.getValue());
  for (Extent size : sizes)
    values.push_back(terms.scalar(size).getValue());
  if (llvm::is_contained(values, nullptr))
    return {};
  OperationState state(terms.builder.getLoc(), OpT::getOperationName(), values,
                       RankedTensorType::get({}, element), settings);
  return terms.finish(terms.builder.OpBuilder::create(state));
}

Term TermBuilder::iota(Extent size) {
  if (!size.isStatic())
    return makeSized<IotaOp>(*this, builder.getI64Type(), {}, size);
  int64_t count = size.getStatic();
  if (ShapedType::isDynamic(count))
    return failOnDynamicSize();
  if (isForTypes)
    return ints(0).broadcast(count);
  if (count > maxListSize)
    return fail("it needs a table of " + Twine(count) +
                " entries, but the limit is " + Twine(maxListSize));
  constexpr int64_t row = 64;
  if (count <= 16 * row)
    return ints(listAxes(0, count));
  // A stored table would escape the limit on constant evaluation.
  int64_t rows = llvm::divideCeil(count, row);
  return (iota(rows).reshape({rows, 1}) * row + iota(row))
      .reshape(rows * row)
      .slice(0, 0, count);
}

void TermBuilder::require(Condition condition, const Twine &message) {
  if (condition.is(false))
    reject(message);
  else if (condition.getTerm())
    AssertOp::create(builder, condition.getTerm().getValue(), message.str());
}

void TermBuilder::require(Term condition, const Twine &message) {
  if (!condition || isForTypes || llvm::is_contained(condition.getShape(), 0))
    return;
  if (evaluator) {
    if (Outcome<Tensor> truths = evaluator->evaluate(condition.getValue())) {
      bool holds = llvm::all_of(
          llvm::seq(truths->isSplat() ? 1 : truths->getNumElements()),
          [&](int64_t index) { return truths->getInt(index) != 0; });
      return require(Condition(holds || truths->getNumElements() == 0),
                     message);
    }
  }
  if (auto packed = condition.getValue().getDefiningOp<FromElementsOp>()) {
    for (Value element : packed.getElements())
      require(Condition(wrap(element)), message);
    return;
  }
  AssertOp::create(builder, condition.getValue(), message.str());
}

//===----------------------------------------------------------------------===//
// Term
//===----------------------------------------------------------------------===//

static bool areConstant(ArrayRef<Extent> sizes) {
  return llvm::all_of(sizes, [](Extent size) { return size.isStatic(); });
}

Extent Term::size(int64_t axis) const {
  if (!value)
    return Extent(Term());
  if (ShapedType::isStatic(getShape()[axis]))
    return getShape()[axis];
  return Extent(makeSized<SizeOp>(
      *owner, owner->builder.getI64Type(), *this, {},
      NamedAttribute("axis", owner->builder.getI64IntegerAttr(axis))));
}

Extents Term::sizes() const {
  return llvm::map_to_vector<5>(llvm::seq(getRank()),
                                [&](int64_t axis) { return size(axis); });
}

/// `shape` as `nn.reshape` takes it, if that can say it. The folds know that
/// op.
static std::optional<Ints> writeAsAttribute(ArrayRef<Extent> from,
                                            ArrayRef<Extent> to) {
  Ints shape;
  Extents rest(from), wanted;
  for (auto [axis, size] : llvm::enumerate(to)) {
    if (size.isStatic() && size.getStatic() <= 0)
      return std::nullopt;
    bool copies =
        !size.isStatic() && axis < from.size() && size.isSame(from[axis]);
    shape.push_back(copies ? 0 : size.isStatic() ? size.getStatic() : -1);
    if (copies)
      rest[axis] = 1;
    else
      wanted.push_back(size);
  }
  // Otherwise the result's type would not show all that is static.
  bool isOpen = !areConstant(rest);
  if (llvm::count(shape, -1) > isOpen ||
      !multiplyExtents(rest).isSame(multiplyExtents(wanted)))
    return std::nullopt;
  return shape;
}

Term Term::reshapeTo(ArrayRef<Extent> shape) const {
  if (!value || (isStatic() && areConstant(shape)))
    return reshape(getStaticSizes(shape));
  Extents own = sizes();
  if (getShape() == ArrayRef<int64_t>(getStaticSizes(shape)) &&
      llvm::equal(own, shape, std::mem_fn(&Extent::isSame)))
    return *this;
  if (std::optional<Ints> plain = writeAsAttribute(own, shape))
    return owner->finish(ReshapeOp::create(owner->builder, value.getType(),
                                           value, ArrayRef<int64_t>(*plain)));
  return makeSized<DynamicReshapeOp>(*owner, getElementType(), *this, shape);
}

Term Term::reshapeAxesTo(int64_t axis, int64_t count,
                         ArrayRef<Extent> parts) const {
  if (!value)
    return {};
  if (areConstant(parts) &&
      ShapedType::isStaticShape(getShape().slice(axis, count)))
    return reshapeAxes(axis, count, getStaticSizes(parts));
  Extents shape = sizes();
  shape.insert(shape.erase(shape.begin() + axis, shape.begin() + axis + count),
               parts.begin(), parts.end());
  return reshapeTo(shape);
}

Term Term::broadcastTo(ArrayRef<Extent> shape) const {
  if (!value)
    return {};
  // A size that this term has already needs no operand.
  Extents needed(shape);
  for (auto [wanted, axis] :
       llvm::zip(llvm::reverse(needed), llvm::reverse(llvm::seq(getRank()))))
    if (!wanted.isStatic() && wanted.isSame(size(axis)))
      wanted = 1;
  if (!areConstant(needed))
    return makeSized<DynamicBroadcastOp>(*owner, getElementType(), *this,
                                         needed);
  if (!areConstant(shape) && int64_t(shape.size()) <= getRank() &&
      llvm::all_of(needed, [](Extent size) { return size.is(1); }))
    return *this;
  return broadcast(getStaticSizes(needed));
}

Term Term::take(int64_t axis, Extent start, Extent count, Extent step) const {
  if (!value)
    return {};
  if (start.is(0) && step.is(1) && count.isSame(size(axis)))
    return *this;
  if (count.is(1) || count.is(0))
    step = 1;
  int64_t length = getShape()[axis];
  if (count.is(0))
    return slice(axis, 0, 0);
  // `nn.slice` would clamp what is out of range.
  Extent last = areConstant({start, count, step}) ? start + (count - 1) * step
                                                  : Extent(-1);
  if (!step.is(0) && last.getStatic() >= 0 && start.getStatic() >= 0 &&
      count.getStatic() > 0 && start.max(last).getStatic() < length) {
    int64_t end = last.getStatic() + (step.getStatic() > 0 ? 1 : -1);
    return slice(axis, start.getStatic(), end < 0 ? INT64_MIN : end,
                 step.getStatic());
  }
  return makeSized<DynamicSliceOp>(
      *owner, getElementType(), *this, {start, count, step},
      NamedAttribute("axis", owner->builder.getI64IntegerAttr(axis)));
}

Term Term::take(int64_t axis, Extent start, Extent count) const {
  return take(axis, start, count, 1);
}

Term Term::padBy(ArrayRef<Extent> pads, PadMode mode, Term fill) const {
  if (!value)
    return {};
  if (areConstant(pads) &&
      (!fill || mode != PadMode::Constant || owner->isForTypes))
    return pad(getStaticSizes(pads), mode);
  return makeSized<DynamicPadOp>(
      *owner, getElementType(), {*this, fill ? fill : like(0)}, pads,
      NamedAttribute("mode", owner->builder.getI32IntegerAttr(int32_t(mode))));
}

Term Term::checkIndices(Extent size) const {
  if (!value || owner->isForTypes)
    return *this;
  std::string message =
      "an index in " + describeTensor(value) + " is out of range";
  if (size.isStatic())
    message += " for an axis of " + std::to_string(size.getStatic());
  Outcome<Tensor> known = Refusal("it is not constant");
  if (owner->evaluator)
    known = owner->evaluator->evaluate(value);
  if (known) {
    for (int64_t i : llvm::seq(known->isSplat() ? 1 : known->getNumElements()))
      if (known->getNumElements() > 0 && size.isStatic() &&
          (known->getInt(i) < -size.getStatic() ||
           known->getInt(i) >= size.getStatic()))
        return owner->reject("index " + Twine(known->getInt(i)) + " in " +
                             describeTensor(value) +
                             " is out of range for an axis of " +
                             Twine(size.getStatic()));
    if (size.isStatic() || known->getNumElements() == 0)
      return *this;
    int64_t highest = 0;
    for (int64_t i : llvm::seq(known->isSplat() ? 1 : known->getNumElements()))
      highest = std::max({highest, known->getInt(i), ~known->getInt(i)});
    owner->require(size > highest, message);
    return *this;
  }
  Term index = cast(owner->builder.getI64Type());
  Term isBelow = index < owner->scalar(size);
  owner->require(isBelow.min(owner->scalar(Extent(0) - size)
                                 .compare(Comparison::LessOrEqual, index)),
                 message);
  return *this;
}

Term Term::gatherChecked(Term indices, int64_t axis) const {
  if (!value || owner->isForTypes)
    return gather(indices, axis);
  return gather(indices.checkIndices(size(axis)), axis);
}
