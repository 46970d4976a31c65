//===- Answers.h - What the models of several dialects say alike ----------===//

#ifndef NN_LIB_INTERFACES_ANSWERS_H
#define NN_LIB_INTERFACES_ANSWERS_H

#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/Forms.h"

namespace mlir::nn {

/// For an op that plays no role in the folds.
inline Refusal refuseUnknown(Operation *op) {
  return Refusal("{op} can neither absorb a scale or shift nor let one pass",
                 op);
}

/// `crossing`, for an op that also does something like a ReLU.
inline Crossing rectify(Crossing crossing) {
  crossing.needsPositiveScale = true;
  crossing.whyNoShift = "it bends at zero";
  return crossing;
}

/// A matrix product of two tensors that are not constant, whose batch axes
/// `crossing` keeps.
inline Crossing multiplyTensors(Crossing crossing) {
  crossing.kind = Crossing::Kind::Product;
  crossing.operands = {0, 1};
  crossing.whyNoShift = "neither of its operands is constant";
  return crossing;
}

/// An op that puts the `indexRank` axes of `indices` in the place of `axis` of
/// `data`, its first operand. Negative indices count from the end.
Crossing describeGather(Value data, Value indices, int64_t indexRank,
                        int64_t axis, ConstantEvaluator &constants);

/// An op that reverses `axes` of `data`, its first operand.
Crossing describeReversal(Value data, ArrayRef<int64_t> axes);

} // namespace mlir::nn

#endif // NN_LIB_INTERFACES_ANSWERS_H
