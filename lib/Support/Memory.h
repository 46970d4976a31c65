//===- Memory.h - Whether a large allocation can work ---------------------===//

#ifndef NN_LIB_SUPPORT_MEMORY_H
#define NN_LIB_SUPPORT_MEMORY_H

#include "nn/Support/Outcome.h"

#include <cstdint>
#include <string>

namespace mlir::nn {

/// As in "12 MiB". It rounds up.
std::string formatMebibytes(int64_t bytes);

/// Refuses `bytes` more than the machine, the container or `ulimit -v` allows.
/// The reason reads "needs 9 MiB of memory, but ...".
///
/// Asking first names the culprit, and is quick: the system would grant much
/// that it cannot back, and kill the process only when that is used.
Objection checkMemory(int64_t bytes);

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_MEMORY_H
