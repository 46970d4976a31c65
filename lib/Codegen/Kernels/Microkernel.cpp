//===- Microkernel.cpp - The innermost loop of convolutions and matmuls ---===//

#include "Codegen/Kernels/Microkernel.h"

#include "llvm/ADT/bit.h"

#include <cmath>

namespace mlir::nn::cpu {

void Panels::dispatch(Emitter &e, Int panel,
                      function_ref<void(int64_t vectors)> body) const {
  int64_t last = getVectors(getCount() - 1);
  if (last == vectors || getCount() == 1)
    return body(last);
  e.when(
      e.less(panel, getCount() - 1), [&] { body(vectors); },
      [&] { body(last); });
}

void Panels::pack(const float *weights, int64_t depth, int64_t pitch,
                  float *packed) const {
  for (int64_t panel = 0; panel < getCount(); ++panel)
    for (int64_t row = 0; row < depth; ++row)
      for (int64_t vector = 0; vector < getVectors(panel); ++vector)
        packed = std::copy_n(weights + row * pitch +
                                 getFilter(panel, vector).constant,
                             lanes, packed);
}

static double getStepCycles(int64_t rows, int64_t vectors) {
  // An accumulator can take one FMA in this many cycles.
  constexpr double latency = 4;
  double loads = (rows + vectors) / 2.0;
  // Loads are not free even when they fit, above all those of weights, which
  // mostly come from the second-level cache.
  return std::max({rows * vectors / 2.0, loads, latency}) + 0.03 * rows +
         0.15 * vectors;
}

TileChoice chooseTile(int64_t pixels, int64_t filters, const Target &target) {
  int64_t lanes = llvm::bit_floor(uint64_t(std::min(filters, target.lanes)));
  std::optional<TileChoice> best;
  for (int64_t vectors = 1; vectors <= (pixels == 1 ? 8 : 6); ++vectors) {
    Panels panels{filters, lanes, vectors};
    // A quarter of the registers is left for inputs, weights and constants, and
    // each column needs one of them.
    int64_t rows = std::min(target.registers * 3 / 4 / vectors,
                            (target.registers - 1) / vectors - 1);
    rows = std::clamp<int64_t>(rows, 1, 12);
    int64_t tiles = ceilDiv(pixels, rows);
    int64_t narrow = pixels / tiles, wide = pixels % tiles;
    auto getCycles = [&](int64_t columns) {
      return wide * getStepCycles(narrow + 1, columns) +
             (tiles - wide) * getStepCycles(narrow, columns);
    };
    int64_t full = panels.getCount() - 1;
    double cycles =
        full * getCycles(vectors) + getCycles(panels.getVectors(full));
    if (vectors <= panels.getNumVectors() && (!best || cycles < best->cycles))
      best = {ceilDiv(pixels, tiles), panels, cycles};
  }
  return *best;
}

/// Emits `count` steps from `first` on, without a loop.
static Values emitSteps(Emitter &e, const Product &product, Int first,
                        int64_t count, Values state) {
  if (product.prefetchFloatsPerStep > 0 && count > 0) {
    Pointer next{state.back(), e.getF32Type()};
    int64_t floats = std::ceil(product.prefetchFloatsPerStep * count);
    for (int64_t i = 0; i < floats; i += lineFloats)
      e.prefetch(next + i);
    state.back() = e.materialize(next + floats);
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
        sum = e.fma(input, weight, sum);
      }
    }
  }
  return state;
}

Values emitProduct(Emitter &e, const Product &product, const Values &state) {
  int64_t unroll = product.steps % 4 && product.steps % 3 == 0 ? 3 : 4;
  int64_t trips = product.steps / unroll;
  Values result = e.loop(0, trips, state, [&](Int trip, const Values &old) {
    return emitSteps(e, product, trip * unroll, unroll, old);
  });
  return emitSteps(e, product, trips * unroll, product.steps % unroll, result);
}

} // namespace mlir::nn::cpu
