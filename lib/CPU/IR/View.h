//===- View.h - Strided windows on memory ---------------------------------===//

#ifndef NN_LIB_CPU_IR_VIEW_H
#define NN_LIB_CPU_IR_VIEW_H

#include "CPU/IR/SymInt.h"
#include "mlir/IR/Value.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace mlir::nn::cpu {

using Shape = SmallVector<int64_t, 6>;

int64_t product(ArrayRef<int64_t> values);
inline int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t roundUp(int64_t a, int64_t b) { return ceilDiv(a, b) * b; }

constexpr int64_t floatBytes = sizeof(float);
constexpr int64_t cacheLineBytes = 64, lineFloats = cacheLineBytes / floatBytes;

/// Rounds up to an odd number of cache lines. Rows at that distance spread over
/// all the sets of a cache.
inline int64_t roundToOddLines(int64_t floats) {
  return (ceilDiv(floats, lineFloats) | 1) * lineFloats;
}

/// Element `i` of a view is element `offset + dot(i, strides)` of its buffer.
/// Transposes, slices, broadcasts and most reshapes only change these numbers.
/// Dimensions whose extent is the constant 1 have stride 0.
struct View {
  /// A dense view, whose dimensions lie in memory in `order`, outermost first.
  /// No order means row-major.
  static View getDense(Value buffer, ArrayRef<SymInt> shape,
                       ArrayRef<int64_t> order = {});

  int64_t getRank() const { return shape.size(); }
  SymInt getNumElements() const { return product(shape); }
  bool isStatic() const {
    return offset.isConstant() && areConstant(shape) && areConstant(strides);
  }
  /// This and the next three say no unless they hold for all sizes.
  bool isRowMajor() const;
  /// Whether all its elements are among the first `size` of a buffer.
  bool liesWithin(const SymInt &size) const;
  /// Whether no two indices reach the same element.
  bool isInjective() const;
  /// Whether neighbours along `dim` are neighbours in memory.
  bool isContiguous(int64_t dim) const {
    return shape[dim] == 1 || strides[dim] == 1;
  }
  /// The dimensions as they lie in memory, outermost first.
  Shape getOrder() const;

  void addDim(const SymInt &extent, const SymInt &stride);
  /// Keeps `dims`, in that order. -1 makes a unit dimension.
  View select(ArrayRef<int64_t> dims) const;
  /// Keeps `extent` indices of `dim`.
  View slice(int64_t dim, const SymInt &start, const SymInt &extent,
             const SymInt &step = 1) const;
  /// With extents that equal its own at run time, but are spelt otherwise.
  View withShape(ArrayRef<SymInt> equal) const;
  /// The same elements in the same order, if strides can express that.
  std::optional<View> reshape(ArrayRef<SymInt> newShape) const;

  bool operator==(const View &other) const {
    return buffer == other.buffer && offset == other.offset &&
           shape == other.shape && strides == other.strides;
  }

  /// A memref. Null if only the numbers matter.
  Value buffer;
  SymInt offset;
  SymShape shape;
  SymShape strides;
};

/// `from` and `to` have one shape, so they pair up elements. Returns the
/// partners of the elements of `view`, which is in the buffer of `from`. Fails
/// if `view` leaves `from`, or if strides cannot express the answer.
///
/// This is how all fusions see through reshapes, transposes and slices.
std::optional<View> translate(const View &view, const View &from,
                              const View &to);

/// Merges neighbours among the `count` dimensions from `first` on, wherever
/// `mayMerge` agrees for the outer one and all `views` allow it. Calls `merged`
/// with the outer one after each.
void mergeDims(ArrayRef<View *> views, int64_t first, int64_t count,
               function_ref<bool(int64_t)> mayMerge = nullptr,
               function_ref<void(int64_t)> merged = nullptr);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_VIEW_H
