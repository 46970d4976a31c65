//===- AnalysisCrossing.cpp - How affines cross a formula -----------------===//

#include "Hosts/Common/Analysis.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using Kind = Crossing::Kind;

/// A copy, or something like a ReLU.
std::optional<Crossing> Analysis::describeUnary(unsigned data) {
  const FormulaInput &input = getInput(data);
  FusedActivation activation = classifyTail(data);
  if (activation == FusedActivation::Other || !isReadWhole(input))
    return std::nullopt;
  ArrayRef<int64_t> shape = getShape(formula.op->getResult(0));
  Crossing crossing;
  crossing.operands = {*input.operand};
  crossing.sourceAxes.assign(shape.size(), Crossing::mixed);
  for (auto [own, axis] : llvm::enumerate(input.axes))
    if (axis != FormulaInput::fixed)
      crossing.sourceAxes[axis] = own;
  // Any axis of size 1 can stand for any other.
  for (auto [own, axis] : llvm::enumerate(input.axes))
    for (auto [source, size] : llvm::zip_equal(crossing.sourceAxes, shape))
      if (source == Crossing::mixed && size == 1 &&
          !llvm::is_contained(crossing.sourceAxes, int64_t(own)))
        source = own;

  if (activation == FusedActivation::Homogeneous)
    return rectify(crossing);
  if (input.axes.size() == shape.size() &&
      !llvm::is_contained(crossing.sourceAxes, Crossing::mixed))
    crossing.kind = Kind::Transpose;
  return crossing;
}

/// `last` as a signed sum or a product that takes each of `data` once.
std::optional<Crossing> Analysis::describeCombination(ArrayRef<unsigned> data,
                                                      unsigned last) {
  Crossing crossing;
  bool isProduct = formula.steps[last].opcode == Opcode::Mul;
  crossing.kind = isProduct ? Kind::Product : Kind::Sum;
  crossing.operands.clear();
  BitVector seen(formula.steps.size());
  SmallVector<std::pair<unsigned, double>> terms{{last, 1}};
  while (!terms.empty()) {
    auto [index, sign] = terms.pop_back_val();
    const Step &step = formula.steps[index];
    if (seen[index])
      return std::nullopt;
    seen.set(index);
    if (llvm::is_contained(data, index)) {
      crossing.operands.push_back(*getInput(index).operand);
      crossing.signs.push_back(sign);
    } else if (isProduct
                   ? step.opcode == Opcode::Mul
                   : step.opcode == Opcode::Add || step.opcode == Opcode::Sub) {
      terms.emplace_back(step.arguments[1],
                         step.opcode == Opcode::Sub ? -sign : sign);
      terms.emplace_back(step.arguments[0], sign);
    } else {
      return std::nullopt;
    }
  }
  seen.reset(last);
  if (crossing.operands.size() != data.size() ||
      formula.getBackwardSlice(formula.result, last).anyCommon(seen))
    return std::nullopt;
  crossing.activation = classifyTail(last);
  return crossing;
}

Outcome<Crossing> Analysis::describeCrossing() {
  SmallVector<unsigned> data = getDataSteps();
  Type type = getElementTypeOrSelf(formula.op->getResult(0));
  size_t rank = getShape(formula.op->getResult(0)).size();
  if (formula.getAssertions().any())
    return refuseUnknown(formula.op);
  for (unsigned step : data)
    if (Type own = formula.steps[step].type; own != type)
      return isa<FloatType>(type) ? refuseConversion(own)
                                  : refuseUnknown(formula.op);

  std::optional<Crossing> crossing;
  if (data.size() == 1)
    crossing = describeUnary(data[0]);
  else if (!data.empty() && llvm::all_of(data, [&](unsigned step) {
             return keepsAxes(getInput(step), rank);
           }))
    for (unsigned last = formula.result; !crossing && last > data[0]; --last)
      crossing = describeCombination(data, last);
  if (!crossing)
    return refuseUnknown(formula.op);
  return *crossing;
}
