//===- Trial.h - Shows the folds what lies behind a symbol ----------------===//
//
// The folds follow SSA values, so a call or a load from a global stops them. A
// trial replaces such an op by what it stands for, lets the folds run, and puts
// the op back wherever they had no use for that. So IR that takes no part in a
// fold stays as it is.
//
// Trials keep to the symbol tables inside the root. A pass on one function must
// not read the others, which may be changing on other threads.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_TRIAL_H
#define NN_LIB_TRANSFORMS_UTILS_TRIAL_H

#include "mlir/IR/SymbolTable.h"
#include "nn/Fold/Options.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nn {

/// While it lasts, a trial must be the listener of whatever changes the IR.
class Trial : public RewriterBase::ForwardingListener {
public:
  using Leftovers = std::vector<FoldReport::Leftover>;

protected:
  Trial(Operation *root, RewriterBase::Listener *next)
      : ForwardingListener(next), root(root),
        rewriter(root->getContext(), this) {}

  void notifyOperationErased(Operation *op) override {
    ForwardingListener::notifyOperationErased(op);
    alive.erase(op);
  }

  /// Calls `visit` for each name of a symbol in the attributes of an op.
  void forEachReference(
      function_ref<void(Operation *user, StringAttr name)> visit) const;
  /// Those of `symbols` that are private, and that nothing refers to.
  SmallVector<Operation *> findUnused(ArrayRef<Operation *> symbols) const;
  /// Erases those, and then any of `symbols` that only they referred to.
  void eraseUnused(llvm::SetVector<Operation *> symbols);
  /// Makes `leftovers` name the ops that were put back.
  static void redirect(Leftovers &leftovers,
                       const DenseMap<Operation *, Operation *> &restored);

  Operation *root;
  IRRewriter rewriter;
  /// The ops that the trial watches, as far as they have not been erased.
  DenseSet<Operation *> alive;
};

/// Replaces each load of an immutable global that has a value by a constant.
class TrialGlobals : public Trial {
public:
  TrialGlobals(Operation *root, RewriterBase::Listener *next);
  /// Also erases the private globals whose last load was folded away.
  void finish(Leftovers &leftovers);

private:
  struct Site {
    Operation *global, *load, *constant;
  };
  void substitute(Operation *global, Operation *load, ElementsAttr value);

  std::vector<Site> sites;
};

/// Inlines the calls of small private functions.
class TrialInlining : public Trial {
public:
  TrialInlining(Operation *root, RewriterBase::Listener *next);
  bool isEmpty() const { return sites.empty(); }
  /// Also erases the functions whose last call stays inlined.
  void finish(Leftovers &leftovers);

private:
  /// An op, as it was when the trial began.
  struct Snapshot {
    explicit Snapshot(Operation *op);
    Operation *op;
    DictionaryAttr attributes;
    Attribute properties;
    SmallVector<Value> operands;
  };
  struct Site {
    Snapshot call;
    Location loc;
    SmallVector<Type> argumentTypes = {};
    /// The ops that replace the call, each after those in its regions. The last
    /// one gives the result.
    std::vector<Snapshot> copies = {};
    /// The function, and those that it calls.
    SmallVector<Operation *> callees = {};
  };

  Operation *getCallee(Operation *call);
  bool isSmall(Operation *callee, bool isShared, int &budget);
  bool isRead(OpOperand &use);
  Value copyBody(Operation *callee, ValueRange arguments, Site &site);
  std::optional<SmallVector<Value>> findArguments(const Site &site) const;

  SymbolTableCollection symbols;
  DenseMap<Operation *, int64_t> callCounts;
  std::vector<Site> sites;
};

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_TRIAL_H
