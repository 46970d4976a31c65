//===- Simplifier.cpp - Repeats the steps of --nn-simplify ----------------===//

#include "Transforms/Simplify/Simplifier.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;

Tensor nn::getStoredTensor(Value value) {
  Attribute attribute;
  if (!value || !matchPattern(value, m_Constant(&attribute)))
    return {};
  Outcome<Tensor> data = Tensor::fromAttribute(attribute);
  return data ? *data : Tensor();
}

Simplifier::Simplifier(FunctionOpInterface function,
                       const SimplifyOptions &options, OpaqueRules &rules)
    : ForwardingListener(&rules), function(function), options(options),
      rules(rules), rewriter(function.getContext()), spareBytes(1 << 13) {
  rewriter.setListener(this);
  function.walk([&](ConstantOp op) {
    spareBytes += int64_t(getStoredTensor(op).getBytes().size()) / 32;
  });
}

void Simplifier::notifyOperationModified(Operation *op) {
  ++numChanges;
  ForwardingListener::notifyOperationModified(op);
}

void Simplifier::notifyOperationErased(Operation *op) {
  ++numChanges;
  ForwardingListener::notifyOperationErased(op);
}

std::vector<Operation *> Simplifier::listOps() {
  std::vector<Operation *> ops;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa_and_present<NNDialect>(op->getDialect()))
      ops.push_back(op);
  });
  return ops;
}

Value Simplifier::adaptType(Value value, Type type) {
  if (value.getType() == type)
    return value;
  return IdentityOp::create(rewriter, value.getLoc(), type, value);
}

void Simplifier::replace(Operation *op, ValueRange values) {
  rewriter.setInsertionPoint(op);
  SmallVector<Value> adapted;
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
    adapted.push_back(result.use_empty() ? value
                                         : adaptType(value, result.getType()));
  rewriter.replaceOp(op, adapted);
}

Value Simplifier::createConstant(Location loc, const Tensor &data,
                                 bool asResource) {
  // Upstream cannot translate a resource of i1 to LLVM IR.
  if (!asResource || data.isSplat() || data.getElementType().isInteger(1) ||
      data.getNumElements() <= Tensor::maxInlineElements)
    return ConstantOp::create(rewriter, loc, data.toDenseAttribute());
  return ConstantOp::create(rewriter, loc,
                            data.toResourceAttribute("constant"));
}

bool Simplifier::isElementwise(Operation *op) {
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return rules.isElementwise(opaque);
  return op->hasTrait<nn::detail::BroadcastsSizes>() ||
         isa<ApplyOp, CastOp, LeakyReluOp, NegOp, ReciprocalOp, ReluOp, Relu6Op,
             ReluN1To1Op, RsqrtOp, SqrtOp, TanhOp>(op);
}

bool Simplifier::isRemovable(Operation *op) {
  if (op->getNumResults() == 0 || !op->use_empty())
    return false;
  if (!isa<OpaqueOp>(op))
    return (isa_and_present<NNDialect>(op->getDialect()) ||
            op->hasTrait<OpTrait::ConstantLike>()) &&
           isOpTriviallyDead(op);
  return !op->walk([&](Operation *inner) {
              auto opaque = dyn_cast<OpaqueOp>(inner);
              bool isHarmless = opaque ? rules.hasNoEffects(opaque)
                                       : isMemoryEffectFree(inner);
              return isHarmless ? WalkResult::advance()
                                : WalkResult::interrupt();
            }).wasInterrupted();
}

void Simplifier::eraseDeadOps() {
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isRemovable(op))
      rewriter.eraseOp(op);
  });
}

bool Simplifier::run() {
  // Each step follows a chain of its own changes to the end, so a round only
  // takes up what one step left for an earlier one.
  constexpr int mostRounds = 16;
  eraseDeadOps();
  for (int round = 0; round < mostRounds; ++round) {
    int64_t before = numChanges;
    rules.simplify(*this);
    applyCleanups(*this);
    mergeEqualOps(*this);
    eraseDeadOps();
    cancelTransposes(*this);
    storeConstantResults(*this);
    eraseDeadOps();
    // Layers are merged last, once those that are equal have become one.
    if (options.mergeLayers && numChanges == before)
      mergeLayers(*this);
    eraseDeadOps();
    if (numChanges == before)
      break;
  }
  return numChanges > 0;
}

bool nn::simplify(Operation *root, const SimplifyOptions &options) {
  auto *dialect = root->getContext()->getLoadedDialect<NNDialect>();
  if (!dialect)
    return false;
  auto *format = options.usesOpaqueRules
                     ? dialect->getRegisteredInterface<OpaqueRulesInterface>()
                     : nullptr;
  bool changed = false;
  root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    std::unique_ptr<OpaqueRules> rules =
        format ? format->getRules(function) : std::make_unique<OpaqueRules>();
    if (rules)
      changed |= Simplifier(function, options, *rules).run();
    return WalkResult::skip();
  });
  return changed;
}
