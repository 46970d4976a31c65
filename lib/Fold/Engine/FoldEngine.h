//===- FoldEngine.h - The state that all folds share ----------------------===//
//
// An "affine" is a scale and a shift for each channel: a batch norm, a bias, or
// arithmetic with a constant. A fold removes such an op by changing the
// parameters of others. The engine delays writing those parameters:
//
//   %0 = nn.conv %x, %w, %b
//   %1 = nn.batch_norm %0 ...     ->     %2 = nn.conv %x, %w', %b'
//   %2 = nn.mul %1, %s
//
// Here two folds each erase an op at once, but only update the convolution's
// pending scale and bias, in f64. `commit` then computes w' and b'. So a chain
// of folds rounds each weight once, and copies each tensor once.
//
// The parts of lib/Fold, each of which uses only those before it:
//
//   Algebra    what an affine becomes across one op; the precision checks
//   Engine     this class, and the pending parameters of each op
//   Planner    finds all changes that it takes to remove one affine op
//   Branches   merges parallel layers whose results are added
//   Moves      folds ops that only move data into the layer beside them
//   Sweeps     the loops over the IR that apply these, and explain what stays
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_FOLDENGINE_H
#define NN_LIB_FOLD_ENGINE_FOLDENGINE_H

#include "Fold/Engine/DialectHooks.h"
#include "Fold/Engine/GrowthBudget.h"
#include "Fold/Engine/PendingAffine.h"
#include "Fold/Engine/PendingLinear.h"
#include "nn/Fold/Options.h"

namespace mlir::nn {

/// Whether the user depends on the value's elements, not just on its shape.
bool readsData(OpOperand &use);

/// Caches what each op says about itself through the fold interfaces, and holds
/// the parameters that folds have changed. Until `commit`, the IR alone does
/// not compute the model.
///
/// Folds never change a subgraph that is wholly constant, since the constant
/// evaluator reads it from the IR.
class FoldEngine {
public:
  FoldEngine(RewriterBase &rewriter, const FoldOptions &options,
             const DialectHooks &hooks,
             ConstantEvaluator constants = ConstantEvaluator())
      : rewriter(rewriter), options(options), hooks(hooks),
        constants(std::move(constants)), growth(options) {}

  RewriterBase &getRewriter() { return rewriter; }
  const FoldOptions &getOptions() const { return options; }
  const DialectHooks &getHooks() const { return hooks; }
  bool isEnabled(Fold fold) const { return options.folds.count(fold); }
  /// The reason to report for a `fold` that is possible, but was not applied.
  Refusal explainNotApplied(Fold fold) const;
  bool isConstant(Value value) { return constants.isConstant(value); }

  /// The ops inside `root` in program order, which `getPosition` then follows.
  std::vector<Operation *> listOps(Operation *root);
  /// The affine ops among those. Unused ones are left out: dead code stays as
  /// it is.
  std::vector<Operation *> listAffineOps(Operation *root);
  int64_t getPosition(Operation *op) const { return positions.lookup(op); }

  /// `op` as a layer with weights, as an affine, and as an op that affines can
  /// cross, or why it is not one. References stay valid until the op is erased.
  const Outcome<PendingLinear> &getLinear(Operation *op);
  const Outcome<PendingAffine> &getAffine(Operation *op);
  const Outcome<Crossing> &getCrossing(Operation *op);

  /// Drops the cached description of `op`. Call this after modifying an op that
  /// has no pending parameters.
  void forgetRoles(Operation *op) { roles.erase(op); }

  /// Records new parameters for `op`, which `commit` writes.
  void setLinear(Operation *op, PendingLinear linear);
  void setAffine(Operation *op, PendingAffine affine);

  /// The bytes that go when `op` does, or when it gets new constants.
  int64_t getHeldBytes(Operation *op);
  GrowthBudget &getGrowthBudget() { return growth; }

  /// Tells the client that `value` stays in the IR, but holds other numbers.
  void noteChanged(Value value);

  /// Replaces an affine op by its input, once other ops do its work.
  void bypass(Operation *op);
  /// Replaces the only result of `op`, and erases it.
  void replace(Operation *op, Value value);
  void erase(Operation *op);

  /// Tracks the activations that became ops of their own when the op that they
  /// were fused into was removed. The caller may fuse them again.
  void noteUnfusedActivation(Value result);
  bool isUnfusedActivation(Operation *op) const {
    return unfusedActivations.contains(op);
  }

  /// Writes all pending parameters, and says whether that added an op for a
  /// bias. After it, only `isUnfusedActivation` is valid.
  bool commit();

private:
  struct Roles {
    std::optional<Outcome<PendingLinear>> linear;
    std::optional<Outcome<PendingAffine>> affine;
    std::optional<Outcome<Crossing>> crossing;
    std::optional<int64_t> heldBytes;
    bool isChanged = false;
  };

  Roles &getRoles(Operation *op);
  void markChanged(Operation *op, int64_t writtenBytes);
  void forget(Operation *op);

  RewriterBase &rewriter;
  const FoldOptions &options;
  const DialectHooks &hooks;
  ConstantEvaluator constants;
  GrowthBudget growth;
  DenseMap<Operation *, std::unique_ptr<Roles>> roles;
  DenseMap<Operation *, int64_t> positions;

  /// The remaining bytes for copies of splat or shared weights, and the
  /// remaining elements for large affines. Without these limits, a small file
  /// could ask for any amount of memory.
  int64_t weightBudget = int64_t(1) << 30, affineBudget = int64_t(1) << 23;

  DenseSet<Operation *> unfusedActivations;
  /// In the order of their first change. Some may have been erased since.
  std::vector<Operation *> changed;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_FOLDENGINE_H
