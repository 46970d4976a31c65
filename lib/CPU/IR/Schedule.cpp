//===- Schedule.cpp - The tiles and layouts that follow from a schedule ---===//

#include "CPU/IR/Schedule.h"

#include "CPU/IR/Body.h"
#include "CPU/IR/DotProducts.h"
#include "CPU/IR/Winograd.h"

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

int64_t getStepDepth(ConvOpInterface op) {
  Attribute schedule = op.getScheduleAttr();
  if (auto direct = dyn_cast<DirectScheduleAttr>(schedule))
    return direct.getDepth();
  return isa<WinogradScheduleAttr>(schedule) && op.getSumType().isInteger() ? 2
                                                                            : 1;
}

int64_t getStepSpan(ConvOpInterface op) {
  auto direct = dyn_cast<DirectScheduleAttr>(op.getScheduleAttr());
  return direct ? direct.getSpan() : 0;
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
  if (getStepSpan(op) > 0)
    numbers.push_back(getStepSpan(op));
  return DenseI64ArrayAttr::get(op.getContext(), numbers);
}

int64_t getPackedSize(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  Attribute schedule = op.getScheduleAttr();
  int64_t groups = geometry.groups.getConstant();
  // Winograd's weights end with a pixel of zeros, which stands in for padding.
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(schedule))
    return groups * WinogradLayout(op, winograd).groupSize +
           geometry.channels.getConstant();
  return (isa<DirectScheduleAttr>(schedule) ? groups : 1) * getPackedDepth(op) *
         getPanels(op).getPaddedFilters();
}

int64_t getRemainderBytes(ConvOpInterface op) {
  if (!op.isPacked() || getStepSpan(op) == 0)
    return 0;
  int64_t all = op.getWeightView().getNumElements().getConstant();
  return std::max<int64_t>(all - getPackedSize(op), 0);
}

bool readsInPlace(bool isWindow, const Geometry &geometry,
                  const View &weights) {
  return weights.isRowMajor() || (!isWindow && geometry.getTaps() == 1 &&
                                  weights.isContiguous(weights.getRank() - 1));
}

int64_t getStagedBytes(ConvOpInterface op, DirectScheduleAttr schedule) {
  Geometry geometry = op.getGeometry();
  if (op.getInputView())
    return 0;
  return schedule.getBlock() *
         getTileWidth(geometry.axes.back().outputs, schedule.getRows()) *
         getStagedPitch(geometry) * Tensor::getElementSize(op.getInputType());
}

bool mayCopyPanels(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  Value weights = op.getWeightView().buffer;
  return !isConstant(weights) && getScalarType(weights.getType()).isF32() &&
         geometry.getTaps() == 1 && geometry.channels.isConstant();
}

static int64_t getScratchBytes(ConvOpInterface op) {
  Attribute schedule = op.getScheduleAttr();
  if (auto winograd = dyn_cast_if_present<WinogradScheduleAttr>(schedule))
    return WinogradLayout(op, winograd).end;
  auto direct = dyn_cast_if_present<DirectScheduleAttr>(schedule);
  if (!direct)
    return 0;
  int64_t panel = direct.getCopies()
                      ? op.getGeometry().channels.getConstant() *
                            direct.getVectors() * direct.getLanes()
                      : 0;
  return getStagedBytes(op, direct) + panel * floatBytes;
}

int64_t getScratchBytes(ProgramOp program) {
  int64_t bytes = 0;
  for (auto op : program.getOps<ConvOpInterface>())
    bytes = std::max(bytes, getScratchBytes(op));
  for (AttentionOp op : program.getOps<AttentionOp>())
    if (AttentionScheduleAttr s = op.getScheduleAttr())
      bytes =
          std::max(bytes, (s.getBlock() * getQueryFloats(op) + s.getKeys()) *
                              s.getVectors() * s.getLanes() * floatBytes);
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
  bool verify(AttentionOp attention) const;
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
         lanes(map.getSchedule()->getLanes(), map.getSizes().back()) &&
         (!map.getSchedule()->getTransposes() ||
          lanes(map.getSchedule()->getLanes(), map.getSizes().end()[-2]));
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

bool ScheduleVerifier::verify(AttentionOp attention) const {
  AttentionScheduleAttr schedule = attention.getScheduleAttr();
  const SymInt &queries = attention.getSizes().back();
  int64_t width = schedule.getLanes();
  return lanes(width, queries) &&
         count("rows", schedule.getRows(), maxRegisters) &&
         count("vectors", schedule.getVectors(),
               limit(queries, maxRegisters * width) / width) &&
         count("keys", schedule.getKeys(), 512) &&
         count("block", schedule.getBlock(), 64);
}

bool ScheduleVerifier::verify(ConvOpInterface conv) const {
  Geometry geometry = conv.getGeometry();
  Attribute schedule = conv.getScheduleAttr();
  if (auto direct = dyn_cast<DirectScheduleAttr>(schedule))
    return tile(
               direct, geometry.filters,
               [&](int64_t rows) { return countTiles(geometry.axes, rows); }) &&
           count("depth", direct.getDepth(), 8) &&
           require(!direct.getCopies() || mayCopyPanels(conv),
                   "a matmul of f32 with static channels and weights that are "
                   "not constant for `copies`") &&
           require(direct.getDepth() == 1 || suitsDotProducts(conv),
                   "constant weights and contiguous channels for a `depth` "
                   "above 1") &&
           require(direct.getSpan() == 0 ||
                       (direct.getSpan() > 0 && direct.getSpan() <= maxSpan &&
                        direct.getDepth() == 4 && suitsSpans(conv)),
                   "unsigned by signed bytes and a `depth` of 4 for a `span`, "
                   "which is 1 or 2");
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(schedule)) {
    int64_t height = winograd.getHeight(), width = winograd.getWidth();
    bool isInteger = conv.getSumType().isInteger();
    if (!lanes(winograd.getLanes(), geometry.filters) ||
        !require(suitsWinograd(conv, winograd.getLanes()),
                 "a convolution of f32 or bytes with constant weights, a zero "
                 "init, and a vector of contiguous channels") ||
        !require(suitsPatches(geometry, isInteger, height, width),
                 "a `height` and `width` that suit its window"))
      return false;
    std::optional<int64_t> patches =
        Patch(geometry, isInteger, height, width).count(geometry);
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
  if (auto attention = dyn_cast<AttentionOp>(op))
    return success(verifier.verify(attention));
  return success(verifier.verify(cast<ConvOpInterface>(op)));
}

} // namespace mlir::nn::cpu
