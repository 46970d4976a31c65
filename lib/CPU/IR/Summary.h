//===- Summary.h - What a program does, and the memory that it needs ------===//
//===//

#ifndef NN_LIB_CPU_IR_SUMMARY_H
#define NN_LIB_CPU_IR_SUMMARY_H

#include "CPU/IR/CPUOps.h"

#include <string>

namespace mlir::nn::cpu {

/// The sizes of a kernel's loops, as in "24x24, 48 to 32, window 3x3".
std::string describeSizes(KernelOpInterface kernel);

/// The algorithm, tile, sizes and fused ops of a scheduled kernel or a
/// fallback, as in "matmul 6x16: 50, 40 to 24; in: exp".
std::string describeStep(Operation *step);

/// About how many scalar operations a kernel takes, moves included.
int64_t estimateWork(KernelOpInterface kernel);

/// The room that a buffer takes in the arena or among the weights.
int64_t getRoom(Value buffer);
/// These count the buffers that have an offset.
int64_t getArenaBytes(ProgramOp program);
int64_t getWeightBytes(ProgramOp program);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SUMMARY_H
