//===- FoldModels.h - How nn ops take part in folds -----------------------===//

#ifndef NN_LIB_DIALECT_FOLDMODELS_H
#define NN_LIB_DIALECT_FOLDMODELS_H

#include "nn/Dialect/NNOps.h"
#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn {

void attachAffineModels(MLIRContext &context);
void attachLinearModels(MLIRContext &context);
void attachCrossingModels(MLIRContext &context);
void attachNormModels(MLIRContext &context);
void attachQuantizedModels(MLIRContext &context);
void attachWindowModels(MLIRContext &context);

/// Whether `value` is constant, or is dequantized from constants.
bool holdsWeights(Value value, ConstantEvaluator &constants);

/// The taps of `conv`, unless its padding depends on a dynamic size.
std::optional<TapWindow> getTaps(ConvOp conv);

/// What the activation that is fused into `op`, if any, lets through.
inline FusedActivation getFusedActivation(Operation *op) {
  auto activated = dyn_cast<ActivatedOpInterface>(op);
  if (!activated || activated.getActivation() == Activation::None)
    return FusedActivation::None;
  return activated.getActivation() == Activation::Relu
             ? FusedActivation::Homogeneous
             : FusedActivation::Other;
}

/// An inline constant that holds `values`, or a splat of the only one.
Value createConstant(OpBuilder &builder, Location loc, ArrayRef<int64_t> shape,
                     Type elementType, ArrayRef<double> values);

/// What is left of `op` once its arithmetic has moved into `input`: its fused
/// activation, and its result type.
Value createRemainder(OpBuilder &builder, Operation *op, Value input);

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_FOLDMODELS_H
