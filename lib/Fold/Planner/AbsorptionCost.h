//===- AbsorptionCost.h - Chooses the operand that takes a change ---------===//
//
// A sum needs its shift from just one operand, and a product its scale. Any
// choice is exact; a good one lets the plan succeed and keeps it small.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_ABSORPTIONCOST_H
#define NN_LIB_FOLD_PLANNER_ABSORPTIONCOST_H

#include "Fold/Engine/FoldEngine.h"

namespace mlir::nn {

/// From best to worst.
enum class Donor { Free, NeedsBiasOp, Shared, None };

/// Guesses how easily `value` can be given a shift, or else a scale.
Donor rankDonor(FoldEngine &engine, Value value, bool needsShift,
                int depth = 6);

/// Whether `affine`, on the result of the broadcasting `op`, also fits
/// `operand`.
bool fitsOperand(Operation *op, Value operand, const ChannelAffine &affine);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_ABSORPTIONCOST_H
