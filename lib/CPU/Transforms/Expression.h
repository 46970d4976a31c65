//===- Expression.h - What several kernels compute, as one scalar body ----===//

#ifndef NN_LIB_CPU_TRANSFORMS_EXPRESSION_H
#define NN_LIB_CPU_TRANSFORMS_EXPRESSION_H

#include "CPU/Transforms/Uses.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nn::cpu {

/// The only store to `buffer`, if that is a temporary that is written once.
StoreOp getOnlyStore(const Uses &uses, Value buffer);

/// Follows `view` to where it was copied from. With `copies`, only through
/// those that have one reader, which are added to it.
View skipCopies(const Uses &uses, View view,
                SmallVectorImpl<Operation *> *copies = nullptr);

/// The elements of views that share their loops, with the bodies of the maps
/// that compute them in place of loads. Equal values are the same `Value`.
class Expression {
public:
  /// An accumulator of a reduction.
  struct Reduced {
    arith::AtomicRMWKind combiner;
    APFloat start;
    Value term;
  };

  Expression(const Uses &uses, Location loc) : uses(uses), loc(loc) {}

  Value expand(const View &view);
  /// If `value` loads the result of a reduction over loop `dim`.
  std::optional<Reduced> expandReduction(Value value, int64_t dim);

  /// The op of `value`, and those that it depends on.
  static SetVector<Operation *> getOps(Value value);
  static SmallVector<LoadOp> getLoads(Value value);
  /// Whether only the kernels that were expanded, and `others`, read the
  /// buffers that depend on `sources`.
  bool isPrivate(ArrayRef<Value> sources, ArrayRef<Operation *> others);
  /// Copies the ops of `value` to `b`, and gives their views the loops `dims`.
  /// `mapping` has the values to start from. What depends on none of them is
  /// loaded again, if it is in a buffer.
  Value rebuild(OpBuilder &b, Value value, IRMapping &mapping,
                ArrayRef<int64_t> dims);

private:
  using Translation = function_ref<std::optional<View>(const View &)>;

  /// Copies `value` from another kernel. Null if it cannot.
  Value import(Value value, Translation translation, IRMapping &mapping);
  /// Takes `op`, and returns the result of it or of an equal op.
  Value add(Operation *op);
  DenseSet<Value> getDependents(function_ref<bool(Value)> isSource);

  const Uses &uses;
  Location loc;
  Block block;
  /// The views that were expanded, and their values.
  std::vector<std::pair<View, Value>> known;
  DenseSet<Operation *> kernels;
  int64_t depth = 0, numVisits = 0;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_EXPRESSION_H
