//===- NNOps.h - The nn dialect and its ops -------------------------------===//

#ifndef NN_DIALECT_NNOPS_H
#define NN_DIALECT_NNOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Dialect/Geometry.h"

namespace mlir::nn {
namespace detail {
// What the classes of NNBase.td call.
LogicalResult verifyShapeRule(Operation *op);
LogicalResult reifyByRule(Operation *op, OpBuilder &builder,
                          ReifiedRankedShapedTypeDims &shapes);
LogicalResult
inferByRule(OperationName name, std::optional<Location> location,
            ValueRange operands, DictionaryAttr attributes,
            OpaqueProperties properties,
            function_ref<SmallVector<Type>(Operation *)> getElementTypes,
            SmallVectorImpl<Type> &types);
/// Whether the types have the same elements, and shapes that can be equal.
bool areCompatible(TypeRange lhs, TypeRange rhs);

// Traits that only bring definitions from NNBase.td.
template <typename OpT>
struct ReifiesByRule : OpTrait::TraitBase<OpT, ReifiesByRule> {};
template <typename OpT>
struct InfersByRule : OpTrait::TraitBase<OpT, InfersByRule> {};
template <typename OpT>
struct KeepsSizes : OpTrait::TraitBase<OpT, KeepsSizes> {};
template <typename OpT>
struct BroadcastsSizes : OpTrait::TraitBase<OpT, BroadcastsSizes> {};
} // namespace detail

/// The trait of the ops that `--nn-decompose` replaces by simpler ones.
template <typename OpT>
struct Composite : OpTrait::TraitBase<OpT, Composite> {};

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
