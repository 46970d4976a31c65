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

/// Whether `value` is an input of the graph, or integers cast to floats, apart
/// from a few affines and ops that move data.
bool isRawInput(FoldEngine &engine, Value value);

/// The magnitude that the bounds on a shift assume for the input of `layer`. It
/// is above 1 for the first convolution of an image, whose pixels reach 255.
double estimateInputSize(FoldEngine &engine, Operation *layer);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_MAGNITUDE_H
