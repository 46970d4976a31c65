//===- ExpandQuantized.cpp - Expands the operators on quantized tensors ---===//
//
// Convolutions and products become integer ops with exact sums. The others,
// which ONNX Runtime's quantizer writes, are a float operator between
// dequantizers and a quantizer.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"
#include "Conversion/ONNXToNN/Quantized.h"

namespace mlir::nn::onnxio {

/// A scale or a zero point that must have one element, or one for each of
/// `count`.
static Term getQuantizationVector(Expansion &e, size_t input,
                                  Extent count = 1) {
  Term parameter = squeezeParameter(e[input]);
  if (parameter.getRank() == 0)
    return parameter;
  return checkShape(e, input, count) ? parameter.reshapeTo(count) : Term();
}

static bool checkBytes(Expansion &e, size_t values, size_t zero) {
  if (!holdsBytes(e[values]))
    return bool(e.fail("input " + Twine(values) + " must hold int8 or uint8"));
  return !e[zero] || e[zero].getElementType() == e[values].getElementType() ||
         e.fail("input " + Twine(zero) + " differs in type from its tensor");
}

/// A parameter with one value for each row of the left operand of a product,
/// or for each column of the right one, shaped to broadcast to that operand.
static Term getProductParameter(Expansion &e, size_t input, Term operand,
                                bool isLeft) {
  Term parameter = squeezeParameter(e[input]);
  if (parameter.getRank() == 0)
    return parameter;
  if (operand.getRank() < 2)
    return e.reject("a vector can have only one scale and one zero point");
  if (isLeft && parameter.getRank() == 1)
    parameter = appendAxis(parameter);
  Extents shape = operand.sizes();
  shape.end()[isLeft ? -1 : -2] = 1;
  return checkBroadcast(e, input, parameter, shape) ? parameter : Term();
}

static Term quantizeResult(Expansion &e, Term x, Term scale, Term zero) {
  return applyOperator(e, "QuantizeLinear", {x, scale.widen(), zero});
}

/// `sums` times `scale`, quantized with the inputs from `first` on.
static Term requantize(Expansion &e, Term sums, Term scale, size_t first) {
  Term multiplier = scale / getQuantizationVector(e, first).widen();
  return quantizeResult(e, sums.widen() * multiplier, multiplier.like(1),
                        getQuantizationVector(e, first + 1));
}

/// As DynamicQuantizeLinear does. A tensor of zeros gets the scale 1.
static Bytes quantizeDynamically(Expansion &e, Term x, Term &scale) {
  // Vectors run along the last axis, and the threads share the others.
  auto findExtreme = [&](ReduceKind kind) {
    Term rows = x.getRank() > 1 ? x.reduce(kind, x.getRank() - 1) : x;
    return x.getRank() > 0
               ? rows.reduce(kind, listAxes(0, x.getRank()), /*keepDims=*/false)
               : x;
  };
  Term low = findExtreme(ReduceKind::Min).min(x.like(0));
  Term range = findExtreme(ReduceKind::Max).max(x.like(0)) - low;
  scale = range.compare(Comparison::Equal, x.like(0))
              .select(x.like(1), range / x.like(255));
  Term zero = (-low / scale)
                  .apply(UnaryKind::Round)
                  .cast(e.builder.getIntegerType(8, /*isSigned=*/false));
  return {quantizeResult(e, x, scale, zero), zero};
}

static Term expandDynamicQuantize(Expansion &e) {
  if (!e[0].getElementType().isF32())
    return e.fail("its input must hold float32");
  Term scale;
  Bytes result = quantizeDynamically(e, e[0], scale);
  e.otherOutputs = {scale, result.zero};
  return result.values;
}

//===----------------------------------------------------------------------===//
// Convolutions and products
//===----------------------------------------------------------------------===//

/// The arguments are the positions of inputs.
static Term convolveInputs(Expansion &e, size_t x, size_t xZero, size_t w,
                           size_t wZero, Term bias = {}) {
  if (!checkBytes(e, x, xZero) || !checkBytes(e, w, wZero))
    return {};
  // Conv reads and checks the attributes. Its result is not used.
  Term like = applyOperator(e, "Conv", {e[x].widen(), e[w].widen()},
                            e.node.settings ? e.node.settings.getValue()
                                            : ArrayRef<NamedAttribute>());
  auto conv = like ? like.getValue().getDefiningOp<ConvOp>() : nullptr;
  if (!conv || !hasIntegerForm(conv))
    return e.fail("its shapes are not supported");
  Bytes input{e[x], getQuantizationVector(e, xZero)};
  Bytes filter{e[w], getQuantizationVector(e, wZero, e[w].size(0))};
  return e.hasFailed() ? Term()
                       : convolveIntegers(e, conv, input, filter, bias);
}

static Term expandQLinearConv(Expansion &e) {
  if (e[3].getRank() > 0 && !checkShape(e, 8, e[3].size(0)))
    return {};
  Term sums = convolveInputs(e, 0, 2, 3, 5, e[8]);
  if (!sums)
    return {};
  int64_t rank = sums.getRank();
  Term scale = getQuantizationVector(e, 1).widen();
  scale = scale * getQuantizationVector(e, 4, e[3].size(0)).widen();
  return requantize(e, sums, scale.along(1, rank), 6);
}

static Term multiplyInputs(Expansion &e, size_t a, size_t aZero, size_t b,
                           size_t bZero) {
  if (!checkBytes(e, a, aZero) || !checkBytes(e, b, bZero))
    return {};
  Bytes lhs{e[a], getProductParameter(e, aZero, e[a], /*isLeft=*/true)};
  Bytes rhs{e[b], getProductParameter(e, bZero, e[b], /*isLeft=*/false)};
  return e.hasFailed() ? Term() : multiplyIntegers(e, lhs, rhs);
}

/// The scale of the product of the inputs `a` and `b`.
static Term getProductScale(Expansion &e, size_t a, size_t aScale, size_t b,
                            size_t bScale) {
  if ((e[b].getRank() < 2 && squeezeParameter(e[aScale]).getRank() > 0) ||
      (e[a].getRank() < 2 && squeezeParameter(e[bScale]).getRank() > 1))
    return e.fail("its product with a vector has several scales");
  Term left = getProductParameter(e, aScale, e[a], /*isLeft=*/true).widen();
  return left * getProductParameter(e, bScale, e[b], /*isLeft=*/false).widen();
}

static Term expandQLinearMatMul(Expansion &e) {
  Term sums = multiplyInputs(e, 0, 2, 3, 5);
  return requantize(e, sums, getProductScale(e, 0, 1, 3, 4), 6);
}

static Term expandMatMulIntegerToFloat(Expansion &e) {
  Term sums = multiplyInputs(e, 0, 4, 1, 5);
  Term y = sums.widen() * getProductScale(e, 0, 2, 1, 3);
  return (e[6] ? y + e[6].widen() : y).cast(e[2].getElementType());
}

Term multiplyDynamically(Expansion &e, Term x, Bytes weights,
                         Term weightScale) {
  Term scale;
  Bytes input = quantizeDynamically(e, x, scale);
  if (e.hasFailed())
    return {};
  Term sums = multiplyIntegers(e, input, weights);
  return sums.widen() * (scale * weightScale);
}

static Term expandDynamicQuantizeMatMul(Expansion &e) {
  if (!checkFloats(e, {0, 2, 4}) || !checkBytes(e, 1, 3))
    return {};
  Bytes weights{e[1], getProductParameter(e, 3, e[1], /*isLeft=*/false)};
  Term y = multiplyDynamically(
      e, e[0], weights, getProductParameter(e, 2, e[1], /*isLeft=*/false));
  return e[4] ? y + e[4] : y;
}

static Term expandQGemm(Expansion &e) {
  if (!checkRank(e, 0, 2) || !checkRank(e, 3, 2))
    return {};
  for (auto [input, flag] : {std::pair(0, "transA"), std::pair(3, "transB")})
    if (e.node.getInt(flag, 0))
      e.node.inputs[input] = e[input].transpose({1, 0}).getValue();
  Term sums = multiplyInputs(e, 0, 2, 3, 5);
  if (!sums || (e[6] && !checkBroadcast(e, 6, e[6], sums.sizes())))
    return {};
  if (e[6])
    sums = sums + e[6];
  Term scale = getProductScale(e, 0, 1, 3, 4) * e.node.getFloat("alpha", 1);
  if (bool(e[7]) != bool(e[8]))
    return e.fail("its result needs both a scale and a zero point, or neither");
  return e[7] ? requantize(e, sums, scale, 7) : sums.widen() * scale;
}

//===----------------------------------------------------------------------===//
// Float operators between quantizers
//===----------------------------------------------------------------------===//

/// Input `first`, whose scale and zero point follow it.
static Term dequantizeInput(Expansion &e, size_t first) {
  if (!e[first + 1])
    return e.fail("input " + Twine(first + 1) + " is missing");
  if (!checkBytes(e, first, first + 2))
    return {};
  Term scale = getQuantizationVector(e, first + 1).widen();
  return applyOperator(e, "DequantizeLinear",
                       {e[first], scale, getQuantizationVector(e, first + 2)});
}

/// The operator `kind` on `inputs`, with the node's attributes, quantized to
/// the type of input `like` with the inputs from `scale` on.
static Term applyQuantized(Expansion &e, StringRef kind, ArrayRef<Term> inputs,
                           size_t scale, size_t like = 0) {
  NamedAttrList settings(e.node.settings);
  settings.erase("channels_last");
  settings.erase("opset");
  bool isLast = e.node.getInt("channels_last", 0);
  int64_t rank = inputs[0].getRank();
  if (!e[scale] || (isLast && rank < 3))
    return e.fail("its inputs are not as the operator needs them");
  SmallVector<Term> operands(inputs);
  if (isLast)
    operands[0] = moveAxis(operands[0], rank - 1, 1);
  Term y = applyOperator(e, kind, operands, settings);
  Term zero =
      e[scale + 1] ? getQuantizationVector(e, scale + 1) : e[like].like(0);
  y = quantizeResult(e, y, getQuantizationVector(e, scale), zero);
  return y && isLast ? moveAxis(y, 1, rank - 1) : y;
}

/// QLinearSigmoid is Sigmoid, and so on.
static StringRef getFloatOperator(Expansion &e) {
  return e.node.kind.drop_front(StringRef("QLinear").size());
}

static Term expandQuantizedUnary(Expansion &e) {
  return applyQuantized(e, getFloatOperator(e), dequantizeInput(e, 0), 3);
}

static Term expandQuantizedBinary(Expansion &e) {
  return applyQuantized(e, getFloatOperator(e),
                        {dequantizeInput(e, 0), dequantizeInput(e, 3)}, 6);
}

static Term expandQLinearSoftmax(Expansion &e) {
  Term x = dequantizeInput(e, 0);
  std::optional<int64_t> axis = e.getAxis("axis", -1, e[0].getRank());
  if (!x || !axis)
    return {};
  // Before opset 13, all axes from `axis` on count as one.
  Ints axes = listAxes(*axis, e.node.getInt("opset", 13) < 13 ? x.getRank()
                                                              : *axis + 1);
  Term y = e.finish(
      SoftmaxOp::create(e.builder, x.getValue().getType(), x.getValue(), axes));
  return quantizeResult(e, y, getQuantizationVector(e, 3),
                        getQuantizationVector(e, 4));
}

static Term expandQLinearConcat(Expansion &e) {
  SmallVector<Term> parts;
  for (size_t first = 2; first < e.node.inputs.size(); first += 3)
    parts.push_back(dequantizeInput(e, first));
  return applyQuantized(e, "Concat", parts, 0, /*like=*/2);
}

static Term expandQLinearWhere(Expansion &e) {
  return applyQuantized(e, "Where",
                        {e[0], dequantizeInput(e, 1), dequantizeInput(e, 4)}, 7,
                        /*like=*/1);
}

/// ONNX Runtime's own QuantizeLinear and DequantizeLinear are ONNX's.
static Term expandAsStandard(Expansion &e) {
  return applyOperator(e, e.node.kind, {e[0], e[1], e[2]},
                       makeSetting(e, "axis", e.node.getInt("axis", 1)));
}

ArrayRef<ExpansionRule> getQuantizedRules() {
  using E = Expansion;
  constexpr StringLiteral window =
      "auto_pad dilations group kernel_shape pads strides";
  static const ExpansionRule rules[] = {
      {"ConvInteger", [](E &e) { return convolveInputs(e, 0, 2, 1, 3); }, 2,
       window},
      {"DynamicQuantizeLinear", expandDynamicQuantize},
      {"MatMulInteger", [](E &e) { return multiplyInputs(e, 0, 2, 1, 3); }, 2},
      {"QLinearConv", expandQLinearConv, 8, window},
      {"QLinearMatMul", expandQLinearMatMul, 8, "", "int8 and uint8"},
      {"com.microsoft.DequantizeLinear", expandAsStandard, 2, "axis"},
      {"com.microsoft.DynamicQuantizeMatMul", expandDynamicQuantizeMatMul, 3},
      {"com.microsoft.MatMulIntegerToFloat", expandMatMulIntegerToFloat, 4},
      {"com.microsoft.QGemm", expandQGemm, 6, "alpha transA transB"},
      {"com.microsoft.QLinearAdd", expandQuantizedBinary, 2},
      {"com.microsoft.QLinearAveragePool", expandQuantizedUnary, 2,
       "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads "
       "strides"},
      {"com.microsoft.QLinearConcat", expandQLinearConcat, 5, "axis"},
      {"com.microsoft.QLinearGlobalAveragePool", expandQuantizedUnary, 2,
       "channels_last"},
      {"com.microsoft.QLinearLeakyRelu", expandQuantizedUnary, 2, "alpha"},
      {"com.microsoft.QLinearMul", expandQuantizedBinary, 2},
      {"com.microsoft.QLinearSigmoid", expandQuantizedUnary, 2},
      {"com.microsoft.QLinearSoftmax", expandQLinearSoftmax, 2, "axis opset"},
      {"com.microsoft.QLinearWhere", expandQLinearWhere, 9},
      {"com.microsoft.QuantizeLinear", expandAsStandard, 2, "axis"},
  };
  return rules;
}

} // namespace mlir::nn::onnxio
