//===- Program.h - The functions that run a program's kernels -------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_PROGRAM_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_PROGRAM_H

#include "CPU/IR/CPUOps.h"
#include "Conversion/CPUToVector/UniqueFunctions.h"

namespace mlir::nn::cpu {

/// What the programs of a module share.
struct ModuleLowering {
  explicit ModuleLowering(ModuleOp module) : symbols(module) {}

  SymbolTable symbols;
  UniqueFunctions kernels{symbols, "nn.kernel"};
  bool hasRuntime = false, profile = false;
  /// How many there have been. The steps are the rows of the profile.
  int64_t numPhases = 0, numSteps = 0;
};

/// Replaces `program` by a function of its name. That takes the runtime's
/// context, the weights, an i64 for each symbol and a pointer for each buffer.
void lowerProgram(ProgramOp program, ModuleLowering &module);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_PROGRAM_H
