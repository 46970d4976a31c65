//===- DeadOps.h - Erases what a fold left unused -------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_DEADOPS_H
#define NN_LIB_FOLD_ENGINE_DEADOPS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {

/// Remembers which ops are unused to begin with. A host's IR is otherwise not
/// ours to clean up.
class DeadOpSweeper {
public:
  explicit DeadOpSweeper(Operation *root);

  /// Erases the ops without effects that have lost their users since. Says
  /// whether one of them computed on data, and so may have been in a fold's
  /// way.
  bool sweep(RewriterBase &rewriter) const;

private:
  Operation *root;
  DenseSet<Operation *> unusedBefore;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_DEADOPS_H
