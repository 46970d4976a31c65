//===- ChannelArithmetic.cpp - Recognizes the parts of a batch norm -------===//
//
//   %mean = util.global.load @mean           // in a parameter file
//   %0 = stablehlo.broadcast_in_dim %mean
//   %1 = stablehlo.subtract %x, %0
//
// The subtraction is no affine, since nobody knows the mean. But a user expects
// to hear why it stays. So this looks only at the form of an op: it combines
// data with parameters, which are constants, globals or small arguments, or are
// computed from those element by element. No fold depends on the answer.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/ChannelArithmetic.h"

#include "Hosts/Common/Constants.h"
#include "Hosts/Common/HostInterface.h"
#include "Support/Shapes.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

bool hosts::isHostOp(Operation *op) { return HostInterface::get(op); }

bool hosts::isHostBatchNorm(Operation *op) {
  const HostInterface *host = HostInterface::get(op);
  return host && host->isBatchNorm(op);
}

/// `value` may be a global's buffer.
static size_t countLongAxes(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank()
             ? type.getRank() - llvm::count(type.getShape(), 1)
             : 0;
}

/// The values that `op` computes its elements from, if it is elementwise or
/// only reshapes.
static std::optional<SmallVector<Value>>
getSources(Operation *op, ConstantEvaluator &constants) {
  if (std::optional<Formula> formula = readElementwise(op))
    return llvm::map_to_vector<6>(
        formula->inputs, [](const FormulaInput &in) { return in.value; });
  if (op->getName().getStringRef() == "bufferization.to_tensor")
    return SmallVector<Value>(op->getOperands());
  auto crossable = dyn_cast<CrossableOpInterface>(op);
  if (!crossable)
    return std::nullopt;
  Outcome<Crossing> crossing = crossable.describeCrossing(constants);
  if (!crossing || crossing->kind != Crossing::Kind::Reshape)
    return std::nullopt;
  return SmallVector<Value>{op->getOperand(crossing->operands[0])};
}

namespace {
struct Parameter {
  /// Whether it is made from a vector, and not just from scalars.
  bool isPerChannel = false;
  /// An argument or a load that it is made from, if it is not constant.
  Value unknown;
};
} // namespace

/// `value` as a parameter of the op that gives `result`, unless it is data.
static std::optional<Parameter> readParameter(Value value, Value result,
                                              ConstantEvaluator &constants) {
  // Enough for gamma / sqrt(variance + epsilon), in any front end's words.
  constexpr int mostSteps = 32;
  Parameter parameter;
  SmallVector<Value> worklist{value};
  for (int step = 0; step < mostSteps && !worklist.empty(); ++step) {
    Value next = worklist.pop_back_val();
    Operation *op = next.getDefiningOp();
    bool isConstant = constants.isConstant(next);
    if (op && op->getNumOperands() != 0) {
      if (auto sources = getSources(op, constants))
        worklist.append(*sources);
      else if (!isConstant)
        return std::nullopt;
      continue;
    }
    if (!isConstant && (countLongAxes(next) > 1 ||
                        (!op && getShape(next) == getShape(result))))
      return std::nullopt;
    parameter.isPerChannel |= countLongAxes(next) == 1;
    parameter.unknown = isConstant ? parameter.unknown : next;
  }
  if (!worklist.empty() && !hasConstantElements(value, constants))
    return std::nullopt;
  return parameter;
}

static Refusal refuseUnknownParameter(Value unknown) {
  if (Operation *load = unknown.getDefiningOp())
    return Refusal("a parameter comes from {op}, whose value is not known",
                   load);
  return Refusal("a parameter comes from argument " +
                 Twine(cast<BlockArgument>(unknown).getArgNumber()) +
                 ", and is not constant");
}

std::optional<ChannelArithmetic>
hosts::readChannelArithmetic(Operation *op, ConstantEvaluator &constants) {
  std::optional<Formula> formula = readElementwise(op);
  Value result = formula ? op->getResult(0) : Value();
  if (!formula || !isFloatTensor(result.getType()) ||
      constants.isConstant(result))
    return std::nullopt;

  ChannelArithmetic found;
  // The steps that depend on parameters only, and those that are a scale and a
  // shift of the data.
  BitVector fixed(formula->steps.size()), affine(formula->steps.size());
  BitVector live = formula->getBackwardSlice(formula->result);
  for (unsigned index : live.set_bits()) {
    const Step &step = formula->steps[index];
    ArrayRef<unsigned> arguments = step.arguments;
    if (step.opcode == Opcode::Input) {
      Value value = formula->inputs[step.number].value;
      if (auto parameter = readParameter(value, result, constants)) {
        fixed.set(index);
        found.isPerChannel |= parameter->isPerChannel;
        if (parameter->unknown && !found.whyUnknown)
          found.whyUnknown = refuseUnknownParameter(parameter->unknown);
      } else if (isFloatTensor(value.getType())) {
        affine.set(index);
        found.data = found.data ? found.data : value;
      }
      continue;
    }
    fixed[index] =
        llvm::all_of(arguments, [&](unsigned other) { return fixed[other]; });
    auto combines = [&](unsigned lhs, unsigned rhs) {
      return affine[arguments[lhs]] && fixed[arguments[rhs]];
    };
    bool shifts = (step.opcode == Opcode::Add || step.opcode == Opcode::Sub) &&
                  (combines(0, 1) || combines(1, 0));
    bool scales = (step.opcode == Opcode::Mul && combines(1, 0)) ||
                  ((step.opcode == Opcode::Mul || step.opcode == Opcode::Div) &&
                   combines(0, 1));
    affine[index] = shifts || scales ||
                    (step.opcode == Opcode::Convert && affine[arguments[0]]);
    found.shifts |= shifts;
    found.scales |= scales;
  }
  if (!found.scales && !found.shifts)
    return std::nullopt;
  return found;
}
