//===- Schedule.h - The tiles and layouts that follow from a schedule -----===//
//
// Choosing a schedule, packing weights and emitting loops must agree on these.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_IR_SCHEDULE_H
#define NN_LIB_CPU_IR_SCHEDULE_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// Cuts `length` outputs into as few tiles as hold `rows` each. If it is
/// static, their widths differ by at most one, so that there is no narrow
/// remainder.
inline int64_t getTileWidth(const SymInt &length, int64_t rows) {
  int64_t count = length.getConstant();
  return length.isConstant() ? ceilDiv(count, ceilDiv(count, rows)) : rows;
}

/// The tiles in all rows, if the last axis is cut that way. None if that
/// depends on the symbols.
std::optional<int64_t> countTiles(ArrayRef<Axis> axes, int64_t rows);

/// Cuts a static number of filters into panels, each as wide as a tile. The
/// last vector overlaps the one before it if it must, and the last panel may
/// have fewer.
struct Panels {
  int64_t getNumVectors() const { return ceilDiv(filters, lanes); }
  int64_t getCount() const { return ceilDiv(getNumVectors(), vectors); }
  /// The filters that are computed, counting overlap.
  int64_t getPaddedFilters() const { return getNumVectors() * lanes; }
  int64_t getVectors(int64_t panel) const {
    return std::min(vectors, getNumVectors() - panel * vectors);
  }
  /// The first filter of a vector.
  int64_t getFilter(int64_t panel, int64_t vector) const {
    return std::min((panel * vectors + vector) * lanes, filters - lanes);
  }

  int64_t filters, lanes, vectors;
};

/// Those of one group or point, or of all groups for a sliding window. If the
/// filters are dynamic, only `lanes` and `vectors` hold.
Panels getPanels(ConvOpInterface op);

/// The channels that one step of a scheduled op adds up.
int64_t getStepDepth(ConvOpInterface op);
/// The steps whose products it adds in 16 bits first, or 0.
int64_t getStepSpan(ConvOpInterface op);
/// The panels whose weights are packed together, point by point.
int64_t getSweep(ConvOpInterface op);
/// The terms of a sum as the packed weights have them: the channels of each tap
/// are filled up with zeros to whole steps.
int64_t getPackedDepth(ConvOpInterface op);
/// The numbers of a schedule that the layout of packed weights depends on.
DenseI64ArrayAttr getPacking(ConvOpInterface op);
/// The elements of the packed weights of a scheduled op.
int64_t getPackedSize(ConvOpInterface op);
/// What follows those in the packed weights of a schedule with a span: further
/// steps, for the parts of weights that 16 bits have no room for.
///
/// A table of i32 says where in the weights the steps of each vector of filters
/// and tap begin, and where the last end. A step is the i32 number of its first
/// channel, and a vector of weights. Without such steps there is no table.
int64_t getRemainderBytes(ConvOpInterface op);
/// Whether a kernel can load vectors from `weights` without packing them.
bool readsInPlace(bool isWindow, const Geometry &geometry, const View &weights);

/// A prologue that computes leaves its results in scratch memory.
inline bool mayComputeInPrologue(const Geometry &geometry) {
  return geometry.isPointwise() && geometry.groups == 1 &&
         geometry.channels.isConstant();
}
/// The distance between the pixels that a prologue leaves in scratch memory.
inline int64_t getStagedPitch(const Geometry &geometry) {
  return roundToOddLines(geometry.channels.getConstant());
}
/// The bytes that it leaves there for a block. A copied panel follows them.
int64_t getStagedBytes(ConvOpInterface op, DirectScheduleAttr schedule);
/// Whether a direct schedule may copy the panels of `op`.
bool mayCopyPanels(ConvOpInterface op);
/// What attention keeps in scratch memory for each query of a block: the query,
/// the weighted sum, the highest score and the total. The scores of one panel
/// follow.
inline int64_t getQueryFloats(AttentionOp op) {
  return op.getDepth() + op.getWidth() + 2;
}
/// Scratch memory for attention that takes its queries one by one, in floats:
/// the scores of a turn, the query, and its sums.
struct QueryLayout {
  explicit QueryLayout(AttentionOp op);

  static constexpr int64_t turnKeys = 256;

  int64_t lanes, query, sums, end;
};
/// What each thread needs for the scheduled kernels of `program`.
int64_t getScratchBytes(ProgramOp program);

/// Checks that a schedule, if there is one, fits its kernel.
LogicalResult verifySchedule(KernelOpInterface kernel);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SCHEDULE_H
