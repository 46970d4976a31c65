//===- CostModel.cpp - Which tiles are fastest for a convolution ----------===//

#include "CPU/Transforms/CostModel.h"

#include "CPU/IR/Body.h"
#include "CPU/IR/DotProducts.h"
#include "CPU/IR/Schedule.h"
#include "CPU/IR/Sparse.h"
#include "CPU/Transforms/Constants.h"
#include "CPU/Transforms/TileCosts.h"
#include "llvm/ADT/bit.h"

namespace mlir::nn::cpu {

int64_t chooseLanes(const SymInt &size, TargetAttr target) {
  int64_t most = target.getLanes();
  if (!size.isConstant())
    return most;
  return llvm::bit_floor(
      uint64_t(std::clamp<int64_t>(size.getConstant(), 1, most)));
}

bool prefersBytes(ConvOpInterface op, ProgramOp program) {
  std::optional<Span> span = chooseSpan(op, program.getTarget());
  return span && span->time < pairTime;
}

/// For filters of f32 that fill no vector, as in a model's last layer: the tile
/// for vectors along the channels, if that is faster than `usual`.
static std::optional<RegisterTile> chooseChannelTile(ConvOpInterface op,
                                                     int64_t length,
                                                     const RegisterTile &usual,
                                                     TargetAttr target) {
  Geometry geometry = op.getGeometry();
  int64_t lanes = target.getLanes(), filters = geometry.filters.getConstant();
  if (!multipliesFloats(op) || !suitsDotProducts(op) ||
      !geometry.filters.isConstant() || filters >= lanes)
    return std::nullopt;
  // Each sum then adds up its lanes, and takes the epilogue alone.
  double perSum = 4 + 0.5 * countArithmetic(op.getEpilogueBlock());
  int64_t steps =
      geometry.getTaps() * ceilDiv(geometry.channels.getConstant(), lanes);
  RegisterTile tile = chooseTile(length, filters * lanes, target);
  tile.lanes = 1;
  if (tile.cycles * steps + perSum * length * filters >=
      usual.cycles * geometry.getDepth().getConstant())
    return std::nullopt;
  return tile;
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
  constexpr int64_t fewChannels = 48;
  int64_t length = last.isStatic() ? last.outputs.getConstant() : evenLength;
  RegisterTile tile = chooseTile(length, filters, target, dot, span);
  if (multipliesFloats(op) && geometry.isPointwise() &&
      getTypical(geometry.channels, program) <= fewChannels &&
      !isLong(op.getEpilogueBlock()))
    if (RegisterTile small = chooseShortTile(length, filters, target);
        small.cycles < 1.05 * tile.cycles)
      tile = small;
  if (auto across = chooseChannelTile(op, length, tile, target)) {
    tile = *across;
    dot.depth = target.getLanes();
  }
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

std::optional<SparseChoice> chooseSparse(ConvOpInterface op,
                                         ProgramOp program) {
  TargetAttr target = program.getTarget();
  Geometry geometry = op.getGeometry();
  int64_t lanes = target.getLanes(),
          pixels = getTypical(geometry.getNumPixels(), program);
  // Other targets have fewer loads for each FMA, or no instruction for masks.
  // With very few outputs, all the time goes to fetching the weights.
  constexpr int64_t fewestLanes = 8, fewestPixels = 4;
  if (!suitsSparse(op, lanes) || !isX86(target) || lanes < fewestLanes ||
      pixels < fewestPixels || geometry.filters.getConstant() < lanes)
    return std::nullopt;
  int64_t filters = geometry.filters.getConstant(),
          all = ceilDiv(filters, lanes);
  // Wide vectors leave room in L1 for fewer channels, which should be many.
  int64_t vectors =
      balance(all, lanes == fewestLanes ? target.getRegisters() - 2 : 10);
  int64_t room = target.getL1() * 4 / 5 / (vectors * lanes * floatBytes);
  int64_t channels =
      lanes * balance(ceilDiv(geometry.channels.getConstant(), lanes),
                      std::clamp(room, lanes, maxChunkChannels) / lanes);
  int64_t block = balance(pixels, 192);
  if (!geometry.getNumPixels().isConstant())
    block = std::max<int64_t>(block, 48);

  // For one channel of one output. The end of each chunk is mispredicted.
  constexpr double loadCycles = 0.58, latency = 4.2, chunkCycles = 14,
                   maskCycles = 1.3;
  int64_t panels = ceilDiv(all, vectors);
  double width = double(all) / panels;
  double cycles = maskCycles / lanes +
                  panels * (cast<ContractionOp>(op).getDensity() / 100.0 *
                                std::max(loadCycles * (width + 1), latency) +
                            (chunkCycles + width) / channels + width / block);
  double speed =
      chooseTile(evenLength, filters, target).cycles / evenLength / cycles;
  constexpr double leastSpeed = 1.05;
  // A zero times an infinity is no zero.
  if (speed < leastSpeed || !isFinite(op.getWeightView()))
    return std::nullopt;
  return {{SparseScheduleAttr::get(target.getContext(), vectors, lanes,
                                   channels, block),
           speed}};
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
  int64_t most = last.isStatic() ? 16 : 12;
  // With a stride, a small window on a large image only waits for memory. The
  // prefetches of a narrow tile are spread more evenly.
  int64_t bytes = Tensor::getElementSize(op.getInputType());
  if (last.stride > 1 && last.taps > last.stride &&
      geometry.getDepth().getConstant() <= 9 && bytes == floatBytes &&
      program.estimate(op.getInputView()->getNumElements()) * bytes >
          3 * target.getL2())
    most = 4;
  int64_t rows = getTileWidth(last.outputs, std::min(spare, most));

  // Each input row is needed for several output rows, so take only as many
  // channels at a time as let those rows stay in L2. Of many channels, a few
  // lines at a time stay in L1.
  int64_t vectors = ceilDiv(length, lanes);
  int64_t vectorBytes = geometry.getTaps() / last.taps *
                        std::max<int64_t>(getTypical(last.inputs, program), 1) *
                        lanes * bytes;
  int64_t blocks =
      ceilDiv(vectors, std::max<int64_t>(target.getL2() / 4 / vectorBytes, 2));
  constexpr int64_t manyLines = 7;
  int64_t lineVectors = ceilDiv(cacheLineBytes, lanes * bytes);
  if (geometry.channels == 1 && vectors > manyLines * lineVectors)
    return SlidingScheduleAttr::get(
        target.getContext(), rows, lanes, taps,
        lineVectors * balance(ceilDiv(vectors, lineVectors),
                              geometry.getTaps() > 9 ? 2 : 4));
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

} // namespace mlir::nn::cpu
