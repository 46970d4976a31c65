//===- DialectHooks.h - What the engine asks its caller about ops ---------===//
//
// The engine learns what an op computes from the interfaces in nn/Interfaces,
// and names no op of any dialect. The few questions here are about conveniences
// that only some dialects have, such as a sum with any number of operands. The
// answer "no" is always safe: it can only cost a merge or a remark.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_DIALECTHOOKS_H
#define NN_LIB_FOLD_ENGINE_DIALECTHOOKS_H

#include "mlir/IR/Builders.h"
#include "nn/Interfaces/ConstantEvaluator.h"

namespace mlir::nn {

/// An op that looks like a step of a batch norm, whether or not it can be
/// folded: it scales or shifts `data` by parameters.
struct ChannelArithmetic {
  Value data;
  bool scales = false, shifts = false;
  /// Whether some parameter is more than a scalar.
  bool isPerChannel = false;
  /// Set if some parameter is not constant.
  Objection whyUnknown;
};

class DialectHooks {
public:
  virtual ~DialectHooks() = default;

  /// Whether `op` is a batch norm, even one whose parameters are not constant.
  /// The report lists such an op if it stays.
  virtual bool isBatchNorm(Operation *op) const = 0;
  /// Whether the front ends that write `op` spell a batch norm as arithmetic.
  virtual bool spellsOutBatchNorms(Operation *op) const = 0;
  /// What such an op looks like. This serves only the report.
  virtual std::optional<ChannelArithmetic>
  readChannelArithmetic(Operation *op, ConstantEvaluator &constants) const = 0;
  /// Whether folding `op` counts as `Fold::BiasAdd` and not as `Fold::Binary`.
  virtual bool isBiasAdd(Operation *op) const = 0;

  /// Whether the sum `op` is still a valid sum if it loses some operands.
  virtual bool isVariadicSum(Operation *op) const = 0;
  /// The operands that such a sum adds.
  virtual MutableOperandRange getAddends(Operation *op) const = 0;
  /// Whether `createScaling` can make an op in the dialect of the sum `op`.
  virtual bool canCreateScaling(Operation *op) const = 0;
  virtual Value createScaling(OpBuilder &builder, Location loc, Value input,
                              double factor) const = 0;
  /// Whether `op` has a fused activation that `unfuseActivation` can create.
  virtual bool canUnfuseActivation(Operation *op) const = 0;
  /// Applies the fused activation of `op` to `input`, as an op of its own.
  virtual Value unfuseActivation(OpBuilder &builder, Operation *op,
                                 Value input) const = 0;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_DIALECTHOOKS_H
