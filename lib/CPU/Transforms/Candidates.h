//===- Candidates.h - Other schedules that a kernel could have ------------===//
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

/// The convolutions, matmuls, pools and attentions that have no schedule yet.
SmallVector<KernelOpInterface> findUnscheduled(ModuleOp module);

/// What `--cpu-select-schedule` would choose.
Attribute getDefaultSchedule(KernelOpInterface op, bool allowsWinograd);
/// Objects unless `op` is valid with `schedule`, and its sums of bytes are
/// exact.
Objection checkSchedule(KernelOpInterface op, Attribute schedule,
                        bool allowsWinograd);
/// Gives `op` a schedule that has passed that check.
void applySchedule(KernelOpInterface op, Attribute schedule);

/// Valid schedules that differ from `from` in one respect. The first few vary
/// each respect once, so a short search tries them all.
SmallVector<Attribute> getCandidates(KernelOpInterface op, Attribute from,
                                     bool allowsWinograd);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_CANDIDATES_H
