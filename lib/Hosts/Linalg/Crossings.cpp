//===- Crossings.cpp - How affines cross pools and reductions -------------===//
//
//   max(s * x + t) = s * max(x) + t      if s > 0, and it starts from -infinity
//   sum(s * x)     = s * sum(x)          if it starts from 0
//
// A pool or a reduction is an op whose body is `result = f(result, input)`. An
// affine crosses it along the axes that it does not reduce.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Constants.h"
#include "Hosts/Common/Descriptions.h"
#include "Hosts/Linalg/Body.h"
#include "Hosts/Linalg/Linalg.h"
#include "Interfaces/Answers.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using linalg::LinalgOp;

/// Whether a maximum or minimum prefers any number of `type` to `value`. Front
/// ends write the largest finite number for an infinity.
static bool isNeverPicked(Opcode opcode, double value, Type type) {
  double limit = getLargestFinite(type);
  return opcode == Opcode::Max ? value <= -limit
                               : opcode == Opcode::Min && value >= limit;
}

bool hosts::isPadValueIgnored(OpOperand &use, double padValue) {
  auto op = dyn_cast<LinalgOp>(use.getOwner());
  if (!op || op.getNumReductionLoops() == 0)
    return false;
  std::optional<Formula> formula = readBody(op);
  std::optional<unsigned> term =
      formula ? getReducedTerm(*formula) : std::nullopt;
  return term && isFloatTensor(use.get().getType()) &&
         getInputOperand(*formula, formula->steps[*term]) ==
             use.getOperandNumber() &&
         isNeverPicked(formula->steps[formula->result].opcode, padValue,
                       getElementTypeOrSelf(use.get()));
}

static Outcome<Crossing> describeReduction(LinalgOp op,
                                           ConstantEvaluator &constants) {
  std::optional<Formula> formula = readBody(op);
  std::optional<unsigned> term =
      formula ? getReducedTerm(*formula) : std::nullopt;
  std::optional<unsigned> operand =
      term ? getInputOperand(*formula, formula->steps[*term]) : std::nullopt;
  if (!operand || !isFloatTensor(op->getResult(0).getType()))
    return refuseUnknown(op);
  // Shortcut: the initial value must be constant, and the folds change none.
  if (op.isDpsInit(&op->getOpOperand(*operand)))
    return refuseUnknown(op);
  Opcode opcode = formula->steps[formula->result].opcode;

  Crossing crossing;
  crossing.operands = {*operand};
  crossing.needsPositiveScale = opcode != Opcode::Add;
  std::optional<double> init = readUniform(op.getDpsInits()[0], constants);
  if (init == 0.0 && opcode == Opcode::Add)
    crossing.whyNoShift = "it adds up elements";
  else if (init == 0.0)
    crossing = rectify(crossing);
  else if (!init || !isNeverPicked(opcode, *init, formula->steps[*term].type))
    return Refusal("the initial value of {op} would need the change too", op);

  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (AffineExpr index : maps.back().getResults()) {
    std::optional<unsigned> axis = findAxis(maps[*operand], index);
    bool isNew = axis && !llvm::is_contained(crossing.sourceAxes, *axis);
    crossing.sourceAxes.push_back(isNew ? int64_t(*axis) : Crossing::mixed);
  }
  return crossing;
}

Outcome<Crossing> hosts::describeLinalgCrossing(Operation *op,
                                                ConstantEvaluator &constants) {
  auto structured = dyn_cast<LinalgOp>(op);
  if (structured && structured.getNumReductionLoops() != 0)
    return describeReduction(structured, constants);
  return describeElementwiseCrossing(op, constants);
}
