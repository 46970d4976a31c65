//===- Schedule.cpp - The tiles and layouts that follow from a schedule ---===//

#include "CPU/IR/Schedule.h"

#include "CPU/IR/Body.h"
#include "CPU/IR/DotProducts.h"
#include "mlir/IR/Matchers.h"

#include <functional>

namespace mlir::nn::cpu {

std::optional<int64_t> countTiles(ArrayRef<Axis> axes, int64_t rows) {
  SymInt tiles = ceilDiv(axes.back().outputs.getConstant(), rows);
  for (const Axis &axis : axes.drop_back())
    tiles *= axis.outputs;
  if (!axes.back().isStatic() || !tiles.isConstant())
    return std::nullopt;
  return tiles.getConstant();
}

Panels getPanels(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  int64_t filters = geometry.filters.getConstant();
  Attribute schedule = op.getScheduleAttr();
  if (auto direct = dyn_cast<DirectScheduleAttr>(schedule))
    return {filters, direct.getLanes(), direct.getVectors()};
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(schedule))
    return {filters, winograd.getLanes(), winograd.getVectors()};
  return {geometry.groups.getConstant() * filters,
          cast<SlidingScheduleAttr>(schedule).getLanes(), 1};
}

bool suitsWinograd(ConvOpInterface op, int64_t lanes) {
  auto isThreeWide = [](const Axis &axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  Geometry geometry = op.getGeometry();
  ArrayRef<Axis> axes = geometry.axes;
  Value weights = op.getWeightView().buffer;
  std::optional<View> input = op.getInputView();
  Operation *start = op.getInit().front().getTerminator();
  return axes.size() >= 2 && llvm::all_of(axes.take_back(2), isThreeWide) &&
         llvm::all_of(axes.drop_back(2), std::mem_fn(&Axis::isPointwise)) &&
         weights && isConstant(weights) &&
         getScalarType(weights.getType()).isF32() &&
         op.getInputType().isF32() && op.getSumType().isF32() &&
         matchPattern(start->getOperand(0), m_AnyZeroFloat()) &&
         areConstant({geometry.groups, geometry.channels, geometry.filters}) &&
         std::min(geometry.channels.getConstant(),
                  geometry.filters.getConstant()) >= lanes &&
         input && input->isContiguous(input->getRank() - 1);
}

std::optional<int64_t> WinogradLayout::countPatches(const Geometry &geometry,
                                                    int64_t height,
                                                    int64_t width) {
  if (!geometry.getNumPixels().isConstant())
    return std::nullopt;
  Shape counts = getConstants(geometry.getSizes(&Axis::outputs));
  counts.end()[-2] = ceilDiv(counts.end()[-2], height);
  counts.back() = ceilDiv(counts.back(), width);
  return product(counts);
}

WinogradLayout::WinogradLayout(const Geometry &geometry,
                               WinogradScheduleAttr schedule) {
  int64_t height = schedule.getHeight(), width = schedule.getWidth();
  int64_t rows = schedule.getRows(), channels = geometry.channels.getConstant();
  int64_t patches = countPatches(geometry, height, width).value_or(rows);
  points = (height + 2) * (width + 2);
  blockPatches = schedule.getBlock() * getTileWidth(patches, rows);
  patchStride = roundUp(channels, schedule.getLanes());
  pointStride = roundToOddLines(blockPatches * patchStride);
  groupSize = points * channels *
              roundUp(geometry.filters.getConstant(), schedule.getLanes());
}

int64_t getStepDepth(ConvOpInterface op) {
  auto direct = dyn_cast<DirectScheduleAttr>(op.getScheduleAttr());
  return direct ? direct.getDepth() : 1;
}

int64_t getPackedDepth(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  return geometry.getTaps() *
         roundUp(geometry.channels.getConstant(), getStepDepth(op));
}

DenseI64ArrayAttr getPacking(ConvOpInterface op) {
  Panels panels = getPanels(op);
  Shape numbers = {panels.lanes, panels.vectors};
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(op.getScheduleAttr()))
    numbers.append({winograd.getHeight(), winograd.getWidth()});
  if (getStepDepth(op) > 1)
    numbers.push_back(getStepDepth(op));
  return DenseI64ArrayAttr::get(op.getContext(), numbers);
}

int64_t getPackedSize(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  Attribute schedule = op.getScheduleAttr();
  int64_t groups = geometry.groups.getConstant();
  // Winograd's weights end with a pixel of zeros, which stands in for padding.
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(schedule))
    return groups * WinogradLayout(geometry, winograd).groupSize +
           geometry.channels.getConstant();
  return (isa<DirectScheduleAttr>(schedule) ? groups : 1) * getPackedDepth(op) *
         getPanels(op).getPaddedFilters();
}

bool readsInPlace(bool isWindow, const Geometry &geometry,
                  const View &weights) {
  return weights.isRowMajor() || (!isWindow && geometry.getTaps() == 1 &&
                                  weights.isContiguous(weights.getRank() - 1));
}

static int64_t getScratchBytes(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  Attribute schedule = op.getScheduleAttr();
  if (auto winograd = dyn_cast_if_present<WinogradScheduleAttr>(schedule)) {
    WinogradLayout layout(geometry, winograd);
    int64_t products =
        layout.blockPatches * winograd.getVectors() * winograd.getLanes();
    return layout.points * (layout.pointStride + products) * floatBytes;
  }
  auto direct = dyn_cast_if_present<DirectScheduleAttr>(schedule);
  if (!direct || op.getInputView())
    return 0;
  return direct.getBlock() *
         getTileWidth(geometry.axes.back().outputs, direct.getRows()) *
         getStagedPitch(geometry) * Tensor::getElementSize(op.getInputType());
}

int64_t getScratchBytes(ProgramOp program) {
  int64_t bytes = 0;
  for (auto op : program.getOps<ConvOpInterface>())
    bytes = std::max(bytes, getScratchBytes(op));
  return roundUp(bytes, 2 * cacheLineBytes);
}

namespace {
/// Reports the first of a schedule's numbers that does not fit.
class ScheduleVerifier {
public:
  explicit ScheduleVerifier(Operation *op) : op(op) {}

  bool require(bool holds, const Twine &what) const {
    if (!holds)
      op->emitOpError("has a schedule that needs ") << what;
    return holds;
  }
  bool count(StringRef name, int64_t value, int64_t most) const {
    return require(value >= 1 && value <= most,
                   "`" + name + "` between 1 and " + Twine(most));
  }
  bool lanes(int64_t value, const SymInt &length) const {
    return count("lanes", value, limit(length, 64)) &&
           require(llvm::isPowerOf2_64(value), "a power of 2 for `lanes`");
  }
  /// The tile of a direct or Winograd schedule. `getTiles` takes its rows.
  template <typename Schedule>
  bool tile(Schedule schedule, const SymInt &filters,
            function_ref<std::optional<int64_t>(int64_t)> getTiles) const {
    constexpr int64_t maxDynamicBlock = 1 << 16;
    int64_t width = schedule.getLanes(), rows = schedule.getRows();
    return lanes(width, filters) && count("rows", rows, maxRegisters) &&
           count("vectors", schedule.getVectors(),
                 ceilDiv(limit(filters, maxRegisters * width), width)) &&
           count("block", schedule.getBlock(),
                 getTiles(rows).value_or(maxDynamicBlock));
  }

  bool verify(MapOp map) const;
  bool verify(ReduceOp reduce) const;
  bool verify(ConvOpInterface conv) const;

private:
  static int64_t limit(const SymInt &size, int64_t most) {
    return size.isConstant() ? std::min(size.getConstant(), most) : most;
  }

  static constexpr int64_t maxRegisters = 64;
  Operation *op;
};
} // namespace

bool ScheduleVerifier::verify(MapOp map) const {
  return require(map.getSizes().size() >= 2, "two loops or more") &&
         lanes(map.getSchedule()->getLanes(), map.getSizes().back());
}

bool ScheduleVerifier::verify(ReduceOp reduce) const {
  SymShape loops = reduce.getLoops(1);
  int64_t dim = reduce.getSchedule()->getDim(), rank = reduce.getSizes().size();
  bool mayReorder = matchReduction(reduce.getUpdate().front()) &&
                    product(reduce.getReduced()) != 0;
  return require(rank > 0, "a parallel loop") &&
         require((dim >= 0 && dim < rank) ||
                     (mayReorder && dim + 1 == int64_t(loops.size())),
                 "a parallel `dim`, or the last if the terms may be "
                 "reordered") &&
         lanes(reduce.getSchedule()->getLanes(), loops[dim]);
}

bool ScheduleVerifier::verify(ConvOpInterface conv) const {
  Geometry geometry = conv.getGeometry();
  Attribute schedule = conv.getScheduleAttr();
  if (auto direct = dyn_cast<DirectScheduleAttr>(schedule))
    return tile(
               direct, geometry.filters,
               [&](int64_t rows) { return countTiles(geometry.axes, rows); }) &&
           count("depth", direct.getDepth(), 8) &&
           require(direct.getDepth() == 1 || suitsDotProducts(conv),
                   "constant weights and contiguous channels for a `depth` "
                   "above 1");
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(schedule)) {
    int64_t height = winograd.getHeight(), width = winograd.getWidth();
    if (!require(llvm::is_contained({2, 4}, height) &&
                     llvm::is_contained({2, 4}, width),
                 "a `height` and `width` of 2 or 4") ||
        !require(suitsWinograd(conv, winograd.getLanes()),
                 "a 3x3 convolution of f32 with stride 1, constant weights, a "
                 "zero init, and a vector of contiguous channels"))
      return false;
    std::optional<int64_t> patches =
        WinogradLayout::countPatches(geometry, height, width);
    return tile(winograd, geometry.filters, [&](int64_t rows) {
      return patches ? ceilDiv(*patches, rows) : patches;
    });
  }
  auto sliding = cast<SlidingScheduleAttr>(schedule);
  int64_t length = getPanels(conv).filters;
  return lanes(sliding.getLanes(), length) &&
         require(sliding.getLanes() % geometry.filters.getConstant() == 0,
                 "whole groups in a vector") &&
         count("rows", sliding.getRows(), maxRegisters) &&
         count("taps", sliding.getTaps(), geometry.axes.back().taps) &&
         count("block", sliding.getBlock(),
               ceilDiv(length, sliding.getLanes()));
}

LogicalResult verifySchedule(KernelOpInterface kernel) {
  if (!kernel.getScheduleAttr())
    return success();
  Operation *op = kernel;
  ScheduleVerifier verifier(op);
  if (auto map = dyn_cast<MapOp>(op))
    return success(verifier.verify(map));
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return success(verifier.verify(reduce));
  return success(verifier.verify(cast<ConvOpInterface>(op)));
}

} // namespace mlir::nn::cpu
