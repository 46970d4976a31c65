//===- Interpreter.cpp - Computes a formula on constants ------------------===//
//
// Each step is computed for a batch of points at a time, in doubles, and then
// rounded to its type. An integer that a double cannot hold, or that would
// wrap, is refused.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Interpreter.h"

#include "Hosts/Common/DataMovement.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

static double compute(const Step &step, double x, double y, double z) {
  switch (step.opcode) {
  case Opcode::Literal:
    return step.literal;
  case Opcode::Neg:
    return -x;
  case Opcode::Abs:
    return std::abs(x);
  case Opcode::Add:
    return x + y;
  case Opcode::Sub:
    return x - y;
  case Opcode::Mul:
    return x * y;
  case Opcode::Div:
    return x / y;
  case Opcode::Max:
    return std::max(x, y);
  case Opcode::Min:
    return std::min(x, y);
  case Opcode::Compare:
    return (step.number & (x < y    ? Less
                           : x == y ? Equal
                           : x > y  ? Greater
                                    : Unordered)) != 0;
  case Opcode::Select:
    return x != 0 ? y : z;
  case Opcode::Call:
    return step.function(x, y);
  default:
    return x;
  }
}

static Objection roundColumn(Type type, Column &column) {
  if (type.isF32()) {
    for (double &value : column)
      value = float(value);
  } else if (isa<FloatType>(type)) {
    for (double &value : column)
      value = roundTo(type, value);
  } else {
    int bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    double end = std::ldexp(1, std::clamp(bits - 1, 1, 53));
    double start = bits == 1 || type.isUnsignedInteger() ? -1 : -end;
    if (!llvm::all_of(column, [&](double x) { return start < x && x < end; }))
      return Refusal("an integer is out of range");
  }
  return std::nullopt;
}

static Objection lookUp(const Step &step, const Tensor &table,
                        ArrayRef<Column> columns, Column &column) {
  for (auto [point, value] : llvm::enumerate(column)) {
    int64_t position = 0;
    for (auto [argument, size] : llvm::zip(step.arguments, table.getShape())) {
      double coordinate = columns[argument][point];
      if (coordinate < 0 || coordinate >= size)
        return Refusal("an index is out of range");
      position = position * size + int64_t(coordinate);
    }
    value = table.getDouble(position);
  }
  return std::nullopt;
}

static Objection computeColumn(const Step &step, ArrayRef<Column> columns,
                               Column &column) {
  const double *arguments[3] = {column.data(), column.data(), column.data()};
  for (auto [data, argument] : llvm::zip(arguments, step.arguments))
    data = columns[argument].data();
  auto [x, y, z] = arguments;
  bool isExtremum = step.opcode == Opcode::Max || step.opcode == Opcode::Min;
  for (size_t i = 0; i < column.size(); ++i) {
    // Ops for the maximum and the minimum differ in how they treat NaN.
    if (isExtremum && std::isunordered(x[i], y[i]))
      return Refusal("it takes the maximum or minimum of a NaN");
    column[i] = compute(step, x[i], y[i], z[i]);
  }
  if (step.opcode == Opcode::Assert && llvm::is_contained(column, 0.0))
    return Refusal("an assertion fails");
  return std::nullopt;
}

/// `tensor`, whose axes follow `axes` of the result, broadcast to `shape`.
static Tensor broadcastInput(const Tensor &tensor, ArrayRef<int64_t> axes,
                             ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size());
  for (auto [axis, size, stride] :
       llvm::zip(axes, tensor.getShape(), computeStrides(tensor.getShape())))
    if (axis != FormulaInput::fixed && size != 1)
      strides[axis] += stride;
  return gather(tensor, shape, 0, strides);
}

Objection hosts::interpret(
    const Formula &formula, ArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
    const BitVector &needed,
    function_ref<void(int64_t, int64_t, ArrayRef<Column>)> consume) {
  SmallVector<Tensor> tensors(inputs);
  for (unsigned index : needed.set_bits())
    if (const Step &step = formula.steps[index]; step.opcode == Opcode::Input)
      tensors[step.number] = broadcastInput(
          inputs[step.number], formula.inputs[step.number].axes, shape);

  constexpr int64_t batchSize = 1024;
  SmallVector<int64_t> strides = computeStrides(shape);
  std::vector<Column> columns(formula.steps.size());
  int64_t total = ShapedType::getNumElements(shape);
  for (int64_t offset = 0; offset < total; offset += batchSize) {
    int64_t count = std::min(batchSize, total - offset);
    for (unsigned index : needed.set_bits()) {
      const Step &step = formula.steps[index];
      Column &column = columns[index];
      column.resize(count);
      Objection objection;
      if (step.opcode == Opcode::Input)
        tensors[step.number].read(offset, column);
      else if (step.opcode == Opcode::Lookup)
        objection = lookUp(step, tensors[step.number], columns, column);
      else if (step.opcode == Opcode::Index)
        for (int64_t i = 0; i < count; ++i)
          column[i] = (offset + i) / strides[step.number] % shape[step.number];
      else
        objection = computeColumn(step, columns, column);
      if (!objection && step.type)
        objection = roundColumn(step.type, column);
      if (objection)
        return objection;
    }
    consume(offset, count, columns);
  }
  return std::nullopt;
}

Outcome<SmallVector<int64_t>> hosts::getVaryingShape(const Formula &formula,
                                                     ArrayRef<Tensor> inputs,
                                                     const BitVector &needed) {
  ArrayRef<int64_t> declared = getShape(formula.op->getResult(0));
  SmallVector<int64_t> shape(declared.size(), 1);
  bool agrees = true;
  auto require = [&](int64_t axis, int64_t size) {
    agrees &= size > 0 && (shape[axis] == 1 || shape[axis] == size) &&
              (declared[axis] == size || ShapedType::isDynamic(declared[axis]));
    shape[axis] = size;
  };
  for (unsigned index : needed.set_bits()) {
    const Step &step = formula.steps[index];
    if (step.opcode == Opcode::Index)
      require(step.number, declared[step.number]);
    if (step.opcode != Opcode::Input)
      continue;
    const Tensor &tensor = inputs[step.number];
    agrees &= tensor.getNumElements() > 0;
    for (auto [axis, size] :
         llvm::zip(formula.inputs[step.number].axes, tensor.getShape()))
      if (axis != FormulaInput::fixed && size != 1 && !tensor.isSplat())
        require(axis, size);
  }
  if (!agrees || !Tensor::getByteSize(RankedTensorType::get(
                     shape, Float64Type::get(formula.op->getContext()))))
    return Refusal("its sizes are unknown, zero or at odds");
  return shape;
}

Outcome<Tensor> hosts::evaluateCompactly(const Formula &formula,
                                         ArrayRef<Tensor> inputs,
                                         int64_t budget) {
  BitVector needed = formula.getAssertions();
  needed |= formula.getBackwardSlice(formula.result);
  Outcome<SmallVector<int64_t>> shape =
      getVaryingShape(formula, inputs, needed);
  if (!shape)
    return shape.getRefusal();
  // The budget counts stored elements, and about eight steps cost as much as
  // one.
  int64_t cost = 1 + needed.count() / 8;
  if (ShapedType::getNumElements(*shape) > budget / cost)
    return Refusal("it would take too long to compute");

  const Step &last = formula.steps[formula.result];
  if (last.opcode == Opcode::Input && needed.count() == 1)
    return broadcastInput(inputs[last.number], formula.inputs[last.number].axes,
                          *shape);
  Tensor result = Tensor::allocate(RankedTensorType::get(*shape, last.type));
  if (Objection objection =
          interpret(formula, inputs, *shape, needed,
                    [&](int64_t offset, int64_t, ArrayRef<Column> columns) {
                      result.write(offset, columns[formula.result]);
                    }))
    return *objection;
  return result;
}
