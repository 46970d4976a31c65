//===- Answers.h - What the models of several dialects say alike ----------===//

#ifndef NN_LIB_INTERFACES_ANSWERS_H
#define NN_LIB_INTERFACES_ANSWERS_H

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

} // namespace mlir::nn

#endif // NN_LIB_INTERFACES_ANSWERS_H
