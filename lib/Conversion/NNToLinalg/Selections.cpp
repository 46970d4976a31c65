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

/// `data`, with the row of `updates` that `sources` names for a slice, unless
/// that is negative.
static Value mergeSlices(Emitter &b, Value data, Value updates, Value sources) {
  Sizes sizes = b.getSizes(data);
  int64_t rank = sizes.size(), depth = getTensorType(sources).getRank();
  AffineMap all = b.getMap(rank, listAxes(0, rank));
  return b.generic({{data, all}, {sources, b.getMap(rank, listAxes(0, depth))}},
                   {{b.empty(sizes, getElementTypeOrSelf(data)), all}},
                   [&](ValueRange x) {
                     Size source = toSize(b, x[1]);
                     Sizes index{source.max(0)};
                     for (int64_t axis : llvm::seq(depth, rank))
                       index.push_back(b.getLoopIndex(axis));
                     return Carried{b.select(isBelow(b, source, 0), x[0],
                                             b.extract(updates, index))};
                   })[0];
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

  // For long slices, the loops only note which update ends up in each. One map
  // then takes all elements from there or from the data, with no copy between.
  constexpr int64_t longSlice = 32;
  Size steps = 1, length = 1;
  for (Size size : outer)
    steps = steps * size;
  for (Size size : inner)
    length = length * size;
  bool notesSteps = !op.getReduction() && depth > 0 && steps.isStatic() &&
                    steps.getStatic() > 0 && length.isStatic() &&
                    length.getStatic() >= longSlice;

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
    return emitIf(b, isInside, old, [&] {
      if (!notesSteps)
        return emitNest(b, inner, old, updateElement);
      Size number = 0;
      for (auto [position, size] : llvm::zip_equal(step, outer))
        number = number * size + position;
      return Carried{emitInsert(b, toI64(b, number), old[0], place)};
    });
  };
  if (!notesSteps)
    return emitNest(b, outer, operands[0], updateSlice)[0];
  Value none = b.fill(ArrayRef(sizes).take_front(depth),
                      b.getNumber(b.getI64Type(), -1));
  Sizes rows{steps};
  llvm::append_range(rows, inner);
  return mergeSlices(b, operands[0], b.reshape(updates, rows),
                     emitNest(b, outer, none, updateSlice)[0]);
}
