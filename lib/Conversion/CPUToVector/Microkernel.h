//===- Microkernel.h - The innermost loop of convolutions and matmuls -----===//
//
// A tile of `rows` pixels by `vectors` vectors of filters stays in registers.
// Each step loads one vector of weights for each column, and broadcasts one
// input for each row.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_MICROKERNEL_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_MICROKERNEL_H

#include "CPU/IR/Schedule.h"
#include "Conversion/CPUToVector/LongSums.h"

namespace mlir::nn::cpu {

/// `Panels::getFilter`, for a panel that is known only at run time.
inline Int getFilter(const Panels &panels, Int panel, int64_t vector) {
  return getVectorStart(panel * panels.vectors + vector, panels.filters,
                        panels.lanes);
}

/// Emits `body` for each width of panel, and branches to that of `panel`.
void dispatchPanel(Emitter &e, const Panels &panels, Int panel,
                   function_ref<void(int64_t vectors)> body);

struct Product {
  /// The first input of each row. Rows without one are skipped.
  SmallVector<std::optional<Pointer>> inputs;
  int64_t inputStride;
  /// The first weights of each column.
  SmallVector<Pointer> weights;
  int64_t weightStride;
  int64_t steps, lanes;
  /// The weights that are needed next are fetched evenly over the steps that
  /// run until then. Otherwise the first tile of each panel would wait for
  /// memory.
  double prefetchPerStep = 0;
  /// Whether nearby steps read the same input for different rows.
  bool overlaps = false;
};

/// Adds `product` to the row-major accumulators in `state`. If it prefetches,
/// `state` ends with the address to go on from.
Values emitProduct(Emitter &e, LongSums &sums, const Product &product,
                   const Values &state);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_MICROKERNEL_H
