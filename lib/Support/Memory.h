//===- Memory.h - Whether a large allocation can work ---------------------===//

#ifndef NN_LIB_SUPPORT_MEMORY_H
#define NN_LIB_SUPPORT_MEMORY_H

#include "nn/Support/Outcome.h"

#include <cstdint>
#include <string>

namespace mlir::nn {

/// As in "12 MiB". It rounds up.
std::string formatMebibytes(int64_t bytes);

/// Refuses `bytes` more than the machine or `ulimit` allows, without touching
/// any. The reason reads "needs 90 MiB of memory, more than ...". Asking first
/// lets the error name the tensor.
Objection checkMemory(int64_t bytes);

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_MEMORY_H
