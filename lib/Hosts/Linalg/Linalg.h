//===- Linalg.h - linalg in the folds -------------------------------------===//
//
// A structured op's role follows from its indexing maps and its body, so named
// ops and linalg.generic are treated alike.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_LINALG_LINALG_H
#define NN_LIB_HOSTS_LINALG_LINALG_H

#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn::hosts {

/// Attaches the models when a context loads the dialect.
void registerLinalgModels(DialectRegistry &registry);

// Layers.cpp: convolutions and matrix products.
Outcome<LinearForm> describeLinalgLinear(Operation *op,
                                         ConstantEvaluator &constants);
void setLinalgParameters(Operation *op, RewriterBase &rewriter,
                         const LinearForm &form, const LinearUpdate &update);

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
