//===- Strassen.cpp - A matmul with fewer multiplications -----------------===//
//
// CPU/IR/Strassen.h has the terms. With two levels, the outer one gives the
// high digit of each output, part and point.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Strassen.h"
#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/LinearMap.h"
#include "Conversion/CPUToVector/Patches.h"

namespace mlir::nn::cpu {

namespace {
class StrassenKernel : public PatchKernel {
public:
  StrassenKernel(Emitter &e, ConvOpInterface op, const StrassenLayout &own);

private:
  void emitInput(Int patch, Int group, const Pointer &out) const override;
  void emitProducts(const Task &task) const override;
  void emitOutputs(const Task &task) const override;
  void prefetch(const Task &task, Int panel, Int point,
                Int number) const override;

  /// The first output of a patch, along each axis.
  SmallVector<Int> getPosition(Int patch) const {
    SmallVector<Int> position = delinearize(patch, counts);
    position.back() = position.back() * parts;
    return position;
  }
  /// The lanes from `column` on, at the output that is `row` behind `position`.
  Points getPoints(SmallVector<Int> position, Int row, Int column) const;
  void emitPair(const SmallVector<Int> &position, Int panel, Int row, Int part,
                ArrayRef<Pointer> products) const;

  StrassenMatrices matrices;
  Block &init, &prologue;
  int64_t parts;
  Pointer channelScales, filterScales;
  Int length;
  /// Whether the last patch of a row has all its outputs.
  bool isWhole;
};
} // namespace

static SmallVector<Int> countPatches(Emitter &e, const Geometry &geometry,
                                     int64_t parts) {
  SmallVector<Int> sizes = e.getAll(geometry.getSizes(&Axis::outputs));
  sizes.back() = ceilDiv(sizes.back(), parts);
  return sizes;
}

StrassenKernel::StrassenKernel(Emitter &e, ConvOpInterface op,
                               const StrassenLayout &own)
    : PatchKernel(e, op, countPatches(e, op.getGeometry(), own.parts)),
      init(op.getInit().front()), prologue(op.getPrologue().front()),
      parts(own.parts),
      channelScales(e.getPointer(weightView) + own.channelScales),
      filterScales(e.getPointer(weightView) + own.filterScales),
      length(e.get(geometry.axes.back().outputs)),
      isWhole(geometry.axes.back().outputs.divide(parts).has_value()) {}

Points StrassenKernel::getPoints(SmallVector<Int> position, Int row,
                                 Int column) const {
  position.back() = position.back() + row;
  position.append({0, column});
  int64_t dim = position.size() - 1;
  return {position, dim, lanes};
}

void StrassenKernel::emitInput(Int patch, Int, const Pointer &out) const {
  SmallVector<Int> position = getPosition(patch);
  // The last output of a row stands in for those that are missing.
  SmallVector<Int> rows = {0};
  for (int64_t row = 1; row < parts; ++row)
    rows.push_back(isWhole ? row : min(length - 1 - position.back(), row));
  e.forEachVector(layout.channels, lanes, 0, layout.channels, [&](Int first) {
    auto load = [&](int64_t row, int64_t part) {
      Int channel = first + part * layout.channels;
      Value value =
          emitBody(e, prologue, getPoints(position, rows[row], channel))[0];
      return e.mul(value, e.load(channelScales + channel, lanes));
    };
    // The outer level gives the four blocks of each inner one.
    int64_t half = parts / 2;
    SmallVector<Values> blocks(half == 1 ? 1 : 7);
    for (int64_t block = 0; block < 4; ++block) {
      int64_t row = block / 2, part = block % 2;
      Values values = {load(row, part)};
      if (half > 1) {
        for (int64_t outer = 1; outer < 4; ++outer)
          values.push_back(load(row + outer / 2 * 2, part + outer % 2 * 2));
        values = emitLinearMap(e, matrices.input, values);
      }
      for (auto [own, value] : llvm::zip_equal(blocks, values))
        own.push_back(value);
    }
    int64_t point = 0;
    for (const Values &own : blocks)
      for (Value value : emitLinearMap(e, matrices.input, own))
        e.store(value, out + first + point++ * layout.pointStride);
  });
}

/// Memory is idle during the products, and the transforms would wait for it. So
/// each of the first points fetches one part of one output of each patch: what
/// the epilogue touches, and the panel's share of the next block's input.
void StrassenKernel::prefetch(const Task &task, Int panel, Int point,
                              Int number) const {
  auto isLarge = [&](const SymInt &size) {
    return program.estimate(geometry.getNumPixels() * size) * floatBytes >=
           program.getTarget().getL2() / 2;
  };
  bool outputs = isLarge(geometry.filters), inputs = isLarge(geometry.channels);
  if (!outputs && !inputs)
    return;
  int64_t share =
      roundUp(ceilDiv(layout.channels, panels.getCount().constant), lineFloats);
  Int first = tiling.getPosition(number)[0];
  Int count =
      e.select(e.less(point, parts * parts), tiling.getWidth(number), 0);
  Int row = point / parts, part = point % parts;
  e.loop(first, first + count, [&](Int patch) {
    if (outputs)
      prefetchRow(e, epilogue,
                  getPoints(getPosition(patch), row,
                            part * layout.filters + panels.getFilter(panel, 0))
                      .index,
                  panels.vectors * lanes);
    if (inputs)
      prefetchRow(
          e, prologue,
          getPoints(getPosition(patch + (task.endOfPatches - task.firstPatch)),
                    row, part * layout.channels + panel * share)
              .index,
          share);
  });
}

void StrassenKernel::emitProducts(const Task &task) const {
  e.loop(0, layout.points, [&](Int point) { emitPoint(task, point, point); });
}

/// Finishes two outputs from `row` on, in two parts of the filters from `part`
/// on. `products` has the first of 7 points for each vector.
void StrassenKernel::emitPair(const SmallVector<Int> &position, Int panel,
                              Int row, Int part,
                              ArrayRef<Pointer> products) const {
  for (int64_t output : {0, 1}) {
    auto finish = [&] {
      e.interleave(2 * products.size(), [&](int64_t i) {
        Values points;
        for (int64_t point = 0; point < 7; ++point)
          points.push_back(e.load(products[i / 2] + point * lanes, lanes));
        Value sum =
            emitCombination(e, matrices.output[2 * output + i % 2], points);
        Int filter =
            (part + i % 2) * layout.filters + panels.getFilter(panel, i / 2);
        Points at = getPoints(position, row + output, filter);
        Value scale = e.load(filterScales + filter, lanes);
        Value start = emitBody(e, init, at)[0];
        emitBody(e, epilogue, at, e.fma(sum, scale, start));
      });
    };
    if (isWhole || (parts == 2 && output == 0))
      finish();
    else
      e.when(e.less(position.back() + row + output, length), finish);
  }
}

void StrassenKernel::emitOutputs(const Task &task) const {
  auto emitPanel = [&](const SmallVector<Int> &position, Int patch, Int panel,
                       int64_t vectors) {
    SmallVector<Pointer> products;
    for (int64_t vector = 0; vector < vectors; ++vector)
      products.push_back(getProducts(task, patch, panel, vector));
    if (parts == 2)
      return emitPair(position, panel, 0, 0, products);
    // The outer level, as [vector, block, point].
    Pointer blocks = e.allocateLocal(sumType, vectors * 4 * 7 * lanes);
    e.loop(0, 7, [&](Int point) {
      for (auto [vector, first] : llvm::enumerate(products)) {
        Values values;
        for (int64_t outer = 0; outer < 7; ++outer)
          values.push_back(e.load(first + (point + outer * 7) * lanes, lanes));
        for (auto [block, value] :
             llvm::enumerate(emitLinearMap(e, matrices.output, values)))
          e.store(value,
                  blocks + (point + int64_t(vector * 4 + block) * 7) * lanes);
      }
    });
    e.loop(0, 4, [&](Int block) {
      for (auto [vector, first] : llvm::enumerate(products))
        first = blocks + (block + int64_t(vector) * 4) * (7 * lanes);
      emitPair(position, panel, block / 2 * 2, block % 2 * 2, products);
    });
  };
  e.loop(task.firstPatch, task.endOfPatches, [&](Int patch) {
    SmallVector<Int> position = getPosition(patch);
    e.loop(task.firstPanel, task.endOfPanels, [&](Int panel) {
      panels.dispatch(e, panel, [&](int64_t vectors) {
        emitPanel(position, patch, panel, vectors);
      });
    });
  });
}

void emitStrassen(Emitter &e, ConvOpInterface op,
                  StrassenScheduleAttr schedule) {
  StrassenKernel(e, op, StrassenLayout(op, schedule)).emit();
}

} // namespace mlir::nn::cpu
