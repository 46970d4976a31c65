//===- Body.h - Reads a linalg op's body as a formula ---------------------===//

#ifndef NN_LIB_HOSTS_LINALG_BODY_H
#define NN_LIB_HOSTS_LINALG_BODY_H

#include "Hosts/Common/Formula.h"
#include "mlir/IR/AffineMap.h"

namespace mlir::nn::hosts {

/// The body of a structured linalg op on tensors with one result. Inputs have
/// no `axes`, and an `Index` names a loop.
std::optional<Formula> readBody(Operation *op);
/// The formula of a linalg op without reduction loops, over its result's axes.
std::optional<Formula> readLinalgElementwise(Operation *op);

/// The operand whose element `step` is.
std::optional<unsigned> getInputOperand(const Formula &formula,
                                        const Step &step);
/// If the body is `result = f(result, term)`, where f is a sum, a maximum or a
/// minimum, the step of that term.
std::optional<unsigned> getReducedTerm(const Formula &formula);

/// An index of the form `offset + factors[0] * d0 + factors[1] * d1 + ...`.
struct LinearIndex {
  int64_t offset = 0;
  SmallVector<int64_t> factors;
};
std::optional<LinearIndex> readLinearIndex(AffineExpr index, unsigned loops);

/// The axis that `map` indexes with `loop` alone.
std::optional<unsigned> findAxis(AffineMap map, AffineExpr loop);
/// Whether `operand` is an `outs` operand whose elements are all overwritten
/// and never read.
bool isOverwrittenDestination(OpOperand &operand);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_LINALG_BODY_H
