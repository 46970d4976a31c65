//===- Timing.cpp - Measures a model, and prints the figures --------------===//

#include "Driver/Timing.h"

#include "llvm/Support/Format.h"

#include <chrono>

using namespace mlir;
using namespace mlir::nn;

std::vector<double> nn::timeRepeatedly(function_ref<void()> run) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> seconds;
  Clock::time_point end = Clock::now() + std::chrono::seconds(1);
  while (seconds.size() < 5 || Clock::now() < end) {
    Clock::time_point start = Clock::now();
    run();
    seconds.push_back(
        std::chrono::duration<double>(Clock::now() - start).count());
  }
  llvm::sort(seconds);
  return seconds;
}

void nn::printTimes(raw_ostream &os, ArrayRef<double> seconds) {
  os << llvm::format("median %.3f ms, fastest %.3f ms, %zu runs\n",
                     1e3 * seconds[seconds.size() / 2], 1e3 * seconds.front(),
                     seconds.size());
}

void nn::printProfile(raw_ostream &os, ArrayRef<cpu::KernelProfile> kernels) {
  cpu::KernelProfile total{"total"};
  for (const cpu::KernelProfile &kernel : kernels) {
    total.flops += kernel.flops;
    total.seconds += kernel.seconds;
  }
  auto divide = [](double amount, double seconds) {
    return seconds > 0 ? amount / seconds : 0;
  };
  os << "       ms  GFLOP/s   share  kernel\n";
  for (const cpu::KernelProfile &kernel :
       llvm::concat<const cpu::KernelProfile>(kernels, ArrayRef(total)))
    os << llvm::format("%9.4f %8.1f %6.1f%%  ", 1e3 * kernel.seconds,
                       divide(1e-9 * kernel.flops, kernel.seconds),
                       divide(100 * kernel.seconds, total.seconds))
       << kernel.description << "\n";
}
