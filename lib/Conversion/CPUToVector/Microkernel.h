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
#include "Conversion/CPUToVector/DotStep.h"
#include "Conversion/CPUToVector/LongSums.h"

namespace mlir::nn::cpu {

/// The panels of a kernel, whose number of filters may be dynamic. Then all
/// panels are whole, and the last repeats some filters.
class PanelLoop {
public:
  PanelLoop(Int filters, int64_t lanes, int64_t vectors)
      : lanes(lanes), vectors(vectors), filters(filters) {}

  Int getNumVectors() const { return ceilDiv(filters, lanes); }
  Int getCount() const { return ceilDiv(filters, lanes * vectors); }
  /// The first filter of a vector.
  Int getFilter(Int panel, Int vector) const {
    return getVectorStart(panel * vectors + vector, filters, lanes);
  }
  /// Emits `body` for each width of panel, and branches to that of `panel`.
  void dispatch(Emitter &e, Int panel,
                function_ref<void(int64_t vectors)> body) const;

  int64_t lanes, vectors;

private:
  Int filters;
};

/// The weights that are needed next are fetched evenly over the steps that run
/// until then. Otherwise the first tile of each panel would wait for memory.
struct Prefetch {
  /// For `steps` steps of `width` weights, which `tiles` tiles use in turn.
  Prefetch(int64_t width, int64_t steps, Int tiles);

  /// Where the `tile`th of those begins to fetch what follows `weights`.
  Value getStart(Emitter &e, const Pointer &weights, Int tile) const {
    return e.materialize(weights + size + tile * share);
  }

  /// All the weights, and the part that a tile fetches.
  int64_t size;
  Int share;
  /// The elements to fetch in each step.
  double perStep;
  /// How far each step goes on, if the number of tiles is dynamic.
  std::optional<Int> advance;
};

/// The further steps of a tap, which `getRemainderBytes` describes.
struct Remainders {
  /// The start of all weights, and the first column's entry in the table.
  Pointer weights, entry;
  /// The entries of a column.
  int64_t taps;
};

struct Product {
  /// Moves on by `taps` taps of `tapChannels` weights each.
  void skipTaps(Emitter &e, Int taps, const SymInt &tapChannels);

  /// The first input of each row. Rows without one are skipped.
  SmallVector<std::optional<Pointer>> inputs;
  SymInt inputStride;
  /// The first weights of each column.
  SmallVector<Pointer> weights;
  /// The stride is that from one channel to the next.
  SymInt weightStride, channels;
  DotStep step;
  std::optional<Prefetch> prefetch;
  /// Whether nearby steps read the same input for different rows.
  bool overlaps = false;
  std::optional<Remainders> remainders;
  /// Stands in for `channels`, if their number is no size of the program.
  std::optional<Int> count;
};

/// Adds `product` to the row-major accumulators in `start`. If it prefetches,
/// `start` ends with the address to go on from.
Values emitProduct(Emitter &e, LongSums &sums, const Product &product,
                   const Values &start);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_MICROKERNEL_H
