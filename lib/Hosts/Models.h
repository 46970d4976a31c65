//===- Models.h - The fold interfaces, dialect by dialect -----------------===//
//
// Each function takes any op of its dialects, and answers for that instance.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_MODELS_H
#define NN_LIB_HOSTS_MODELS_H

#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn::hosts {

/// How to compute an op's one result.
struct Evaluation {
  SmallVector<Value> inputs;
  std::function<Outcome<Tensor>(ArrayRef<Tensor> inputs, int64_t budget)> run;
};

// Elementwise ops of every dialect.
Outcome<AffineForm> describeAffine(Operation *op, ConstantEvaluator &constants);
void setAffine(Operation *op, RewriterBase &rewriter, const AffineForm &form,
               const ChannelAffine &affine);
Value bypass(Operation *op, RewriterBase &rewriter, Value input);
Outcome<Crossing> describeElementwiseCrossing(Operation *op,
                                              ConstantEvaluator &constants);
std::optional<Evaluation> getElementwiseEvaluation(Operation *op);

// linalg.
Outcome<LinearForm> describeLinalgLinear(Operation *op,
                                         ConstantEvaluator &constants);
void setLinalgParameters(Operation *op, RewriterBase &rewriter,
                         const LinearForm &form, const LinearUpdate &update);
Outcome<Crossing> describeLinalgCrossing(Operation *op,
                                         ConstantEvaluator &constants);
bool isOverwrittenDestination(OpOperand &operand);
/// Whether `use` is a pool or reduction that prefers any number to `filler`.
bool passesOver(OpOperand &use, double filler);

// tensor.
Outcome<Crossing> describeTensorCrossing(Operation *op,
                                         ConstantEvaluator &constants);
std::optional<Evaluation> getTensorEvaluation(Operation *op);

// TOSA.
bool isTosaLinear(OperationName name);
Outcome<LinearForm> describeTosaLinear(Operation *op,
                                       ConstantEvaluator &constants);
void setTosaParameters(Operation *op, RewriterBase &rewriter,
                       const LinearForm &form, const LinearUpdate &update);
void setTosaAffine(Operation *op, RewriterBase &rewriter,
                   const AffineForm &form, const ChannelAffine &affine);
Outcome<Crossing> describeTosaCrossing(Operation *op,
                                       ConstantEvaluator &constants);
std::optional<Evaluation> getTosaEvaluation(Operation *op);

// What linalg and TOSA share.
/// Checks that new weights would be rounded no coarser than the op's data.
Objection checkPrecision(Operation *op, const LinearForm &form);

// What tensor and TOSA share.
Crossing describeConcat(Operation *op, int64_t axis);
Crossing describeReshape(int64_t keptAxes);
/// `op` fills the `padded` axes of its first operand with `filler`.
Outcome<Crossing> describePad(Operation *op, ArrayRef<int64_t> padded,
                              Value filler, ConstantEvaluator &constants);
Evaluation evaluateAsReshape(Operation *op);
Evaluation evaluateAsConcat(Operation *op, int64_t axis);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_MODELS_H
