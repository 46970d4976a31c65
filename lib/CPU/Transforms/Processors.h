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
/// check at run time covers all of it. The extensions are those of the
/// processor, and those that follow its name, as in "avx512+vnni+bf16".
FailureOr<TargetAttr> getTarget(StringRef cpu, StringRef triple,
                                MLIRContext *context);

/// 1 to 4 on x86, and 0 elsewhere.
int getX86Level(TargetAttr target);

/// The same with only the extensions that the kernels of `module` run on.
TargetAttr keepUsedExtensions(TargetAttr target, ModuleOp module);
bool multipliesBF16(TargetAttr target);
/// As in "x86-64-v4+vnni".
std::string describeInstructions(TargetAttr target);
/// Whether this processor has the x86 level and the extensions of `target`.
bool runsOnHost(TargetAttr target);

bool isHostArchitecture(StringRef triple);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_PROCESSORS_H
