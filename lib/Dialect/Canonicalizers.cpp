//===- Canonicalizers.cpp - Merges two ops of one kind --------------------===//
//
//   %t = nn.transpose %x permutation = [1, 2, 0]
//   %y = nn.transpose %t permutation = [1, 2, 0]
//
// becomes
//
//   %y = nn.transpose %x permutation = [2, 0, 1]
//
// The outer op takes on the work of the inner one, and keeps its result type.
// If it then does nothing, its folder removes it. Every rewrite is exact.
//
//===----------------------------------------------------------------------===//

#include "nn/Dialect/NNOps.h"

#include "mlir/Dialect/Traits.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::nn;

/// Makes `op` read the input of `inner`, with `settings`. That must verify,
/// which a vague type between the two may have hidden.
template <typename OpT>
static LogicalResult absorb(PatternRewriter &rewriter, OpT op, OpT inner,
                            typename OpT::Properties settings) {
  SmallVector<Type> types;
  if (failed(OpT::inferReturnTypes(op.getContext(), std::nullopt,
                                   inner->getOperands(), nullptr, &settings, {},
                                   types)) ||
      !OpT::isCompatibleReturnTypes(types, op->getResultTypes()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getProperties() = settings;
    op.getInputMutable().assign(inner.getInput());
  });
  return success();
}

/// The same for an op without settings that keeps the shape.
template <typename OpT>
static LogicalResult bypass(PatternRewriter &rewriter, OpT op, OpT inner) {
  if (failed(verifyCompatibleShape(inner.getInput().getType(), op.getType())))
    return failure();
  rewriter.modifyOpInPlace(
      op, [&] { op.getInputMutable().assign(inner.getInput()); });
  return success();
}

LogicalResult IdentityOp::canonicalize(IdentityOp op,
                                       PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<IdentityOp>();
  return inner ? bypass(rewriter, op, inner) : failure();
}

/// Whether `to` holds every value of `from`, and is a float if that is. A cast
/// from an integer wraps, but one from a float saturates.
static bool isWidening(Type from, Type to) {
  if (isa<FloatType>(from) != isa<FloatType>(to) ||
      from.getIntOrFloatBitWidth() >= to.getIntOrFloatBitWidth())
    return false;
  return from.isUnsignedInteger() || from.isInteger(1) ||
         !to.isUnsignedInteger();
}

LogicalResult CastOp::canonicalize(CastOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<CastOp>();
  if (!inner || !isWidening(inner.getInput().getType().getElementType(),
                            inner.getType().getElementType()))
    return failure();
  return bypass(rewriter, op, inner);
}

LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return failure();
  // A size that is copied from the inner result is what the inner op made it.
  Shape shape(op.getShape());
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (size != 0)
      continue;
    size = inner.getShape()[axis];
    if (size == -1)
      size = inner.getType().getDimSize(axis);
    if (size <= 0 && inner.getShape()[axis] != 0)
      return failure();
  }
  Properties settings;
  settings.shape = rewriter.getDenseI64ArrayAttr(shape);
  return absorb(rewriter, op, inner, settings);
}

LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return failure();
  Shape permutation;
  for (int64_t axis : op.getPermutation())
    permutation.push_back(inner.getPermutation()[axis]);
  Properties settings;
  settings.permutation = rewriter.getDenseI64ArrayAttr(permutation);
  return absorb(rewriter, op, inner, settings);
}

LogicalResult BroadcastOp::canonicalize(BroadcastOp op,
                                        PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<BroadcastOp>();
  Shape shape;
  if (!inner || !OpTrait::util::getBroadcastedShape(inner.getShape(),
                                                    op.getShape(), shape))
    return failure();
  Properties settings;
  settings.shape = rewriter.getDenseI64ArrayAttr(shape);
  return absorb(rewriter, op, inner, settings);
}

LogicalResult PadOp::canonicalize(PadOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<PadOp>();
  if (!inner || inner.getMode() != op.getMode())
    return failure();
  // A mirrored or wrapped border would repeat the inner one.
  bool isSameFill =
      op.getMode() == PadMode::Edge ||
      (op.getMode() == PadMode::Constant &&
       APFloat(op.getValue()).bitwiseIsEqual(APFloat(inner.getValue())));
  if (!isSameFill)
    return failure();
  Shape pads(op.getPads());
  for (auto [pad, innerPad] : llvm::zip_equal(pads, inner.getPads()))
    pad += innerPad;
  Properties settings = op.getProperties();
  settings.pads = rewriter.getDenseI64ArrayAttr(pads);
  return absorb(rewriter, op, inner, settings);
}

/// What `outer` takes of what `inner` takes of an axis of a static `size`, as a
/// start, an end and a step.
static std::array<int64_t, 3> composeSlices(SliceOp inner, SliceOp outer,
                                            int64_t axis, int64_t size) {
  SliceOp::Range first = inner.getRange(axis, size);
  SliceOp::Range second = outer.getRange(axis, first.count);
  if (second.count == 0)
    return {0, 0, 1};
  int64_t start = first.start + second.start * first.step;
  int64_t step = second.count == 1 ? 1 : first.step * second.step;
  int64_t end = start + (second.count - 1) * step + (step > 0 ? 1 : -1);
  // An end of -1 would count from the back.
  return {start, end < 0 ? -size - 1 : end, step};
}

LogicalResult SliceOp::canonicalize(SliceOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<SliceOp>();
  if (!inner)
    return failure();
  Shape axes, starts, ends, steps;
  for (SliceOp slice : {inner, op}) {
    for (auto [entry, axis] : llvm::enumerate(slice.getAxes())) {
      std::array<int64_t, 3> range = {
          slice.getStarts()[entry], slice.getEnds()[entry],
          slice.getSteps() ? (*slice.getSteps())[entry] : 1};
      if (slice == inner && llvm::is_contained(op.getAxes(), axis))
        continue;
      if (slice == op && llvm::is_contained(inner.getAxes(), axis)) {
        int64_t size = inner.getInput().getType().getDimSize(axis);
        if (ShapedType::isDynamic(size))
          return failure();
        range = composeSlices(inner, op, axis, size);
      }
      axes.push_back(axis);
      starts.push_back(range[0]);
      ends.push_back(range[1]);
      steps.push_back(range[2]);
    }
  }
  Properties settings;
  settings.axes = rewriter.getDenseI64ArrayAttr(axes);
  settings.starts = rewriter.getDenseI64ArrayAttr(starts);
  settings.ends = rewriter.getDenseI64ArrayAttr(ends);
  if (llvm::any_of(steps, [](int64_t step) { return step != 1; }))
    settings.steps = rewriter.getDenseI64ArrayAttr(steps);
  return absorb(rewriter, op, inner, settings);
}
