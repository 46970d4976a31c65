//===- NNOps.h - The nn dialect and its ops -------------------------------===//

#ifndef NN_DIALECT_NNOPS_H
#define NN_DIALECT_NNOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Dialect/Geometry.h"

namespace mlir::nn {
namespace detail {
LogicalResult verifyShapeRule(Operation *op);
} // namespace detail

/// The shape rule of an op whose operands broadcast against each other.
FailureOr<Shapes> inferBroadcastShape(Operation *op, ArrayRef<Shape> operands);

/// Applies the shape rule of `op` to the types of its operands, after checking
/// them against the dialect's limits. Emits an error if they don't fit.
FailureOr<Shapes> inferResultShapes(Operation *op);

/// `input` behind the op for `activation`, or `input` itself for none.
Value createActivation(OpBuilder &builder, Location loc, Activation activation,
                       Value input);
} // namespace mlir::nn

#include "nn/Dialect/NNDialect.h.inc"
#include "nn/Dialect/NNInterfaces.h.inc"

#define GET_OP_CLASSES
#include "nn/Dialect/NNOps.h.inc"

#endif // NN_DIALECT_NNOPS_H
