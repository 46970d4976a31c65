//===- FoldEngine.h - The graph as the folds see it -----------------------===//

#ifndef NN_LIB_FOLD_ENGINE_FOLDENGINE_H
#define NN_LIB_FOLD_ENGINE_FOLDENGINE_H

#include "Fold/Engine/DialectHooks.h"
#include "Fold/Engine/PendingAffine.h"
#include "Fold/Engine/PendingLinear.h"
#include "nn/Fold/Options.h"

namespace mlir::nn {

/// Whether the user depends on the value's elements, not just on its shape.
bool readsData(OpOperand &use);

/// Holds the parameters of absorbing ops in f64 while folds change them, and
/// writes each once, in `commit`. Ops that fold away leave the IR at once, so
/// until then the IR alone does not compute the model.
///
/// Subgraphs that are wholly constant are never changed, since the evaluator
/// reads them from the IR.
class FoldEngine {
public:
  FoldEngine(RewriterBase &rewriter, const FoldOptions &options,
             const DialectHooks &hooks,
             ConstantEvaluator constants = ConstantEvaluator())
      : rewriter(rewriter), options(options), hooks(hooks),
        constants(std::move(constants)) {}

  RewriterBase &getRewriter() { return rewriter; }
  const FoldOptions &getOptions() const { return options; }
  const DialectHooks &getHooks() const { return hooks; }
  bool isEnabled(Fold fold) const { return options.folds.count(fold); }
  /// Why `fold` was not applied where this engine finds that it holds.
  Refusal explainUndone(Fold fold) const;
  bool isConstant(Value value) { return constants.isConstant(value); }

  /// The ops inside `root` in program order, which `getPosition` then follows.
  std::vector<Operation *> listOps(Operation *root);
  /// Those of them that have an affine and a user. Dead code is left as it is.
  std::vector<Operation *> listAffineOps(Operation *root);
  int64_t getPosition(Operation *op) const { return positions.lookup(op); }

  /// What `op` is in each of its roles. References stay valid until the op is
  /// erased.
  const Outcome<PendingLinear> &getLinear(Operation *op);
  const Outcome<PendingAffine> &getAffine(Operation *op);
  const Outcome<Crossing> &getCrossing(Operation *op);

  /// Call this after changing an op that has nothing pending.
  void forgetRoles(Operation *op) { roles.erase(op); }

  void setLinear(Operation *op, PendingLinear linear);
  void setAffine(Operation *op, ChannelAffine affine);

  /// Says that `value` now holds other numbers.
  void noteChanged(Value value);

  /// Removes an affine op whose work is now done elsewhere.
  void bypass(Operation *op);
  /// Replaces the only result of `op`, and erases it.
  void replace(Operation *op, Value value);
  void erase(Operation *op);

  /// Activations that `bypass` or a merge took out of the op that they were
  /// fused into.
  void noteLooseActivation(Value result);
  bool isLooseActivation(Operation *op) const { return loose.contains(op); }

  /// Writes all pending parameters, and says whether that added an op for a
  /// bias. After it, only `isLooseActivation` is valid.
  bool commit();

private:
  struct Roles {
    std::optional<Outcome<PendingLinear>> linear;
    std::optional<Outcome<PendingAffine>> affine;
    std::optional<Outcome<Crossing>> crossing;
    bool isChanged = false;
  };

  Roles &getRoles(Operation *op);
  void markChanged(Operation *op);
  void forget(Operation *op);

  RewriterBase &rewriter;
  const FoldOptions &options;
  const DialectHooks &hooks;
  ConstantEvaluator constants;
  DenseMap<Operation *, std::unique_ptr<Roles>> roles;
  DenseMap<Operation *, int64_t> positions;

  /// What is left for copies of compact or shared weights, and for the elements
  /// of large affines. A small file could else ask for any amount of memory.
  int64_t weightRoom = int64_t(1) << 30, affineRoom = int64_t(1) << 23;

  DenseSet<Operation *> loose;
  /// In the order of their first change. Some may have been erased since.
  std::vector<Operation *> changed;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_FOLDENGINE_H
