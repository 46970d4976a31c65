//===- ExpandMath.cpp - Expands elementwise operators ---------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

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

static Term averageInputs(Expansion &e, Term x) {
  for (size_t i = 1; i < e.node.inputs.size(); ++i)
    x = x + e[i].cast(x.getElementType());
  return x / x.like(e.node.inputs.size());
}

/// x to the power of the last six bits of `exponent`, by squaring. More bits
/// overflow, unless x is 1 or -1, where only the last counts.
static Term multiplyOut(Term x, Term exponent) {
  Term result = x.like(1), two = exponent.like(2);
  for (int bit = 0; bit < 6; ++bit) {
    Term isClear = exponent.combine(BinaryKind::Rem, two)
                       .compare(Comparison::Equal, exponent.like(0));
    result = isClear.select(result, result * x);
    x = x * x;
    exponent = exponent / two;
  }
  return result;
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
  Type wide = e.builder.getF64Type(), type = x.getElementType();
  Term real = x.cast(wide).combine(BinaryKind::Pow, e[1].cast(wide));
  if (!hasLongIntegers(x))
    return real.cast(type);

  Term whole = e[1].isFloat() ? e[1].apply(UnaryKind::Floor) : e[1];
  Term size = real.abs();
  Term isExact =
      whole.compare(Comparison::Equal, e[1])
          .min(size.compare(Comparison::Equal, size.clamp(1, 0x1p63)));
  return isExact.select(multiplyOut(x, whole.cast(e.builder.getI64Type())),
                        real.cast(type));
}

/// Without `fmod`, the result has the divisor's sign, even if it is zero.
static Term expandMod(Expansion &e) {
  Term rest = e[0].combine(BinaryKind::Rem, e[1]);
  if (e.node.getInt("fmod", 0))
    return rest;
  Term isNegative = e[1] < 0;
  rest = isNegative.select(rest > 0, rest < 0).select(rest + e[1], rest);
  return rest.isFloat() ? isNegative.select(-rest.abs(), rest.abs()) : rest;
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

/// The difference would cancel near zero.
static Term getExpMinusOne(Term t) {
  return (t * 0.5).tanh() * (t.apply(UnaryKind::Exp) + 1);
}

/// Half of a tiny number may be rounded.
static Term expMinusOne(Expansion &, Term x) {
  return (x.abs() < 0x1p-60).select(x, getExpMinusOne(x));
}

/// x above zero, and alpha * (exp(x / width) - 1) below.
static Term makeElu(Term x, double alpha, double width = 1) {
  Term t = width == 1 ? x : x / x.like(width);
  return (x < 0).select(getExpMinusOne(t) * alpha, x);
}

static Term elu(Expansion &e, Term x) {
  return makeElu(x, e.node.getFloat("alpha", 1));
}

static Term selu(Expansion &e, Term x) {
  return makeElu(x, e.node.getFloat("alpha", 1.67326319217681884765625)) *
         e.node.getFloat("gamma", 1.05070102214813232421875);
}

static Term celu(Expansion &e, Term x) {
  double alpha = e.node.getFloat("alpha", 1);
  return makeElu(x, alpha, alpha);
}

static Term hardSigmoid(Expansion &e, Term x) {
  return (x * e.node.getFloat("alpha", 0.2f) + e.node.getFloat("beta", 0.5))
      .clamp(0, 1);
}

static Term hardSwish(Expansion &, Term x) {
  return x * (x * (1.0 / 6) + 0.5).clamp(0, 1);
}

static Term swish(Expansion &e, Term x) {
  return x * (x * e.node.getFloat("alpha", 1)).apply(UnaryKind::Sigmoid);
}

static Term gelu(Expansion &e, Term x) {
  StringRef form = e.node.getString("approximate", "none");
  if (form == "none")
    return x *
           ((x * llvm::numbers::inv_sqrt2).apply(UnaryKind::Erf) * 0.5 + 0.5);
  if (form != "tanh")
    return e.fail("'approximate' cannot be '" + form + "'");
  // (1 + tanh(t)) / 2 cancels below zero, and sigmoid(2 t) is the same.
  return x * ((x + x * x * x * 0.044715) * std::sqrt(8 / llvm::numbers::pi))
                 .apply(UnaryKind::Sigmoid);
}

template <Term (*Gate)(Expansion &, Term)>
static Term applyGate(Expansion &e, Term x) {
  if (!checkFloats(e, {0, 1}) || !checkShape(e, 1, x.sizes()))
    return {};
  return Gate(e, x) * e[1].widen();
}

/// log(1 + exp(x)), without the overflow.
static Term softplus(Expansion &, Term x) {
  Term tail = (-x.abs()).apply(UnaryKind::Exp).apply(UnaryKind::Log1p);
  return x.max(x.like(0)) + tail;
}

static Term mish(Expansion &e, Term x) { return x * softplus(e, x).tanh(); }

static Term expandShrink(Expansion &e) {
  Term real = e[0].isFloat() ? e[0].widen() : e[0].cast(e.builder.getF64Type());
  double bias = e.node.getFloat("bias", 0),
         lambda = e.node.getFloat("lambd", 0.5);
  bool staysWhole = hasLongIntegers(e[0]) && bias == std::floor(bias);
  Term x = staysWhole ? e[0] : real;
  // An unsigned type has no negative constants.
  auto add = [&](double step) { return step < 0 ? x - -step : x + step; };
  return (real < -lambda)
      .select(add(bias), (real > lambda).select(add(-bias), x.like(0)))
      .cast(e[0].getElementType());
}

/// log(1 + `excess`), where `excess` tends to 2 x - 1. It may overflow for an x
/// so large that log(2 x) is as exact.
static Term logOfDouble(Term x, Term excess) {
  Term isLarge = x > 0x1p28;
  return isLarge.select(x - 1, excess).apply(UnaryKind::Log1p) +
         isLarge.select(x.like(llvm::numbers::ln2), x.like(0));
}

static Term areaSine(Expansion &, Term x) {
  Term size = x.abs(), square = x * x;
  Term y = logOfDouble(size, size + square / ((square + 1).sqrt() + 1));
  return (x < 0).select(-y, (x > 0).select(y, x));
}

static Term areaCosine(Expansion &, Term x) {
  return logOfDouble(x, x - 1 + (x - 1).sqrt() * (x + 1).sqrt());
}

static Term areaTangent(Expansion &, Term x) {
  return (x.apply(UnaryKind::Log1p) - (-x).apply(UnaryKind::Log1p)) * 0.5;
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
      {"Acosh", asFloat<areaCosine>},
      {"Add", nullptr},
      {"And", expandExtreme<BinaryKind::Min>, 2},
      {"Asin", expandUnary<U::Asin>},
      {"Asinh", asFloat<areaSine>},
      {"Atan", expandUnary<U::Atan>},
      {"Atanh", asFloat<areaTangent>},
      {"Cast", nullptr},
      {"CastLike", nullptr},
      {"Ceil", expandUnary<U::Ceil>},
      {"Celu", asFloat<celu>, 1, "alpha"},
      {"Clip", expandClip, 1, "min max"},
      {"Cos", expandUnary<U::Cos>},
      {"Cosh", expandUnary<U::Cosh>},
      {"DequantizeLinear", nullptr, 2, "", "not in blocks"},
      {"Div", nullptr},
      {"Dropout", expandDropout, 1, "is_test ratio seed",
       "not in training mode", 1},
      {"Elu", asFloat<elu>, 1, "alpha"},
      {"Equal", expandComparison<C::Equal>, 2},
      {"Erf", expandUnary<U::Erf>},
      {"Exp", expandUnary<U::Exp>},
      {"Expm1", asFloat<expMinusOne>},
      {"Floor", expandUnary<U::Floor>},
      {"GeGLU", asFloat<applyGate<gelu>>, 2, "approximate"},
      {"Gelu", asFloat<gelu>, 1, "approximate"},
      {"Greater", expandComparison<C::Less, true>, 2},
      {"GreaterOrEqual", expandComparison<C::LessOrEqual, true>, 2},
      {"HardSigmoid", asFloat<hardSigmoid>, 1, "alpha beta"},
      {"HardSwish", asFloat<hardSwish>},
      {"IsInf", expandIsInf, 1, "detect_negative detect_positive"},
      {"IsNaN", [](E &e) { return e[0].compare(C::NotEqual, e[0]); }},
      {"LeakyRelu", nullptr},
      {"Less", expandComparison<C::Less>, 2},
      {"LessOrEqual", expandComparison<C::LessOrEqual>, 2},
      {"Log", expandUnary<U::Log>},
      {"Log1p", expandUnary<U::Log1p>},
      {"Max", expandExtreme<BinaryKind::Max>},
      {"Mean", asFloat<averageInputs>},
      {"Min", expandExtreme<BinaryKind::Min>},
      {"Mish", asFloat<mish>},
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
      {"Selu", asFloat<selu>, 1, "alpha gamma"},
      {"Shrink", expandShrink, 1, "bias lambd"},
      {"Sigmoid", expandUnary<U::Sigmoid>},
      {"Sign", expandSign},
      {"Sin", expandUnary<U::Sin>},
      {"Sinh", expandUnary<U::Sinh>},
      {"Softplus", asFloat<softplus>},
      {"Softsign", [](E &e) { return e[0] / (e[0].abs() + 1); }},
      {"Sqrt", nullptr},
      {"Sub", nullptr},
      {"Sum", expandSum},
      {"SwiGLU", asFloat<applyGate<swish>>, 2, "alpha"},
      {"Swish", asFloat<swish>, 1, "alpha"},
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
