//===- LoopNest.h - A linalg op as loops with linear indices --------------===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_LOOPNEST_H
#define NN_LIB_CONVERSION_LINALGTOCPU_LOOPNEST_H

#include "CPU/IR/View.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <optional>

namespace mlir::nn::cpu {

/// `constant + dot(coefficients, loops)`.
struct LinearIndex {
  static std::optional<LinearIndex> get(AffineExpr expr, int64_t numLoops);

  /// As a view without a buffer.
  View over(ArrayRef<SymInt> loops) const {
    return View{nullptr, constant, {}, toSymShape(coefficients)}.withShape(
        loops);
  }

  Shape coefficients;
  int64_t constant = 0;
};

/// A linalg op whose indexing maps are linear, and whose results all have one
/// element for each point of the same `parallel` loops.
struct LoopNest {
  /// Whether each loop is as long as a dimension of an operand.
  static bool hasPlainLoops(linalg::LinalgOp op);
  static std::optional<LoopNest> get(linalg::LinalgOp op,
                                     ArrayRef<SymInt> extents);

  /// `view`, which belongs to `operand`, with a dimension for each loop.
  View access(OpOperand &operand, const View &view) const;
  /// The inverse: the view of a result, from one over the loops `loops`.
  View getResultView(int64_t result, const View &view,
                     ArrayRef<int64_t> loops) const;

  mutable linalg::LinalgOp op;
  SymShape extents;
  Shape parallel, reduced;
  /// For each dimension of each operand.
  SmallVector<SmallVector<LinearIndex>> indices;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_LOOPNEST_H
