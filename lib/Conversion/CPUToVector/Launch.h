//===- Launch.h - Runs a program without the runtime ----------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_LAUNCH_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_LAUNCH_H

#include "CPU/IR/CPUOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nn::cpu {

/// The arguments of the function that a program becomes. The first two are
/// i64, and the rest pointers.
enum class StepsArgument {
  Thread,
  Threads,
  /// One i64 for each kernel, through which threads claim its tasks.
  Claims,
  Scratch,
  Arena,
  Weights,
  /// Tables of pointers.
  Inputs,
  Outputs,
  /// One `timespec` more than there are kernels.
  Times,
  Count
};

/// A function, in no module yet, that takes the memrefs of `program`, sets up
/// its memory and calls `steps`. Adds the weights to `symbols` as a global.
func::FuncOp createLauncher(ProgramOp program, func::FuncOp steps,
                            SymbolTable &symbols);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_LAUNCH_H
