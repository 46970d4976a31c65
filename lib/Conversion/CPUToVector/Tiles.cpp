//===- Tiles.cpp - Register tiles along the last axis ---------------------===//

#include "Conversion/CPUToVector/Tiles.h"

#include "Conversion/CPUToVector/Body.h"
#include "llvm/ADT/bit.h"

#include <functional>

namespace mlir::nn::cpu {

Tiling::Tiling(ArrayRef<Axis> axes, int64_t maxWidth) : axes(axes) {
  for (const Axis &axis : axes)
    counts.push_back(axis.outputs);
  counts.back() = ceilDiv(length(), maxWidth);
  auto describe = [&](int64_t column) {
    int64_t start = getStart(column).constant;
    int64_t width = getStart(column + 1).constant - start;
    return Run{column + 1, start, width, axes.back().isInterior(start, width)};
  };
  for (int64_t column = 0; column < counts.back(); column = runs.back().end) {
    Run &run = runs.emplace_back(describe(column));
    if (!run.interior)
      continue;
    // A row may have billions of tiles.
    for (int64_t step = llvm::bit_floor(uint64_t(counts.back())); step > 0;
         step /= 2) {
      if (run.end + step > counts.back())
        continue;
      Run last = describe(run.end + step - 1);
      if (last.interior && last.width == run.width)
        run.end = last.end;
    }
  }
}

Int Tiling::getStart(Int column) const {
  int64_t wide = length() % counts.back();
  Int start = column * (length() / counts.back());
  return wide ? start + min(column, wide) : start;
}

SmallVector<Int> Tiling::getPosition(Int number) const {
  SmallVector<Int> position = counts.size() == 1 ? SmallVector<Int>{number}
                                                 : delinearize(number, counts);
  position.back() = getStart(position.back());
  return position;
}

Int Tiling::getWidth(Int number) const {
  if (length() % counts.back() == 0)
    return getMaxWidth();
  Int column = number % counts.back();
  Int start = getStart(column);
  return getStart(column + 1) - start;
}

void Tiling::dispatch(Emitter &e, Int number,
                      function_ref<void(const Tile &)> body) const {
  dispatch(e, runs, delinearize(number, counts), body);
}

void Tiling::dispatch(Emitter &e, ArrayRef<Run> candidates, ArrayRef<Int> index,
                      function_ref<void(const Tile &)> body) const {
  if (size_t half = candidates.size() / 2) {
    e.when(
        e.less(index.back(), candidates[half - 1].end),
        [&] { dispatch(e, candidates.take_front(half), index, body); },
        [&] { dispatch(e, candidates.drop_front(half), index, body); });
    return;
  }
  const Run &run = candidates.front();
  Tile tile{SmallVector<Int>(index), run.width, axes.back()};
  int64_t first = &run == runs.begin() ? 0 : (&run - 1)->end;
  tile.position.back() = run.end - first == 1
                             ? Int(run.start)
                             : (index.back() - first) * run.width + run.start;
  if (!run.interior)
    tile.borderStart = run.start;
  body(tile);
}

Values Tiling::forEachTapRow(
    LongSums &sums, int64_t channels, const Tile &tile, const View &input,
    const Values &init,
    function_ref<Values(Int offset, Int tap, const Values &)> body) const {
  std::function<Values(size_t, Int, Int, const Values &)> visit =
      [&](size_t dim, Int offset, Int tap, const Values &carried) {
        const Axis &axis = axes[dim];
        Int base = tile.position[dim] * axis.stride - axis.pad;
        if (dim + 1 == axes.size()) {
          offset = offset + base * input.strides[dim];
          return body(offset, tap * axis.taps, carried);
        }
        auto countTapsBelow = [&](int64_t limit) {
          return (max(limit - base, 0) + (axis.dilation - 1)) / axis.dilation;
        };
        Int begin = 0, end = axis.taps;
        if (!axis.isInterior(0, axis.outputs)) {
          begin = countTapsBelow(0);
          end = min(countTapsBelow(axis.inputs), end);
        }
        int64_t terms = channels;
        for (const Axis &inner : ArrayRef(axes).drop_front(dim + 1))
          terms *= inner.taps;
        return sums.loop(begin, end, axis.taps, terms, carried,
                         [&](Int k, const Values &values) {
                           Int row = offset + (base + k * axis.dilation) *
                                                  input.strides[dim];
                           return visit(dim + 1, row, tap * axis.taps + k,
                                        values);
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
    for (auto [i, sum] : llvm::enumerate(sums))
      finish(int64_t(i) / columns, i % columns, sum);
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
