//===- Evaluate.h - Emits formulas on vectors -----------------------------===//

#ifndef NN_LIB_CODEGEN_KERNELS_EVALUATE_H
#define NN_LIB_CODEGEN_KERNELS_EVALUATE_H

#include "Codegen/Kernels/Emitter.h"
#include "Codegen/Plan/Formula.h"

namespace mlir::nn::cpu {

/// The `lanes` points from `index` on, along dimension `dim`.
struct Points {
  SmallVector<Int> index;
  int64_t dim;
  int64_t lanes;
};

/// Emits the terms and stores of `formula`, and returns its results. They are
/// vectors, as are the accumulators.
Values evaluate(Emitter &e, const Formula &formula, const Points &points,
                ArrayRef<Value> accumulators = {});

/// Emits the elementwise op `name`, whose result has its operands' type.
Value emitOp(Emitter &e, StringRef name, ArrayRef<Value> operands);

/// Whether `formula` is too long to repeat for each register of a tile.
bool isLong(const Formula &formula);

/// These take vectors of f32, and are accurate to a few units in the last
/// place. `emitExp` gives 0 where the true result is below 2e-38.
Value emitExp(Emitter &e, Value x);
Value emitErf(Emitter &e, Value x);
/// `x`, or `bound` if `x` is beyond it. A NaN in `x` stays.
Value emitAtLeast(Emitter &e, Value x, Value bound);
Value emitAtMost(Emitter &e, Value x, Value bound);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_KERNELS_EVALUATE_H
