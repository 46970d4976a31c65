//===- ConvTranspose.cpp - Lowers transposed convolutions -----------------===//
//
// Before cropping, output q * stride + r is the sum over j of
// input[q - j] * filter[j * stride + r]. So an ordinary convolution of stride 1
// computes each phase r as a channel of its own, and the phases are then
// interleaved. Unlike a convolution of an input with zeros inserted, this does
// not take stride times the work on each axis.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

namespace {
/// Appends nn ops to a statically shaped value.
struct Chain {
  Shape getShape() const { return Shape(getTensorType(value).getShape()); }
  Type getType(ArrayRef<int64_t> shape) const {
    return getTensorType(value).clone(shape);
  }

  void reshape(ArrayRef<int64_t> shape) {
    value = ReshapeOp::create(b, getType(shape), value, shape);
  }
  /// Replaces `count` axes, from `axis` on, by `sizes`.
  void replaceAxes(int64_t axis, int64_t count, ArrayRef<int64_t> sizes) {
    Shape shape = getShape();
    shape.insert(
        shape.erase(shape.begin() + axis, shape.begin() + axis + count),
        sizes.begin(), sizes.end());
    reshape(shape);
  }
  void transpose(ArrayRef<int64_t> order) {
    Shape old = getShape(), shape;
    for (int64_t axis : order)
      shape.push_back(old[axis]);
    value = TransposeOp::create(b, getType(shape), value, order);
  }
  /// Appends zeros to `axis`, or cuts it short.
  void resize(int64_t axis, int64_t size) {
    Shape shape = getShape(), pads(2 * shape.size(), 0);
    int64_t growth = size - std::exchange(shape[axis], size);
    pads[shape.size() + axis] = growth;
    if (growth > 0)
      value =
          PadOp::create(b, getType(shape), value, pads, PadMode::Constant, 0.0);
    else if (growth < 0)
      value = SliceOp::create(b, getType(shape), value, axis, int64_t(0), size,
                              nullptr);
  }
  void reverse(int64_t axis) {
    value = SliceOp::create(b, value.getType(), value, axis, int64_t(-1),
                            -maxElements, b.getDenseI64ArrayAttr(-1));
  }

  Emitter &b;
  Value value;
};
} // namespace

/// The taps of one phase.
static int64_t countTaps(const WindowAxis &axis) {
  return axis.stride == 1
             ? axis.kernel
             : llvm::divideCeilSigned(axis.getEffectiveKernel(), axis.stride);
}

/// An OIHW filter whose outputs run over groups, phases, then channels.
static Value splitPhases(Emitter &b, Value filter, const FilterShape &shape,
                         const Window &window) {
  Chain chain{b, filter};
  Shape sizes, order;
  for (const WeightAxis &axis : shape.view)
    sizes.push_back(axis.size);
  for (auto role : {WeightAxis::Kernel, WeightAxis::Group, WeightAxis::Output,
                    WeightAxis::Input})
    for (auto [index, axis] : llvm::enumerate(shape.view))
      if (axis.role == role)
        order.push_back(index);
  chain.reshape(sizes);
  chain.transpose(order);

  // Each kernel axis becomes two: the taps and the phases.
  for (auto [i, axis] : llvm::enumerate(window)) {
    int64_t at = 2 * i, taps = countTaps(axis);
    if (axis.stride > 1 && axis.dilation > 1) {
      chain.replaceAxes(at, 1, {axis.kernel, 1});
      chain.resize(at + 1, axis.dilation);
      chain.replaceAxes(at, 2, axis.kernel * axis.dilation);
    }
    chain.resize(at, taps * axis.stride);
    chain.replaceAxes(at, 1, {taps, axis.stride});
    chain.reverse(at);
  }
  int64_t axes = window.size();
  order = {2 * axes};
  for (int64_t i : llvm::seq(axes))
    order.push_back(2 * i + 1);
  order.append({2 * axes + 1, 2 * axes + 2});
  for (int64_t i : llvm::seq(axes))
    order.push_back(2 * i);
  chain.transpose(order);
  chain.replaceAxes(
      0, axes + 2,
      llvm::product_of(
          ArrayRef<int64_t>(chain.getShape()).take_front(axes + 2)));
  return chain.value;
}

static Value repeatBias(Emitter &b, Value bias, const FilterShape &shape,
                        int64_t phases) {
  Chain chain{b, bias};
  chain.reshape({shape.groups, 1, shape.outputsPerGroup});
  Shape wide{shape.groups, phases, shape.outputsPerGroup};
  chain.value = BroadcastOp::create(b, chain.getType(wide), chain.value, wide);
  chain.reshape(shape.getOutputChannels() * phases);
  return chain.value;
}

/// Moves each phase from the channels to its spatial axis.
static Value interleave(Emitter &b, Value value, ChannelLayout layout,
                        const FilterShape &shape, const Window &window) {
  int64_t axes = window.size(), channel = getChannelAxis(layout, axes + 2);
  Sizes parts{shape.groups};
  for (const WindowAxis &axis : window)
    parts.push_back(axis.stride);
  parts.push_back(shape.outputsPerGroup);
  value = b.replaceAxes(value, channel, 1, parts);

  int64_t spatial = channel == 1 ? axes + 3 : 1;
  Shape order{0};
  for (int64_t i : llvm::seq(axes))
    order.append({spatial + i, channel + 1 + i});
  order.insert(channel == 1 ? order.begin() + 1 : order.end(),
               {channel, channel + 1 + axes});
  value = b.transpose(value, order);
  for (int64_t axis : llvm::seq<int64_t>(1, axes + 2))
    value = b.replaceAxes(value, axis, 2, {});
  return value;
}

Value lowering::lower(Emitter &b, ConvTransposeOp op, ValueRange operands) {
  FilterShape shape = op.getFilterShape();
  Window window = op.getWindow();
  Sizes sizes = b.getSizes(operands[0]), starts(sizes.size(), 0);
  Shape wide(getTensorType(operands[0]).getShape()), dilations,
      pads(2 * window.size());
  int64_t phases = 1;
  for (auto [i, axis] : llvm::enumerate(window)) {
    int64_t at = getFirstSpatialAxis(op.getLayout()) + i;
    // The output size is input * stride plus a constant.
    int64_t excess = axis.getOutputSize(0),
            crop = axis.getPads(ShapedType::kDynamic)->begin;
    int64_t extra = std::max<int64_t>(
        0, llvm::divideCeilSigned(crop + excess, axis.stride));
    dilations.push_back(axis.stride == 1 ? axis.dilation : 1);
    // Leading windows whose outputs would all be cropped are left out.
    int64_t reach = (countTaps(axis) - 1) * dilations.back();
    int64_t skipped = std::min(crop / axis.stride, reach);
    pads[i] = reach - skipped;
    pads[i + window.size()] = extra;
    wide[at] = sizes[at].isStatic() ? wide[at] + extra - skipped : wide[at];
    starts[at] = crop - skipped * axis.stride;
    sizes[at] = axis.computeOutputSize(sizes[at]);
    phases *= axis.stride;
  }
  int64_t channel = getChannelAxis(op.getLayout(), sizes.size());
  sizes[channel] = shape.getOutputChannels();
  wide[channel] = shape.getOutputChannels() * phases;

  Value filter = splitPhases(b, operands[1], shape, window);
  Value bias =
      op.getBias() ? repeatBias(b, operands[2], shape, phases) : nullptr;
  Value result = ConvOp::create(
      b, op.getType().clone(wide), operands[0], filter, bias, op.getLayout(),
      FilterLayout::OIHW, shape.groups, /*strides=*/nullptr,
      b.getDenseI64ArrayAttr(dilations), Padding::Explicit,
      b.getDenseI64ArrayAttr(pads), op.getActivation(), Rounding::Floor);
  if (phases > 1)
    result = interleave(b, result, op.getLayout(), shape, window);
  return b.slice(result, starts, sizes);
}
