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

  /// Whether the weights are finite, and none of those rows and columns is
  /// mostly zeros. Otherwise a large input could hide a small one that the
  /// model keeps apart from it.
  bool isMixable() const;
  /// As [point, channel, filter].
  Tensor transform(int64_t levels) const;
  /// Those of the channels, and then of the filters.
  ArrayRef<float> getScales() const { return scales; }

private:
  /// Of the balanced rows, and then of the columns.
  struct Norms {
    std::vector<double> mean, rms;
  };
  Norms measure() const;

  Tensor weights;
  int64_t channels, filters;
  std::vector<float> scales;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_STRASSENWEIGHTS_H
