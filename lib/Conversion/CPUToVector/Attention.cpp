//===- Attention.cpp - Attention with an online softmax -------------------===//
//
//   for each head and block of panels     shared among the threads
//     transpose the queries into scratch memory
//     for each turn of keys, and each panel
//       scores = keys * queries           the microkernel
//       weights = exp(scores - highest)
//       sums = sums * exp(old highest - highest) + values * weights
//     transpose the sums, and run the epilogue
//
// Each lane is one query. So the softmax needs no sums across lanes, and keys
// and values are read in place, one element at a time, in any layout. The
// memory that a thread needs does not depend on the length.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Body.h"
#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/Microkernel.h"
#include "Conversion/CPUToVector/Tiles.h"
#include "Conversion/CPUToVector/VectorMath.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <limits>

namespace mlir::nn::cpu {

namespace {
class AttentionKernel {
public:
  /// The panel may be narrower than the schedule's, for a few dynamic queries.
  AttentionKernel(Emitter &e, AttentionOp op, int64_t panelWidth);

  void emit() const;

private:
  /// `panelWidth` queries of one head. Each pointer is to rows of that many.
  struct Panel {
    SmallVector<Int> getIndex(Int first, Int second) const {
      SmallVector<Int> index(head);
      index.append({first, second});
      return index;
    }

    ArrayRef<Int> head;
    Int start;
    Pointer queries, sums, highest, totals;
  };

  Panel getPanel(ArrayRef<Int> head, Int number, Int slot) const;
  void emitStart(const Panel &panel) const;
  /// These are for the `count` keys from `first` on. The first returns the new
  /// highest scores, and the second the factor for what came before.
  Value emitScores(const Panel &panel, Int first, Int count) const;
  Value emitWeights(const Panel &panel, Int count, Value highest) const;
  void emitSums(const Panel &panel, Int first, Int count, Value factor) const;
  void emitResults(const Panel &panel) const;
  void prefetch(const View &view, ArrayRef<Int> head, Int begin, Int end) const;

  /// A tile of `rows` rows of `view` from `first` on, which lie along dimension
  /// `dim`, times the `terms` rows of `columns`.
  Values multiply(const View &view, ArrayRef<Int> first, int64_t dim,
                  int64_t rows, const Pointer &columns, Int terms) const;
  /// Whether the vectors of `body` should run along its last loop, and so be
  /// transposed in squares.
  bool transposes(Block &body, int64_t length) const {
    return length >= lanes &&
           llvm::all_of(getLoopViews(body), [](const View &v) {
             return v.strides.back() == 0 || v.strides.back() == 1;
           });
  }
  Pointer at(const Pointer &rows, Int row, int64_t vector) const {
    return rows + row * panelWidth + vector * lanes;
  }

  Emitter &e;
  AttentionScheduleAttr schedule;
  Block &query, &score, &epilogue;
  View keyView, valueView;
  SmallVector<Int> heads;
  Int numQueries, numKeys;
  int64_t depth, width, queryFloats, panelWidth, lanes, vectors;
  /// The scores of a turn, and then their weights.
  Pointer scores;
};
} // namespace

AttentionKernel::AttentionKernel(Emitter &e, AttentionOp op, int64_t panelWidth)
    : e(e), schedule(op.getScheduleAttr()), query(op.getQuery().front()),
      score(op.getScore().front()), epilogue(op.getEpilogueBlock()),
      keyView(*getPlainLoad(op.getKey().front())),
      valueView(*getPlainLoad(op.getValue().front())),
      heads(e.getAll(op.getSizes())), numQueries(heads.pop_back_val()),
      numKeys(e.get(op.getKeys())), depth(op.getDepth()), width(op.getWidth()),
      queryFloats(getQueryFloats(op)), panelWidth(panelWidth),
      lanes(std::min(panelWidth, schedule.getLanes())),
      vectors(panelWidth / lanes),
      scores(e.getScratch(e.getF32Type()) +
             schedule.getBlock() * queryFloats * panelWidth) {}

AttentionKernel::Panel AttentionKernel::getPanel(ArrayRef<Int> head, Int number,
                                                 Int slot) const {
  Pointer queries =
      e.getScratch(e.getF32Type()) + slot * (queryFloats * panelWidth);
  Pointer sums = at(queries, depth, 0);
  return {head,
          getVectorStart(number, numQueries, panelWidth),
          queries,
          sums,
          at(sums, width, 0),
          at(sums, width + 1, 0)};
}

void AttentionKernel::emitStart(const Panel &panel) const {
  int64_t dim = heads.size(), side = transposes(query, depth) ? lanes : 1;
  e.forEachVector(depth, side, 0, depth, [&](Int channel) {
    for (int64_t vector = 0; vector < vectors; ++vector) {
      Values rows;
      for (int64_t i = 0; i < side; ++i) {
        Points points{panel.getIndex(panel.start + vector * lanes + i, channel),
                      side > 1 ? dim + 1 : dim, lanes};
        rows.push_back(emitBody(e, query, points)[0]);
      }
      for (auto [i, row] : llvm::enumerate(e.transpose(rows)))
        e.store(row, at(panel.queries, channel + int64_t(i), vector));
    }
  });
  Value zeros = e.splat(0, panelWidth);
  e.loop(0, width, [&](Int row) { e.store(zeros, at(panel.sums, row, 0)); });
  e.store(e.splat(std::numeric_limits<float>::lowest(), panelWidth),
          panel.highest);
  e.store(arith::SelectOp::create(e, e.less(0, numKeys), zeros,
                                  e.splat(1, panelWidth)),
          panel.totals);
}

Values AttentionKernel::multiply(const View &view, ArrayRef<Int> first,
                                 int64_t dim, int64_t rows,
                                 const Pointer &columns, Int terms) const {
  int64_t other = dim + 1 == view.getRank() ? dim - 1 : dim + 1;
  Product product{{},         view.strides[other], {},
                  panelWidth, terms.constant,      {{}, lanes}};
  if (!terms.isConstant())
    product.count = terms;
  Pointer origin = e.getPointer(view) + e.dot(first, view.strides);
  for (int64_t row = 0; row < rows; ++row)
    product.inputs.push_back(origin + e.get(row * view.strides[dim]));
  for (int64_t vector = 0; vector < vectors; ++vector)
    product.weights.push_back(at(columns, 0, vector));
  Values state(rows * vectors, e.splat(0, lanes));
  // A turn has too few keys for a long sum.
  LongSums sums(e, state, getPositions(state.size()), other > dim ? depth : 1);
  return sums.finish(emitProduct(e, sums, product, state));
}

Value AttentionKernel::emitScores(const Panel &panel, Int first,
                                  Int count) const {
  int64_t dim = heads.size();
  Tiling tiling(e, count, schedule.getRows());
  Pointer highest = e.allocateLocal(e.getF32Type(), panelWidth);
  e.store(e.load(panel.highest, panelWidth), highest);
  e.loop(0, tiling.getNumTiles(), [&](Int number) {
    tiling.dispatch(number, [&](const Tile &tile) {
      Int key = tile.position[0];
      Values products = multiply(keyView, panel.getIndex(first + key, 0), dim,
                                 tile.width, panel.queries, depth);
      for (int64_t vector = 0; vector < vectors; ++vector) {
        Value most = e.load(at(highest, 0, vector), lanes);
        for (int64_t row = 0; row < tile.width; ++row) {
          Points points{
              panel.getIndex(first + key + row, panel.start + vector * lanes),
              dim + 1, lanes};
          Value value =
              emitBody(e, score, points, products[row * vectors + vector])[0];
          e.store(value, at(scores, key + row, vector));
          // A NaN is passed over here, and spoils the total instead.
          most = emitAtLeast(e, most, value);
        }
        e.store(most, at(highest, 0, vector));
      }
    });
  });
  return e.load(highest, panelWidth);
}

Value AttentionKernel::emitWeights(const Panel &panel, Int count,
                                   Value highest) const {
  // LLVM splits a wide vector into several, whose instructions take turns.
  auto addRows = [&](Int begin, Int end, int64_t rows, Value start) {
    Value shift = vector::ShuffleOp::create(
        e, highest, highest,
        llvm::map_to_vector(llvm::seq(rows * panelWidth),
                            [&](int64_t i) { return i % panelWidth; }));
    auto addWeights = [&](Int key, const Values &old) {
      Pointer place = at(scores, key, 0);
      Value weights =
          emitSmallExp(e, e.sub(e.load(place, rows * panelWidth), shift));
      e.store(weights, place);
      Value total = old[0];
      for (int64_t row = 0; row < rows; ++row)
        total = e.add(total, e.slice(weights, row * panelWidth, panelWidth));
      return Values{total};
    };
    return e.loop(begin, end, {start}, addWeights, rows)[0];
  };
  int64_t unroll = ceilDiv(4, vectors);
  Int whole = count / unroll * unroll;
  Value total = addRows(0, whole, unroll, e.splat(0, panelWidth));
  total = addRows(whole, count, 1, total);
  Value factor =
      emitSmallExp(e, e.sub(e.load(panel.highest, panelWidth), highest));
  e.store(highest, panel.highest);
  e.store(e.fma(e.load(panel.totals, panelWidth), factor, total), panel.totals);
  return factor;
}

void AttentionKernel::emitSums(const Panel &panel, Int first, Int count,
                               Value factor) const {
  Tiling tiling(e, width, schedule.getRows());
  e.loop(0, tiling.getNumTiles(), [&](Int number) {
    tiling.dispatch(number, [&](const Tile &tile) {
      Values sums = multiply(valueView, panel.getIndex(first, tile.position[0]),
                             heads.size() + 1, tile.width, scores, count);
      for (auto [i, sum] : llvm::enumerate(sums)) {
        Pointer place = at(panel.sums, tile.position[0], i);
        e.store(e.fma(e.load(place, lanes),
                      e.slice(factor, i % vectors * lanes, lanes), sum),
                place);
      }
    });
  });
}

void AttentionKernel::emitResults(const Panel &panel) const {
  int64_t dim = heads.size(), side = transposes(epilogue, width) ? lanes : 1;
  Pointer square = e.allocateLocal(e.getF32Type(), side * lanes);
  e.loop(0, vectors, [&](Int vector) {
    Int left = vector * lanes;
    e.forEachVector(width, side, 0, width, [&](Int channel) {
      Values rows;
      for (int64_t i = 0; i < side; ++i)
        rows.push_back(e.load(at(panel.sums, channel + i, 0) + left, lanes));
      for (auto [i, row] : llvm::enumerate(e.transpose(rows)))
        e.store(row, square + int64_t(i) * lanes);
      e.loop(0, side, [&](Int i) {
        Points points{panel.getIndex(panel.start + left + i, channel),
                      side > 1 ? dim + 1 : dim, lanes};
        emitBody(e, epilogue, points,
                 {e.load(square + i * lanes, lanes),
                  e.load(panel.totals + left + i, side > 1 ? 0 : lanes)});
      });
    });
  });
}

/// The rows of a head mostly lie far apart, where the hardware loses track.
void AttentionKernel::prefetch(const View &view, ArrayRef<Int> head, Int begin,
                               Int end) const {
  if (view.strides.back() != 1)
    return;
  e.loop(begin, end, [&](Int key) {
    Pointer row =
        e.getPointer(view) + e.dot(Panel{head}.getIndex(key, 0), view.strides);
    for (int64_t i = 0; i < view.shape.back().getConstant(); i += lineFloats)
      e.prefetch(row + i);
  });
}

void AttentionKernel::emit() const {
  // Blocks are evened out, and a few heads have more blocks, to share.
  Int panels = ceilDiv(numQueries, panelWidth);
  Int blocks = max(ceilDiv(panels, schedule.getBlock()),
                   min(panels, ceilDiv(Int(8), max(product(heads), 1))));
  Int turns = ceilDiv(numKeys, schedule.getKeys());
  SmallVector<Int> tasks = heads;
  tasks.push_back(blocks);
  e.forEachTask(tasks, [&](ArrayRef<Int> task, Value) {
    ArrayRef<Int> head = task.drop_back();
    Int begin = task.back() * panels / blocks;
    Int count = (task.back() + 1) * panels / blocks - begin;
    auto forEachPanel = [&](function_ref<void(const Panel &, Int)> body) {
      e.loop(0, count,
             [&](Int slot) { body(getPanel(head, begin + slot, slot), slot); });
    };
    forEachPanel([&](const Panel &panel, Int) { emitStart(panel); });
    e.loop(0, turns, [&](Int turn) {
      Int first = turn * schedule.getKeys();
      Int keys = min(numKeys - first, schedule.getKeys());
      Int share = ceilDiv(Int(schedule.getKeys()), count);
      forEachPanel([&](const Panel &panel, Int slot) {
        Int next = first + keys + slot * share,
            end = min(next + share, numKeys);
        prefetch(keyView, head, next, end);
        Value highest = emitScores(panel, first, keys);
        prefetch(valueView, head, next, end);
        emitSums(panel, first, keys, emitWeights(panel, keys, highest));
      });
    });
    forEachPanel([&](const Panel &panel, Int) { emitResults(panel); });
  });
}

void emitAttention(Emitter &e, AttentionOp op) {
  AttentionScheduleAttr schedule = op.getScheduleAttr();
  constexpr int64_t fewestQueries = 4;
  int64_t lanes = schedule.getLanes();
  e.withWidth(op.getSizes().back(),
              {schedule.getVectors() * lanes, lanes, fewestQueries, 1},
              [&](int64_t width) {
                if (width < fewestQueries)
                  return emitQueryAttention(e, op);
                AttentionKernel(e, op, width).emit();
              });
}

} // namespace mlir::nn::cpu
