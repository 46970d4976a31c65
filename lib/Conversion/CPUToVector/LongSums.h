//===- LongSums.h - Keeps long sums of f32 accurate -----------------------===//
//
// One f32 accumulator loses up to 2e-8 of its value with each term, so a mean
// over a million pixels can be 1% off. A long sum is therefore cut into runs:
//
//   totals = init
//   for each run
//     sums = 0
//     for each term of the run: sums += term     the kernel's own loop
//     totals += sums
//
// The totals lie on the stack, and are f64 if there are many runs. The error is
// then below 1e-5 of the sum of the terms' magnitudes, at any length.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_LONGSUMS_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_LONGSUMS_H

#include "Conversion/CPUToVector/Emitter.h"

namespace mlir::nn::cpu {

/// A kernel threads its accumulators through `loop` instead of `Emitter::loop`,
/// and ends with `finish`. A short sum gets the same code either way, and a
/// dynamic one counts as long.
class LongSums {
public:
  /// The longest run that keeps the bound. A kernel that can afford shorter
  /// ones is more accurate.
  static constexpr int64_t maxRun = 512;

  /// Each of the values at `positions` in `state` will get `terms` terms added.
  /// Changes `state` to what the kernel should start from.
  LongSums(Emitter &e, Values &state, ArrayRef<int64_t> positions,
           const SymInt &terms, int64_t run = maxRun);

  /// A loop of at most `count` iterations, each of which adds `terms` terms.
  Values loop(Int begin, Int end, const SymInt &count, const SymInt &terms,
              const Values &state, Emitter::CarryingBody body);
  /// `state` with the whole sums.
  Values finish(Values state);

private:
  struct Sum {
    int64_t position;
    /// What a run starts from.
    Value zero;
    Pointer total;
    VectorType totalType;
  };

  /// Ends a run.
  Values flush(Values state);
  Value getTotal(const Sum &sum, Value partial);
  Values emitRun(Int begin, Int end, const Values &state,
                 Emitter::CarryingBody body);

  Emitter &e;
  SmallVector<Sum> sums;
  int64_t run;
  /// The terms since the last flush.
  int64_t pending = 0;
  /// Whether the loops that are being emitted fit into one run together.
  bool isInRun = false;
};

/// The first `count` positions.
inline SmallVector<int64_t> getPositions(int64_t count) {
  return llvm::to_vector(llvm::seq(count));
}

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_LONGSUMS_H
