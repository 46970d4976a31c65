//===- Magnitude.h - Guesses whether an activation is small ---------------===//

#ifndef NN_LIB_FOLD_PLANNER_MAGNITUDE_H
#define NN_LIB_FOLD_PLANNER_MAGNITUDE_H

#include "Fold/Engine/FoldEngine.h"

namespace mlir::nn {

/// The size of the largest channel of `value`, from the parameters of the few
/// ops before it. What lies beyond those, or beyond a layer, is taken to be 1.
double guessMagnitude(FoldEngine &engine, Value value);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_MAGNITUDE_H
