//===- ConvTranspose.cpp - Lowers transposed convolutions -----------------===//
//
// Before cropping, output q * stride + r is the sum over j of
// input[q - j] * filter[j * stride + r]. So an ordinary convolution of stride 1
// computes each phase r as a channel of its own, and the phases are then
// interleaved. Unlike a convolution of an input with zeros inserted, this does
// not take stride times the work on each axis.
//
// Phases may differ in their taps: a kernel of 3 with a stride of 2 gives one
// phase two, and the other one. Zeros in the place of the missing taps would
// make NaN of an infinite input. So each run of like phases has a convolution
// of its own, and their results are concatenated.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <map>
#include <numeric>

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
  void gather(int64_t axis, ArrayRef<int64_t> places) {
    Shape shape = getShape();
    shape[axis] = places.size();
    Tensor table = Tensor::fromInts(
        RankedTensorType::get(places.size(), b.getI64Type()), places);
    Value indices =
        ConstantOp::create(b, cast<ElementsAttr>(storeConstant(table)));
    value = GatherOp::create(b, getType(shape), value, indices, axis);
  }

  Emitter &b;
  Value value;
};

/// Neighbouring phases of one axis that read the same inputs.
struct PhaseRun {
  int64_t phases = 1;
  /// Of each phase. Without any, it is only the bias.
  int64_t taps = 0;
  /// The place in the kernel of the first phase's first tap.
  int64_t firstTap = 0;
  /// That tap reads input q - delay.
  int64_t delay = 0;
};

/// One spatial axis, as the convolutions see it.
struct PhasedAxis {
  explicit PhasedAxis(const WindowAxis &axis);

  /// The delay of the last tap of `run`.
  int64_t getReach(const PhaseRun &run) const {
    return run.delay + (run.taps - 1) * dilation;
  }

  SmallVector<PhaseRun, 2> runs;
  /// From one tap of a phase to the next, in the kernel and in the input.
  int64_t tapStep, dilation;
  /// q runs from `skipped` up to the input's size plus `extra`.
  int64_t skipped, extra;
  /// What is still to be cropped at the front of the interleaved phases.
  int64_t crop;
};

/// Computes all phases, with the channels split into groups, the phases of each
/// axis, and the outputs of a group.
class PhaseBuilder {
public:
  PhaseBuilder(Emitter &b, ConvTransposeOp op, ValueRange operands);

  /// The phases that lie in the `chosen` runs of the first axes.
  Value build(SmallVector<PhaseRun> chosen = {});

  SmallVector<PhasedAxis, 3> axes;

private:
  Value getFilter(ArrayRef<PhaseRun> runs);
  Value convolve(ArrayRef<PhaseRun> runs);

  Emitter &b;
  ConvTransposeOp op;
  FilterShape shape;
  /// The filter's axes are those of the kernel, then group, output and input.
  Value input, filter, bias;
};
} // namespace

PhasedAxis::PhasedAxis(const WindowAxis &axis) {
  int64_t common = std::gcd(axis.stride, axis.dilation);
  tapStep = axis.stride / common;
  dilation = axis.dilation / common;
  std::map<int64_t, PhaseRun> byPhase;
  for (int64_t tap : llvm::seq(std::min(axis.kernel, tapStep)))
    byPhase[tap * axis.dilation % axis.stride] = {
        1, llvm::divideCeilSigned(axis.kernel - tap, tapStep), tap,
        tap * axis.dilation / axis.stride};

  int64_t next = 0;
  for (auto [phase, run] : byPhase) {
    if (phase > next)
      runs.push_back({phase - next});
    next = phase + 1;
    if (axis.dilation == 1 && phase > 0 && runs.back().taps == run.taps)
      ++runs.back().phases;
    else
      runs.push_back(run);
  }
  if (next < axis.stride)
    runs.push_back({axis.stride - next});

  // The output size is input * stride plus a constant.
  crop = axis.getPads(ShapedType::kDynamic)->begin;
  extra = llvm::divideCeilSigned(crop + axis.getOutputSize(0), axis.stride);
  // Leading windows whose outputs would all be cropped are left out.
  skipped = crop / axis.stride;
  // No convolution can have a negative padding.
  for (const PhaseRun &run : llvm::make_second_range(byPhase)) {
    skipped = std::min(skipped, getReach(run));
    extra = std::max(extra, run.delay);
  }
  crop -= skipped * axis.stride;
}

PhaseBuilder::PhaseBuilder(Emitter &b, ConvTransposeOp op, ValueRange operands)
    : b(b), op(op), shape(op.getFilterShape()), input(operands[0]),
      bias(op.getBias() ? operands[2] : nullptr) {
  for (const WindowAxis &axis : op.getWindow())
    axes.emplace_back(axis);
  // A row of the result then has all filters of a convolution side by side, so
  // that can store them in place. Without a window, little work is repeated.
  constexpr int64_t wideRow = 48, mostRows = 4;
  auto isPointwise = [](const PhasedAxis &axis) {
    return axis.runs.size() == 1 && axis.runs[0].taps == 1;
  };
  if (axes.size() == 2 && shape.groups == 1 &&
      llvm::all_of(axes, isPointwise) && axes[0].runs[0].phases <= mostRows &&
      axes[1].runs[0].phases * shape.outputsPerGroup >= wideRow) {
    PhaseRun all = axes[0].runs.pop_back_val();
    for (int64_t phase : llvm::seq(all.phases))
      axes[0].runs.push_back({1, 1, all.firstTap + phase, all.delay});
  }
  Shape sizes, order;
  for (const WeightAxis &axis : shape.view)
    sizes.push_back(axis.size);
  for (auto role : {WeightAxis::Kernel, WeightAxis::Group, WeightAxis::Output,
                    WeightAxis::Input})
    for (auto [index, axis] : llvm::enumerate(shape.view))
      if (axis.role == role)
        order.push_back(index);
  Chain chain{b, operands[1]};
  chain.reshape(sizes);
  chain.transpose(order);
  filter = chain.value;
}

/// An OIHW filter whose outputs run over groups, phases, then channels.
Value PhaseBuilder::getFilter(ArrayRef<PhaseRun> runs) {
  // Each kernel axis becomes two: the taps, from the last, and the phases.
  Chain chain{b, filter};
  for (auto [i, run] : llvm::enumerate(runs)) {
    Shape places;
    for (int64_t tap : llvm::reverse(llvm::seq(run.taps)))
      for (int64_t phase : llvm::seq(run.phases))
        places.push_back(run.firstTap + tap * axes[i].tapStep + phase);
    chain.gather(2 * i, places);
    chain.replaceAxes(2 * i, 1, {run.taps, run.phases});
  }
  int64_t count = runs.size();
  Shape order{2 * count};
  for (int64_t i : llvm::seq(count))
    order.push_back(2 * i + 1);
  order.append({2 * count + 1, 2 * count + 2});
  for (int64_t i : llvm::seq(count))
    order.push_back(2 * i);
  chain.transpose(order);
  chain.replaceAxes(
      0, count + 2,
      llvm::product_of(
          ArrayRef<int64_t>(chain.getShape()).take_front(count + 2)));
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

/// The phases of one run on each axis.
Value PhaseBuilder::convolve(ArrayRef<PhaseRun> runs) {
  Sizes sizes = b.getSizes(input), parts{shape.groups};
  Shape dilations, pads(2 * runs.size());
  int64_t phases = 1;
  for (auto [i, axis, run] : llvm::enumerate(axes, runs)) {
    Size &size = sizes[getFirstSpatialAxis(op.getLayout()) + i];
    size = size + (axis.extra - axis.skipped);
    dilations.push_back(axis.dilation);
    pads[i] = axis.getReach(run) - axis.skipped;
    pads[i + runs.size()] = axis.extra - run.delay;
    parts.push_back(run.phases);
    phases *= run.phases;
  }
  parts.push_back(shape.outputsPerGroup);
  int64_t channel = getChannelAxis(op.getLayout(), sizes.size());
  sizes[channel] = shape.getOutputChannels() * phases;

  Type element = op.getType().getElementType();
  Value start = bias ? repeatBias(b, bias, shape, phases) : nullptr, result;
  if (llvm::any_of(runs, [](const PhaseRun &run) { return run.taps == 0; }))
    result = b.finish(b.startSum(sizes, element, start, channel),
                      op.getActivation(), element);
  else
    result = ConvOp::create(
        b, op.getType().clone(getStaticShape(sizes)), input, getFilter(runs),
        start, op.getLayout(), FilterLayout::OIHW, shape.groups,
        /*strides=*/nullptr, b.getDenseI64ArrayAttr(dilations),
        Padding::Explicit, b.getDenseI64ArrayAttr(pads), op.getActivation(),
        Rounding::Floor);
  return b.replaceAxes(result, channel, 1, parts);
}

Value PhaseBuilder::build(SmallVector<PhaseRun> chosen) {
  size_t axis = chosen.size();
  if (axis == axes.size())
    return convolve(chosen);
  SmallVector<Value> parts;
  chosen.emplace_back();
  for (const PhaseRun &run : axes[axis].runs) {
    chosen.back() = run;
    parts.push_back(build(chosen));
  }
  if (parts.size() == 1)
    return parts[0];
  return tensor::ConcatOp::create(
      b, getChannelAxis(op.getLayout(), axes.size() + 2) + 1 + axis, parts);
}

/// Moves the phases of each of the `axes` to their spatial axis.
static Value interleave(Emitter &b, Value value, ChannelLayout layout,
                        int64_t axes) {
  int64_t channel = getChannelAxis(layout, axes + 2);
  int64_t spatial = channel == 1 ? axes + 3 : 1;
  Shape order{0};
  for (int64_t i : llvm::seq(axes))
    order.append({spatial + i, channel + 1 + i});
  order.insert(channel == 1 ? order.begin() + 1 : order.end(),
               {channel, channel + 1 + axes});
  value = b.transpose(value, order);
  // From the inside out, so that the first copy also puts the rows in order.
  for (int64_t pair : llvm::reverse(llvm::seq(axes + 1)))
    value = b.replaceAxes(value, 1 + 2 * pair, 2, {});
  return value;
}

Value lowering::lower(Emitter &b, ConvTransposeOp op, ValueRange operands) {
  PhaseBuilder phases(b, op, operands);
  Sizes starts(op.getType().getRank(), 0);
  for (auto [i, axis] : llvm::enumerate(phases.axes))
    starts[getFirstSpatialAxis(op.getLayout()) + i] = axis.crop;
  Value whole =
      interleave(b, phases.build(), op.getLayout(), phases.axes.size());
  return b.slice(whole, starts, b.getResultSizes(op, operands));
}
