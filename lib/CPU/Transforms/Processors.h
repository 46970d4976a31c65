//===- Processors.h - From the name of a processor to a #cpu.target -------===//

#ifndef NN_LIB_CPU_TRANSFORMS_PROCESSORS_H
#define NN_LIB_CPU_TRANSFORMS_PROCESSORS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// `cpu` is an LLVM processor name, or "avx512", "avx2" or "neon". If it is
/// empty it is the host's, or the baseline of another architecture's `triple`.
/// An empty `triple` is the host's. Emits an error for an unknown name.
///
/// On x86 the instruction set is one of the psABI's levels, so that a short
/// check at run time covers all of it.
FailureOr<TargetAttr> getTarget(StringRef cpu, StringRef triple,
                                MLIRContext *context);

/// 1 to 4 on x86, and 0 elsewhere.
int getX86Level(TargetAttr target);

bool isHostArchitecture(StringRef triple);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_PROCESSORS_H
