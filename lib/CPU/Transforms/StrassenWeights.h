//===- StrassenWeights.h - Scales and combines the weights of a matmul ----===//

#ifndef NN_LIB_CPU_TRANSFORMS_STRASSENWEIGHTS_H
#define NN_LIB_CPU_TRANSFORMS_STRASSENWEIGHTS_H

#include "CPU/IR/Strassen.h"

namespace mlir::nn::cpu {

/// The weights of a matmul as `channel scale * balanced * filter scale`, where
/// all rows and columns of `balanced` have a similar norm, or are zero.
class BalancedWeights {
public:
  explicit BalancedWeights(ConvOpInterface op);

  /// Whether the weights are finite, and each filter reads nearly all channels
  /// that any does. Otherwise a large input could hide a small one that the
  /// model keeps apart from it.
  bool isMixable() const;
  /// As [point, channel, filter].
  Tensor transform(int64_t levels) const;
  /// Those of the channels, and then of the filters.
  ArrayRef<float> getScales() const { return scales; }

private:
  /// For each row, and then each column. `function` takes the size of a
  /// balanced weight, and the factor that gave it.
  template <typename Function>
  std::vector<double> average(Function function) const;

  Tensor weights;
  int64_t channels, filters;
  std::vector<float> scales;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_STRASSENWEIGHTS_H
