//===- Crossings.h - Moves an affine past one op --------------------------===//
//
// An affine A on the operand of an op can often be traded for an affine B on
// its result, so that op(A(x)) = B(op(x)):
//
//   %1 = nn.mul %x, %s                   %1 = nn.relu %x
//   %2 = nn.relu %1              <->     %2 = nn.mul %1, %s      if s > 0
//
// The op says what kind of op it is in a `Crossing` record. The functions here
// hold the algebra for each kind: `propagateForward` finds B from A, and
// `propagateBackward` proposes an A for B. Neither changes the IR.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ALGEBRA_CROSSINGS_H
#define NN_LIB_FOLD_ALGEBRA_CROSSINGS_H

#include "Fold/Algebra/Combine.h"
#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn {

/// The affines on the results of `op`, given one for each of the crossing's
/// operands. The answer is exact, so the planner verifies every plan with it.
Outcome<Affines> propagateForward(Operation *op, const Crossing &crossing,
                                  ArrayRef<ChannelAffine> operands);

/// A proposal for the affines on the operands that give `affine` on result
/// `result`. Not for sums and products, which have many solutions: there the
/// caller chooses.
Outcome<Affines> propagateBackward(Operation *op, const Crossing &crossing,
                                   unsigned result,
                                   const ChannelAffine &affine);

/// Whether the op is a product that also sums, as a matrix product does.
bool isContraction(const Crossing &crossing);

/// How many elements an op adds up for each of its results, and so how often it
/// adds a shift. A `ChannelWise` crossing gives that as its one entry in
/// `signs`.
double getSummedCount(const Crossing &crossing);

/// Checks what the crossing demands of an affine on a result, such as its sign.
Objection checkConditions(Operation *op, const Crossing &crossing,
                          const ChannelAffine &affine);

/// Checks that `affine` commutes with the activation that is fused into `op`.
Objection checkActivation(Operation *op, FusedActivation activation,
                          const ChannelAffine &affine);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ALGEBRA_CROSSINGS_H
