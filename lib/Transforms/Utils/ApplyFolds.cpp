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
// If there are calls of small functions, all this runs a second time with those
// inlined (Trial.h). The first run keeps a function that folds by itself from
// being inlined for good.
//
//===----------------------------------------------------------------------===//

#include "nn/Transforms/Folds.h"

#include "Fold/Engine/DeadOps.h"
#include "Fold/Engine/GrowthBudget.h"
#include "Fold/Sweeps/Sweeps.h"
#include "Transforms/Utils/LocalRules.h"
#include "Transforms/Utils/NNHooks.h"
#include "Transforms/Utils/Trial.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "nn/Transforms/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A pattern moves the work of an op into the producer of an operand, in place.
/// This listener tells the client that the operand holds other numbers.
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
  /// The operands of the op that is being matched.
  SmallVector<Value> operands;
};

class FoldDriver {
public:
  FoldDriver(Operation *root, const FoldOptions &options, FoldReport &report)
      : root(root), options(options), rewriter(root->getContext()),
        deadOps(root), growth(options), report(report) {
    rewriter.setListener(options.listener);
  }

  void run();

private:
  using Populate = void (*)(RewritePatternSet &);
  int64_t applyPatterns(Populate populate,
                        function_ref<bool(Operation *)> filter);
  bool applyRules(Fold fold, Populate populate);
  bool runEngine();
  bool foldBorders();

  Operation *root;
  const FoldOptions &options;
  NNHooks hooks;
  PatternRewriter rewriter;
  DeadOpSweeper deadOps;
  /// For the biases that the patterns write.
  GrowthBudget growth;
  FoldReport &report;
};
} // namespace

/// Applies the patterns to the ops that `filter` accepts, and returns how often
/// they matched. One walk in program order is enough, since each pattern merges
/// an op with an earlier one. MLIR's greedy driver would also fold and hoist a
/// host's unrelated ops, and its walk driver does not count matches.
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
    bool writesBias = populate == populateFuseBiasAddPatterns ||
                      populate == populateFuseAddSubPatterns;
    int64_t addedBytes = writesBias ? getBytesAddedToBias(op) : 0;
    if (growth.check(addedBytes, op))
      return;
    // A conv absorbs one pad at a time and stays in place, so it is tried
    // again.
    bool repeats = populate == populateFusePadPatterns;
    do {
      watcher.operands = op->getOperands();
      if (failed(applicator.matchAndRewrite(op, watched)))
        break;
      growth.spend(addedBytes);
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
  // A pattern has no cache, so at each sum of a residual chain it would search
  // far up to learn that no operand is constant. One walk answers that for all.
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

/// Runs the engine's sweeps to a fixed point, and writes the new weights. A
/// sweep runs only when those before it find nothing: branches should merge
/// before their affines move away, and changing shared values is the last
/// resort. Returns true if another run may find more, because there is a new
/// bias op or a value has lost a user.
bool FoldDriver::runEngine() {
  FoldEngine engine(rewriter, options, hooks);
  bool propagates = engine.isEnabled(Fold::PropagateAffine);
  while (
      foldAdjacentAffines(engine, root, report) ||
      (engine.isEnabled(Fold::MergeBranches) &&
       mergeBranches(engine, root, report)) ||
      (propagates && propagateAffines(engine, root, Reach::Private, report)) ||
      (engine.isEnabled(Fold::Permutation) &&
       foldPermutations(engine, root, report)) ||
      (propagates && !options.forQuantization &&
       propagateAffines(engine, root, Reach::Shared, report))) {
  }
  bool addedBiasOp = engine.commit();
  bool freedActivation = deadOps.sweep(rewriter);
  // A producer inherits the activation of an op that folded into it.
  applyPatterns(populateFuseActivationPatterns,
                [&](Operation *op) { return engine.isUnfusedActivation(op); });
  return addedBiasOp || freedActivation;
}

/// The folds that change only where windows lie.
bool FoldDriver::foldBorders() {
  // A dilation brings a convolution next to the pad of its input, and that pad
  // makes room for the crop of its result.
  for (bool changed = false;; changed = true) {
    changed |= applyRules(Fold::Pad, populateFusePadPatterns);
    FoldEngine engine(rewriter, options, hooks);
    if (!foldIntoWindows(engine, root, report))
      return changed;
    deadOps.sweep(rewriter);
  }
}

void FoldDriver::run() {
  // The engine goes before the patterns, since it rounds a whole chain of folds
  // once. The patterns then take what it cannot: a shift after a layer whose
  // weights are not constant.
  bool needsEngine = llvm::any_of(options.folds, [](Fold fold) {
    return fold != Fold::BiasAdd && fold != Fold::Activation &&
           fold != Fold::Pad && fold != Fold::Dilation;
  });
  foldBorders();
  for (bool changed = true; changed;) {
    changed = needsEngine && runEngine();
    changed |= applyRules(Fold::BiasAdd, populateFuseBiasAddPatterns);
    changed |= applyRules(Fold::Binary, populateFuseAddSubPatterns);
    changed |= foldBorders();
  }
  applyRules(Fold::Activation, populateFuseActivationPatterns);
}

FoldReport nn::applyFolds(Operation *root, const FoldOptions &options) {
  FoldReport report;
  FoldOptions watched = options;
  TrialGlobals globals(root, options.listener);
  watched.listener = &globals;
  FoldDriver(root, watched, report).run();
  TrialInlining calls(root, &globals);
  watched.listener = &calls;
  if (!calls.isEmpty())
    FoldDriver(root, watched, report).run();
  if (options.explain)
    report.leftovers = findLeftovers(root, options, NNHooks());
  calls.finish(report.leftovers);
  globals.finish(report.leftovers);
  return report;
}
