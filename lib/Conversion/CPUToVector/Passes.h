//===- Passes.h - From the cpu dialect to vector code ---------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::nn::cpu {

#define GEN_PASS_DECL
#include "Conversion/CPUToVector/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "Conversion/CPUToVector/Passes.h.inc"

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_H
