//===- Cleanups.cpp - Removes ops that do nothing, and merges neighbours --===//
//
// Most of this is the work of the dialect's folders and canonicalizers. The
// patterns here are exact too, but only pay where each op is a kernel.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Simplifier.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::nn;

/// concat(concat(a, b), c, empty) = concat(a, b, c)
static LogicalResult flattenConcat(ConcatOp op, PatternRewriter &rewriter) {
  auto joins = [&](ConcatOp other) {
    return other && other.getAxis() == op.getAxis();
  };
  // The outermost op takes in the whole tree at once.
  if (op->hasOneUse() && joins(dyn_cast<ConcatOp>(*op->user_begin())))
    return failure();
  SmallVector<Value> parts, pending(llvm::reverse(op.getInputs()));
  while (!pending.empty()) {
    Value part = pending.pop_back_val();
    auto inner = part.getDefiningOp<ConcatOp>();
    if (joins(inner) && part.hasOneUse())
      llvm::append_range(pending, llvm::reverse(inner.getInputs()));
    else if (cast<ShapedType>(part.getType()).getDimSize(op.getAxis()) != 0)
      parts.push_back(part);
  }
  if (parts.empty() || llvm::equal(parts, op.getInputs()) ||
      llvm::any_of(llvm::seq(op.getType().getRank()), [&](int64_t axis) {
        // A vague type in between may have hidden that the parts do not fit.
        auto sizes = llvm::map_to_vector(parts, [&](Value part) {
          return cast<ShapedType>(part.getType()).getDimSize(axis);
        });
        return axis != op.getAxis() && failed(verifyCompatibleDims(sizes));
      }))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(parts); });
  return success();
}

/// concat(split(x)) = x
static LogicalResult joinSplit(ConcatOp op, PatternRewriter &rewriter) {
  auto split = op.getInputs()[0].getDefiningOp<SplitOp>();
  if (!split || split.getAxis() != op.getAxis() ||
      !llvm::equal(split.getParts(), op.getInputs()) ||
      split.getInput().getType() != op.getType())
    return failure();
  rewriter.replaceOp(op, split.getInput());
  return success();
}

/// A transpose that moves only axes of size 1 is a reshape. It becomes one if
/// it can then merge with another.
static LogicalResult transposeToReshape(TransposeOp op,
                                        PatternRewriter &rewriter) {
  if (!op.getInput().getDefiningOp<ReshapeOp>() &&
      !(op->hasOneUse() && isa<ReshapeOp>(*op->user_begin())))
    return failure();
  Shape moved, shape;
  for (int64_t axis : op.getPermutation()) {
    int64_t size = op.getInput().getType().getDimSize(axis);
    shape.push_back(ShapedType::isDynamic(size) ? -1 : size);
    if (size != 1)
      moved.push_back(axis);
  }
  if (!llvm::is_sorted(moved) || llvm::count(shape, -1) > 1 ||
      llvm::is_contained(shape, 0))
    return failure();
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), op.getInput(),
                                         shape);
  return success();
}

void nn::applyCleanups(Simplifier &simplifier) {
  // Given a list of ops, the driver leaves a host's ops alone.
  std::vector<Operation *> ops = simplifier.listOps();
  llvm::erase_if(ops, [&](Operation *op) {
    return isa<ConstantOp, OpaqueOp>(op) ||
           !simplifier.rules.mayCanonicalize(op);
  });
  if (ops.empty())
    return;

  MLIRContext *context = simplifier.function.getContext();
  RewritePatternSet patterns(context);
  // getRegisteredOperationsByDialect leaves out ops.
  for (RegisteredOperationName name : context->getRegisteredOperations())
    if (isa<NNDialect>(name.getDialect()))
      name.getCanonicalizationPatterns(patterns, context);
  patterns.add(flattenConcat).add(joinSplit).add(transposeToReshape);
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  config.setListener(
      cast<RewriterBase::Listener>(simplifier.rewriter.getListener()));
  (void)applyOpPatternsGreedily(ops, std::move(patterns), config);
}
