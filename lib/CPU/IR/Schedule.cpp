//===- Schedule.cpp - The tiles and layouts that follow from a schedule ---===//

#include "CPU/IR/Schedule.h"

#include "CPU/IR/Sparse.h"
#include "CPU/IR/Strassen.h"
#include "CPU/IR/Winograd.h"
#include "llvm/ADT/TypeSwitch.h"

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
  if (auto sparse = dyn_cast<SparseScheduleAttr>(schedule))
    return {filters, sparse.getLanes(), sparse.getVectors()};
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(schedule))
    return {filters, winograd.getLanes(), winograd.getVectors()};
  if (auto strassen = dyn_cast<StrassenScheduleAttr>(schedule))
    return {filters >> strassen.getLevels(), strassen.getLanes(),
            strassen.getVectors()};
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

int64_t getSweep(ConvOpInterface op) {
  return TypeSwitch<Attribute, int64_t>(op.getScheduleAttr())
      .Case<WinogradScheduleAttr, StrassenScheduleAttr>(
          [](auto schedule) { return schedule.getSweep(); })
      .Default(int64_t(1));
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
  if (auto strassen = dyn_cast<StrassenScheduleAttr>(op.getScheduleAttr()))
    numbers.push_back(strassen.getLevels());
  if (getSweep(op) > 1)
    numbers.push_back(getSweep(op));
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
  if (auto strassen = dyn_cast<StrassenScheduleAttr>(schedule))
    return StrassenLayout(op, strassen).filterScales +
           geometry.filters.getConstant();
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
  if (std::optional<PatchLayout> layout = getPatchLayout(op))
    return layout->end;
  if (auto sparse = dyn_cast_if_present<SparseScheduleAttr>(schedule))
    return SparseLayout(op, sparse).end;
  auto direct = dyn_cast_if_present<DirectScheduleAttr>(schedule);
  if (!direct)
    return 0;
  int64_t panel = direct.getCopies()
                      ? op.getGeometry().channels.getConstant() *
                            direct.getVectors() * direct.getLanes()
                      : 0;
  return getStagedBytes(op, direct) + panel * floatBytes;
}

QueryLayout::QueryLayout(AttentionOp op)
    : lanes(op->getParentOfType<ProgramOp>().getTarget().getLanes()),
      query(turnKeys + lanes), sums(query + roundUp(op.getDepth(), lanes)),
      end(sums + roundUp(op.getWidth(), lanes)) {}

int64_t getScratchBytes(ProgramOp program) {
  int64_t bytes = 0;
  for (auto op : program.getOps<ConvOpInterface>())
    bytes = std::max(bytes, getScratchBytes(op));
  for (AttentionOp op : program.getOps<AttentionOp>()) {
    AttentionScheduleAttr s = op.getScheduleAttr();
    if (!s)
      continue;
    int64_t panels = (s.getBlock() * getQueryFloats(op) + s.getKeys()) *
                     s.getVectors() * s.getLanes();
    bytes = std::max(bytes, std::max(panels, QueryLayout(op).end) * floatBytes);
  }
  return roundUp(bytes, 2 * cacheLineBytes);
}

} // namespace mlir::nn::cpu
