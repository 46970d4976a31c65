//===- Body.h - Emits the scalar code of a region on vectors --------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_BODY_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_BODY_H

#include "CPU/IR/Body.h"
#include "Conversion/CPUToVector/Emitter.h"

namespace mlir::nn::cpu {

/// The `lanes` points from `index` on, along dimension `dim`.
struct Points {
  SmallVector<Int> index;
  int64_t dim;
  int64_t lanes;
};

/// Emits the ops of `body`, and returns what it yields. Those are vectors, as
/// are the accumulators.
Values emitBody(Emitter &e, Block &body, const Points &points,
                ArrayRef<Value> accumulators = {});

/// Returns what the only store of `body` would store.
Value emitStoredValue(Emitter &e, Block &body, const Points &points);

inline Value emitCombiner(Emitter &e, arith::AtomicRMWKind combiner, Value a,
                          Value b) {
  return arith::getReductionOp(combiner, e, e.getLoc(), a, b);
}

/// Adding this to an f32 below 2^22 rounds it, and leaves the integer in the
/// low bits.
constexpr float roundingShift = 0x1.8p23;

/// These take vectors of f32, and are accurate to a few units in the last
/// place. `emitExp` gives 0 where the true result is below 2e-38.
Value emitExp(Emitter &e, Value x);
/// The same for an `x` of at most 89.4, which saves a bound.
Value emitSmallExp(Emitter &e, Value x);
Value emitErf(Emitter &e, Value x);
Value emitTanh(Emitter &e, Value x);
/// What `op` gives for the vector `x`.
Value emitQuantize(Emitter &e, QuantizeOp op, Value x);
/// `x`, or `bound` if `x` is beyond it. A NaN in `x` stays.
Value emitAtLeast(Emitter &e, Value x, Value bound);
Value emitAtMost(Emitter &e, Value x, Value bound);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_BODY_H
