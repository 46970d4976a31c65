//===- NonMaxSuppression.cpp - Lowers the selection of boxes --------------===//
//
// The candidates leave a heap in the order of their scores, and each is
// compared with the boxes that were picked before it.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/ScalarLoops.h"
#include "Conversion/NNToLinalg/SelectionLowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

/// Whether the intersection over union of two boxes is above `limit`.
static Value overlaps(Emitter &b, ValueRange lhs, ValueRange rhs, Value limit) {
  Type type = limit.getType();
  auto isLess = [&](Value x, Value y) {
    return b.compare(type, Comparison::Less, x, y);
  };
  auto subtract = [&](Value x, Value y) -> Value {
    return arith::SubFOp::create(b, x, y);
  };
  auto getArea = [&](ValueRange box) {
    Value height = subtract(box[2], box[0]);
    return b.multiply(height, subtract(box[3], box[1]));
  };
  Carried shared;
  for (int i : llvm::seq(4))
    shared.push_back(
        b.select(i < 2 ? isLess(lhs[i], rhs[i]) : isLess(rhs[i], lhs[i]),
                 rhs[i], lhs[i]));
  Value area = getArea(shared), own = getArea(lhs);
  Value result = isLess(
      limit,
      arith::DivFOp::create(b, area, subtract(b.add(own, getArea(rhs)), area)));
  for (int axis : {0, 1})
    result = arith::AndIOp::create(b, result,
                                   isLess(shared[axis], shared[axis + 2]));
  return result;
}

namespace {
/// The operands of `nn.non_max_suppression`, with the scalars read.
struct Suppression {
  Value boxes, scores, maxOverlap, minScore;
  Size limit;
};
} // namespace

/// Whether none of the first `count` columns of `picks` hides `box`.
static Value isVisible(Emitter &b, const Suppression &op, ValueRange box,
                       Value picks, Size count) {
  // Most boxes are hidden by an early pick. Only for a long list of others is
  // it worth starting a reduction, which a code generator can vectorize.
  constexpr int64_t fewPicks = 24;
  Size early = count.min(fewPicks);
  auto rows = llvm::seq<int64_t>(4);
  Value isKept = emitWhile(
      b, {Size(0).getValue(b), b.getNumber(b.getI1Type(), 1)},
      [&](ValueRange x) -> Value {
        return arith::AndIOp::create(b, x[1], isBelow(b, {b, x[0]}, early));
      },
      [&](ValueRange x) {
        Size column(b, x[0]);
        Carried pick = llvm::map_to_vector(
            rows, [&](int64_t row) { return b.extract(picks, {row, column}); });
        Value hides = overlaps(b, box, pick, op.maxOverlap);
        return Carried{(column + 1).getValue(b),
                       arith::XOrIOp::create(b, hides, x[1])};
      })[1];
  Value goesOn = arith::AndIOp::create(b, isKept, isBelow(b, fewPicks, count));
  return emitIf(b, goesOn, isKept, [&] {
    SmallVector<Emitter::Access> corners;
    for (int64_t row : rows)
      corners.push_back(
          {b.slice(picks, {row, 0}, {1, count}), b.getMap(2, {0, 1})});
    Value zero = b.getNumber(b.getI32Type(), 0);
    Value hiders = b.generic(
        corners, {{b.fill(Size(1), zero), b.getMap(2, {0})}},
        [&](ValueRange x) {
          Value hides = overlaps(b, box, x.drop_back(), op.maxOverlap);
          return Carried{arith::OrIOp::create(
              b, x.back(), arith::ExtSIOp::create(b, zero.getType(), hides))};
        })[0];
    return Carried{b.compare(zero.getType(), Comparison::Equal,
                             b.extract(hiders, Size(0)), zero)};
  })[0];
}

/// Adds the picks for one image and class. `carried` are room for a heap, room
/// for the corners of the picks, the result, and how many rows that has.
static Carried suppress(Emitter &b, const Suppression &op, Size image,
                        Size label, ValueRange carried) {
  Type f32 = b.getF32Type(), i64 = b.getI64Type();
  Carried candidates = emitFor(
      b, 0, b.getSize(op.scores, 2), {carried[0], Size(0).getValue(b)},
      [&](Size box, ValueRange old) {
        Value score = b.extract(op.scores, {image, label, box});
        auto append = [&] {
          Size count(b, old[1]);
          Value entry = packEntry(b, getOrderKey(b, f32, score), box);
          return Carried{emitInsert(b, entry, old[0], count),
                         (count + 1).getValue(b)};
        };
        if (!op.minScore)
          return append();
        return emitIf(b, b.compare(f32, Comparison::Less, op.minScore, score),
                      old, append);
      });
  Heap heap(b, [&](Value lhs, Value rhs) {
    return b.compare(i64, Comparison::Less, rhs, lhs);
  });
  Size begin(b, carried[3]), end = begin + op.limit;
  // Here the heap's size comes last.
  auto visitBest = [&](ValueRange old) {
    Size count(b, old[3]), size(b, old[4]);
    Size box = unpackIndex(b, b.extract(old[0], Size(0)));
    Carried corners =
        llvm::map_to_vector(llvm::seq<int64_t>(4), [&](int64_t i) {
          return b.extract(op.boxes, {image, box, i});
        });
    Value isKept = isVisible(b, op, corners, old[1], count - begin);
    // A box that is hidden is written too, but not counted.
    Value picks = old[1], rows = old[2];
    for (auto [row, corner] : llvm::enumerate(corners))
      picks = emitInsert(b, corner, picks, {int64_t(row), count - begin});
    for (auto [column, index] : llvm::enumerate(Sizes{image, label, box}))
      rows = emitInsert(b, toI64(b, index), rows, {count, int64_t(column)});
    return Carried{heap.pop(old[0], size), picks, rows,
                   b.select(isKept, (count + 1).getValue(b), old[3]),
                   (size - 1).getValue(b)};
  };
  Carried next = emitWhile(
      b,
      {heap.build(candidates[0], {b, candidates[1]}), carried[1], carried[2],
       carried[3], candidates[1]},
      [&](ValueRange x) -> Value {
        Value hasRoom = isBelow(b, {b, x[3]}, end);
        return arith::AndIOp::create(b, hasRoom, isBelow(b, 0, {b, x[4]}));
      },
      visitBest);
  next.pop_back();
  return next;
}

Value lowering::lower(Emitter &b, NonMaxSuppressionOp op, ValueRange operands) {
  Sizes boxes = b.getSizes(operands[0]), scores = b.getSizes(operands[1]);
  requireEqual(b, boxes[0], scores[0],
               "its boxes and scores differ in their batch size");
  requireEqual(b, boxes[1], scores[2],
               "it has not one score of each class for each box");
  requirePackable(b, scores[2]);
  Suppression parts{operands[0], operands[1], b.readScalar(operands[3]),
                    op.getMinScore() ? b.readScalar(operands[4]) : nullptr,
                    b.readSize(operands[2]).clamp(0, scores[2])};
  Size rows = scores[0] * scores[1] * parts.limit;
  if (rows.is(0))
    return b.empty({0, 3}, b.getI64Type());
  Carried inits{b.empty(scores[2], b.getI64Type()),
                b.empty({4, parts.limit}, b.getF32Type()),
                b.empty({rows, 3}, b.getI64Type()), Size(0).getValue(b)};
  Carried found = emitNest(b, ArrayRef(scores).drop_back(), inits,
                           [&](ArrayRef<Size> index, ValueRange old) {
                             return suppress(b, parts, index[0], index[1], old);
                           });
  return b.slice(found[2], {0, 0}, {Size(b, found[3]), 3});
}
