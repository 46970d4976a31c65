//===- GrowthBudget.h - Limits the constants that folds write out ---------===//
//
//   %t = a table of 24 numbers, tiled to 4 million
//   %0 = nn.add %x, %t
//   %1 = nn.batch_norm %0 ...
//
// The add could absorb the shift, but its new constant would be stored whole.
// So each bias and each constant of an affine op is paid for: first by the
// constants that die with the fold, and then from this budget. Weights have a
// budget of their own, in `PendingLinear::create`.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_GROWTHBUDGET_H
#define NN_LIB_FOLD_ENGINE_GROWTHBUDGET_H

#include "nn/Fold/Options.h"
#include "nn/Interfaces/ConstantEvaluator.h"

#include <algorithm>
#include <cstdint>

namespace mlir::nn {

/// The stored bytes of the constants that only `op` reads.
int64_t getOwnedBytes(Operation *op, ConstantEvaluator &constants);

/// The bytes of `count` floats of `type`.
inline int64_t getBytesOf(int64_t count, Type type) {
  return count * Tensor::getElementSize(type);
}

/// One fold may add `maxExpandedBytes`, and all together 16 times as much.
class GrowthBudget {
public:
  explicit GrowthBudget(const FoldOptions &options)
      : most(options.maxExpandedBytes),
        left(16 * std::min(most, INT64_MAX / 16)) {}

  /// Checks that new constants for `op` may add `bytes` to the model.
  Objection check(int64_t bytes, Operation *op) const;
  void spend(int64_t bytes) { left -= std::max<int64_t>(bytes, 0); }

private:
  int64_t most, left;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_GROWTHBUDGET_H
