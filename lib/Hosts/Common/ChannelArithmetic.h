//===- ChannelArithmetic.h - Recognizes the parts of a batch norm ---------===//

#ifndef NN_LIB_HOSTS_COMMON_CHANNELARITHMETIC_H
#define NN_LIB_HOSTS_COMMON_CHANNELARITHMETIC_H

#include "Fold/Engine/DialectHooks.h"

namespace mlir::nn::hosts {

/// Whether `op` belongs to a host's dialect.
bool isHostOp(Operation *op);
/// Whether `op` is a host's own op for a batch norm.
bool isHostBatchNorm(Operation *op);
/// Implements `DialectHooks::readChannelArithmetic`.
std::optional<ChannelArithmetic>
readChannelArithmetic(Operation *op, ConstantEvaluator &constants);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_CHANNELARITHMETIC_H
