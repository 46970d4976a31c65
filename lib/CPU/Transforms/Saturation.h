//===- Saturation.h - Keeps narrow sums of bytes exact --------------------===//
//
// The weights are known, and the inputs are at most 255. So a sum fits into 16
// bits if its positive weights add up to at most 128, and its negative ones to
// at least -128. What a weight has beyond that goes into a further step.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_SATURATION_H
#define NN_LIB_CPU_TRANSFORMS_SATURATION_H

#include "CPU/IR/Schedule.h"
#include "CPU/IR/Winograd.h"

namespace mlir::nn::cpu {

/// Weights as two parts, whose products add up to theirs.
struct SplitWeights {
  /// `weights` are those of `op`, in the order of its view.
  SplitWeights(ConvOpInterface op, const Tensor &weights, int64_t lanes,
               int64_t span);

  /// Like `weights`, but no `span` steps of them can saturate.
  Tensor narrow;
  /// The rest, as `getRemainderBytes` describes it, if the packed weights
  /// before it take `offset` bytes.
  std::vector<char> getRemainders(int64_t offset) const;
  int64_t countRemainders() const { return channels.size(); }

private:
  /// For each vector and tap its first step, and then the end.
  std::vector<int64_t> starts;
  std::vector<int32_t> channels;
  std::vector<int8_t> steps;
};

/// Whether the bits that `patch` loses are unused in every sum of `op`.
bool hasRoomForPatch(ConvOpInterface op, const Patch &patch);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_SATURATION_H
