//===- Decompositions.h - Formulas for the composite nn ops ---------------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_DECOMPOSITIONS_H
#define NN_LIB_TRANSFORMS_UTILS_DECOMPOSITIONS_H

#include "Dialect/Term.h"

namespace mlir::nn {

/// The result of `op`, which has the trait `Composite`, from simpler ops.
Term buildDecomposition(TermBuilder &terms, Operation *op);
Term buildResize(TermBuilder &terms, ResizeOp op);

/// 1 / sqrt(mean(x * x) + epsilon), where the mean is over `axes`.
Term getInverseDeviation(Term x, ArrayRef<int64_t> axes, double epsilon);

/// log(sum(exp(x))) over `axes`, where the largest element of x is 0.
Term getLogSumExp(Term x, ArrayRef<int64_t> axes);

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_DECOMPOSITIONS_H
