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

/// Emits `count` steps from `first` on, without a loop.
static Values emitSteps(Emitter &e, const Product &product, Int first,
                        int64_t count, Values state) {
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
  for (int64_t i = 0; i < count; ++i) {
    if (product.overlaps)
      e.forgetLoads();
    Int inputOffset = e.dot(first + i, product.inputStride);
    Int weightOffset = e.dot(first + i, product.weightStride);
    Values weights;
    for (const Pointer &pointer : product.weights)
      weights.push_back(e.load(pointer + weightOffset, product.lanes));
    for (auto [row, pointer] : llvm::enumerate(product.inputs)) {
      if (!pointer)
        continue;
      Value input =
          e.broadcast(e.load(*pointer + inputOffset, 0), product.lanes);
      for (auto [column, weight] : llvm::enumerate(weights)) {
        Value &sum = state[row * weights.size() + column];
        sum = e.multiplyAdd(input, weight, sum);
      }
    }
  }
  return state;
}

Values emitProduct(Emitter &e, LongSums &sums, const Product &product,
                   const Values &state) {
  bool isStatic = product.steps.isConstant();
  Int steps = e.get(product.steps);
  int64_t unroll =
      isStatic && steps.constant % 4 && steps.constant % 3 == 0 ? 3 : 4;
  Int trips = steps / unroll;
  Values result =
      sums.loop(0, trips, isStatic ? trips.constant : product.steps, unroll,
                state, [&](Int trip, const Values &old) {
                  return emitSteps(e, product, trip * unroll, unroll, old);
                });
  if (isStatic)
    return emitSteps(e, product, trips * unroll, steps.constant % unroll,
                     result);
  return e.loop(trips * unroll, steps, result,
                [&](Int step, const Values &old) {
                  return emitSteps(e, product, step, 1, old);
                });
}

} // namespace mlir::nn::cpu
