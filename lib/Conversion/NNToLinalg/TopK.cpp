//===- TopK.cpp - Lowers the selection of the k first elements ------------===//
//
// For k = 1 these are reductions, which a code generator can vectorize. For any
// other k, each row passes through a heap of the best k so far, with the worst
// at its root. Most elements lose against that root and cost one comparison.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/ScalarLoops.h"
#include "Conversion/NNToLinalg/SelectionLowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

namespace {
struct Selection {
  Operation *op;
  Value input;
  int64_t axis;
  bool smallest;

  /// The nn type, which tells the signedness.
  Type getElementType() const {
    return getElementTypeOrSelf(op->getOperand(0));
  }
};
} // namespace

/// Whether the value and index in `lhs` come before those in `rhs`.
static Value precedes(Emitter &b, const Selection &top, ValueRange lhs,
                      ValueRange rhs) {
  Type type = top.getElementType();
  auto isBetter = [&](Value x, Value y) -> Value {
    Value better = b.compare(type, Comparison::Less, top.smallest ? x : y,
                             top.smallest ? y : x);
    if (!isa<FloatType>(type))
      return better;
    Value isNan = b.compare(type, Comparison::NotEqual, x, x);
    return b.select(isNan, b.compare(type, Comparison::Equal, y, y), better);
  };
  Value wins = isBetter(lhs[0], rhs[0]), loses = isBetter(rhs[0], lhs[0]);
  Value isEarlier = b.compare(b.getI64Type(), Comparison::Less, lhs[1], rhs[1]);
  return b.select(arith::OrIOp::create(b, wins, loses), wins, isEarlier);
}

/// One reduction finds the best value, and a second its first place. Unlike a
/// reduction of both, they may take their terms in any order.
static SmallVector<Value> selectFirstOfRows(Emitter &b, const Selection &top,
                                            ArrayRef<Size> sizes) {
  Type type = top.getElementType(), i64 = b.getI64Type();
  unsigned rank = sizes.size();
  Shape dims = listAxes(0, rank);
  AffineMap result = b.getMap(rank + 1, dims);
  dims.back() = rank;
  Emitter::Access input{top.input, b.getMap(rank + 1, dims)};
  Value best = b.generic(
      input, {{b.fill(sizes, b.getExtreme(type, top.smallest)), result}},
      [&](ValueRange x) {
        return Carried{b.pickExtreme(type, !top.smallest, x[1], x[0])};
      })[0];
  Size length = b.getSize(top.input, top.axis);
  Type narrow = length.isStatic() && length.getStatic() <= INT32_MAX
                    ? b.getI32Type()
                    : i64;
  Value none = b.getExtreme(narrow, /*highest=*/true);
  Value first =
      b.generic({input, {best, result}}, {{b.fill(sizes, none), result}},
                [&](ValueRange x) {
                  // If there is a NaN, it is the best, and no number equals it.
                  Value isBest = arith::OrIOp::create(
                      b, b.compare(type, Comparison::Equal, x[0], x[1]),
                      b.compare(type, Comparison::NotEqual, x[0], x[0]));
                  Value place = arith::IndexCastOp::create(
                      b, narrow, b.getLoopIndex(rank).getValue(b));
                  return Carried{arith::MinSIOp::create(
                      b, x[2], b.select(isBest, place, none))};
                })[0];
  Value indices = b.mapBroadcast(first, i64, [&](ValueRange x) {
    return narrow == i64 ? x[0] : arith::ExtSIOp::create(b, i64, x[0]);
  });
  // Zeros of both signs are equal, so the value is read again.
  Value values = b.gather(top.input, sizes, [&](Sizes &index) {
    index.back() = toSize(b, b.extract(indices, index));
  });
  return {values, indices};
}

static SmallVector<Value> selectFirst(Emitter &b, const Selection &top) {
  constexpr int64_t longRow = 64;
  Sizes sizes = b.getSizes(top.input);
  Size length = std::exchange(sizes[top.axis], 1);
  if (top.axis + 1 == int64_t(sizes.size()) && top.getElementType().isF32() &&
      (!length.isStatic() || length.getStatic() >= longRow))
    return selectFirstOfRows(b, top, sizes);
  // The last loop runs along the axis.
  unsigned rank = sizes.size();
  Shape dims = listAxes(0, rank);
  AffineMap result = b.getMap(rank + 1, dims);
  dims[top.axis] = rank;
  // Any element comes before the worst value at the highest index.
  Value worst = b.fill(sizes, b.getExtreme(top.getElementType(), top.smallest));
  Value highest = b.fill(sizes, b.getExtreme(b.getI64Type(), /*highest=*/true));
  return b.generic(
      {{top.input, b.getMap(rank + 1, dims)}},
      {{worst, result}, {highest, result}},
      [&](ValueRange x) -> SmallVector<Value> {
        SmallVector<Value> entry{x[0], toI64(b, b.getLoopIndex(rank))};
        Value take = precedes(b, top, entry, x.take_back(2));
        return {b.select(take, entry[0], x[1]), b.select(take, entry[1], x[2])};
      });
}

/// Writes the results for the row that starts at `row`. `carried` are the
/// heap's vector, the values and the indices.
static Carried selectInRow(Emitter &b, const Selection &top, Size length,
                           Size k, ArrayRef<Size> row, ValueRange carried) {
  Type type = top.getElementType(), i64 = b.getI64Type();
  auto at = [&](Size position) {
    Sizes index(row);
    index[top.axis] = position;
    return index;
  };
  // A 64-bit element leaves no room for its index, which then is the entry.
  bool isPacked = type.getIntOrFloatBitWidth() <= 32;
  auto getEntry = [&](Size position) {
    if (!isPacked)
      return toI64(b, position);
    Value element = b.extract(top.input, at(position));
    return packEntry(b, getOrderKey(b, type, element, top.smallest), position);
  };
  auto isWorse = [&](Value lhs, Value rhs) {
    if (isPacked)
      return b.compare(i64, Comparison::Less, lhs, rhs);
    Value left = b.extract(top.input, at(toSize(b, lhs))),
          right = b.extract(top.input, at(toSize(b, rhs)));
    return precedes(b, top, {right, rhs}, {left, lhs});
  };

  Heap heap(b, isWorse);
  Value best = emitFor(b, 0, k, carried[0], [&](Size i, ValueRange entries) {
    return Carried{emitInsert(b, getEntry(i), entries[0], i)};
  })[0];
  best = heap.build(best, k);
  auto getSource = [&](Value entry) {
    return isPacked ? unpackIndex(b, entry) : toSize(b, entry);
  };
  // An empty heap has no root to compare with.
  best = emitFor(b, k, length * k.min(1), best, [&](Size i, ValueRange old) {
    // Comparing two numbers is cheaper than making an entry.
    Value root = b.extract(old[0], Size(0)), own = b.extract(top.input, at(i));
    Value worst = b.extract(top.input, at(getSource(root)));
    Value loses =
        b.compare(type, Comparison::LessOrEqual, top.smallest ? worst : own,
                  top.smallest ? own : worst);
    Value mayWin =
        arith::XOrIOp::create(b, loses, b.getNumber(b.getI1Type(), 1));
    return emitIf(b, mayWin, old, [&] {
      Value entry = getEntry(i);
      return emitIf(b, isWorse(root, entry), old, [&] {
        return Carried{heap.replaceRoot(old[0], k, entry)};
      });
    });
  })[0];
  best = heap.sort(best, k);
  Carried results =
      emitFor(b, 0, k, carried.drop_front(), [&](Size i, ValueRange old) {
        Size source = getSource(b.extract(best, i));
        return Carried{
            emitInsert(b, b.extract(top.input, at(source)), old[0], at(i)),
            emitInsert(b, toI64(b, source), old[1], at(i))};
      });
  return {best, results[0], results[1]};
}

static SmallVector<Value> selectMany(Emitter &b, const Selection &top, Size k) {
  Sizes rows = b.getSizes(top.input), sizes = rows;
  Size length = std::exchange(rows[top.axis], 1);
  sizes[top.axis] = k;
  if (top.getElementType().getIntOrFloatBitWidth() <= 32)
    requirePackable(b, length);
  Carried inits{b.empty(k, b.getI64Type()),
                b.empty(sizes, getElementTypeOrSelf(top.input)),
                b.empty(sizes, b.getI64Type())};
  Carried results =
      emitNest(b, rows, inits, [&](ArrayRef<Size> row, ValueRange carried) {
        return selectInRow(b, top, length, k, row, carried);
      });
  return {results[1], results[2]};
}

static SmallVector<Value> selectTop(Emitter &b, const Selection &top, Size k) {
  Size length = b.getSize(top.input, top.axis);
  if (!k.isStatic() || !length.isStatic()) {
    Value count = k.getValue(b), size = length.getValue(b);
    b.require(arith::CmpIOp::create(b, arith::CmpIPredicate::ule, count, size),
              b.subject + ": k is negative, or above the size of axis " +
                  Twine(top.axis));
  }
  return k.is(1) ? selectFirst(b, top) : selectMany(b, top, k);
}

SmallVector<Value> lowering::lower(Emitter &b, TopKOp op, ValueRange operands) {
  return selectTop(b, {op, operands[0], op.getAxis(), op.getSmallest()},
                   op.getK());
}

SmallVector<Value> lowering::lower(Emitter &b, DynamicTopKOp op,
                                   ValueRange operands) {
  return selectTop(b, {op, operands[0], op.getAxis(), op.getSmallest()},
                   b.readSize(operands[1]));
}
