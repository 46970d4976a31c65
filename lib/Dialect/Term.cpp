//===- Term.cpp - Writes nn ops as formulas -------------------------------===//

#include "Dialect/Term.h"

#include "Dialect/ShapeRules.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::nn;

DiagnosticCapture::DiagnosticCapture(MLIRContext *context, std::string &message)
    : ScopedDiagnosticHandler(context) {
  setHandler([&message, thread = llvm::get_threadid()](Diagnostic &error) {
    // Passes on other threads report through the same handlers.
    if (llvm::get_threadid() != thread)
      return failure();
    message = error.str();
    return success();
  });
}

void TableBudget::charge(TermBuilder &terms) {
  // Small tables cost about as much as their ops do.
  constexpr int64_t smallTable = 1 << 20;
  if (terms.tableBytes > smallTable)
    bytes += terms.tableBytes;
  if (isExhausted())
    terms.fail("the index tables of all nodes are past the limit of 256 MiB");
}

//===----------------------------------------------------------------------===//
// TermBuilder
//===----------------------------------------------------------------------===//

Term TermBuilder::fail(const Twine &why) {
  if (problem.empty())
    problem = why.str();
  return wrap(nullptr);
}

Term TermBuilder::constant(const Tensor &data) {
  tableBytes += data.getBytes().size();
  bool isSmall =
      data.isSplat() || data.getNumElements() <= Tensor::maxInlineElements;
  return {*this, ConstantOp::create(
                     builder, isSmall ? ElementsAttr(data.toDenseAttribute())
                                      : data.toResourceAttribute("table"))};
}

Term TermBuilder::ints(ArrayRef<int64_t> values) {
  return constant(Tensor::fromInts(
      RankedTensorType::get(values.size(), builder.getI64Type()), values));
}

Term TermBuilder::finish(Operation *op) {
  std::string message;
  DiagnosticCapture capture(op->getContext(), message);
  FailureOr<Shapes> shapes = inferResultShapes(op);
  if (succeeded(shapes))
    for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
      result.setType(
          RankedTensorType::get(shape, getElementTypeOrSelf(result)));
  if (failed(shapes) || failed(verify(op)))
    return reject("its inputs do not fit: " + message);
  return followSizes(wrap(op->getResult(0)));
}

//===----------------------------------------------------------------------===//
// Term
//===----------------------------------------------------------------------===//

ArrayRef<int64_t> Term::getShape() const {
  return value ? llvm::cast<ShapedType>(value.getType()).getShape()
               : ArrayRef<int64_t>();
}

Type Term::getElementType() const {
  return value ? getElementTypeOrSelf(value) : Type();
}

template <typename T>
static auto unwrap(T argument) {
  if constexpr (std::is_same_v<T, Term>)
    return argument.getValue();
  else
    return argument;
}

template <typename T>
static bool isNull(T argument) {
  if constexpr (std::is_same_v<T, Term>)
    return !argument;
  return false;
}

template <typename OpT, typename... Arguments>
Term Term::make(Type element, Arguments... arguments) const {
  if (!value || !element || (isNull(arguments) || ...))
    return {};
  return owner->finish(OpT::create(owner->builder,
                                   RankedTensorType::get({}, element),
                                   unwrap(arguments)...));
}

Term Term::like(double number) const {
  if (!value)
    return {};
  return owner->constant(
      Tensor::fromDoubles(RankedTensorType::get({}, getElementType()), number));
}

Term Term::operator+(Term rhs) const {
  return make<AddOp>(getElementType(), *this, rhs);
}

Term Term::operator-(Term rhs) const {
  return make<SubOp>(getElementType(), *this, rhs);
}

Term Term::operator*(Term rhs) const {
  return make<MulOp>(getElementType(), *this, rhs);
}

Term Term::operator/(Term rhs) const {
  return make<DivOp>(getElementType(), *this, rhs);
}

Term Term::operator-() const { return make<NegOp>(getElementType(), *this); }

Term Term::sqrt() const { return make<SqrtOp>(getElementType(), *this); }

Term Term::tanh() const { return make<TanhOp>(getElementType(), *this); }

Term Term::abs() const {
  return isFloat() ? apply(UnaryKind::Abs) : (*this < 0).select(-*this, *this);
}

Term Term::apply(UnaryKind kind) const {
  return make<ApplyOp>(getElementType(), kind, *this);
}

Term Term::combine(BinaryKind kind, Term rhs) const {
  return make<CombineOp>(getElementType(), kind, *this, rhs);
}

Term Term::compare(Comparison kind, Term rhs) const {
  return value ? make<CompareOp>(owner->builder.getI1Type(), kind, *this, rhs)
               : Term();
}

Term Term::select(Term onTrue, Term onFalse) const {
  return make<SelectOp>(onTrue.getElementType(), *this, onTrue, onFalse);
}

Term Term::cast(Type element) const {
  return element == getElementType() ? *this : make<CastOp>(element, *this);
}

Term Term::widen() const {
  return !value || getElementType().isF64() ? *this
                                            : cast(owner->builder.getF32Type());
}

Term Term::reshape(ArrayRef<int64_t> shape) const {
  if (value && ShapedType::isDynamicShape(shape))
    return owner->failOnDynamicSize();
  if (!value || getShape() == shape)
    return *this;
  if (llvm::is_contained(shape, 0) && llvm::is_contained(getShape(), 0))
    return like(0).broadcast(shape);
  // One reshape does the work of two, unless the first is the model's own.
  if (owner->reshapes.contains(value) && !llvm::is_contained(shape, 0))
    return owner->wrap(value.getDefiningOp()->getOperand(0)).reshape(shape);
  Term result = make<ReshapeOp>(getElementType(), *this, shape);
  if (result && result.value.getDefiningOp<ReshapeOp>() &&
      result.value.getDefiningOp()->getOperand(0) == value)
    owner->reshapes.insert(result.value);
  return result;
}

/// The permutation that takes `count` axes from `from` on to position `to`.
static Ints moveAxes(int64_t rank, int64_t from, int64_t count, int64_t to) {
  Ints order = listAxes(0, rank), moved = listAxes(from, from + count);
  order.erase(order.begin() + from, order.begin() + from + count);
  order.insert(order.begin() + to, moved.begin(), moved.end());
  return order;
}

Term Term::reshapeAxes(int64_t axis, int64_t count,
                       ArrayRef<int64_t> sizes) const {
  if (!value || getShape().slice(axis, count) == sizes)
    return *this;
  Ints shape(getShape().take_front(axis));
  ArrayRef<int64_t> trailing = getShape().drop_front(axis + count);
  shape.append(sizes.begin(), sizes.end());
  shape.append(trailing.begin(), trailing.end());
  if (ShapedType::isStaticShape(shape))
    return reshape(shape);
  if (!owner->isForTypes && llvm::count(sizes, ShapedType::kDynamic) <= 1) {
    Extents all = this->sizes(), parts(sizes);
    auto *first = all.begin() + axis;
    if (const auto *open = llvm::find(sizes, ShapedType::kDynamic);
        open != sizes.end()) {
      Extent &part = parts[open - sizes.begin()];
      part = 1;
      part = multiplyExtents(ArrayRef(first, count)) / multiplyExtents(parts);
    }
    all.insert(all.erase(first, first + count), parts.begin(), parts.end());
    return reshapeTo(all);
  }
  // `nn.reshape` can only copy a dynamic size that stays in its position.
  if (ShapedType::isDynamicShape(trailing)) {
    int64_t last = axis + trailing.size();
    return transpose(moveAxes(getRank(), axis, count, last))
        .reshapeAxes(last, count, sizes)
        .transpose(moveAxes(shape.size(), last, sizes.size(), axis));
  }
  if (llvm::is_contained(ArrayRef(shape).drop_front(axis), 0) ||
      llvm::count(sizes, ShapedType::kDynamic) > 1)
    return owner->failOnDynamicSize();
  std::fill_n(shape.begin(), axis, 0);
  llvm::replace(shape, ShapedType::kDynamic, int64_t(-1));
  return make<ReshapeOp>(getElementType(), *this, ArrayRef(shape));
}

Term Term::mergeAxes(int64_t axis, int64_t count) const {
  if (!value)
    return {};
  return reshapeAxes(axis, count, multiplySizes(getShape().slice(axis, count)));
}

Term Term::squeeze(ArrayRef<int64_t> axes) const {
  Term result = *this;
  for (int64_t axis : llvm::reverse(llvm::seq(getRank())))
    if (llvm::is_contained(axes, axis))
      result = result.reshapeAxes(axis, 1, {});
  return result;
}

Term Term::repeat(int64_t axis, int64_t count) const {
  if (!value || count == 1)
    return *this;
  Ints shape(getRank() + 1, 1);
  shape[axis + 1] = count;
  return reshapeAxes(axis + 1, 0, 1).broadcast(shape).mergeAxes(axis, 2);
}

Term Term::allTrue() const {
  if (!value)
    return {};
  if (isStatic())
    return like(1).cast(owner->builder.getI1Type()).broadcast(getShape());
  if (!owner->isForTypes)
    return like(1).cast(owner->builder.getI1Type()).broadcastTo(sizes());
  Term allFalse = *this < *this;
  return allFalse.compare(Comparison::Equal, allFalse);
}

Term Term::along(int64_t axis, int64_t rank) const {
  Ints shape(rank - axis, 1);
  shape[0] = multiplySizes(getShape());
  return reshapeAxes(0, getRank(), shape);
}

Term Term::transpose(ArrayRef<int64_t> permutation) const {
  return make<TransposeOp>(getElementType(), *this, permutation);
}

Term Term::broadcast(ArrayRef<int64_t> shape) const {
  if (value && ShapedType::isDynamicShape(shape))
    return owner->failOnDynamicSize();
  return getShape() == shape
             ? *this
             : make<BroadcastOp>(getElementType(), *this, shape);
}

Term Term::slice(int64_t axis, int64_t start, int64_t end, int64_t step) const {
  if (!value)
    return {};
  return make<SliceOp>(getElementType(), *this, ArrayRef(axis), ArrayRef(start),
                       ArrayRef(end),
                       owner->builder.getDenseI64ArrayAttr(step));
}

Term Term::pad(ArrayRef<int64_t> pads, PadMode mode, double number) const {
  return make<PadOp>(getElementType(), *this, pads, mode, number);
}

Term Term::padAxis(int64_t axis, int64_t before, int64_t after) const {
  if (!value)
    return {};
  Ints pads(2 * getRank());
  pads[axis] = before;
  pads[axis + getRank()] = after;
  return pad(pads);
}

Term Term::concat(Term rhs, int64_t axis) const {
  SmallVector<Value> parts{value, rhs.value};
  return rhs ? make<ConcatOp>(getElementType(), ValueRange(parts), axis)
             : Term();
}

Term Term::gather(Term indices, int64_t axis) const {
  return make<GatherOp>(getElementType(), *this, indices, axis);
}

Term Term::reduce(ReduceKind kind, ArrayRef<int64_t> axes,
                  bool keepDims) const {
  return make<ReduceOp>(getElementType(), kind, *this, axes, keepDims);
}

Term Term::mean(ArrayRef<int64_t> axes, bool keepDims) const {
  return make<MeanOp>(getElementType(), *this, axes, keepDims);
}

std::pair<Term, Term> Term::topK(int64_t axis, int64_t k, bool smallest) const {
  if (!value)
    return {};
  auto op =
      TopKOp::create(owner->builder, value.getType(),
                     RankedTensorType::get({}, owner->builder.getI64Type()),
                     value, axis, k, smallest);
  Term values = owner->finish(op);
  return {values, values ? Term(*owner, op.getIndices()) : Term()};
}
