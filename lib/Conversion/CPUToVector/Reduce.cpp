//===- Reduce.cpp - The loops of a reduction ------------------------------===//

#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/LongSums.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nn::cpu {

/// A reduction has time for short runs, since each term is a load.
constexpr int64_t reductionRun = 128;

/// Loops over `extents`, with the indices so far in `index`. `body` adds
/// `terms` terms to `sums`.
static Values
emitReducedLoops(Emitter &e, LongSums &sums, ArrayRef<SymInt> extents,
                 const SymInt &terms, SmallVector<Int> index,
                 const Values &init,
                 function_ref<Values(ArrayRef<Int>, const Values &)> body) {
  if (extents.empty())
    return body(index, init);
  index.emplace_back();
  ArrayRef<SymInt> inner = extents.drop_front();
  return sums.loop(
      0, e.get(extents.front()), extents.front(), product(inner) * terms, init,
      [&](Int i, const Values &carried) {
        index.back() = i;
        return emitReducedLoops(e, sums, inner, terms, index, carried, body);
      });
}

/// Whether all that the body does with `accumulator` is to add a term to it.
static bool isSum(BlockArgument accumulator) {
  if (!accumulator.hasOneUse())
    return false;
  OpOperand &use = *accumulator.use_begin();
  Operation *op = use.getOwner();
  Operation *yield = accumulator.getOwner()->getTerminator();
  bool adds = isa<arith::AddFOp>(op) ||
              (isa<arith::SubFOp>(op) && use.getOperandNumber() == 0) ||
              (isa<math::FmaOp>(op) && use.getOperandNumber() == 2);
  return adds && op->hasOneUse() &&
         yield->getOperand(accumulator.getArgNumber()) == op->getResult(0);
}

/// Keeps `unroll` vectors of results in registers while the reduced loops run.
static void emitVertical(Emitter &e, ReduceOp op, int64_t dim, int64_t lanes,
                         int64_t unroll) {
  Block &init = op.getInit().front(), &update = op.getUpdate().front();
  int64_t results = update.getNumArguments();
  SmallVector<Int> tasks = e.getAll(op.getSizes());
  Int length = tasks[dim];
  tasks[dim] = ceilDiv(length, unroll * lanes);
  e.forEachTask(tasks, [&](ArrayRef<Int> task, Value) {
    Int start = getVectorStart(task[dim], length, unroll * lanes);
    auto getPoints = [&](ArrayRef<Int> index, int64_t vector) {
      Points points{SmallVector<Int>(index), dim, lanes};
      points.index[dim] = start + vector * lanes;
      return points;
    };
    auto emitAll = [&](Block &body, ArrayRef<Int> index, ArrayRef<Value> old) {
      Values updated;
      for (int64_t vector = 0; vector < unroll; ++vector)
        updated.append(
            emitBody(e, body, getPoints(index, vector),
                     old.empty() ? old : old.slice(vector * results, results)));
      return updated;
    };
    Values state = emitAll(init, task, {});
    auto positions =
        llvm::filter_to_vector(getPositions(state.size()), [&](int64_t i) {
          return isSum(update.getArgument(i % results));
        });
    LongSums sums(e, state, positions, product(op.getReduced()), reductionRun);
    state =
        emitReducedLoops(e, sums, op.getReduced(), 1, SmallVector<Int>(task),
                         state, [&](ArrayRef<Int> index, const Values &old) {
                           return emitAll(update, index, old);
                         });
    emitAll(op.getEpilogueBlock(), task, sums.finish(state));
  });
}

static void emitVertical(Emitter &e, ReduceOp op, int64_t dim, int64_t lanes) {
  Block &update = op.getUpdate().front();
  const SymInt &length = op.getSizes()[dim];
  int64_t most = isLong(update) ? 2 : ceilDiv(8, update.getNumArguments());
  if (!length.isConstant())
    return e.withWidth(length, {std::min<int64_t>(most, 4) * lanes, lanes, 1},
                       [&](int64_t width) {
                         emitVertical(e, op, dim, std::min(width, lanes),
                                      ceilDiv(width, lanes));
                       });
  // Several tasks, so that threads can share them, and all of one size.
  int64_t vectors = length.getConstant() / lanes;
  emitVertical(e, op, dim, lanes,
               ceilDiv(vectors, roundUp(ceilDiv(vectors, most), 2)));
}

/// Runs vectors along the last reduced loop, and combines their lanes at the
/// end.
static void emitHorizontal(Emitter &e, ReduceOp op, int64_t lanes) {
  Block &init = op.getInit().front(), &update = op.getUpdate().front();
  arith::AtomicRMWKind combiner = matchReduction(update)->combiner;
  Type type = update.getArgument(0).getType();
  const SymInt &size = op.getReduced().back();
  int64_t last = op.getSizes().size() + op.getReduced().size() - 1;
  Int length = e.get(size), inVectors = length / lanes * lanes;
  int64_t unroll =
      size.isConstant() ? std::min<int64_t>(length.constant / lanes, 4) : 4;
  int64_t step = unroll * lanes;
  Int trips = length / step;
  ArrayRef<SymInt> rows = op.getReduced().drop_back();
  SymInt rowTerms =
      size.isConstant() ? ceilDiv(length.constant, step) + 1 : size;
  e.forEachTask(e.getAll(op.getSizes()), [&](ArrayRef<Int> task, Value) {
    Points single{SmallVector<Int>(task), 0, 1};
    Value identity = arith::ConstantOp::create(e, getIdentity(combiner, type));
    // `unroll` vectors, and then one lane for rows that fill none.
    Values state(unroll, e.broadcast(identity, lanes));
    state.push_back(emitBody(e, init, single)[0]);
    bool adds = combiner == arith::AtomicRMWKind::addf;
    LongSums sums(e, state, getPositions(adds ? state.size() : 0),
                  product(rows) * rowTerms, reductionRun);
    auto reduceRow = [&](ArrayRef<Int> row, const Values &start) {
      auto accumulate = [&](Values values, Int first, int64_t count,
                            bool tail) {
        e.interleave(count, [&](int64_t i) {
          Points points{SmallVector<Int>(row), last, tail ? 1 : lanes};
          points.index.push_back(first + i * lanes);
          Value &sum = tail ? values.back() : values[i];
          sum = emitBody(e, update, points, sum)[0];
        });
        return values;
      };
      Values values =
          sums.loop(0, trips, size.isConstant() ? trips.constant : size, 1,
                    start, [&](Int i, auto &old) {
                      return accumulate(old, i * step, unroll, false);
                    });
      if (size.isConstant())
        values = accumulate(values, trips * step,
                            length.constant % step / lanes, false);
      else
        values = e.loop(trips * unroll, length / lanes, values,
                        [&](Int i, auto &old) {
                          return accumulate(old, i * lanes, 1, false);
                        });
      // The last vector overlaps the one before it, and leaves those lanes out.
      Int rest = length - inVectors;
      Int overlaps =
          size.isConstant()
              ? Int(rest.constant > 0)
              : e.select(e.both(e.less(0, rest), e.less(lanes, length)), 1, 0);
      values = e.loop(0, overlaps, values, [&](Int, Values old) {
        Value all = accumulate(old, length - lanes, 1, false)[0];
        Value isRepeated = vector::CreateMaskOp::create(
            e, VectorType::get(lanes, e.getI1Type()),
            ValueRange(arith::IndexCastOp::create(
                e, e.getIndexType(), e.materialize(lanes - rest))));
        old[0] = arith::SelectOp::create(e, isRepeated, old[0], all);
        return old;
      });
      if (size.isConstant())
        return values;
      return e.loop(
          0, e.select(e.less(length, lanes), length, 0), values,
          [&](Int i, auto &old) { return accumulate(old, i, 1, true); });
    };
    state = sums.finish(emitReducedLoops(e, sums, rows, rowTerms, single.index,
                                         state, reduceRow));
    Value rest = state.pop_back_val(), sum = state.pop_back_val();
    for (Value other : state)
      sum = emitCombiner(e, combiner, sum, other);
    sum = combineLanes(e, combiner, sum);
    emitBody(e, op.getEpilogueBlock(), single,
             emitCombiner(e, combiner, sum, rest));
  });
}

void emitReduce(Emitter &e, ReduceOp op) {
  ReduceScheduleAttr schedule = op.getScheduleAttr();
  if (schedule.getDim() < int64_t(op.getSizes().size()))
    emitVertical(e, op, schedule.getDim(), schedule.getLanes());
  else
    emitHorizontal(e, op, schedule.getLanes());
}

} // namespace mlir::nn::cpu
