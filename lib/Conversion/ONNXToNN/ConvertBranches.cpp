//===- ConvertBranches.cpp - Converts ONNX's If ---------------------------===//
//
// An If whose condition is known is replaced by the branch that it takes. Any
// other becomes `nn.if`, whose results have one rank. PyTorch exports
// `x.squeeze(2)` on a dynamic size as an If whose branches do not:
//
//   y = If (size == 1) { Squeeze(x) } else { x }
//   z = Gemm(y, w)
//
// So the ops that follow are copied into both branches, until the ranks agree.
// Often one branch then cannot run at all, as here, and only the other remains:
//
//   nn.assert (size == 1)
//   z = Gemm(Squeeze(x), w)
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Converter.h"

#include "Support/Text.h"
#include "nn/Dialect/NNControlOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

void Converter::inlineBranch(Site site, Region &branch) {
  Block &body = branch.front();
  // They are visited next.
  site.op->getBlock()->getOperations().splice(
      std::next(site.op->getIterator()), body.getOperations(), body.begin(),
      body.back().getIterator());
  replace(site, llvm::to_vector(getGivenValues(branch)));
}

/// Up to `count` ops after `op`, and before `end`, that can move into a branch.
static SmallVector<Operation *> getFollowers(Operation *op, Operation *end,
                                             size_t count) {
  SmallVector<Operation *> followers;
  while (followers.size() < count && (op = op->getNextNode()) && op != end &&
         !op->hasTrait<OpTrait::IsTerminator>() && !hasForeignUses(op))
    followers.push_back(op);
  return followers;
}

/// The results of `op` and its followers that any other op reads.
static SmallVector<Value> getLiveResults(Operation *op,
                                         ArrayRef<Operation *> followers) {
  SetVector<Operation *> group;
  group.insert(op);
  group.insert_range(followers);
  SmallVector<Value> live;
  for (Operation *member : group)
    for (Value result : member->getResults())
      if (llvm::any_of(result.getUsers(), [&](Operation *user) {
            return !group.contains(
                op->getBlock()->findAncestorOpInBlock(*user));
          }))
        live.push_back(result);
  return live;
}

/// Converts a copy of `op` whose branches end in `followers`, and give
/// `outputs`.
Operation *Converter::tryBranches(OpaqueOp op, ArrayRef<Operation *> followers,
                                  ValueRange outputs,
                                  MutableArrayRef<Obstacles> found) {
  Operation *trial = copyForTrial(op);
  for (auto [branch, own] : llvm::zip_equal(trial->getRegions(), found)) {
    Operation *end = &branch.front().back();
    IRMapping mapping;
    mapping.map(op->getResults(), end->getOperands());
    OpBuilder builder(end);
    copy(builder, followers, mapping);
    end->setOperands(llvm::map_to_vector(
        outputs, [&](Value output) { return mapping.lookup(output); }));
    own = attempt(branch.front().begin(), end);
  }
  return trial;
}

static bool haveCommonTypes(ValueRange lhs, ValueRange rhs) {
  return llvm::equal(lhs.getTypes(), rhs.getTypes(), [](Type left, Type right) {
    return bool(joinTensorTypes(left, right));
  });
}

void Converter::convertIf(Site site) {
  auto [op, e] = site;
  Region *onTrue = getSubgraph(site, "then_branch"),
         *onFalse = getSubgraph(site, "else_branch");
  if (e.hasFailed())
    return;
  if (onTrue == onFalse || op->getNumRegions() != 2 ||
      llvm::any_of(op->getRegions(), [&](Region &branch) {
        return branch.getNumArguments() != 0 ||
               getGivenValues(branch).size() != site.op.getNumResults();
      }))
    return (void)e.fail("a branch does not fit its outputs");
  Condition condition = e.getCondition(e[0]);
  if (e.hasFailed())
    return;
  if (!condition.getTerm())
    return inlineBranch(site, condition.is(true) ? *onTrue : *onFalse);

  for (size_t count = 0;; count = 4 * count + 2) {
    SmallVector<Operation *> followers = getFollowers(op, trialEnd, count);
    SmallVector<Value> outputs = getLiveResults(op, followers);
    Obstacles found[2];
    Operation *trial = tryBranches(op, followers, outputs, found);
    bool isFirstImpossible = !found[0].whyImpossible.empty();
    if (isFirstImpossible == found[1].whyImpossible.empty()) {
      discard(trial);
      Region &possible = op->getRegion(isFirstImpossible);
      e.require(&possible == onTrue ? condition : !condition,
                "the If on " + e.describe(0) +
                    " takes a branch that cannot run: " +
                    escapeText(found[!isFirstImpossible].whyImpossible));
      return inlineBranch(site, possible);
    }

    Obstacles &all = found[0];
    all.merge(found[1]);
    Region &first = trial->getRegion(onTrue->getRegionNumber()),
           &second = trial->getRegion(onFalse->getRegionNumber());
    bool isStuck = !all.empty() || isBlocked(getGivenValues(first)) ||
                   isBlocked(getGivenValues(second));
    if (!isStuck &&
        haveCommonTypes(getGivenValues(first), getGivenValues(second))) {
      auto made = IfOp::create(e.builder, getGivenValues(first).getTypes(),
                               condition.getTerm().getValue());
      adoptRegion(made.getThenRegion(), first);
      adoptRegion(made.getElseRegion(), second);
      discard(trial);
      if (!finishControlFlow(site, made))
        return;
      for (auto [output, result] : llvm::zip_equal(outputs, made.getResults()))
        output.replaceAllUsesWith(result);
      for (Operation *follower : followers)
        discard(follower);
      return replace(site, {});
    }

    discard(trial);
    if (!isStuck) {
      all.add("If: its branches give other ranks or types, or no tensors", op);
      all.hasOpenBranches = true;
    }
    if (!all.hasOpenBranches || isFirstImpossible || followers.size() < count ||
        !mayCopyAgain()) {
      // What the followers lack is noted already.
      for (Operation *follower : followers)
        block(follower);
      return block(op, all);
    }
  }
}
