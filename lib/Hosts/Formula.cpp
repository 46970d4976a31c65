//===- Formula.cpp - Reads what an op computes for each element -----------===//

#include "Hosts/Formula.h"

#include "Support/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

bool hosts::isFloatTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() &&
         isa<FloatType>(tensor.getElementType()) &&
         Tensor::supportsElementType(tensor.getElementType());
}

static void addArguments(ArrayRef<Step> steps, BitVector &cone,
                         std::optional<unsigned> stop) {
  for (unsigned index = steps.size(); index-- > 0;)
    if (cone[index] && index != stop)
      for (unsigned argument : steps[index].arguments)
        cone.set(argument);
}

BitVector Formula::getCone(unsigned root, std::optional<unsigned> stop) const {
  BitVector cone(steps.size());
  addArguments(steps, cone.set(root), stop);
  return cone;
}

BitVector Formula::getAssertions() const {
  BitVector cone(steps.size());
  for (auto [index, step] : llvm::enumerate(steps))
    cone[index] = step.opcode == Opcode::Assert;
  addArguments(steps, cone, std::nullopt);
  return cone;
}

const Step &Formula::skipConversions(unsigned index) const {
  while (steps[index].opcode == Opcode::Convert)
    index = steps[index].arguments[0];
  return steps[index];
}

//===----------------------------------------------------------------------===//
// Single ops
//===----------------------------------------------------------------------===//

static Opcode getOpcode(StringRef name) {
  return llvm::StringSwitch<Opcode>(name)
      .Cases({"arith.addf", "arith.addi", "tosa.add"}, Opcode::Add)
      .Cases({"arith.subf", "arith.subi", "tosa.sub"}, Opcode::Sub)
      .Cases({"arith.mulf", "arith.muli", "tosa.mul"}, Opcode::Mul)
      .Case("arith.divf", Opcode::Div)
      .Cases({"arith.negf", "tosa.negate"}, Opcode::Neg)
      .Cases({"math.absf", "tosa.abs"}, Opcode::Abs)
      .Cases({"arith.maximumf", "arith.maxnumf", "tosa.maximum"}, Opcode::Max)
      .Cases({"arith.minimumf", "arith.minnumf", "tosa.minimum"}, Opcode::Min)
      .Cases({"arith.select", "tosa.select"}, Opcode::Select)
      .Cases({"arith.extf", "arith.truncf", "arith.sitofp", "arith.index_cast",
              "tosa.cast"},
             Opcode::Convert)
      .Case("cf.assert", Opcode::Assert)
      .Default(Opcode::Unknown);
}

using Function = double (*)(double, double);

/// math and TOSA give these the same names.
static Function getFunction(StringRef name) {
  if (!name.consume_front("math."))
    name.consume_front("tosa.");
  return llvm::StringSwitch<Function>(name)
      .Case("sqrt", [](double x, double) { return std::sqrt(x); })
      .Case("rsqrt", [](double x, double) { return 1 / std::sqrt(x); })
      .Case("reciprocal", [](double x, double) { return 1 / x; })
      .Case("exp", [](double x, double) { return std::exp(x); })
      .Case("log", [](double x, double) { return std::log(x); })
      .Case("tanh", [](double x, double) { return std::tanh(x); })
      .Case("sigmoid", [](double x, double) { return 1 / (1 + std::exp(-x)); })
      .Cases({"pow", "powf", "fpowi"},
             [](double x, double y) { return std::pow(x, y); })
      .Default(nullptr);
}

/// The mask of `Order`s for which a comparison holds, or 0 for other ops.
static int64_t getOrders(Operation *op) {
  StringRef name = op->getName().getStringRef();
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
                       .Cases({"eq", "tosa.equal"}, Equal)
                       .Case("ne", Less | Greater)
                       .Case("lt", Less)
                       .Case("le", Less | Equal)
                       .Cases({"gt", "tosa.greater"}, Greater)
                       .Cases({"ge", "tosa.greater_equal"}, Greater | Equal)
                       .Default(0);
  return orders ? orders | unordered : 0;
}

/// Narrow integers are quantized weights, which must stay as they are.
static bool isPlainConversion(Operation *op) {
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return !truncation.getRoundingmode();
  Type from = getElementTypeOrSelf(op->getOperand(0));
  if (!isa<FloatType>(from))
    return from.isIndex() || from.isInteger(32) || from.isInteger(64);
  return isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
}

static unsigned append(Formula &formula, Step step) {
  formula.steps.push_back(std::move(step));
  return formula.steps.size() - 1;
}

static unsigned appendInput(Formula &formula, FormulaInput input) {
  Step step{Opcode::Input, getElementTypeOrSelf(input.value)};
  step.number = formula.inputs.size();
  formula.inputs.push_back(std::move(input));
  return append(formula, step);
}

static unsigned appendLiteral(Formula &formula, Type type, Attribute value) {
  Outcome<Tensor> scalar = isa_and_present<FloatAttr, IntegerAttr>(value)
                               ? Tensor::fromAttribute(value)
                               : Refusal("it is no number");
  if (!scalar)
    return append(formula, {Opcode::Unknown, type});
  return append(formula, {Opcode::Literal, type, {}, 0, scalar->getDouble(0)});
}

/// Appends what `op` does to one element of each of `arguments`.
static unsigned appendOp(Formula &formula, Operation *op,
                         ArrayRef<unsigned> arguments) {
  StringRef name = op->getName().getStringRef();
  Type type =
      op->getNumResults() ? getElementTypeOrSelf(op->getResult(0)) : Type();
  if (name == "tosa.identity" || name == "tosa.transpose" ||
      isa<tensor::SplatOp>(op))
    return arguments[0];
  if (name == "math.fma") {
    // Only the sum is rounded.
    Type wide = Float64Type::get(op->getContext());
    unsigned product =
        append(formula, {Opcode::Mul, wide, {arguments[0], arguments[1]}});
    return append(formula, {Opcode::Add, type, {product, arguments[2]}});
  }
  if (name == "tosa.clamp") {
    unsigned low = appendLiteral(formula, type, op->getAttr("min_val"));
    unsigned high = appendLiteral(formula, type, op->getAttr("max_val"));
    unsigned raised = append(formula, {Opcode::Max, type, {arguments[0], low}});
    return append(formula, {Opcode::Min, type, {raised, high}});
  }

  Step step{getOpcode(name), type, SmallVector<unsigned, 3>(arguments)};
  step.number = getOrders(op);
  step.function = getFunction(name);
  if (step.number)
    step.opcode = Opcode::Compare;
  else if (step.function)
    step.opcode = Opcode::Call;
  else if (step.opcode == Opcode::Convert && !isPlainConversion(op))
    step.opcode = Opcode::Unknown;
  if (type && !Tensor::supportsElementType(type))
    step.opcode = Opcode::Unknown;
  return append(formula, step);
}

static bool isScalarOrTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? !tensor.getEncoding() : type.isIntOrIndexOrFloat();
}

/// An op without a body, on tensors or on scalars.
static std::optional<Formula> readSingleOp(Operation *op) {
  StringRef name = op->getName().getStringRef();
  Formula formula{op};
  formula.broadcastsAtRunTime = name.starts_with("tosa.");
  OperandRange operands = op->getOperands();
  // The other operands are a shift or zero points, which only integers have.
  bool hasQuantization = name == "tosa.mul" || name == "tosa.negate";
  if (hasQuantization || isa<tensor::SplatOp>(op))
    operands = operands.take_front(name == "tosa.mul" ? 2 : 1);
  // Unreachable: no op that has an opcode is like this.
  if (op->getNumResults() != 1 || op->getNumRegions() != 0)
    return std::nullopt;
  if (!isScalarOrTensor(op->getResult(0).getType()) ||
      !llvm::all_of(operands.getTypes(), isScalarOrTensor) ||
      (hasQuantization && !isFloatTensor(op->getResult(0).getType())))
    return std::nullopt;

  SmallVector<unsigned> arguments;
  size_t rank = getShape(op->getResult(0)).size();
  auto permutation = op->getAttrOfType<DenseI32ArrayAttr>("perms");
  for (auto [index, value] : llvm::enumerate(operands)) {
    ArrayRef<int64_t> shape = getShape(value);
    if (!shape.empty() && shape.size() != rank)
      return std::nullopt;
    FormulaInput input{value, unsigned(index)};
    input.axes.resize(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      size_t own = name == "tosa.transpose" ? permutation[axis] : axis;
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

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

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
          : append(formula, {Opcode::Unknown, value.getType()});
  formula.steps[step].source = value;
  return known[value] = step;
}

unsigned BodyReader::readOp(Operation *op) {
  Attribute constant;
  if (matchPattern(op, m_Constant(&constant)))
    return appendLiteral(formula, op->getResult(0).getType(), constant);
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return append(
        formula, {Opcode::Index, index.getType(), {}, int64_t(index.getDim())});

  auto getSteps = [&](ValueRange values) {
    return llvm::map_to_vector<3>(values,
                                  [&](Value value) { return getStep(value); });
  };
  auto lookup = dyn_cast<tensor::ExtractOp>(op);
  if (!lookup || lookup.getTensor().getParentBlock() == &body)
    return appendOp(formula, op, getSteps(op->getOperands()));
  Step step{Opcode::Lookup, lookup.getType(), getSteps(lookup.getIndices())};
  step.number = formula.inputs.size();
  formula.inputs.push_back({lookup.getTensor()});
  return append(formula, step);
}

std::optional<Formula> BodyReader::read() {
  for (Operation &op : body.without_terminator()) {
    if (getOpcode(op.getName().getStringRef()) == Opcode::Assert) {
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

std::optional<Formula> hosts::readElementwise(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return readSingleOp(op);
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
