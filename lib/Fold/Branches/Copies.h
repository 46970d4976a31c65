//===- Copies.h - Looks through ops that only copy a value ----------------===//

#ifndef NN_LIB_FOLD_BRANCHES_COPIES_H
#define NN_LIB_FOLD_BRANCHES_COPIES_H

#include "Fold/Engine/FoldEngine.h"

namespace mlir::nn {

/// If `value` comes from an op that only copies, such as an identity or a cast
/// of the shape, its operand.
OpOperand *getCopied(FoldEngine &engine, Value value);
Value skipCopies(FoldEngine &engine, Value value);

/// A value, as a permutation of an earlier one.
struct Transposed {
  Value source;
  /// The axis of `source` for each of the value's.
  SmallVector<int64_t> axes;
  /// The transposes and copies between the two, from the value on.
  SmallVector<Operation *, 1> ops;
};
Transposed skipTransposes(FoldEngine &engine, Value value);

/// The value that the window of `linear` slides over, padding aside.
Value getUnpaddedInput(FoldEngine &engine, Operation *linear);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_BRANCHES_COPIES_H
