//===- PatchCosts.cpp - When Winograd or Strassen is faster ---------------===//

#include "CPU/Transforms/CostModel.h"

#include "CPU/IR/Schedule.h"
#include "CPU/Transforms/Saturation.h"
#include "CPU/Transforms/StrassenWeights.h"
#include "CPU/Transforms/TileCosts.h"

#include <cmath>

namespace mlir::nn::cpu {

/// The cycles for `compute` cycles of arithmetic on `bytes` of weights. These
/// come from main memory, since the rest of the model has passed through the
/// caches meanwhile. Arithmetic and fetching overlap, but not perfectly.
static double addFetching(double compute, double bytes, double exposed = 0.3) {
  double fetch = bytes / 5;
  return std::max(compute, fetch) + exposed * std::min(compute, fetch);
}

/// Several panels should take in a point together if a block's input leaves the
/// cache. But enough tasks must be left for the threads.
static int64_t chooseSweep(const RegisterTile &tile, int64_t filters,
                           int64_t blocks, int64_t blockBytes,
                           TargetAttr target) {
  constexpr int64_t mostPanels = 4, fewestTasks = 8;
  int64_t panels = ceilDiv(filters, tile.vectors * tile.lanes);
  if (blockBytes <= target.getL2() / 2)
    return 1;
  return balance(panels, std::clamp<int64_t>(blocks * panels / fewestTasks, 1,
                                             mostPanels));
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
  // With few channels, the products take more room than the input.
  int64_t width = tile.vectors * tile.lanes;
  if (fewest == 1 && groups == 1 && channels <= width)
    block = std::max<int64_t>(
        l2 / 5 / (tileBytes + points * tile.rows * width * floatBytes), 1);
  int64_t tiles = ceilDiv(patches, tile.rows);
  if (isStatic)
    block = balance(tiles, block);

  int64_t sweep = isInteger ? 1
                            : chooseSweep(tile, filters, ceilDiv(tiles, block),
                                          block * tileBytes, target);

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
                                    tile.vectors, tile.lanes, block, sweep),
          cycles};
}

/// The fastest patches that `isExact` accepts, unless a direct convolution is
/// faster. A term of that takes `termTime` of an FMA's time.
static WinogradScheduleAttr
choosePatches(Geometry geometry, ProgramOp program, bool isInteger,
              double termTime, double directSpeed,
              function_ref<bool(const Patch &)> isExact = nullptr) {
  TargetAttr target = program.getTarget();
  if (program.estimate(geometry.getNumPixels()) > maxTensorBytes)
    return nullptr;
  bool isStatic = geometry.getNumPixels().isConstant();
  for (Axis &axis : geometry.axes)
    axis.outputs = getTypical(axis.outputs, program);

  int64_t width = geometry.axes.back().outputs.getConstant();
  double rows = double(geometry.getNumPixels().getConstant()) *
                geometry.groups.getConstant() / width;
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
      if (own.cycles < best.cycles && (!isExact || isExact(patch)))
        best = own;
    }
  }
  return best.schedule;
}

WinogradScheduleAttr chooseWinograd(const Geometry &geometry, ProgramOp program,
                                    double directSpeed) {
  if (!hasWinogradSizes(geometry, /*isInteger=*/false,
                        program.getTarget().getLanes()))
    return nullptr;
  return choosePatches(geometry, program, /*isInteger=*/false, /*termTime=*/1,
                       directSpeed);
}

WinogradScheduleAttr chooseWinograd(ConvOpInterface op, ProgramOp program,
                                    double directSpeed) {
  TargetAttr target = program.getTarget();
  if (!suitsWinograd(op, target.getLanes()))
    return nullptr;
  if (!op.getSumType().isInteger())
    return chooseWinograd(op.getGeometry(), program, directSpeed);
  // Only pairs of i16 can keep up with the bytes of a direct convolution.
  if (!isX86(target) || findDotProduct(op, target.getLanes()).depth > 1)
    return nullptr;
  return choosePatches(
      op.getGeometry(), program, /*isInteger=*/true,
      std::min(chooseSpan(op, target).value_or(Span{0, 1}).time, pairTime),
      directSpeed,
      [&](const Patch &patch) { return hasRoomForPatch(op, patch); });
}

/// A matmul has more tiles to fetch its weights over.
constexpr double exposedInMatmul = 0.1;

static std::pair<StrassenScheduleAttr, double>
estimateStrassen(ConvOpInterface op, ProgramOp program, int64_t levels) {
  TargetAttr target = program.getTarget();
  Geometry geometry = op.getGeometry();
  bool isStatic = geometry.getNumPixels().isConstant();
  for (Axis &axis : geometry.axes)
    axis.outputs = getTypical(axis.outputs, program);
  auto [points, matrices, channels, filters, count, type] =
      getStrassenMatmuls(geometry, levels, op.getSumType());
  int64_t patches = *count, vectorBytes = target.getLanes() * floatBytes;
  RegisterTile tile = chooseTile(patches, filters, target);
  double cycles =
      addFetching(tile.cycles * points * channels,
                  matrices * channels * filters * floatBytes, exposedInMatmul);
  // The transforms wait for the caches, the more so the more points there are.
  double perVector =
      (levels == 1 ? 2.6 : 3.3) * std::max(vectorBytes / 32.0, 1.0);
  cycles +=
      perVector * patches * points * (channels + filters) / target.getLanes();

  if (!isStatic)
    tile = chooseTile(evenLength, filters, target);
  int64_t tiles = ceilDiv(patches, tile.rows),
          block = ceilDiv(48 / levels, tile.rows);
  if (isStatic)
    block = balance(tiles, block);
  int64_t sweep =
      chooseSweep(tile, filters, ceilDiv(tiles, block),
                  points * block * tile.rows * channels * floatBytes, target);
  return {StrassenScheduleAttr::get(target.getContext(), levels, tile.rows,
                                    tile.vectors, tile.lanes, block, sweep),
          cycles};
}

/// Whether the weights of `program` stay far from their limit as they grow. It
/// shares that with the other programs, which other threads may be changing.
static bool hasRoomToGrow(ProgramOp program) {
  int64_t bytes = 0;
  for (ConstantOp constant : program.getOps<ConstantOp>())
    bytes += getBytes(constant).getConstant();
  auto programs = program->getBlock()->getOps<ProgramOp>();
  return bytes <=
         maxWeightBytes / 8 / std::distance(programs.begin(), programs.end());
}

StrassenScheduleAttr chooseStrassen(ConvOpInterface op, ProgramOp program) {
  TargetAttr target = program.getTarget();
  Geometry geometry = op.getGeometry();
  if (!suitsStrassen(op, 1, target.getLanes()) ||
      program.estimate(geometry.getNumPixels()) > maxTensorBytes)
    return nullptr;
  int64_t pixels = 1;
  for (const Axis &axis : geometry.axes)
    pixels *= getTypical(axis.outputs, program);
  double fastest = addFetching(
      chooseTile(pixels, geometry.filters.getConstant(), target).cycles *
          geometry.channels.getConstant(),
      geometry.getNumWeights().getConstant() * floatBytes, exposedInMatmul);
  // Each level rounds more, and makes the weights larger by three quarters.
  constexpr double leastGain = 1.03;
  StrassenScheduleAttr best;
  for (int64_t levels : {1, 2}) {
    if (!suitsStrassen(op, levels, target.getLanes()))
      break;
    auto [schedule, cycles] = estimateStrassen(op, program, levels);
    cycles *= std::pow(leastGain, levels);
    if (cycles < fastest)
      std::tie(best, fastest) = std::pair(schedule, cycles);
  }
  return best && hasRoomToGrow(program) && BalancedWeights(op).isMixable()
             ? best
             : nullptr;
}

} // namespace mlir::nn::cpu
