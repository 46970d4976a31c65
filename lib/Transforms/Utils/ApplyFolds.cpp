//===- ApplyFolds.cpp - Runs the enabled folds to a fixed point -----------===//
//
// Every fold pass calls `applyFolds`, with its own set of folds. There are two
// kinds of fold:
//
// - Sweeps of the engine in lib/Fold, which change weights and work on the ops
//   of any dialect that implements the fold interfaces.
// - Rewrite patterns on nn ops, which never touch a filter.
//
// The two alternate until neither changes anything. Activations are fused last,
// because an op with a fused activation absorbs nothing more.
//
//===----------------------------------------------------------------------===//

#include "nn/Transforms/Folds.h"

#include "Fold/Engine/DeadOps.h"
#include "Fold/Sweeps/Sweeps.h"
#include "Transforms/Utils/NNHooks.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "nn/Transforms/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A rule moves an op's work into the producer of an operand, in place. This
/// reports that the operand now holds other numbers.
struct OperandWatcher : RewriterBase::ForwardingListener {
  explicit OperandWatcher(const FoldOptions &options)
      : ForwardingListener(options.listener), options(options) {}

  void notifyOperationModified(Operation *op) override {
    ForwardingListener::notifyOperationModified(op);
    for (Value result : op->getResults())
      if (options.onValueChanged && llvm::is_contained(operands, result))
        options.onValueChanged(result);
  }

  const FoldOptions &options;
  /// Of the op that is being matched.
  SmallVector<Value> operands;
};

class FoldDriver {
public:
  FoldDriver(Operation *root, const FoldOptions &options)
      : root(root), options(options), rewriter(root->getContext()),
        deadOps(root) {
    rewriter.setListener(options.listener);
  }

  FoldReport run();

private:
  using Populate = void (*)(RewritePatternSet &);
  int64_t applyPatterns(Populate populate,
                        function_ref<bool(Operation *)> filter);
  bool applyRules(Fold fold, Populate populate);
  bool runEngine();

  Operation *root;
  const FoldOptions &options;
  NNHooks hooks;
  PatternRewriter rewriter;
  DeadOpSweeper deadOps;
  FoldReport report;
};
} // namespace

/// One visit in program order suffices, since each rule folds an op into an
/// earlier one or the other way round. MLIR's greedy driver would also fold and
/// hoist a host's unrelated ops, and the walking driver does not count.
int64_t FoldDriver::applyPatterns(Populate populate,
                                  function_ref<bool(Operation *)> filter) {
  if (!root->getContext()->getLoadedDialect<NNDialect>())
    return 0;
  RewritePatternSet patterns(root->getContext());
  populate(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  int64_t count = 0;
  OperandWatcher watcher(options);
  PatternRewriter watched(root->getContext());
  watched.setListener(&watcher);
  root->walk([&](Operation *op) {
    if (op == root || !filter(op))
      return;
    // A conv takes in one pad at a time, and stays where it is.
    bool repeats = populate == populateFusePadPatterns;
    do {
      watcher.operands = op->getOperands();
      if (failed(applicator.matchAndRewrite(op, watched)))
        break;
      ++count;
    } while (repeats);
  });
  if (count)
    deadOps.sweep(rewriter);
  return count;
}

static DenseSet<Operation *> findReadersOfConstants(Operation *root) {
  ConstantEvaluator constants;
  DenseSet<Operation *> readers;
  root->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (constants.isConstant(operand))
        readers.insert(op);
  });
  return readers;
}

bool FoldDriver::applyRules(Fold fold, Populate populate) {
  if (!options.folds.count(fold))
    return false;
  // A rule remembers nothing, so it would search far up a residual chain to
  // learn that a sum has no constant.
  bool needsConstant = fold == Fold::Binary;
  DenseSet<Operation *> readers;
  if (needsConstant)
    readers = findReadersOfConstants(root);
  int64_t count = applyPatterns(populate, [&](Operation *op) {
    return !needsConstant || readers.contains(op);
  });
  if (count)
    report.applied[fold] += count;
  return count;
}

/// Each step runs only when those before it are stuck. Branches merge before an
/// affine can leave them, and shared values change as a last resort.
/// Says whether another run may do more: there are new affine ops, or a value
/// has lost a reader.
bool FoldDriver::runEngine() {
  FoldEngine engine(rewriter, options, hooks);
  bool propagates = engine.isEnabled(Fold::PropagateAffine);
  while (
      foldAdjacentAffines(engine, root, report) ||
      (engine.isEnabled(Fold::MergeBranches) &&
       mergeBranches(engine, root, report)) ||
      (propagates && propagateAffines(engine, root, Reach::Private, report)) ||
      (propagates && !options.forQuantization &&
       propagateAffines(engine, root, Reach::Shared, report))) {
  }
  bool addedBiasOp = engine.commit();
  bool freedData = deadOps.sweep(rewriter);
  // A producer inherits the activation of an op that folded into it.
  applyPatterns(populateFuseActivationPatterns,
                [&](Operation *op) { return engine.isLooseActivation(op); });
  return addedBiasOp || freedData;
}

FoldReport FoldDriver::run() {
  // The engine rounds a whole chain once, so it goes before the rules. They
  // then take what it cannot: a shift after weights that are not constant.
  bool needsEngine = llvm::any_of(options.folds, [](Fold fold) {
    return fold != Fold::BiasAdd && fold != Fold::Activation &&
           fold != Fold::Pad;
  });
  applyRules(Fold::Pad, populateFusePadPatterns);
  for (bool changed = true; changed;) {
    changed = needsEngine && runEngine();
    changed |= applyRules(Fold::BiasAdd, populateFuseBiasAddPatterns);
    changed |= applyRules(Fold::Binary, populateFuseAddSubPatterns);
    changed |= applyRules(Fold::Pad, populateFusePadPatterns);
  }
  applyRules(Fold::Activation, populateFuseActivationPatterns);
  if (options.explain)
    report.leftovers = findLeftovers(root, options, hooks);
  return std::move(report);
}

FoldReport nn::applyFolds(Operation *root, const FoldOptions &options) {
  return FoldDriver(root, options).run();
}
