//===- StandIn.h - Dialects that only carry StableHLO's generic form ------===//

#ifndef NN_LIB_HOSTS_STABLEHLO_STANDIN_H
#define NN_LIB_HOSTS_STABLEHLO_STANDIN_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::nn::hosts {

/// Adds a stand-in for StableHLO and for each of its companions that `registry`
/// lacks.
void registerStandIns(DialectRegistry &registry);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_STABLEHLO_STANDIN_H
