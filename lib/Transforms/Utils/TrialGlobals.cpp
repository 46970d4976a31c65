//===- TrialGlobals.cpp - Lets the folds read immutable globals -----------===//
//
//   ml_program.global private @w(dense<...>)
//   %w = ml_program.global_load_const @w          %w' = arith.constant ...
//   %0 = linalg.matmul ins(%x, %w ...)      ->    %0 = linalg.matmul ins(%x,
//   %w' %1 = arith.mulf %0, %s
//
// The load stays in place, unused, while an arith.constant takes over its
// users. Ops are known by their names, since IREE's are in no dialect that we
// have.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/Trial.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nn;

static StringRef getOpName(Operation *op) {
  return op->getName().getStringRef();
}

/// The value of `op`, if it is a global that has one and cannot change.
static ElementsAttr getImmutableValue(Operation *op) {
  StringRef name = getOpName(op);
  if (name == "ml_program.global" && !op->getAttr("is_mutable"))
    return op->getAttrOfType<ElementsAttr>("value");
  if ((name == "util.global" && !op->getAttr("is_mutable")) ||
      (name == "memref.global" && op->getAttr("constant")))
    return op->getAttrOfType<ElementsAttr>("initial_value");
  return {};
}

static bool isGlobalLoad(Operation *op) {
  return llvm::is_contained({"ml_program.global_load",
                             "ml_program.global_load_const", "util.global.load",
                             "memref.get_global"},
                            getOpName(op)) &&
         op->getNumOperands() == 0 && op->getNumResults() == 1;
}

TrialGlobals::TrialGlobals(Operation *root, RewriterBase::Listener *next)
    : Trial(root, next) {
  if (!root->getContext()->getLoadedDialect<arith::ArithDialect>())
    return;
  DenseMap<std::pair<Operation *, StringAttr>, Operation *> globals;
  root->walk([&](Operation *op) {
    if (op != root && getImmutableValue(op))
      if (auto name = op->getAttrOfType<StringAttr>("sym_name"))
        globals[{op->getParentOp(), name}] = op;
  });
  if (globals.empty())
    return;

  // In IREE, an initializer may store to an immutable global.
  DenseSet<StringAttr> escaping;
  std::vector<std::pair<Operation *, StringAttr>> loads;
  forEachReference([&](Operation *user, StringAttr name) {
    bool isMemRef = getOpName(user) == "memref.get_global";
    if (isGlobalLoad(user) && user->getAttr(isMemRef ? "name" : "global") ==
                                  FlatSymbolRefAttr::get(name))
      loads.emplace_back(user, name);
    else
      escaping.insert(name);
  });
  for (auto [load, name] : loads) {
    Operation *global = globals.lookup(
        {load->getParentWithTrait<OpTrait::SymbolTable>(), name});
    if (!global || escaping.contains(name))
      continue;
    ElementsAttr value = getImmutableValue(global);
    substitute(global, load, value);
    for (Operation *user : load->getUsers())
      if (getOpName(user) == "bufferization.to_tensor")
        substitute(global, user, value);
  }
}

void TrialGlobals::substitute(Operation *global, Operation *load,
                              ElementsAttr value) {
  if (load->use_empty() || load->getResult(0).getType() != value.getType())
    return;
  rewriter.setInsertionPoint(load);
  auto constant = arith::ConstantOp::create(rewriter, load->getLoc(), value);
  rewriter.replaceAllUsesWith(load->getResult(0), constant);
  sites.push_back({global, load, constant});
  alive.insert(load);
  alive.insert(constant);
}

void TrialGlobals::finish(Leftovers &leftovers) {
  DenseMap<Operation *, Operation *> restored;
  llvm::SetVector<Operation *> folded;
  for (auto [global, load, constant] : sites) {
    if (alive.contains(constant)) {
      restored[constant] = load;
      rewriter.replaceOp(constant, load->getResults());
      continue;
    }
    folded.insert(global);
    if (!alive.contains(load))
      continue;
    Operation *buffer = load->getNumOperands() != 0
                            ? load->getOperand(0).getDefiningOp()
                            : nullptr;
    rewriter.eraseOp(load);
    if (buffer && buffer->use_empty())
      rewriter.eraseOp(buffer);
  }
  redirect(leftovers, restored);
  eraseUnused(std::move(folded));
}
