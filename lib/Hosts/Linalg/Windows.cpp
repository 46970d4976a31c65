//===- Windows.cpp - Where the taps of a linalg convolution fall ----------===//
//
// A convolution indexes each spatial axis of its input with
//
//   output * stride + tap * dilation
//
// whether it is a named op or a generic. It does not pad, so a tensor.pad with
// zeros before it counts as its padding. Parallel branches can merge if each
// states such a window, and one of them takes a wider one.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Constants.h"
#include "Hosts/Linalg/Body.h"
#include "Hosts/Linalg/Linalg.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using linalg::LinalgOp;

namespace {
/// An axis of the input that taps slide along.
struct SpatialAxis {
  unsigned axis;
  /// The loops over the outputs and over the taps.
  AffineDimExpr output, tap;
  int64_t stride, dilation;
};
} // namespace

/// The spatial axes of a convolution. Fails unless the weights have their taps
/// in the same order, and all axes but the channels lie as in the result. Only
/// channels may follow a spatial axis, since a `TapWindow` does not name its
/// axes: one along the height would look like one along the width.
static std::optional<SmallVector<SpatialAxis>>
getSpatialAxes(LinalgOp op, const LinearForm &form) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap input = maps[form.inputOperand], output = maps[2];
  if (input.getNumResults() != output.getNumResults())
    return std::nullopt;
  SmallVector<AffineExpr> taps;
  for (auto [axis, loop] : llvm::zip_equal(
           form.weightLayout, maps[1 - form.inputOperand].getResults()))
    if (axis.role == WeightAxis::Kernel)
      taps.push_back(loop);

  SmallVector<SpatialAxis> spatial;
  for (auto [axis, index] : llvm::enumerate(input.getResults())) {
    if (isa<AffineDimExpr>(index)) {
      if ((index != output.getResult(axis) || !spatial.empty()) &&
          llvm::none_of(form.inputAxes, [axis = int64_t(axis)](auto own) {
            return own.index == axis;
          }))
        return std::nullopt;
      continue;
    }
    auto outputLoop = dyn_cast<AffineDimExpr>(output.getResult(axis));
    std::optional<LinearIndex> linear =
        readLinearIndex(index, op.getNumLoops());
    if (!outputLoop || !linear || spatial.size() == taps.size())
      return std::nullopt;
    auto tap = cast<AffineDimExpr>(taps[spatial.size()]);
    int64_t stride = linear->factors[outputLoop.getPosition()];
    int64_t dilation = linear->factors[tap.getPosition()];
    if (stride < 1 || dilation < 1 || linear->offset != 0 ||
        llvm::count(linear->factors, 0) + 2 != op.getNumLoops())
      return std::nullopt;
    spatial.push_back({unsigned(axis), outputLoop, tap, stride, dilation});
  }
  if (taps.size() != spatial.size() ||
      (!taps.empty() && form.inputAxes.empty()))
    return std::nullopt;
  return spatial;
}

void hosts::readLinalgWindow(Operation *op, LinearForm &form,
                             ConstantEvaluator &constants) {
  auto spatial = getSpatialAxes(cast<LinalgOp>(op), form);
  if (!spatial)
    return;
  Value input = op->getOperand(form.inputOperand);
  TapWindow window;
  SmallVector<unsigned> axes;
  for (const SpatialAxis &each : *spatial) {
    if (ShapedType::isDynamic(getShape(input)[each.axis]) ||
        ShapedType::isDynamic(getShape(op->getResult(0))[each.axis]))
      return;
    axes.push_back(each.axis);
    window.strides.push_back(each.stride);
    window.dilations.push_back(each.dilation);
  }
  window.padBegin = window.padEnd = SmallVector<int64_t>(axes.size());
  form.window = std::move(window);

  auto pad = input.getDefiningOp<tensor::PadOp>();
  if (!pad || !pad.getConstantPaddingValue() ||
      readUniform(pad.getConstantPaddingValue(), constants) != 0.0)
    return;
  ArrayRef<int64_t> low = pad.getStaticLow(), high = pad.getStaticHigh();
  for (unsigned axis = 0; axis < low.size(); ++axis)
    if (llvm::is_contained(axes, axis)
            ? std::min(
                  {low[axis], high[axis], getShape(pad.getSource())[axis]}) < 0
            : low[axis] != 0 || high[axis] != 0)
      return;
  form.isPaddedByProducer = true;
  for (auto [index, axis] : llvm::enumerate(axes)) {
    form.window->padBegin[index] = low[axis];
    form.window->padEnd[index] = high[axis];
  }
}

static void setDilations(LinalgOp op, const LinearForm &form,
                         ArrayRef<SpatialAxis> spatial,
                         ArrayRef<int64_t> dilations) {
  Builder builder(op.getContext());
  auto generic = dyn_cast<linalg::GenericOp>(op.getOperation());
  if (!generic) {
    op->setAttr("dilations", builder.getI64TensorAttr(dilations));
    op->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
    return;
  }
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap &map = maps[form.inputOperand];
  SmallVector<AffineExpr> indices(map.getResults());
  for (auto [each, dilation] : llvm::zip_equal(spatial, dilations))
    indices[each.axis] = each.output * each.stride + each.tap * dilation;
  map = AffineMap::get(map.getNumDims(), 0, indices, op.getContext());
  generic.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
}

void hosts::setLinalgWindow(Operation *op, RewriterBase &rewriter,
                            const LinearForm &form, const TapWindow &window) {
  Value input = op->getOperand(form.inputOperand);
  auto oldPad = input.getDefiningOp<tensor::PadOp>();
  if (form.isPaddedByProducer)
    input = oldPad.getSource();
  SmallVector<int64_t> low(getShape(input).size()), high = low, oldDilations;
  SmallVector<SpatialAxis> spatial = *getSpatialAxes(cast<LinalgOp>(op), form);
  for (auto [index, each] : llvm::enumerate(spatial)) {
    low[each.axis] = window.padBegin[index];
    high[each.axis] = window.padEnd[index];
    oldDilations.push_back(each.dilation);
  }

  auto isZero = [](int64_t size) { return size == 0; };
  if (form.isPaddedByProducer && oldPad.getStaticLow() == ArrayRef(low) &&
      oldPad.getStaticHigh() == ArrayRef(high)) {
    input = oldPad;
  } else if (!llvm::all_of(low, isZero) || !llvm::all_of(high, isZero)) {
    Value zero = arith::ConstantOp::create(
        rewriter, op->getLoc(),
        rewriter.getZeroAttr(getElementTypeOrSelf(input)));
    input = tensor::PadOp::create(
        rewriter, op->getLoc(), Type(), input,
        getAsIndexOpFoldResult(op->getContext(), low),
        getAsIndexOpFoldResult(op->getContext(), high), zero,
        form.isPaddedByProducer && oldPad.getNofold());
  }
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(form.inputOperand, input);
    // Shortcut: the indexing maps that the op has are still right.
    if (window.dilations != oldDilations)
      setDilations(cast<LinalgOp>(op), form, spatial, window.dilations);
  });
}
