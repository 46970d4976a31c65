//===- NNControlOps.h - The nn dialect's branches and loops ---------------===//

#ifndef NN_DIALECT_NNCONTROLOPS_H
#define NN_DIALECT_NNCONTROLOPS_H

#include "nn/Dialect/NNOps.h"

#define GET_OP_CLASSES
#include "nn/Dialect/NNControlOps.h.inc"

namespace mlir::nn {

inline bool isControlFlow(Operation *op) {
  return isa<IfOp, LoopOp, ScanOp>(op);
}

/// The values that end `region`, which has one block.
inline OperandRange getGivenValues(Region &region) {
  return region.front().back().getOperands();
}

/// The type with the sizes on which two agree. Null unless both are ranked
/// tensors of one rank and element type.
RankedTensorType joinTensorTypes(Type lhs, Type rhs);

/// The types that the region of an `nn.scan` with these operands takes.
SmallVector<Type> getScanArgumentTypes(ValueRange inputs, int64_t numStates);

/// The shape rule of the three ops: their result types, from their operands and
/// regions. Emits an error if those do not fit each other.
FailureOr<SmallVector<Type>> inferControlFlowTypes(Operation *op);

namespace detail {
void registerControlOps(Dialect &dialect);
} // namespace detail

} // namespace mlir::nn

#endif // NN_DIALECT_NNCONTROLOPS_H
