//===- CPUOps.h - The cpu dialect -----------------------------------------===//

#ifndef NN_LIB_CPU_IR_CPUOPS_H
#define NN_LIB_CPU_IR_CPUOPS_H

#include "CPU/IR/Geometry.h"
#include "CPU/IR/View.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Support/Tensor.h"

#define GET_ATTRDEF_CLASSES
#include "CPU/IR/CPUAttributes.h.inc"

#include "CPU/IR/CPUDialect.h.inc"

namespace mlir::nn::cpu {

/// The most bytes that a buffer may take. Padded rows add to a tensor's.
constexpr int64_t maxTensorBytes = int64_t(1) << 40;
constexpr int64_t maxBufferBytes = 4 * maxTensorBytes;
/// Code reaches the weights through 32-bit offsets.
constexpr int64_t maxWeightBytes = int64_t(2000) << 20;

/// The elements of a query or a value. A few panels of them must fit into
/// scratch memory.
constexpr int64_t maxHeadSize = 4096;

/// Whether `type` is a ranked tensor of numbers. Only those get a buffer.
bool isTensorOfNumbers(Type type);
bool isBufferType(Type type);
/// The element type of a buffer or tensor, with integers made signless.
Type getScalarType(Type shaped);
/// For a `cpu.alloc`, or any buffer of a static shape.
SymInt getBytes(Value buffer);
bool isConstant(Value buffer);
/// Whether `buffer` is a `cpu.alloc`, whose layout is ours to choose.
bool isTemporary(Value buffer);
bool isOutput(Value buffer);
bool isOverwritten(Value buffer);

View getView(Value buffer, ViewAttr attribute);
ViewAttr getViewAttr(MLIRContext *context, const View &view);
Axes getAxes(AxesAttr attribute);
AxesAttr getAxesAttr(MLIRContext *context, ArrayRef<Axis> axes);
/// Replaces each size, stride and offset in the attributes of `op`.
void mapSizes(Operation *op, function_ref<SymInt(const SymInt &)> replace);

} // namespace mlir::nn::cpu

#include "CPU/IR/CPUInterfaces.h.inc"

#define GET_OP_CLASSES
#include "CPU/IR/CPUOps.h.inc"

#endif // NN_LIB_CPU_IR_CPUOPS_H
