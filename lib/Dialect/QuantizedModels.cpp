//===- QuantizedModels.cpp - Quantized weights in the folds ---------------===//
//
// Weights are stored as integers, or are fake-quantized, as after training:
//
//   %q = nn.quantize %floats, %scales
//   %w = nn.dequantize %q, %scales
//
// Runtimes match such a pair only if its scales are equal, so both change.
// Scaling the floats too could round one the other way. So they are replaced by
// the very values that the integers stand for.
//
//===----------------------------------------------------------------------===//

#include "Dialect/FoldModels.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

#include <algorithm>
#include <cmath>

using namespace mlir;
using namespace mlir::nn;

bool nn::holdsWeights(Value value, ConstantEvaluator &constants) {
  if (constants.isConstant(value))
    return true;
  if (isa_and_present<TransposeOp, IdentityOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  auto dequantize = value.getDefiningOp<DequantizeOp>();
  if (!dequantize)
    return false;
  auto quantize = dequantize.getInput().getDefiningOp<QuantizeOp>();
  return constants.isConstant(quantize ? quantize->getOperand(0)
                                       : dequantize->getOperand(0));
}

/// Reads the scales, the zero points and the axis of `op`.
template <typename OpT>
static Outcome<QuantizedForm> readSteps(OpT op, ConstantEvaluator &constants) {
  QuantizedForm form;
  for (Value parameter : op->getOperands().drop_front()) {
    bool isScale = isa<FloatType>(getElementTypeOrSelf(parameter));
    Outcome<Tensor> tensor =
        constants.evaluate(parameter, isScale ? "scale" : "zero point", op);
    if (!tensor)
      return tensor.getRefusal();
    if (tensor->getNumElements() > ChannelAffine::maxChannels)
      return Refusal("{op} has too many channels", op);
    (isScale ? form.scales : form.zeroPoints) = tensor->toDoubles();
  }
  if (!op.getZeroPoint())
    form.zeroPoints.resize(form.scales.size());
  form.axis = form.scales.size() == 1 ? 0 : op.getAxis();
  form.scaleType = getElementTypeOrSelf(op.getScale());
  if (form.scales.empty() || form.scales.size() != form.zeroPoints.size())
    return Refusal("the scales and the zero points of {op} differ in number",
                   op);
  return form;
}

/// Calls `visit` with the index of each element, and that of its scale.
static void forEachStep(const QuantizedForm &form, ArrayRef<int64_t> shape,
                        function_ref<void(int64_t, size_t)> visit) {
  int64_t run =
      form.scales.size() == 1
          ? 1
          : ShapedType::getNumElements(shape.drop_front(form.axis + 1));
  for (int64_t i = 0, e = ShapedType::getNumElements(shape); i < e; ++i)
    visit(i, i / run % form.scales.size());
}

/// The tensor that `op` reads. Compact ones are refused, since every element
/// may be visited and written.
static Outcome<Tensor> readStoredWeights(Operation *op, QuantizedForm &form,
                                         ConstantEvaluator &constants) {
  constexpr int64_t fewBytes = 1 << 14;
  Value input = op->getOperand(0);
  Outcome<Tensor> weights = constants.evaluate(input, "input", op);
  if (!weights)
    return weights;
  int64_t bytes = *Tensor::getByteSize(weights->getType());
  if (bytes > std::max(2 * constants.getOrigin(input).storedBytes, fewBytes))
    return Refusal("the input of {op} is stored compactly", op);
  if (form.scales.size() > 1 &&
      weights->getShape()[form.axis] != int64_t(form.scales.size()))
    return Refusal("the scales of {op} do not fit its input", op);
  form.sharesIntegers = bytes > fewBytes && !input.hasOneUse();
  return weights;
}

/// Fills in the integers that `quantize` gives.
static Objection computeIntegers(QuantizeOp quantize, QuantizedForm &form,
                                 ConstantEvaluator &constants) {
  Outcome<QuantizedForm> own = readSteps(quantize, constants);
  if (!own)
    return own.getRefusal();
  if (own->scales != form.scales || own->zeroPoints != form.zeroPoints ||
      own->axis != form.axis)
    return Refusal("{op} has other scales than the op that undoes it",
                   quantize);
  // Only then do all runtimes get the same integers, before and after.
  Type integers = quantize.getType().getElementType();
  unsigned bits = integers.getIntOrFloatBitWidth();
  if (!own->scaleType.isF32() || !form.scaleType.isF32() || bits > 16 ||
      !llvm::all_of(form.scales,
                    [](double scale) { return std::isnormal(float(scale)); }))
    return Refusal("{op} does not round normal f32 to at most 16 bits",
                   quantize);
  Outcome<Tensor> floats = readStoredWeights(quantize, form, constants);
  if (!floats)
    return floats.getRefusal();
  form.sharesScales = form.sharesIntegers;

  form.integers = Tensor::allocate(floats->getType().clone(integers));
  bool hasNaN = false;
  forEachStep(form, floats->getShape(), [&](int64_t i, size_t step) {
    float steps = float(floats->getDouble(i)) / float(form.scales[step]);
    hasNaN |= std::isnan(steps);
    form.integers.setDouble(i, std::nearbyint(steps) + form.zeroPoints[step]);
  });
  if (hasNaN)
    return Refusal("the input of {op} holds a NaN", quantize);
  return std::nullopt;
}

static Value createWeights(OpBuilder &builder, Location loc,
                           const Tensor &weights) {
  constexpr size_t mostInlineBytes = 1 << 12;
  return ConstantOp::create(
      builder, loc,
      weights.getBytes().size() > mostInlineBytes
          ? cast<ElementsAttr>(weights.toResourceAttribute("folded"))
          : cast<ElementsAttr>(weights.toDenseAttribute()));
}

namespace {
struct DequantizeModel
    : DequantizeOpInterface::ExternalModel<DequantizeModel, DequantizeOp> {
  Outcome<QuantizedForm> describeQuantized(Operation *op,
                                           ConstantEvaluator &constants) const {
    auto dequantize = cast<DequantizeOp>(op);
    Outcome<QuantizedForm> form = readSteps(dequantize, constants);
    if (!form)
      return form;
    if (form->scaleType != dequantize.getType().getElementType())
      return Refusal("the scale of {op} has another type than its result", op);
    if (auto quantize = dequantize.getInput().getDefiningOp<QuantizeOp>()) {
      if (Objection objection = computeIntegers(quantize, *form, constants))
        return *objection;
      return form;
    }
    Outcome<Tensor> integers = readStoredWeights(op, *form, constants);
    if (!integers)
      return integers.getRefusal();
    form->integers = *integers;
    return form;
  }

  void setQuantized(Operation *op, RewriterBase &rewriter,
                    const QuantizedForm &form, bool hasNewIntegers) const {
    auto quantize = op->getOperand(0).getDefiningOp<QuantizeOp>();
    if (quantize)
      rewriter.setInsertionPoint(quantize);
    auto set = [&](Operation *user, unsigned operand, Value value) {
      rewriter.modifyOpInPlace(user, [&] { user->setOperand(operand, value); });
    };
    Location loc = op->getLoc();
    auto createScales = [&](Operation *user) {
      SmallVector<int64_t> shape(getShape(user->getOperand(1)));
      llvm::replace(shape, ShapedType::kDynamic, int64_t(form.scales.size()));
      return createConstant(rewriter, loc, shape, form.scaleType, form.scales);
    };
    Value scales = createScales(op);
    set(op, 1, scales);
    if (!quantize) {
      if (hasNewIntegers)
        set(op, 0, createWeights(rewriter, loc, form.integers));
      return;
    }
    Tensor floats =
        Tensor::allocate(form.integers.getType().clone(form.scaleType));
    forEachStep(form, floats.getShape(), [&](int64_t i, size_t step) {
      floats.setDouble(i, (form.integers.getDouble(i) - form.zeroPoints[step]) *
                              form.scales[step]);
    });
    set(quantize, 0, createWeights(rewriter, loc, floats));
    bool isAlike = quantize.getScale().getType() == scales.getType();
    set(quantize, 1, isAlike ? scales : createScales(quantize));
  }
};
} // namespace

void nn::attachQuantizedModels(MLIRContext &context) {
  DequantizeOp::attachInterface<DequantizeModel>(context);
}
