//===- DeadOps.h - Erases what a fold left unused -------------------------===//
//
//   %w  = nn.constant ...
//   %w' = nn.constant ...         ->     %w' = nn.constant ...
//   %0  = nn.conv %x, %w'                %0  = nn.conv %x, %w'
//
// This is dead code elimination, but only of the ops that lost their last user
// to a fold. The rest of a host's IR stays as it is, dead or not.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_DEADOPS_H
#define NN_LIB_FOLD_ENGINE_DEADOPS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {

/// Construct it before the folds: it records which ops are already unused.
class DeadOpSweeper {
public:
  explicit DeadOpSweeper(Operation *root);

  /// Erases the ops without side effects that have become unused since. Returns
  /// true if one of them read an activation, which then has one user fewer and
  /// may allow another fold.
  bool sweep(RewriterBase &rewriter) const;

private:
  Operation *root;
  DenseSet<Operation *> unusedBefore;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_DEADOPS_H
