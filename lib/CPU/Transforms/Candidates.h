//===- Candidates.h - Other schedules that a convolution could have -------===//
//
// The ops that these functions take have no schedule yet. All but
// `applySchedule` leave them as they are.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_CANDIDATES_H
#define NN_LIB_CPU_TRANSFORMS_CANDIDATES_H

#include "CPU/IR/CPUOps.h"
#include "nn/Support/Outcome.h"

namespace mlir::nn::cpu {

/// The convolutions, matmuls and pools that have no schedule yet.
SmallVector<ConvOpInterface> findUnscheduled(ModuleOp module);

/// What `--cpu-select-schedule` would choose.
Attribute getDefaultSchedule(ConvOpInterface op, bool allowsWinograd);
/// Objects unless `op` is valid with `schedule`, and its sums of bytes are
/// exact.
Objection checkSchedule(ConvOpInterface op, Attribute schedule,
                        bool allowsWinograd);
/// Gives `op` a schedule that has passed that check.
void applySchedule(ConvOpInterface op, Attribute schedule);

/// Valid schedules that differ from `from` in one respect. The first few vary
/// each respect once, so a short search tries them all.
SmallVector<Attribute> getCandidates(ConvOpInterface op, Attribute from,
                                     bool allowsWinograd);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_CANDIDATES_H
