//===- FormulaBuilder.cpp - Helps a host to write a formula ---------------===//

#include "Hosts/Common/FormulaBuilder.h"

#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

bool hosts::isScalarOrTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? !tensor.getEncoding() : type.isIntOrIndexOrFloat();
}

MathFunction hosts::getMathFunction(StringRef name) {
  MathFunction power = [](double x, double y) { return std::pow(x, y); };
  return llvm::StringSwitch<MathFunction>(name)
      .Case("sqrt", [](double x, double) { return std::sqrt(x); })
      .Case("rsqrt", [](double x, double) { return 1 / std::sqrt(x); })
      .Case("reciprocal", [](double x, double) { return 1 / x; })
      .Case("exp", [](double x, double) { return std::exp(x); })
      .Case("log", [](double x, double) { return std::log(x); })
      .Case("tanh", [](double x, double) { return std::tanh(x); })
      .Case("sigmoid", [](double x, double) { return 1 / (1 + std::exp(-x)); })
      .Case("pow", power)
      .Case("powf", power)
      .Case("fpowi", power)
      .Default(nullptr);
}

unsigned hosts::appendStep(Formula &formula, Step step) {
  formula.steps.push_back(std::move(step));
  return formula.steps.size() - 1;
}

unsigned hosts::appendInput(Formula &formula, FormulaInput input) {
  Step step{Opcode::Input, getElementTypeOrSelf(input.value)};
  step.number = formula.inputs.size();
  formula.inputs.push_back(std::move(input));
  return appendStep(formula, step);
}

unsigned hosts::appendLiteral(Formula &formula, Type type, Attribute value) {
  Outcome<Tensor> scalar = isa_and_present<FloatAttr, IntegerAttr>(value)
                               ? Tensor::fromAttribute(value)
                               : Refusal("it is no number");
  if (!scalar)
    return appendStep(formula, {Opcode::Unknown, type});
  return appendStep(formula,
                    {Opcode::Literal, type, {}, 0, scalar->getDouble(0)});
}

/// Whether a cast may be evaluated. Narrow integers are quantized weights,
/// which must stay as they are.
static bool isPlainConversion(Operation *op) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  if (!isa<FloatType>(from))
    return from.isIndex() || from.isInteger(32) || from.isInteger(64);
  return isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
}

unsigned hosts::appendOpStep(Formula &formula, Operation *op,
                             ArrayRef<unsigned> arguments, Opcode opcode,
                             int64_t orders, MathFunction function) {
  Type type =
      op->getNumResults() ? getElementTypeOrSelf(op->getResult(0)) : Type();
  Step step{opcode, type, SmallVector<unsigned, 3>(arguments)};
  step.number = orders;
  step.function = function;
  if (step.number)
    step.opcode = Opcode::Compare;
  else if (step.function)
    step.opcode = Opcode::Call;
  else if (step.opcode == Opcode::Convert && !isPlainConversion(op))
    step.opcode = Opcode::Unknown;
  if (type && !Tensor::supportsElementType(type))
    step.opcode = Opcode::Unknown;
  return appendStep(formula, step);
}

std::optional<Formula> hosts::readSingleOp(Operation *op, OperandRange operands,
                                           AppendOp appendOp,
                                           ArrayRef<int32_t> permutation) {
  // Unreachable: no op that has an opcode is like this.
  if (op->getNumResults() != 1 || op->getNumRegions() != 0)
    return std::nullopt;
  if (!isScalarOrTensor(op->getResult(0).getType()) ||
      !llvm::all_of(operands.getTypes(), isScalarOrTensor))
    return std::nullopt;

  Formula formula{op};
  SmallVector<unsigned> arguments;
  size_t rank = getShape(op->getResult(0)).size();
  for (auto [index, value] : llvm::enumerate(operands)) {
    ArrayRef<int64_t> shape = getShape(value);
    if (!shape.empty() && shape.size() != rank)
      return std::nullopt;
    FormulaInput input{value, unsigned(index)};
    input.axes.resize(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      size_t own = permutation.empty() ? axis : permutation[axis];
      input.axes[own] = shape[own] == 1 ? FormulaInput::fixed : axis;
    }
    arguments.push_back(appendInput(formula, input));
  }
  formula.result = appendOp(formula, op, arguments);
  const Step &last = formula.steps[formula.result];
  // Shortcut: no caller can do anything with an unknown step.
  if (last.opcode == Opcode::Unknown)
    return std::nullopt;
  // TOSA's verifier lets an identity change the type.
  if (last.type != getElementTypeOrSelf(op->getResult(0)))
    return std::nullopt;
  return formula;
}
