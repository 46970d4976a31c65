//===- Trial.cpp - Shows the folds what lies behind a symbol --------------===//

#include "Transforms/Utils/Trial.h"

using namespace mlir;
using namespace mlir::nn;

/// MLIR's own search for uses gives up at an unregistered op with a region, and
/// overlooks the properties of any unregistered op.
void Trial::forEachReference(
    function_ref<void(Operation *, StringAttr)> visit) const {
  root->walk([&](Operation *op) {
    auto visitNames = [&](SymbolRefAttr symbol) {
      visit(op, symbol.getRootReference());
    };
    op->getAttrDictionary().walk(visitNames);
    if (!op->isRegistered())
      if (Attribute properties = op->getPropertiesAsAttribute())
        properties.walk(visitNames);
  });
}

SmallVector<Operation *>
Trial::findUnused(ArrayRef<Operation *> symbols) const {
  if (symbols.empty())
    return {};
  DenseSet<StringAttr> used;
  forEachReference([&](Operation *, StringAttr name) { used.insert(name); });
  return llvm::filter_to_vector(symbols, [&](Operation *symbol) {
    auto visibility = symbol->getAttrOfType<StringAttr>("sym_visibility");
    return visibility && visibility == "private" &&
           !used.contains(symbol->getAttrOfType<StringAttr>("sym_name"));
  });
}

void Trial::eraseUnused(llvm::SetVector<Operation *> symbols) {
  for (bool changed = true; changed;) {
    SmallVector<Operation *> unused = findUnused(symbols.getArrayRef());
    DenseSet<Operation *> erased(unused.begin(), unused.end());
    symbols.remove_if([&](Operation *op) { return erased.contains(op); });
    for (Operation *symbol : unused)
      rewriter.eraseOp(symbol);
    changed = !unused.empty();
  }
}

void Trial::redirect(Leftovers &leftovers,
                     const DenseMap<Operation *, Operation *> &restored) {
  auto update = [&](Operation *&op) {
    if (Operation *original = restored.lookup(op))
      op = original;
  };
  for (FoldReport::Leftover &leftover : leftovers) {
    update(leftover.op);
    for (Refusal &reason : leftover.reasons)
      update(reason.blocker);
  }
}
