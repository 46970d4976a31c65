//===- FusePad.cpp - --nn-fuse-pad ----------------------------------------===//
//
// Folds a pad with zeros into the convolution after it.
//
//   %0 = nn.pad %x pads = [0, 0, 1, 1, 0, 0, 1, 1]
//   %1 = nn.conv %0, %w          ->     %1 = nn.conv %x, %w pads = [1, 1, 1, 1]
//
// The convolution's own padding is made explicit, and the pad's widths are
// added to it. The pad stays as long as it has other users.
//
// The pass also folds a pad into an average pool, and a crop into the
// convolution before it. That work is done in Fold/Moves/Borders.cpp.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Disputed.h"
#include "Support/Shapes.h"
#include "Transforms/Utils/FoldPass.h"
#include "mlir/IR/TypeUtilities.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Transforms/Passes.h"
#include "nn/Transforms/Patterns.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEPAD
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Whether `conv` is still valid with the sizes that the type of `pad` hides.
static bool fitsKnownSizes(ConvOp conv, PadOp pad) {
  ScopedDiagnosticHandler silence(conv.getContext(), [](Diagnostic &) {});
  FailureOr<Shapes> padded = inferResultShapes(pad);
  SmallVector<Shape> operands{padded->front()};
  for (Value operand : conv->getOperands().drop_front())
    operands.emplace_back(getShape(operand));
  FailureOr<Shapes> result = conv.inferShapes(operands);
  return succeeded(result) && succeeded(verifyCompatibleShape(
                                  result->front(), conv.getType().getShape()));
}

/// Whether `pad` adds zeros along the spatial axes of `layout` alone, and knows
/// the same sizes of its input and its result.
static bool isPlainSpatialPad(PadOp pad, ChannelLayout layout) {
  if (!pad || pad.getMode() != PadMode::Constant || pad.getValue() != 0)
    return false;
  ArrayRef<int64_t> from = getShape(pad.getInput()), to = getShape(pad);
  int64_t rank = int64_t(from.size());
  return llvm::all_of(llvm::seq(rank), [&](int64_t axis) {
    bool isSpatial = axis != 0 && axis != getChannelAxis(layout, rank);
    return from[axis] != 0 &&
           ShapedType::isDynamic(from[axis]) ==
               ShapedType::isDynamic(to[axis]) &&
           (isSpatial || (!pad.getPads()[axis] && !pad.getPads()[axis + rank]));
  });
}

/// Makes each pad of the long chain that ends in `value` read the chain's
/// start. Otherwise a convolution beside each pad would absorb all those before
/// it one by one, in quadratic time.
static void shortenPadChain(PatternRewriter &rewriter, Value value,
                            ChannelLayout layout) {
  constexpr size_t longChain = 8;
  SmallVector<PadOp> chain;
  for (; isPlainSpatialPad(value.getDefiningOp<PadOp>(), layout);
       value = chain.back().getInput())
    chain.push_back(value.getDefiningOp<PadOp>());
  if (chain.size() < longChain)
    return;
  SmallVector<int64_t> total(chain.front().getPads().size());
  for (PadOp pad : llvm::reverse(chain)) {
    for (auto [sum, width] : llvm::zip_equal(total, pad.getPads()))
      sum += width;
    if (*llvm::max_element(total) > maxWindowSetting) {
      llvm::copy(pad.getPads(), total.begin());
      value = pad.getInput();
    }
    rewriter.modifyOpInPlace(pad, [&] {
      pad.setPads(total);
      pad.getInputMutable().assign(value);
    });
  }
}

namespace {
struct FusePadIntoConv : OpRewritePattern<ConvOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(ConvOp conv,
                                PatternRewriter &rewriter) const override {
    auto pad = conv.getInput().getDefiningOp<PadOp>();
    if (!pad || pad.getMode() != PadMode::Constant || pad.getValue() != 0)
      return rewriter.notifyMatchFailure(conv, "the input is no zero pad");
    if (isDisputed(conv))
      return rewriter.notifyMatchFailure(conv, "runtimes disagree on SAME");

    // A conv pads only its spatial axes, and needs something to slide over.
    ArrayRef<int64_t> padded = conv.getInput().getType().getShape();
    int64_t rank = padded.size();
    ArrayRef<int64_t> before = pad.getPads().take_front(rank);
    ArrayRef<int64_t> after = pad.getPads().drop_front(rank);
    for (int64_t axis : {int64_t(0), getChannelAxis(conv.getLayout(), rank)})
      if (before[axis] || after[axis])
        return rewriter.notifyMatchFailure(conv,
                                           "batch or channels are padded");
    ArrayRef<int64_t> source = pad.getInput().getType().getShape();
    if (llvm::is_contained(source, 0))
      return rewriter.notifyMatchFailure(conv, "the pad's input is empty");
    int64_t channel = getChannelAxis(conv.getLayout(), rank);
    if (source[channel] != padded[channel])
      return rewriter.notifyMatchFailure(conv, "the channel count is dynamic");

    Window window = conv.getWindow();
    SmallVector<int64_t> pads(2 * window.size());
    for (auto [i, axis] : llvm::enumerate(window)) {
      int64_t index = getFirstSpatialAxis(conv.getLayout()) + i;
      std::optional<WindowAxis::Pads> own = axis.getPads(padded[index]);
      if (!own)
        return rewriter.notifyMatchFailure(conv,
                                           "SAME depends on a dynamic size");
      pads[i] = own->begin + before[index];
      pads[i + window.size()] = own->end + after[index];
    }
    if (*llvm::max_element(pads) > maxWindowSetting)
      return rewriter.notifyMatchFailure(conv, "the padding is too wide");

    if (!fitsKnownSizes(conv, pad))
      return rewriter.notifyMatchFailure(conv, "the sizes are at odds");

    rewriter.modifyOpInPlace(conv, [&] {
      // SAME ignores the rounding, and its pads give its size rounding down.
      if (window[0].isSame())
        conv.setRounding(Rounding::Floor);
      conv.setPadding(Padding::Explicit);
      conv.setPads(pads);
      conv.getInputMutable().assign(pad.getInput());
    });
    shortenPadChain(rewriter, pad.getInput(), conv.getLayout());
    return success();
  }
};

struct FusePadPass : nn::impl::NNFusePadBase<FusePadPass> {
  using Base::Base;
  void runOnOperation() override {
    runFoldPass(getOperation(), {Fold::Pad}, explain);
  }
};
} // namespace

void nn::populateFusePadPatterns(RewritePatternSet &patterns) {
  patterns.add<FusePadIntoConv>(patterns.getContext());
}
