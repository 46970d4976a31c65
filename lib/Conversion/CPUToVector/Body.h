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

/// Emits a body without arguments for `points`, and for as many rows as it has
/// lanes, along the dimension before theirs. Views that are contiguous only
/// along those rows are transposed in registers.
void emitSquare(Emitter &e, Block &body, const Points &points);

/// Fetches what a region of a contraction will touch at `count` channels or
/// filters from `index` on, unless that is the same all along the last axis.
void prefetchRow(Emitter &e, Block &body, ArrayRef<Int> index, int64_t count);

/// Returns what the only store of `body` would store.
Value emitStoredValue(Emitter &e, Block &body, const Points &points);

inline Value emitCombiner(Emitter &e, arith::AtomicRMWKind combiner, Value a,
                          Value b) {
  return arith::getReductionOp(combiner, e, e.getLoc(), a, b);
}

/// Combines all lanes of `vector`, whose number is a power of 2, into one.
Value combineLanes(Emitter &e, arith::AtomicRMWKind combiner, Value vector);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_BODY_H
