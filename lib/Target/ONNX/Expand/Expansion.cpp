//===- Expansion.cpp - The state of expanding one node --------------------===//

#include "Target/ONNX/Expand/Expansion.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

//===----------------------------------------------------------------------===//
// Expansion
//===----------------------------------------------------------------------===//

Term Expansion::fail(const Twine &why) {
  if (problem.empty())
    problem = why.str();
  return {*this, nullptr};
}

std::optional<Ints> Expansion::resolve(ArrayRef<int64_t> axes, int64_t rank) {
  std::optional<Ints> resolved = resolveAxes(axes, rank);
  if (!resolved)
    fail("an axis repeats, or is out of range for rank " + Twine(rank));
  return resolved;
}

std::optional<int64_t> Expansion::getAxis(StringRef name, int64_t otherwise,
                                          int64_t rank) {
  std::optional<Ints> axes = resolve(node.getInt(name, otherwise), rank);
  return axes ? std::optional(axes->front()) : std::nullopt;
}

std::vector<double> Expansion::getReals(StringRef name, size_t input) {
  if (auto values = dyn_cast_or_null<DenseF32ArrayAttr>(node.get(name)))
    return {values.asArrayRef().begin(), values.asArrayRef().end()};
  if (std::optional<Tensor> data = node.getConstant(input, constants))
    return data->toDoubles();
  if (node.getInput(input))
    fail("its input '" + name + "' is not constant");
  return {};
}

Ints Expansion::getList(StringRef name, size_t input) {
  std::optional<Ints> list = node.getList(name, input, constants);
  if (!list && node.hasList(name, input))
    fail("its input '" + name + "' is not a constant list of integers");
  return list.value_or(Ints());
}

int64_t Expansion::getNumber(StringRef name, size_t input, int64_t otherwise) {
  if (!node.getInput(input))
    return node.getInt(name, otherwise);
  Ints list = getList(name, input);
  if (list.size() == 1)
    return list[0];
  fail("its input '" + name + "' is not one number");
  return otherwise;
}

Tensor Expansion::evaluate(Term term) {
  if (!term)
    return {};
  Outcome<Tensor> data = constants.evaluate(term.getValue());
  return data ? *data : Tensor();
}

Term Expansion::constant(const Tensor &data) {
  tableBytes += data.getBytes().size();
  bool isSmall =
      data.isSplat() || data.getNumElements() <= Tensor::maxInlineElements;
  return {*this, ConstantOp::create(
                     builder, isSmall ? ElementsAttr(data.toDenseAttribute())
                                      : data.toResourceAttribute("table"))};
}

Term Expansion::ints(ArrayRef<int64_t> values) {
  return constant(Tensor::fromInts(
      RankedTensorType::get(values.size(), builder.getI64Type()), values));
}

Term Expansion::iota(int64_t count) {
  if (count > maxListSize)
    return fail("it needs a table of " + Twine(count) +
                " entries, but the limit is " + Twine(maxListSize));
  constexpr int64_t row = 64;
  if (count <= 16 * row)
    return ints(llvm::to_vector(llvm::seq(count)));
  // A stored table would escape the limit on constant evaluation.
  int64_t rows = llvm::divideCeil(count, row);
  return (iota(rows).reshape({rows, 1}) * row + iota(row))
      .reshape(rows * row)
      .slice(0, 0, count);
}

Term Expansion::finish(Operation *op) {
  ScopedDiagnosticHandler capture(op->getContext(), [&](Diagnostic &error) {
    fail("its inputs do not fit: " + error.str());
  });
  FailureOr<Shapes> shapes = inferResultShapes(op);
  if (failed(shapes))
    return {*this, nullptr};
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
    result.setType(RankedTensorType::get(shape, getElementTypeOrSelf(result)));
  return {*this, succeeded(verify(op)) ? op->getResult(0) : Value()};
}

//===----------------------------------------------------------------------===//
// Term
//===----------------------------------------------------------------------===//

ArrayRef<int64_t> Term::getShape() const {
  return value ? getRankedType(value).getShape() : ArrayRef<int64_t>();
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
  return expansion->finish(OpT::create(expansion->builder,
                                       RankedTensorType::get({}, element),
                                       unwrap(arguments)...));
}

Term Term::like(double number) const {
  if (!value)
    return {};
  return expansion->constant(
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
  return value
             ? make<CompareOp>(expansion->builder.getI1Type(), kind, *this, rhs)
             : Term();
}

Term Term::select(Term onTrue, Term onFalse) const {
  return make<SelectOp>(onTrue.getElementType(), *this, onTrue, onFalse);
}

Term Term::cast(Type element) const {
  return element == getElementType() ? *this : make<CastOp>(element, *this);
}

Term Term::widen() const {
  return !value || getElementType().isF64()
             ? *this
             : cast(expansion->builder.getF32Type());
}

Term Term::reshape(ArrayRef<int64_t> shape) const {
  if (getShape() == shape)
    return *this;
  if (llvm::is_contained(shape, 0) && llvm::is_contained(getShape(), 0))
    return like(0).broadcast(shape);
  return make<ReshapeOp>(getElementType(), *this, shape);
}

Term Term::along(int64_t axis, int64_t rank) const {
  Ints shape(rank - axis, 1);
  shape[0] = ShapedType::getNumElements(getShape());
  return reshape(shape);
}

Term Term::transpose(ArrayRef<int64_t> permutation) const {
  return make<TransposeOp>(getElementType(), *this, permutation);
}

Term Term::broadcast(ArrayRef<int64_t> shape) const {
  return getShape() == shape
             ? *this
             : make<BroadcastOp>(getElementType(), *this, shape);
}

Term Term::slice(int64_t axis, int64_t start, int64_t end, int64_t step) const {
  if (!value)
    return {};
  return make<SliceOp>(getElementType(), *this, ArrayRef(axis), ArrayRef(start),
                       ArrayRef(end),
                       expansion->builder.getDenseI64ArrayAttr(step));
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
      TopKOp::create(expansion->builder, value.getType(),
                     RankedTensorType::get({}, expansion->builder.getI64Type()),
                     value, axis, k, smallest);
  Term values = expansion->finish(op);
  return {values, values ? Term(*expansion, op.getIndices()) : Term()};
}
