//===- Microkernel.cpp - The innermost loop of convolutions and matmuls ---===//

#include "Conversion/CPUToVector/Microkernel.h"

#include <cmath>

namespace mlir::nn::cpu {

void PanelLoop::dispatch(Emitter &e, Int panel,
                         function_ref<void(int64_t vectors)> body) const {
  if (!filters.isConstant())
    return body(vectors);
  Panels panels{filters.constant, lanes, vectors};
  int64_t count = panels.getCount(), last = panels.getVectors(count - 1);
  if (last == vectors || count == 1)
    return body(last);
  e.when(e.less(panel, count - 1), [&] { body(vectors); }, [&] { body(last); });
}

Prefetch::Prefetch(int64_t width, int64_t steps, Int tiles)
    : size(width * steps) {
  // With fewer tiles than this, the hardware fetches the lines that are left
  // out.
  constexpr int64_t fewTiles = 4;
  perStep = double(width) / (tiles.isConstant() ? tiles.constant : fewTiles);
  if (!tiles.isConstant())
    advance = ceilDiv(width, tiles);
  share = advance ? *advance * steps : size / tiles;
}

/// Emits the steps for `count` channels from `first` on, without a loop.
static Values emitSteps(Emitter &e, const Product &product, Int first,
                        int64_t count, Values state) {
  const DotStep &step = product.step;
  if (product.prefetch && count > 0) {
    Pointer next{state.back(), product.weights[0].type};
    int64_t elements = std::ceil(product.prefetch->perStep * count);
    int64_t line = cacheLineBytes / Tensor::getElementSize(next.type);
    for (int64_t i = 0; i < elements; i += line)
      e.prefetch(next + i);
    std::optional<Int> advance = product.prefetch->advance;
    state.back() =
        e.materialize(next + (advance ? *advance * count : elements));
  }
  for (int64_t i = 0; i < count; i += step.depth) {
    if (product.overlaps)
      e.forgetLoads();
    Int inputOffset = e.dot(first + i, product.inputStride);
    Int weightOffset = e.dot(first + i, product.weightStride);
    Values weights;
    for (const Pointer &pointer : product.weights)
      weights.push_back(step.loadWeights(e, pointer + weightOffset));
    auto addRow = [&](size_t row, Value input) {
      for (auto [column, weight] : llvm::enumerate(weights)) {
        Value &sum = state[row * weights.size() + column];
        sum = step.accumulate(e, input, weight, sum);
      }
    };
    for (auto [row, pointer] : llvm::enumerate(product.inputs))
      if (pointer)
        addRow(row, step.loadInputs(e, *pointer + inputOffset,
                                    std::min(step.depth, count - i)));
    if (step.offsetsInputs())
      addRow(product.inputs.size(), step.getOffsetInputs(e));
  }
  return state;
}

static Values emitChannels(Emitter &e, LongSums &sums, const Product &product,
                           const Values &state) {
  bool isStatic = product.channels.isConstant();
  Int channels = e.get(product.channels);
  int64_t depth = product.step.depth, steps = channels.constant / depth;
  int64_t unroll = depth * (isStatic && steps % 4 && steps % 3 == 0 ? 3 : 4);
  Int trips = channels / unroll;
  Values result =
      sums.loop(0, trips, isStatic ? trips.constant : product.channels, unroll,
                state, [&](Int trip, const Values &old) {
                  return emitSteps(e, product, trip * unroll, unroll, old);
                });
  if (isStatic)
    return emitSteps(e, product, trips * unroll, channels.constant % unroll,
                     result);
  return e.loop(trips * unroll, channels, result,
                [&](Int channel, const Values &old) {
                  return emitSteps(e, product, channel, 1, old);
                });
}

Values emitProduct(Emitter &e, LongSums &sums, const Product &product,
                   const Values &start) {
  if (!product.step.offsetsInputs())
    return emitChannels(e, sums, product, start);
  // A further row of sums finds what the offset adds to each column.
  size_t columns = product.weights.size(),
         end = product.inputs.size() * columns;
  Values state = start;
  state.insert(state.begin() + end, columns,
               arith::ConstantOp::create(e, e.getZeroAttr(state[0].getType())));
  state = emitChannels(e, sums, product, state);
  for (size_t i = 0; i < end; ++i)
    if (product.inputs[i / columns])
      state[i] = arith::SubIOp::create(e, state[i], state[end + i % columns]);
  state.erase(state.begin() + end, state.begin() + end + columns);
  return state;
}

} // namespace mlir::nn::cpu
