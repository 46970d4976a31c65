//===- Body.cpp - Reads a linalg op's body as a formula -------------------===//

#include "Hosts/Linalg/Body.h"

#include "Hosts/Arith/Arith.h"
#include "Hosts/Common/FormulaBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using linalg::LinalgOp;

namespace {
class BodyReader {
public:
  explicit BodyReader(linalg::LinalgOp op)
      : formula{op}, body(*op.getBlock()),
        operands(op.getOpOperandsMatchingBBargs()) {}

  std::optional<Formula> read();

private:
  unsigned getStep(Value value);
  unsigned readOp(Operation *op);

  Formula formula;
  Block &body;
  SmallVector<OpOperand *> operands;
  DenseMap<Value, unsigned> known;
};
} // namespace

unsigned BodyReader::getStep(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  FormulaInput input{value};
  if (value.getParentBlock() == &body) {
    OpOperand *operand = operands[cast<BlockArgument>(value).getArgNumber()];
    input = {operand->get(), operand->getOperandNumber()};
  }
  unsigned step =
      isScalarOrTensor(value.getType()) && !isa<TensorType>(value.getType())
          ? appendInput(formula, input)
          : appendStep(formula, {Opcode::Unknown, value.getType()});
  formula.steps[step].source = value;
  return known[value] = step;
}

unsigned BodyReader::readOp(Operation *op) {
  Attribute constant;
  if (matchPattern(op, m_Constant(&constant)))
    return appendLiteral(formula, op->getResult(0).getType(), constant);
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return appendStep(
        formula, {Opcode::Index, index.getType(), {}, int64_t(index.getDim())});

  auto getSteps = [&](ValueRange values) {
    return llvm::map_to_vector<3>(values,
                                  [&](Value value) { return getStep(value); });
  };
  auto lookup = dyn_cast<tensor::ExtractOp>(op);
  if (!lookup || lookup.getTensor().getParentBlock() == &body)
    return appendArithOp(formula, op, getSteps(op->getOperands()));
  Step step{Opcode::Lookup, lookup.getType(), getSteps(lookup.getIndices())};
  step.number = formula.inputs.size();
  formula.inputs.push_back({lookup.getTensor()});
  return appendStep(formula, step);
}

std::optional<Formula> BodyReader::read() {
  for (Operation &op : body.without_terminator()) {
    if (op.getName().getStringRef() == "cf.assert") {
      readOp(&op);
      continue;
    }
    if (op.getNumResults() != 1 || op.getNumRegions() != 0 ||
        !op.getResult(0).getType().isIntOrIndexOrFloat() ||
        !isMemoryEffectFree(&op))
      return std::nullopt;
    unsigned step = readOp(&op);
    formula.steps[step].source = op.getResult(0);
    known[op.getResult(0)] = step;
  }
  formula.result = getStep(body.getTerminator()->getOperand(0));
  return std::move(formula);
}

std::optional<Formula> hosts::readBody(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), isScalarOrTensor))
    return std::nullopt;
  return BodyReader(structured).read();
}

std::optional<Formula> hosts::readLinalgElementwise(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return std::nullopt;
  // Shortcut: the result's map leaves out a loop that reduces.
  if (structured.getNumReductionLoops() != 0)
    return std::nullopt;
  SmallVector<AffineMap> maps = structured.getIndexingMapsArray();
  std::optional<Formula> formula = readBody(op);
  if (!formula || !maps.back().isPermutation())
    return std::nullopt;

  AffineMap loops = inversePermutation(maps.back());
  for (Step &step : formula->steps)
    if (step.opcode == Opcode::Index)
      step.number = loops.getDimPosition(step.number);
  for (FormulaInput &input : formula->inputs) {
    if (!input.operand)
      continue;
    for (AffineExpr index : maps[*input.operand].getResults()) {
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        input.axes.push_back(loops.getDimPosition(loop.getPosition()));
      else if (index == 0)
        input.axes.push_back(FormulaInput::fixed);
      else
        return std::nullopt;
    }
  }
  return formula;
}

/// Adds `factor * term` to `index`, if that stays linear and small.
static bool addTerm(LinearIndex &index, AffineExpr term, int64_t factor) {
  auto isSmall = [](AffineConstantExpr number) {
    return number && llvm::isInt<24>(number.getValue());
  };
  if (!llvm::isInt<24>(factor))
    return false;
  if (auto loop = dyn_cast<AffineDimExpr>(term)) {
    index.factors[loop.getPosition()] += factor;
    return true;
  }
  if (auto number = dyn_cast<AffineConstantExpr>(term); isSmall(number)) {
    index.offset += factor * number.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(term);
  if (binary && term.getKind() == AffineExprKind::Add)
    return addTerm(index, binary.getLHS(), factor) &&
           addTerm(index, binary.getRHS(), factor);
  if (!binary || term.getKind() != AffineExprKind::Mul)
    return false;
  auto number = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return isSmall(number) &&
         addTerm(index, binary.getLHS(), factor * number.getValue());
}

std::optional<LinearIndex> hosts::readLinearIndex(AffineExpr index,
                                                  unsigned loops) {
  LinearIndex linear{0, SmallVector<int64_t>(loops)};
  if (!addTerm(linear, index, 1))
    return std::nullopt;
  return linear;
}

std::optional<unsigned> hosts::findAxis(AffineMap map, AffineExpr loop) {
  return isa<AffineDimExpr>(loop) ? map.getResultPosition(loop) : std::nullopt;
}

std::optional<unsigned> hosts::getInputOperand(const Formula &formula,
                                               const Step &step) {
  if (step.opcode != Opcode::Input)
    return std::nullopt;
  return formula.inputs[step.number].operand;
}

std::optional<unsigned> hosts::getReducedTerm(const Formula &formula) {
  const Step &last = formula.steps[formula.result];
  if (!llvm::is_contained({Opcode::Add, Opcode::Max, Opcode::Min},
                          last.opcode) ||
      formula.getAssertions().any())
    return std::nullopt;
  for (unsigned side : {0, 1})
    if (getInputOperand(formula, formula.steps[last.arguments[side]]) ==
        formula.op->getNumOperands() - 1)
      return last.arguments[1 - side];
  return std::nullopt;
}

bool hosts::isOverwrittenDestination(OpOperand &operand) {
  auto op = dyn_cast<LinalgOp>(operand.getOwner());
  if (!op || !op.isDpsInit(&operand) ||
      !op.getMatchingIndexingMap(&operand).isPermutation())
    return false;
  // Unreachable: the folds follow tensors, and no op mixes them with buffers.
  if (!op.hasPureTensorSemantics())
    return false;
  unsigned position = operand.getOperandNumber();
  return position >= op.getBlock()->getNumArguments() ||
         op.getBlock()->getArgument(position).use_empty();
}
