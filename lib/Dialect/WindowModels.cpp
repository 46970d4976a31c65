//===- WindowModels.cpp - nn ops that can take a new window ---------------===//

#include "Dialect/Disputed.h"
#include "Dialect/FoldModels.h"
#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

/// The taps of `op`, unless its padding depends on a dynamic size. Where it
/// rounds its size up, that counts as more padding.
template <typename OpT>
static std::optional<TapWindow> readTaps(OpT op) {
  TapWindow taps;
  ArrayRef<int64_t> sizes =
      getShape(op.getInput()).drop_front(getFirstSpatialAxis(op.getLayout()));
  for (auto [axis, size] : llvm::zip(op.getWindow(), sizes)) {
    std::optional<WindowAxis::Pads> pads = axis.getPads(size);
    bool mayOverhang = axis.rounding != Rounding::Floor && axis.stride > 1;
    if (!pads || (mayOverhang && ShapedType::isDynamic(size)))
      return std::nullopt;
    taps.strides.push_back(axis.stride);
    taps.dilations.push_back(axis.dilation);
    taps.padBegin.push_back(pads->begin);
    taps.padEnd.push_back(pads->end +
                          (mayOverhang ? axis.getOverhang(size) : 0));
  }
  return taps;
}

std::optional<TapWindow> nn::getTaps(ConvOp conv) { return readTaps(conv); }

/// Checks that the pool divides each sum by the size of its kernel.
static Objection checkFixedDivisor(AvgPoolOp pool, const TapWindow &taps) {
  if (pool->hasAttr(skipsPaddingAttrName))
    return Refusal("{op} cannot count padding in this opset", pool);
  for (auto [axis, begin, end] :
       llvm::zip_equal(pool.getWindow(), taps.padBegin, taps.padEnd)) {
    if (end != axis.explicitPads.end)
      return Refusal("{op} rounds its size up", pool);
    if ((begin != 0 || end != 0) && !pool.getCountPadding())
      return Refusal("{op} does not count its own padding", pool);
  }
  return std::nullopt;
}

namespace {
template <typename OpT>
struct WindowModel : WindowOpInterface::ExternalModel<WindowModel<OpT>, OpT> {
  static constexpr bool isPool = std::is_same_v<OpT, AvgPoolOp>;
  static constexpr bool isTransposed = std::is_same_v<OpT, ConvTransposeOp>;

  Outcome<WindowForm> describeWindow(Operation *op) const {
    auto windowed = cast<OpT>(op);
    std::optional<TapWindow> taps = readTaps(windowed);
    if (!taps)
      return Refusal("the padding of {op} depends on a dynamic size", op);
    // Runtimes split SAME padding differently for the other two.
    bool isSame = windowed.getWindow().front().isSame();
    if (isDisputed(op) || (!std::is_same_v<OpT, ConvOp> && isSame))
      return Refusal("runtimes disagree on the padding of {op}", op);
    WindowForm form;
    form.kind = isPool         ? WindowForm::Kind::Average
                : isTransposed ? WindowForm::Kind::TransposedConvolution
                               : WindowForm::Kind::Convolution;
    form.taps = std::move(*taps);
    for (const WindowAxis &axis : windowed.getWindow()) {
      form.spatialAxes.push_back(getFirstSpatialAxis(windowed.getLayout()) +
                                 int64_t(form.kernel.size()));
      form.kernel.push_back(axis.kernel);
    }
    if constexpr (isPool)
      if (Objection objection = checkFixedDivisor(windowed, form.taps))
        return *objection;
    return form;
  }

  void setWindow(Operation *op, const TapWindow &taps) const {
    auto windowed = cast<OpT>(op);
    auto unlessAll = [](ArrayRef<int64_t> values, int64_t usual) {
      bool isDefault = size_t(llvm::count(values, usual)) == values.size();
      return isDefault ? std::nullopt : std::optional(values);
    };
    SmallVector<int64_t> pads = taps.padBegin;
    pads.append(taps.padEnd);
    windowed.setPadding(Padding::Explicit);
    windowed.setPads(unlessAll(pads, 0));
    windowed.setDilations(unlessAll(taps.dilations, 1));
    if constexpr (!isTransposed)
      windowed.setRounding(Rounding::Floor);
    if constexpr (isPool)
      windowed.setCountPadding(true);
  }
};
} // namespace

void nn::attachWindowModels(MLIRContext &context) {
  ConvOp::attachInterface<WindowModel<ConvOp>>(context);
  ConvTransposeOp::attachInterface<WindowModel<ConvTransposeOp>>(context);
  AvgPoolOp::attachInterface<WindowModel<AvgPoolOp>>(context);
}
