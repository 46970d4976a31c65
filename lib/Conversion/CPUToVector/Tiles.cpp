//===- Tiles.cpp - Register tiles along the last axis ---------------------===//

#include "Conversion/CPUToVector/Tiles.h"

#include "Conversion/CPUToVector/Body.h"
#include "llvm/ADT/bit.h"

#include <functional>

namespace mlir::nn::cpu {

Tiling::Tiling(Emitter &e, ArrayRef<Axis> axes, int64_t maxWidth)
    : e(e), axes(axes), length(e.get(axes.back().outputs)),
      isStatic(axes.back().isStatic()), maxWidth(maxWidth) {
  for (const Axis &axis : axes)
    counts.push_back(e.get(axis.outputs));
  isStatic ? cutStatic() : cutDynamic();
}

Tiling::Tiling(Emitter &e, Int length, int64_t maxWidth)
    : e(e), axes{Axis{length.constant, length.constant}}, length(length),
      isStatic(length.isConstant()), maxWidth(maxWidth), counts{length} {
  isStatic ? cutStatic() : cutDynamic();
}

void Tiling::addRun(Tile shape, Int count, Int start,
                    std::optional<Int> limit) {
  shape.axis = axes.back();
  if (shape.clips)
    shape.axis.taps = 1;
  Int begin = runs.empty() ? 0 : runs.back().end;
  runs.push_back({std::move(shape), begin, begin + count, start, limit});
}

void Tiling::cutStatic() {
  const Axis &axis = axes.back();
  int64_t count = ceilDiv(length.constant, maxWidth);
  counts.back() = count;
  maxWidth = ceilDiv(length.constant, count);
  auto getWidth = [&](int64_t column) {
    return getStaticStart(column + 1).constant -
           getStaticStart(column).constant;
  };
  auto isInterior = [&](int64_t column) {
    return axis.isInterior(getStaticStart(column).constant, getWidth(column));
  };
  for (int64_t column = 0, end; column < count; column = end) {
    int64_t start = getStaticStart(column).constant;
    Tile shape{getWidth(column)};
    end = column + 1;
    if (isInterior(column)) {
      // A row may have billions of tiles.
      for (int64_t step = llvm::bit_floor(uint64_t(count)); step > 0; step /= 2)
        if (end + step <= count && isInterior(end + step - 1) &&
            getWidth(end + step - 1) == shape.width)
          end += step;
    } else {
      shape.firstInput = axis.pad - start * axis.stride;
      shape.endOfInput = shape.firstInput + axis.inputs.getConstant();
    }
    addRun(shape, end - column, start);
  }
}

void Tiling::cutDynamic() {
  const Axis &axis = axes.back();
  // The outputs before `low`, and those from `high` on, touch the padding.
  int64_t low = ceilDiv(std::max<int64_t>(axis.pad, 0), axis.stride);
  int64_t reach = (axis.taps - 1) * axis.dilation - axis.pad;
  SymInt spare = axis.inputs - axis.outputs * axis.stride;
  int64_t atEnd =
      std::max<int64_t>(reach - spare.getConstant(), 0) / axis.stride;
  Int high = length;
  if (!spare.isConstant())
    high =
        min(ceilDiv(max(e.get(axis.inputs - reach), 0), axis.stride), length);
  else if (atEnd > 0)
    high = max(length - atEnd, 0);

  // Narrow tiles at the ends also fit short rows. A signal with one axis is
  // either short, or so long that its ends do not count.
  bool isSignal =
      llvm::all_of(ArrayRef(axes).drop_back(), std::mem_fn(&Axis::isPointwise));
  auto chooseWidth = [&](int64_t needed, int64_t wanted) {
    return needed == 0 || needed > maxWidth
               ? 0
               : std::max(needed,
                          isSignal ? std::min<int64_t>(wanted, 2) : wanted);
  };
  int64_t left = chooseWidth(low, std::min<int64_t>(ceilDiv(maxWidth, 2), 4));
  int64_t right = chooseWidth(spare.isConstant() ? atEnd : 0,
                              std::min<int64_t>(maxWidth / 2, 3));
  Int hasEnds = 0;
  if (left + right > 0) {
    Value isLong = e.less(std::max(left, low) + right - 1, length);
    hasEnds = e.select(e.both(isLong, e.less(left - 1, high)), 1, 0);
  }
  Int before = low > 0 ? min(length, low) : 0;
  if (left > 0) {
    addRun({left, axis.pad}, hasEnds, 0);
    before = before - hasEnds * low;
  }
  Int begin = before + hasEnds * left, stop = length - hasEnds * right;
  Int end = max(min(high, stop), begin), inside = end - begin;

  Shape widths = {maxWidth};
  if (maxWidth >= 8)
    widths.append({ceilDiv(maxWidth, 2), maxWidth / 4});
  else if (maxWidth > 4)
    widths.append({4, 2});
  else if (maxWidth > 2)
    widths.push_back(2);
  if (maxWidth > 1)
    widths.push_back(1);
  Int rest = inside;
  for (auto [width, next] : llvm::zip(widths, llvm::drop_begin(widths))) {
    Int start = end - rest, whole = rest / width;
    rest = rest % width;
    Value isWorth = e.less(next, rest);
    Value overlaps = e.both(isWorth, e.less(width - 1, inside));
    addRun({width}, whole + e.select(overlaps, 1, 0), start, end - width);
    rest = e.select(overlaps, 0, rest);
  }

  Tile single{1};
  single.clips = !axis.isPointwise();
  Int after = end - rest;
  addRun(single, before + (stop - after), low > 0 ? 0 : after);
  if (low > 0) {
    runs.back().gapAt = before;
    runs.back().gap = after - before;
  }
  if (right > 0)
    addRun({right, 0, spare.getConstant() + axis.pad + right * axis.stride},
           hasEnds, length - right);
  counts.back() = runs.back().end;
}

Int Tiling::getBlockTiles(int64_t most) const {
  Int tiles = getNumTiles();
  if (tiles.isConstant())
    return most;
  tiles = max(tiles, 1);
  return ceilDiv(tiles, ceilDiv(tiles, most));
}

Int Tiling::getStaticStart(Int column) const {
  int64_t count = counts.back().constant, wide = length.constant % count;
  Int start = column * (length.constant / count);
  return wide ? start + min(column, wide) : start;
}

Int Tiling::getStart(const Run &run, Int column) const {
  const Tile &shape = run.shape;
  bool isBorder = shape.firstInput != 0 || shape.endOfInput != INT64_MAX;
  if (isBorder || (isStatic && run.end.constant - run.begin.constant == 1))
    return run.start;
  Int number = column - run.begin, start = number * shape.width + run.start;
  if (!run.gap.isConstant())
    start = start + e.select(e.less(number, run.gapAt), 0, run.gap);
  return run.limit ? min(start, *run.limit) : start;
}

Int Tiling::pick(Int column, function_ref<Int(const Run &)> get) const {
  Int result = get(runs.back());
  for (const Run &run : llvm::reverse(ArrayRef(runs).drop_back())) {
    Int own = get(run);
    result = e.select(e.less(column, run.end), own, result);
  }
  return result;
}

SmallVector<Int> Tiling::getPosition(Int number) const {
  SmallVector<Int> position = delinearize(number, counts);
  Int column = position.back();
  position.back() =
      isStatic ? getStaticStart(column)
               : pick(column, [&](auto &run) { return getStart(run, column); });
  return position;
}

Int Tiling::getWidth(Int number) const {
  if (isStatic && length.constant % maxWidth == 0)
    return maxWidth;
  Int column = delinearize(number, counts).back();
  if (!isStatic)
    return pick(column, [](const Run &run) { return run.shape.width; });
  Int start = getStaticStart(column);
  return getStaticStart(column + 1) - start;
}

void Tiling::dispatch(Int number, function_ref<void(const Tile &)> body) const {
  dispatch(runs, delinearize(number, counts), body);
}

void Tiling::dispatch(ArrayRef<Run> candidates, ArrayRef<Int> index,
                      function_ref<void(const Tile &)> body) const {
  if (size_t half = candidates.size() / 2) {
    e.when(
        e.less(index.back(), candidates[half - 1].end),
        [&] { dispatch(candidates.take_front(half), index, body); },
        [&] { dispatch(candidates.drop_front(half), index, body); });
    return;
  }
  Tile tile = candidates.front().shape;
  tile.position.assign(index.begin(), index.end());
  tile.position.back() = getStart(candidates.front(), index.back());
  body(tile);
}

Values Tiling::forEachTapRow(
    LongSums &sums, const SymInt &channels, const Tile &tile, const View &input,
    const Values &init,
    function_ref<Values(Int offset, Int tap, const Values &)> body) const {
  std::function<Values(size_t, Int, Int, const Values &)> visit =
      [&](size_t dim, Int offset, Int tap, const Values &carried) {
        if (dim == axes.size())
          return body(offset, tap, carried);
        const Axis &axis = axes[dim];
        Int base = tile.position[dim] * axis.stride - axis.pad;
        if (dim + 1 == axes.size() && !tile.clips) {
          offset = offset + e.dot(base, input.strides[dim]);
          return body(offset, tap * axis.taps, carried);
        }
        auto countTapsBelow = [&](Int limit) {
          return ceilDiv(max(limit - base, 0), axis.dilation);
        };
        Int begin = 0, end = axis.taps;
        if (!axis.isInterior(0, axis.outputs)) {
          begin = countTapsBelow(0);
          end = min(countTapsBelow(e.get(axis.inputs)), end);
        }
        SymInt terms = channels;
        for (const Axis &inner : ArrayRef(axes).drop_front(dim + 1))
          terms *= inner.taps;
        return sums.loop(
            begin, end, axis.taps, terms, carried,
            [&](Int k, const Values &values) {
              Int row =
                  offset + e.dot(base + k * axis.dilation, input.strides[dim]);
              return visit(dim + 1, row, tap * axis.taps + k, values);
            });
      };
  return visit(0, 0, 0, init);
}

void emitEpilogue(Emitter &e, Block &epilogue, const Values &sums, int64_t rows,
                  int64_t lanes,
                  function_ref<SmallVector<Int>(Int, int64_t)> getIndex) {
  int64_t columns = sums.size() / rows;
  auto finish = [&](Int row, int64_t column, Value sum) {
    SmallVector<Int> index = getIndex(row, column);
    emitBody(e, epilogue, {index, int64_t(index.size()) - 1, lanes}, sum);
  };
  if (rows == 1 || !isLong(epilogue)) {
    constexpr int64_t together = 4;
    for (int64_t first = 0; first < rows * columns; first += together)
      e.interleave(std::min(together, rows * columns - first), [&](int64_t i) {
        finish((first + i) / columns, (first + i) % columns, sums[first + i]);
      });
    return;
  }
  Pointer local =
      e.allocateLocal(epilogue.getArgument(0).getType(), sums.size() * lanes);
  for (auto [i, sum] : llvm::enumerate(sums))
    e.store(sum, local + int64_t(i) * lanes);
  auto finishRows = [&](Int first, int64_t count) {
    e.interleave(count * columns, [&](int64_t i) {
      Value sum = e.load(local + (first * columns + i) * lanes, lanes);
      finish(first + i / columns, i % columns, sum);
    });
  };
  int64_t step =
      std::clamp<int64_t>(6 / columns, 1, std::min<int64_t>(rows, 3));
  e.loop(0, rows / step, [&](Int i) { finishRows(i * step, step); });
  finishRows(rows - rows % step, rows % step);
}

} // namespace mlir::nn::cpu
