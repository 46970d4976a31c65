//===- Winograd.cpp - Convolution with fewer multiplications --------------===//
//
//   for each block of patches, group and panel   shared among the threads
//     transform the block's input, if it is new
//     for each row of points
//       transform its weights, if they are bytes
//       for each point and tile of patches       the microkernel
//     transform the output, and run the epilogue
//
// CPU/IR/Winograd.h has the terms. The points of bytes are i16, and all their
// arithmetic is exact modulo 2^32.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/LinearMap.h"
#include "Conversion/CPUToVector/Microkernel.h"
#include "Conversion/CPUToVector/Tiles.h"

namespace mlir::nn::cpu {

namespace {
class WinogradKernel {
public:
  WinogradKernel(Emitter &e, ConvOpInterface op, WinogradScheduleAttr schedule);

  void emit() const;

private:
  /// What a thread is working on: the tiles from `begin` up to `end`.
  struct Task {
    Int begin, end, panel;
    Pointer weights;
    int64_t vectors;
  };
  /// The first output of a patch.
  struct Corner {
    /// Along the axes before the last two.
    SmallVector<Int> outer;
    Int y, x;
  };

  SmallVector<Int> countPatches() const;
  Corner getCorner(Int number) const;
  /// Along each axis of the convolution.
  SmallVector<Int> getIndex(const Corner &corner, Int y, Int x) const;
  SmallVector<Pointer> getPixels(Int number, Int group) const;
  void emitInput(Int number, Int group, const Pointer &out) const;
  void emitWeights(const Task &task, ArrayRef<double> factors) const;
  void prefetchInput(Int panel, Int point, Int number) const;
  void emitPoint(const Task &task, Int point, const Pointer &weights) const;
  void emitProducts(const Task &task) const;
  Value removeScale(Value sum) const;
  void emitOutput(Int number, Int group, Int filter, const Pointer &in) const;

  Pointer getInputs() const { return e.getScratch(layout.pointType); }
  Pointer getProducts(Int patch, Int vector) const {
    return e.getScratch(sumType) + layout.products / floatBytes +
           (patch * panels.vectors + vector) * (points * lanes);
  }
  Pointer getTransformedWeights() const {
    return getInputs() +
           layout.weights / Tensor::getElementSize(layout.pointType);
  }
  /// Loads a register of points.
  Value load(const Pointer &pointer, bool isUnsignedValue) const {
    int64_t count = lanes * step.depth;
    return e.extend(e.load(pointer, count),
                    VectorType::get(count, layout.pointType), isUnsignedValue);
  }

  Emitter &e;
  mutable ProgramOp program;
  Geometry geometry;
  int64_t groups, channels, filters;
  WinogradLayout layout;
  const WinogradAxis &down, &across;
  int64_t points;
  /// Of patches, along the outer axes and those two.
  SmallVector<Int> counts;
  Block &epilogue;
  View input, weightView;
  Type sumType;
  int64_t lanes;
  DotStep step;
  PanelLoop panels;
  Tiling tiling;
  Int blockTiles;
  bool isWindow, hasBytes, isUnsigned;
};
} // namespace

WinogradKernel::WinogradKernel(Emitter &e, ConvOpInterface op,
                               WinogradScheduleAttr schedule)
    : e(e), program(cast<ProgramOp>(op->getParentOp())),
      geometry(op.getGeometry()), groups(geometry.groups.getConstant()),
      channels(geometry.channels.getConstant()),
      filters(geometry.filters.getConstant()), layout(op, schedule),
      down(layout.patch.down), across(layout.patch.across),
      points(layout.patch.getPoints()), counts(countPatches()),
      epilogue(op.getEpilogueBlock()), input(*op.getInputView()),
      weightView(op.getWeightView()), sumType(op.getSumType()),
      lanes(schedule.getLanes()), step(DotStep::get(e, op, lanes)),
      panels(filters, lanes, schedule.getVectors()),
      tiling(e, product(counts), schedule.getRows()),
      blockTiles(tiling.getBlockTiles(schedule.getBlock())),
      isWindow(isa<WindowOp>(op)), hasBytes(sumType.isInteger()),
      // The points have a sign, whatever the input has.
      isUnsigned(std::exchange(step.isUnsigned, false)) {}

SmallVector<Int> WinogradKernel::countPatches() const {
  SmallVector<Int> sizes = e.getAll(geometry.getSizes(&Axis::outputs));
  sizes.pop_back_n(std::min<size_t>(sizes.size(), 2));
  for (const WinogradAxis *axis : {&down, &across})
    sizes.push_back(axis->countPatches(e.get(axis->outputs)));
  return sizes;
}

WinogradKernel::Corner WinogradKernel::getCorner(Int number) const {
  auto getStart = [](Int patch, const WinogradAxis &axis) {
    Int phase = patch % axis.dilation;
    return (patch - phase) * axis.patchOutputs + phase;
  };
  SmallVector<Int> position = delinearize(number, counts);
  Int x = getStart(position.pop_back_val(), across);
  Int y = getStart(position.pop_back_val(), down);
  return {position, y, x};
}

SmallVector<Int> WinogradKernel::getIndex(const Corner &corner, Int y,
                                          Int x) const {
  SmallVector<Int> index = corner.outer;
  if (geometry.axes.size() > 1)
    index.push_back(y);
  index.push_back(x);
  return index;
}

/// The first channel of each input of a patch, row by row. Padding is a pixel
/// of zeros behind the weights.
SmallVector<Pointer> WinogradKernel::getPixels(Int number, Int group) const {
  Corner corner = getCorner(number);
  Int y = corner.y * down.stride - down.pad;
  Int x = corner.x * across.stride - across.pad;
  Pointer first = e.getPointer(input);
  first = first + e.dot(getIndex(corner, y, x), input.strides);
  first = first + e.dot(group, isWindow ? channels : input.strides.end()[-2]);
  Value zeros =
      e.materialize(e.getPointer(weightView) + groups * layout.groupSize);
  auto isInside = [&](Int i, const Axis &axis) {
    Value above = e.less(-1, i);
    return e.both(above, e.less(i, e.get(axis.inputs)));
  };
  Corner origin{SmallVector<Int>(corner.outer.size())};
  SmallVector<Pointer> pixels;
  for (int64_t row : llvm::seq(down.getPatchInputs())) {
    for (int64_t column : llvm::seq(across.getPatchInputs())) {
      int64_t dy = row * down.dilation, dx = column * across.dilation;
      Value inside = isInside(y + dy, down);
      inside = e.both(inside, isInside(x + dx, across));
      Value address =
          e.materialize(first + e.dot(getIndex(origin, dy, dx), input.strides));
      pixels.push_back(
          {arith::SelectOp::create(e, inside, address, zeros), first.type});
    }
  }
  return pixels;
}

void WinogradKernel::emitInput(Int number, Int group,
                               const Pointer &out) const {
  SmallVector<Pointer> pixels = getPixels(number, group);
  int64_t rows = down.getPatchInputs(), columns = across.getPatchInputs();
  e.forEachVector(channels, lanes * step.depth, 0, channels, [&](Int channel) {
    SmallVector<Values> half(down.getPoints());
    for (int64_t column = 0; column < columns; ++column) {
      Values values;
      for (int64_t row = 0; row < rows; ++row)
        values.push_back(
            load(pixels[row * columns + column] + channel, isUnsigned));
      for (auto [row, value] :
           llvm::enumerate(emitLinearMap(e, down.input, values)))
        half[row].push_back(value);
    }
    int64_t point = 0;
    for (const Values &row : half)
      for (Value value : emitLinearMap(e, across.input, row))
        e.store(value, out + channel + point++ * layout.pointStride);
  });
}

/// Transforms a panel's weights for the row of points that has these `factors`.
void WinogradKernel::emitWeights(const Task &task,
                                 ArrayRef<double> factors) const {
  int64_t width = task.vectors * lanes * step.depth;
  e.loop(0, ceilDiv(channels, step.depth), [&](Int number) {
    Pointer in = task.weights + number * (geometry.getTaps() * width);
    Pointer out =
        getTransformedWeights() + number * (across.filter.size() * width);
    for (int64_t at = 0; at < width; at += lanes * step.depth) {
      Values half;
      for (int64_t column = 0; column < across.taps; ++column) {
        Values taps;
        for (int64_t row = 0; row < down.taps; ++row)
          taps.push_back(load(in + at + (row * across.taps + column) * width,
                              /*isUnsignedValue=*/false));
        half.push_back(emitCombination(e, factors, taps));
      }
      for (auto [point, value] :
           llvm::enumerate(emitLinearMap(e, across.filter, half)))
        e.store(value, out + at + int64_t(point) * width);
    }
  });
}

/// The transform of a large image would wait for memory, which is idle during
/// the products. So each point fetches one pixel for each patch of tile
/// `number`, a block ahead, and each panel its share of the channels.
void WinogradKernel::prefetchInput(Int panel, Int point, Int number) const {
  int64_t bytes = Tensor::getElementSize(getScalarType(input.buffer.getType()));
  if (groups > 1 || down.getPoints() == 1 ||
      program.estimate(input.getNumElements()) * bytes <
          2 * program.getTarget().getL2())
    return;
  int64_t line = cacheLineBytes / bytes;
  int64_t share = roundUp(ceilDiv(channels, panels.getCount().constant), line);
  int64_t height = down.patchOutputs * down.stride,
          width = across.patchOutputs * across.stride;
  // The inputs before these belong to earlier patches too.
  auto locate = [](Int start, Int step, const Axis &axis) {
    return start * axis.stride +
           (step + (axis.taps - axis.stride)) * axis.dilation - axis.pad;
  };
  Int first = tiling.getPosition(number)[0] + layout.blockPatches;
  Int count =
      e.select(e.less(point, height * width), tiling.getWidth(number), 0);
  e.loop(0, count, [&](Int patch) {
    Corner corner = getCorner(first + patch);
    Int y = locate(corner.y, point / width, down);
    Int x = locate(corner.x, point % width, across);
    Pointer pixel = e.getPointer(input) + panel * share;
    pixel = pixel + e.dot(getIndex(corner, y, x), input.strides);
    for (int64_t i = 0; i < share; i += line)
      e.prefetch(pixel + i);
  });
}

void WinogradKernel::emitPoint(const Task &task, Int point,
                               const Pointer &weights) const {
  // Bytes are fetched during all points of the panel before theirs.
  int64_t width = task.vectors * lanes;
  Prefetch prefetch = hasBytes
                          ? Prefetch(width * geometry.getTaps() / step.depth,
                                     channels, blockTiles * points)
                          : Prefetch(width, channels, blockTiles);
  int64_t stride = hasBytes ? across.filter.size() * width : width;
  Int firstPatch = tiling.getPosition(task.begin)[0];
  e.loop(task.begin, task.end, [&](Int number) {
    prefetchInput(task.panel, point, number);
    tiling.dispatch(number, [&](const Tile &tile) {
      Int patch = tile.position[0] - firstPatch, turn = number - task.begin;
      Product product{{}, 1, {}, stride, channels, step, prefetch};
      Pointer inputs = getInputs() + point * layout.pointStride;
      for (int64_t row = 0; row < tile.width; ++row)
        product.inputs.push_back(inputs + (patch + row) * layout.patchStride);
      for (int64_t vector = 0; vector < task.vectors; ++vector)
        product.weights.push_back(weights + vector * lanes * step.depth);

      Values state(tile.width * task.vectors,
                   e.getConstant(VectorType::get(lanes, sumType), 0));
      LongSums sums(e, state, getPositions(state.size()), channels);
      state.push_back(
          hasBytes ? prefetch.getStart(e, task.weights.as(e, weights.type),
                                       point * blockTiles + turn)
                   : prefetch.getStart(e, weights, turn));
      state = sums.finish(emitProduct(e, sums, product, state));
      for (int64_t i = 0; i < tile.width * task.vectors; ++i)
        e.store(state[i],
                getProducts(patch + i / task.vectors, i % task.vectors) +
                    point * lanes);
    });
  });
}

void WinogradKernel::emitProducts(const Task &task) const {
  // From one point to the next.
  int64_t size = (hasBytes ? step.depth : channels) * task.vectors * lanes;
  int64_t rows = down.filter.size(), columns = across.filter.size();
  e.loop(0, down.getPoints(), [&](Int row) {
    Pointer weights = task.weights + min(row, rows - 1) * (columns * size);
    if (hasBytes) {
      weights = getTransformedWeights();
      for (int64_t i = 0; i < rows; ++i)
        e.when(e.both(e.less(i - 1, row), e.less(row, i + 1)),
               [&] { emitWeights(task, down.filter[i]); });
    }
    e.loop(0, across.getPoints(), [&](Int column) {
      emitPoint(task, row * across.getPoints() + column,
                weights + min(column, columns - 1) * size);
    });
  });
}

/// The sums have wrapped around, but an odd factor has an inverse there.
Value WinogradKernel::removeScale(Value sum) const {
  int64_t scale = down.scale * across.scale, bits = layout.patch.getLostBits();
  if (scale == 1)
    return sum;
  APInt inverse = APInt(32, scale >> bits).multiplicativeInverse();
  sum = e.mul(sum, e.getConstant(sum.getType(), inverse.getSExtValue()));
  return arith::ShRSIOp::create(e, sum, e.getConstant(sum.getType(), bits));
}

void WinogradKernel::emitOutput(Int number, Int group, Int filter,
                                const Pointer &in) const {
  int64_t columns = across.getPoints();
  Pointer half = in;
  if (down.getPoints() > 1) {
    half = e.allocateLocal(sumType, down.patchOutputs * columns * lanes);
    for (int64_t column = 0; column < columns; ++column) {
      Values values;
      for (int64_t row = 0; row < down.getPoints(); ++row)
        values.push_back(e.load(in + (row * columns + column) * lanes, lanes));
      for (auto [row, value] :
           llvm::enumerate(emitLinearMap(e, down.output, values)))
        e.store(value, half + (int64_t(row) * columns + column) * lanes);
    }
  }

  Corner corner = getCorner(number);
  Int height = e.get(down.outputs), width = e.get(across.outputs);
  // The columns that every patch has.
  int64_t certain = across.dilation > 1 ? 0
                    : width.isConstant()
                        ? (width.constant - 1) % across.patchOutputs + 1
                        : 1;
  Int rows = down.isPointwise()
                 ? 1
                 : min(ceilDiv(max(height - corner.y, 0), down.dilation),
                       down.patchOutputs);
  e.loop(0, rows, [&](Int row) {
    Values values;
    for (int64_t column = 0; column < columns; ++column)
      values.push_back(e.load(half + (row * columns + column) * lanes, lanes));
    values = emitLinearMap(e, across.output, values);
    for (int64_t column = 0; column < across.patchOutputs; ++column) {
      Int x = corner.x + column * across.dilation;
      SmallVector<Int> index =
          getIndex(corner, corner.y + row * down.dilation, x);
      if (isWindow)
        index.push_back(group * filters + filter);
      else
        index.append({group, filter});
      auto finish = [&] {
        emitBody(e, epilogue, {index, int64_t(index.size()) - 1, lanes},
                 removeScale(values[column]));
      };
      if (column < certain)
        finish();
      else
        e.when(e.less(x, width), finish);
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
    Pointer weights = e.getPointer(weightView) + group * layout.groupSize +
                      panel * (layout.filterSize * panels.vectors * lanes);
    panels.dispatch(e, panel, [&](int64_t vectors) {
      emitProducts({begin, end, panel, weights, vectors});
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
