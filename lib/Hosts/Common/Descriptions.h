//===- Descriptions.h - Descriptions that several hosts share -------------===//
//
// Most dialects have elementwise ops, a reshape, a concat and a pad. A host
// reads the attributes of its own version, and these functions fill in the
// record that the fold interfaces return.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_DESCRIPTIONS_H
#define NN_LIB_HOSTS_COMMON_DESCRIPTIONS_H

#include "Hosts/Common/Formula.h"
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
std::optional<Evaluation> evaluateFormula(Formula formula);

// Ops that move data.

Crossing describeConcat(Operation *op, int64_t axis);
Crossing describeReshape(int64_t keptAxes);
Crossing describeSlice(ArrayRef<int64_t> starts, ArrayRef<int64_t> steps);
/// `op` fills the `padded` axes of its first operand with `padValue`.
Outcome<Crossing> describePad(Operation *op, ArrayRef<int64_t> padded,
                              Value padValue, ConstantEvaluator &constants);
Evaluation evaluateAsReshape(Operation *op);
Evaluation evaluateAsConcat(Operation *op, int64_t axis);
/// Evaluates `op` as a slice with the shape of its result.
Evaluation evaluateAsSlice(Operation *op, ArrayRef<int64_t> starts,
                           ArrayRef<int64_t> steps);

// Pools and reductions.

/// An op that combines elements of one operand, starting from `init`.
struct Reduction {
  /// `Add`, `Max` or `Min`.
  Opcode opcode;
  std::optional<double> init = std::nullopt;
  /// As in a `ChannelWise` crossing.
  SmallVector<int64_t> sourceAxes = {};
  /// Each result combines as many elements as the product of these.
  SmallVector<int64_t> sizes = {};
  /// Whether some of those elements are `init`, and not data.
  bool isPadded = false;
  unsigned operand = 0;
};

/// Whether a maximum or minimum prefers any number of `type` to `value`. Front
/// ends write the largest finite number for an infinity.
bool isNeverPicked(Opcode opcode, double value, Type type);
Outcome<Crossing> describeReduction(Operation *op, const Reduction &reduction);

// Layers.

/// Whether neither of the first two operands is constant, and both have the
/// result's element type.
bool multipliesActivations(Operation *op, ConstantEvaluator &constants);
/// Checks that the input and the result have the channels that `form` says.
Objection checkChannels(Operation *op, const LinearForm &form);
/// Checks that new weights would be rounded no coarser than the op's data.
Objection checkPrecision(Operation *op, const LinearForm &form);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_DESCRIPTIONS_H
