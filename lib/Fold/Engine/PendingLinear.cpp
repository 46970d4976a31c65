//===- PendingLinear.cpp - A linear op's weights, before they are written -===//
//
// For y[o] = f * sum(w[o, i, k] * x[i]) + b[o]:
//
//   on the output, s * y + t:  w' = s[o] * w    b' = s * b + t
//   on the input,  s * x + t:  w' = w * s[i]    b' = b + f * sum(w * t[i])
//
//===----------------------------------------------------------------------===//

#include "Fold/Engine/PendingLinear.h"

#include "Fold/Algebra/Accuracy.h"
#include "Support/MappedFile.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::nn;

WeightSizes::WeightSizes(ArrayRef<WeightAxis> layout) {
  for (auto [role, size] : layout) {
    if (role == WeightAxis::Kernel)
      kernel.push_back(size);
    else if (role == WeightAxis::Group)
      groups = size;
    else
      (role == WeightAxis::Output ? outputs : inputs) = size;
  }
}

/// The stride of each axis of `layout` in an array whose strides for a group,
/// an output, an input and a tap are given.
static SmallVector<int64_t> getStrides(ArrayRef<WeightAxis> layout,
                                       int64_t group, int64_t output,
                                       int64_t input, int64_t tap) {
  SmallVector<int64_t> strides(layout.size());
  for (auto [axis, stride] : llvm::reverse(llvm::zip_equal(layout, strides))) {
    if (axis.role == WeightAxis::Kernel)
      stride = std::exchange(tap, tap * axis.size);
    else if (axis.role == WeightAxis::Group)
      stride = group;
    else
      stride = axis.role == WeightAxis::Output ? output : input;
  }
  return strides;
}

/// The sum of coordinate times stride, for element `index` of `layout`.
static int64_t locate(int64_t index, ArrayRef<WeightAxis> layout,
                      ArrayRef<int64_t> strides) {
  int64_t position = 0;
  for (size_t axis = layout.size(); axis-- > 0; index /= layout[axis].size)
    position += index % layout[axis].size * strides[axis];
  return position;
}

/// The same for all elements, in order.
template <typename T>
static std::vector<T> locateAll(ArrayRef<WeightAxis> layout,
                                ArrayRef<int64_t> strides) {
  std::vector<T> positions{0};
  for (size_t axis = layout.size(); axis-- > 0;) {
    size_t inner = positions.size();
    positions.resize(inner * layout[axis].size);
    for (size_t i = inner; i < positions.size(); ++i)
      positions[i] = positions[i - inner] + strides[axis];
  }
  return positions;
}

/// Where each weight lies in the order {Group, Output, Input, Kernel...}.
static std::vector<int64_t> getCanonicalOrder(ArrayRef<WeightAxis> layout) {
  WeightSizes sizes(layout);
  int64_t taps = ShapedType::getNumElements(sizes.kernel);
  int64_t row = sizes.inputs * taps;
  return locateAll<int64_t>(
      layout, getStrides(layout, sizes.outputs * row, row, taps, 1));
}

/// NaN if any weight is.
static double findLargestMagnitude(const Tensor &weights) {
  int64_t count = weights.isSplat() ? 1 : weights.getNumElements();
  // Magnitudes order as their bits do, with NaN last.
  if (weights.getElementType().isF32()) {
    int32_t largest = 0;
    const char *bytes = weights.getBytes().data();
    for (int64_t i = 0; i < count; ++i) {
      int32_t bits;
      std::memcpy(&bits, bytes + i * sizeof(bits), sizeof(bits));
      largest = std::max(largest, bits & INT32_MAX);
    }
    return llvm::bit_cast<float>(largest);
  }
  int64_t largest = 0;
  std::vector<double> values;
  for (int64_t offset = 0; offset < count; offset += values.size()) {
    values.resize(std::min<int64_t>(count - offset, 1024));
    weights.read(offset, values);
    for (double value : values)
      largest = std::max(largest, llvm::bit_cast<int64_t>(value) & INT64_MAX);
  }
  return llvm::bit_cast<double>(largest);
}

static double findLargestScale(ArrayRef<double> scale) {
  double largest = scale.empty();
  for (double value : scale)
    largest = std::isnan(value) ? HUGE_VAL : std::max(largest, std::abs(value));
  return largest;
}

/// Subnormal weights slow inference several times. f16 keeps its own, which are
/// large enough to matter, and are normal once widened.
static void flushSubnormals(MutableArrayRef<double> values, Type type) {
  double least = type.isF16() ? 0 : getSmallestNormal(type);
  for (double &value : values)
    value = std::abs(value) < least ? 0 : value;
}

static std::string chooseResourceName(Value weights) {
  DenseResourceElementsAttr resource;
  if (!matchPattern(weights, m_Constant(&resource)))
    return "folded";
  StringRef key = resource.getRawHandle().getKey();
  return key.rsplit("_folded").first.str() + "_folded";
}

/// Whether the bias can be combined with a scale for each output channel. The
/// two can vary along different axes, or disagree on a size that is dynamic.
static bool hasRoomInBias(const LinearForm &form) {
  double size = form.bias.getShift().size();
  for (const ChannelAffine::Axis &axis : form.outputAxes) {
    if (!form.bias.variesAlong(axis.index))
      size *= axis.size;
    else if (!llvm::is_contained(form.bias.getAxes(), axis))
      return false;
  }
  return size <= ChannelAffine::maxChannels;
}

Outcome<PendingLinear> PendingLinear::create(LinearOpInterface op,
                                             ConstantEvaluator &constants,
                                             int64_t maxExpandedBytes,
                                             int64_t &room) {
  Outcome<LinearForm> form = op.describeLinear(constants);
  if (!form)
    return form.getRefusal();
  Outcome<Tensor> weights = constants.evaluate(form->weights, "weight", op);
  if (!weights)
    return weights.getRefusal();
  int64_t viewed = 1;
  for (const WeightAxis &axis : form->weightLayout)
    viewed *= axis.size;
  int64_t channels = std::max(ChannelAffine::countChannels(form->inputAxes),
                              ChannelAffine::countChannels(form->outputAxes));
  Refusal unsupported("the weights of {op} have an unsupported type or size",
                      op);
  if (viewed == 0 || channels > ChannelAffine::maxChannels)
    return unsupported;
  // Unreachable: only a faulty model from another project gives such a form.
  if (!isa<FloatType>(weights->getElementType()) ||
      viewed != weights->getNumElements())
    return unsupported;
  if (!hasRoomInBias(*form))
    return Refusal("the bias of {op} has an unsupported shape", op);

  PendingLinear pending;
  pending.op = op;
  pending.form = std::move(*form);
  pending.weights = *weights;
  pending.storageType = weights->getElementType();
  pending.largestWeight = std::make_shared<std::optional<double>>();
  if (!pending.form.biasType)
    pending.form.biasType = getElementTypeOrSelf(op->getResult(0));

  ConstantEvaluator::Origin origin = constants.getOrigin(pending.form.weights);
  int64_t bytes = *Tensor::getByteSize(weights->getType());
  // Twice the size allows for a cast from f16.
  bool isExpanded = bytes > 2 * origin.storedBytes;
  if (isExpanded && bytes > maxExpandedBytes)
    pending.tooLarge = Refusal("the weights of {op} are stored compactly, and "
                               "would take much more room once folded",
                               op);
  if (!pending.tooLarge && (isExpanded || !pending.form.weights.hasOneUse())) {
    if (bytes > room)
      pending.tooLarge =
          Refusal("the weights of {op} are compact or shared, and "
                  "other such weights have used up the limit",
                  op);
    else
      room -= bytes;
  }
  constexpr int64_t maxInlineBytes = 1 << 16;
  if (origin.isResource || (isExpanded && bytes > maxInlineBytes))
    pending.resourceName = chooseResourceName(pending.form.weights);
  return pending;
}

void PendingLinear::forEachBlock(
    function_ref<void(const Block &)> visit) const {
  ArrayRef<WeightAxis> layout = form.weightLayout;
  WeightSizes sizes(layout);
  SmallVector<int64_t> toOutput = getStrides(layout, sizes.outputs, 1, 0, 0);
  SmallVector<int64_t> toInput = getStrides(layout, sizes.inputs, 0, 1, 0);

  // A block is the last few axes, so all blocks share two tables of channels.
  size_t split = layout.size();
  for (int64_t size = 1; split > 0 && size < 32;)
    size *= layout[--split].size;
  ArrayRef<WeightAxis> outer = layout.take_front(split);
  std::vector<int32_t> outputs = locateAll<int32_t>(
      layout.drop_front(split), ArrayRef(toOutput).drop_front(split));
  std::vector<int32_t> inputs = locateAll<int32_t>(
      layout.drop_front(split), ArrayRef(toInput).drop_front(split));
  bool hasOneOutput = *llvm::max_element(outputs) == 0;

  std::vector<double> values(outputs.size());
  for (int64_t index = 0, offset = 0, total = weights.getNumElements();
       offset < total; ++index, offset += values.size()) {
    Block block{offset,
                values,
                locate(index, outer, toOutput),
                locate(index, outer, toInput),
                outputs,
                inputs};
    weights.read(offset, values);
    if (!outputScale.empty() && hasOneOutput) {
      double scale = outputScale[block.firstOutput];
      for (double &value : values)
        value *= scale;
    } else if (!outputScale.empty()) {
      for (size_t i = 0; i < values.size(); ++i)
        values[i] *= outputScale[block.firstOutput + outputs[i]];
    }
    if (!inputScale.empty())
      for (size_t i = 0; i < values.size(); ++i)
        values[i] *= inputScale[block.firstInput + inputs[i]];
    visit(block);
  }
}

//===----------------------------------------------------------------------===//
// Absorbing
//===----------------------------------------------------------------------===//

static Objection checkAxes(const ChannelAffine &affine,
                           ArrayRef<ChannelAffine::Axis> channels,
                           Operation *op) {
  for (const ChannelAffine::Axis &axis : affine.getAxes())
    if (!llvm::is_contained(channels, axis))
      return Refusal("the scale or shift varies along axis " +
                         Twine(axis.index) +
                         ", which does not hold the channels of {op}",
                     op);
  return std::nullopt;
}

static void multiply(std::vector<double> &product, ArrayRef<double> factors) {
  product.resize(factors.size(), 1);
  for (auto [value, factor] : llvm::zip_equal(product, factors))
    value *= factor;
}

Objection PendingLinear::checkInput(const ChannelAffine &affine) const {
  if (Objection objection = checkAxes(affine, form.inputAxes, op))
    return objection;
  if (affine.hasShift() && !form.whyNoInputShift.empty())
    return Refusal("a shift cannot enter {op}, because " + form.whyNoInputShift,
                   op);
  return checkDeferrable(affine, storageType, op);
}

Objection PendingLinear::checkOutput(const ChannelAffine &affine) const {
  if (Objection objection =
          checkAxes(affine.withoutShift(), form.outputAxes, op))
    return objection;
  ChannelAffine::Axes biasAxes = form.outputAxes;
  biasAxes.append(form.bias.getAxes());
  return checkAxes(affine, biasAxes, op);
}

Objection PendingLinear::absorbInput(const ChannelAffine &affine) {
  if (affine.hasShift()) {
    std::vector<double> shift = affine.getShiftOver(form.inputAxes);
    std::vector<double> added(ChannelAffine::countChannels(form.outputAxes));
    forEachBlock([&](const Block &block) {
      for (size_t i = 0; i < block.values.size(); ++i)
        added[block.firstOutput + block.outputs[i]] +=
            form.weightFactor * block.values[i] *
            shift[block.firstInput + block.inputs[i]];
    });
    ChannelAffine old = form.bias;
    absorbOutput({form.outputAxes, {1}, std::move(added)});
    if (Objection objection = checkGrownBias(old, form.bias, storageType, op))
      return objection;
  }
  if (affine.hasScale())
    multiply(inputScale, affine.getScaleOver(form.inputAxes));
  return std::nullopt;
}

void PendingLinear::absorbOutput(const ChannelAffine &affine) {
  if (affine.hasScale())
    multiply(outputScale, affine.withoutShift().getScaleOver(form.outputAxes));
  biasChanged |= affine.hasShift() || form.bias.hasShift();
  form.bias = form.bias.then(affine).withoutScale();
}

ChannelAffine PendingLinear::guessOutputMagnitude() const {
  std::vector<double> sizes(ChannelAffine::countChannels(form.outputAxes));
  forEachBlock([&](const Block &block) {
    for (auto [value, output] : llvm::zip_equal(block.values, block.outputs))
      sizes[block.firstOutput + output] += value * value;
  });
  for (double &size : sizes)
    size = std::abs(form.weightFactor) * std::sqrt(size);
  return {form.outputAxes, std::move(sizes), {0}};
}

std::vector<double> PendingLinear::getEffectiveWeights() const {
  std::vector<int64_t> order = getCanonicalOrder(form.weightLayout);
  std::vector<double> values(order.size());
  forEachBlock([&](const Block &block) {
    for (auto [i, value] : llvm::enumerate(block.values))
      values[order[block.offset + i]] = form.weightFactor * value;
  });
  return values;
}

void PendingLinear::setEffectiveWeights(ArrayRef<double> values,
                                        ArrayRef<int64_t> kernel,
                                        TapWindow window, ChannelAffine bias) {
  for (WeightAxis &axis : form.weightLayout)
    if (axis.role == WeightAxis::Kernel)
      axis.size = kernel.consume_front();
  std::vector<double> ordered;
  for (int64_t position : getCanonicalOrder(form.weightLayout))
    ordered.push_back(values[position] / form.weightFactor);
  weights = Tensor::fromDoubles(
      RankedTensorType::get({int64_t(ordered.size())},
                            Float64Type::get(op->getContext())),
      ordered);
  largestWeight = std::make_shared<std::optional<double>>();
  outputScale.clear();
  inputScale.clear();

  if (llvm::any_of(llvm::concat<int64_t>(window.padBegin, window.padEnd),
                   [](int64_t pad) { return pad != 0; }))
    form.whyNoInputShift = "it pads its input with zeros";
  form.window = std::move(window);
  windowChanged = true;
  biasChanged |= bias.hasShift() || form.bias.hasShift();
  form.bias = std::move(bias);
}

//===----------------------------------------------------------------------===//
// Storing
//===----------------------------------------------------------------------===//

Objection PendingLinear::checkEachWeight() const {
  struct Loss {
    double lost = 0, total = 0;
  };
  std::vector<Loss> outputs(ChannelAffine::countChannels(form.outputAxes));
  std::vector<Loss> inputs(ChannelAffine::countChannels(form.inputAxes));
  double largest = getLargestFinite(storageType);
  double least = storageType.isF16() ? getSmallestNormal(storageType) : 0;
  bool overflows = false;
  forEachBlock([&](const Block &block) {
    for (size_t i = 0; i < block.values.size(); ++i) {
      double size = std::abs(block.values[i]);
      overflows |= !(size <= largest);
      double lost =
          size < least ? std::abs(roundTo(storageType, size) - size) : 0;
      for (Loss *loss : {&outputs[block.firstOutput + block.outputs[i]],
                         &inputs[block.firstInput + block.inputs[i]]}) {
        loss->lost += lost;
        loss->total += size;
      }
    }
  });
  if (overflows)
    return Refusal(
        "the weights of {op} would overflow " + spellType(storageType), op);

  // Eight times the rounding error of a normal f16.
  auto isSignificant = [](Loss loss) { return loss.lost * 256 > loss.total; };
  if (llvm::any_of(outputs, isSignificant) ||
      (!inputScale.empty() && llvm::any_of(inputs, isSignificant)))
    return Refusal("a channel of {op} would lose its weights to f16 underflow",
                   op);
  return std::nullopt;
}

Objection PendingLinear::checkWeights() const {
  if (tooLarge)
    return tooLarge;
  if (!*largestWeight)
    *largestWeight = findLargestMagnitude(weights);
  if (!std::isfinite(**largestWeight))
    return Refusal("the weights of {op} would be infinite or NaN", op);
  double bound = **largestWeight * findLargestScale(outputScale) *
                 findLargestScale(inputScale);
  if (storageType.isF16() || !(bound <= getLargestFinite(storageType)))
    return checkEachWeight();
  // Flushing is harmless only beside weights that are far larger.
  if (bound != 0 && bound < 0x1p24 * getSmallestNormal(storageType))
    return Refusal(
        "all weights of {op} would underflow " + spellType(storageType), op);
  return std::nullopt;
}

Objection PendingLinear::checkStorage() const {
  if (biasChanged)
    if (Objection objection = checkStorable(form.bias, form.biasType, op))
      return objection;
  if (outputScale.empty() && inputScale.empty() && !windowChanged)
    return std::nullopt;
  return checkWeights();
}

ElementsAttr PendingLinear::writeWeights() const {
  if (outputScale.empty() && inputScale.empty() && !windowChanged)
    return {};
  Tensor result = Tensor::allocate(weights.getType().clone(storageType));
  // The old pages go as the new ones come, or one huge tensor would count
  // twice.
  int64_t dropped = 0, size = Tensor::getElementSize(weights.getElementType());
  forEachBlock([&](const Block &block) {
    flushSubnormals(block.values, storageType);
    result.write(block.offset, block.values);
    int64_t read = block.offset * size;
    if (!weights.isSplat() && read - dropped > int64_t(1) << 24) {
      MappedFile::dropPages(weights.getBytes().slice(dropped, read - dropped));
      dropped = read;
    }
  });
  weights.dropMappedPages();
  if (resourceName.empty())
    return cast<ElementsAttr>(result.toDenseAttribute());
  return cast<ElementsAttr>(result.toResourceAttribute(resourceName));
}

ElementsAttr PendingLinear::writeBias() const {
  if (!biasChanged || (!form.hasBiasSlot && !form.bias.hasShift()))
    return {};
  SmallVector<int64_t> shape;
  std::vector<double> values;
  if (form.bias.variesOnlyAlong(form.outputAxes)) {
    for (const ChannelAffine::Axis &axis : form.outputAxes)
      shape.push_back(axis.size);
    values = form.bias.getShiftOver(form.outputAxes);
  } else {
    shape = form.bias.getBroadcastShape(
        cast<ShapedType>(op->getResult(0).getType()).getRank());
    values = form.bias.getShift();
  }
  flushSubnormals(values, form.biasType);
  auto type = RankedTensorType::get(shape, form.biasType);
  return cast<ElementsAttr>(
      Tensor::fromDoubles(type, values).toDenseAttribute());
}

void PendingLinear::commit(RewriterBase &rewriter) const {
  LinearUpdate update;
  update.weights = writeWeights();
  update.bias = writeBias();
  if (windowChanged) {
    update.window = form.window;
    update.kernel = WeightSizes(form.weightLayout).kernel;
  }
  rewriter.setInsertionPoint(op);
  cast<LinearOpInterface>(op).setParameters(rewriter, form, update);
}
