//===- Passes.h - From linalg to the cpu dialect --------------------------===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_PASSES_H
#define NN_LIB_CONVERSION_LINALGTOCPU_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::nn::cpu {

#define GEN_PASS_DECL
#include "Conversion/LinalgToCPU/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "Conversion/LinalgToCPU/Passes.h.inc"

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_PASSES_H
