//===- Window.cpp - Pools, depthwise and narrow grouped convolutions ------===//
//
// A vector holds the filters of one or more whole groups, and a tile is one
// such vector for several neighbouring pixels. Each input is loaded once for a
// row of taps, and goes to all the pixels that it reaches.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernels/Evaluate.h"
#include "Codegen/Kernels/Kernel.h"
#include "Codegen/Kernels/Microkernel.h"
#include "Codegen/Kernels/Tiles.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace mlir::nn::cpu {

namespace {
class WindowKernel : public Kernel {
public:
  WindowKernel(Node &node, const Target &target, Plan &plan);

  void emit(Emitter &e) const override;
  std::string getName() const override {
    StringRef name = !node.weights.buffer ? "pool"
                     : node.channels == 1 ? "depthwise"
                                          : "grouped";
    return llvm::formatv("{0} {1}x{2}", name, tiling.getMaxWidth(), lanes);
  }

private:
  void emitTile(Emitter &e, const Tile &tile, Int vector) const;
  Values emitTapRow(Emitter &e, const Tile &tile, const Pointer &inputs,
                    Int channel, const std::optional<Pointer> &weights,
                    Values sums) const;
  Value loadInput(Emitter &e, const Pointer &group, Int channel) const;

  int64_t getLength() const { return node.groups * node.filters; }
  int64_t getWeightStride() const { return packed ? lanes : getLength(); }

  const View &input;
  int64_t lanes;
  /// How many taps have their weights in registers at a time.
  int64_t heldTaps;
  Tiling tiling;
  bool packed;
};
} // namespace

WindowKernel::WindowKernel(Node &node, const Target &target, Plan &plan)
    : Kernel(node, target), input(*node.input.getPlainLoad()),
      packed(node.weights.buffer &&
             node.weights.buffer->kind == Buffer::Constant) {
  mergeAxes(node);
  splitBias(node);
  lanes = llvm::bit_floor(uint64_t(std::min(getLength(), target.lanes)));
  int64_t taps = node.axes.back().taps;
  heldTaps = ceilDiv(taps, ceilDiv(taps, target.registers / 2 - 1));
  int64_t spare = target.registers - 1 - (node.weights.buffer ? heldTaps : 3);
  tiling = Tiling(node.axes, std::min<int64_t>(spare, 16));
  if (!packed)
    return;
  Panels panels{getLength(), lanes, 1};
  int64_t depth = node.getTaps() * node.channels;
  packWeights(node, plan, depth * panels.getPaddedFilters(),
              [&](const float *weights, float *out) {
                panels.pack(weights, depth, getLength(), out);
              });
}

/// Gives each lane input `channel` of its group.
Value WindowKernel::loadInput(Emitter &e, const Pointer &group,
                              Int channel) const {
  int64_t groups = lanes / node.filters;
  if (groups == 1)
    return e.broadcast(e.load(group + channel, 0), lanes);
  Value all = e.load(group, groups * node.channels);
  if (node.channels == 1 && node.filters == 1)
    return all;
  SmallVector<int64_t> mask;
  for (int64_t lane = 0; lane < lanes; ++lane)
    mask.push_back(lane / node.filters * node.channels + channel.constant);
  return vector::ShuffleOp::create(e, all, all, mask);
}

Values WindowKernel::emitTapRow(Emitter &e, const Tile &tile,
                                const Pointer &inputs, Int channel,
                                const std::optional<Pointer> &weights,
                                Values sums) const {
  const Axis &axis = tile.axis;
  int64_t pixelStride = input.strides[node.axes.size() - 1];
  for (int64_t first = 0; first < axis.taps; first += heldTaps) {
    if (first > 0)
      e.forgetLoads();
    // The pixels and the weights that each input meets.
    std::map<int64_t, SmallVector<std::pair<int64_t, Value>>> meetings;
    for (int64_t tap = first; tap < std::min(first + heldTaps, axis.taps);
         ++tap) {
      Value weight;
      if (weights)
        weight = e.load(*weights +
                            (channel + tap * node.channels) * getWeightStride(),
                        lanes);
      for (int64_t pixel = 0; pixel < tile.width; ++pixel)
        if (tile.reads(pixel, tap))
          meetings[pixel * axis.stride + tap * axis.dilation].emplace_back(
              pixel, weight);
    }
    for (const auto &[column, met] : meetings) {
      Value value = loadInput(e, inputs + column * pixelStride, channel);
      for (auto [pixel, weight] : met)
        sums[pixel] = weight ? e.fma(value, weight, sums[pixel])
                             : emitOp(e, node.combiner, {sums[pixel], value});
    }
  }
  return sums;
}

void WindowKernel::emitTile(Emitter &e, const Tile &tile, Int vector) const {
  Int filter = getVectorStart(vector, getLength(), lanes);
  Pointer inputs = e.getPointer(input) + filter / node.filters * node.channels;
  auto getIndex = [&](Int pixel, int64_t) {
    SmallVector<Int> index = tile.getPosition(pixel);
    index.push_back(filter);
    return index;
  };
  Value first = evaluate(e, node.init,
                         {getIndex(0, 0), int64_t(node.axes.size()), lanes})[0];
  auto emitRow = [&](Int offset, Int tap, const Values &start) {
    std::optional<Pointer> weights;
    if (node.weights.buffer) {
      weights =
          e.getPointer(node.weights) +
          (packed ? vector * (node.getTaps() * node.channels * lanes) : filter);
      weights = *weights + tap * (node.channels * getWeightStride());
    }
    auto emitChannel = [&](Int channel, const Values &old) {
      return emitTapRow(e, tile, inputs + offset, channel, weights, old);
    };
    if (lanes == node.filters)
      return e.loop(0, node.channels, start, emitChannel);
    // The shuffles differ from channel to channel.
    Values sums = start;
    for (int64_t channel = 0; channel < node.channels; ++channel) {
      if (node.channels > 1)
        e.forgetLoads();
      sums = emitChannel(channel, sums);
    }
    return sums;
  };
  Values sums =
      tiling.forEachTapRow(e, tile, input, Values(tile.width, first), emitRow);
  emitEpilogue(e, node.output, sums, tile.width, lanes, getIndex);
}

void WindowKernel::emit(Emitter &e) const {
  // Each input row is needed for several output rows, so take only as many
  // channels at a time as let those rows stay in cache.
  int64_t vectors = ceilDiv(getLength(), lanes);
  const Axis &last = node.axes.back();
  int64_t vectorBytes = node.getTaps() / last.taps *
                        std::max<int64_t>(last.inputs, 1) * lanes *
                        sizeof(float);
  int64_t chunks =
      ceilDiv(vectors, std::max<int64_t>(target.l2Bytes / 4 / vectorBytes, 2));
  // A few tiles are too few to share evenly.
  if (tiling.getNumTiles() < 32 && vectors >= 8)
    chunks = roundUp(chunks, 2);
  int64_t chunk = ceilDiv(vectors, chunks);
  e.forEachTask(
      {ceilDiv(vectors, chunk), tiling.getNumTiles()},
      [&](ArrayRef<Int> task, Value) {
        Int begin = task[0] * chunk, end = min(begin + chunk, vectors);
        tiling.dispatch(e, task[1], [&](const Tile &tile) {
          e.loop(begin, end, [&](Int vector) { emitTile(e, tile, vector); });
        });
      });
}

std::unique_ptr<Kernel> createWindowKernel(Node &node, const Target &target,
                                           Plan &plan) {
  return std::make_unique<WindowKernel>(node, target, plan);
}

} // namespace mlir::nn::cpu
