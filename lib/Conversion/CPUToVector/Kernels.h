//===- Kernels.h - The loops of each scheduled kernel ---------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_KERNELS_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_KERNELS_H

#include "CPU/IR/CPUOps.h"
#include "Conversion/CPUToVector/Emitter.h"

namespace mlir::nn::cpu {

void emitMap(Emitter &e, MapOp op);
void emitReduce(Emitter &e, ReduceOp op);
void emitAttention(Emitter &e, AttentionOp op);
/// Its part for fewer queries than fill a small vector.
void emitQueryAttention(Emitter &e, AttentionOp op);
void emitDirect(Emitter &e, ConvOpInterface op, DirectScheduleAttr schedule);
void emitSparse(Emitter &e, ConvOpInterface op, SparseScheduleAttr schedule);
void emitStrassen(Emitter &e, ConvOpInterface op,
                  StrassenScheduleAttr schedule);
void emitSliding(Emitter &e, WindowOp op, SlidingScheduleAttr schedule);
void emitWinograd(Emitter &e, ConvOpInterface op,
                  WinogradScheduleAttr schedule);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_KERNELS_H
