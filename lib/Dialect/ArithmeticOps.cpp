//===- ArithmeticOps.cpp - Shape rules of products, sums and norms --------===//

#include "Dialect/ShapeRules.h"
#include "nn/Dialect/NNIntegerOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

static LogicalResult checkInnerSizes(Operation *op, int64_t lhs, int64_t rhs) {
  if (mayBeEqual(lhs, rhs))
    return success();
  return op->emitOpError("cannot multiply rows of ")
         << lhs << " values with columns of " << rhs;
}

/// The axes in front of the matrix.
template <typename T>
static SmallVector<T, 5> getBatch(ArrayRef<T> shape) {
  return SmallVector<T, 5>(shape.drop_back(std::min<size_t>(2, shape.size())));
}

static FailureOr<Shapes> inferProduct(Operation *op, ArrayRef<Shape> operands) {
  ArrayRef<int64_t> lhs = operands[0], rhs = operands[1];
  if (lhs.empty() || rhs.empty())
    return op->emitOpError("cannot multiply a scalar");
  if (failed(checkInnerSizes(op, lhs.back(), rhs.take_back(2).front())))
    return failure();
  if (failed(inferBroadcastShape(op, {getBatch(lhs), getBatch(rhs)})))
    return failure();
  return computeShapes(op, operands);
}

static ResultSizes computeProductSizes(ArrayRef<Size> lhs, ArrayRef<Size> rhs) {
  Sizes result = getBroadcastSizes({getBatch(lhs), getBatch(rhs)});
  if (lhs.size() > 1)
    result.push_back(lhs.drop_back().back());
  if (rhs.size() > 1)
    result.push_back(rhs.back());
  return {result};
}

FailureOr<Shapes> MatMulOp::inferShapes(ArrayRef<Shape> operands) {
  return inferProduct(*this, operands);
}

ResultSizes MatMulOp::computeSizes(ArrayRef<Sizes> operands) {
  return computeProductSizes(operands[0], operands[1]);
}

FailureOr<Shapes> IntegerMatMulOp::inferShapes(ArrayRef<Shape> operands) {
  return inferProduct(*this, operands);
}

ResultSizes IntegerMatMulOp::computeSizes(ArrayRef<Sizes> operands) {
  return computeProductSizes(operands[0], operands[1]);
}

FailureOr<Shapes> DenseOp::inferShapes(ArrayRef<Shape> operands) {
  const Shape &input = operands[0], &weights = operands[1];
  if (input.size() != 2 || weights.size() != 2)
    return emitOpError("input and weights must be matrices, but are ")
           << formatShape(input) << " and " << formatShape(weights);
  if (failed(checkInnerSizes(*this, input[!getTransposeInput()],
                             weights[getTransposeWeights()])))
    return failure();
  Shape result = computeShapes(*this, operands)[0];
  if (!getBias())
    return Shapes{result};

  bool fits = operands[2].size() <= 2;
  for (auto [size, target] :
       llvm::zip(llvm::reverse(operands[2]), llvm::reverse(result)))
    fits &= size == 1 || mayBeEqual(size, target);
  if (!fits)
    return emitOpError("cannot broadcast a bias of ")
           << formatShape(operands[2]) << " to " << formatShape(result);
  return Shapes{result};
}

ResultSizes DenseOp::computeSizes(ArrayRef<Sizes> operands) {
  return {Sizes{operands[0][getTransposeInput()],
                operands[1][!getTransposeWeights()]}};
}

FailureOr<Shapes> BatchNormOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  if (!std::isfinite(getEpsilon()) || getEpsilon() < 0)
    return emitOpError("epsilon must be finite and not negative");
  if (!std::isfinite(getRescaleFactor()))
    return emitOpError("rescale_factor must be finite");
  StringRef roles[] = {"mean", "variance", getGamma() ? "gamma" : "beta",
                       "beta"};
  Shape result = operands[0];
  int64_t &channels = result[getAxis()];
  for (auto [role, shape] : llvm::zip(roles, operands.drop_front())) {
    if (failed(checkChannels(*this, role, shape, channels)))
      return failure();
    channels = std::max(channels, shape.front()); // Dynamic is negative.
  }
  return Shapes{result};
}

FailureOr<Shapes> BiasAddOp::inferShapes(ArrayRef<Shape> operands) {
  const Shape &input = operands[0];
  if (failed(checkHasChannels(*this, input)) ||
      failed(checkChannels(*this, "bias", operands[1],
                           input[getChannelAxis(getLayout(), input.size())])))
    return failure();
  return Shapes{input};
}

FailureOr<Shapes> AddNOp::inferShapes(ArrayRef<Shape> operands) {
  FailureOr<Shape> shape =
      unifyShapes(*this, operands.take_front(getInputs().size()));
  if (failed(shape))
    return failure();
  if (!getBias())
    return Shapes{*shape};

  if (failed(checkHasChannels(*this, *shape)))
    return failure();
  int64_t values = operands.back().front();
  int64_t channels = (*shape)[getChannelAxis(getLayout(), shape->size())];
  int64_t sample = multiplySizes(ArrayRef(*shape).drop_front());
  if (!mayBeEqual(values, channels) && !mayBeEqual(values, sample))
    return emitOpError("bias has ")
           << values << " values, but there are " << channels
           << " channels and " << sample << " elements in a sample";
  return Shapes{*shape};
}

FailureOr<Shapes> MeanOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxes(), operands[0].size())))
    return failure();
  return computeShapes(*this, operands);
}

ResultSizes MeanOp::computeSizes(ArrayRef<Sizes> operands) {
  return {getReducedSizes(operands[0], getAxes(), getKeepDims())};
}

FailureOr<Shapes> CastOp::inferShapes(ArrayRef<Shape> operands) {
  return Shapes{operands[0]};
}

Value nn::createActivation(OpBuilder &builder, Location loc,
                           Activation activation, Value input) {
  switch (activation) {
  case Activation::None:
    return input;
  case Activation::Relu:
    return ReluOp::create(builder, loc, input.getType(), input);
  case Activation::Relu6:
    return Relu6Op::create(builder, loc, input.getType(), input);
  case Activation::ReluN1To1:
    return ReluN1To1Op::create(builder, loc, input.getType(), input);
  case Activation::Tanh:
    return TanhOp::create(builder, loc, input.getType(), input);
  }
  llvm_unreachable("unknown activation");
}
