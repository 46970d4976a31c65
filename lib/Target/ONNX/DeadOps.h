//===- DeadOps.h - Erases what importing or exporting left unused ---------===//

#ifndef NN_LIB_TARGET_ONNX_DEADOPS_H
#define NN_LIB_TARGET_ONNX_DEADOPS_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

/// Erases the ops under `root` that have no effects and that we left without
/// users, except those in `pinned`.
void eraseDeadOps(Operation *root, const DenseSet<Operation *> &pinned = {});

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_DEADOPS_H
