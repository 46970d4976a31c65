//===- ScalarLoops.cpp - Builds scf loops over the elements of tensors ----===//

#include "Conversion/NNToLinalg/ScalarLoops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

Carried lowering::emitFor(Emitter &b, Size begin, Size end, ValueRange inits,
                          function_ref<Carried(Size, ValueRange)> body) {
  Value low = begin.getValue(b), high = end.getValue(b),
        step = Size(1).getValue(b);
  return scf::ForOp::create(
             b, low, high, step, inits,
             [&](OpBuilder &, Location, Value index, ValueRange carried) {
               scf::YieldOp::create(b, body(Size(b, index), carried));
             })
      .getResults();
}

static Carried
emitInnerLoops(Emitter &b, ArrayRef<Size> sizes, Sizes index, ValueRange inits,
               function_ref<Carried(ArrayRef<Size>, ValueRange)> body) {
  if (sizes.empty())
    return body(index, inits);
  auto step = [&](Size position, ValueRange carried) {
    index.push_back(position);
    return emitInnerLoops(b, sizes.drop_front(), index, carried, body);
  };
  return sizes[0].is(1) ? step(0, inits) : emitFor(b, 0, sizes[0], inits, step);
}

Carried
lowering::emitNest(Emitter &b, ArrayRef<Size> sizes, ValueRange inits,
                   function_ref<Carried(ArrayRef<Size>, ValueRange)> body) {
  return emitInnerLoops(b, sizes, {}, inits, body);
}

Carried lowering::emitWhile(Emitter &b, ValueRange inits,
                            function_ref<Value(ValueRange)> condition,
                            function_ref<Carried(ValueRange)> body) {
  return scf::WhileOp::create(
             b, inits.getTypes(), inits,
             [&](OpBuilder &, Location, ValueRange carried) {
               scf::ConditionOp::create(b, condition(carried), carried);
             },
             [&](OpBuilder &, Location, ValueRange carried) {
               scf::YieldOp::create(b, body(carried));
             })
      .getResults();
}

Carried lowering::emitIf(Emitter &b, Value condition, ValueRange otherwise,
                         function_ref<Carried()> body) {
  return scf::IfOp::create(
             b, condition,
             [&](OpBuilder &, Location) { scf::YieldOp::create(b, body()); },
             [&](OpBuilder &, Location) { scf::YieldOp::create(b, otherwise); })
      .getResults();
}

Value lowering::emitInsert(Emitter &b, Value scalar, Value tensor,
                           ArrayRef<Size> index) {
  return tensor::InsertOp::create(
      b, scalar, tensor, llvm::map_to_vector(index, [&](Size position) {
        return position.getValue(b);
      }));
}

Value lowering::isBelow(Emitter &b, Size lhs, Size rhs) {
  return b.compareSizes(Comparison::Less, lhs, rhs);
}

Value lowering::toI64(Emitter &b, Size size) {
  return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), size.getValue(b));
}

Size lowering::toSize(Emitter &b, Value integer) {
  return {b, b.createOrFold<arith::IndexCastOp>(b.getIndexType(), integer)};
}

void lowering::requireEqual(Emitter &b, Size lhs, Size rhs, const Twine &what) {
  if (!lhs.isSame(rhs))
    b.require(b.compareSizes(Comparison::Equal, lhs, rhs),
              b.subject + ": " + what);
}

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

static Value getBits(Emitter &b, const APInt &bits) {
  return arith::ConstantOp::create(
      b, b.getIntegerAttr(b.getIntegerType(bits.getBitWidth()), bits));
}

Value lowering::getOrderKey(Emitter &b, Type type, Value scalar,
                            bool reverses) {
  unsigned width = type.getIntOrFloatBitWidth();
  Value key;
  if (auto real = dyn_cast<FloatType>(type)) {
    // The bits of a magnitude rise with it.
    Type integer = b.getIntegerType(width);
    Value bits = arith::BitcastOp::create(b, integer, scalar);
    Value highest = getBits(b, APInt::getSignedMaxValue(width)),
          zero = getBits(b, APInt(width, 0));
    Value infinity =
        getBits(b, APFloat::getInf(real.getFloatSemantics()).bitcastToAPInt());
    Value size = arith::AndIOp::create(b, bits, highest);
    Value negated = arith::SubIOp::create(b, zero, size);
    key = b.select(b.compare(integer, Comparison::Less, bits, zero),
                   reverses ? size : negated, reverses ? negated : size);
    key = b.select(b.compare(integer, Comparison::Less, infinity, size),
                   highest, key);
  } else {
    APInt flips(width, 0);
    if (type.isUnsignedInteger() || width == 1)
      flips.setSignBit();
    key = b.createOrFold<arith::XOrIOp>(scalar,
                                        getBits(b, reverses ? ~flips : flips));
  }
  return width == 64 ? key : arith::ExtSIOp::create(b, b.getI64Type(), key);
}

Value lowering::packEntry(Emitter &b, Value key, Size index) {
  Value high = arith::ShLIOp::create(b, key, getBits(b, APInt(64, 32)));
  return arith::OrIOp::create(b, high, toI64(b, Size(UINT32_MAX) - index));
}

Size lowering::unpackIndex(Emitter &b, Value entry) {
  Value low =
      arith::AndIOp::create(b, entry, getBits(b, APInt(64, UINT32_MAX)));
  return Size(UINT32_MAX) - toSize(b, low);
}

void lowering::requirePackable(Emitter &b, Size size) {
  if (!size.isStatic() || size.getStatic() > UINT32_MAX)
    b.require(isBelow(b, size - 1, UINT32_MAX),
              b.subject + ": it cannot order 2^32 elements or more");
}

//===----------------------------------------------------------------------===//
// Heap
//===----------------------------------------------------------------------===//

Value Heap::sift(Value entries, Size size, Size place, Value entry) {
  Size last = (size - 1).max(0);
  Carried inits{entries, place.getValue(b)};
  // Only the end of the loop is a branch, since no other could be predicted.
  auto step = [&](OpBuilder &, Location, ValueRange carried) {
    Size parent(b, carried[1]), child = parent * 2 + 1;
    Size left = child.min(last), right = (child + 1).min(last);
    Value first = b.extract(carried[0], left),
          second = b.extract(carried[0], right);
    Value goesRight = isAbove(second, first);
    Value best = b.select(goesRight, second, first);
    Value hasChild = isBelow(b, child, size);
    Value rises = arith::AndIOp::create(b, hasChild, isAbove(best, entry));
    Value changed =
        emitInsert(b, b.select(rises, best, entry), carried[0], parent);
    Value next = b.select(goesRight, right.getValue(b), left.getValue(b));
    scf::ConditionOp::create(b, rises, ValueRange{changed, next});
  };
  return scf::WhileOp::create(b, ValueRange(inits).getTypes(), inits, step,
                              [&](OpBuilder &, Location, ValueRange carried) {
                                scf::YieldOp::create(b, carried);
                              })
      .getResult(0);
}

Value Heap::build(Value entries, Size size) {
  Size parents = size.floorDiv(2);
  return emitFor(b, 0, parents, entries, [&](Size step, ValueRange carried) {
    Size place = parents - 1 - step;
    return Carried{sift(carried[0], size, place, b.extract(carried[0], place))};
  })[0];
}

Value Heap::pop(Value entries, Size size) {
  Size last = size - 1;
  Value root = b.extract(entries, Size(0));
  return emitInsert(b, root, sift(entries, last, 0, b.extract(entries, last)),
                    last);
}

Value Heap::sort(Value entries, Size size) {
  return emitFor(b, 0, size - 1, entries, [&](Size step, ValueRange carried) {
    return Carried{pop(carried[0], size - step)};
  })[0];
}
