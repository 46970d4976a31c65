//===- BatchNorm.h - A batch norm of any dialect, as an affine ------------===//

#ifndef NN_LIB_INTERFACES_BATCHNORM_H
#define NN_LIB_INTERFACES_BATCHNORM_H

#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/Forms.h"

namespace mlir::nn {

/// An op that computes gamma * (x - mean) / sqrt(variance + epsilon) + beta
/// along `axis` of its first operand.
struct BatchNorm {
  Operation *op;
  int64_t axis;
  /// Gamma and beta may be null.
  Value mean, variance, gamma, beta;
  double epsilon;
  /// What the mean and the variance are multiplied by first.
  double statisticsFactor = 1;

  struct Parameters {
    std::vector<double> mean, variance, gamma, beta;
  };

  Outcome<AffineForm> describe(ConstantEvaluator &constants) const;
  /// The parameters with which the op applies `affine`, if `statisticsFactor`
  /// becomes 1.
  Parameters solve(const AffineForm &form, const ChannelAffine &affine) const;
};

} // namespace mlir::nn

#endif // NN_LIB_INTERFACES_BATCHNORM_H
