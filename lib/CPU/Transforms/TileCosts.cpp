//===- TileCosts.cpp - The time that register tiles take ------------------===//

#include "CPU/Transforms/TileCosts.h"

#include "CPU/IR/Schedule.h"
#include "CPU/Transforms/Constants.h"
#include "CPU/Transforms/CostModel.h"
#include "CPU/Transforms/Saturation.h"

namespace mlir::nn::cpu {

int64_t getTypical(const SymInt &size, ProgramOp program) {
  if (size.isConstant())
    return size.getConstant();
  return std::clamp<int64_t>(program.estimate(size), 1, 1 << 20);
}

double getStepCycles(int64_t rows, int64_t vectors) {
  // An accumulator can take one FMA in this many cycles.
  constexpr double latency = 4;
  double loads = (rows + vectors) / 2.0;
  // Loads are not free even when they fit, above all those of weights, which
  // mostly come from the second-level cache.
  return std::max({rows * vectors / 2.0, loads, latency}) + 0.03 * rows +
         0.15 * vectors;
}

static RegisterTile searchTiles(int64_t pixels, int64_t filters,
                                TargetAttr target, int64_t mostSums,
                                DotProduct dot, int64_t span,
                                double inputCycles) {
  int64_t lanes = chooseLanes(filters, target);
  int64_t registers = target.getRegisters();
  std::optional<RegisterTile> best;
  for (int64_t vectors = 1; vectors <= (pixels == 1 ? 8 : 6); ++vectors) {
    Panels panels{filters, lanes, vectors};
    // Each column also needs a register for its weights.
    int64_t temporaries = dot.instruction == DotProduct::Sdot      ? vectors + 2
                          : dot.instruction == DotProduct::Pmaddwd ? 2
                          : span > 0 ? 2 + span + (span - 1) * vectors
                                     : 1;
    int64_t rows =
        std::min(mostSums / vectors, (registers - temporaries) / vectors - 1);
    rows = std::clamp<int64_t>(rows, 1, 12);
    int64_t tiles = ceilDiv(pixels, rows);
    int64_t narrow = pixels / tiles, wide = pixels % tiles;
    auto getCycles = [&](int64_t columns) {
      return wide * getStepCycles(narrow + 1, columns) +
             (tiles - wide) * getStepCycles(narrow, columns) +
             pixels * inputCycles;
    };
    int64_t full = panels.getCount() - 1;
    double cycles =
        full * getCycles(vectors) + getCycles(panels.getVectors(full));
    if (vectors <= panels.getNumVectors() && (!best || cycles < best->cycles))
      best = {ceilDiv(pixels, tiles), vectors, lanes, cycles};
  }
  return *best;
}

RegisterTile chooseTile(int64_t pixels, int64_t filters, TargetAttr target,
                        DotProduct dot, int64_t span, double inputCycles) {
  // A quarter of the registers is left for inputs, weights and constants.
  return searchTiles(pixels, filters, target, target.getRegisters() * 3 / 4,
                     dot, span, inputCycles);
}

RegisterTile chooseShortTile(int64_t pixels, int64_t filters,
                             TargetAttr target) {
  return searchTiles(pixels, filters, target, target.getRegisters() / 2 + 1,
                     /*dot=*/{}, /*span=*/0, /*inputCycles=*/0);
}

std::optional<Span> chooseSpan(ConvOpInterface op, TargetAttr target) {
  Geometry geometry = op.getGeometry();
  int64_t lanes = chooseLanes(geometry.filters, target);
  if (!suitsSpans(op) || !isConstant(op.getWeightView().buffer) ||
      !hasPmaddubsw(op, lanes))
    return std::nullopt;
  Tensor weights = readConstant(op.getWeightView());
  int64_t channels = geometry.channels.getConstant();
  int64_t steps = ceilDiv(channels, 4);
  std::optional<Span> best;
  for (int64_t span = 1; span <= std::min(maxSpan, steps); ++span) {
    // For each vector and tap. They also make the library larger.
    double remainders =
        double(SplitWeights(op, weights, lanes, span).countRemainders()) *
        lanes * channels / weights.getNumElements();
    if (remainders > 0 && (channels % 4 != 0 || remainders > 0.2 * steps))
      break;
    // Each step is one multiplication, as an FMA is, and each span another.
    double time = steps + ceilDiv(steps, span);
    if (remainders > 0)
      time += 1.5 + 2.6 * remainders;
    if (!best || time / channels < best->time)
      best = {span, time / channels};
  }
  return best;
}

} // namespace mlir::nn::cpu
