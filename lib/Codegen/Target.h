//===- Target.h - The processor that code is generated for ----------------===//

#ifndef NN_LIB_CODEGEN_TARGET_H
#define NN_LIB_CODEGEN_TARGET_H

#include "Codegen/Compiler.h"
#include "mlir/IR/Location.h"
#include "llvm/TargetParser/Triple.h"

#include <string>

namespace mlir::nn::cpu {

struct Target {
  static FailureOr<Target> get(const CodegenOptions &options, Location loc);

  bool isHostArchitecture() const;

  llvm::Triple triple;
  /// The instruction set, as an LLVM processor name. On x86 it is one of the
  /// psABI's levels, so that a short check at run time covers all of it.
  std::string cpu;
  /// The processor that instructions are scheduled for.
  std::string tuneCpu;
  /// 1 to 4 on x86, and 0 elsewhere.
  int x86Level = 0;
  /// The f32 elements in a vector register, and the number of those registers.
  int64_t lanes = 4, registers = 16;
  /// The data caches of one core.
  int64_t l1Bytes = 32 << 10, l2Bytes = 512 << 10;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_TARGET_H
