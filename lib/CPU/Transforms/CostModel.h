//===- CostModel.h - Which tiles are fastest for a convolution ------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_COSTMODEL_H
#define NN_LIB_CPU_TRANSFORMS_COSTMODEL_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// The widest vector that `size` elements fill. Odd widths are slow to load and
/// store, and overlap makes them needless. For a dynamic size it is a whole
/// register, and the kernel has further code for short rows.
int64_t chooseLanes(const SymInt &size, TargetAttr target);

/// These go by the target and the typical sizes of `program`.
DirectScheduleAttr chooseDirect(ConvOpInterface op, ProgramOp program);

struct SparseChoice {
  SparseScheduleAttr schedule;
  /// Over that of a direct convolution.
  double speed;
};
/// None unless skipping the zeros of the input is expected to be faster.
std::optional<SparseChoice> chooseSparse(ConvOpInterface op, ProgramOp program);

AttentionScheduleAttr chooseAttention(AttentionOp op, ProgramOp program);

SlidingScheduleAttr chooseSliding(ConvOpInterface op, ProgramOp program);

/// Null unless the convolution suits Winograd's algorithm, and a direct one is
/// expected to be slower, if that runs at `directSpeed` times its usual speed.
WinogradScheduleAttr chooseWinograd(ConvOpInterface op, ProgramOp program,
                                    double directSpeed = 1);
/// The same for f32 of these sizes, whose operands are taken to suit.
WinogradScheduleAttr chooseWinograd(const Geometry &geometry, ProgramOp program,
                                    double directSpeed);

/// Null unless a matmul and its weights suit Strassen's algorithm, and that is
/// expected to be faster. Its patches lie along the last axis.
StrassenScheduleAttr chooseStrassen(ConvOpInterface op, ProgramOp program);

/// Whether bytes that the target has no dot product for are multiplied faster
/// as they are than as i16.
bool prefersBytes(ConvOpInterface op, ProgramOp program);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_COSTMODEL_H
