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
// stored whole, so that the innermost loop reads one stream. Winograd's weights
// are transformed first. Any other constant that a convolution would load lane
// by lane gets a copy with its filters last.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/IR/Schedule.h"
#include "CPU/Transforms/MemoryLimits.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"

#include <array>
#include <cstring>

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "CPU/Transforms/Passes.h.inc"

template <int64_t ElementBytes>
static void copyElements(const char *in, const View &view, char *out) {
  // Blocks keep both sides in cache when the view is a transpose.
  constexpr int64_t block = 16;
  View rows = view;
  mergeDims({&rows}, 0, rows.getRank());
  Shape shape = getConstants(rows.shape), strides = getConstants(rows.strides);
  int64_t length = shape.pop_back_val(), stride = strides.pop_back_val();
  int64_t count = product(shape);
  std::vector<int64_t> starts(count, rows.offset.getConstant());
  for (int64_t row = 0; row < count; ++row)
    for (int64_t dim = int64_t(shape.size()) - 1, rest = row; dim >= 0; --dim) {
      starts[row] += rest % shape[dim] * strides[dim];
      rest /= shape[dim];
    }
  for (int64_t first = 0; first < length; first += block)
    for (int64_t row = 0; row < count; ++row)
      for (int64_t i = first; i < std::min(first + block, length); ++i)
        std::memcpy(out + (row * length + i) * ElementBytes,
                    in + (starts[row] + i * stride) * ElementBytes,
                    ElementBytes);
}

/// The elements of a constant's view, in row-major order.
static Tensor readConstant(const View &view) {
  Tensor data = view.buffer.getDefiningOp<ConstantOp>().getData();
  Type type = getScalarType(data.getType());
  Tensor dense =
      Tensor::allocate(RankedTensorType::get(getConstants(view.shape), type));
  constexpr std::array copiers = {copyElements<1>, copyElements<2>,
                                  copyElements<4>, copyElements<8>};
  copiers[llvm::Log2_64(Tensor::getElementSize(type))](
      data.getBytes().data(), view, dense.getMutableBytes().data());
  data.dropMappedPages();
  return dense;
}

/// The transforms evaluate at 0, 1, -1, then 2 and -2 for m = 4, and infinity.
static SmallVector<double, 6> transformTaps(int64_t m, double a, double b,
                                            double c) {
  if (m == 2)
    return {a, (a + b + c) / 2, (a - b + c) / 2, c};
  return {a / 4,
          -(a + b + c) / 6,
          -(a - b + c) / 6,
          (a + 2 * b + 4 * c) / 24,
          (a - 2 * b + 4 * c) / 24,
          c};
}

/// From the 9 taps of f32 weights to the points of a patch.
static Tensor transformWeights(const Tensor &taps,
                               WinogradScheduleAttr schedule) {
  int64_t height = schedule.getHeight(), width = schedule.getWidth();
  int64_t size = taps.getNumElements() / 9;
  Tensor points = Tensor::allocate(RankedTensorType::get(
      {height + 2, width + 2, size}, taps.getElementType()));
  const auto *in = reinterpret_cast<const float *>(taps.getBytes().data());
  auto *out = reinterpret_cast<float *>(points.getMutableBytes().data());
  for (int64_t row = 0; row < height + 2; ++row) {
    for (int64_t column = 0; column < width + 2; ++column, out += size) {
      std::array<double, 9> factors;
      for (int tap = 0; tap < 9; ++tap) {
        int y = tap / 3, x = tap % 3;
        factors[tap] = transformTaps(height, y == 0, y == 1, y == 2)[row] *
                       transformTaps(width, x == 0, x == 1, x == 2)[column];
      }
      for (int64_t i = 0; i < size; ++i) {
        double sum = 0;
        for (int tap = 0; tap < 9; ++tap)
          sum += factors[tap] * in[tap * size + i];
        out[i] = sum;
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

static Tensor packWeights(ConvOpInterface op) {
  Tensor weights = readConstant(op.getWeightView());
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(op.getScheduleAttr()))
    weights = transformWeights(weights, winograd);
  Tensor packed = Tensor::allocate(
      RankedTensorType::get(getPackedSize(op), weights.getElementType()));

  Geometry geometry = op.getGeometry();
  int64_t depth = getStepDepth(op);
  if (depth > 1)
    weights = interleaveChannels(weights, geometry.getTaps(),
                                 geometry.channels.getConstant(), depth);

  // Each row of `weights` has one step for all filters of all groups.
  Panels panels = getPanels(op);
  int64_t pitch = (geometry.groups * geometry.filters).getConstant();
  int64_t bytes = depth * Tensor::getElementSize(weights.getElementType());
  const char *in = weights.getBytes().data();
  char *out = packed.getMutableBytes().data();
  int64_t end = weights.getNumElements() / depth;
  for (int64_t group = 0; group < pitch; group += panels.filters)
    for (int64_t panel = 0; panel < panels.getCount(); ++panel)
      for (int64_t row = group; row < end; row += pitch)
        for (int64_t vector = 0; vector < panels.getVectors(panel); ++vector)
          out =
              std::copy_n(in + (row + panels.getFilter(panel, vector)) * bytes,
                          panels.lanes * bytes, out);
  return packed;
}

namespace {
struct PackWeights : impl::PackWeightsPassBase<PackWeights> {
  void runOnOperation() override;

  /// A row-major view on a new constant that replaces `old`.
  View addConstant(Value old, const Tensor &data);
  /// Makes a load of a constant contiguous along the last loop.
  void putFiltersLast(Access read);

  int64_t numResources = 0;
};
} // namespace

View PackWeights::addConstant(Value old, const Tensor &data) {
  // MLIR would try all earlier numbers to make one name unique.
  ElementsAttr value =
      data.getNumElements() <= Tensor::maxInlineElements
          ? ElementsAttr(data.toDenseAttribute())
          : data.toResourceAttribute("packed" + std::to_string(numResources++));
  OpBuilder builder(old.getDefiningOp());
  return View::getDense(ConstantOp::create(builder, old.getLoc(), value),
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
  View dense = addConstant(view.buffer, readConstant(view.select(order)));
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
    op.setWeightView(addConstant(weights, packWeights(op)));
    op.setPackingAttr(getPacking(op));
  }
  eraseDeadCode(program);
}

} // namespace mlir::nn::cpu
