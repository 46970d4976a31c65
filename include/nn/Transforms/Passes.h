//===- Passes.h - The folds and the shape passes --------------------------===//

#ifndef NN_TRANSFORMS_PASSES_H
#define NN_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::nn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nn/Transforms/Passes.h.inc"

} // namespace mlir::nn

#endif // NN_TRANSFORMS_PASSES_H
