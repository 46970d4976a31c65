//===- QueryAttention.cpp - Attention for one query at a time -------------===//
//
//   for each head and query               shared among the threads
//     for each turn of keys
//       scores = keys * query             each lane is one key
//       weights = exp(scores - highest)
//       sums = sums * exp(old highest - highest) + values * weights
//     the epilogue
//
// A step of a language model has too few queries to fill the vectors of
// Attention.cpp. Here they run along the keys, and along the rows of the
// values.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Schedule.h"
#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/LongSums.h"
#include "Conversion/CPUToVector/VectorMath.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <limits>
#include <numeric>

namespace mlir::nn::cpu {

namespace {
class QueryKernel {
public:
  /// There are at least `keyLanes` keys, unless that is 1.
  QueryKernel(Emitter &e, AttentionOp op, int64_t keyLanes);

  void emit() const;

private:
  /// `count` keys from `first` on, for one query of one head.
  struct Turn {
    SmallVector<Int> getIndex(Int row, Int column) const {
      SmallVector<Int> index(head);
      index.append({row, column});
      return index;
    }

    ArrayRef<Int> head;
    Int query, first, count;
  };

  /// Of the query, and a vector of keys from `first` on.
  Value emitProducts(const Turn &turn, Int first) const;
  /// These take and return scalars: the highest score so far, and the total of
  /// the turn's weights.
  Value emitScores(const Turn &turn, Value highest) const;
  Value emitWeights(const Turn &turn, Value highest) const;
  void emitSums(const Turn &turn, Value factor) const;
  void emitQuery(ArrayRef<Int> head, Int query) const;

  Emitter &e;
  Block &query, &score, &key, &value, &epilogue;
  /// The heads, and then the queries.
  SmallVector<Int> sizes;
  Int numKeys;
  QueryLayout layout;
  int64_t rowDim, depth, width, lanes, keyLanes, widthLanes;
  /// The last vector of `sums` may repeat some of the one before it.
  Pointer scores, channels, sums;
};
} // namespace

/// Whether a key's channels lie side by side, and fill whole vectors.
static bool hasKeysInRows(Block &key, int64_t depth, int64_t lanes) {
  return getPlainLoad(key)->strides.back() == 1 && depth % lanes == 0;
}

QueryKernel::QueryKernel(Emitter &e, AttentionOp op, int64_t keyLanes)
    : e(e), query(op.getQuery().front()), score(op.getScore().front()),
      key(op.getKey().front()), value(op.getValue().front()),
      epilogue(op.getEpilogueBlock()), sizes(e.getAll(op.getSizes())),
      numKeys(e.get(op.getKeys())), layout(op),
      rowDim(op.getSizes().size() - 1), depth(op.getDepth()),
      width(op.getWidth()), lanes(layout.lanes), keyLanes(keyLanes),
      widthLanes(llvm::bit_floor(uint64_t(std::min(width, lanes)))),
      scores(e.getScratch(e.getF32Type())), channels(scores + layout.query),
      sums(scores + layout.sums) {}

Value QueryKernel::emitProducts(const Turn &turn, Int first) const {
  // In rows, each key has a vector of partial sums. Otherwise each has a lane,
  // and some channels take turns to hide the latency.
  bool inRows = hasKeysInRows(key, depth, keyLanes);
  int64_t step = inRows ? keyLanes : std::gcd(depth, 8);
  Values state(step, e.splat(0, keyLanes));
  LongSums partial(e, state, getPositions(step), depth / step);
  auto addStep = [&](Int number, Values old) {
    Int channel = number * step;
    for (auto [i, sum] : llvm::enumerate(old)) {
      int64_t down = inRows ? i : 0, across = inRows ? 0 : i;
      Points points{turn.getIndex(first + down, channel + across),
                    rowDim + inRows, keyLanes};
      Value factor = e.load(channels + channel + across, inRows ? keyLanes : 0);
      sum = e.fma(emitBody(e, key, points)[0], e.broadcast(factor, keyLanes),
                  sum);
    }
    return old;
  };
  state = partial.finish(
      partial.loop(0, depth / step, depth / step, 1, state, addStep));
  if (inRows)
    state = e.transpose(state);
  for (int64_t half = step / 2; half > 0; half /= 2)
    for (int64_t i = 0; i < half; ++i)
      state[i] = e.add(state[i], state[i + half]);
  return state[0];
}

Value QueryKernel::emitScores(const Turn &turn, Value highest) const {
  auto addVector = [&](Int number, const Values &most) {
    Int start = getVectorStart(number, turn.count, keyLanes);
    Points points{turn.getIndex(turn.first + start, turn.query), rowDim,
                  keyLanes};
    Value own =
        emitBody(e, score, points, emitProducts(turn, turn.first + start))[0];
    e.store(own, scores + start);
    // A NaN is passed over here, and spoils the total instead.
    return Values{emitAtLeast(e, most[0], own)};
  };
  Value most = e.loop(0, ceilDiv(turn.count, keyLanes),
                      {e.broadcast(highest, keyLanes)}, addVector)[0];
  return vector::ReductionOp::create(e, vector::CombiningKind::MAXIMUMF, most);
}

Value QueryKernel::emitWeights(const Turn &turn, Value highest) const {
  // These fill the last vector, and get the weight 0.
  e.store(e.splat(-INFINITY, lanes), scores + turn.count);
  Value shift = e.broadcast(highest, lanes);
  auto addWeights = [&](Int start, const Values &total) {
    Value weights =
        emitSmallExp(e, e.sub(e.load(scores + start, lanes), shift));
    e.store(weights, scores + start);
    return Values{e.add(total[0], weights)};
  };
  Value total =
      e.loop(0, turn.count, {e.splat(0, lanes)}, addWeights, lanes)[0];
  return vector::ReductionOp::create(e, vector::CombiningKind::ADD, total);
}

void QueryKernel::emitSums(const Turn &turn, Value factor) const {
  auto emitTile = [&](Int first, int64_t vectors) {
    auto addKey = [&](Int row, Values state) {
      Value weight = e.broadcast(e.load(scores + row, 0), widthLanes);
      for (auto [i, sum] : llvm::enumerate(state)) {
        Int column = getVectorStart(first + int64_t(i), width, widthLanes);
        Points points{turn.getIndex(turn.first + row, column), rowDim + 1,
                      widthLanes};
        sum = e.fma(emitBody(e, value, points)[0], weight, sum);
      }
      return state;
    };
    Values own =
        e.loop(0, turn.count, Values(vectors, e.splat(0, widthLanes)), addKey);
    for (auto [i, sum] : llvm::enumerate(own)) {
      Pointer place = sums + (first + int64_t(i)) * widthLanes;
      e.store(e.fma(e.load(place, widthLanes), e.broadcast(factor, widthLanes),
                    sum),
              place);
    }
  };
  constexpr int64_t tileVectors = 8;
  int64_t all = ceilDiv(width, widthLanes), rest = all % tileVectors;
  e.loop(0, all / tileVectors,
         [&](Int tile) { emitTile(tile * tileVectors, tileVectors); });
  if (rest > 0)
    emitTile(all - rest, rest);
}

void QueryKernel::emitQuery(ArrayRef<Int> head, Int number) const {
  Turn turn{head, number};
  int64_t depthLanes = llvm::bit_floor(uint64_t(std::min(depth, lanes)));
  e.forEachVector(depth, depthLanes, 0, depth, [&](Int channel) {
    Points points{turn.getIndex(number, channel), rowDim + 1, depthLanes};
    e.store(emitBody(e, query, points)[0], channels + channel);
  });
  int64_t vectors = ceilDiv(width, widthLanes);
  e.loop(0, vectors, [&](Int vector) {
    e.store(e.splat(0, widthLanes), sums + vector * widthLanes);
  });

  auto getNumber = [&](float x) -> Value {
    return arith::ConstantOp::create(e, e.getF32FloatAttr(x));
  };
  Values state = {getNumber(std::numeric_limits<float>::lowest()),
                  arith::SelectOp::create(e, e.less(0, numKeys), getNumber(0),
                                          getNumber(1))};
  // The turns are evened out, so that each fills a vector.
  Int turns = ceilDiv(numKeys, QueryLayout::turnKeys);
  Int fewest = numKeys / max(turns, 1), longer = numKeys - fewest * turns;
  state = e.loop(0, turns, state, [&](Int i, const Values &old) {
    turn.first = i * fewest + min(i, longer);
    turn.count = fewest + e.select(e.less(i, longer), 1, 0);
    Value highest = emitScores(turn, old[0]);
    Value total = emitWeights(turn, highest);
    Value factor = vector::ExtractOp::create(
        e, emitSmallExp(e, e.broadcast(e.sub(old[0], highest), 1)), 0);
    emitSums(turn, factor);
    return Values{highest, e.add(e.mul(old[1], factor), total)};
  });

  e.loop(0, vectors, [&](Int vector) {
    Int column = getVectorStart(vector, width, widthLanes);
    emitBody(e, epilogue,
             {turn.getIndex(number, column), rowDim + 1, widthLanes},
             {e.load(sums + vector * widthLanes, widthLanes),
              e.broadcast(state[1], widthLanes)});
  });
}

void QueryKernel::emit() const {
  e.forEachTask(sizes, [&](ArrayRef<Int> task, Value) {
    emitQuery(task.drop_back(), task.back());
  });
}

void emitQueryAttention(Emitter &e, AttentionOp op) {
  // Narrower vectors are better than loads lane by lane.
  int64_t lanes = QueryLayout(op).lanes,
          common = std::gcd<int64_t>(op.getDepth(), lanes);
  if (common >= 4 && hasKeysInRows(op.getKey().front(), op.getDepth(), common))
    lanes = common;
  e.withWidth(op.getKeys(), {lanes, 1},
              [&](int64_t keyLanes) { QueryKernel(e, op, keyLanes).emit(); });
}

} // namespace mlir::nn::cpu
