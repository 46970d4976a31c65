//===- SelectSchedule.h - The default schedule of a convolution -----------===//

#ifndef NN_LIB_CPU_TRANSFORMS_SELECTSCHEDULE_H
#define NN_LIB_CPU_TRANSFORMS_SELECTSCHEDULE_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// Returns the schedule that the cost model prefers, and rewrites the loops of
/// `op` for it.
Attribute scheduleConv(ConvOpInterface op, ProgramOp program,
                       bool allowsWinograd);
/// Merges the loops of `op` and moves its bias, as the algorithm of `schedule`
/// wants them. Null stands for a direct one.
void prepareLoops(ConvOpInterface op, Attribute schedule);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_SELECTSCHEDULE_H
