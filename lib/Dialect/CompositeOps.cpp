//===- CompositeOps.cpp - Shape rules of softmax, norms and quantizing ----===//

#include "Dialect/ShapeRules.h"

using namespace mlir;
using namespace mlir::nn;

template <typename OpT>
static FailureOr<Shapes> inferSoftmax(OpT op, ArrayRef<Shape> operands) {
  if (failed(checkAxes(op, op.getAxes(), operands[0].size())))
    return failure();
  return computeShapes(op, operands);
}

FailureOr<Shapes> SoftmaxOp::inferShapes(ArrayRef<Shape> operands) {
  return inferSoftmax(*this, operands);
}

FailureOr<Shapes> LogSoftmaxOp::inferShapes(ArrayRef<Shape> operands) {
  return inferSoftmax(*this, operands);
}

static constexpr StringRef normRoles[] = {"scale", "bias"};

static FailureOr<Shapes> inferLayerNorm(Operation *op, int64_t axis,
                                        ArrayRef<Shape> operands) {
  const Shape &input = operands[0];
  if (failed(checkAxes(op, axis, input.size())))
    return failure();
  for (auto [role, shape] : llvm::zip(normRoles, operands.drop_front())) {
    bool fits = shape.size() <= input.size();
    for (auto [size, target] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(input)))
      fits &= size == 1 || mayBeEqual(size, target);
    if (!fits)
      return op->emitOpError("cannot broadcast a ")
             << role << " of " << formatShape(shape) << " to "
             << formatShape(input);
  }
  return computeShapes(op, operands);
}

FailureOr<Shapes> LayerNormOp::inferShapes(ArrayRef<Shape> operands) {
  return inferLayerNorm(*this, getAxis(), operands);
}

FailureOr<Shapes> RmsNormOp::inferShapes(ArrayRef<Shape> operands) {
  return inferLayerNorm(*this, getAxis(), operands);
}

/// The scale and the bias must have `count` values.
static FailureOr<Shapes> inferChannelNorm(Operation *op, int64_t count,
                                          ArrayRef<Shape> operands) {
  for (auto [role, shape] : llvm::zip(normRoles, operands.drop_front()))
    if (failed(checkChannels(op, role, shape, count)))
      return failure();
  return computeShapes(op, operands);
}

FailureOr<Shapes> GroupNormOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkHasChannels(*this, operands[0])))
    return failure();
  int64_t channels = operands[0][1], groups = getGroups();
  if (groups < 1 || groups > maxElements ||
      (ShapedType::isStatic(channels) && channels % groups != 0))
    return emitOpError("cannot divide ")
           << formatShape(channels) << " channels into " << groups << " groups";
  if (mayBeEqual(operands[1][0], groups) && mayBeEqual(operands[2][0], groups))
    return computeShapes(*this, operands);
  return inferChannelNorm(*this, channels, operands);
}

FailureOr<Shapes> InstanceNormOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkHasChannels(*this, operands[0])))
    return failure();
  return inferChannelNorm(*this, operands[0][1], operands);
}

/// `integers` is the operand or the result that is quantized.
template <typename OpT>
static FailureOr<Shapes> inferQuantization(OpT op, Value integers,
                                           ArrayRef<Shape> operands) {
  if (Value zero = op.getZeroPoint();
      zero && getElementTypeOrSelf(zero) != getElementTypeOrSelf(integers))
    return op.emitOpError("has a zero point of ")
           << getElementTypeOrSelf(zero) << " for integers of "
           << getElementTypeOrSelf(integers);
  StringRef roles[] = {"scale", "zero point"};
  for (auto [role, shape] : llvm::zip(roles, operands.drop_front())) {
    if (multiplySizes(shape) == 1)
      continue;
    if (shape.size() != 1)
      return op.emitOpError()
             << role << " must be one value or a vector, but is "
             << formatShape(shape);
    if (failed(checkAxes(op, op.getAxis(), operands[0].size())) ||
        failed(checkChannels(op, role, shape, operands[0][op.getAxis()])))
      return failure();
  }
  return computeShapes(op, operands);
}

FailureOr<Shapes> QuantizeOp::inferShapes(ArrayRef<Shape> operands) {
  return inferQuantization(*this, getResult(), operands);
}

FailureOr<Shapes> DequantizeOp::inferShapes(ArrayRef<Shape> operands) {
  return inferQuantization(*this, getInput(), operands);
}
