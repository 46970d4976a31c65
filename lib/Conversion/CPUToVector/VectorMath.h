//===- VectorMath.h - Functions of f32 vectors, without calls -------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_VECTORMATH_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_VECTORMATH_H

#include "Conversion/CPUToVector/Emitter.h"

namespace mlir::nn::cpu {

/// Adding this to an f32 below 2^22 rounds it, and leaves the integer in the
/// low bits.
constexpr float roundingShift = 0x1.8p23;

/// What `op` gives for vectors of f32, to a few units in the last place. Null
/// if there is no code for it here.
Value emitFunction(Emitter &e, Operation &op, ArrayRef<Value> operands);
/// For an `x` of at most 89.4. It gives 0 where the true result is below 2e-38.
Value emitSmallExp(Emitter &e, Value x);
/// `1 / (1 + exp(sign * x))`, for a `sign` of 1 or -1. It gives 0 where the
/// true result is below 1e-37.
Value emitLogistic(Emitter &e, Value x, double sign);
Value emitQuantize(Emitter &e, QuantizeOp op, Value x);
/// `x`, or `bound` if `x` is beyond it. A NaN in `x` stays.
Value emitAtLeast(Emitter &e, Value x, Value bound);
Value emitAtMost(Emitter &e, Value x, Value bound);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_VECTORMATH_H
