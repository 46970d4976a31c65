//===- DataMovement.cpp - TOSA's pools, reshapes and the like -------------===//
//
//   max_pool2d(s * x + t) = s * max_pool2d(x) + t      if s > 0
//
// Says how affines cross the ops that rearrange or reduce data, and evaluates
// those that front ends apply to weights.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/DataMovement.h"
#include "Hosts/Tosa/Tosa.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

/// An op that mixes the elements along `axes`.
static Crossing describeMixing(Operation *op, ArrayRef<int64_t> axes) {
  return Crossing::keepingAxes(getShape(op->getResult(0)).size(), axes);
}

/// An op that takes the maximum or the minimum along `axes`.
static Crossing describeExtremum(Operation *op, ArrayRef<int64_t> axes) {
  Crossing crossing = describeMixing(op, axes);
  crossing.needsPositiveScale = true;
  return crossing;
}

static Outcome<Crossing> describeTosaSlice(tosa::SliceOp op) {
  std::optional<SmallVector<int64_t>> starts = readTosaShape(op.getStart());
  if (!starts || starts->size() != getShape(op).size())
    return Refusal("the start of {op} is not constant", op);
  return describeSlice(*starts, SmallVector<int64_t>(starts->size(), 1));
}

static Outcome<Crossing> describeTosaSum(tosa::ReduceSumOp op) {
  ArrayRef<int64_t> shape = getShape(op.getInput());
  int64_t axis = op.getAxis();
  return describeReduction(
      op, {Opcode::Add,
           0.0,
           describeMixing(op, axis).sourceAxes,
           {size_t(axis) < shape.size() ? shape[axis] : ShapedType::kDynamic}});
}

static Outcome<Crossing> describeTosaPad(tosa::PadOp op,
                                         ConstantEvaluator &constants) {
  std::optional<SmallVector<int64_t>> pads = readTosaShape(op.getPadding());
  // Unreachable: the verifier rejects it.
  if (!pads)
    return Refusal("the padding of {op} is not constant", op);
  SmallVector<int64_t> padded;
  for (auto [index, size] : llvm::enumerate(*pads))
    if (size != 0)
      padded.push_back(index / 2);
  return describePad(op, padded, op.getPadConst(), constants);
}

static Outcome<Crossing> describeByKind(Operation *op,
                                        ConstantEvaluator &constants) {
  // A pool's padding is narrower than its window, and never counts.
  return llvm::TypeSwitch<Operation *, Outcome<Crossing>>(op)
      .Case<tosa::AvgPool2dOp, tosa::ResizeOp>(
          [](Operation *op) { return describeMixing(op, {1, 2}); })
      .Case([](tosa::MaxPool2dOp op) { return describeExtremum(op, {1, 2}); })
      .Case<tosa::ReduceMaxOp, tosa::ReduceMinOp>(
          [](auto op) { return describeExtremum(op, int64_t(op.getAxis())); })
      .Case([](tosa::ReduceSumOp op) { return describeTosaSum(op); })
      .Case([](tosa::ReverseOp op) {
        return describeReversal(op->getOperand(0), int64_t(op.getAxis()));
      })
      .Case([&](tosa::MatMulOp) { return describeTosaProduct(op, constants); })
      .Case([](tosa::ReshapeOp) { return describeReshape(0); })
      .Case([](tosa::ConcatOp op) { return describeConcat(op, op.getAxis()); })
      .Case([](tosa::SliceOp op) { return describeTosaSlice(op); })
      .Case([&](tosa::PadOp op) { return describeTosaPad(op, constants); })
      .Default([&](Operation *op) {
        return describeElementwiseCrossing(op, constants);
      });
}

/// TOSA's verifiers let a resize change the type, and a pool the channels.
static bool keepsTypeAndSizes(Operation *op, const Crossing &crossing) {
  Value input = op->getOperand(crossing.operands[0]), result = op->getResult(0);
  for (auto [source, size] : llvm::zip(crossing.sourceAxes, getShape(result)))
    if (source != Crossing::mixed && size_t(source) < getShape(input).size() &&
        failed(verifyCompatibleDims({getShape(input)[source], size})))
      return false;
  return getElementTypeOrSelf(input) == getElementTypeOrSelf(result);
}

Outcome<Crossing> hosts::describeTosaCrossing(Operation *op,
                                              ConstantEvaluator &constants) {
  Outcome<Crossing> crossing = describeByKind(op, constants);
  if (crossing && !keepsTypeAndSizes(op, *crossing))
    return Refusal("{op} changes the type or the size of its channels", op);
  return crossing;
}

std::optional<Evaluation> hosts::getTosaEvaluation(Operation *op) {
  if (isa<tosa::ReshapeOp>(op))
    return evaluateAsReshape(op);
  if (auto concat = dyn_cast<tosa::ConcatOp>(op))
    return evaluateAsConcat(op, concat.getAxis());
  if (!isa<tosa::SliceOp, tosa::ReverseOp>(op))
    return getElementwiseEvaluation(op);

  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  SmallVector<int64_t> starts(shape.size()), steps(shape.size(), 1);
  // Unreachable: the verifiers compare the ranks of all that can be constant.
  if (getShape(op->getOperand(0)).size() != shape.size())
    return std::nullopt;
  if (auto reverse = dyn_cast<tosa::ReverseOp>(op)) {
    starts[reverse.getAxis()] = shape[reverse.getAxis()] - 1;
    steps[reverse.getAxis()] = -1;
    return evaluateAsSlice(op, starts, steps);
  }
  std::optional<SmallVector<int64_t>> given = readTosaShape(op->getOperand(1));
  if (!given)
    return std::nullopt;
  // Unreachable: the verifier compares them.
  if (given->size() != shape.size())
    return std::nullopt;
  return evaluateAsSlice(op, *given, steps);
}
