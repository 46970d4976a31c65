//===- Microkernel.cpp - The innermost loop of convolutions and matmuls ---===//

#include "Conversion/CPUToVector/Microkernel.h"

#include <cmath>

namespace mlir::nn::cpu {

void dispatchPanel(Emitter &e, const Panels &panels, Int panel,
                   function_ref<void(int64_t vectors)> body) {
  int64_t count = panels.getCount(), last = panels.getVectors(count - 1);
  if (last == panels.vectors || count == 1)
    return body(last);
  e.when(
      e.less(panel, count - 1), [&] { body(panels.vectors); },
      [&] { body(last); });
}

/// Emits `count` steps from `first` on, without a loop.
static Values emitSteps(Emitter &e, const Product &product, Int first,
                        int64_t count, Values state) {
  if (product.prefetchPerStep > 0 && count > 0) {
    Pointer next{state.back(), product.weights[0].type};
    int64_t elements = std::ceil(product.prefetchPerStep * count);
    int64_t line = cacheLineBytes / Tensor::getElementSize(next.type);
    for (int64_t i = 0; i < elements; i += line)
      e.prefetch(next + i);
    state.back() = e.materialize(next + elements);
  }
  for (int64_t i = 0; i < count; ++i) {
    if (product.overlaps)
      e.forgetLoads();
    Int inputOffset = (first + i) * product.inputStride;
    Int weightOffset = (first + i) * product.weightStride;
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
  int64_t unroll = product.steps % 4 && product.steps % 3 == 0 ? 3 : 4;
  int64_t trips = product.steps / unroll;
  Values result = sums.loop(
      0, trips, trips, unroll, state, [&](Int trip, const Values &old) {
        return emitSteps(e, product, trip * unroll, unroll, old);
      });
  return emitSteps(e, product, trips * unroll, product.steps % unroll, result);
}

} // namespace mlir::nn::cpu
