//===- ExpandMath.cpp - Expands elementwise operators ---------------------===//

#include "Conversion/ONNXToNN/Expansion.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

template <UnaryKind Kind>
static Term expandUnary(Expansion &e) {
  return e[0].apply(Kind);
}

template <Comparison Kind, bool Swapped = false>
static Term expandComparison(Expansion &e) {
  return e[Swapped].compare(Kind, e[!Swapped]);
}

static Term foldInputs(Expansion &e, function_ref<Term(Term, Term)> combine) {
  Term result = e[0];
  for (size_t i = 1; i < e.node.inputs.size(); ++i)
    result = combine(result, e[i]);
  return result;
}

template <BinaryKind Kind>
static Term expandExtreme(Expansion &e) {
  return foldInputs(e, [](Term a, Term b) { return a.combine(Kind, b); });
}

static Term expandSum(Expansion &e) {
  return foldInputs(e, [](Term a, Term b) { return a + b; });
}

static Term expandMean(Expansion &e) {
  return expandSum(e) / e[0].like(e.node.inputs.size());
}

static Term expandPow(Expansion &e) {
  Term x = e[0];
  // The usual exponents need no call to the math library.
  if (Tensor exponent = e.evaluate(e[1]);
      exponent && exponent.getNumElements() == 1) {
    double power = exponent.getDouble(0);
    x = x.broadcast(exponent.getShape());
    if (power == 1 || power == 2 || power == 3)
      return power == 1 ? x : power == 2 ? x * x : x * x * x;
  }
  if (x.isFloat() && x.getElementType() == e[1].getElementType())
    return x.combine(BinaryKind::Pow, e[1]);
  Type wide = e.builder.getF64Type();
  return x.cast(wide)
      .combine(BinaryKind::Pow, e[1].cast(wide))
      .cast(x.getElementType());
}

/// Without `fmod`, the result has the divisor's sign.
static Term expandMod(Expansion &e) {
  Term rest = e[0].combine(BinaryKind::Rem, e[1]);
  if (e.node.getInt("fmod", 0))
    return rest;
  return (e[1] < 0).select(rest > 0, rest < 0).select(rest + e[1], rest);
}

static Term expandSign(Expansion &e) {
  Term x = e[0];
  return (x > 0).select(x.like(1), (x < 0).select(x.like(-1), x));
}

static Term expandIsInf(Expansion &e) {
  auto test = [&](StringRef flag, double infinity) {
    return e[0].compare(Comparison::Equal,
                        e[0].like(e.node.getInt(flag, 1) ? infinity : NAN));
  };
  Term positive = test("detect_positive", HUGE_VAL);
  return positive.max(test("detect_negative", -HUGE_VAL));
}

static Term expandClip(Expansion &e) {
  double largest = getDefaultClipBound(e.node, e[0].getElementType());
  auto getBound = [&](StringRef name, size_t input, double otherwise) {
    return e[input] ? e[input].reshape({})
                    : e[0].like(e.node.getFloat(name, otherwise));
  };
  Term x = e[0].max(getBound("min", 1, -largest));
  return x.min(getBound("max", 2, largest));
}

static Term expandPRelu(Expansion &e) {
  Term x = e[0], slope = e[1];
  // Before broadcasting came in, a vector of slopes lay along the channels.
  if (e.node.opset < 7 && slope.getRank() == 1 && x.getRank() > 1)
    slope = slope.along(1, x.getRank());
  return (x < 0).select(x * slope, x);
}

/// x above zero, and alpha * (exp(x / width) - 1) below.
static Term makeElu(Term x, double alpha, double width = 1) {
  Term power = (width == 1 ? x : x / x.like(width)).apply(UnaryKind::Exp);
  return (x < 0).select((power - 1) * alpha, x);
}

static Term expandSelu(Expansion &e) {
  return makeElu(e[0], e.node.getFloat("alpha", 1.67326319217681884765625)) *
         e.node.getFloat("gamma", 1.05070102214813232421875);
}

static Term expandCelu(Expansion &e) {
  double alpha = e.node.getFloat("alpha", 1);
  return makeElu(e[0], alpha, alpha);
}

static Term expandHardSigmoid(Expansion &e) {
  return (e[0] * e.node.getFloat("alpha", 0.2f) + e.node.getFloat("beta", 0.5))
      .clamp(0, 1);
}

static Term expandGelu(Expansion &e) {
  Term x = e[0];
  StringRef form = e.node.getString("approximate", "none");
  if (form != "none" && form != "tanh")
    return e.fail("'approximate' cannot be '" + form + "'");
  Term curve =
      form == "none"
          ? (x * llvm::numbers::inv_sqrt2).apply(UnaryKind::Erf)
          : ((x + x * x * x * 0.044715) * std::sqrt(2 / llvm::numbers::pi))
                .tanh();
  return x * (curve * 0.5 + 0.5);
}

/// log(1 + exp(x)), without the overflow.
static Term expandSoftplus(Expansion &e) {
  Term tail = (-e[0].abs()).apply(UnaryKind::Exp).apply(UnaryKind::Log1p);
  return e[0].max(e[0].like(0)) + tail;
}

static Term expandShrink(Expansion &e) {
  Term x = e[0].isFloat() ? e[0] : e[0].cast(e.builder.getF64Type());
  double bias = e.node.getFloat("bias", 0),
         lambda = e.node.getFloat("lambd", 0.5);
  return (x < -lambda)
      .select(x + bias, (x > lambda).select(x - bias, x.like(0)))
      .cast(e[0].getElementType());
}

/// The inverse hyperbolic functions work in f64, where x * x cannot overflow.
static Term expandAsinh(Expansion &e) {
  Term x = e[0].cast(e.builder.getF64Type()).abs();
  Term y = (x + x * x / ((x * x + 1).sqrt() + 1)).apply(UnaryKind::Log1p);
  return (e[0] < 0).select(-y, y).cast(e[0].getElementType());
}

static Term expandAcosh(Expansion &e) {
  Term x = e[0].cast(e.builder.getF64Type());
  return (x + (x * x - 1).sqrt())
      .apply(UnaryKind::Log)
      .cast(e[0].getElementType());
}

static Term expandAtanh(Expansion &e) {
  return (e[0].apply(UnaryKind::Log1p) - (-e[0]).apply(UnaryKind::Log1p)) * 0.5;
}

static Term expandDropout(Expansion &e) {
  bool drops = llvm::any_of(e.getReals("training_mode", 2),
                            [](double on) { return on != 0; }) ||
               (e.node.opset < 7 && !e.node.getInt("is_test", 0));
  if (drops && e.getReals("ratio", 1) != std::vector<double>{0})
    return e.fail("it is in training mode");
  Type mask = e.node.opset < 10 ? e[0].getElementType() : e.builder.getI1Type();
  e.otherOutputs.push_back(e[0].allTrue().cast(mask));
  return e[0];
}

/// What `nn.quantize` lacks: inputs of another type than the division has.
static Term expandQuantize(Expansion &e) {
  Type precision = getTypeSetting(e.node, "precision", e[1].getElementType());
  if (!precision)
    return e.fail("the type of its division is not supported");
  if (precision.isInteger())
    precision = e.builder.getF64Type();
  Node node = e.node;
  for (size_t input : {0, 1})
    node.inputs[input] = e[input].cast(precision).getValue();
  return e.raise(node);
}

ArrayRef<ExpansionRule> onnxio::getMathRules() {
  using E = Expansion;
  using U = UnaryKind;
  using C = Comparison;
  static const ExpansionRule rules[] = {
      {"Abs", [](E &e) { return e[0].abs(); }},
      {"Acos", expandUnary<U::Acos>},
      {"Acosh", expandAcosh},
      {"Add", nullptr},
      {"And", expandExtreme<BinaryKind::Min>, 2},
      {"Asin", expandUnary<U::Asin>},
      {"Asinh", expandAsinh},
      {"Atan", expandUnary<U::Atan>},
      {"Atanh", expandAtanh},
      {"Cast", nullptr},
      {"CastLike", nullptr},
      {"Ceil", expandUnary<U::Ceil>},
      {"Celu", expandCelu, 1, "alpha"},
      {"Clip", expandClip, 1, "min max"},
      {"Cos", expandUnary<U::Cos>},
      {"Cosh", expandUnary<U::Cosh>},
      {"DequantizeLinear", nullptr, 2, "", "not in blocks"},
      {"Div", nullptr},
      {"Dropout", expandDropout, 1, "is_test ratio seed",
       "not in training mode", 1},
      {"Elu", [](E &e) { return makeElu(e[0], e.node.getFloat("alpha", 1)); },
       1, "alpha"},
      {"Equal", expandComparison<C::Equal>, 2},
      {"Erf", expandUnary<U::Erf>},
      {"Exp", expandUnary<U::Exp>},
      {"Floor", expandUnary<U::Floor>},
      {"Gelu", expandGelu, 1, "approximate"},
      {"Greater", expandComparison<C::Less, true>, 2},
      {"GreaterOrEqual", expandComparison<C::LessOrEqual, true>, 2},
      {"HardSigmoid", expandHardSigmoid, 1, "alpha beta"},
      {"HardSwish",
       [](E &e) { return e[0] * (e[0] * (1.0 / 6) + 0.5).clamp(0, 1); }},
      {"IsInf", expandIsInf, 1, "detect_negative detect_positive"},
      {"IsNaN", [](E &e) { return e[0].compare(C::NotEqual, e[0]); }},
      {"LeakyRelu", nullptr},
      {"Less", expandComparison<C::Less>, 2},
      {"LessOrEqual", expandComparison<C::LessOrEqual>, 2},
      {"Log", expandUnary<U::Log>},
      {"Max", expandExtreme<BinaryKind::Max>},
      {"Mean", expandMean},
      {"Min", expandExtreme<BinaryKind::Min>},
      {"Mish", [](E &e) { return e[0] * expandSoftplus(e).tanh(); }},
      {"Mod", expandMod, 2, "fmod"},
      {"Mul", nullptr},
      {"Neg", nullptr},
      {"Not", [](E &e) { return e[0].compare(C::Equal, e[0].like(0)); }},
      {"Or", expandExtreme<BinaryKind::Max>, 2},
      {"PRelu", expandPRelu, 2},
      {"Pow", expandPow, 2},
      {"QuantizeLinear", expandQuantize, 2,
       "axis block_size output_dtype precision saturate", "not in blocks"},
      {"Reciprocal", nullptr},
      {"Relu", [](E &e) { return e[0].max(e[0].like(0)); }},
      {"Round", expandUnary<U::Round>},
      {"Selu", expandSelu, 1, "alpha gamma"},
      {"Shrink", expandShrink, 1, "bias lambd"},
      {"Sigmoid", expandUnary<U::Sigmoid>},
      {"Sign", expandSign},
      {"Sin", expandUnary<U::Sin>},
      {"Sinh", expandUnary<U::Sinh>},
      {"Softplus", expandSoftplus},
      {"Softsign", [](E &e) { return e[0] / (e[0].abs() + 1); }},
      {"Sqrt", nullptr},
      {"Sub", nullptr},
      {"Sum", expandSum},
      {"Swish",
       [](E &e) {
         return e[0] * (e[0] * e.node.getFloat("alpha", 1)).apply(U::Sigmoid);
       },
       1, "alpha"},
      {"Tan", expandUnary<U::Tan>},
      {"Tanh", nullptr},
      {"ThresholdedRelu",
       [](E &e) {
         return (e[0] > e.node.getFloat("alpha", 1)).select(e[0], e[0].like(0));
       },
       1, "alpha"},
      {"Where", [](E &e) { return e[0].select(e[1], e[2]); }, 3},
      {"Xor", expandComparison<C::NotEqual>, 2},
  };
  return rules;
}
