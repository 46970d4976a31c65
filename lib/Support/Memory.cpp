//===- Memory.cpp - Whether a large allocation can work -------------------===//

#include "Support/Memory.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Memory.h"

#ifdef __linux__
#include <sys/sysinfo.h>
#endif

using namespace mlir;
using namespace mlir::nn;

std::string nn::formatMebibytes(int64_t bytes) {
  return std::to_string(llvm::divideCeil(bytes, 1 << 20)) + " MiB";
}

Objection nn::checkMemory(int64_t bytes) {
  // Asking the system takes longer than a small allocation does.
  if (bytes < (1 << 24))
    return std::nullopt;
  Refusal refusal("needs " + formatMebibytes(bytes) +
                  " of memory, more than this process can have");
#ifdef __linux__
  // With vm.overcommit_memory=1, as under Kubernetes, any mapping is granted.
  if (struct sysinfo machine;
      sysinfo(&machine) == 0 &&
      uint64_t(bytes) / machine.mem_unit > machine.totalram + machine.totalswap)
    return refusal;
#endif
  using llvm::sys::Memory;
  std::error_code error;
  llvm::sys::OwningMemoryBlock trial(Memory::allocateMappedMemory(
      bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
  return error ? Objection(refusal) : std::nullopt;
}
