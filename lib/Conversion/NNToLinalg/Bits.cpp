//===- Bits.cpp - Lowers the ops on the bits of numbers -------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nn/Dialect/NNBitOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

/// The shifts of `arith` are poison past the width, so the amount is limited.
static Value shiftBits(Emitter &b, Operation *op, Value x, Value amount) {
  Type type = x.getType();
  Value last = b.getNumber(type, type.getIntOrFloatBitWidth() - 1);
  Value fits =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ule, amount, last);
  amount = b.select(fits, amount, last);
  if (isa<ShiftRightOp>(op) &&
      !getElementTypeOrSelf(op->getResult(0)).isUnsignedInteger())
    return arith::ShRSIOp::create(b, x, amount);
  Value shifted = isa<ShiftRightOp>(op)
                      ? Value(arith::ShRUIOp::create(b, x, amount))
                      : arith::ShLIOp::create(b, x, amount);
  return b.select(fits, shifted, b.getNumber(type, 0));
}

/// `Emitter::map` would widen a short float.
static Value reinterpret(Emitter &b, Value input, Type element) {
  if (getElementTypeOrSelf(input) == element)
    return input;
  Sizes sizes = b.getSizes(input);
  AffineMap identity = b.getMultiDimIdentityMap(sizes.size());
  return b.generic({{input, identity}}, {{b.empty(sizes, element), identity}},
                   [&](ValueRange x) -> SmallVector<Value> {
                     return {arith::BitcastOp::create(b, element, x[0])};
                   })[0];
}

Value lowering::lowerBits(Emitter &b, Operation *op, ValueRange operands) {
  Type element = getSignless(getElementTypeOrSelf(op->getResult(0)));
  if (isa<BitcastOp>(op))
    return reinterpret(b, operands[0], element);
  return b.mapBroadcast(operands, element, [&](ValueRange x) -> Value {
    if (isa<BitAndOp>(op))
      return arith::AndIOp::create(b, x[0], x[1]);
    if (isa<BitOrOp>(op))
      return arith::OrIOp::create(b, x[0], x[1]);
    if (isa<BitXorOp>(op))
      return arith::XOrIOp::create(b, x[0], x[1]);
    return shiftBits(b, op, x[0], x[1]);
  });
}
