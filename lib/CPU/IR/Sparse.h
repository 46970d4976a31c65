//===- Sparse.h - The layout of a kernel that skips zeros -----------------===//

#ifndef NN_LIB_CPU_IR_SPARSE_H
#define NN_LIB_CPU_IR_SPARSE_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// The channels whose bits fit into one mask.
constexpr int64_t maxChunkChannels = 64;

/// Whether a sparse schedule can compute `op` on vectors of `lanes`.
bool suitsSparse(ConvOpInterface op, int64_t lanes);

/// The channels of each tap are cut into chunks, of which the last may be
/// shorter. A step is one chunk of one tap.
///
/// Scratch memory holds the sums of a block as [output, filter], what a
/// prologue computes as [output, channel], and a table as [step, output]. Each
/// entry of that has two i64: a mask of the inputs that are not zero, and their
/// address.
struct SparseLayout {
  SparseLayout(ConvOpInterface op, SparseScheduleAttr schedule);

  static constexpr int64_t entryWords = 2;

  /// In one tap.
  int64_t chunks;
  /// In bytes from the start of scratch memory.
  int64_t staged, table, end;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SPARSE_H
