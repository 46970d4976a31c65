//===- Reference.h - Runs nn ops the plain way ----------------------------===//
//
// Floats are computed in f64 and rounded once for each op; integers are exact.
// This is the oracle for the folds and the lowering, so it shares only the
// dialect with them.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_REFERENCE_REFERENCE_H
#define NN_LIB_REFERENCE_REFERENCE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectRegistry.h"
#include "nn/Support/Tensor.h"

namespace mlir::nn {

/// Attaches `EvaluableOpInterface` to the nn ops.
void registerReferenceModels(DialectRegistry &registry);

using Tensors = SmallVector<Tensor>;

/// The results of `function`. An op that cannot be evaluated is a refusal. A
/// value is freed after its last use.
Outcome<Tensors> evaluateFunction(func::FuncOp function,
                                  ArrayRef<Tensor> arguments);

/// Values that depend only on `seed`: floats in [-2, 2), and integers that are
/// small enough to serve as indices. `type` is static.
Tensor makeSeededTensor(RankedTensorType type, uint64_t seed);

/// Seeded arguments, with sizes for the dynamic dimensions that every shape
/// rule accepts. The first axis gets a batch size, and all others one size.
Outcome<Tensors> makeSeededArguments(func::FuncOp function, uint64_t seed);

/// The largest difference between two tensors, over the largest finite
/// magnitude in `expected`. Infinite if their shapes or element types differ,
/// or if they disagree on what is infinite or NaN.
double getRelativeError(const Tensor &expected, const Tensor &actual);

} // namespace mlir::nn

#endif // NN_LIB_REFERENCE_REFERENCE_H
