//===- ConstantEvaluator.h - The values of constant subgraphs -------------===//

#ifndef NN_INTERFACES_CONSTANTEVALUATOR_H
#define NN_INTERFACES_CONSTANTEVALUATOR_H

#include "mlir/IR/Value.h"
#include "nn/Support/Tensor.h"
#include "llvm/ADT/DenseMap.h"

#include <algorithm>

namespace mlir::nn {

/// Computes values that depend only on constants, without changing the IR.
/// It sees through constant-like ops and `EvaluableOpInterface`, and remembers
/// its answers.
class ConstantEvaluator {
public:
  /// How a constant is stored in the IR.
  struct Origin {
    /// The bytes of the constants that it is computed from.
    int64_t storedBytes = 0;
    bool isResource = false;
  };

  /// Each op may take a few steps for each byte that its inputs store, plus
  /// `allowance`. So weights of any size can be transposed or cast, but a few
  /// bytes of input cannot ask for gigabytes. All ops together get four
  /// allowances, plus eight steps for each byte that is read.
  explicit ConstantEvaluator(int64_t allowance = int64_t(1) << 24)
      : allowance(allowance), balance(4 * std::min(allowance, INT64_MAX / 16)) {
  }

  /// An evaluator for a single rewrite. It takes a value that depends on very
  /// many ops as not constant, or each rewrite would walk the whole graph.
  /// For the same reason, it computes little beyond what is stored.
  static ConstantEvaluator forOneRewrite() {
    ConstantEvaluator evaluator;
    evaluator.searchLimit = 256;
    evaluator.balance = int64_t(1) << 20;
    return evaluator;
  }

  /// Whether `value` depends on nothing but constants. Computes nothing, so
  /// `evaluate` may still refuse.
  bool isConstant(Value value);
  /// The value, or why it cannot be had.
  Outcome<Tensor> evaluate(Value value);
  /// The same, with a refusal such as "the bias of {op} cannot be read: ...".
  Outcome<Tensor> evaluate(Value value, StringRef role, Operation *user);

  /// Whether `value` was evaluated with success.
  bool isEvaluated(Value value) const { return known.contains(value); }
  /// `value` must have been evaluated.
  Origin getOrigin(Value value) const { return known.at(value).origin; }
  /// Call this before erasing an op, since a new one may take its address.
  void forget(Operation *op);

private:
  struct Known {
    Tensor tensor;
    Origin origin;
  };

  Objection evaluateOp(Operation *op);

  int64_t allowance;
  /// The steps that are left for all ops together.
  int64_t balance;
  /// How many ops one call of `isConstant` may look at.
  int64_t searchLimit = INT64_MAX;
  DenseMap<Value, Known> known;
  DenseMap<Operation *, bool> constantOps;
  DenseMap<Operation *, Refusal> refused;
};

} // namespace mlir::nn

#endif // NN_INTERFACES_CONSTANTEVALUATOR_H
