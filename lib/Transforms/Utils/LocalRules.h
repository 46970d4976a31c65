//===- LocalRules.h - The C++ that the rules in LocalRules.td call --------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_LOCALRULES_H
#define NN_LIB_TRANSFORMS_UTILS_LOCALRULES_H

#include "Dialect/FoldModels.h"

namespace mlir::nn {

/// Whether the op that defines `value` has no fused activation.
bool hasNoActivation(Value value);
/// Fuses `activation` into the op that defines `value`, and returns `value`.
Value setActivation(PatternRewriter &rewriter, Value value,
                    Activation activation);

/// The scale and shift of the op that defines `value`, which must implement
/// `AffineOpInterface`.
Outcome<AffineForm> describeDefiningAffine(Value value);

/// Whether `shifted` is `input` plus a constant that fits the bias of the op
/// that defines `input`.
bool canAddToBias(Value input, Value shifted);
/// Adds that constant to the bias, and returns the replacement for `shifted`.
Value addToBias(PatternRewriter &rewriter, Value input, Value shifted);

/// The bytes that the model gains if `op` goes into the bias of its producer.
int64_t getBytesAddedToBias(Operation *op);

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_LOCALRULES_H
