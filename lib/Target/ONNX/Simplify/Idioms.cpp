//===- Idioms.cpp - Finds norms and activations that are spelled out ------===//

#include "Target/ONNX/Simplify/Idioms.h"

#include "Support/Shapes.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace mlir::nn::onnxio {

/// `op` as an `OpT` without a fused activation.
template <typename OpT>
static OpT asPlain(Operation *op) {
  auto typed = dyn_cast_or_null<OpT>(op);
  return typed && typed.getActivation() == Activation::None ? typed : nullptr;
}

static Operation *getOnlyReader(Operation *op) {
  return op->hasOneUse() && op->user_begin()->getBlock() == op->getBlock()
             ? *op->user_begin()
             : nullptr;
}

/// The operand of a binary op that is not `value`.
static OpOperand &getOtherOperand(Operation *op, Value value) {
  return op->getOpOperand(op->getOperand(0) == value);
}

static bool isOperator(Operation *op, StringRef kind, unsigned numOperands) {
  auto opaque = dyn_cast_or_null<OpaqueOp>(op);
  return opaque && op->getNumOperands() == numOperands &&
         op->getNumResults() == 1 && getOpset(op) > oldestOpset &&
         Node::of(opaque).is(kind);
}

/// The one number in `value`, if broadcasting it adds no axis to `data`.
static std::optional<double> getNumberFor(Value data, Value value,
                                          ConstantEvaluator &constants) {
  RankedTensorType type = getRankedType(value), whole = getRankedType(data);
  if (!type || !whole || type.getRank() > whole.getRank() ||
      !type.hasStaticShape() || type.getNumElements() != 1)
    return std::nullopt;
  Outcome<Tensor> tensor = constants.evaluate(value);
  return tensor ? std::optional(tensor->getDouble(0)) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

/// The mean that `value` is, if that is over the last axes and keeps them.
static MeanOp getTrailingMean(Value value) {
  auto mean = value.getDefiningOp<MeanOp>();
  if (!mean || !mean.getKeepDims() || mean.getAxes().empty())
    return nullptr;
  int64_t first = mean.getType().getRank() - mean.getAxes().size();
  return *llvm::min_element(mean.getAxes()) == first ? mean : nullptr;
}

/// Some exporters subtract the mean twice, once for each reader.
static bool areSameDifference(Value lhs, Value rhs) {
  auto left = asPlain<SubOp>(lhs.getDefiningOp());
  auto right = asPlain<SubOp>(rhs.getDefiningOp());
  return lhs == rhs ||
         (left && right && left->getOperands() == right->getOperands());
}

static bool isSquareOf(Value square, Value base, ConstantEvaluator &constants) {
  Operation *op = square.getDefiningOp();
  if (isOperator(op, "Pow", 2))
    return areSameDifference(op->getOperand(0), base) &&
           getNumberFor(base, op->getOperand(1), constants) == 2;
  return asPlain<MulOp>(op) && op->getOperand(0) == op->getOperand(1) &&
         areSameDifference(op->getOperand(0), base);
}

/// Fills in what `op` divides, and by what.
static bool matchQuotient(Operation *op, SpelledNorm &norm,
                          ConstantEvaluator &constants) {
  if (auto quotient = asPlain<DivOp>(op)) {
    norm.centred = quotient.getLhs();
    norm.deviation = quotient.getRhs();
    return true;
  }
  if (!asPlain<MulOp>(op))
    return false;
  for (Value factor : op->getOperands()) {
    Operation *inverse = factor.getDefiningOp();
    if (isa_and_present<ReciprocalOp>(inverse) ||
        (asPlain<DivOp>(inverse) &&
         getNumberFor(inverse->getOperand(1), inverse->getOperand(0),
                      constants) == 1)) {
      norm.centred = getOtherOperand(op, factor).get();
      norm.deviation = inverse->getOperands().back();
      return true;
    }
  }
  return false;
}

/// The operand with which the only reader of `op`, an `OpT`, applies a value to
/// each element of the norm's axes.
template <typename OpT>
static OpOperand *findNormParameter(Operation *op, const SpelledNorm &norm) {
  Operation *reader = asPlain<OpT>(getOnlyReader(op));
  if (!reader)
    return nullptr;
  OpOperand &parameter = getOtherOperand(reader, op->getResult(0));
  ArrayRef<int64_t> whole = getShape(norm.input);
  ArrayRef<int64_t> wanted = whole.drop_front(norm.axis);
  ArrayRef<int64_t> shape = getShape(parameter.get());
  if (shape.size() > whole.size() || ShapedType::isDynamicShape(shape))
    return nullptr;
  while (shape.size() > wanted.size() && shape.front() == 1)
    shape = shape.drop_front();
  return succeeded(verifyCompatibleShape(shape, wanted)) ? &parameter : nullptr;
}

std::optional<SpelledNorm> matchNorm(Operation *op,
                                     ConstantEvaluator &constants) {
  SpelledNorm norm;
  if (!matchQuotient(op, norm, constants))
    return std::nullopt;
  auto root = norm.deviation.getDefiningOp<SqrtOp>();
  AddOp sum = root ? asPlain<AddOp>(root.getInput().getDefiningOp()) : nullptr;
  if (!sum)
    return std::nullopt;
  MeanOp variance = getTrailingMean(sum.getLhs());
  if (!variance)
    variance = getTrailingMean(sum.getRhs());
  if (!variance || !isSquareOf(variance.getInput(), norm.centred, constants))
    return std::nullopt;
  std::optional<double> epsilon = getNumberFor(
      norm.centred, getOtherOperand(sum, variance).get(), constants);
  if (!epsilon || !std::isfinite(*epsilon) || *epsilon < 0)
    return std::nullopt;
  norm.epsilon = *epsilon;
  norm.axis = *llvm::min_element(variance.getAxes());

  norm.input = norm.centred;
  if (auto difference = asPlain<SubOp>(norm.centred.getDefiningOp()))
    if (MeanOp mean = getTrailingMean(difference.getRhs());
        mean && mean.getInput() == difference.getLhs() &&
        mean.getAxes().size() == variance.getAxes().size())
      norm.input = difference.getLhs();

  if (auto cast = dyn_cast_or_null<CastOp>(getOnlyReader(op))) {
    norm.isScaledAfterCast = true;
    op = cast;
  }
  norm.scale = findNormParameter<MulOp>(op, norm);
  if (!norm.isRms())
    norm.bias = findNormParameter<AddOp>(
        norm.scale ? norm.scale->getOwner() : op, norm);
  return norm;
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

namespace {
/// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

/// Reads arithmetic on one value and on scalar constants as a polynomial.
struct CubicReader {
  /// Whether `value` is `wanted`, up to the rounding of its constants.
  bool matches(Value value, const Cubic &wanted);
  std::optional<Cubic> read(Value value, int depth);

  Value variable;
  ConstantEvaluator &constants;
  SmallVector<OpOperand *> constantUses;
};
} // namespace

static std::optional<Cubic> multiplyCubics(const Cubic &lhs, const Cubic &rhs) {
  Cubic product{};
  for (auto [i, left] : llvm::enumerate(lhs)) {
    for (auto [j, right] : llvm::enumerate(rhs)) {
      if (i + j < product.size())
        product[i + j] += left * right;
      else if (left * right != 0)
        return std::nullopt;
    }
  }
  return product;
}

std::optional<Cubic> CubicReader::read(Value value, int depth) {
  if (value == variable)
    return Cubic{0, 1};
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !(asPlain<AddOp>(op) || asPlain<MulOp>(op) ||
                      asPlain<DivOp>(op) || isOperator(op, "Pow", 2)))
    return std::nullopt;
  SmallVector<Cubic, 2> sides;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<Cubic> side;
    if (auto number = getNumberFor(variable, operand.get(), constants)) {
      side = Cubic{*number};
      constantUses.push_back(&operand);
    } else {
      side = read(operand.get(), depth - 1);
    }
    if (!side)
      return std::nullopt;
    sides.push_back(*side);
  }
  auto [lhs, rhs] = std::pair(sides[0], sides[1]);
  if (isa<MulOp>(op))
    return multiplyCubics(lhs, rhs);
  if (isa<AddOp>(op)) {
    for (auto [sum, term] : llvm::zip_equal(lhs, rhs))
      sum += term;
    return lhs;
  }
  if (rhs != Cubic{rhs[0]})
    return std::nullopt;
  if (isa<DivOp>(op))
    return multiplyCubics(lhs, {1 / rhs[0]});
  std::optional<Cubic> square = multiplyCubics(lhs, lhs);
  if (square && rhs[0] == 3)
    return multiplyCubics(*square, lhs);
  return rhs[0] == 2 ? square : std::nullopt;
}

bool CubicReader::matches(Value value, const Cubic &wanted) {
  constexpr int deepestFormula = 6;
  std::optional<Cubic> found = read(value, deepestFormula);
  Type element = getElementTypeOrSelf(variable);
  double tolerance = element.isBF16() ? 1e-2 : element.isF16() ? 1e-3 : 1e-6;
  return found &&
         llvm::all_of_zip(*found, wanted, [&](double got, double want) {
           return std::abs(got - want) <= tolerance * std::abs(want);
         });
}

/// Finds input * `gate` * `factor`, multiplied in any order, where `argument`
/// is the polynomial `formula` of the input.
static std::optional<SpelledActivation>
matchGated(Operation *gate, double factor, Value argument, const Cubic &formula,
           ConstantEvaluator &constants) {
  Operation *first = getOnlyReader(gate);
  if (!first || first->getNumOperands() != 2 || first->getNumResults() != 1)
    return std::nullopt;
  Operation *second = getOnlyReader(first);
  auto scales = [&](Operation *op, Value value,
                    SmallVectorImpl<OpOperand *> &uses) {
    if (!op || op->getNumResults() != 1)
      return false;
    CubicReader reader{value, constants, {}};
    if (!reader.matches(op->getResult(0), {0, factor}))
      return false;
    uses = reader.constantUses;
    return true;
  };

  SmallVector<SpelledActivation, 3> forms;
  SmallVector<OpOperand *> uses;
  if (scales(first, gate->getResult(0), uses) && asPlain<MulOp>(second))
    forms.push_back(
        {getOtherOperand(second, first->getResult(0)).get(), second, uses});
  if (asPlain<MulOp>(first)) {
    Value other = getOtherOperand(first, gate->getResult(0)).get();
    if (scales(second, first->getResult(0), uses))
      forms.push_back({other, second, uses});
    if (Operation *scaled = other.getDefiningOp())
      for (Value input : scaled->getOperands().take_front(2))
        if (scales(scaled, input, uses))
          forms.push_back({input, first, uses});
  }
  for (SpelledActivation &form : forms) {
    CubicReader reader{form.input, constants, {}};
    if (reader.matches(argument, formula)) {
      llvm::append_range(form.constants, reader.constantUses);
      return form;
    }
  }
  return std::nullopt;
}

std::optional<SpelledActivation> matchGelu(Operation *op,
                                           ConstantEvaluator &constants) {
  if (!isa<TanhOp>(op) && !isOperator(op, "Erf", 1))
    return std::nullopt;
  Operation *gate = asPlain<AddOp>(getOnlyReader(op));
  if (!gate)
    return std::nullopt;
  Value curve = op->getResult(0);
  OpOperand &one = getOtherOperand(gate, curve);
  if (getNumberFor(curve, one.get(), constants) != 1)
    return std::nullopt;
  double slope = std::sqrt(2 / llvm::numbers::pi);
  Cubic formula = isa<TanhOp>(op) ? Cubic{0, slope, 0, slope * 0.044715}
                                  : Cubic{0, llvm::numbers::inv_sqrt2};
  std::optional<SpelledActivation> gelu =
      matchGated(gate, 0.5, op->getOperand(0), formula, constants);
  if (gelu)
    gelu->constants.push_back(&one);
  return gelu;
}

std::optional<SpelledActivation> matchHardSwish(Operation *op,
                                                ConstantEvaluator &constants) {
  if (!isa<Relu6Op>(op))
    return std::nullopt;
  return matchGated(op, 1.0 / 6, op->getOperand(0), {3, 1}, constants);
}

} // namespace mlir::nn::onnxio
