//===- Arith.cpp - arith and math in the folds ----------------------------===//

#include "Hosts/Arith/Arith.h"

#include "Hosts/Common/FormulaBuilder.h"
#include "Hosts/Common/HostInterface.h"
#include "Hosts/Common/Models.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

static Opcode getOpcode(Operation *op) {
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return truncation.getRoundingmode() ? Opcode::Unknown : Opcode::Convert;
  return llvm::StringSwitch<Opcode>(op->getName().getStringRef())
      .Case("arith.addf", Opcode::Add)
      .Case("arith.addi", Opcode::Add)
      .Case("arith.subf", Opcode::Sub)
      .Case("arith.subi", Opcode::Sub)
      .Case("arith.mulf", Opcode::Mul)
      .Case("arith.muli", Opcode::Mul)
      .Case("arith.divf", Opcode::Div)
      .Case("arith.negf", Opcode::Neg)
      .Case("math.absf", Opcode::Abs)
      .Case("arith.maximumf", Opcode::Max)
      .Case("arith.maxnumf", Opcode::Max)
      .Case("arith.minimumf", Opcode::Min)
      .Case("arith.minnumf", Opcode::Min)
      .Case("arith.select", Opcode::Select)
      .Case("arith.extf", Opcode::Convert)
      .Case("arith.sitofp", Opcode::Convert)
      .Case("arith.index_cast", Opcode::Convert)
      .Case("cf.assert", Opcode::Assert)
      .Default(Opcode::Unknown);
}

/// The mask of `Order`s for which a comparison holds, or 0 for other ops.
static int64_t getOrders(Operation *op) {
  StringRef name;
  int64_t unordered = 0;
  if (auto floats = dyn_cast<arith::CmpFOp>(op)) {
    name = arith::stringifyCmpFPredicate(floats.getPredicate());
    unordered = name.starts_with("u") ? Unordered : 0;
    name = name.drop_front();
  } else if (auto integers = dyn_cast<arith::CmpIOp>(op)) {
    name = arith::stringifyCmpIPredicate(integers.getPredicate());
    // As a signed number, true is -1.
    if (!getElementTypeOrSelf(integers.getLhs()).isInteger(1))
      name.consume_front("s");
  }
  int64_t orders = llvm::StringSwitch<int64_t>(name)
                       .Case("eq", Equal)
                       .Case("ne", Less | Greater)
                       .Case("lt", Less)
                       .Case("le", Less | Equal)
                       .Case("gt", Greater)
                       .Case("ge", Greater | Equal)
                       .Default(0);
  return orders ? orders | unordered : 0;
}

unsigned hosts::appendArithOp(Formula &formula, Operation *op,
                              ArrayRef<unsigned> arguments) {
  if (auto fma = dyn_cast<math::FmaOp>(op)) {
    // Only the sum is rounded.
    Type wide = Float64Type::get(op->getContext());
    unsigned product =
        appendStep(formula, {Opcode::Mul, wide, {arguments[0], arguments[1]}});
    return appendStep(formula, {Opcode::Add,
                                getElementTypeOrSelf(fma.getType()),
                                {product, arguments[2]}});
  }
  StringRef name = op->getName().getStringRef();
  MathFunction function =
      name.consume_front("math.") ? getMathFunction(name) : nullptr;
  return appendOpStep(formula, op, arguments, getOpcode(op), getOrders(op),
                      function);
}

namespace {
struct ArithHost : HostInterface {
  using HostInterface::HostInterface;
  std::optional<Formula> readFormula(Operation *op) const override {
    return readSingleOp(op, op->getOperands(), appendArithOp);
  }
};
} // namespace

template <typename DialectT>
static void attachModels(MLIRContext *, DialectT *dialect) {
  dialect->template addInterfaces<ArithHost>();
  attach<AffineModel<describeSingleOpAffine, nullptr, bypassSingleOp>,
         CrossingModel<describeElementwiseCrossing>,
         EvaluationModel<getElementwiseEvaluation>>(dialect);
}

void hosts::registerArithModels(DialectRegistry &registry) {
  registry.addExtension(attachModels<arith::ArithDialect>);
  registry.addExtension(attachModels<math::MathDialect>);
}
