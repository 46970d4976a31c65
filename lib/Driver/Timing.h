//===- Timing.h - Measures a model, and prints the figures ----------------===//

#ifndef NN_LIB_DRIVER_TIMING_H
#define NN_LIB_DRIVER_TIMING_H

#include "mlir/Support/LLVM.h"

#include <vector>

namespace mlir::nn {

/// The seconds that `run` takes.
double timeOnce(function_ref<void()> run);

/// Calls `run` for a second, and five times at least. Returns the seconds that
/// each call took, in ascending order.
std::vector<double> timeRepeatedly(function_ref<void()> run);

void printTimes(raw_ostream &os, ArrayRef<double> seconds);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_TIMING_H
