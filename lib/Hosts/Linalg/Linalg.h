//===- Linalg.h - linalg in the folds -------------------------------------===//
//
// A structured op's role follows from its indexing maps and its body, so named
// ops and linalg.generic are treated alike.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_LINALG_LINALG_H
#define NN_LIB_HOSTS_LINALG_LINALG_H

#include "Hosts/Common/Descriptions.h"

namespace mlir::nn::hosts {

/// Attaches the models when a context loads the dialect.
void registerLinalgModels(DialectRegistry &registry);

// Layers.cpp: convolutions and matrix products.
Outcome<LinearForm> describeLinalgLinear(Operation *op,
                                         ConstantEvaluator &constants);
void setLinalgParameters(Operation *op, RewriterBase &rewriter,
                         const LinearForm &form, const LinearUpdate &update);
/// The crossing of a matrix product of two tensors that are not constant.
std::optional<Crossing> describeLinalgProduct(Operation *op,
                                              ConstantEvaluator &constants);

// Windows.cpp: where the taps of a convolution fall.
/// Fills in the window of `form`, if the op could take a new one.
void readLinalgWindow(Operation *op, LinearForm &form,
                      ConstantEvaluator &constants);
/// Gives the op the padding and the dilations of `window`.
void setLinalgWindow(Operation *op, RewriterBase &rewriter,
                     const LinearForm &form, const TapWindow &window);

// Evaluation.cpp.
std::optional<Evaluation> getLinalgEvaluation(Operation *op);

// Elementwise.cpp: ops without reduction loops, as affines.
Outcome<AffineForm> describeLinalgAffine(Operation *op,
                                         ConstantEvaluator &constants);
void setLinalgAffine(Operation *op, RewriterBase &rewriter,
                     const AffineForm &form, const ChannelAffine &affine);
Value bypassLinalgAffine(Operation *op, RewriterBase &rewriter, Value input);

// Crossings.cpp: pools, reductions and elementwise ops that affines cross.
Outcome<Crossing> describeLinalgCrossing(Operation *op,
                                         ConstantEvaluator &constants);
/// Implements `HostInterface::ignoresPadValue`.
bool isPadValueIgnored(OpOperand &use, double padValue);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_LINALG_LINALG_H
