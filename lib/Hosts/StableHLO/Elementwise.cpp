//===- Elementwise.cpp - StableHLO's arithmetic and batch norms -----------===//
//
// StableHLO broadcasts only through an op of its own. So a constant scale is
//
//   %s = stablehlo.constant ... : tensor<4xf32>
//   %b = stablehlo.broadcast_in_dim %s, dims = [3]
//   %0 = stablehlo.multiply %x, %b
//
// Each of these reads as a formula, and `readElements` finds %s behind %b
// without expanding it. To absorb another scale, the multiplication gets a new
// constant and a new broadcast.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Constants.h"
#include "Hosts/Common/FormulaBuilder.h"
#include "Hosts/StableHLO/Ops.h"
#include "Hosts/StableHLO/StableHLO.h"
#include "Interfaces/BatchNorm.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

namespace {
struct ScalarOp {
  Opcode opcode = Opcode::Unknown;
  unsigned operands = 0;
  /// For a call, the function's name for `getMathFunction`.
  StringRef function = {};
};
} // namespace

static ScalarOp getScalarOp(Operation *op) {
  return llvm::StringSwitch<ScalarOp>(hlo::getName(op))
      .Case("add", {Opcode::Add, 2})
      .Case("subtract", {Opcode::Sub, 2})
      .Case("multiply", {Opcode::Mul, 2})
      .Case("divide", {Opcode::Div, 2})
      .Case("negate", {Opcode::Neg, 1})
      .Case("abs", {Opcode::Abs, 1})
      .Case("maximum", {Opcode::Max, 2})
      .Case("minimum", {Opcode::Min, 2})
      .Case("clamp", {Opcode::Min, 3})
      .Case("compare", {Opcode::Compare, 2})
      .Case("select", {Opcode::Select, 3})
      .Case("convert", {Opcode::Convert, 1})
      .Case("sqrt", {Opcode::Call, 1, "sqrt"})
      .Case("rsqrt", {Opcode::Call, 1, "rsqrt"})
      .Case("exponential", {Opcode::Call, 1, "exp"})
      .Case("log", {Opcode::Call, 1, "log"})
      .Case("tanh", {Opcode::Call, 1, "tanh"})
      .Case("logistic", {Opcode::Call, 1, "sigmoid"})
      .Case("power", {Opcode::Call, 2, "pow"})
      .Default({});
}

/// The mask of `Order`s for which a stablehlo.compare holds, or 0.
static int64_t readDirection(Operation *op) {
  // In that order, -0 is less than 0, and NaNs are ordered.
  if (StringRef(hlo::printAttribute(op, "compare_type")).contains("TOTALORDER"))
    return 0;
  std::string text = hlo::printAttribute(op, "comparison_direction");
  return llvm::StringSwitch<int64_t>(StringRef(text).rtrim("> ").take_back(2))
      .Case("EQ", Equal)
      .Case("NE", Less | Greater | Unordered)
      .Case("LT", Less)
      .Case("LE", Less | Equal)
      .Case("GT", Greater)
      .Case("GE", Greater | Equal)
      .Default(0);
}

static unsigned appendStableHLOOp(Formula &formula, Operation *op,
                                  ArrayRef<unsigned> arguments) {
  if (hlo::getName(op) == "clamp") {
    Type type = getElementTypeOrSelf(op->getResult(0));
    unsigned raised =
        appendStep(formula, {Opcode::Max, type, {arguments[1], arguments[0]}});
    return appendStep(formula, {Opcode::Min, type, {raised, arguments[2]}});
  }
  ScalarOp scalar = getScalarOp(op);
  if (scalar.opcode == Opcode::Compare)
    return appendOpStep(formula, op, arguments, Opcode::Unknown,
                        readDirection(op), nullptr);
  return appendOpStep(formula, op, arguments, scalar.opcode, 0,
                      getMathFunction(scalar.function));
}

/// Whether the op computes on floats of one type, and broadcasts nothing but
/// the scalar bounds of a clamp or the condition of a select. Integers divide
/// and overflow by other rules than a formula's.
static bool hasUniformOperands(Operation *op, Opcode opcode) {
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(op->getOperands().back());
  if (opcode != Opcode::Convert &&
      (!isFloatTensor(op->getOperands().back().getType()) ||
       (opcode != Opcode::Compare && getElementTypeOrSelf(result) != element)))
    return false;
  bool isClamp = hlo::getName(op) == "clamp";
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
    unsigned index = use.getOperandNumber();
    bool isCondition = opcode == Opcode::Select && index == 0;
    bool mayBeScalar = isCondition || (isClamp && index != 1);
    return (isCondition || getElementTypeOrSelf(use.get()) == element) &&
           (getShape(use.get()) == getShape(result) ||
            (mayBeScalar && getShape(use.get()).empty()));
  });
}

/// The formula of an op that copies axis i of its operand to `axes[i]`, and
/// repeats it along the others.
static std::optional<Formula> readCopy(Operation *op, ArrayRef<int64_t> axes,
                                       bool broadcasts) {
  Value input = op->getOperand(0), result = op->getResult(0);
  ArrayRef<int64_t> from = getShape(input), to = getShape(result);
  if (axes.size() != from.size() || !hlo::areAxes(axes, to.size()) ||
      getElementTypeOrSelf(input) != getElementTypeOrSelf(result) ||
      !Tensor::supportsElementType(getElementTypeOrSelf(input)))
    return std::nullopt;
  FormulaInput copied{input, 0};
  for (auto [size, axis] : llvm::zip_equal(from, axes)) {
    // A dynamic size may turn out to be 1, and then be broadcast.
    if (broadcasts
            ? ShapedType::isDynamic(size) || (size != 1 && size != to[axis])
            : size != to[axis])
      return std::nullopt;
    copied.axes.push_back(size == 1 ? FormulaInput::fixed : axis);
  }
  Formula formula{op};
  formula.result = appendInput(formula, copied);
  return formula;
}

static std::optional<Formula> readTranspose(Operation *op) {
  size_t rank = getShape(op->getResult(0)).size();
  std::optional<hlo::Ints> order = hlo::readInts(op, "permutation", rank);
  if (!order || !hlo::areAxes(*order, rank))
    return std::nullopt;
  hlo::Ints axes(rank);
  for (auto [axis, source] : llvm::enumerate(*order))
    axes[source] = axis;
  return readCopy(op, axes, /*broadcasts=*/false);
}

std::optional<Formula> hosts::readStableHLOElementwise(Operation *op) {
  StringRef name = hlo::getName(op);
  if (name == "transpose")
    return hlo::hasSignature(op, 1) ? readTranspose(op) : std::nullopt;
  if (name == "broadcast_in_dim" || name == "dynamic_broadcast_in_dim") {
    std::optional<hlo::Ints> axes = hlo::readInts(op, "broadcast_dimensions");
    if (!axes || !hlo::hasSignature(op, name == "broadcast_in_dim" ? 1 : 2))
      return std::nullopt;
    return readCopy(op, *axes, /*broadcasts=*/true);
  }
  ScalarOp scalar = getScalarOp(op);
  if (scalar.opcode == Opcode::Unknown ||
      !hlo::hasSignature(op, scalar.operands) ||
      !hasUniformOperands(op, scalar.opcode))
    return std::nullopt;
  return readSingleOp(op, op->getOperands(), appendStableHLOOp);
}

//===----------------------------------------------------------------------===//
// Affines
//===----------------------------------------------------------------------===//

static std::optional<BatchNorm> readBatchNorm(Operation *op) {
  std::optional<int64_t> axis = hlo::readInt(op, "feature_index");
  auto epsilon = op->getAttrOfType<FloatAttr>("epsilon");
  if (!axis || !epsilon || !hlo::hasSignature(op, 5))
    return std::nullopt;
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (!isFloatTensor(type) || op->getOperand(0).getType() != type ||
      !hlo::areAxes(*axis, type.getRank()) || type.getDimSize(*axis) == 0)
    return std::nullopt;
  for (Value parameter : op->getOperands().drop_front())
    if (parameter.getType() != type.clone({type.getDimSize(*axis)}))
      return std::nullopt;
  return BatchNorm{op,
                   *axis,
                   /*mean=*/op->getOperand(3),
                   /*variance=*/op->getOperand(4),
                   /*gamma=*/op->getOperand(1),
                   /*beta=*/op->getOperand(2),
                   epsilon.getValueAsDouble()};
}

Outcome<AffineForm>
hosts::describeStableHLOAffine(Operation *op, ConstantEvaluator &constants) {
  StringRef name = hlo::getName(op);
  if (name == "batch_norm_inference") {
    std::optional<BatchNorm> norm = readBatchNorm(op);
    return norm ? norm->describe(constants) : hlo::refuseMalformed(op);
  }
  Outcome<AffineForm> form = describeSingleOpAffine(op, constants);
  if (form) {
    form->holdsScale = name == "multiply" || name == "divide";
    form->holdsShift = name == "add" || name == "subtract";
  }
  return form;
}

static void setBatchNorm(Operation *op, RewriterBase &rewriter,
                         const AffineForm &form, const ChannelAffine &affine) {
  BatchNorm::Parameters values = readBatchNorm(op)->solve(form, affine);
  SmallVector<Value> operands{op->getOperand(0)};
  for (const std::vector<double> *parameter :
       {&values.gamma, &values.beta, &values.mean, &values.variance})
    operands.push_back(
        hlo::createConstant(rewriter, op->getLoc(),
                            makeAttribute(form.channelAxes[0].size,
                                          form.parameterType, *parameter)));
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(operands); });
}

void hosts::setStableHLOAffine(Operation *op, RewriterBase &rewriter,
                               const AffineForm &form,
                               const ChannelAffine &affine) {
  StringRef name = hlo::getName(op);
  if (name == "batch_norm_inference")
    return setBatchNorm(op, rewriter, form, affine);

  hlo::Ints axes, sizes;
  for (const ChannelAffine::Axis &axis : affine.getAxes()) {
    axes.push_back(axis.index);
    sizes.push_back(axis.size);
  }
  Value input = op->getOperand(form.inputOperand), shape;
  unsigned other = 1 - form.inputOperand;
  if (Operation *old = op->getOperand(other).getDefiningOp();
      old->getName().getStringRef() == "stablehlo.dynamic_broadcast_in_dim")
    shape = old->getOperand(1);
  Value constant = hlo::createBroadcast(
      rewriter, op->getLoc(),
      makeAttribute(sizes, form.parameterType,
                    form.holdsScale ? affine.getScale() : affine.getShift()),
      axes, input, shape);
  if (name != "divide" && (name != "subtract" || form.inputOperand == 1))
    return rewriter.modifyOpInPlace(op,
                                    [&] { op->setOperand(other, constant); });
  Value result =
      hlo::create(rewriter, op->getLoc(), form.holdsScale ? "multiply" : "add",
                  input.getType(), {input, constant});
  result.getDefiningOp()->setDiscardableAttrs(
      op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, result);
}
