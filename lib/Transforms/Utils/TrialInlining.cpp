//===- TrialInlining.cpp - Lets the folds look through small calls --------===//
//
// JAX writes a ReLU, a pad or any function under jax.jit as a call:
//
//   %1 = stablehlo.multiply %0, %s
//   %2 = call @relu(%1)                       %2 = call @relu(%0)
//   %3 = stablehlo.dot_general %2, %w   ->    %3 = stablehlo.dot_general %2,
//   %w'
//
// Each such call is replaced by a copy of the body. After the folds, a copy
// that is still the same function of some arguments becomes a call again. One
// that has changed, because it held a batch norm, stays inlined.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/Trial.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

/// The most ops in a small function, with those of the functions that it calls.
static constexpr int mostOps = 64;
/// The largest constant in one that is called from several places.
static constexpr size_t mostSharedBytes = 1 << 16;

TrialInlining::Snapshot::Snapshot(Operation *op)
    : op(op), attributes(op->getAttrDictionary()),
      properties(op->getPropertiesAsAttribute()), operands(op->getOperands()) {}

/// The function that `call` calls, if the call could be inlined and put back.
Operation *TrialInlining::getCallee(Operation *call) {
  Operation *table = call->getParentWithTrait<OpTrait::SymbolTable>();
  // Attributes of a call, such as a sharding, would be lost.
  if (!table || !root->isAncestor(table) || call->getNumResults() != 1 ||
      !isa<TensorType>(call->getResult(0).getType()) ||
      !call->getDiscardableAttrs().empty() || call->getAttr("no_inline"))
    return nullptr;
  auto callee = symbols.lookupSymbolIn<func::FuncOp>(
      table, cast<func::CallOp>(call).getCalleeAttr());
  if (!callee || !callee.isPrivate() || callee->getAttr("no_inline") ||
      !callee.getBody().hasOneBlock())
    return nullptr;
  Operation *end = &callee.front().back(), *last = end->getPrevNode();
  if (!isa<func::ReturnOp>(end) || !last ||
      !llvm::equal(end->getOperands(), last->getResults()))
    return nullptr;
  return callee;
}

/// Whether `callee` has no effects, and takes no more than `budget` ops.
bool TrialInlining::isSmall(Operation *callee, bool isShared, int &budget) {
  isShared |= callCounts.lookup(callee) > 1;
  for (Operation &op : callee->getRegion(0).front().without_terminator()) {
    if (--budget < 0)
      return false;
    if (isa<func::CallOp>(op)) {
      Operation *inner = getCallee(&op);
      if (!inner || !isSmall(inner, isShared, budget))
        return false;
      continue;
    }
    // A body may hold an assertion, but no further regions.
    auto evaluable = dyn_cast<EvaluableOpInterface>(op);
    if (!isMemoryEffectFree(&op) && !(evaluable && evaluable.isEvaluable()))
      return false;
    for (Region &region : op.getRegions())
      if (!llvm::hasNItemsOrLess(region.getOps(), mostOps) ||
          llvm::any_of(region.getOps(), [](Operation &nested) {
            return nested.getNumRegions() != 0 || isa<func::CallOp>(nested);
          }))
        return false;
    if (isShared && op.getNumOperands() == 0 && op.getNumResults() == 1)
      if (Outcome<Tensor> value = ConstantEvaluator().evaluate(op.getResult(0));
          value && value->getBytes().size() > mostSharedBytes)
        return false;
  }
  return true;
}

/// Whether a copy of the small function that `use` is passed to would use it.
bool TrialInlining::isRead(OpOperand &use) {
  Operation *user = use.getOwner();
  if (!isa<func::CallOp>(user))
    return true;
  Value argument =
      getCallee(user)->getRegion(0).getArgument(use.getOperandNumber());
  return llvm::any_of(argument.getUses(),
                      [&](OpOperand &inner) { return isRead(inner); });
}

Value TrialInlining::copyBody(Operation *callee, ValueRange arguments,
                              Site &site) {
  site.callees.push_back(callee);
  Block &body = callee->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator()) {
    if (isa<func::CallOp>(op)) {
      auto operands = llvm::map_to_vector(
          op.getOperands(), [&](Value value) { return mapping.lookup(value); });
      mapping.map(op.getResult(0), copyBody(getCallee(&op), operands, site));
      continue;
    }
    Operation *copy = rewriter.clone(op, mapping);
    copy->setLoc(CallSiteLoc::get(op.getLoc(), site.loc));
    copy->walk([&](Operation *each) {
      site.copies.emplace_back(each);
      alive.insert(each);
    });
  }
  return mapping.lookup(body.back().getOperand(0));
}

TrialInlining::TrialInlining(Operation *root, RewriterBase::Listener *next)
    : Trial(root, next) {
  std::vector<Operation *> calls;
  root->walk([&](func::CallOp call) {
    if (Operation *callee = call->use_empty() ? nullptr : getCallee(call)) {
      calls.push_back(call);
      ++callCounts[callee];
    }
  });
  for (Operation *call : calls) {
    Operation *callee = getCallee(call);
    if (int budget = mostOps; !isSmall(callee, /*isShared=*/false, budget))
      continue;
    // JAX hands the dynamic sizes to every function. Any other value that no
    // copy uses could be erased before the call is put back.
    if (!llvm::all_of(call->getOpOperands(), [&](OpOperand &use) {
          return isa<BlockArgument>(use.get()) || isRead(use);
        }))
      continue;
    Site site{Snapshot(call), call->getLoc(),
              llvm::to_vector(call->getOperandTypes())};
    rewriter.setInsertionPoint(call);
    rewriter.replaceOp(call, copyBody(callee, call->getOperands(), site));
    sites.push_back(std::move(site));
  }
}

/// The arguments for which a call computes what the copies now do, if there are
/// any.
std::optional<SmallVector<Value>>
TrialInlining::findArguments(const Site &site) const {
  DenseSet<Operation *> copies;
  for (const Snapshot &copy : site.copies) {
    if (!alive.contains(copy.op))
      return std::nullopt;
    copies.insert(copy.op);
  }
  // The old arguments may have been erased, and serve only as keys.
  DenseMap<Value, Value> replacements;
  for (const Snapshot &copy : site.copies) {
    Snapshot now(copy.op);
    if (now.attributes != copy.attributes ||
        now.properties != copy.properties ||
        now.operands.size() != copy.operands.size())
      return std::nullopt;
    for (auto [old, value] : llvm::zip_equal(copy.operands, now.operands)) {
      Value expected = llvm::is_contained(site.call.operands, old)
                           ? replacements.try_emplace(old, value).first->second
                           : old;
      if (value != expected)
        return std::nullopt;
    }
    if (&copy != &site.copies.back() &&
        !llvm::all_of(copy.op->getUsers(),
                      [&](Operation *user) { return copies.contains(user); }))
      return std::nullopt;
  }
  SmallVector<Value> arguments;
  for (auto [old, type] :
       llvm::zip_equal(site.call.operands, site.argumentTypes)) {
    Value value = replacements.lookup_or(old, old);
    if (value.getType() != type || copies.contains(value.getDefiningOp()))
      return std::nullopt;
    arguments.push_back(value);
  }
  return arguments;
}

void TrialInlining::finish(Leftovers &leftovers) {
  // What stays in a function is told at its calls, if those were all inlined.
  llvm::SetVector<Operation *> callees, inlined;
  for (const Site &site : sites)
    callees.insert(site.callees.begin(), site.callees.end());
  if (!leftovers.empty()) {
    SmallVector<Operation *> list = findUnused(callees.getArrayRef());
    DenseSet<Operation *> unused(list.begin(), list.end());
    llvm::erase_if(leftovers, [&](const FoldReport::Leftover &leftover) {
      return unused.contains(leftover.op->getParentOfType<func::FuncOp>());
    });
  }

  DenseMap<Operation *, Operation *> restored;
  for (const Site &site : sites) {
    std::optional<SmallVector<Value>> arguments = findArguments(site);
    if (!arguments) {
      inlined.insert(site.callees.begin(), site.callees.end());
      continue;
    }
    Operation *last = site.copies.back().op;
    rewriter.setInsertionPoint(last);
    Operation *call =
        func::CallOp::create(rewriter, site.loc, last->getResultTypes(),
                             *arguments, site.call.attributes.getValue());
    rewriter.replaceAllOpUsesWith(last, call);
    for (const Snapshot &copy : llvm::reverse(site.copies)) {
      restored[copy.op] = call;
      if (alive.contains(copy.op))
        rewriter.eraseOp(copy.op);
    }
  }
  redirect(leftovers, restored);
  eraseUnused(std::move(inlined));
}
