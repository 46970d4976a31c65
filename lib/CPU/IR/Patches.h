//===- Patches.h - What Winograd's and Strassen's algorithms share --------===//
//
// Both get a patch of neighbouring outputs from fewer products than its sums
// have terms. They transform the patch's inputs into points, multiply each
// point by weights of its own, and transform the products back. For many
// patches, each point is a matmul.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_IR_PATCHES_H
#define NN_LIB_CPU_IR_PATCHES_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

using Matrix = SmallVector<SmallVector<double, 8>, 8>;

/// The matmuls that stand in for one group of a convolution.
struct PointMatmuls {
  /// Their number, and the matrices of weights that are stored for them.
  int64_t points, matrices;
  int64_t channels, filters;
  /// Their rows, unless that is dynamic.
  std::optional<int64_t> patches;
  /// Of the transformed inputs and weights.
  Type pointType;
};

/// Scratch memory holds the transformed input of a block as [point, patch,
/// channel], and the products of a sweep as [patch, vector, point, lane].
/// Packed weights are [group, sweep, matrix, panel, channel, filter].
struct PatchLayout : PointMatmuls {
  /// Those of the schedule.
  int64_t rows = 0, vectors = 0, lanes = 0, block = 0, sweep = 0;
  int64_t blockPatches = 0;
  /// In the transformed input.
  int64_t patchStride = 0, pointStride = 0;
  /// The packed weights of one filter, and of one group.
  int64_t filterSize = 0, groupSize = 0;
  /// In bytes from the start of scratch memory.
  int64_t products = 0, end = 0;

protected:
  explicit PatchLayout(Attribute schedule);

  void place(const PointMatmuls &matmuls);
};

/// None unless `op` has a schedule with patches.
std::optional<PatchLayout> getPatchLayout(ConvOpInterface op);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_PATCHES_H
