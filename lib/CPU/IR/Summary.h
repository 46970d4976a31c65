//===- Summary.h - What a program does, and the memory that it needs ------===//

#ifndef NN_LIB_CPU_IR_SUMMARY_H
#define NN_LIB_CPU_IR_SUMMARY_H

#include "CPU/IR/DotProducts.h"

#include <string>

namespace mlir::nn::cpu {

/// The sizes of a kernel's loops, as in "24x24, 48 to 32, window 3x3".
std::string describeSizes(KernelOpInterface kernel);

/// The algorithm, tile, sizes and fused ops of a scheduled kernel, as in
/// "matmul 6x16: 50, 40 to 24; in: exp".
std::string describeKernel(KernelOpInterface kernel);

/// The operands and the instruction that a kernel's speed depends on.
struct Arithmetic {
  DotProduct dot;
  bool isInteger = false;
  /// The steps whose products are added in 16 bits first, or 0.
  int64_t span = 0;
};

/// A line of a plan or a profile.
struct StepSummary {
  std::string description;
  /// Null for plain loops.
  LocationAttr loc = nullptr;
  Arithmetic arithmetic = {};
  /// The multiply-adds, or other instructions on one element, that it takes for
  /// each of the kernel's `getFlops`.
  double operationsPerFlop = 1;
  /// How many of `countMovedBytes` are constants, if that is static.
  int64_t constantBytes = 0;
};
/// One for the plain loops before `program`, if it has any, and one for each
/// kernel.
std::vector<StepSummary> summarizeSteps(ProgramOp program);

/// The bytes that a kernel reads and writes, if it touches each just once.
SymInt countMovedBytes(KernelOpInterface kernel);

/// About how many scalar operations a kernel takes, moves included.
SymInt estimateWork(KernelOpInterface kernel);
SymInt estimateWork(ArrayRef<Operation *> kernels);
/// Below this, a barrier costs more than a second thread saves.
constexpr int64_t minSharedWork = 16384;

/// The room that a static buffer takes in the arena or among the weights.
int64_t getRoom(Value buffer);
/// These count the buffers that have an offset.
int64_t getArenaBytes(ProgramOp program);
int64_t getWeightBytes(ProgramOp program);

/// What the programs of a module need, which run one at a time.
struct MemoryNeeds {
  explicit MemoryNeeds(ModuleOp module);

  /// The static part of the arena, and the scratch memory of each thread.
  int64_t arena = 0, scratch = 0, weights = 0;
  /// The whole arena in a typical call.
  int64_t typicalArena = 0;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SUMMARY_H
