//===- Magnitude.cpp - Estimates the size of an activation ----------------===//

#include "Fold/Planner/Magnitude.h"

#include "Fold/Algebra/Accuracy.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

static double estimate(FoldEngine &engine, Value value, int &budget) {
  Operation *op = value.getDefiningOp();
  if (!op || --budget < 0 || engine.isConstant(value))
    return 1;
  auto estimateOperand = [&](unsigned index) {
    return estimate(engine, op->getOperand(index), budget);
  };
  if (const Outcome<PendingLinear> &linear = engine.getLinear(op)) {
    const LinearForm &form = linear->getForm();
    return findLargest(linear->estimateOutputMagnitude().getScale()) +
           (form.addendOperand ? estimateOperand(*form.addendOperand)
                               : findLargest(form.bias.getShift()));
  }
  if (const Outcome<PendingAffine> &pending = engine.getAffine(op)) {
    const AffineForm &form = pending->original;
    double input = form.inputMagnitude
                       ? findLargest(form.inputMagnitude->getScale())
                       : estimateOperand(form.inputOperand);
    return findLargest(pending->affine.getScale()) * input +
           findLargest(pending->affine.getShift());
  }
  const Outcome<Crossing> &crossing = engine.getCrossing(op);
  if (!crossing || crossing->kind == Crossing::Kind::ShapeOnly)
    return 1;
  bool isProduct = crossing->kind == Crossing::Kind::Product;
  double result = isProduct ? 1 : 0;
  for (unsigned operand : crossing->operands) {
    double size = estimateOperand(operand);
    result = isProduct ? result * size : std::max(result, size);
    // Shortcut: it bounds the time on a wide op, and can only lower the
    // estimate.
    if (budget < 0 && !isProduct)
      break;
  }
  return result;
}

double nn::estimateMagnitude(FoldEngine &engine, Value value) {
  int budget = 8;
  return estimate(engine, value, budget);
}

bool nn::isRawInput(FoldEngine &engine, Value value) {
  constexpr int mostSteps = 8;
  for (int step = 0; step < mostSteps; ++step) {
    Operation *op = value.getDefiningOp();
    if (!op)
      return value.getParentBlock()
          ->getParentOp()
          ->hasTrait<OpTrait::IsIsolatedFromAbove>();
    if (const Outcome<PendingAffine> &pending = engine.getAffine(op)) {
      value = op->getOperand(pending->original.inputOperand);
      continue;
    }
    const Outcome<Crossing> &crossing = engine.getCrossing(op);
    if (!crossing)
      return op->getNumOperands() > 0 &&
             getElementTypeOrSelf(op->getOperand(0)).isInteger(8);
    using Kind = Crossing::Kind;
    if (!llvm::is_contained({Kind::Transpose, Kind::Reshape, Kind::Concat,
                             Kind::Slice, Kind::Gather},
                            crossing->kind))
      break;
    value = op->getOperand(crossing->operands[0]);
  }
  return false;
}

double nn::estimateInputSize(FoldEngine &engine, Operation *layer) {
  constexpr int64_t mostColors = 4;
  const PendingLinear &linear = *engine.getLinear(layer);
  const LinearForm &form = linear.getForm();
  bool readsImage =
      linear.getStorageType().isF32() &&
      ChannelAffine::countChannels(form.inputAxes) <= mostColors &&
      WeightSizes(form.weightLayout).kernel.size() >= 2 &&
      isRawInput(engine, layer->getOperand(form.inputOperand));
  // That takes the bound on a shift from 64 to 256.
  return readsImage ? 4 : 1;
}
