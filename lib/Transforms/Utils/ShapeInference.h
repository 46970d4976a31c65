//===- ShapeInference.h - Recomputes result types in a function -----------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_SHAPEINFERENCE_H
#define NN_LIB_TRANSFORMS_UTILS_SHAPEINFERENCE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/NNOps.h"

namespace mlir::nn {

/// What becomes of a size that a type declares, but inference leaves dynamic.
enum class DeclaredSizes { Keep, Discard };

/// Changes the type of `value` in place.
void setValueShape(Value value, Shape shape, DeclaredSizes declared);

/// Call this after the type of `value` has changed from `old`. Ops of other
/// dialects may require their types to agree, so they get an nn.identity that
/// casts back to `old`. With `keepSignature`, so does a return.
LogicalResult castForOtherDialects(Value value, Type old, bool keepSignature);

/// The ops of `function` in program order. Collect them before any cast is
/// added, or inference would give the cast its operand's type again.
SmallVector<Operation *> collectOps(func::FuncOp function);

/// Infers the result types of `ops` in turn, and updates the function's type.
LogicalResult inferFunctionShapes(func::FuncOp function,
                                  ArrayRef<Operation *> ops,
                                  DeclaredSizes declared, bool keepSignature);

/// Whether something besides the function's last return fixes its type.
bool hasFixedSignature(func::FuncOp function, const SymbolUserMap &users);

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_SHAPEINFERENCE_H
