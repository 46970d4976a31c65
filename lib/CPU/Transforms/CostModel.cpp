//===- CostModel.cpp - Which tiles are fastest for a convolution ----------===//
//
// The model is a core that starts two FMAs and two loads a cycle, on f32.
//
//===----------------------------------------------------------------------===//

#include "CPU/Transforms/CostModel.h"

#include "CPU/IR/DotProducts.h"
#include "CPU/IR/Schedule.h"
#include "CPU/Transforms/Constants.h"
#include "CPU/Transforms/Saturation.h"
#include "llvm/ADT/bit.h"

namespace mlir::nn::cpu {

int64_t chooseLanes(const SymInt &size, TargetAttr target) {
  int64_t most = target.getLanes();
  if (!size.isConstant())
    return most;
  return llvm::bit_floor(
      uint64_t(std::clamp<int64_t>(size.getConstant(), 1, most)));
}

/// `size` in a typical call. A dynamic one is kept from the extremes.
static int64_t getTypical(const SymInt &size, ProgramOp program) {
  if (size.isConstant())
    return size.getConstant();
  return std::clamp<int64_t>(program.estimate(size), 1, 1 << 20);
}

/// The same number of blocks as `most` would give, with even sizes. For a
/// dynamic count the kernel evens them out.
static int64_t balance(std::optional<int64_t> count, int64_t most) {
  return count ? ceilDiv(*count, ceilDiv(*count, most)) : most;
}

/// A length of row that all tiles divide. A dynamic row ends in narrower tiles,
/// so the others may be as wide as is best.
constexpr int64_t evenLength = 27720;

static double getStepCycles(int64_t rows, int64_t vectors) {
  // An accumulator can take one FMA in this many cycles.
  constexpr double latency = 4;
  double loads = (rows + vectors) / 2.0;
  // Loads are not free even when they fit, above all those of weights, which
  // mostly come from the second-level cache.
  return std::max({rows * vectors / 2.0, loads, latency}) + 0.03 * rows +
         0.15 * vectors;
}

namespace {
struct RegisterTile {
  int64_t rows, vectors, lanes;
  /// For one step of all tiles.
  double cycles;
};
} // namespace

/// The fastest tile for `pixels` in a row by `filters`. Each input takes
/// `inputCycles` more than one from the first-level cache.
static RegisterTile chooseTile(int64_t pixels, int64_t filters,
                               TargetAttr target, DotProduct dot = {},
                               int64_t span = 0, double inputCycles = 0) {
  int64_t lanes = chooseLanes(filters, target);
  int64_t registers = target.getRegisters();
  std::optional<RegisterTile> best;
  for (int64_t vectors = 1; vectors <= (pixels == 1 ? 8 : 6); ++vectors) {
    Panels panels{filters, lanes, vectors};
    // A quarter of the registers is left for inputs, weights and constants, and
    // each column needs one of them.
    int64_t temporaries = dot.instruction == DotProduct::Sdot      ? vectors + 2
                          : dot.instruction == DotProduct::Pmaddwd ? 2
                          : span > 0 ? 2 + span + (span - 1) * vectors
                                     : 1;
    int64_t rows = std::min(registers * 3 / 4 / vectors,
                            (registers - temporaries) / vectors - 1);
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

/// The time for a term of bytes with `pmaddwd`, if one of f32 takes 1.
constexpr double pairTime = 0.64;

namespace {
struct Span {
  int64_t steps;
  /// In the same unit.
  double time;
};
} // namespace

/// The fastest way to run `op` with `pmaddubsw`, if there is any.
static std::optional<Span> chooseSpan(ConvOpInterface op, TargetAttr target) {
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

bool prefersBytes(ConvOpInterface op, ProgramOp program) {
  std::optional<Span> span = chooseSpan(op, program.getTarget());
  return span && span->time < pairTime;
}

DirectScheduleAttr chooseDirect(ConvOpInterface op, ProgramOp program) {
  TargetAttr target = program.getTarget();
  Geometry geometry = op.getGeometry();
  const Axis &last = geometry.axes.back();
  // Dynamic filters are computed in whole panels, so those are narrow.
  int64_t filters = geometry.filters.isConstant()
                        ? geometry.filters.getConstant()
                        : 2 * target.getLanes();
  DotProduct dot = findDotProduct(op, chooseLanes(filters, target));
  int64_t span = 0;
  if (dot.depth == 1 && suitsDotProducts(op))
    span = chooseSpan(op, target).value_or(Span{}).steps;
  if (span > 0)
    dot = {DotProduct::Pmaddubsw, 4};
  RegisterTile tile =
      chooseTile(last.isStatic() ? last.outputs.getConstant() : evenLength,
                 filters, target, dot, span);
  double tileBytes = double(tile.rows) *
                     getTypical(geometry.channels, program) *
                     Tensor::getElementSize(op.getInputType());
  for (const Axis &axis : geometry.axes)
    tileBytes *= axis.stride;
  // Weights that stay in L2 can pass by a few tiles that stay in L1, and then
  // the output is written almost in order. Others should be read seldom.
  int64_t weightBytes = Tensor::getElementSize(
      getScalarType(op.getWeightView().buffer.getType()));
  // A panel that is read in place has a line here and there, and few of those
  // fit into the same sets of a cache.
  int64_t panelBytes =
      geometry.channels.getConstant() * tile.vectors * tile.lanes * floatBytes;
  bool copies = mayCopyPanels(op) &&
                program.estimate(geometry.getNumPixels()) >= 4 * tile.rows &&
                program.estimate(geometry.channels *
                                 op.getWeightView().strides.end()[-3]) *
                        floatBytes >
                    target.getL1() &&
                panelBytes <= target.getL2() / 2;
  bool resident =
      !copies && program.estimate(geometry.getNumWeights()) * weightBytes <=
                     target.getL2() / 4;
  int64_t budget = resident ? target.getL1() / 4 : target.getL2() / 2;
  std::optional<int64_t> tiles = countTiles(geometry.axes, tile.rows);
  int64_t block = std::clamp<int64_t>(budget / tileBytes, 1,
                                      resident ? 8 : tiles.value_or(1024));
  return DirectScheduleAttr::get(target.getContext(), tile.rows, tile.vectors,
                                 tile.lanes, balance(tiles, block), resident,
                                 dot.depth, span, copies);
}

SlidingScheduleAttr chooseSliding(ConvOpInterface op, ProgramOp program) {
  Geometry geometry = op.getGeometry();
  TargetAttr target = program.getTarget();
  const Axis &last = geometry.axes.back();
  int64_t length = (geometry.groups * geometry.filters).getConstant();
  int64_t lanes = chooseLanes(length, target);
  int64_t taps = balance(last.taps, target.getRegisters() / 2 - 1);
  // A product of integers needs a register before it is added.
  int64_t held =
      op.getWeightView().buffer ? taps + op.getSumType().isInteger() : 3;
  int64_t spare = target.getRegisters() - 1 - held;
  int64_t rows = getTileWidth(
      last.outputs, std::min<int64_t>(spare, last.isStatic() ? 16 : 12));

  // Each input row is needed for several output rows, so take only as many
  // channels at a time as let those rows stay in cache.
  int64_t vectors = ceilDiv(length, lanes);
  int64_t vectorBytes = geometry.getTaps() / last.taps *
                        std::max<int64_t>(getTypical(last.inputs, program), 1) *
                        lanes * Tensor::getElementSize(op.getInputType());
  int64_t blocks =
      ceilDiv(vectors, std::max<int64_t>(target.getL2() / 4 / vectorBytes, 2));
  // A few tiles are too few to share evenly.
  int64_t tiles =
      countTiles(geometry.axes, rows)
          .value_or(program.estimate(geometry.getNumPixels()) / rows);
  if (tiles < 32 && vectors >= 8)
    blocks = roundUp(blocks, 2);
  return SlidingScheduleAttr::get(target.getContext(), rows, lanes, taps,
                                  ceilDiv(vectors, blocks));
}

AttentionScheduleAttr chooseAttention(AttentionOp op, ProgramOp program) {
  TargetAttr target = program.getTarget();
  const SymInt &queries = op.getSizes().back();
  int64_t lanes = chooseLanes(queries, target), vectors = 2;
  if (int64_t count = queries.getConstant(); queries.isConstant()) {
    // The last panel overlaps the one before it.
    auto getCycles = [&](int64_t columns) {
      int64_t rows = target.getRegisters() * 3 / 4 / columns;
      return ceilDiv(count, columns * lanes) * getStepCycles(rows, columns) /
             rows;
    };
    vectors = 1;
    for (int64_t columns = 2; columns <= std::min<int64_t>(count / lanes, 3);
         ++columns)
      if (getCycles(columns) < getCycles(vectors))
        vectors = columns;
  }
  int64_t rows = std::min<int64_t>(target.getRegisters() * 3 / 4 / vectors, 12);
  // The keys and values of a turn stay in L1, and the panels of a block in L2.
  int64_t bytes = (op.getDepth() + op.getWidth()) * floatBytes;
  int64_t keys =
      rows *
      std::clamp<int64_t>(target.getL1() * 3 / 4 / bytes / rows, 4, 128 / rows);
  int64_t block =
      std::clamp<int64_t>(target.getL2() / 8 / (bytes * vectors * lanes), 1, 8);
  return AttentionScheduleAttr::get(target.getContext(), rows, vectors, lanes,
                                    keys, block);
}

/// The cycles for `compute` cycles of arithmetic on `bytes` of weights. These
/// come from main memory, since the rest of the model has passed through the
/// caches meanwhile. Arithmetic and fetching overlap, but not perfectly.
static double addFetching(double compute, double bytes) {
  double fetch = bytes / 5;
  return std::max(compute, fetch) + 0.3 * std::min(compute, fetch);
}

namespace {
struct WinogradEstimate {
  WinogradScheduleAttr schedule;
  double cycles;
};

/// A convolution, with the typical sizes in its `geometry`.
struct TypicalConv {
  /// The best schedule for patches of this size.
  WinogradEstimate estimate(const Patch &patch) const;

  Geometry geometry;
  TargetAttr target;
  bool isStatic, isInteger;
};
} // namespace

WinogradEstimate TypicalConv::estimate(const Patch &patch) const {
  int64_t points = patch.getPoints(), patches = *patch.count(geometry);
  int64_t groups = geometry.groups.getConstant(), l2 = target.getL2();
  int64_t filters = geometry.filters.getConstant();
  int64_t channels = groups * geometry.channels.getConstant();
  int64_t depth = isInteger ? 2 : 1, pointBytes = floatBytes / depth;
  DotProduct dot{isInteger ? DotProduct::Pmaddwd : DotProduct::None};
  // Each panel passes over all points, which only L2 holds.
  constexpr double inputCycles = 0.09;
  RegisterTile tile = chooseTile(patches, filters, target, dot, 0, inputCycles);
  double cycles = tile.cycles * points * channels * (isInteger ? pairTime : 1);
  if (!isStatic)
    tile = chooseTile(evenLength, filters, target, dot, 0, inputCycles);

  // A block's input should stay in L2, but each block reads all the weights.
  int64_t weightBytes =
      (isInteger ? geometry.getTaps() : patch.getFilterPoints()) * channels *
      filters * (isInteger ? 1 : floatBytes);
  int64_t tileBytes = points * tile.rows * channels * pointBytes;
  int64_t fewest = weightBytes > 4 * l2 || isInteger ? 48
                   : weightBytes > l2 / 2            ? 18
                                                     : 1;
  int64_t block = std::max(l2 / 3 / tileBytes, ceilDiv(fewest, tile.rows));
  int64_t tiles = ceilDiv(patches, tile.rows);
  if (isStatic)
    block = balance(tiles, block);

  // The cycles to transform a vector, along one axis or two.
  bool isFlat = patch.down.getPoints() == 1 || patch.across.getPoints() == 1;
  double perInput = isFlat ? 3 : 4.5, perWeight = 2.5;
  // The many inputs of a large patch with a stride spill.
  if (patch.across.getPatchInputs() * patch.down.getPatchInputs() > 36)
    perInput = 7;
  double vectors = double(channels) / depth / target.getLanes();
  if (isInteger)
    cycles += perWeight * ceilDiv(tiles, block) * patch.getFilterPoints() *
              vectors * filters;
  cycles = addFetching(cycles, weightBytes) +
           perInput * patches * points *
               (vectors + double(groups) * filters / target.getLanes());
  return {WinogradScheduleAttr::get(target.getContext(),
                                    patch.down.patchOutputs,
                                    patch.across.patchOutputs, tile.rows,
                                    tile.vectors, tile.lanes, block),
          cycles};
}

WinogradScheduleAttr chooseWinograd(ConvOpInterface op, ProgramOp program,
                                    double directSpeed) {
  TargetAttr target = program.getTarget();
  Geometry geometry = op.getGeometry();
  bool isInteger = op.getSumType().isInteger();
  if (!suitsWinograd(op, target.getLanes()) ||
      program.estimate(geometry.getNumPixels()) > maxTensorBytes)
    return nullptr;
  // Only pairs of i16 can keep up with the bytes of a direct convolution.
  if (isInteger &&
      (!isX86(target) || findDotProduct(op, target.getLanes()).depth > 1))
    return nullptr;
  bool isStatic = geometry.getNumPixels().isConstant();
  for (Axis &axis : geometry.axes)
    axis.outputs = getTypical(axis.outputs, program);

  int64_t width = geometry.axes.back().outputs.getConstant();
  double rows = double(geometry.getNumPixels().getConstant()) *
                geometry.groups.getConstant() / width;
  double termTime =
      isInteger
          ? std::min(chooseSpan(op, target).value_or(Span{0, 1}).time, pairTime)
          : 1;
  double direct = addFetching(
      chooseTile(width, geometry.filters.getConstant(), target).cycles * rows *
          geometry.getDepth().getConstant() * termTime,
      geometry.getNumWeights().getConstant() * (isInteger ? 1 : floatBytes));

  TypicalConv conv{geometry, target, isStatic, isInteger};
  WinogradEstimate best{nullptr, direct / directSpeed};
  for (int64_t down : {1, 2, 4, 6}) {
    for (int64_t across : {1, 2, 4, 6}) {
      if (!suitsPatches(geometry, isInteger, down, across))
        continue;
      Patch patch(geometry, isInteger, down, across);
      WinogradEstimate own = conv.estimate(patch);
      if (own.cycles < best.cycles &&
          (!isInteger || hasRoomForPatch(op, patch)))
        best = own;
    }
  }
  return best.schedule;
}

} // namespace mlir::nn::cpu
