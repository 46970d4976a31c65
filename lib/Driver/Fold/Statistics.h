//===- Statistics.h - Values like those that the batch norms have seen ----===//
//
// A fold may be accurate for values near 0, and far off for those that a model
// really gets: raw pixels, or a dead channel that is always 5.3. The mean and
// the variance in a batch norm tell which those are.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_FOLD_STATISTICS_H
#define NN_LIB_DRIVER_FOLD_STATISTICS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Support/Tensor.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::onnxio {

/// What a batch norm expects of each channel of its input.
struct ChannelStatistics {
  std::vector<double> means, variances;
  int64_t axis;
};

using Probes = llvm::StringMap<ChannelStatistics>;

/// The inputs of batch norms that `folded` has too, by name. Both models may go
/// on from any value of such a tensor.
Probes findProbes(func::FuncOp source, func::FuncOp folded);

/// A tensor like `found`, but with these statistics. If `found` has no negative
/// value it may come from a ReLU, so the sample has none either.
Tensor sampleLike(const Tensor &found, const ChannelStatistics &statistics,
                  StringRef key);

/// Scales and shifts `seeded`, a sample for `value`, so that the first batch
/// norm behind linear layers gets about what it expects.
Tensor fitToFirstNorm(Value value, const Tensor &seeded);

/// `tensor * scale + shift`.
Tensor rescale(const Tensor &tensor, double scale, double shift);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_STATISTICS_H
