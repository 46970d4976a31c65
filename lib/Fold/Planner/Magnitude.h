//===- Magnitude.h - Estimates the size of an activation ------------------===//
//
// The precision checks assume activations of about 1. If the parameters before
// a value show that it is far smaller, as after `nn.mul %x, 1e-6`, it tolerates
// only a smaller offset.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_MAGNITUDE_H
#define NN_LIB_FOLD_PLANNER_MAGNITUDE_H

#include "Fold/Engine/FoldEngine.h"

namespace mlir::nn {

/// The magnitude of the largest channel of `value`, estimated from the
/// parameters of the few ops before it. The inputs of those ops, and of any
/// layer, are assumed to be about 1.
double estimateMagnitude(FoldEngine &engine, Value value);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_MAGNITUDE_H
