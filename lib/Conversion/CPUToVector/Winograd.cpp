//===- Winograd.cpp - 3x3 convolution with fewer multiplications ----------===//
//
// Along each axis, F(m, 3) gets m outputs from m + 2 products, for m = 2 or 4
// (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"). A
// patch is the input of one such group of outputs. Each of its points is then
// an independent matmul over the channels.
//
//   for each block of patches, group and panel   shared among the threads
//     transform the block's input, if it is new
//     for each point and tile of patches         the microkernel
//     transform the output, and run the epilogue
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/Microkernel.h"
#include "Conversion/CPUToVector/Tiles.h"

namespace mlir::nn::cpu {

/// `factor * a + b`.
static Value scaleAdd(Emitter &e, double factor, Value a, Value b) {
  int64_t lanes = cast<VectorType>(a.getType()).getNumElements();
  return e.fma(a, e.splat(factor, lanes), b);
}

static Values transformInput(Emitter &e, const Values &d) {
  if (d.size() == 4)
    return {e.sub(d[0], d[2]), e.add(d[1], d[2]), e.sub(d[2], d[1]),
            e.sub(d[1], d[3])};
  Value even4 = scaleAdd(e, -4, d[2], d[4]), odd4 = scaleAdd(e, -4, d[1], d[3]);
  Value even1 = e.sub(d[4], d[2]), odd1 = e.sub(d[3], d[1]);
  return {scaleAdd(e, 4, e.sub(d[0], d[2]), even1),
          e.add(even4, odd4),
          e.sub(even4, odd4),
          scaleAdd(e, 2, odd1, even1),
          scaleAdd(e, -2, odd1, even1),
          scaleAdd(e, -4, odd1, e.sub(d[5], d[3]))};
}

static Values transformOutput(Emitter &e, const Values &p) {
  Value sum1 = e.add(p[1], p[2]), difference1 = e.sub(p[1], p[2]);
  if (p.size() == 4)
    return {e.add(p[0], sum1), e.sub(difference1, p[3])};
  Value sum2 = e.add(p[3], p[4]), difference2 = e.sub(p[3], p[4]);
  return {e.add(e.add(p[0], sum1), sum2),
          scaleAdd(e, 2, difference2, difference1), scaleAdd(e, 4, sum2, sum1),
          e.add(scaleAdd(e, 8, difference2, difference1), p[5])};
}

namespace {
class WinogradKernel {
public:
  WinogradKernel(Emitter &e, ConvOpInterface op, WinogradScheduleAttr schedule);

  void emit() const;

private:
  SmallVector<Int> countPatches() const;
  void emitInput(Int patch, Int group, const Pointer &out) const;
  void emitProducts(Int begin, Int end, Int group, Int panel,
                    int64_t vectors) const;
  void emitOutput(Int patch, Int group, Int filter, const Pointer &in) const;

  Pointer getInputs() const { return e.getScratch(e.getF32Type()); }
  Pointer getProducts(Int patch, Int vector) const {
    return getInputs() + layout.points * layout.pointStride +
           (patch * panels.vectors + vector) * (layout.points * lanes);
  }

  Emitter &e;
  Geometry geometry;
  int64_t groups, channels, filters;
  WinogradLayout layout;
  /// The outputs of a patch.
  int64_t patchHeight, patchWidth;
  /// Of patches, along each axis.
  SmallVector<Int> counts;
  Block &epilogue;
  View input, weightView;
  int64_t lanes;
  PanelLoop panels;
  Tiling tiling;
  Int blockTiles;
  bool isWindow;
};
} // namespace

WinogradKernel::WinogradKernel(Emitter &e, ConvOpInterface op,
                               WinogradScheduleAttr schedule)
    : e(e), geometry(op.getGeometry()), groups(geometry.groups.getConstant()),
      channels(geometry.channels.getConstant()),
      filters(geometry.filters.getConstant()), layout(geometry, schedule),
      patchHeight(schedule.getHeight()), patchWidth(schedule.getWidth()),
      counts(countPatches()), epilogue(op.getEpilogueBlock()),
      input(*op.getInputView()), weightView(op.getWeightView()),
      lanes(schedule.getLanes()), panels(filters, lanes, schedule.getVectors()),
      tiling(e, product(counts), schedule.getRows()),
      blockTiles(tiling.getBlockTiles(schedule.getBlock())),
      isWindow(isa<WindowOp>(op)) {}

SmallVector<Int> WinogradKernel::countPatches() const {
  SmallVector<Int> sizes = e.getAll(geometry.getSizes(&Axis::outputs));
  sizes.end()[-2] = ceilDiv(sizes.end()[-2], patchHeight);
  sizes.back() = ceilDiv(sizes.back(), patchWidth);
  return sizes;
}

void WinogradKernel::emitInput(Int patch, Int group, const Pointer &out) const {
  SmallVector<Int> position = delinearize(patch, counts);
  const Axis &down = geometry.axes.end()[-2], &across = geometry.axes.back();
  Int &y = position.end()[-2], &x = position.back();
  y = y * patchHeight - down.pad;
  x = x * patchWidth - across.pad;
  int64_t rows = patchHeight + 2, columns = patchWidth + 2;
  SymInt groupStride = isWindow ? channels : input.strides.end()[-2];
  Pointer corner = e.getPointer(input);
  corner = corner + e.dot(position, input.strides);
  corner = corner + e.dot(group, groupStride);
  Value zeros =
      e.materialize(e.getPointer(weightView) + groups * layout.groupSize);
  auto isInside = [&](Int i, const Axis &axis) {
    Value above = e.less(-1, i);
    return e.both(above, e.less(i, e.get(axis.inputs)));
  };
  SmallVector<Pointer> pixels;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      Value inside = isInside(y + row, down);
      inside = e.both(inside, isInside(x + column, across));
      Value address = e.materialize(
          corner + e.get(row * input.strides[position.size() - 2] +
                         column * input.strides[position.size() - 1]));
      pixels.push_back(
          {arith::SelectOp::create(e, inside, address, zeros), corner.type});
    }
  }

  e.forEachVector(channels, lanes, 0, channels, [&](Int channel) {
    SmallVector<Values> half(rows);
    for (int64_t column = 0; column < columns; ++column) {
      Values values;
      for (int64_t row = 0; row < rows; ++row)
        values.push_back(
            e.load(pixels[row * columns + column] + channel, lanes));
      for (auto [row, value] : llvm::enumerate(transformInput(e, values)))
        half[row].push_back(value);
    }
    int64_t point = 0;
    for (const Values &row : half)
      for (Value value : transformInput(e, row))
        e.store(value, out + channel + point++ * layout.pointStride);
  });
}

void WinogradKernel::emitProducts(Int begin, Int end, Int group, Int panel,
                                  int64_t vectors) const {
  int64_t points = layout.points, pointSize = channels * vectors * lanes;
  Int firstPatch = tiling.getPosition(begin)[0];
  Pointer weights = e.getPointer(weightView) + group * layout.groupSize +
                    panel * (points * channels * panels.vectors * lanes);
  Prefetch prefetch(vectors * lanes, channels, blockTiles);
  e.loop(0, points, [&](Int point) {
    e.loop(begin, end, [&](Int number) {
      tiling.dispatch(number, [&](const Tile &tile) {
        Int patch = tile.position[0] - firstPatch;
        Product product{{}, 1, {}, vectors * lanes, channels, {{}, lanes}};
        Pointer inputs = getInputs() + point * layout.pointStride;
        for (int64_t row = 0; row < tile.width; ++row)
          product.inputs.push_back(inputs + (patch + row) * layout.patchStride);
        for (int64_t vector = 0; vector < vectors; ++vector)
          product.weights.push_back(weights + point * pointSize +
                                    vector * lanes);

        Values state(tile.width * vectors, e.splat(0, lanes));
        LongSums sums(e, state, getPositions(state.size()), channels);
        product.prefetch = prefetch;
        state.push_back(
            prefetch.getStart(e, product.weights[0], number - begin));
        state = sums.finish(emitProduct(e, sums, product, state));
        for (int64_t i = 0; i < tile.width * vectors; ++i)
          e.store(state[i], getProducts(patch + i / vectors, i % vectors) +
                                point * lanes);
      });
    });
  });
}

void WinogradKernel::emitOutput(Int patch, Int group, Int filter,
                                const Pointer &in) const {
  int64_t columns = patchWidth + 2;
  Pointer half = e.allocateLocal(e.getF32Type(), patchHeight * columns * lanes);
  for (int64_t column = 0; column < columns; ++column) {
    Values values;
    for (int64_t row = 0; row < patchHeight + 2; ++row)
      values.push_back(e.load(in + (row * columns + column) * lanes, lanes));
    for (auto [row, value] : llvm::enumerate(transformOutput(e, values)))
      e.store(value, half + (int64_t(row) * columns + column) * lanes);
  }

  SmallVector<Int> index = delinearize(patch, counts);
  int64_t last = index.size() - 1;
  Int top = index[last - 1] * patchHeight, left = index[last] * patchWidth;
  Int height = e.get(geometry.axes[last - 1].outputs);
  Int width = e.get(geometry.axes[last].outputs);
  int64_t certain = width.isConstant() ? (width.constant - 1) % patchWidth : 0;
  if (isWindow)
    index.push_back(group * filters + filter);
  else
    index.append({group, filter});
  e.loop(0, min(height - top, patchHeight), [&](Int row) {
    Values values;
    for (int64_t column = 0; column < columns; ++column)
      values.push_back(e.load(half + (row * columns + column) * lanes, lanes));
    values = transformOutput(e, values);
    index[last - 1] = top + row;
    for (int64_t column = 0; column < patchWidth; ++column) {
      index[last] = left + column;
      auto finish = [&] {
        emitBody(e, epilogue, {index, int64_t(index.size()) - 1, lanes},
                 values[column]);
      };
      if (column <= certain)
        finish();
      else
        e.when(e.less(index[last], width), finish);
    }
  });
}

void WinogradKernel::emit() const {
  Int tiles = tiling.getNumTiles();
  SmallVector<Int> tasks = {ceilDiv(tiles, blockTiles) * groups,
                            panels.getCount()};
  e.forEachTask(tasks, [&](ArrayRef<Int> task, Value isNewBlock) {
    Int begin = task[0] / groups * blockTiles;
    Int group = task[0] % groups, panel = task[1];
    Int end = min(begin + blockTiles, tiles);
    Int first = tiling.getPosition(begin)[0],
        last = tiling.getPosition(end - 1)[0];
    last = last + tiling.getWidth(end - 1);
    e.when(isNewBlock, [&] {
      e.loop(first, last, [&](Int patch) {
        emitInput(patch, group,
                  getInputs() + (patch - first) * layout.patchStride);
      });
    });
    panels.dispatch(e, panel, [&](int64_t vectors) {
      emitProducts(begin, end, group, panel, vectors);
    });
    Int firstVector = panel * panels.vectors;
    Int vectors = min(panels.getNumVectors() - firstVector, panels.vectors);
    e.loop(first, last, [&](Int patch) {
      e.loop(0, vectors, [&](Int vector) {
        Int filter = panels.getFilter(panel, vector);
        emitOutput(patch, group, filter, getProducts(patch - first, vector));
      });
    });
  });
}

void emitWinograd(Emitter &e, ConvOpInterface op,
                  WinogradScheduleAttr schedule) {
  WinogradKernel(e, op, schedule).emit();
}

} // namespace mlir::nn::cpu
