//===- FoldPass.h - The body that all fold passes share -------------------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_FOLDPASS_H
#define NN_LIB_TRANSFORMS_UTILS_FOLDPASS_H

#include "nn/Transforms/Folds.h"

namespace mlir::nn {

/// Applies `folds` inside `root`. With `explain`, emits a remark with the
/// reason for each leftover.
void runFoldPass(Operation *root, std::set<Fold> folds, bool explain = false,
                 bool forQuantization = false);

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_FOLDPASS_H
