//===- Bits.cpp - Lowers the ops on the bits of numbers -------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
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

static Value countDraw(Emitter &b, Operation *op) {
  auto type = MemRefType::get({}, b.getI64Type());
  Operation *module = SymbolTable::getNearestSymbolTable(op);
  if (!SymbolTable::lookupSymbolIn(module, drawCountName)) {
    OpBuilder top(module->getRegion(0));
    memref::GlobalOp::create(
        top, op->getLoc(), drawCountName, b.getStringAttr("private"), type,
        b.getZeroAttr(op->getResult(0).getType()), /*constant=*/false,
        /*alignment=*/nullptr);
  }
  Value counter = memref::GetGlobalOp::create(b, type, drawCountName);
  Value count = memref::LoadOp::create(b, counter, ValueRange());
  memref::StoreOp::create(b, b.add(count, b.getNumber(b.getI64Type(), 1)),
                          counter, ValueRange());
  return b.pack(count);
}

Value lowering::lowerBits(Emitter &b, Operation *op, ValueRange operands) {
  if (isa<NextDrawOp>(op))
    return countDraw(b, op);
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
