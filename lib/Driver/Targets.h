//===- Targets.h - Reads a list of processors -----------------------------===//

#ifndef NN_LIB_DRIVER_TARGETS_H
#define NN_LIB_DRIVER_TARGETS_H

#include "mlir/IR/MLIRContext.h"

#include <string>
#include <vector>

namespace mlir::nn {

/// The names in a list like "avx2,avx512", with the fastest first. With
/// `runsHere`, only the one that a library would pick on this machine.
FailureOr<std::vector<std::string>> splitProcessors(StringRef list,
                                                    StringRef triple,
                                                    bool runsHere,
                                                    MLIRContext &context);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_TARGETS_H
