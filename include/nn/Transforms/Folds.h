//===- Folds.h - Runs the folds, and says what happened -------------------===//

#ifndef NN_TRANSFORMS_FOLDS_H
#define NN_TRANSFORMS_FOLDS_H

#include "nn/Fold/Options.h"

namespace mlir::nn {

/// Applies the folds to everything inside `root` until nothing changes.
FoldReport applyFolds(Operation *root, const FoldOptions &options = {});

} // namespace mlir::nn

#endif // NN_TRANSFORMS_FOLDS_H
