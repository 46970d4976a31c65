//===- Bits.cpp - Reference ops on the bits of numbers --------------------===//

#include "Reference/Kernels.h"
#include "nn/Dialect/NNBitOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

static int64_t combineBits(Operation *op, Type type, int64_t lhs, int64_t rhs) {
  if (isa<BitAndOp>(op))
    return lhs & rhs;
  if (isa<BitOrOp>(op))
    return lhs | rhs;
  if (isa<BitXorOp>(op))
    return lhs ^ rhs;
  bool keepsSign = isa<ShiftRightOp>(op) && !type.isUnsignedInteger();
  if (uint64_t(rhs) >= type.getIntOrFloatBitWidth())
    return keepsSign && lhs < 0 ? -1 : 0;
  if (keepsSign)
    return lhs >> rhs;
  return isa<ShiftRightOp>(op) ? uint64_t(lhs) >> rhs : uint64_t(lhs) << rhs;
}

Tensor reference::computeBits(Operation *op, Inputs inputs,
                              RankedTensorType type) {
  bool uniform = llvm::all_of(inputs, isUniform);
  Tensor result = Tensor::allocate(uniform ? type.clone({1}) : type);
  if (isa<BitcastOp>(op)) {
    llvm::copy(inputs[0].getBytes(), result.getMutableBytes().begin());
  } else {
    Tensor lhs = uniform ? inputs[0] : broadcast(inputs[0], type.getShape());
    Tensor rhs = uniform ? inputs[1] : broadcast(inputs[1], type.getShape());
    for (int64_t i : llvm::seq(result.getNumElements()))
      result.setInt(i, combineBits(op, type.getElementType(), lhs.getInt(i),
                                   rhs.getInt(i)));
  }
  return uniform ? makeSplat(result, type) : result;
}
