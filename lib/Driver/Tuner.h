//===- Tuner.h - Finds faster schedules by timing them --------------------===//

#ifndef NN_LIB_DRIVER_TUNER_H
#define NN_LIB_DRIVER_TUNER_H

#include "Driver/Compiler.h"

namespace mlir::nn {

struct TuningJob {
  /// Its entries for other kernels and targets stay.
  std::string path;
  /// One round is tried even if it takes longer.
  unsigned seconds;
  /// 0 uses all cores.
  unsigned threads;
};

/// Leaves `module` as it is. Prints the schedules that beat the defaults.
LogicalResult tuneModel(ModuleOp module, CodegenOptions options,
                        const TuningJob &job, raw_ostream &report);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_TUNER_H
