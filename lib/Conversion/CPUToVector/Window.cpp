//===- Window.cpp - Pools, depthwise and narrow grouped convolutions ------===//
//
// A vector holds the filters of one or more whole groups, and a tile is one
// such vector for several neighbouring pixels. Each input is loaded once for a
// row of taps, and goes to all the pixels that it reaches.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/Tiles.h"
#include "Conversion/CPUToVector/VectorMath.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>

namespace mlir::nn::cpu {

namespace {
class WindowKernel {
public:
  WindowKernel(Emitter &e, WindowOp op, SlidingScheduleAttr schedule);

  void emit() const;

private:
  void emitTile(const Tile &tile, Int vector) const;
  Values emitTapRow(const Tile &tile, const Pointer &inputs, Int channel,
                    const std::optional<Pointer> &weights, Values sums) const;
  void prefetchNextTile(const Tile &tile, Int vector) const;
  Value loadInput(const Pointer &group, Int channel) const;
  /// To the type in which the kernel adds.
  Value widen(Value value, bool isUnsignedValue) const;

  int64_t getWeightStride() const { return packed ? lanes : length; }

  Emitter &e;
  ConvOpInterface conv;
  Geometry geometry;
  /// Those of a group, and the filters of all groups.
  int64_t channels, filters, length;
  arith::AtomicRMWKind combiner;
  Type sumType;
  Block &init, &epilogue;
  View input, weightView;
  int64_t lanes, heldTaps, blockVectors;
  Tiling tiling;
  bool packed, isUnsigned;
  /// A short sum of bytes is exact in f32, where one instruction adds a term.
  bool sumsInFloats;
};
} // namespace

WindowKernel::WindowKernel(Emitter &e, WindowOp op,
                           SlidingScheduleAttr schedule)
    : e(e), conv(op), geometry(conv.getGeometry()),
      channels(op.getChannels().getConstant()),
      filters(op.getFilters().getConstant()), length(getPanels(conv).filters),
      combiner(op.getCombiner()), sumType(conv.getSumType()),
      init(op.getInit().front()), epilogue(op.getEpilogueBlock()),
      input(*conv.getInputView()), weightView(conv.getWeightView()),
      lanes(schedule.getLanes()), heldTaps(schedule.getTaps()),
      blockVectors(schedule.getBlock()),
      tiling(e, geometry.axes, schedule.getRows()), packed(conv.isPacked()),
      isUnsigned(op.getUnsignedInput()),
      sumsInFloats(weightView.buffer &&
                   getScalarType(weightView.buffer.getType()).isInteger(8) &&
                   conv.getInputType().isInteger(8) && sumType.isInteger(32) &&
                   geometry.getDepth().getConstant() * 255 * 128 < 1 << 22) {}

Value WindowKernel::widen(Value value, bool isUnsignedValue) const {
  value = e.extend(value, VectorType::get(lanes, sumType), isUnsignedValue);
  if (!sumsInFloats)
    return value;
  return arith::SIToFPOp::create(e, VectorType::get(lanes, e.getF32Type()),
                                 value);
}

/// Gives each lane input `channel` of its group.
Value WindowKernel::loadInput(const Pointer &group, Int channel) const {
  int64_t groups = lanes / filters;
  if (groups == 1)
    return e.broadcast(e.load(group + channel, 0), lanes);
  Value all = e.load(group, groups * channels);
  if (channels == 1 && filters == 1)
    return all;
  SmallVector<int64_t> mask;
  for (int64_t lane = 0; lane < lanes; ++lane)
    mask.push_back(lane / filters * channels + channel.constant);
  return vector::ShuffleOp::create(e, all, all, mask);
}

Values WindowKernel::emitTapRow(const Tile &tile, const Pointer &inputs,
                                Int channel,
                                const std::optional<Pointer> &weights,
                                Values sums) const {
  const Axis &axis = tile.axis;
  const SymInt &pixelStride = input.strides[geometry.axes.size() - 1];
  for (int64_t first = 0; first < axis.taps; first += heldTaps) {
    if (first > 0)
      e.forgetLoads();
    // The pixels and the weights that each input meets.
    std::map<int64_t, SmallVector<std::pair<int64_t, Value>>> meetings;
    for (int64_t tap = first; tap < std::min(first + heldTaps, axis.taps);
         ++tap) {
      Value weight;
      if (weights)
        weight = widen(
            e.load(*weights + (channel + tap * channels) * getWeightStride(),
                   lanes),
            /*isUnsignedValue=*/false);
      for (int64_t pixel = 0; pixel < tile.width; ++pixel)
        if (tile.reads(pixel, tap))
          meetings[pixel * axis.stride + tap * axis.dilation].emplace_back(
              pixel, weight);
    }
    for (const auto &[column, met] : meetings) {
      Value value = loadInput(inputs + e.get(column * pixelStride), channel);
      value = widen(value, isUnsigned);
      for (auto [pixel, weight] : met)
        sums[pixel] = weight ? e.multiplyAdd(value, weight, sums[pixel])
                             : emitCombiner(e, combiner, sums[pixel], value);
    }
  }
  return sums;
}

/// A tile takes a part of a line from many pixels, which is no pattern for the
/// hardware's prefetchers. The vectors that share a line share its pixels.
void WindowKernel::prefetchNextTile(const Tile &tile, Int vector) const {
  auto program = conv->getParentOfType<ProgramOp>();
  Int filter = getVectorStart(vector, length, lanes);
  auto fetch = [&](const View &view, SmallVector<Int> index, int64_t pixels,
                   Int channel) {
    Pointer base = e.getPointer(view);
    int64_t bytes = Tensor::getElementSize(base.type);
    if (program.estimate(view.getNumElements()) * bytes <
        program.getTarget().getL2())
      return;
    int64_t sharers =
        std::clamp<int64_t>(cacheLineBytes / (lanes * bytes), 1, blockVectors);
    index.back() = index.back() + pixels + vector % sharers;
    index.push_back(channel);
    base = base + e.dot(index, view.strides);
    for (int64_t pixel = 0; pixel < pixels; pixel += sharers)
      e.prefetch(base + e.get(pixel * view.strides.end()[-2]));
  };
  // The rows above the last few have been read for earlier outputs.
  SmallVector<Int> last;
  for (auto [output, axis] : llvm::zip_equal(tile.position, geometry.axes))
    last.push_back(output * axis.stride +
                   ((axis.taps - 1) * axis.dilation - axis.pad));
  int64_t rows = last.size() > 1 ? std::min(geometry.axes.end()[-2].stride,
                                            geometry.axes.end()[-2].taps)
                                 : 1;
  for (int64_t row = 0; row < rows; ++row) {
    fetch(input, last, tile.width * tile.axis.stride,
          filter / filters * channels);
    if (last.size() > 1)
      last.end()[-2] = last.end()[-2] - 1;
  }
  for (const View &view : getLoopViews(epilogue))
    if (view.buffer && view.strides.back() == 1 && view.strides.end()[-2] != 0)
      fetch(view, tile.position, tile.width, filter);
}

void WindowKernel::emitTile(const Tile &tile, Int vector) const {
  prefetchNextTile(tile, vector);
  Int filter = getVectorStart(vector, length, lanes);
  Pointer inputs = e.getPointer(input) + filter / filters * channels;
  auto getIndex = [&](Int pixel, int64_t) {
    SmallVector<Int> index = tile.getPosition(pixel);
    index.push_back(filter);
    return index;
  };
  Value first = emitBody(
      e, init, {getIndex(0, 0), int64_t(geometry.axes.size()), lanes})[0];
  auto emitRow = [&](Int offset, Int tap, const Values &start) {
    std::optional<Pointer> weights;
    if (weightView.buffer) {
      weights =
          e.getPointer(weightView) +
          (packed ? vector * (geometry.getTaps() * channels * lanes) : filter);
      weights = *weights + tap * (channels * getWeightStride());
    }
    auto emitChannel = [&](Int channel, const Values &old) {
      return emitTapRow(tile, inputs + offset, channel, weights, old);
    };
    if (lanes == filters)
      return e.loop(0, channels, start, emitChannel);
    // The shuffles differ from channel to channel.
    Values sums = start;
    for (int64_t channel = 0; channel < channels; ++channel) {
      if (channels > 1)
        e.forgetLoads();
      sums = emitChannel(channel, sums);
    }
    return sums;
  };
  Values state(tile.width,
               sumsInFloats ? e.splat(roundingShift, lanes) : first);
  bool adds = combiner == arith::AtomicRMWKind::addf;
  LongSums sums(e, state, getPositions(adds ? tile.width : 0),
                geometry.getDepth());
  state = sums.finish(
      tiling.forEachTapRow(sums, channels, tile, input, state, emitRow));
  if (sumsInFloats) {
    Type type = first.getType();
    first = e.sub(first,
                  e.getConstant(type, llvm::bit_cast<int32_t>(roundingShift)));
    for (Value &sum : state)
      sum = e.add(arith::BitcastOp::create(e, type, sum), first);
  }
  emitEpilogue(e, epilogue, state, tile.width, lanes, getIndex);
}

void WindowKernel::emit() const {
  int64_t vectors = ceilDiv(length, lanes),
          blocks = ceilDiv(vectors, blockVectors);
  // The kernels around this one mostly give each thread some rows. So the
  // blocks take turns on a band of rows, and the data stays on its core.
  constexpr int64_t bandRows = 7;
  Int tiles = tiling.getNumTiles(), bands = 1;
  if (blocks > 1)
    bands = max(product(e.getAll(
                    ArrayRef(geometry.getSizes(&Axis::outputs)).drop_back())) /
                    bandRows,
                1);
  Int bandTiles = ceilDiv(tiles, bands);
  e.forEachTask({bands, blocks, bandTiles}, [&](ArrayRef<Int> task, Value) {
    Int number = task[0] * bandTiles + task[2];
    Int begin = task[1] * blockVectors,
        end = min(begin + blockVectors, vectors);
    auto emitBlock = [&] {
      tiling.dispatch(number, [&](const Tile &tile) {
        e.loop(begin, end, [&](Int vector) { emitTile(tile, vector); });
      });
    };
    if (blocks > 1)
      e.when(e.less(number, tiles), emitBlock);
    else
      emitBlock();
  });
}

void emitSliding(Emitter &e, WindowOp op, SlidingScheduleAttr schedule) {
  WindowKernel(e, op, schedule).emit();
}

} // namespace mlir::nn::cpu
