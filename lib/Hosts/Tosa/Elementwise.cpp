//===- Elementwise.cpp - TOSA's elementwise ops ---------------------------===//
//
// Reads each op as a formula of one or two steps. An add, sub or mul with a
// constant is an affine, and can absorb another of its own kind:
//
//   %0 = tosa.mul %x, %a, ...
//   %1 = tosa.mul %0, %s, ...     ->     %1 = tosa.mul %x, %a', ...
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Constants.h"
#include "Hosts/Common/FormulaBuilder.h"
#include "Hosts/Tosa/Tosa.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

static Opcode getOpcode(StringRef name) {
  return llvm::StringSwitch<Opcode>(name)
      .Case("add", Opcode::Add)
      .Case("sub", Opcode::Sub)
      .Case("mul", Opcode::Mul)
      .Case("negate", Opcode::Neg)
      .Case("abs", Opcode::Abs)
      .Case("maximum", Opcode::Max)
      .Case("minimum", Opcode::Min)
      .Case("select", Opcode::Select)
      .Case("cast", Opcode::Convert)
      .Default(Opcode::Unknown);
}

/// The mask of `Order`s for which a comparison holds, or 0 for other ops.
static int64_t getOrders(StringRef name) {
  return llvm::StringSwitch<int64_t>(name)
      .Case("equal", Equal)
      .Case("greater", Greater)
      .Case("greater_equal", Greater | Equal)
      .Default(0);
}

static unsigned appendTosaOp(Formula &formula, Operation *op,
                             ArrayRef<unsigned> arguments) {
  if (isa<tosa::IdentityOp, tosa::TransposeOp>(op))
    return arguments[0];
  if (auto clamp = dyn_cast<tosa::ClampOp>(op)) {
    Type type = getElementTypeOrSelf(clamp.getType());
    unsigned low = appendLiteral(formula, type, clamp.getMinValAttr());
    unsigned high = appendLiteral(formula, type, clamp.getMaxValAttr());
    unsigned raised =
        appendStep(formula, {Opcode::Max, type, {arguments[0], low}});
    return appendStep(formula, {Opcode::Min, type, {raised, high}});
  }
  StringRef name = op->getName().stripDialect();
  return appendOpStep(formula, op, arguments, getOpcode(name), getOrders(name),
                      getMathFunction(name));
}

std::optional<Formula> hosts::readTosaElementwise(Operation *op) {
  OperandRange operands = op->getOperands();
  if (isa<tosa::MulOp, tosa::NegateOp>(op)) {
    if (!isFloatTensor(op->getResult(0).getType()))
      return std::nullopt;
    // The other operands are a shift or zero points, which only integers have.
    operands = operands.take_front(isa<tosa::MulOp>(op) ? 2 : 1);
  }
  ArrayRef<int32_t> permutation;
  if (auto transpose = dyn_cast<tosa::TransposeOp>(op))
    permutation = transpose.getPerms();
  std::optional<Formula> formula =
      readSingleOp(op, operands, appendTosaOp, permutation);
  if (formula)
    formula->broadcastsAtRunTime = true;
  return formula;
}

Outcome<AffineForm> hosts::describeTosaAffine(Operation *op,
                                              ConstantEvaluator &constants) {
  Outcome<AffineForm> form = describeSingleOpAffine(op, constants);
  if (form) {
    form->holdsScale = isa<tosa::MulOp>(op);
    form->holdsShift = isa<tosa::AddOp, tosa::SubOp>(op);
  }
  return form;
}

void hosts::setTosaAffine(Operation *op, RewriterBase &rewriter,
                          const AffineForm &form, const ChannelAffine &affine) {
  Value input = op->getOperand(form.inputOperand);
  ElementsAttr value = makeAttribute(
      affine.getBroadcastShape(getShape(input).size()), form.parameterType,
      form.holdsScale ? affine.getScale() : affine.getShift());
  if (!isa<tosa::SubOp>(op) || form.inputOperand == 1)
    return setTosaConstant(rewriter, op, 1 - form.inputOperand, value);
  // Back ends look for an add where they look for a bias.
  rewriter.replaceOpWithNewOp<tosa::AddOp>(
      op, op->getResult(0).getType(), input,
      createTosaConstant(rewriter, op, value));
}
