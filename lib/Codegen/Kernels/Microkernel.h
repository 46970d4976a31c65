//===- Microkernel.h - The innermost loop of convolutions and matmuls -----===//
//
// A tile of `rows` pixels by `vectors` vectors of filters stays in registers.
// Each step loads one vector of weights for each column, and broadcasts one
// input for each row.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CODEGEN_KERNELS_MICROKERNEL_H
#define NN_LIB_CODEGEN_KERNELS_MICROKERNEL_H

#include "Codegen/Kernels/Emitter.h"
#include "Codegen/Target.h"

namespace mlir::nn::cpu {

/// Cuts the filters into panels, each as wide as a tile. Vectors are placed as
/// by `getVectorStart`, and the last panel may have fewer.
struct Panels {
  int64_t getNumVectors() const { return ceilDiv(filters, lanes); }
  int64_t getCount() const { return ceilDiv(getNumVectors(), vectors); }
  /// The filters that are computed, counting overlap.
  int64_t getPaddedFilters() const { return getNumVectors() * lanes; }
  int64_t getVectors(int64_t panel) const {
    return std::min(vectors, getNumVectors() - panel * vectors);
  }
  Int getFilter(Int panel, int64_t vector) const {
    return getVectorStart(panel * vectors + vector, filters, lanes);
  }

  /// Emits `body` for each width of panel, and branches to that of `panel`.
  void dispatch(Emitter &e, Int panel,
                function_ref<void(int64_t vectors)> body) const;
  /// Rearranges `depth` rows of filters, `pitch` apart, into whole panels.
  void pack(const float *weights, int64_t depth, int64_t pitch,
            float *packed) const;

  int64_t filters, lanes, vectors;
};

struct TileChoice {
  int64_t rows;
  Panels panels;
  /// For one step of all tiles.
  double cycles;
};

/// The fastest tile for `pixels` in a row by `filters`, by a model of a core
/// that starts two FMAs and two loads a cycle.
TileChoice chooseTile(int64_t pixels, int64_t filters, const Target &target);

struct Product {
  /// The first input of each row. Rows without one are skipped.
  SmallVector<std::optional<Pointer>> inputs;
  int64_t inputStride;
  /// The first weights of each column.
  SmallVector<Pointer> weights;
  int64_t weightStride;
  int64_t steps, lanes;
  /// The weights that are needed next are fetched evenly over the steps that
  /// run
  /// until then. Otherwise the first tile of each panel would wait for memory.
  double prefetchFloatsPerStep = 0;
  /// Whether nearby steps read the same input for different rows.
  bool overlaps = false;
};

/// Adds `product` to the row-major accumulators in `state`. If it prefetches,
/// `state` ends with the address to go on from.
Values emitProduct(Emitter &e, const Product &product, const Values &state);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_KERNELS_MICROKERNEL_H
