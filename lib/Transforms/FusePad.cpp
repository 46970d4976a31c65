//===- FusePad.cpp - A zero pad goes into the conv after it ---------------===//
//
//   %0 = nn.pad %x pads = [0, 0, 1, 1, 0, 0, 1, 1]
//   %1 = nn.conv %0, %w          ->     %1 = nn.conv %x, %w pads = [1, 1, 1, 1]
//
//===----------------------------------------------------------------------===//

#include "Dialect/Disputed.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Transforms/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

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

    rewriter.modifyOpInPlace(conv, [&] {
      // SAME ignores the rounding, and its pads give its size rounding down.
      if (window[0].isSame())
        conv.setRounding(Rounding::Floor);
      conv.setPadding(Padding::Explicit);
      conv.setPads(pads);
      conv.getInputMutable().assign(pad.getInput());
    });
    return success();
  }
};
} // namespace

void nn::populateFusePadPatterns(RewritePatternSet &patterns) {
  patterns.add<FusePadIntoConv>(patterns.getContext());
}
