//===- ShapeArithmetic.cpp - Follows short tensors element by element -----===//
//
// Exporters compute shapes with the operators that they have for data:
//
//   %shape = nn.from_elements %batch, %c80, %length
//   %last = nn.slice %shape axes = [0] starts = [1] ends = [3]
//   %half = nn.div %last, %c2
//
// becomes
//
//   %0 = nn.div %length, %c2
//   %half = nn.from_elements %c40, %0
//
// So the sizes that are constant stay so, and the others are scalars.
//
//===----------------------------------------------------------------------===//

#include "Dialect/SizeAnalysis.h"
#include "Dialect/Term.h"
#include "mlir/IR/Matchers.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

/// Whether `value` could be a shape, a part of one, or a list of pads.
static bool isShort(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape() &&
         llvm::product_of(type.getShape(), 1.0) <= 2 * maxRank;
}

static bool onlyMovesElements(Operation *op) {
  return isa<IdentityOp, ReshapeOp, TransposeOp, BroadcastOp, SliceOp, SplitOp,
             ConcatOp, GatherOp>(op);
}

/// The null tensor unless `value` is constant.
static Tensor findConstant(TermBuilder &terms, Value value) {
  Attribute attribute;
  Outcome<Tensor> data = Tensor();
  if (matchPattern(value, m_Constant(&attribute)))
    data = Tensor::fromAttribute(attribute);
  else if (terms.evaluator)
    data = terms.evaluator->evaluate(value);
  return data ? *data : Tensor();
}

static void copyElement(const Tensor &from, int64_t source, Tensor &to,
                        int64_t target) {
  if (isa<FloatType>(from.getElementType()))
    to.setDouble(target, from.getDouble(source));
  else
    to.setInt(target, from.getInt(source));
}

namespace {
using Elements = SmallVector<Value>;

/// Finds the scalars of one tensor.
class ElementFinder {
public:
  explicit ElementFinder(TermBuilder &terms)
      : terms(terms), analysis(terms.getAnalysis()) {}

  /// `tensor` is short.
  Elements find(Value tensor, int depth = 0);
  bool isFromSizes(Value tensor);
  /// Whether `op` can be computed from the scalars of its operands.
  bool canFollow(Operation *op);

private:
  Elements split(const Tensor &data);
  Elements read(Value tensor);
  Elements move(OpResult result, int depth);
  Elements map(Operation *op, int depth);
  Elements reduce(ReduceOp op, int depth);
  Value simplify(Value scalar);

  TermBuilder &terms;
  SizeAnalysis &analysis;
  DenseMap<Value, Elements> found;
};
} // namespace

bool ElementFinder::isFromSizes(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  return tensor.getDefiningOp<FromElementsOp>() ||
         (type && type.getRank() == 0 &&
          analysis.getScalar(tensor).isFromSizes);
}

bool ElementFinder::canFollow(Operation *op) {
  if (!op || !llvm::all_of(op->getOperands(), isShort) ||
      !llvm::all_of(op->getResults(), isShort))
    return false;
  if (auto gather = dyn_cast<GatherOp>(op);
      gather && !findConstant(terms, gather.getIndices()))
    return false;
  if (auto reduction = dyn_cast<ReduceOp>(op))
    return reduction.getType().getNumElements() == 1 &&
           reduction.getInput().getType().getNumElements() > 0 &&
           reduction.getType().getElementType().isSignlessInteger();
  return isScalarArithmetic(op) ||
         (onlyMovesElements(op) && isa<EvaluableOpInterface>(op));
}

Elements ElementFinder::split(const Tensor &data) {
  Elements elements;
  for (int64_t index : llvm::seq(data.getNumElements())) {
    Tensor scalar =
        Tensor::allocate(RankedTensorType::get({}, data.getElementType()));
    copyElement(data, index, scalar, 0);
    elements.push_back(terms.constant(scalar).getValue());
  }
  return elements;
}

Elements ElementFinder::read(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  Elements elements;
  for (int64_t index : llvm::seq(type.getNumElements()))
    elements.push_back(ExtractOp::create(
        terms.builder, RankedTensorType::get({}, type.getElementType()), tensor,
        index));
  return elements;
}

/// Evaluates the op on the numbers of its operands' elements.
Elements ElementFinder::move(OpResult result, int depth) {
  Operation *op = result.getOwner();
  Elements all;
  SmallVector<Tensor> inputs;
  for (Value operand : op->getOperands().drop_back(isa<GatherOp>(op))) {
    int64_t first = all.size();
    all.append(find(operand, depth + 1));
    inputs.push_back(Tensor::fromInts(cast<RankedTensorType>(operand.getType())
                                          .clone(terms.builder.getI64Type()),
                                      listAxes(first, all.size())));
  }
  if (auto gather = dyn_cast<GatherOp>(op))
    inputs.push_back(findConstant(terms, gather.getIndices()));
  Outcome<SmallVector<Tensor>> moved =
      cast<EvaluableOpInterface>(op).evaluate(inputs, maxElements);
  if (!moved)
    return read(result);
  Elements elements;
  for (int64_t number : (*moved)[result.getResultNumber()].toInts())
    elements.push_back(all[number]);
  return elements;
}

/// A constant or an earlier value in the place of `scalar`, if there is one.
Value ElementFinder::simplify(Value scalar) {
  if (Tensor data = findConstant(terms, scalar))
    return split(data)[0];
  auto type = cast<RankedTensorType>(scalar.getType());
  Polynomial value = analysis.getScalar(scalar).value;
  if (std::optional<int64_t> number = value.getConstant())
    return terms.constant(Tensor::fromInts(type, *number)).getValue();
  if (auto select = scalar.getDefiningOp<SelectOp>())
    if (Tensor truth = findConstant(terms, select.getCondition()))
      return truth.getInt(0) ? select.getOnTrue() : select.getOnFalse();
  // A size that went to i32 and back.
  auto outer = scalar.getDefiningOp<CastOp>();
  auto inner = outer ? outer.getInput().getDefiningOp<CastOp>() : nullptr;
  if (inner && inner.getInput().getType() == type &&
      analysis.getScalar(inner.getInput()).value == value)
    return inner.getInput();
  return scalar;
}

/// The element of `operand` that broadcasts to element `index` of `shape`.
static int64_t locateBroadcast(int64_t index, ArrayRef<int64_t> shape,
                               Value operand) {
  int64_t place = 0, stride = 1;
  for (auto [size, own] : llvm::zip(
           llvm::reverse(shape),
           llvm::reverse(cast<ShapedType>(operand.getType()).getShape()))) {
    place += index % size % own * stride;
    stride *= own;
    index /= size;
  }
  return place;
}

Elements ElementFinder::map(Operation *op, int depth) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value x) { return find(x, depth + 1); });
  Elements elements;
  for (int64_t index : llvm::seq(type.getNumElements())) {
    Elements inputs;
    for (auto [operand, own] : llvm::zip_equal(op->getOperands(), operands))
      inputs.push_back(own[locateBroadcast(index, type.getShape(), operand)]);
    Operation *scalar = op;
    if (!llvm::equal(inputs, op->getOperands()) || type.getRank() > 0) {
      scalar = terms.builder.clone(*op);
      scalar->setOperands(inputs);
      scalar->setDiscardableAttrs(ArrayRef<NamedAttribute>());
      scalar->getResult(0).setType(
          RankedTensorType::get({}, type.getElementType()));
    }
    elements.push_back(simplify(scalar->getResult(0)));
  }
  return elements;
}

Elements ElementFinder::reduce(ReduceOp op, int depth) {
  Elements elements = find(op.getInput(), depth + 1);
  Term total = terms.wrap(elements[0]);
  for (Value element : llvm::drop_begin(elements)) {
    Term next = terms.wrap(element);
    total = op.getKind() == ReduceKind::Sum       ? total + next
            : op.getKind() == ReduceKind::Product ? total * next
            : op.getKind() == ReduceKind::Min     ? total.min(next)
                                                  : total.max(next);
  }
  return total ? Elements{simplify(total.getValue())} : read(op);
}

Elements ElementFinder::find(Value tensor, int depth) {
  constexpr int maxDepth = 24;
  if (auto known = found.find(tensor); known != found.end())
    return known->second;
  auto type = cast<RankedTensorType>(tensor.getType());
  Operation *op = tensor.getDefiningOp();
  if (type.getNumElements() == 0)
    return {};
  if (auto packed = dyn_cast_if_present<FromElementsOp>(op))
    return packed.getElements();
  if (type.getRank() == 0 && matchPattern(tensor, m_Constant()))
    return {tensor};

  Elements elements;
  // Arithmetic on floats is left to kernels, unless it is about sizes.
  auto isOnData = [&] {
    return isa<FloatType>(type.getElementType()) && !onlyMovesElements(op) &&
           llvm::none_of(op->getOperands(),
                         [&](Value x) { return isFromSizes(x); });
  };
  if (Tensor data = findConstant(terms, tensor))
    elements = split(data);
  else if (isFromSizes(tensor))
    elements = {simplify(tensor)};
  else if (depth > maxDepth || !canFollow(op) || isOnData())
    elements = read(tensor);
  else if (auto reduction = dyn_cast<ReduceOp>(op))
    elements = reduce(reduction, depth);
  else if (onlyMovesElements(op))
    elements = move(cast<OpResult>(tensor), depth);
  else
    elements = map(op, depth);
  return found[tensor] = elements;
}

SmallVector<Term> TermBuilder::getElements(Term tensor) {
  if (!tensor)
    return {};
  Value value = tensor.getValue();
  if (!isShort(value))
    fail("the length of " + describeTensor(value) +
         " is dynamic, or too large for a list of sizes");
  else if (isForTypes && !findConstant(*this, value))
    failOnDynamicSize();
  else
    return llvm::map_to_vector(ElementFinder(*this).find(value),
                               [&](Value scalar) { return wrap(scalar); });
  return {};
}

/// A tensor of `type` that holds `elements`.
static Term pack(TermBuilder &terms, RankedTensorType type,
                 ArrayRef<Value> elements) {
  if (type.getRank() == 0)
    return terms.wrap(elements[0]);
  Tensor all = Tensor::allocate(type);
  for (auto [index, element] : llvm::enumerate(elements)) {
    Tensor data = findConstant(terms, element);
    if (!data)
      return terms.wrap(FromElementsOp::create(terms.builder, type, elements));
    copyElement(data, 0, all, index);
  }
  return terms.constant(all);
}

Term TermBuilder::list(ArrayRef<Extent> sizes) {
  if (llvm::all_of(sizes, [](Extent size) { return size.isStatic(); }))
    return ints(getStaticSizes(sizes));
  Elements elements = llvm::map_to_vector(
      sizes, [&](Extent size) { return scalar(size).getValue(); });
  if (llvm::is_contained(elements, nullptr))
    return {};
  return pack(*this, RankedTensorType::get(sizes.size(), builder.getI64Type()),
              elements);
}

Term TermBuilder::followSizes(Term tensor) {
  if (!tensor || isForTypes || !isShort(tensor.getValue()))
    return tensor;
  Operation *op = tensor.getValue().getDefiningOp();
  ElementFinder finder(*this);
  auto isFromSizes = [&](Value operand) { return finder.isFromSizes(operand); };
  if (!op || !llvm::all_of(op->getOperands(), isShort) ||
      llvm::none_of(op->getOperands(), isFromSizes) || !finder.canFollow(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return isFromSizes(operand) || findConstant(*this, operand);
      }))
    return tensor;
  return pack(*this, cast<RankedTensorType>(tensor.getValue().getType()),
              finder.find(tensor.getValue()));
}
