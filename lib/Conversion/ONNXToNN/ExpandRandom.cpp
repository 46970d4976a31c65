//===- ExpandRandom.cpp - Expands the random generators -------------------===//
//
// Each run of a node takes a number from `nn.next_draw`. An element is a hash
// of that number, the node's seed and its own place, so the elements can be
// computed in any order and on any number of threads.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include "nn/Dialect/NNBitOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

namespace {
/// The SplitMix64 generator, started anew for one run of a node.
class RandomStream {
public:
  explicit RandomStream(Expansion &e)
      : e(e), word(e.builder.getIntegerType(64, /*isSigned=*/false)) {
    Term seed = getWord(llvm::bit_cast<uint64_t>(e.node.getFloat("seed", 0)));
    start = mix(mix(seed) + e.wrap(NextDrawOp::create(e.builder)).cast(word));
  }

  /// The next numbers, in [0, 1). They are exact in `type`, and come widened.
  Term drawUniform(ArrayRef<Extent> sizes, Type type) {
    Extent count = multiplyExtents(sizes);
    Term step = getWord(0x9e3779b97f4a7c15);
    Term bits = mix(start + (e.iota(count) + 1).cast(word) * step);
    start = start + e.scalar(count).cast(word) * step;
    int digits = int(cast<FloatType>(type).getFPMantissaWidth());
    Term whole = shift(bits, 64 - digits).cast(e.builder.getI64Type());
    return whole.cast(type.isF64() ? type : e.builder.getF32Type())
               .reshapeTo(sizes) *
           std::ldexp(1.0, -digits);
  }

private:
  Term getWord(uint64_t bits) { return e.scalar(int64_t(bits)).cast(word); }
  Term shift(Term x, int by) {
    return applyToBits<ShiftRightOp>(e, x, getWord(by));
  }
  Term mix(Term x) {
    auto spread = [&](Term y, int by) {
      return applyToBits<BitXorOp>(e, y, shift(y, by));
    };
    x = spread(x, 30) * getWord(0xbf58476d1ce4e5b9);
    x = spread(x, 27) * getWord(0x94d049bb133111eb);
    return spread(x, 31);
  }

  Expansion &e;
  Type word;
  Term start;
};
} // namespace

static Term drawUniform(Expansion &e, ArrayRef<Extent> sizes, Type type) {
  double low = e.node.getFloat("low", 0), high = e.node.getFloat("high", 1);
  return RandomStream(e).drawUniform(sizes, type) * (high - low) + low;
}

/// By Box and Muller's method.
static Term drawNormal(Expansion &e, ArrayRef<Extent> sizes, Type type) {
  RandomStream stream(e);
  type = type.isF64() ? type : e.builder.getF32Type();
  Term tail = -stream.drawUniform(sizes, type) + 1;
  Term angle = stream.drawUniform(sizes, type) * (2 * llvm::numbers::pi);
  Term radius = (tail.apply(UnaryKind::Log) * -2).sqrt();
  return radius * angle.apply(UnaryKind::Cos) * e.node.getFloat("scale", 1) +
         e.node.getFloat("mean", 0);
}

/// The shape and the default type are the input's, if the operator has one.
template <Term (*Draw)(Expansion &, ArrayRef<Extent>, Type)>
static Term expandRandom(Expansion &e) {
  bool isLike = e.node.kind.ends_with("Like");
  Type type = getTypeSetting(
      e.node, "dtype", isLike ? e[0].getElementType() : e.builder.getF32Type());
  if (!isa_and_present<FloatType>(type))
    return e.fail("its result must hold floats");
  if (isLike)
    return Draw(e, e[0].sizes(), type).cast(type);
  std::optional<Ints> shape = e.node.getInts("shape");
  if (!shape)
    return e.fail("it needs a 'shape'");
  // This checks the sizes.
  Term zeros = e.scalar(0).broadcast(*shape);
  return zeros ? Draw(e, zeros.sizes(), type).cast(type) : Term();
}

/// 1 has the input's probability, as the operator's text says. Its function
/// body in ONNX gives 0 with that, and ONNX Runtime runs the body.
static Term expandBernoulli(Expansion &e) {
  Type type = getTypeSetting(e.node, "dtype", e[0].getElementType());
  if (!type)
    return e.fail("its result's type is not supported");
  if (!checkFloats(e, 0))
    return {};
  Term p = e[0].widen();
  return (RandomStream(e).drawUniform(p.sizes(), p.getElementType()) < p)
      .cast(type);
}

/// A sample's class is the number of running totals that its draw has passed.
static Term expandMultinomial(Expansion &e) {
  Type f64 = e.builder.getF64Type(),
       type = getTypeSetting(e.node, "dtype", e.builder.getI32Type());
  int64_t samples = e.node.getInt("sample_size", 1);
  if (!type || !(type.isSignlessInteger(32) || type.isSignlessInteger(64)) ||
      samples < 1 || samples > maxListSize)
    return e.fail("it needs a result of int32 or int64, and 1 to 2^24 samples");
  if (!checkFloats(e, 0) || !checkRank(e, 0, 2))
    return {};
  Extent classes = e[0].size(1);
  requireFit(e, 0, classes > 0);
  Term x = e[0].cast(f64);
  x = (x - x.reduce(ReduceKind::Max, 1)).apply(UnaryKind::Exp);
  Term totals = insertAxis(applyOperator(e, "CumSum", {x, e.scalar(1)}), 1);
  Term draws = RandomStream(e).drawUniform({e[0].size(0), samples, 1}, f64) *
               totals.take(2, classes - 1, 1);
  return totals.take(2, 0, classes - 1)
      .compare(Comparison::LessOrEqual, draws)
      .cast(type)
      .reduce(ReduceKind::Sum, 2, false);
}

ArrayRef<ExpansionRule> onnxio::getRandomRules() {
  static const ExpansionRule rules[] = {
      {"Bernoulli", expandBernoulli, 1, "dtype seed"},
      {"Multinomial", expandMultinomial, 1, "dtype sample_size seed"},
      {"RandomNormal", expandRandom<drawNormal>, 0,
       "dtype mean scale seed shape"},
      {"RandomNormalLike", expandRandom<drawNormal>, 1,
       "dtype mean scale seed"},
      {"RandomUniform", expandRandom<drawUniform>, 0,
       "dtype high low seed shape"},
      {"RandomUniformLike", expandRandom<drawUniform>, 1,
       "dtype high low seed"},
  };
  return rules;
}
