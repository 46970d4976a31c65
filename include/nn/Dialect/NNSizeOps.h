//===- NNSizeOps.h - The nn ops for sizes that are known at run time ------===//

#ifndef NN_DIALECT_NNSIZEOPS_H
#define NN_DIALECT_NNSIZEOPS_H

#include "nn/Dialect/NNOps.h"

#include "nn/Dialect/NNSizeInterfaces.h.inc"

#define GET_OP_CLASSES
#include "nn/Dialect/NNSizeOps.h.inc"

namespace mlir::nn {

/// Whether `use` is one of the sizes of a `SizeOperandsOpInterface`.
bool isSizeOperand(OpOperand &use);

/// For a shape rule: the value of size operand `index`, from the rule's caller
/// or from a constant. Otherwise it is unknown.
Size getSizeOperand(Operation *op, ArrayRef<Sizes> operands, unsigned index);
int64_t getSizeOperand(Operation *op, ArrayRef<Shape> operands, unsigned index);

/// The element of a scalar tensor. It makes no `tensor.extract` for a constant
/// or a `tensor.from_elements`.
Value readScalar(ImplicitLocOpBuilder &builder, Value tensor);
/// The same for a tensor of i64, as an index.
Size readSize(ImplicitLocOpBuilder &builder, Value tensor);

namespace detail {
void registerSizeOps(Dialect &dialect);
} // namespace detail

} // namespace mlir::nn

#endif // NN_DIALECT_NNSIZEOPS_H
