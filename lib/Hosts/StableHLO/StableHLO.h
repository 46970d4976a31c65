//===- StableHLO.h - StableHLO in the folds -------------------------------===//
//
// StableHLO is no part of MLIR, so this code links none of it. It knows ops by
// their names, and reads their attributes as the specification defines them.
// That works on a host's real dialect, and on the stand-in of StandIn.cpp.
//
// The stand-in has no verifiers. So nothing here relies on one: an op with
// wrong operands or attributes plays no role in the folds.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_STABLEHLO_STABLEHLO_H
#define NN_LIB_HOSTS_STABLEHLO_STABLEHLO_H

#include "Hosts/Common/Descriptions.h"
#include "Hosts/Common/Formula.h"

namespace mlir::nn::hosts {

// Registration.cpp.
/// Attaches the models when a context loads a dialect named "stablehlo".
void registerStableHLOModels(DialectRegistry &registry);
/// The same models for an op that is not registered, or null.
void *getStableHLOModel(TypeID interface, OperationName name);

// Layers.cpp: convolutions and matrix products.
bool isStableHLOLinear(OperationName name);
Outcome<LinearForm> describeStableHLOLinear(Operation *op,
                                            ConstantEvaluator &constants);
void setStableHLOParameters(Operation *op, RewriterBase &rewriter,
                            const LinearForm &form, const LinearUpdate &update);
Outcome<Crossing> describeStableHLOProduct(Operation *op,
                                           ConstantEvaluator &constants);
bool hasStableHLOWindow(OperationName name);
Outcome<WindowForm> describeStableHLOWindow(Operation *op);
void setStableHLOWindow(Operation *op, const TapWindow &taps);

// Elementwise.cpp: elementwise ops, broadcasts, transposes and batch norms.
std::optional<Formula> readStableHLOElementwise(Operation *op);
Outcome<AffineForm> describeStableHLOAffine(Operation *op,
                                            ConstantEvaluator &constants);
void setStableHLOAffine(Operation *op, RewriterBase &rewriter,
                        const AffineForm &form, const ChannelAffine &affine);

// DataMovement.cpp: pools, reductions, and ops that rearrange data.
Outcome<Crossing> describeStableHLOCrossing(Operation *op,
                                            ConstantEvaluator &constants);
std::optional<Evaluation> getStableHLOEvaluation(Operation *op);
/// Whether the body of a reduction adds, or takes the maximum or the minimum.
std::optional<Opcode> readStableHLOReducer(Operation *op);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_STABLEHLO_STABLEHLO_H
