//===- BlockConverter.h - Cuts a block into programs and host code --------===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_BLOCKCONVERTER_H
#define NN_LIB_CONVERSION_LINALGTOCPU_BLOCKCONVERTER_H

#include "CPU/IR/CPUOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nn::cpu {

/// Moves the ops that have kernels into programs, which `function` launches.
LogicalResult outlinePrograms(func::FuncOp function, TargetAttr target,
                              SymbolTable &symbols);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_BLOCKCONVERTER_H
