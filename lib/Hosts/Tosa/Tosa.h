//===- Tosa.h - TOSA in the folds -----------------------------------------===//

#ifndef NN_LIB_HOSTS_TOSA_TOSA_H
#define NN_LIB_HOSTS_TOSA_TOSA_H

#include "Hosts/Common/Descriptions.h"
#include "Hosts/Common/Formula.h"

namespace mlir::nn::hosts {

/// Attaches the models when a context loads the dialect.
void registerTosaModels(DialectRegistry &registry);

// Layers.cpp: convolutions and matrix products.
bool isTosaLinear(OperationName name);
Outcome<LinearForm> describeTosaLinear(Operation *op,
                                       ConstantEvaluator &constants);
void setTosaParameters(Operation *op, RewriterBase &rewriter,
                       const LinearForm &form, const LinearUpdate &update);
Outcome<Crossing> describeTosaProduct(Operation *op,
                                      ConstantEvaluator &constants);
bool hasTosaWindow(OperationName name);
Outcome<WindowForm> describeTosaWindow(Operation *op);
void setTosaWindow(Operation *op, const TapWindow &taps);

// Elementwise.cpp: elementwise ops, and those among them that are affines.
std::optional<Formula> readTosaElementwise(Operation *op);
Outcome<AffineForm> describeTosaAffine(Operation *op,
                                       ConstantEvaluator &constants);
void setTosaAffine(Operation *op, RewriterBase &rewriter,
                   const AffineForm &form, const ChannelAffine &affine);

// DataMovement.cpp: pools, reductions, and ops that rearrange data.
Outcome<Crossing> describeTosaCrossing(Operation *op,
                                       ConstantEvaluator &constants);
std::optional<Evaluation> getTosaEvaluation(Operation *op);

// Constants.cpp.
/// A tosa.const at the location of `user`.
Value createTosaConstant(OpBuilder &builder, Operation *user,
                         ElementsAttr value);
/// Makes a new tosa.const the given operand of `op`.
void setTosaConstant(RewriterBase &rewriter, Operation *op, unsigned operand,
                     ElementsAttr value);
Value createTosaShape(OpBuilder &builder, Operation *user,
                      ArrayRef<int64_t> sizes);
/// The entries of a tosa.const_shape.
std::optional<SmallVector<int64_t>> readTosaShape(Value shape);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_TOSA_TOSA_H
