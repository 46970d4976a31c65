//===- Constants.cpp - Reads constants that are broadcast -----------------===//

#include "Hosts/Common/Constants.h"

#include "Hosts/Common/DataMovement.h"
#include "Hosts/Common/Interpreter.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "nn/Interfaces/ChannelAffine.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

/// How many ops deep to look. The evaluator takes over from there.
static constexpr int maxDepth = 6;

static bool isReshape(Operation *op) {
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
             op) &&
         llvm::all_of(
             TypeRange{op->getOperand(0).getType(), op->getResult(0).getType()},
             isFloatTensor);
}

/// The formula of `op`, if it can be computed without expanding its inputs.
static std::optional<Formula> readPointwise(Operation *op) {
  std::optional<Formula> formula = readElementwise(op);
  if (formula && llvm::any_of(formula->steps, [](const Step &step) {
        return step.opcode == Opcode::Unknown || step.opcode == Opcode::Lookup;
      }))
    return std::nullopt;
  return formula;
}

static bool hasConstantElements(Value value, ConstantEvaluator &constants,
                                int depth) {
  if (constants.isConstant(value))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || depth == maxDepth)
    return false;
  if (isReshape(op))
    return hasConstantElements(op->getOperand(0), constants, depth + 1);
  std::optional<Formula> formula = readPointwise(op);
  return formula && llvm::all_of(formula->inputs, [&](const FormulaInput &in) {
           return hasConstantElements(in.value, constants, depth + 1);
         });
}

bool hosts::hasConstantElements(Value value, ConstantEvaluator &constants) {
  return ::hasConstantElements(value, constants, 0);
}

/// The reshape `op` of `source`, which has size 1 along the axes where it
/// repeats. A group of axes that `op` joins or splits stays at size 1 if
/// `source` repeats along all of them, and is expanded in full otherwise.
static Outcome<Tensor> reshapeCompactly(Operation *op, const Tensor &source) {
  // A chain of casts through a dynamic size can declare any static size.
  for (auto [size, declared] :
       llvm::zip(source.getShape(), getShape(op->getOperand(0))))
    if (size != 1 && size != declared && ShapedType::isStatic(declared))
      return Refusal("its sizes are at odds");
  if (isa<tensor::CastOp>(op))
    return source;
  auto expand = dyn_cast<tensor::ExpandShapeOp>(op);
  SmallVector<ReassociationIndices, 4> groups =
      expand ? expand.getReassociationIndices()
             : cast<tensor::CollapseShapeOp>(op).getReassociationIndices();
  SmallVector<int64_t> from(getShape(op->getOperand(0)));
  SmallVector<int64_t> to(getShape(op->getResult(0)));
  for (auto [index, group] : llvm::enumerate(groups)) {
    ReassociationIndices single{int64_t(index)};
    ArrayRef<int64_t> fromAxes = expand ? single : group;
    if (llvm::any_of(fromAxes, [&](int64_t axis) {
          return source.getShape()[axis] != 1;
        }))
      continue;
    for (int64_t axis : fromAxes)
      from[axis] = 1;
    for (int64_t axis : expand ? group : single)
      to[axis] = 1;
  }
  if (ShapedType::isDynamicShape(from))
    return Refusal("it varies along a dynamic axis");
  Outcome<Tensor> whole = broadcastTo(source, from, ChannelAffine::maxChannels);
  return whole ? reshape(*whole, to) : whole;
}

static Outcome<Tensor> readElements(Value value, ConstantEvaluator &constants,
                                    int depth) {
  // The evaluator remembers its answers, so it is best for whatever is small.
  constexpr int64_t smallBytes = 1 << 13;
  auto type = dyn_cast<RankedTensorType>(value.getType());
  Operation *op = value.getDefiningOp();
  if (!op || !type || depth == maxDepth ||
      (Tensor::getByteSize(type).value_or(INT64_MAX) <= smallBytes &&
       constants.isConstant(value)))
    return constants.evaluate(value);

  if (isReshape(op)) {
    Outcome<Tensor> source =
        readElements(op->getOperand(0), constants, depth + 1);
    return source ? reshapeCompactly(op, *source) : source;
  }
  std::optional<Formula> formula = readPointwise(op);
  if (!formula)
    return constants.evaluate(value);
  SmallVector<Tensor> inputs;
  for (const FormulaInput &input : formula->inputs) {
    Outcome<Tensor> tensor = readElements(input.value, constants, depth + 1);
    if (!tensor)
      return tensor;
    inputs.push_back(*tensor);
  }
  return evaluateCompactly(*formula, inputs, ChannelAffine::maxChannels);
}

Outcome<Tensor> hosts::readElements(Value value, ConstantEvaluator &constants) {
  return ::readElements(value, constants, 0);
}

std::optional<double> hosts::readUniform(Value value,
                                         ConstantEvaluator &constants) {
  Outcome<Tensor> tensor = readElements(value, constants);
  if (!tensor || tensor->getNumElements() == 0 ||
      (!tensor->isSplat() && !llvm::all_equal(tensor->toDoubles())))
    return std::nullopt;
  return tensor->getDouble(0);
}

Outcome<SmallVector<Tensor>> hosts::readInputs(const Formula &formula,
                                               const BitVector &needed,
                                               ConstantEvaluator &constants) {
  SmallVector<Tensor> inputs(formula.inputs.size());
  for (unsigned index : needed.set_bits()) {
    const Step &step = formula.steps[index];
    if (step.opcode != Opcode::Input && step.opcode != Opcode::Lookup)
      continue;
    Value value = formula.inputs[step.number].value;
    Outcome<Tensor> tensor = step.opcode == Opcode::Input
                                 ? readElements(value, constants)
                                 : constants.evaluate(value);
    if (!tensor)
      return tensor.getRefusal();
    inputs[step.number] = *tensor;
  }
  return inputs;
}

ElementsAttr hosts::makeAttribute(ArrayRef<int64_t> shape, Type elementType,
                                  ArrayRef<double> values) {
  auto type = RankedTensorType::get(shape, elementType);
  return cast<ElementsAttr>(
      Tensor::fromDoubles(type, values).toDenseAttribute());
}

Value hosts::castTo(OpBuilder &builder, Location loc, Type type, Value value) {
  if (value.getType() == type)
    return value;
  return tensor::CastOp::create(builder, loc, type, value);
}
