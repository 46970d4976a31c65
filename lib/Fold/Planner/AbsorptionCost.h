//===- AbsorptionCost.h - Picks the operand that takes a change -----------===//
//
//   %2 = nn.add %0, %1            (%0 + t) + %1  =  %0 + (%1 + t)
//
// To shift a sum, it is enough to shift one operand; likewise to scale a
// product. Any choice is exact, but only some lead to an op that absorbs the
// change. This heuristic looks a few ops up from each operand to find the most
// promising.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_ABSORPTIONCOST_H
#define NN_LIB_FOLD_PLANNER_ABSORPTIONCOST_H

#include "Fold/Engine/FoldEngine.h"

namespace mlir::nn {

/// From best to worst.
enum class AbsorptionCost {
  /// An op further up has a parameter that can take the change.
  Free,
  /// A layer could take the shift, but only with a new op for its bias.
  NeedsBiasOp,
  /// Other users would have to compensate, or the search ended undecided.
  Shared,
  Impossible,
};

/// Estimates what it takes to give `value` a shift, or else a scale, from the
/// ops at most `depth` steps before it.
AbsorptionCost estimateAbsorptionCost(FoldEngine &engine, Value value,
                                      bool needsShift, int depth = 6);

/// Whether `affine`, on the result of the broadcasting `op`, also fits
/// `operand`.
bool fitsOperand(Operation *op, Value operand, const ChannelAffine &affine);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_ABSORPTIONCOST_H
