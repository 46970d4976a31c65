//===- Selections.cpp - Lowers searches and scatters ----------------------===//

#include "Conversion/NNToLinalg/ScalarLoops.h"
#include "Conversion/NNToLinalg/SelectionLowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

/// One pass counts, so that the result has just the room that it needs.
Value lowering::lower(Emitter &b, NonZeroOp, ValueRange operands) {
  Value input = operands[0];
  Type element = getElementTypeOrSelf(input), i64 = b.getI64Type();
  Sizes sizes = b.getSizes(input);
  auto isSet = [&](ArrayRef<Size> index) {
    Value scalar = b.extract(input, index);
    return b.compare(element, Comparison::NotEqual, scalar,
                     b.getNumber(element, 0));
  };
  Value total = emitNest(
      b, sizes, b.getNumber(i64, 0), [&](ArrayRef<Size> index, ValueRange sum) {
        return Carried{
            b.add(sum[0], arith::ExtUIOp::create(b, i64, isSet(index)))};
      })[0];
  Carried inits{b.empty({int64_t(sizes.size()), toSize(b, total)}, i64),
                Size(0).getValue(b)};
  return emitNest(b, sizes, inits, [&](ArrayRef<Size> index, ValueRange old) {
    return emitIf(b, isSet(index), old, [&] {
      Value places = old[0];
      Size found(b, old[1]);
      for (auto [axis, position] : llvm::enumerate(index))
        places =
            emitInsert(b, toI64(b, position), places, {int64_t(axis), found});
      return Carried{places, (found + 1).getValue(b)};
    });
  })[0];
}

//===----------------------------------------------------------------------===//
// nn.unique
//===----------------------------------------------------------------------===//

/// The keys of two rows in the first column where they differ. If there is
/// none, the two keys are equal.
static Carried findDifference(Emitter &b, Type type, Value matrix, Size lhs,
                              Size rhs) {
  auto getKeys = [&](Size column) {
    return Carried{getOrderKey(b, type, b.extract(matrix, {lhs, column})),
                   getOrderKey(b, type, b.extract(matrix, {rhs, column}))};
  };
  Size width = b.getSize(matrix, 1);
  if (width.is(1))
    return getKeys(0);
  Value zero = b.getNumber(b.getI64Type(), 0);
  return emitWhile(
      b, {zero, zero, Size(0).getValue(b)},
      [&](ValueRange x) -> Value {
        Value isTie = b.compare(zero.getType(), Comparison::Equal, x[0], x[1]);
        return arith::AndIOp::create(b, isTie, isBelow(b, {b, x[2]}, width));
      },
      [&](ValueRange x) {
        Size column(b, x[2]);
        Carried next = getKeys(column);
        next.push_back((column + 1).getValue(b));
        return next;
      });
}

/// Sorts the rows' numbers, and then walks along the runs of equal rows.
SmallVector<Value> lowering::lower(Emitter &b, UniqueOp op,
                                   ValueRange operands) {
  Type type = op.getInput().getType().getElementType(), i64 = b.getI64Type();
  Size rows = b.getSize(operands[0], 0);
  auto getKeys = [&](Value lhs, Value rhs) {
    Size left = toSize(b, lhs), right = toSize(b, rhs);
    return findDifference(b, type, operands[0], left, right);
  };
  Heap heap(b, [&](Value lhs, Value rhs) {
    Carried keys = getKeys(lhs, rhs);
    Value isTie = b.compare(i64, Comparison::Equal, keys[0], keys[1]);
    Value isLater = b.compare(i64, Comparison::Less, rhs, lhs);
    return b.select(isTie, isLater,
                    b.compare(i64, Comparison::Less, keys[1], keys[0]));
  });
  Value order =
      emitFor(b, 0, rows, b.empty(rows, i64), [&](Size i, ValueRange old) {
        return Carried{emitInsert(b, toI64(b, i), old[0], i)};
      })[0];
  order = heap.sort(heap.build(order, rows), rows);

  // After the three results: the number of runs, and where the last one starts.
  Value zero = Size(0).getValue(b);
  Carried inits{b.empty(rows, i64), b.empty(rows, i64), b.empty(rows, i64),
                zero, zero};
  Carried found = emitFor(b, 0, rows, inits, [&](Size i, ValueRange old) {
    Value row = b.extract(order, i);
    Carried keys = getKeys(row, b.extract(order, (i - 1).max(0)));
    Value differs = b.compare(i64, Comparison::NotEqual, keys[0], keys[1]);
    Value isNew = arith::OrIOp::create(b, differs, isBelow(b, i, 1));
    Size runs(b, b.select(isNew, (Size(b, old[3]) + 1).getValue(b), old[3]));
    Size start(b, b.select(isNew, i.getValue(b), old[4])), run = runs - 1;
    Size place = toSize(b, row);
    return Carried{emitInsert(b, b.extract(order, start), old[0], run),
                   emitInsert(b, toI64(b, run), old[1], place),
                   emitInsert(b, toI64(b, i - start + 1), old[2], run),
                   runs.getValue(b), start.getValue(b)};
  });
  Size runs(b, found[3]);
  return {b.slice(found[0], Size(0), runs), found[1],
          b.slice(found[2], Size(0), runs)};
}

//===----------------------------------------------------------------------===//
// nn.non_max_suppression
//===----------------------------------------------------------------------===//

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

/// Adds the picks for one image and class. `carried` are room for a heap, the
/// result, and how many rows that has.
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
  auto getCorners = [&](Size box) {
    return llvm::map_to_vector(llvm::seq<int64_t>(4), [&](int64_t i) {
      return b.extract(op.boxes, {image, box, i});
    });
  };
  Size begin(b, carried[2]), end = begin + op.limit;
  // Here the heap's size comes last.
  auto visitBest = [&](ValueRange old) {
    Size count(b, old[2]), size(b, old[3]);
    Size box = unpackIndex(b, b.extract(old[0], Size(0)));
    Carried corners = getCorners(box);
    Size hider(
        b, emitWhile(
               b, {begin.getValue(b), b.getNumber(b.getI1Type(), 1)},
               [&](ValueRange x) -> Value {
                 return arith::AndIOp::create(b, x[1],
                                              isBelow(b, {b, x[0]}, count));
               },
               [&](ValueRange x) {
                 Size row(b, x[0]);
                 Carried pick =
                     getCorners(toSize(b, b.extract(old[1], {row, 2})));
                 Value hides = overlaps(b, corners, pick, op.maxOverlap);
                 return Carried{b.select(hides, x[0], (row + 1).getValue(b)),
                                arith::XOrIOp::create(b, hides, x[1])};
               })[0]);
    // A box that is hidden is written too, but not counted.
    Value rows = old[1];
    for (auto [column, index] : llvm::enumerate(Sizes{image, label, box}))
      rows = emitInsert(b, toI64(b, index), rows, {count, int64_t(column)});
    Value isHidden = isBelow(b, hider, count);
    return Carried{heap.pop(old[0], size), rows,
                   b.select(isHidden, old[2], (count + 1).getValue(b)),
                   (size - 1).getValue(b)};
  };
  Carried next = emitWhile(
      b,
      {heap.build(candidates[0], {b, candidates[1]}), carried[1], carried[2],
       candidates[1]},
      [&](ValueRange x) -> Value {
        Value hasRoom = isBelow(b, {b, x[2]}, end);
        return arith::AndIOp::create(b, hasRoom, isBelow(b, 0, {b, x[3]}));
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
  Carried inits{
      b.empty(scores[2], b.getI64Type()),
      b.empty({scores[0] * scores[1] * parts.limit, 3}, b.getI64Type()),
      Size(0).getValue(b)};
  Carried found = emitNest(b, ArrayRef(scores).drop_back(), inits,
                           [&](ArrayRef<Size> index, ValueRange old) {
                             return suppress(b, parts, index[0], index[1], old);
                           });
  return b.slice(found[1], {0, 0}, {Size(b, found[2]), 3});
}

//===----------------------------------------------------------------------===//
// nn.scatter
//===----------------------------------------------------------------------===//

/// What the element `old` becomes with `update`.
static Value applyUpdate(Emitter &b, ReduceKind kind, Type type, Value old,
                         Value update) {
  if (kind == ReduceKind::Sum && type.isInteger(1))
    kind = ReduceKind::Max;
  Value lhs = b.convertFloat(old, getComputeType(type)),
        rhs = b.convertFloat(update, getComputeType(type));
  return b.convertFloat(
      kind == ReduceKind::Sum ? b.add(lhs, rhs)
      : kind == ReduceKind::Product
          ? b.multiply(lhs, rhs)
          : b.pickExtreme(type, kind == ReduceKind::Max, lhs, rhs),
      type);
}

Value lowering::lower(Emitter &b, ScatterOp op, ValueRange operands) {
  Value indices = operands[1], updates = operands[2];
  Sizes sizes = b.getSizes(operands[0]), outer = b.getSizes(indices);
  std::optional<int64_t> axis = op.getAxis();
  // Each step of the outer loops reads a place, and the inner ones fill it.
  int64_t depth = axis ? sizes.size() : outer.pop_back_val().getStatic();
  ArrayRef<Size> inner = ArrayRef(sizes).drop_front(depth);
  for (auto [expected, actual] : llvm::zip_equal(
           llvm::concat<const Size>(outer, inner), b.getSizes(updates)))
    requireEqual(b, expected, actual,
                 "its updates do not fit its data and indices");
  for (int64_t other : llvm::seq<int64_t>(axis ? depth : 0))
    if (other != *axis && !(outer[other].isStatic() && sizes[other].isStatic()))
      b.require(isBelow(b, outer[other] - 1, sizes[other]),
                b.subject + ": its indices are larger than its data");

  auto updateSlice = [&](ArrayRef<Size> step, ValueRange old) {
    Sizes place(axis ? step : ArrayRef<Size>());
    place.resize(depth);
    Value isInside = b.getNumber(b.getI1Type(), 1);
    for (int64_t i : axis ? Ints{*axis} : listAxes(0, depth)) {
      Sizes source(step);
      if (!axis)
        source.push_back(i);
      Size index = toSize(b, b.extract(indices, source));
      place[i] = index - index.clamp(-1, 0) * sizes[i];
      Value size = sizes[i].getValue(b);
      isInside = b.createOrFold<arith::AndIOp>(
          arith::CmpIOp::create(b, arith::CmpIPredicate::ult,
                                place[i].getValue(b), size),
          isInside);
    }
    auto updateElement = [&](ArrayRef<Size> rest, ValueRange result) {
      Sizes source(step), target = place;
      llvm::append_range(source, rest);
      llvm::append_range(target, rest);
      Value update = b.extract(updates, source);
      if (std::optional<ReduceKind> kind = op.getReduction())
        update = applyUpdate(b, *kind, op.getType().getElementType(),
                             b.extract(result[0], target), update);
      return Carried{emitInsert(b, update, result[0], target)};
    };
    return emitIf(b, isInside, old,
                  [&] { return emitNest(b, inner, old, updateElement); });
  };
  return emitNest(b, outer, operands[0], updateSlice)[0];
}
