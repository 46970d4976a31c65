//===- Analysis.cpp - Finds a formula's role in the folds -----------------===//

#include "Hosts/Common/Analysis.h"

#include "Fold/Algebra/Accuracy.h"
#include "Hosts/Common/Constants.h"
#include "Hosts/Common/Interpreter.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

Analysis::Analysis(const Formula &formula, ConstantEvaluator &constants,
                   Value data)
    : formula(formula), constants(constants), constant(formula.steps.size()) {
  for (auto [index, step] : llvm::enumerate(formula.steps)) {
    bool known = step.opcode != Opcode::Unknown &&
                 llvm::all_of(step.arguments,
                              [&](unsigned other) { return constant[other]; });
    if (step.opcode == Opcode::Input)
      known = getInput(index).value != data &&
              hasConstantElements(getInput(index).value, constants);
    else if (step.opcode == Opcode::Lookup)
      known = known && constants.isConstant(getInput(index).value);
    constant[index] = known;
  }
}

SmallVector<unsigned> Analysis::getDataSteps() const {
  SmallVector<unsigned> data;
  BitVector live = formula.getBackwardSlice(formula.result);
  for (unsigned index : live.set_bits())
    if (formula.steps[index].opcode == Opcode::Input && !constant[index] &&
        getInput(index).operand &&
        isFloatTensor(getInput(index).value.getType()))
      data.push_back(index);
  return data;
}

bool Analysis::isReadWhole(const FormulaInput &input) {
  for (auto [axis, size] : llvm::zip_equal(input.axes, getShape(input.value)))
    if (axis == FormulaInput::fixed ? size != 1
                                    : llvm::count(input.axes, axis) != 1)
      return false;
  return true;
}

bool Analysis::isLossless(Type wide, Type narrow) {
  return wide == narrow ||
         (isa<FloatType>(wide) &&
          wide.getIntOrFloatBitWidth() > narrow.getIntOrFloatBitWidth());
}

Refusal Analysis::refuseConversion(Type from) const {
  return Refusal(
      "{op} converts " + typeToString(from) + " to " +
          typeToString(getElementTypeOrSelf(formula.op->getResult(0))) +
          ", and no fold moves arithmetic into another type",
      formula.op);
}

bool Analysis::keepsAxes(const FormulaInput &input, size_t rank) {
  return input.axes.size() == rank && isReadWhole(input) &&
         llvm::all_of(llvm::enumerate(input.axes), [](auto axis) {
           return axis.value() == FormulaInput::fixed ||
                  axis.value() == int64_t(axis.index());
         });
}

bool Analysis::isAligned(const FormulaInput &input) const {
  ArrayRef<int64_t> shape = getShape(formula.op->getResult(0));
  return keepsAxes(input, shape.size()) &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
           return input.axes[axis] != FormulaInput::fixed || shape[axis] == 1;
         });
}

std::optional<double> Analysis::getUniform(unsigned step) {
  Formula part = formula;
  part.result = step;
  BitVector needed = part.getAssertions();
  needed |= part.getBackwardSlice(step);
  if (needed.test(constant))
    return std::nullopt;
  Outcome<SmallVector<Tensor>> inputs = readInputs(part, needed, constants);
  if (!inputs)
    return std::nullopt;
  Outcome<Tensor> values =
      evaluateCompactly(part, *inputs, ChannelAffine::maxChannels);
  if (!values || !llvm::all_equal(values->toDoubles()))
    return std::nullopt;
  return values->getDouble(0);
}

FusedActivation Analysis::classifyTail(unsigned split) {
  if (split == formula.result)
    return FusedActivation::None;
  // Suppose that the split point is multiplied by some s > 0. Then so is each
  // step in `scaled`, and each comparison in `invariant` keeps its result.
  BitVector scaled(formula.steps.size()), invariant(formula.steps.size());
  scaled.set(split);
  for (unsigned index = split + 1; index <= formula.result; ++index) {
    const Step &step = formula.steps[index];
    ArrayRef<unsigned> arguments = step.arguments;
    if (constant[index])
      continue;
    auto isScaled = [&](unsigned other) {
      return scaled[other] || getUniform(other) == 0.0;
    };
    // TOSA writes a missing bound of a clamp as the largest finite number.
    auto isLimit = [&](unsigned other) {
      double sign = step.opcode == Opcode::Min ? 1 : -1;
      return isa<FloatType>(step.type) &&
             getUniform(other).value_or(0) * sign >=
                 getLargestFinite(step.type);
    };
    auto times = [&](unsigned lhs, unsigned rhs) {
      return scaled[arguments[lhs]] && constant[arguments[rhs]];
    };
    switch (step.opcode) {
    case Opcode::Convert:
      scaled[index] = scaled[arguments[0]] &&
                      isLossless(step.type, formula.steps[split].type);
      break;
    case Opcode::Neg:
    case Opcode::Abs:
    case Opcode::Add:
    case Opcode::Sub:
      scaled[index] = llvm::all_of(arguments, isScaled);
      break;
    case Opcode::Max:
    case Opcode::Min:
      scaled[index] = llvm::all_of(arguments, [&](unsigned other) {
        return isScaled(other) || isLimit(other);
      });
      break;
    case Opcode::Mul:
      scaled[index] = times(0, 1) || times(1, 0);
      break;
    case Opcode::Div:
      scaled[index] = times(0, 1);
      break;
    case Opcode::Compare:
      invariant[index] = llvm::all_of(arguments, isScaled);
      break;
    case Opcode::Select:
      scaled[index] = invariant[arguments[0]] &&
                      llvm::all_of(arguments.drop_front(), isScaled);
      break;
    default:
      break;
    }
  }
  return scaled[formula.result] ? FusedActivation::Homogeneous
                                : FusedActivation::Other;
}
