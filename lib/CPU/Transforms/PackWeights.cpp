//===- PackWeights.cpp - Lays out constants as their kernel reads them ----===//
//
//   %w = cpu.constant dense<[[a, b, c, d], [e, f, g, h]]>
//   cpu.contraction ... weights %w <sizes [1, 2, 1, 4] strides [0, 4, 0, 1]>
//       schedule #cpu.direct<rows = 6, vectors = 1, lanes = 2>
//
// becomes
//
//   %w = cpu.constant dense<[a, b, e, f, c, d, g, h]>
//   cpu.contraction ... packed [2, 1] weights %w <sizes [8] strides [1]>
//       schedule #cpu.direct<rows = 6, vectors = 1, lanes = 2>
//
// The filters are cut into panels as wide as a register tile, and each panel is
// stored whole, so that the innermost loop reads one stream. Winograd's and
// Strassen's weights are transformed first, and bytes are split so that they
// cannot saturate. Any other constant that a convolution would load lane by
// lane gets a copy with its filters last.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/IR/Schedule.h"
#include "CPU/Transforms/Constants.h"
#include "CPU/Transforms/MemoryLimits.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Saturation.h"
#include "CPU/Transforms/StrassenWeights.h"
#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "CPU/Transforms/Passes.h.inc"

/// From the taps of f32 weights to the points of a patch.
static Tensor transformWeights(const Tensor &taps, const Patch &patch) {
  int64_t count = patch.down.taps * patch.across.taps;
  int64_t size = taps.getNumElements() / count;
  Tensor points = Tensor::allocate(RankedTensorType::get(
      {patch.getFilterPoints(), size}, taps.getElementType()));
  const auto *in = reinterpret_cast<const float *>(taps.getBytes().data());
  auto *out = reinterpret_cast<float *>(points.getMutableBytes().data());
  for (const auto &row : patch.down.filter) {
    for (const auto &column : patch.across.filter) {
      SmallVector<double> factors;
      for (double y : row)
        for (double x : column)
          factors.push_back(y * x);
      for (int64_t i = 0; i < size; ++i) {
        double sum = 0;
        for (int64_t tap = 0; tap < count; ++tap)
          sum += factors[tap] * in[tap * size + i];
        *out++ = sum;
      }
    }
  }
  return points;
}

/// From [taps, channels, filters] to [taps, steps, filters, depth]. Zeros fill
/// the last step of each tap.
static Tensor interleaveChannels(const Tensor &weights, int64_t taps,
                                 int64_t channels, int64_t depth) {
  int64_t filters = weights.getNumElements() / (taps * channels);
  int64_t steps = ceilDiv(channels, depth);
  Tensor result = Tensor::allocate(RankedTensorType::get(
      {taps, steps, filters, depth}, weights.getElementType()));
  int64_t bytes = Tensor::getElementSize(weights.getElementType());
  const char *in = weights.getBytes().data();
  for (int64_t tap = 0; tap < taps; ++tap) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      char *out = result.getMutableBytes().data() +
                  ((tap * steps + channel / depth) * filters * depth +
                   channel % depth) *
                      bytes;
      for (int64_t byte = 0; byte < bytes; ++byte)
        for (int64_t filter = 0; filter < filters; ++filter)
          out[filter * depth * bytes + byte] = in[filter * bytes + byte];
      in += filters * bytes;
    }
  }
  return result;
}

/// Fails if the schedule would not give exact sums with these weights.
static LogicalResult checkExact(ConvOpInterface op, bool hasRemainders) {
  auto winograd = dyn_cast<WinogradScheduleAttr>(op.getScheduleAttr());
  if (winograd && op.getSumType().isInteger() &&
      !hasRoomForPatch(op, WinogradLayout(op, winograd).patch))
    return op.emitOpError("has sums that are too large for its patches");
  if (hasRemainders && op.getGeometry().channels.getConstant() % 4 != 0)
    return op.emitOpError("has weights that are too large for its span");
  return success();
}

/// Each row of `weights` has one step for all filters of all groups. Returns
/// the end of what it wrote.
static char *copyPanels(ConvOpInterface op, const Tensor &weights, char *out) {
  Geometry geometry = op.getGeometry();
  Panels panels = getPanels(op);
  int64_t depth = getStepDepth(op), sweep = getSweep(op);
  int64_t pitch = panels.filters;
  if (!isa<SlidingScheduleAttr>(op.getScheduleAttr()))
    pitch *= geometry.groups.getConstant();
  int64_t bytes = depth * Tensor::getElementSize(weights.getElementType());
  int64_t rows = weights.getNumElements() / depth / pitch;
  std::optional<PatchLayout> patches = getPatchLayout(op);
  // A kernel that transforms its weights reads all taps of a step together.
  int64_t taps = patches && depth > 1 ? geometry.getTaps() : 1;
  auto order = llvm::map_to_vector(llvm::seq(rows), [&](int64_t i) {
    return (i % taps * (rows / taps) + i / taps) * pitch;
  });
  auto copyPanel = [&](int64_t group, int64_t panel, ArrayRef<int64_t> own) {
    for (int64_t row : own)
      for (int64_t vector = 0; vector < panels.getVectors(panel); ++vector)
        out = std::copy_n(weights.getBytes().data() +
                              (row + group + panels.getFilter(panel, vector)) *
                                  bytes,
                          panels.lanes * bytes, out);
  };
  int64_t matrixRows = sweep > 1 ? patches->channels : rows;
  for (int64_t group = 0; group < pitch; group += panels.filters)
    for (int64_t first = 0; first < panels.getCount(); first += sweep)
      for (int64_t row = 0; row < rows; row += matrixRows)
        for (int64_t panel :
             llvm::seq(first, std::min(first + sweep, panels.getCount())))
          copyPanel(group, panel, ArrayRef(order).slice(row, matrixRows));
  return out;
}

static Tensor packForStrassen(ConvOpInterface op, int64_t levels) {
  BalancedWeights weights(op);
  Tensor packed = Tensor::allocate(
      RankedTensorType::get(getPackedSize(op), op.getSumType()));
  char *end = copyPanels(op, weights.transform(levels),
                         packed.getMutableBytes().data());
  llvm::copy(weights.getScales(), reinterpret_cast<float *>(end));
  return packed;
}

static FailureOr<Tensor> packWeights(ConvOpInterface op) {
  if (auto strassen = dyn_cast<StrassenScheduleAttr>(op.getScheduleAttr()))
    return packForStrassen(op, strassen.getLevels());
  Tensor weights = readConstant(op.getWeightView());
  int64_t size = getPackedSize(op);
  std::vector<char> remainders;
  if (getStepSpan(op) > 0) {
    SplitWeights split(op, weights, getPanels(op).lanes, getStepSpan(op));
    weights = split.narrow;
    remainders = split.getRemainders(size);
  }
  if (failed(checkExact(op, !remainders.empty())))
    return failure();
  auto winograd = dyn_cast<WinogradScheduleAttr>(op.getScheduleAttr());
  if (winograd && op.getSumType().isF32())
    weights = transformWeights(weights, WinogradLayout(op, winograd).patch);
  Geometry geometry = op.getGeometry();
  if (int64_t depth = getStepDepth(op); depth > 1)
    weights = interleaveChannels(weights, geometry.getTaps(),
                                 geometry.channels.getConstant(), depth);
  Tensor packed = Tensor::allocate(RankedTensorType::get(
      size + int64_t(remainders.size()), weights.getElementType()));
  llvm::copy(remainders,
             copyPanels(op, weights, packed.getMutableBytes().data()));
  return packed;
}

namespace {
struct PackWeights : impl::PackWeightsPassBase<PackWeights> {
  void runOnOperation() override;

  /// A row-major view on a new constant that replaces `old`.
  View addPacked(Value old, const Tensor &data);
  /// Makes a load of a constant contiguous along the last loop.
  void putFiltersLast(Access read);

  int64_t numConstants = 0;
};
} // namespace

View PackWeights::addPacked(Value old, const Tensor &data) {
  return View::getDense(
      addConstant(old, data, "packed" + Twine(numConstants++)),
      toSymShape(data.getShape()));
}

void PackWeights::putFiltersLast(Access read) {
  View view = read.getView();
  if (!isa<LoadOp>(read.getOwner()) || !isConstant(view.buffer) ||
      view.strides.back() == 0 || view.strides.back() == 1)
    return;
  int64_t last = view.getRank() - 1;
  Shape order = view.getOrder();
  llvm::erase_if(order,
                 [&](int64_t d) { return d == last || view.strides[d] == 0; });
  order.push_back(last);
  if (!view.select(order).isStatic())
    return;
  View dense = addPacked(view.buffer, readConstant(view.select(order)));
  view.buffer = dense.buffer;
  view.offset = 0;
  for (auto [dim, stride] : llvm::zip(order, dense.strides))
    view.strides[dim] = stride;
  read.setView(view);
}

void PackWeights::runOnOperation() {
  ProgramOp program = getOperation();
  if (isPlaced(program))
    return;
  if (failed(checkRoomToPack(program)))
    return signalPassFailure();
  for (auto op : program.getOps<ConvOpInterface>()) {
    if (!op.getScheduleAttr()) {
      op.emitOpError("has no schedule; run --cpu-select-schedule first");
      return signalPassFailure();
    }
    for (Access read : getReads(op))
      if (read.getOwner()->getParentRegion() != &op.getPrologue())
        putFiltersLast(read);
    Value weights = op.getWeightView().buffer;
    if (!weights || !isConstant(weights) || op.isPacked())
      continue;
    FailureOr<Tensor> packed = packWeights(op);
    if (failed(packed))
      return signalPassFailure();
    op.setWeightView(addPacked(weights, *packed));
    op.setPackingAttr(getPacking(op));
  }
  for (AttentionOp op : program.getOps<AttentionOp>())
    for (LoadOp load : op.getScore().getOps<LoadOp>())
      putFiltersLast(load.getBufferMutable());
  eraseDeadCode(program);
}

} // namespace mlir::nn::cpu
