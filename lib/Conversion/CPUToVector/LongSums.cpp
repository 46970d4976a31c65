//===- LongSums.cpp - Keeps long sums of f32 accurate ---------------------===//

#include "Conversion/CPUToVector/LongSums.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::nn::cpu {

/// A number of terms. Beyond this limit all get the same code.
static int64_t getBound(const SymInt &count) {
  constexpr int64_t limit = 1 << 30;
  return count.isConstant() ? std::min(count.getConstant(), limit) : limit;
}

LongSums::LongSums(Emitter &e, Values &state, ArrayRef<int64_t> positions,
                   const SymInt &allTerms, int64_t run)
    : e(e), run(run) {
  int64_t terms = getBound(allTerms);
  if (terms <= run)
    return;
  constexpr int64_t maxNarrowRuns = 16;
  Type element = terms <= maxNarrowRuns * run ? e.getF32Type() : e.getF64Type();
  for (int64_t position : positions) {
    auto type = cast<VectorType>(state[position].getType());
    if (!type.getElementType().isF32())
      continue;
    int64_t lanes = type.getNumElements();
    const Sum &sum = sums.emplace_back(Sum{position, e.splat(0, lanes),
                                           e.allocateLocal(element, lanes),
                                           type.clone(element)});
    e.store(e.extend(std::exchange(state[position], sum.zero), sum.totalType),
            sum.total);
  }
}

Value LongSums::getTotal(const Sum &sum, Value partial) {
  Value total = e.load(sum.total, sum.totalType.getNumElements());
  return partial == sum.zero ? total
                             : e.add(total, e.extend(partial, sum.totalType));
}

Values LongSums::flush(Values state) {
  for (const Sum &sum : sums)
    if (state[sum.position] != sum.zero)
      e.store(getTotal(sum, std::exchange(state[sum.position], sum.zero)),
              sum.total);
  pending = 0;
  return state;
}

Values LongSums::finish(Values state) {
  for (const Sum &sum : sums) {
    Value &value = state[sum.position];
    value = getTotal(sum, value);
    if (value.getType() != sum.zero.getType())
      value = arith::TruncFOp::create(e, sum.zero.getType(), value);
  }
  return state;
}

Values LongSums::emitRun(Int begin, Int end, const Values &state,
                         Emitter::CarryingBody body) {
  llvm::SaveAndRestore inRun(isInRun, true);
  return e.loop(begin, end, state, body);
}

Values LongSums::loop(Int begin, Int end, const SymInt &trips,
                      const SymInt &termsOfTrip, const Values &state,
                      Emitter::CarryingBody body) {
  int64_t count = getBound(trips), terms = getBound(termsOfTrip);
  if (sums.empty() || isInRun)
    return e.loop(begin, end, state, body);
  Values start = pending + count * terms > run ? flush(state) : state;
  if (count * terms <= run) {
    pending += count * terms;
    return emitRun(begin, end, start, body);
  }

  // Each run starts from zeros, so the loop over them carries only the rest.
  auto withZeros = [&](Values values) {
    for (const Sum &sum : sums)
      values[sum.position] = sum.zero;
    return values;
  };
  if (terms > run)
    return withZeros(e.loop(begin, end, start, [&](Int i, const Values &old) {
      return flush(body(i, withZeros(old)));
    }));
  int64_t step = ceilDiv(count, ceilDiv(count, run / terms));
  bool isWhole = begin.isConstant() && end.isConstant() &&
                 (end.constant - begin.constant) % step == 0;
  Int runs = (max(end - begin, 0) + (step - 1)) / step;
  return withZeros(e.loop(0, runs, start, [&](Int i, const Values &old) {
    Int first = begin + i * step;
    Int last = isWhole ? first + step : min(first + step, end);
    return flush(emitRun(first, last, withZeros(old), body));
  }));
}

} // namespace mlir::nn::cpu
