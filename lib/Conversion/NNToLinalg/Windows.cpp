//===- Windows.cpp - Lowers convolutions and pools ------------------------===//
//
//   %y = nn.conv %x, %w, %b pads = [1, 1, 1, 1]
//
// becomes
//
//   %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1]
//   %init = linalg.broadcast ins(%b) dimensions = [0, 2, 3]
//   %y = linalg.conv_2d_nchw_fchw ins(%padded, %w) outs(%init)
//
// or a linalg.generic where no named op fits. Letters name the operands' axes:
// N for the batch, G for groups, I and O for the input and output channels of a
// group, and S and K for all spatial and all kernel axes. A pool is a depthwise
// op whose kernel holds no data.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

namespace {
/// A window on an axis of a given size.
struct PlacedAxis : WindowAxis {
  PlacedAxis(const WindowAxis &axis, Size input);

  /// The taps of window `position` that fall on the input, or also on its
  /// padding.
  Size countTaps(Size position, bool withPadding) const {
    Size start = position * stride - begin;
    Size low = withPadding ? Size(0) - begin : 0,
         high = withPadding ? input + end : input;
    return ((high - start).ceilDiv(dilation).min(kernel) -
            (low - start).ceilDiv(dilation).max(0))
        .max(0);
  }

  Size input, output, begin, end;
  /// How far the last window reaches past the padding.
  Size overhang = 0;
};

/// Pools have no weights.
enum class Kind { Conv, IntegerConv, Sum, Max, UnsignedMax };

struct NamedOp {
  Kind kind;
  ChannelLayout layout;
  size_t axes;
  StringRef filter;
  Value (*create)(Emitter &, ValueRange inputs, Value init, Attribute strides,
                  Attribute dilations);
};
} // namespace

PlacedAxis::PlacedAxis(const WindowAxis &axis, Size input)
    : WindowAxis(axis), input(input), output(computeOutputSize(input)),
      begin(explicitPads.begin), end(explicitPads.end) {
  int64_t extent = getEffectiveKernel();
  auto getExcess = [&] { return (output - 1) * stride + extent - input; };
  if (isSame()) {
    Size total = stride == 1 ? extent - 1 : getExcess().max(0);
    begin =
        padding == Padding::SameUpper ? total.floorDiv(2) : total.ceilDiv(2);
    end = total - begin;
  } else if (rounding != Rounding::Floor) {
    // A border that no window reads does no harm, and a static one is cheaper.
    overhang =
        input.isStatic() ? (getExcess() - (begin + end)).max(0) : stride - 1;
  }
}

template <typename OpT>
static Value create(Emitter &b, ValueRange inputs, Value init,
                    Attribute strides, Attribute dilations) {
  return OpT::create(b, init.getType(), inputs, init, strides, dilations)
      .getResult(0);
}

static const NamedOp *findNamedOp(Kind kind, ChannelLayout layout, size_t axes,
                                  StringRef filter) {
  using namespace linalg;
  constexpr auto first = ChannelLayout::ChannelsFirst,
                 last = ChannelLayout::ChannelsLast;
  static const NamedOp ops[] = {
      {Kind::Conv, first, 1, "OIK", create<Conv1DNcwFcwOp>},
      {Kind::Conv, first, 2, "OIK", create<Conv2DNchwFchwOp>},
      {Kind::Conv, first, 3, "OIK", create<Conv3DNcdhwFcdhwOp>},
      {Kind::Conv, first, 2, "GOIK", create<Conv2DNgchwGfchwOp>},
      {Kind::Conv, first, 1, "GK", create<DepthwiseConv1DNcwCwOp>},
      {Kind::Conv, first, 2, "GK", create<DepthwiseConv2DNchwChwOp>},
      {Kind::Conv, first, 3, "GK", create<DepthwiseConv3DNcdhwCdhwOp>},
      {Kind::Conv, last, 1, "KIO", create<Conv1DNwcWcfOp>},
      {Kind::Conv, last, 2, "KIO", create<Conv2DNhwcHwcfOp>},
      {Kind::Conv, last, 3, "KIO", create<Conv3DNdhwcDhwcfOp>},
      {Kind::Conv, last, 2, "OKI", create<Conv2DNhwcFhwcOp>},
      {Kind::Conv, last, 2, "GOKI", create<Conv2DNhwgcGfhwcOp>},
      {Kind::Conv, last, 1, "KG", create<DepthwiseConv1DNwcWcOp>},
      {Kind::Conv, last, 2, "KG", create<DepthwiseConv2DNhwcHwcOp>},
      {Kind::Conv, last, 3, "KG", create<DepthwiseConv3DNdhwcDhwcOp>},
      {Kind::Conv, last, 1, "KGO", create<DepthwiseConv1DNwcWcmOp>},
      {Kind::Conv, last, 2, "KGO", create<DepthwiseConv2DNhwcHwcmOp>},
      {Kind::Conv, last, 3, "KGO", create<DepthwiseConv3DNdhwcDhwcmOp>},
      {Kind::Sum, first, 1, "K", create<PoolingNcwSumOp>},
      {Kind::Sum, first, 2, "K", create<PoolingNchwSumOp>},
      {Kind::Sum, last, 1, "K", create<PoolingNwcSumOp>},
      {Kind::Sum, last, 2, "K", create<PoolingNhwcSumOp>},
      {Kind::Sum, last, 3, "K", create<PoolingNdhwcSumOp>},
      {Kind::Max, first, 1, "K", create<PoolingNcwMaxOp>},
      {Kind::Max, first, 2, "K", create<PoolingNchwMaxOp>},
      {Kind::Max, last, 1, "K", create<PoolingNwcMaxOp>},
      {Kind::Max, last, 2, "K", create<PoolingNhwcMaxOp>},
      {Kind::Max, last, 3, "K", create<PoolingNdhwcMaxOp>},
      {Kind::UnsignedMax, last, 1, "K", create<PoolingNwcMaxUnsignedOp>},
      {Kind::UnsignedMax, last, 2, "K", create<PoolingNhwcMaxUnsignedOp>},
  };
  const NamedOp *found = llvm::find_if(ops, [&](const NamedOp &op) {
    return op.kind == kind && op.layout == layout && op.axes == axes &&
           op.filter == filter;
  });
  return found == std::end(ops) ? nullptr : found;
}

namespace {
/// The windows of one op on its input.
class Slider {
public:
  Slider(Emitter &b, Value input, ChannelLayout layout, const Window &window)
      : b(b), input(input), layout(layout), sizes(b.getSizes(input)) {
    for (auto [i, axis] : llvm::enumerate(window))
      axes.emplace_back(axis, sizes[getFirstSpatialAxis(layout) + i]);
  }

  int64_t getChannels() const { return getChannelAxis(layout, sizes.size()); }
  Value getPaddedInput(Value scalar);
  /// The result's sizes, with `channels` in the place of the channel axis.
  Sizes getOutputSizes(ArrayRef<Size> channels) const;
  /// The structured op. `filter` names the axes of `inputs[1]`.
  Value slide(Kind kind, ValueRange inputs, StringRef filter, Value init);
  /// `start` is the padding, and what the result starts from.
  Value pool(Kind kind, Type element, Value start);
  /// Maps `body` over the elements of `pooled` and their windows' tap counts.
  Value mapWithCounts(Value pooled, bool withPadding, Type element,
                      function_ref<Value(Value, Value)> body);

private:
  AffineMap getMap(StringRef loops, StringRef letters, bool slides);

  Emitter &b;
  Value input;
  ChannelLayout layout;
  Sizes sizes;
  SmallVector<PlacedAxis, 3> axes;
};
} // namespace

Value Slider::getPaddedInput(Value scalar) {
  Sizes low(sizes.size(), 0), high = low;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    low[getFirstSpatialAxis(layout) + i] = axis.begin;
    high[getFirstSpatialAxis(layout) + i] = axis.end + axis.overhang;
  }
  return b.pad(input, low, high, scalar);
}

Sizes Slider::getOutputSizes(ArrayRef<Size> channels) const {
  Sizes result{sizes[0]};
  for (const PlacedAxis &axis : axes)
    result.push_back(axis.output);
  result.insert(result.begin() + getChannels(), channels.begin(),
                channels.end());
  return result;
}

AffineMap Slider::getMap(StringRef loops, StringRef letters, bool slides) {
  auto isSpatial = [](char letter) { return letter == 'S' || letter == 'K'; };
  auto countDims = [&](StringRef part) {
    return part.size() + llvm::count_if(part, isSpatial) * (axes.size() - 1);
  };
  auto getLoop = [&](char letter, size_t i) {
    return b.getAffineDimExpr(countDims(loops.take_front(loops.find(letter))) +
                              i);
  };
  SmallVector<AffineExpr> exprs;
  for (char letter : letters)
    for (size_t i : llvm::seq<size_t>(isSpatial(letter) ? axes.size() : 1))
      exprs.push_back(slides && letter == 'S'
                          ? getLoop('S', i) * axes[i].stride +
                                getLoop('K', i) * axes[i].dilation
                          : getLoop(letter, i));
  return AffineMap::get(countDims(loops), 0, exprs, b.getContext());
}

Value Slider::slide(Kind kind, ValueRange inputs, StringRef filter,
                    Value init) {
  if (const NamedOp *named = findNamedOp(kind, layout, axes.size(), filter)) {
    Shape strides, dilations;
    for (const PlacedAxis &axis : axes) {
      strides.push_back(axis.stride);
      dilations.push_back(axis.dilation);
    }
    return named->create(b, inputs, init, b.getI64TensorAttr(strides),
                         b.getI64TensorAttr(dilations));
  }

  bool isPool = kind != Kind::Conv && kind != Kind::IntegerConv;
  auto getLetters = [&](char role) {
    std::string channels = isPool || filter.contains('G') ? "G" : "";
    channels.append(filter.count(role), role);
    return layout == ChannelLayout::ChannelsFirst ? "N" + channels + "S"
                                                  : "NS" + channels;
  };
  std::string loops = getLetters('O') + (filter.contains('I') ? "IK" : "K");
  Type type = getElementTypeOrSelf(init);
  return b.generic(
      {{inputs[0], getMap(loops, getLetters('I'), /*slides=*/true)},
       {inputs[1], getMap(loops, filter, /*slides=*/false)}},
      {{init, getMap(loops, getLetters('O'), /*slides=*/false)}},
      [&](ValueRange x) -> SmallVector<Value> {
        if (kind == Kind::IntegerConv)
          return {b.add(x[2], multiplyBytes(b, x[0], x[1]))};
        Value term = b.convertFloat(x[0], type);
        if (kind == Kind::Conv)
          term = b.multiply(term, b.convertFloat(x[1], type));
        if (kind == Kind::UnsignedMax)
          return {arith::MaxUIOp::create(b, x[2], term)};
        return {kind == Kind::Max
                    ? b.pickExtreme(type, /*highest=*/true, x[2], term)
                    : b.add(x[2], term)};
      })[0];
}

template <typename OpT>
static Value lowerConvolution(Emitter &b, OpT op, Kind kind,
                              ValueRange operands) {
  FilterShape shape = op.getFilterShape();
  // Roles that the named ops leave out have size 1.
  bool isGrouped = shape.groups > 1;
  bool hasInputs = !isGrouped || shape.inputsPerGroup > 1;
  bool hasOutputs = hasInputs || shape.outputsPerGroup > 1;
  std::string letters;
  Sizes filterSizes;
  for (const WeightAxis &axis : shape.view) {
    char letter = "GOIK"[axis.role];
    if (!(letter == 'G'   ? isGrouped
          : letter == 'O' ? hasOutputs
                          : letter == 'K' || hasInputs))
      continue;
    filterSizes.push_back(axis.size);
    if (letters.empty() || letters.back() != letter)
      letters += letter;
  }
  auto getChannels = [&](bool isPresent, int64_t perGroup) {
    Sizes channels(isGrouped, shape.groups);
    channels.append(isPresent, perGroup);
    return channels;
  };

  Type element = op.getType().getElementType();
  Slider slider(b, operands[0], op.getLayout(), op.getWindow());
  int64_t axis = slider.getChannels();
  Value image =
      slider.getPaddedInput(b.getNumber(getElementTypeOrSelf(operands[0]), 0));
  image = b.replaceAxes(image, axis, 1,
                        getChannels(hasInputs, shape.inputsPerGroup));
  Sizes outputs = getChannels(hasOutputs, shape.outputsPerGroup);
  Value init =
      b.startSum(slider.getOutputSizes(outputs), getComputeType(element),
                 op.getBias() ? operands[2] : nullptr,
                 listAxes(axis, axis + outputs.size()));
  Value result = slider.slide(
      kind, {image, b.reshape(operands[1], filterSizes)}, letters, init);
  result =
      b.replaceAxes(result, axis, outputs.size(), {shape.getOutputChannels()});
  return b.finish(result, op.getActivation(), element);
}

Value lowering::lower(Emitter &b, ConvOp op, ValueRange operands) {
  return lowerConvolution(b, op, Kind::Conv, operands);
}

Value lowering::lower(Emitter &b, IntegerConvOp op, ValueRange operands) {
  return lowerConvolution(b, op, Kind::IntegerConv, operands);
}

Value Slider::pool(Kind kind, Type element, Value start) {
  Sizes kernel;
  for (const PlacedAxis &axis : axes)
    kernel.push_back(axis.kernel);
  Value init = b.fill(getOutputSizes(sizes[getChannels()]),
                      b.convertFloat(start, element));
  return slide(kind, {getPaddedInput(start), b.empty(kernel, start.getType())},
               "K", init);
}

/// The tap count of each window, if they are static and few enough to list.
static std::vector<double> listCounts(const PlacedAxis &axis,
                                      bool withPadding) {
  std::vector<double> counts;
  if (axis.output.isStatic() && axis.output.getStatic() <= (1 << 16))
    for (int64_t position : llvm::seq(axis.output.getStatic()))
      counts.push_back(axis.countTaps(position, withPadding).getStatic());
  return counts;
}

Value Slider::mapWithCounts(Value pooled, bool withPadding, Type element,
                            function_ref<Value(Value, Value)> body) {
  Type type = element.isF64() ? b.getF64Type() : b.getF32Type();
  SmallVector<Emitter::Access> inputs{
      {pooled, b.getMultiDimIdentityMap(sizes.size())}};
  double uniform = 1;
  for (auto [i, entry] : llvm::enumerate(axes)) {
    const PlacedAxis &axis = entry;
    std::vector<double> counts = listCounts(axis, withPadding);
    if (!counts.empty() && llvm::all_equal(counts)) {
      uniform *= counts[0];
      continue;
    }
    if (axis.overhang.is(0) &&
        (withPadding || (axis.begin.is(0) && axis.end.is(0)))) {
      uniform *= axis.kernel;
      continue;
    }
    auto count = [&](ValueRange) -> Value {
      Value taps = axis.countTaps(b.getLoopIndex(0), withPadding).getValue(b);
      return arith::SIToFPOp::create(
          b, type, arith::IndexCastOp::create(b, b.getI64Type(), taps));
    };
    inputs.push_back(
        {counts.empty()
             ? b.map({}, axis.output, type, count)
             : b.constant(Tensor::fromDoubles(
                   RankedTensorType::get(counts.size(), type), counts)),
         b.getMap(sizes.size(), getFirstSpatialAxis(layout) + i)});
  }
  return b.map(inputs, b.getSizes(pooled), element, [&](ValueRange x) {
    Value count = b.getNumber(type, uniform);
    for (Value factor : x.drop_front())
      count = b.createOrFold<arith::MulFOp>(factor, count);
    return body(x[0], count);
  });
}

bool lowering::mayHaveEmptyWindow(MaxPoolOp op) {
  ArrayRef<int64_t> shape = op.getInput().getType().getShape().drop_front(
      getFirstSpatialAxis(op.getLayout()));
  for (auto [axis, size] : llvm::zip(op.getWindow(), shape)) {
    std::vector<double> counts;
    if (ShapedType::isStatic(size))
      counts = listCounts(PlacedAxis(axis, size), /*withPadding=*/false);
    bool isSafe =
        axis.dilation == 1 && axis.rounding == Rounding::Floor &&
        std::max(axis.explicitPads.begin, axis.explicitPads.end) < axis.kernel;
    if (counts.empty() ? !isSafe : llvm::is_contained(counts, 0))
      return true;
  }
  return false;
}

Value lowering::lower(Emitter &b, MaxPoolOp op, ValueRange operands) {
  Type element = op.getType().getElementType();
  Slider slider(b, operands[0], op.getLayout(), op.getWindow());
  Value result = slider.pool(
      element.isUnsignedInteger() ? Kind::UnsignedMax : Kind::Max,
      getSignless(element), b.getExtreme(element, /*highest=*/false));
  if (!isa<FloatType>(element) || !mayHaveEmptyWindow(op))
    return result;
  return slider.mapWithCounts(
      result, /*withPadding=*/false, element, [&](Value best, Value count) {
        Value isEmpty = b.compare(element, Comparison::Equal, count,
                                  b.getNumber(count.getType(), 0));
        return b.select(isEmpty,
                        b.getNumber(best.getType(), -getLargestFinite(element)),
                        best);
      });
}

Value lowering::lower(Emitter &b, AvgPoolOp op, ValueRange operands) {
  Type element = op.getType().getElementType();
  Slider slider(b, operands[0], op.getLayout(), op.getWindow());
  Value sums =
      slider.pool(Kind::Sum, getComputeType(element), b.getNumber(element, 0));
  return slider.mapWithCounts(sums, op.getCountPadding(), element,
                              [&](Value sum, Value count) -> Value {
                                Value divisor =
                                    b.createOrFold<arith::MaximumFOp>(
                                        count, b.getNumber(count.getType(), 1));
                                return arith::DivFOp::create(b, sum, divisor);
                              });
}
