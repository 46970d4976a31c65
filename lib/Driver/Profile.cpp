//===- Profile.cpp - Prints how near each kernel is to the peak -----------===//

#include "Driver/Profile.h"

#include "Driver/Probes.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::nn;
using cpu::KernelProfile;

namespace {
/// The least seconds that a kernel could take.
struct Roofline {
  double arithmetic = 0, memory = 0;
};
} // namespace

/// Constants are next read after all the model's, which take `allConstants`,
/// unless the kernel is in a loop. The rest may still be in cache.
static Roofline getRoofline(const KernelProfile &kernel, double allConstants,
                            Probes &probes) {
  Roofline least;
  if (kernel.flops > 0)
    least.arithmetic = kernel.flops * kernel.operationsPerFlop /
                       probes.getPeak(kernel.arithmetic);
  if (kernel.bytes == 0)
    return least;
  double launchBytes = kernel.bytes / kernel.launches;
  double cold = kernel.constantBytes * std::min(kernel.launches, 1.0);
  least.memory =
      cold / probes.getBandwidth(std::max(allConstants, launchBytes)) +
      (kernel.bytes - cold) / probes.getBandwidth(launchBytes);
  return least;
}

LogicalResult nn::printProfile(raw_ostream &os, const cpu::JitModel &model,
                               unsigned threads) {
  std::vector<KernelProfile> kernels = model.getProfile();
  KernelProfile total{{"total"}};
  SmallVector<cpu::Arithmetic> kinds;
  double constants = 0, mostBytes = 0;
  for (const KernelProfile &kernel : kernels) {
    total.flops += kernel.flops;
    total.seconds += kernel.seconds;
    if (kernel.launches == 0)
      continue;
    kinds.push_back(kernel.arithmetic);
    constants += kernel.constantBytes;
    mostBytes =
        std::max({mostBytes, constants, kernel.bytes / kernel.launches});
  }
  FailureOr<Probes> probes =
      Probes::create(model.getTarget(), threads, kinds, mostBytes);
  if (failed(probes))
    return failure();

  auto divide = [](double amount, double seconds) {
    return seconds > 0 ? amount / seconds : 0;
  };
  auto printRow = [&](const KernelProfile &row, double least,
                      const char *limit) {
    os << llvm::format("%9.4f %8.1f %6.1f%%", 1e3 * row.seconds,
                       divide(1e-9 * row.flops, row.seconds),
                       divide(100 * row.seconds, total.seconds));
    if (least > 0)
      os << llvm::format(" %5.0f%% %-6s", divide(100 * least, row.seconds),
                         limit);
    else
      os << "      - -     ";
    os << "  " << row.description << "\n";
  };
  os << "       ms  GFLOP/s   share   peak of      kernel\n";
  double allLeast = 0;
  for (const KernelProfile &kernel : kernels) {
    auto [arithmetic, memory] = getRoofline(kernel, constants, *probes);
    printRow(kernel, std::max(arithmetic, memory),
             arithmetic > memory ? "fma" : "memory");
    allLeast += std::max(arithmetic, memory);
  }
  printRow(total, allLeast, "both");
  probes->print(os);
  return success();
}
