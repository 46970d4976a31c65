//===- Timing.cpp - Measures a model, and prints the figures --------------===//

#include "Driver/Timing.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>

using namespace mlir;
using namespace mlir::nn;

double nn::timeOnce(function_ref<void()> run) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  run();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::vector<double> nn::timeRepeatedly(function_ref<void()> run) {
  std::vector<double> seconds;
  for (double total = 0; seconds.size() < 5 || total < 1;)
    total += seconds.emplace_back(timeOnce(run));
  llvm::sort(seconds);
  return seconds;
}

void nn::printTimes(raw_ostream &os, ArrayRef<double> seconds) {
  os << llvm::format("median %.3f ms, fastest %.3f ms, %zu runs\n",
                     1e3 * seconds[seconds.size() / 2], 1e3 * seconds.front(),
                     seconds.size());
}
