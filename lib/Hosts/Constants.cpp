//===- Constants.cpp - Constants as hosts spell them ----------------------===//

#include "Hosts/Constants.h"

#include "Support/Shapes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Interfaces/ChannelAffine.h"

#include <cstring>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

//===----------------------------------------------------------------------===//
// Moving elements
//===----------------------------------------------------------------------===//

static Tensor makeSplat(const Tensor &source, ArrayRef<int64_t> shape) {
  RankedTensorType type = source.getType().clone(shape);
  if (isa<FloatType>(type.getElementType()))
    return Tensor::fromDoubles(type, source.getDouble(0));
  return Tensor::fromInts(type, source.getInt(0));
}

static bool isUniform(const Tensor &tensor) {
  return tensor.isSplat() || tensor.getNumElements() == 1;
}

Tensor hosts::gather(const Tensor &source, ArrayRef<int64_t> shape,
                     int64_t offset, ArrayRef<int64_t> strides) {
  if (isUniform(source))
    return makeSplat(source, shape);
  int64_t count = ShapedType::getNumElements(shape);
  bool isInOrder = count == source.getNumElements() && offset == 0;
  for (auto [size, stride, dense] :
       llvm::zip_equal(shape, strides, computeStrides(shape)))
    isInOrder &= size == 1 || stride == dense;
  if (isInOrder)
    return source.reshape(shape);

  Tensor result = Tensor::allocate(source.getType().clone(shape));
  int64_t size = Tensor::getElementSize(source.getElementType());
  const char *from = source.getBytes().data();
  char *to = result.getMutableBytes().data();
  SmallVector<int64_t> coordinates(shape.size());
  for (int64_t index = 0; index < count; ++index) {
    std::memcpy(to + index * size, from + offset * size, size);
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++coordinates[axis] < shape[axis])
        break;
      offset -= strides[axis] * std::exchange(coordinates[axis], 0);
    }
  }
  return result;
}

static Objection checkSize(const Tensor &like, ArrayRef<int64_t> shape,
                           int64_t budget) {
  if (!Tensor::getByteSize(like.getType().clone(shape)) ||
      ShapedType::getNumElements(shape) > budget)
    return Refusal("it would take too much memory");
  if (llvm::is_contained(shape, 0) || like.getNumElements() == 0)
    return Refusal("it is empty");
  return std::nullopt;
}

Outcome<Tensor> hosts::broadcastTo(const Tensor &source,
                                   ArrayRef<int64_t> shape, int64_t budget) {
  if (Objection objection =
          checkSize(source, shape, isUniform(source) ? INT64_MAX : budget))
    return *objection;
  SmallVector<int64_t> strides = computeStrides(source.getShape());
  for (auto [stride, size] : llvm::zip_equal(strides, source.getShape()))
    stride = size == 1 ? 0 : stride;
  return gather(source, shape, 0, strides);
}

Outcome<Tensor> hosts::slice(const Tensor &source, ArrayRef<int64_t> starts,
                             ArrayRef<int64_t> sizes, ArrayRef<int64_t> steps,
                             int64_t budget) {
  if (Objection objection = checkSize(source, sizes, budget))
    return *objection;
  SmallVector<int64_t> strides = computeStrides(source.getShape());
  int64_t offset = 0;
  for (auto [axis, whole] : llvm::enumerate(source.getShape())) {
    double first = starts[axis];
    double last = first + double(sizes[axis] - 1) * steps[axis];
    if (std::min(first, last) < 0 || std::max(first, last) >= whole)
      return Refusal("a slice is out of range");
    offset += starts[axis] * strides[axis];
    strides[axis] *= sizes[axis] == 1 ? 0 : steps[axis];
  }
  return gather(source, sizes, offset, strides);
}

Outcome<Tensor> hosts::concatenate(ArrayRef<Tensor> parts, int64_t axis,
                                   ArrayRef<int64_t> shape, int64_t budget) {
  if (Objection objection = checkSize(parts[0], shape, budget))
    return *objection;
  int64_t missing = ShapedType::getNumElements(shape);
  for (const Tensor &part : parts)
    missing -= std::min(part.getNumElements(), budget + 1);
  // Unreachable: the verifiers compare static sizes, but memory is at stake.
  if (missing != 0)
    return Refusal("its sizes are at odds");

  Tensor result = Tensor::allocate(parts[0].getType().clone(shape));
  int64_t rows = ShapedType::getNumElements(shape.take_front(axis));
  char *start = result.getMutableBytes().data();
  size_t rowSize = result.getBytes().size() / rows;
  for (const Tensor &part : parts) {
    Tensor stored = part.expandSplat();
    size_t size = stored.getBytes().size() / rows;
    for (int64_t row = 0; row < rows; ++row)
      llvm::copy(stored.getBytes().slice(row * size, size),
                 start + row * rowSize);
    start += size;
  }
  return result;
}

Outcome<Tensor> hosts::reshape(const Tensor &source, ArrayRef<int64_t> shape) {
  if (Objection objection = checkSize(source, shape, INT64_MAX))
    return *objection;
  // Unreachable: the verifiers compare static sizes, but memory is at stake.
  if (ShapedType::getNumElements(shape) != source.getNumElements())
    return Refusal("its sizes are at odds");
  return source.reshape(shape);
}

//===----------------------------------------------------------------------===//
// Reading without expanding
//===----------------------------------------------------------------------===//

/// How many ops deep to look. The evaluator takes over from there.
static constexpr int maxDepth = 6;

static bool isReshape(Operation *op) {
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
             op) &&
         llvm::all_of(
             TypeRange{op->getOperand(0).getType(), op->getResult(0).getType()},
             isFloatTensor);
}

/// The formula of `op`, if it can be computed from compact inputs.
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

/// What the reshape `op` makes of the compact `source`. Each group of axes is
/// either left out whole or spelled out whole.
static Outcome<Tensor> reshapeCompactly(Operation *op, const Tensor &source) {
  // By way of a dynamic size, casts can promise any other.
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

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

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
