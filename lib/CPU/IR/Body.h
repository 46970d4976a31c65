//===- Body.h - The scalar code in the regions of a kernel ----------------===//

#ifndef NN_LIB_CPU_IR_BODY_H
#define NN_LIB_CPU_IR_BODY_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// Whether `op` does to each lane of vectors what it does to scalars.
bool isLanewise(Operation *op);
/// Whether `op`, in a kernel, computes rather than moves or names a value.
bool isArithmetic(Operation &op);
int64_t countArithmetic(Block &body);
/// Whether `body` is too long to repeat for each register of a tile.
bool isLong(Block &body);

/// The view that `body` loads, if it computes nothing and loads nothing else.
std::optional<View> getPlainLoad(Block &body);
/// Whether all that `body` does is to store one loaded element.
bool isCopy(Block &body);

/// The views that have the sizes of the loops, stores first. That of a
/// `cpu.index` has no buffer.
SmallVector<View> getLoopViews(Block &body);
/// Takes them in the same order.
void setLoopViews(Block &body, ArrayRef<View> views);

/// Merges equal ops and erases unused ones.
void simplify(Block &body);

/// What `op` is, if it is associative and commutative.
std::optional<arith::AtomicRMWKind> getCombiner(Operation *op);
/// The `x` for which `combiner` gives `y` from `x` and any `y`. Null if there
/// is no such combiner for `type`.
TypedAttr getIdentity(arith::AtomicRMWKind combiner, Type type);
/// The op that adds values of `type`.
arith::AtomicRMWKind getAddition(Type type);

/// An update `accumulator = combiner(accumulator, term)`.
struct Reduction {
  arith::AtomicRMWKind combiner;
  Value term;
};
/// Matches a body with one accumulator, on which the term does not depend. Its
/// terms may be combined in any order.
std::optional<Reduction> matchReduction(Block &body);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_BODY_H
