//===- Memory.cpp - Whether a large allocation can work -------------------===//

#include "Support/Memory.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Process.h"

#include <algorithm>
#include <fstream>
#include <sys/resource.h>

#ifdef __linux__
#include <sys/sysinfo.h>
#endif

using namespace mlir;
using namespace mlir::nn;

/// The number that a file starts with.
static uint64_t readNumber(const char *path, uint64_t otherwise) {
  uint64_t number = 0;
  return std::ifstream(path) >> number ? number : otherwise;
}

static uint64_t getAvailableMemory() {
  uint64_t most = std::min(
      readNumber("/sys/fs/cgroup/memory.max", UINT64_MAX),
      readNumber("/sys/fs/cgroup/memory/memory.limit_in_bytes", UINT64_MAX));
#ifdef __linux__
  if (struct sysinfo machine; sysinfo(&machine) == 0)
    most = std::min<uint64_t>(most, (machine.totalram + machine.totalswap) *
                                        machine.mem_unit);
#endif
  if (rlimit limit; getrlimit(RLIMIT_DATA, &limit) == 0)
    most = std::min<uint64_t>(most, limit.rlim_cur);
  if (rlimit limit; getrlimit(RLIMIT_AS, &limit) == 0) {
    uint64_t used = readNumber("/proc/self/statm", 0) *
                    llvm::sys::Process::getPageSizeEstimate();
    most = std::min(most, std::max<uint64_t>(limit.rlim_cur, used) - used);
  }
  return most;
}

std::string nn::formatMebibytes(int64_t bytes) {
  return std::to_string(llvm::divideCeil(bytes, 1 << 20)) + " MiB";
}

Objection nn::checkMemory(int64_t bytes) {
  // Asking the system takes longer than a small allocation does.
  if (bytes < (1 << 24))
    return std::nullopt;
  uint64_t available = getAvailableMemory();
  if (uint64_t(bytes) <= available)
    return std::nullopt;
  return Refusal("needs " + formatMebibytes(bytes) +
                 " of memory, but the limit for this process leaves " +
                 formatMebibytes(available));
}
