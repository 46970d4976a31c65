//===- Exhaustion.h - Ends a tool cleanly when a resource runs out --------===//

#ifndef NN_LIB_DRIVER_EXHAUSTION_H
#define NN_LIB_DRIVER_EXHAUSTION_H

#include <string>

namespace mlir::nn {

/// Makes an error with exit code 1 of running out of memory or stack, and of a
/// limit on file sizes or a closed pipe. Messages start with `subject`, which
/// must outlive the work. Call this from the main thread, after `InitLLVM`.
void handleExhaustion(const std::string &subject);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_EXHAUSTION_H
