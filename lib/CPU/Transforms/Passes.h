//===- Passes.h - Passes on and around cpu programs -----------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_PASSES_H
#define NN_LIB_CPU_TRANSFORMS_PASSES_H

#include "CPU/IR/CPUOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::nn::cpu {

#define GEN_PASS_DECL
#include "CPU/Transforms/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "CPU/Transforms/Passes.h.inc"

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_PASSES_H
