//===- Tuning.h - The file in which tuned schedules are kept --------------===//
//
//   nn-mlir tuning 1
//   x86-64-v3 znver3 | contraction 7x7, 512 to 2048; ... | #cpu.direct<...>
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_TUNING_H
#define NN_LIB_CPU_TRANSFORMS_TUNING_H

#include "CPU/IR/CPUOps.h"

#include <map>
#include <string>

namespace mlir::nn::cpu {

/// The target and the kernel, as the first two fields of an entry. Dynamic
/// sizes count by their typical values. `op` has no schedule yet.
std::string getTuningKey(KernelOpInterface op, bool allowsWinograd);
/// How each key for `target` starts.
std::string getTuningPrefix(TargetAttr target);

/// Null unless `text` is the schedule of a kernel that can be tuned.
Attribute parseSchedule(StringRef text, MLIRContext *context);

struct TunedSchedule {
  Attribute schedule;
  /// Its line in the file, if it was read from one.
  LocationAttr loc = nullptr;
};
using Tuning = std::map<std::string, TunedSchedule>;

/// Fails with an error that names the file, unless all of it is well formed.
FailureOr<Tuning> readTuning(StringRef path, MLIRContext &context);
void printTuning(raw_ostream &os, const Tuning &tuning);
void printTuningEntry(raw_ostream &os, StringRef key, Attribute schedule);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_TUNING_H
