//===- WriteWeights.cpp - Checks and writes a layer's new parameters ------===//
//
// The half of `PendingLinear` that deals with storage. The checks run while a
// fold is planned, and refuse it if a new weight or bias would overflow or
// underflow its type. `commit` runs once for each layer, when no fold is left.
// It streams the old weights through the pending scales into a new constant,
// since other ops may share the old one.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Engine/GrowthBudget.h"
#include "Fold/Engine/PendingLinear.h"
#include "Support/MappedFile.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::nn;

/// The largest absolute value, or NaN if any weight is NaN.
static double findLargestMagnitude(const Tensor &weights) {
  int64_t count = weights.isSplat() ? 1 : weights.getNumElements();
  // Without the sign, floats compare like their bits as integers, with NaN as
  // the largest.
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

/// Subnormal weights slow inference several times, so they become zero. Those
/// of f16 stay: they are large enough to matter, and are normal once widened to
/// f32.
static void flushSubnormals(MutableArrayRef<double> values, Type type) {
  double least = type.isF16() ? 0 : getSmallestNormal(type);
  for (double &value : values)
    value = std::abs(value) < least ? 0 : value;
}

/// The slow, exact check, for f16 and for weights that may overflow.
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
        "the weights of {op} would overflow " + typeToString(storageType), op);

  // A channel may lose 1/256 of its total: eight times the rounding error of a
  // normal f16.
  auto isSignificant = [](Loss loss) { return loss.lost * 256 > loss.total; };
  if (llvm::any_of(outputs, isSignificant) ||
      (!inputScale.empty() && llvm::any_of(inputs, isSignificant)))
    return Refusal("a channel of {op} would lose its weights to f16 underflow",
                   op);
  // Where that is every channel, no larger one hides the loss.
  Loss all;
  for (Loss loss : outputs)
    all = {all.lost + loss.lost, all.total + loss.total};
  if (all.lost * 2048 > all.total)
    return Refusal("all channels of {op} would lose digits to f16 underflow",
                   op);
  return std::nullopt;
}

/// Decides from a bound on the largest weight where it can, which needs no pass
/// over the weights after the first.
Objection PendingLinear::checkWeights() const {
  if (quantized)
    return quantized->check(outputScale, inputScale);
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
  // Flushing subnormals to zero is harmless only if other weights are far
  // larger.
  if (bound != 0 && bound < 0x1p24 * getSmallestNormal(storageType))
    return Refusal(
        "all weights of {op} would underflow " + typeToString(storageType), op);
  return std::nullopt;
}

Objection PendingLinear::checkStorage() const {
  if (biasChanged)
    if (Objection objection = checkStorable(form.bias, form.biasType, op))
      return objection;
  return hasNewWeights() ? checkWeights() : std::nullopt;
}

Objection PendingLinear::checkExpansion() const {
  if (quantized)
    return Refusal("the weights of {op} are quantized", op);
  return tooLarge;
}

ArrayRef<Value> PendingLinear::getChangedParameters() const {
  return quantized && hasNewWeights() ? quantized->getComputedValues()
                                      : ArrayRef<Value>();
}

ElementsAttr PendingLinear::writeWeights() const {
  if (!hasNewWeights() || quantized)
    return {};
  Tensor result = Tensor::allocate(weights.getType().clone(storageType));
  // Release the mapped pages of the old weights along the way, so that a huge
  // tensor is not in memory twice.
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

int64_t PendingLinear::getWrittenBiasBytes() const {
  if (!biasChanged)
    return 0;
  return getBytesOf(
      std::max<int64_t>(form.bias.getShift().size(),
                        ChannelAffine::countChannels(form.outputAxes)),
      form.biasType);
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
  if (quantized && hasNewWeights())
    quantized->write(rewriter, outputScale, inputScale);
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
