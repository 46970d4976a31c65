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
  constexpr int64_t fewTiles = 2;
  perStep = double(width) / (tiles.isConstant() ? tiles.constant : fewTiles);
  if (!tiles.isConstant())
    advance = ceilDiv(width, tiles);
  share = advance ? *advance * steps : size / tiles;
}

void Product::skipTaps(Emitter &e, Int taps, const SymInt &tapChannels) {
  for (Pointer &column : weights)
    column = column + e.dot(taps, tapChannels * weightStride);
  if (remainders)
    remainders->entry = remainders->entry + taps;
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
  for (int64_t begin = 0; begin < count; begin += step.span * step.depth) {
    if (product.overlaps)
      e.forgetLoads();
    int64_t end = std::min(begin + step.span * step.depth, count);
    SmallVector<Values> weights(product.weights.size());
    for (int64_t i = begin; i < end; i += step.depth) {
      Int offset = e.dot(first + i, product.weightStride);
      for (auto [column, pointer] : llvm::zip_equal(weights, product.weights))
        column.push_back(step.loadWeights(e, pointer + offset));
    }
    auto addRow = [&](size_t row, ArrayRef<Value> inputs) {
      for (auto [column, own] : llvm::enumerate(weights)) {
        Value &sum = state[row * weights.size() + column];
        sum = step.accumulate(e, inputs, own, sum);
      }
    };
    SmallVector<Int> offsets;
    for (int64_t i = begin; i < end; i += step.depth)
      offsets.push_back(e.dot(first + i, product.inputStride));
    for (auto [row, pointer] : llvm::enumerate(product.inputs)) {
      if (!pointer)
        continue;
      Values inputs;
      for (auto [i, offset] : llvm::enumerate(offsets))
        inputs.push_back(step.loadInputs(
            e, *pointer + offset,
            std::min<int64_t>(step.depth, end - begin - i * step.depth)));
      addRow(row, inputs);
    }
    if (step.offsetsInputs())
      addRow(product.inputs.size(), step.getOffsetInputs(e));
  }
  return state;
}

static Values emitRemainders(Emitter &e, const Product &product, Values state) {
  const DotStep &step = product.step;
  auto loadNumber = [&](const Pointer &at) -> Int {
    return {e, e.extend(e.load(at, 0), e.getI64Type(), /*isUnsigned=*/true)};
  };
  int64_t columns = product.weights.size();
  int64_t bytes = sizeof(int32_t) + step.lanes * step.depth;
  for (int64_t column = 0; column < columns; ++column) {
    Pointer entry =
        product.remainders->entry + column * product.remainders->taps;
    state = e.loop(
        loadNumber(entry), loadNumber(entry + 1), state,
        [&](Int offset, Values sums) {
          Pointer at = product.remainders->weights + offset;
          Int channel = loadNumber(at.as(e, e.getI32Type()));
          Value weights = step.loadWeights(e, at + sizeof(int32_t));
          for (auto [row, pointer] : llvm::enumerate(product.inputs)) {
            Value &sum = sums[row * columns + column];
            if (pointer)
              sum = step.accumulate(
                  e, step.loadInputs(e, *pointer + channel, step.depth),
                  weights, sum);
          }
          return sums;
        },
        bytes);
  }
  return state;
}

static Values emitChannels(Emitter &e, LongSums &sums, const Product &product,
                           const Values &state) {
  Int channels = product.count ? *product.count : e.get(product.channels);
  bool isStatic = channels.isConstant();
  int64_t depth = product.step.depth, steps = channels.constant / depth;
  int64_t unroll =
      depth * (isStatic && steps % 4 && steps % 3 == 0 && product.step.span == 1
                   ? 3
                   : 4);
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
  if (product.remainders)
    return emitRemainders(e, product, emitChannels(e, sums, product, start));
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
