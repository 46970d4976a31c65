//===- Constants.h - Reads and adds the weights of a program --------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_CONSTANTS_H
#define NN_LIB_CPU_TRANSFORMS_CONSTANTS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// The elements of a static view on a constant, in row-major order.
Tensor readConstant(const View &view);

/// Whether all elements of such a view, which are f32, are finite.
bool isFinite(const View &view);

/// Adds a constant beside `old`. Large data becomes a resource called `name`,
/// which the caller numbers: MLIR would try all earlier numbers to make one
/// name unique.
Value addConstant(Value old, const Tensor &data, const Twine &name);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_CONSTANTS_H
