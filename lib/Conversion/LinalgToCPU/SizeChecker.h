//===- SizeChecker.h - Infers sizes, and asserts that they fit ------------===//
//
// Upstream's ops leave it to their caller that dynamic sizes agree. Kernels
// rely on it to stay within their buffers, so what cannot be proved is
// asserted.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_SIZECHECKER_H
#define NN_LIB_CONVERSION_LINALGTOCPU_SIZECHECKER_H

#include "CPU/IR/View.h"
#include "Conversion/LinalgToCPU/SizeAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::nn::cpu {

/// The part of a tensor that an op names.
struct Slice {
  View of(View view) const;

  SymShape offsets, sizes, steps;
};

/// What a message calls `op`: the model's name for it, if it has one.
std::string describe(Operation *op);

/// Puts its `cf.assert`s in front of one op.
class SizeChecker {
public:
  SizeChecker(SizeAnalysis &sizes, Operation *op);

  /// Gives the function's dynamic inputs their symbols. Dimensions with the
  /// same name share one.
  static void checkInputs(SizeAnalysis &sizes, func::FuncOp function);

  /// Sets the shapes of the op's results, if its kind is known here. Returns
  /// false if the op can never run, since its sizes never fit.
  bool check();

  /// These also serve the conversion, and assert nothing twice.
  bool require(const SymInt &condition, const Twine &problem);
  /// `number`, in a form that a program can hold.
  SymInt getSize(const SymInt &number);
  SymShape getSizes(ArrayRef<OpFoldResult> numbers);
  Slice getSlice(OffsetSizeAndStrideOpInterface slice);
  /// The extents of a linalg op's loops.
  SymShape getLoops(linalg::LinalgOp linalgOp);
  /// Requires `index`, a view without a buffer, to stay below `size`.
  bool requireWithin(const View &index, const SymInt &size);

private:
  void requireEqual(const SymInt &a, const SymInt &b);
  /// Asserts that two shapes are equal, and returns the more static sizes.
  SymShape unify(SymShape shape, ArrayRef<SymInt> other);
  void setShape(Value result, SymShape shape);
  void checkSlice(const Slice &slice, ArrayRef<SymInt> shape);
  void checkLinalg(linalg::LinalgOp linalgOp);
  void checkCount(ArrayRef<SymInt> shape, const SymInt &count);
  SymShape getReshapeTarget();
  std::optional<SymShape> inferShape();

  SizeAnalysis &sizes;
  Operation *op;
  ImplicitLocOpBuilder builder;
  bool canRun = true;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_SIZECHECKER_H
