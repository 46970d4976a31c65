//===- Direct.cpp - Direct convolution and matmul -------------------------===//
//
//   for each block of tiles, group and panel     shared among the threads
//     for each tile of the block
//       for each tap and channel                 the microkernel
//       the epilogue
//
// The input is read in place, in any layout. Only if it has a prologue, each
// block of it is first computed into scratch memory.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernels/Evaluate.h"
#include "Codegen/Kernels/Kernel.h"
#include "Codegen/Kernels/Microkernel.h"
#include "Codegen/Kernels/Tiles.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::nn::cpu {

namespace {
class DirectKernel : public Kernel {
public:
  DirectKernel(Node &node, const Target &target, Plan &plan);

  void emit(Emitter &e) const override;
  std::string getName() const override {
    return llvm::formatv("{0} {1}x{2}",
                         node.isPointwise() ? "matmul" : "direct",
                         tiling.getMaxWidth(), panels.vectors * panels.lanes);
  }
  int64_t getScratchSize() const override {
    return input ? 0 : blockTiles * tiling.getMaxWidth() * getStagedPitch();
  }

private:
  /// What a thread is working on.
  struct Task {
    Int firstTile, group, panel;
    int64_t vectors;
  };

  void chooseBlocks();
  void emitPrologue(Emitter &e, Int begin, Int end) const;
  void emitTile(Emitter &e, const Task &task, Int number,
                const Tile &tile) const;
  Values emitTapRow(Emitter &e, const Tile &tile, Product product,
                    int64_t pixelStride, Values state) const;
  Product getWeights(Emitter &e, const Task &task) const;
  void prefetchActivations(Emitter &e, const Task &task,
                           const Tile &tile) const;

  int64_t getDepth() const { return node.getTaps() * node.channels; }
  int64_t getStagedPitch() const { return roundToOddLines(node.channels); }

  /// Null if there is a prologue.
  const View *input;
  Panels panels;
  Tiling tiling;
  int64_t blockTiles;
  bool packed, prefetches, resident;
};
} // namespace

DirectKernel::DirectKernel(Node &node, const Target &target, Plan &plan)
    : Kernel(node, target), input(node.input.getPlainLoad()),
      packed(node.weights.buffer->kind == Buffer::Constant) {
  mergeAxes(node);
  splitBias(node);
  TileChoice choice =
      chooseTile(node.axes.back().outputs, node.filters, target);
  panels = choice.panels;
  tiling = Tiling(node.axes, choice.rows);
  chooseBlocks();
  if (!packed)
    return;
  int64_t groupSize = getDepth() * panels.getPaddedFilters();
  packWeights(node, plan, node.groups * groupSize,
              [&](const float *weights, float *out) {
                for (int64_t group = 0; group < node.groups; ++group)
                  panels.pack(weights + group * node.filters, getDepth(),
                              node.groups * node.filters,
                              out + group * groupSize);
              });
}

void DirectKernel::chooseBlocks() {
  int64_t weightBytes = node.weights.getNumElements() * floatBytes;
  int64_t tileBytes = tiling.getMaxWidth() * node.channels * floatBytes;
  for (const Axis &axis : node.axes)
    tileBytes *= axis.stride;
  // Weights that stay in L2 can pass by a few tiles that stay in L1, and then
  // the output is written almost in order. Others should be read seldom.
  resident = weightBytes <= target.l2Bytes / 4;
  int64_t budget = resident ? target.l1Bytes / 4 : target.l2Bytes / 2;
  int64_t tiles = tiling.getNumTiles();
  blockTiles = std::clamp<int64_t>(budget / tileBytes, 1, resident ? 8 : tiles);
  blockTiles = ceilDiv(tiles, ceilDiv(tiles, blockTiles));
  prefetches = packed && !resident && tiles > 1;
}

void DirectKernel::emitPrologue(Emitter &e, Int begin, Int end) const {
  int64_t lanes =
      llvm::bit_floor(uint64_t(std::min(node.channels, target.lanes)));
  e.loop(begin, end, [&](Int number) {
    SmallVector<Int> position = tiling.getPosition(number);
    e.loop(0, tiling.getWidth(number), [&](Int pixel) {
      Int row = (number - begin) * tiling.getMaxWidth() + pixel;
      Pointer staged = e.getScratch() + row * getStagedPitch();
      Points points{position, int64_t(position.size()) + 1, lanes};
      points.index.back() = points.index.back() + pixel;
      points.index.append(2, 0);
      e.forEachVector(node.channels, lanes, 0, node.channels, [&](Int channel) {
        points.index.back() = channel;
        e.store(evaluate(e, node.input, points)[0], staged + channel);
      });
    });
  });
}

Product DirectKernel::getWeights(Emitter &e, const Task &task) const {
  Product product;
  product.lanes = panels.lanes;
  product.steps = node.channels;
  product.overlaps = node.channels < 8 && node.getTaps() > 1;
  Pointer base = e.getPointer(node.weights);
  if (packed) {
    Int filter = task.group * panels.getPaddedFilters();
    filter = filter + task.panel * (panels.vectors * panels.lanes);
    base = base + filter * getDepth();
    product.weightStride = task.vectors * panels.lanes;
  } else {
    ArrayRef<int64_t> strides = ArrayRef(node.weights.strides).take_back(3);
    base = base + task.group * strides[1];
    product.weightStride =
        node.getTaps() == 1 ? strides[0] : node.groups * node.filters;
  }
  for (int64_t vector = 0; vector < task.vectors; ++vector)
    product.weights.push_back(base +
                              (packed ? vector * panels.lanes
                                      : panels.getFilter(task.panel, vector)));
  return product;
}

/// `product` is that of the first tap. Neighbouring taps share a loop as long
/// as they skip the same pixels.
Values DirectKernel::emitTapRow(Emitter &e, const Tile &tile, Product product,
                                int64_t pixelStride, Values state) const {
  const Axis &axis = tile.axis;
  Pointer origin = *product.inputs[0];
  auto getSkipped = [&](int64_t tap) {
    return llvm::map_to_vector(llvm::seq(tile.width), [&](int64_t pixel) {
      return !tile.reads(pixel, tap);
    });
  };
  bool seamless =
      axis.dilation * pixelStride == node.channels * product.inputStride;
  for (int64_t begin = 0, end; begin < axis.taps; begin = end) {
    SmallVector<bool> skipped = getSkipped(begin);
    for (end = begin + 1; end < axis.taps && getSkipped(end) == skipped;)
      ++end;
    if (!llvm::is_contained(skipped, false))
      continue;
    auto emitTaps = [&](Int tap, const Values &old) {
      Product part = product;
      part.steps *= seamless ? end - begin : 1;
      part.inputs.assign(tile.width, std::nullopt);
      Pointer first = origin + tap * (axis.dilation * pixelStride);
      for (int64_t pixel = 0; pixel < tile.width; ++pixel)
        if (!skipped[pixel])
          part.inputs[pixel] = first + pixel * axis.stride * pixelStride;
      for (Pointer &weights : part.weights)
        weights = weights + tap * (node.channels * part.weightStride);
      return emitProduct(e, part, old);
    };
    if (seamless) {
      state = emitTaps(begin, state);
    } else if (node.channels <= 4 && end - begin <= 8) {
      for (int64_t tap = begin; tap < end; ++tap)
        state = emitTaps(tap, state);
    } else {
      state = e.loop(begin, end, state, emitTaps);
    }
  }
  return state;
}

/// A panel touches a line or two of each pixel, which is no pattern for the
/// hardware's prefetchers.
void DirectKernel::prefetchActivations(Emitter &e, const Task &task,
                                       const Tile &tile) const {
  int64_t last = node.axes.size() - 1,
          blockPixels = blockTiles * tiling.getMaxWidth();
  if (product(node.shape) * floatBytes < target.l2Bytes / 2)
    return;
  auto fetch = [&](const View &view, int64_t ahead, Int first, int64_t count) {
    for (int64_t pixel = 0; pixel < tile.width; ++pixel) {
      SmallVector<Int> index = tile.getPosition(pixel + ahead);
      index.append({task.group, first});
      for (int64_t i = 0; i < count; i += lineFloats)
        e.prefetch(e.getPointer(view) + dot(index, view.strides) + i);
    }
  };
  // A short tile ends before its own lines would arrive.
  int64_t ahead = resident && getDepth() < 64 ? blockPixels : 0;
  for (const View *view : node.output.getLoopViews())
    if (view->buffer && view->strides[last] && view->strides.back() == 1)
      fetch(*view, ahead, panels.getFilter(task.panel, 0),
            task.vectors * panels.lanes);
  // Each panel fetches its share of the next block's input.
  int64_t share =
      roundUp(ceilDiv(node.channels, panels.getCount()), lineFloats);
  if (input && node.isPointwise() && input->strides.back() == 1 &&
      share <= 4 * lineFloats && resident)
    fetch(*input, blockPixels, task.panel * share, share);
}

void DirectKernel::emitTile(Emitter &e, const Task &task, Int number,
                            const Tile &tile) const {
  Product product = getWeights(e, task);
  auto getIndex = [&](Int pixel, int64_t vector) {
    SmallVector<Int> index = tile.getPosition(pixel);
    index.append({task.group, panels.getFilter(task.panel, vector)});
    return index;
  };
  Values state;
  for (int64_t i = 0; i < tile.width * task.vectors; ++i) {
    Points points{getIndex(0, i % task.vectors), int64_t(node.shape.size()) - 1,
                  panels.lanes};
    state.push_back(i < task.vectors ? evaluate(e, node.init, points)[0]
                                     : state[i % task.vectors]);
  }
  Int inBlock = number - task.firstTile;
  if (prefetches) {
    int64_t panelSize = getDepth() * product.weightStride;
    product.prefetchFloatsPerStep = double(product.weightStride) / blockTiles;
    state.push_back(e.materialize(product.weights[0] + panelSize +
                                  inBlock * (panelSize / blockTiles)));
  }

  prefetchActivations(e, task, tile);

  if (input) {
    int64_t last = node.axes.size() - 1;
    product.inputStride = input->strides[last + 2];
    Pointer base = e.getPointer(*input) + task.group * input->strides[last + 1];
    state = tiling.forEachTapRow(
        e, tile, *input, state, [&](Int offset, Int tap, const Values &old) {
          Product row = product;
          row.inputs.push_back(base + offset);
          for (Pointer &weights : row.weights)
            weights = weights + tap * (node.channels * row.weightStride);
          return emitTapRow(e, tile, row, input->strides[last], old);
        });
  } else {
    product.inputStride = 1;
    product.inputs.push_back(
        e.getScratch() + inBlock * (tiling.getMaxWidth() * getStagedPitch()));
    state = emitTapRow(e, tile, product, getStagedPitch(), state);
  }

  state.truncate(tile.width * task.vectors);
  emitEpilogue(e, node.output, state, tile.width, panels.lanes, getIndex);
}

void DirectKernel::emit(Emitter &e) const {
  int64_t tiles = tiling.getNumTiles();
  Shape tasks = {ceilDiv(tiles, blockTiles), node.groups, panels.getCount()};
  e.forEachTask(tasks, [&](ArrayRef<Int> index, Value isNewBlock) {
    Int begin = index[0] * blockTiles, end = min(begin + blockTiles, tiles);
    if (!input)
      e.when(isNewBlock, [&] { emitPrologue(e, begin, end); });
    panels.dispatch(e, index[2], [&](int64_t vectors) {
      Task task{begin, index[1], index[2], vectors};
      e.loop(begin, end, [&](Int number) {
        tiling.dispatch(e, number, [&](const Tile &tile) {
          emitTile(e, task, number, tile);
        });
      });
    });
  });
}

std::unique_ptr<Kernel> createDirectKernel(Node &node, const Target &target,
                                           Plan &plan) {
  return std::make_unique<DirectKernel>(node, target, plan);
}

} // namespace mlir::nn::cpu
