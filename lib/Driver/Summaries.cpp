//===- Summaries.cpp - A model's outputs in a line or two -----------------===//

#include "Driver/Summaries.h"

#include "Driver/Npy.h"
#include "Support/Text.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

void nn::printSummary(raw_ostream &os, StringRef name, const Tensor &tensor) {
  constexpr int64_t shown = 8;
  os << escapeText(name) << ": " << describeTensorType(tensor.getType());
  int64_t count = tensor.getNumElements(), nans = 0, peak = 0;
  double low = HUGE_VAL, high = -HUGE_VAL, sum = 0;
  for (int64_t i : llvm::seq(count)) {
    double value = tensor.getDouble(i);
    nans += std::isnan(value);
    sum += value;
    low = std::fmin(low, value);
    peak = value > high ? i : peak;
    high = std::fmax(high, value);
  }
  if (count > nans)
    os << llvm::format(", min %g, mean %g, max %g at index ", low, sum / count,
                       high)
       << peak;
  if (nans)
    os << ", " << nans << " NaN";
  os << "\n  [";
  llvm::interleaveComma(llvm::seq(std::min(count, shown)), os, [&](int64_t i) {
    os << llvm::format("%g", tensor.getDouble(i));
  });
  os << (count > shown ? ", ...]\n" : "]\n");
}

void nn::printDifferences(raw_ostream &os, ArrayRef<std::string> names,
                          ArrayRef<Tensor> rounded, ArrayRef<Tensor> exact) {
  for (auto [name, actual, expected] : llvm::zip_equal(names, rounded, exact)) {
    os << escapeText(name) << ": ";
    if (actual.getType() != expected.getType()) {
      os << "in bf16 it is " << describeTensorType(actual.getType())
         << ", and in f32 " << describeTensorType(expected.getType()) << "\n";
      continue;
    }
    double error = 0, largest = 0;
    for (int64_t i : llvm::seq(expected.getNumElements())) {
      double got = actual.getDouble(i), wanted = expected.getDouble(i);
      if (std::isfinite(wanted))
        largest = std::max(largest, std::abs(wanted));
      if (got != wanted && !(std::isnan(got) && std::isnan(wanted)))
        error = std::isnan(got - wanted)
                    ? HUGE_VAL
                    : std::max(error, std::abs(got - wanted));
    }
    os << llvm::format("bf16 differs from f32 by up to %.3g, which is %.3g%% "
                       "of the largest value\n",
                       error, error == 0 ? 0 : 100 * error / largest);
  }
}
