//===- Decompose.h - Writes composite nn ops with simpler ones ------------===//

#ifndef NN_TRANSFORMS_DECOMPOSE_H
#define NN_TRANSFORMS_DECOMPOSE_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {

/// Adds a pattern that replaces softmax, the norms but batch norm, resize,
/// quantize and dequantize by simpler nn ops. No type changes. It does not
/// match an op that is past the limits, such as a resize with too many taps.
void populateDecomposePatterns(RewritePatternSet &patterns);

/// What `--nn-decompose` does: replaces all such ops inside `root`, or emits
/// one error for those that cannot be.
LogicalResult decomposeOps(Operation *root);

} // namespace mlir::nn

#endif // NN_TRANSFORMS_DECOMPOSE_H
