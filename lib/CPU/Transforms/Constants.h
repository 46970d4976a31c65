//===- Constants.h - Reads the weights of a program -----------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_CONSTANTS_H
#define NN_LIB_CPU_TRANSFORMS_CONSTANTS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// The elements of a static view on a constant, in row-major order.
Tensor readConstant(const View &view);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_CONSTANTS_H
