//===- VerifySchedule.cpp - Checks that a schedule fits its kernel --------===//

#include "CPU/IR/Schedule.h"

#include "CPU/IR/Body.h"
#include "CPU/IR/DotProducts.h"
#include "CPU/IR/Sparse.h"
#include "CPU/IR/Strassen.h"
#include "CPU/IR/Winograd.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn::cpu {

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

  template <typename Schedule>
  bool patchTile(Schedule schedule, int64_t filters,
                 std::optional<int64_t> patches) const {
    return tile(schedule, filters,
                [&](int64_t rows) {
                  return patches ? ceilDiv(*patches, rows) : patches;
                }) &&
           count("sweep", schedule.getSweep(),
                 limit(ceilDiv(filters,
                               schedule.getVectors() * schedule.getLanes()),
                       64));
  }

  bool verify(MapOp map) const;
  bool verify(ReduceOp reduce) const;
  bool verify(AttentionOp attention) const;
  bool verify(ConvOpInterface conv, DirectScheduleAttr direct) const;
  bool verify(ConvOpInterface conv, SparseScheduleAttr sparse) const;
  bool verify(ConvOpInterface conv, WinogradScheduleAttr winograd) const;
  bool verify(ConvOpInterface conv, StrassenScheduleAttr strassen) const;
  bool verify(ConvOpInterface conv, SlidingScheduleAttr sliding) const;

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

bool ScheduleVerifier::verify(ConvOpInterface conv,
                              DirectScheduleAttr direct) const {
  Geometry geometry = conv.getGeometry();
  return tile(direct, geometry.filters,
              [&](int64_t rows) { return countTiles(geometry.axes, rows); }) &&
         count("depth", direct.getDepth(), 16) &&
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
}

bool ScheduleVerifier::verify(ConvOpInterface conv,
                              SparseScheduleAttr sparse) const {
  Geometry geometry = conv.getGeometry();
  int64_t width = sparse.getLanes();
  return lanes(width, geometry.filters) &&
         require(suitsSparse(conv, width),
                 "one group of f32 with constant weights, a vector of "
                 "contiguous channels, and at most 16384 terms in a sum") &&
         count("vectors", sparse.getVectors(),
               ceilDiv(limit(geometry.filters, maxRegisters * width), width)) &&
         count("channels", sparse.getChannels(), maxChunkChannels) &&
         require(sparse.getChannels() % width == 0,
                 "whole vectors of `channels`") &&
         count("block", sparse.getBlock(),
               limit(geometry.getNumPixels(), 4096));
}

bool ScheduleVerifier::verify(ConvOpInterface conv,
                              WinogradScheduleAttr winograd) const {
  Geometry geometry = conv.getGeometry();
  int64_t height = winograd.getHeight(), width = winograd.getWidth();
  bool isInteger = conv.getSumType().isInteger();
  return lanes(winograd.getLanes(), geometry.filters) &&
         require(suitsWinograd(conv, winograd.getLanes()),
                 "a convolution of f32 or bytes with constant weights, a zero "
                 "init, and a vector of contiguous channels") &&
         require(suitsPatches(geometry, isInteger, height, width),
                 "a `height` and `width` that suit its window") &&
         patchTile(winograd, geometry.filters.getConstant(),
                   Patch(geometry, isInteger, height, width).count(geometry)) &&
         require(!isInteger || winograd.getSweep() == 1,
                 "f32 for a `sweep` above 1");
}

bool ScheduleVerifier::verify(ConvOpInterface conv,
                              StrassenScheduleAttr strassen) const {
  Geometry geometry = conv.getGeometry();
  int64_t levels = strassen.getLevels();
  if (!count("levels", levels, 2) ||
      !lanes(strassen.getLanes(), geometry.filters) ||
      !require(suitsStrassen(conv, levels, strassen.getLanes()),
               "a matmul of f32 with constant weights, whose channels and "
               "filters each level halves to a vector or more"))
    return false;
  PointMatmuls matmuls =
      getStrassenMatmuls(geometry, levels, conv.getSumType());
  return patchTile(strassen, matmuls.filters, matmuls.patches);
}

bool ScheduleVerifier::verify(ConvOpInterface conv,
                              SlidingScheduleAttr sliding) const {
  Geometry geometry = conv.getGeometry();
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
  return success(
      TypeSwitch<Attribute, bool>(kernel.getScheduleAttr())
          .Case<DirectScheduleAttr, SparseScheduleAttr, WinogradScheduleAttr,
                StrassenScheduleAttr, SlidingScheduleAttr>([&](auto schedule) {
            return verifier.verify(cast<ConvOpInterface>(op), schedule);
          }));
}

} // namespace mlir::nn::cpu
