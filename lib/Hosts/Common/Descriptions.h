//===- Descriptions.h - Descriptions that several hosts share -------------===//
//
// Most dialects have elementwise ops, a reshape, a concat and a pad. A host
// reads the attributes of its own version, and these functions fill in the
// record that the fold interfaces return.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_DESCRIPTIONS_H
#define NN_LIB_HOSTS_COMMON_DESCRIPTIONS_H

#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn::hosts {

/// How to compute an op's one result.
struct Evaluation {
  SmallVector<Value> inputs;
  std::function<Outcome<Tensor>(ArrayRef<Tensor> inputs, int64_t budget)> run;
};

// Elementwise ops, which the host has made readable through `HostInterface`.

/// `op` as a scale and a shift, perhaps followed by an activation. The caller
/// says which of them the op can store.
Outcome<AffineForm> describeElementwiseAffine(Operation *op,
                                              ConstantEvaluator &constants);
/// The same for an op without a body, which cannot keep its activation alone.
Outcome<AffineForm> describeSingleOpAffine(Operation *op,
                                           ConstantEvaluator &constants);
/// `input`, cast to the result type of such an op.
Value bypassSingleOp(Operation *op, RewriterBase &rewriter, Value input);
Outcome<Crossing> describeElementwiseCrossing(Operation *op,
                                              ConstantEvaluator &constants);
std::optional<Evaluation> getElementwiseEvaluation(Operation *op);

// Ops that move data.

Crossing describeConcat(Operation *op, int64_t axis);
Crossing describeReshape(int64_t keptAxes);
/// `op` fills the `padded` axes of its first operand with `padValue`.
Outcome<Crossing> describePad(Operation *op, ArrayRef<int64_t> padded,
                              Value padValue, ConstantEvaluator &constants);
Evaluation evaluateAsReshape(Operation *op);
Evaluation evaluateAsConcat(Operation *op, int64_t axis);

// Layers.

/// Checks that new weights would be rounded no coarser than the op's data.
Objection checkPrecision(Operation *op, const LinearForm &form);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_DESCRIPTIONS_H
