//===- PendingLinear.cpp - A layer's unwritten parameters -----------------===//

#include "Fold/Engine/PendingLinear.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Combine.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

static std::string chooseResourceName(Value weights) {
  DenseResourceElementsAttr resource;
  if (!matchPattern(weights, m_Constant(&resource)))
    return "folded";
  StringRef key = resource.getRawHandle().getKey();
  return key.rsplit("_folded").first.str() + "_folded";
}

/// Whether the bias can be combined with a scale for each output channel. The
/// two can vary along different axes, or disagree on a size that is dynamic.
static bool canScaleBias(const LinearForm &form) {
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
                                             int64_t &budget) {
  Outcome<LinearForm> form = op.describeLinear(constants);
  if (!form)
    return form.getRefusal();
  PendingLinear pending;
  if (QuantizedWeights::isQuantized(*form, constants)) {
    Outcome<QuantizedWeights> read =
        QuantizedWeights::read(op, *form, constants);
    if (!read)
      return read.getRefusal();
    pending.quantized = std::make_shared<QuantizedWeights>(std::move(*read));
  }
  Outcome<Tensor> weights =
      pending.quantized ? pending.quantized->getIntegers()
                        : constants.evaluate(form->weights, "weight", op);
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
  if (!isa<FloatType>(getElementTypeOrSelf(form->weights)) ||
      viewed != weights->getNumElements())
    return unsupported;
  if (!canScaleBias(*form))
    return Refusal("the bias of {op} has an unsupported shape", op);

  pending.op = op;
  pending.form = std::move(*form);
  pending.weights = *weights;
  pending.storageType = getElementTypeOrSelf(pending.form.weights);
  pending.largestWeight = std::make_shared<std::optional<double>>();
  if (!pending.form.biasType)
    pending.form.biasType = getElementTypeOrSelf(op->getResult(0));
  if (pending.quantized)
    return pending;

  ConstantEvaluator::Origin origin = constants.getOrigin(pending.form.weights);
  int64_t bytes = *Tensor::getByteSize(weights->getType());
  // The weights would grow when written out, as a splat does. The factor 2
  // allows for a cast from f16.
  bool isExpanded = bytes > 2 * origin.storedBytes;
  if (isExpanded && bytes > maxExpandedBytes)
    pending.tooLarge = Refusal("the weights of {op} are stored compactly, and "
                               "would take much more room once folded",
                               op);
  if (!pending.tooLarge && (isExpanded || !pending.form.weights.hasOneUse())) {
    if (bytes > budget)
      pending.tooLarge =
          Refusal("the weights of {op} are compact or shared, and "
                  "other such weights have used up the limit",
                  op);
    else
      budget -= bytes;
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
  SmallVector<int64_t> toOutput =
      getWeightStrides(layout, sizes.outputs, 1, 0, 0);
  SmallVector<int64_t> toInput =
      getWeightStrides(layout, sizes.inputs, 0, 1, 0);

  // A block spans the innermost axes. The channel of a weight relative to the
  // block's first is then the same in every block, and is computed once.
  size_t split = layout.size();
  for (int64_t size = 1; split > 0 && size < 32;)
    size *= layout[--split].size;
  ArrayRef<WeightAxis> outer = layout.take_front(split);
  std::vector<int32_t> outputs = locateAllWeights<int32_t>(
      layout.drop_front(split), ArrayRef(toOutput).drop_front(split));
  std::vector<int32_t> inputs = locateAllWeights<int32_t>(
      layout.drop_front(split), ArrayRef(toInput).drop_front(split));
  bool hasOneOutput = *llvm::max_element(outputs) == 0;

  std::vector<double> values(outputs.size());
  for (int64_t index = 0, offset = 0, total = weights.getNumElements();
       offset < total; ++index, offset += values.size()) {
    Block block{offset,
                values,
                locateWeight(index, outer, toOutput),
                locateWeight(index, outer, toInput),
                outputs,
                inputs};
    weights.read(offset, values);
    if (quantized)
      quantized->dequantize(offset, values);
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

/// The shift of `affine`, for an activation that is `size` times the usual.
static ChannelAffine getRelativeShift(const ChannelAffine &affine,
                                      double size) {
  return size == 1 ? affine : scaleShift(affine, 1 / size);
}

Objection PendingLinear::checkInput(const ChannelAffine &affine,
                                    double inputSize) const {
  if (!form.whyNoInputChange.empty() && !affine.isIdentity())
    return Refusal("a scale or shift cannot enter {op}, because " +
                       form.whyNoInputChange,
                   op);
  if (Objection objection = checkAxes(affine, form.inputAxes, op))
    return objection;
  if (affine.hasShift() && !form.whyNoInputShift.empty())
    return Refusal("a shift cannot enter {op}, because " + form.whyNoInputShift,
                   op);
  return checkDeferrable(getRelativeShift(affine, inputSize), storageType, op);
}

Objection PendingLinear::checkOutput(const ChannelAffine &affine) const {
  if (Objection objection =
          checkAxes(affine.withoutShift(), form.outputAxes, op))
    return objection;
  ChannelAffine::Axes biasAxes = form.outputAxes;
  biasAxes.append(form.bias.getAxes());
  return checkAxes(affine, biasAxes, op);
}

Objection PendingLinear::absorbInput(const ChannelAffine &affine,
                                     double inputSize) {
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
    if (Objection objection = checkGrownBias(
            getRelativeShift(old, inputSize),
            getRelativeShift(form.bias, inputSize), storageType, op))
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

void PendingLinear::reorderInputs(ArrayRef<int64_t> order) {
  if (!inputScale.empty()) {
    std::vector<double> old = inputScale;
    for (auto [scale, index] : llvm::zip_equal(inputScale, order))
      scale = old[index];
  }
  if (weights.isSplat())
    return;
  // The bytes that one input channel has in a row.
  size_t run = Tensor::getElementSize(weights.getElementType());
  for (const WeightAxis &axis : llvm::reverse(form.weightLayout)) {
    if (axis.role == WeightAxis::Input)
      break;
    run *= axis.size;
  }
  Tensor result = Tensor::allocate(weights.getType());
  char *next = result.getMutableBytes().data();
  for (ArrayRef<char> rest = weights.getBytes(); !rest.empty();
       rest = rest.drop_front(run * order.size()))
    for (int64_t index : order)
      next = llvm::copy(rest.slice(index * run, run), next);
  weights = result;
  isReordered = true;
}

ChannelAffine
PendingLinear::estimateOutputMagnitude(const ChannelAffine &input) const {
  std::vector<double> inputs = input.getScaleOver(form.inputAxes);
  std::vector<double> sizes(ChannelAffine::countChannels(form.outputAxes));
  forEachBlock([&](const Block &block) {
    for (size_t i = 0; i < block.values.size(); ++i) {
      double term =
          block.values[i] * inputs[block.firstInput + block.inputs[i]];
      sizes[block.firstOutput + block.outputs[i]] += term * term;
    }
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
