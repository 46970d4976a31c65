//===- Elementwise.cpp - Lowers arithmetic and activations ----------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

static Value reciprocal(Emitter &b, Value x) {
  return arith::DivFOp::create(b, b.getNumber(x.getType(), 1), x);
}

static Value apply(Emitter &b, UnaryKind kind, Value x) {
  switch (kind) {
  case UnaryKind::Abs:
    return math::AbsFOp::create(b, x);
  case UnaryKind::Floor:
    return math::FloorOp::create(b, x);
  case UnaryKind::Ceil:
    return math::CeilOp::create(b, x);
  case UnaryKind::Round:
    return math::RoundEvenOp::create(b, x);
  case UnaryKind::Exp:
    return math::ExpOp::create(b, x);
  case UnaryKind::Log:
    return math::LogOp::create(b, x);
  case UnaryKind::Log1p:
    return math::Log1pOp::create(b, x);
  case UnaryKind::Erf:
    return math::ErfOp::create(b, x);
  case UnaryKind::Sigmoid: {
    Value power = math::ExpOp::create(b, arith::NegFOp::create(b, x));
    return reciprocal(b, b.add(power, b.getNumber(x.getType(), 1)));
  }
  case UnaryKind::Sin:
    return math::SinOp::create(b, x);
  case UnaryKind::Cos:
    return math::CosOp::create(b, x);
  case UnaryKind::Tan:
    return math::TanOp::create(b, x);
  case UnaryKind::Asin:
    return math::AsinOp::create(b, x);
  case UnaryKind::Acos:
    return math::AcosOp::create(b, x);
  case UnaryKind::Atan:
    return math::AtanOp::create(b, x);
  case UnaryKind::Sinh:
    return math::SinhOp::create(b, x);
  case UnaryKind::Cosh:
    return math::CoshOp::create(b, x);
  }
  llvm_unreachable("unknown function");
}

static Value subtract(Emitter &b, Value lhs, Value rhs) {
  if (isa<FloatType>(lhs.getType()))
    return arith::SubFOp::create(b, lhs, rhs);
  return arith::SubIOp::create(b, lhs, rhs);
}

static Value negate(Emitter &b, Value x) {
  if (isa<FloatType>(x.getType()))
    return arith::NegFOp::create(b, x);
  return subtract(b, b.getNumber(x.getType(), 0), x);
}

/// Processors trap on a divisor of 0, and on the lowest value over -1, so those
/// divisors never reach the division.
static Value divide(Emitter &b, Type type, Value lhs, Value rhs) {
  if (isa<FloatType>(type))
    return arith::DivFOp::create(b, lhs, rhs);
  auto equals = [&](double number) {
    return b.compare(type, Comparison::Equal, rhs, b.getNumber(type, number));
  };
  Value special = equals(0);
  if (!type.isUnsignedInteger())
    special = arith::OrIOp::create(b, special, equals(-1));
  Value divisor = b.select(special, b.getNumber(type, 1), rhs);
  Value quotient = type.isUnsignedInteger()
                       ? Value(arith::DivUIOp::create(b, lhs, divisor))
                       : arith::DivSIOp::create(b, lhs, divisor);
  return b.select(special, b.multiply(lhs, rhs), quotient);
}

static Value combine(Emitter &b, BinaryKind kind, Type type, Value lhs,
                     Value rhs) {
  if (kind == BinaryKind::Pow)
    return math::PowFOp::create(b, lhs, rhs);
  if (kind != BinaryKind::Rem)
    return b.pickExtreme(type, kind == BinaryKind::Max, lhs, rhs);
  if (isa<FloatType>(type))
    return arith::RemFOp::create(b, lhs, rhs);
  Value zero = b.getNumber(type, 0);
  Value rest = subtract(b, lhs, b.multiply(divide(b, type, lhs, rhs), rhs));
  return b.select(b.compare(type, Comparison::Equal, rhs, zero), zero, rest);
}

static Value saturate(Emitter &b, Value x, Type to) {
  Type from = x.getType(), type = getSignless(to);
  bool isUnsigned = to.isUnsignedInteger();
  double limit = std::ldexp(1, to.getIntOrFloatBitWidth() - !isUnsigned);
  auto toInteger = [&](Value value) {
    return isUnsigned ? Value(arith::FPToUIOp::create(b, type, value))
                      : arith::FPToSIOp::create(b, type, value);
  };
  // Where floats hold the bounds, each clamp is one instruction. The first
  // takes a NaN to the lower bound.
  if (to.getIntOrFloatBitWidth() <= 16) {
    Value low = b.getNumber(from, isUnsigned ? 0 : -limit),
          high = b.getNumber(from, limit - 1);
    if (!isUnsigned)
      x = b.select(b.compare(from, Comparison::Equal, x, x), x,
                   b.getNumber(from, 0));
    x = b.select(b.compare(from, Comparison::Less, low, x), x, low);
    return toInteger(
        b.select(b.compare(from, Comparison::Less, x, high), x, high));
  }
  // The conversion is poison out of range, where a select discards it.
  Value result = toInteger(x);
  auto replaceIf = [&](Comparison kind, Value lhs, Value rhs, double number) {
    Value condition = b.compare(from, kind, lhs, rhs);
    result = b.select(condition, b.getNumber(to, number), result);
  };
  replaceIf(Comparison::LessOrEqual, b.getNumber(from, limit), x, HUGE_VAL);
  replaceIf(Comparison::LessOrEqual, x,
            b.getNumber(from, isUnsigned ? 0 : -limit), -HUGE_VAL);
  replaceIf(Comparison::NotEqual, x, x, 0);
  return result;
}

static Value convert(Emitter &b, Value x, Type from, Type to) {
  if (to.isInteger(1))
    return b.compare(from, Comparison::NotEqual, x,
                     b.getNumber(x.getType(), 0));
  if (isa<FloatType>(from))
    return isa<FloatType>(to) ? x : saturate(b, x, to);
  bool isUnsigned = from.isUnsignedInteger() || from.isInteger(1);
  if (isa<FloatType>(to))
    return isUnsigned ? Value(arith::UIToFPOp::create(b, getComputeType(to), x))
                      : arith::SIToFPOp::create(b, getComputeType(to), x);
  Type type = getSignless(to);
  if (type == x.getType())
    return x;
  if (to.getIntOrFloatBitWidth() < from.getIntOrFloatBitWidth())
    return arith::TruncIOp::create(b, type, x);
  return isUnsigned ? Value(arith::ExtUIOp::create(b, type, x))
                    : arith::ExtSIOp::create(b, type, x);
}

/// One element of the result, without the fused activation.
static Value computeElement(Emitter &b, Operation *op, ValueRange x) {
  Type type = getElementTypeOrSelf(op->getOperands().back());
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) { return b.add(x[0], x[1]); })
      .Case([&](SubOp) { return subtract(b, x[0], x[1]); })
      .Case([&](MulOp) { return b.multiply(x[0], x[1]); })
      .Case([&](DivOp) { return divide(b, type, x[0], x[1]); })
      .Case([&](NegOp) { return negate(b, x[0]); })
      .Case([&](SqrtOp) { return math::SqrtOp::create(b, x[0]); })
      .Case(
          [&](RsqrtOp) { return reciprocal(b, math::SqrtOp::create(b, x[0])); })
      .Case([&](ReciprocalOp) { return reciprocal(b, x[0]); })
      .Case([&](ReluOp) { return b.activate(Activation::Relu, x[0]); })
      .Case([&](Relu6Op) { return b.activate(Activation::Relu6, x[0]); })
      .Case(
          [&](ReluN1To1Op) { return b.activate(Activation::ReluN1To1, x[0]); })
      .Case([&](TanhOp) { return b.activate(Activation::Tanh, x[0]); })
      .Case([&](LeakyReluOp leaky) {
        Value scaled =
            b.multiply(x[0], b.getNumber(x[0].getType(), leaky.getAlpha()));
        return b.select(b.compare(type, Comparison::Less, x[0],
                                  b.getNumber(x[0].getType(), 0)),
                        scaled, x[0]);
      })
      .Case([&](CastOp cast) {
        return convert(b, x[0], type, cast.getType().getElementType());
      })
      .Case([&](ApplyOp unary) { return apply(b, unary.getKind(), x[0]); })
      .Case([&](CombineOp binary) {
        return combine(b, binary.getKind(), type, x[0], x[1]);
      })
      .Case([&](CompareOp compare) {
        return b.compare(type, compare.getKind(), x[0], x[1]);
      })
      .Case([&](SelectOp) { return b.select(x[0], x[1], x[2]); })
      .Default([](Operation *) -> Value {
        llvm_unreachable("an nn op has no lowering");
      });
}

Value lowering::lowerElementwise(Emitter &b, Operation *op,
                                 ValueRange operands) {
  auto activated = dyn_cast<ActivatedOpInterface>(op);
  Type element = getSignless(getElementTypeOrSelf(op->getResult(0)));
  return b.mapBroadcast(operands, element, [&](ValueRange x) {
    return b.activate(activated ? activated.getActivation() : Activation::None,
                      computeElement(b, op, x));
  });
}

/// Maps over `tensors`, which have one shape, and `vectors`, which lie along
/// `axis` of that.
static Value mapChannels(Emitter &b, ValueRange tensors, ValueRange vectors,
                         int64_t axis, Emitter::Body body) {
  Sizes sizes = b.getSizes(tensors[0]);
  SmallVector<Emitter::Access> inputs;
  for (Value tensor : tensors)
    inputs.push_back({tensor, b.getMultiDimIdentityMap(sizes.size())});
  for (Value vector : vectors)
    inputs.push_back({vector, b.getMap(sizes.size(), axis)});
  return b.map(inputs, sizes, getElementTypeOrSelf(tensors[0]), body);
}

Value lowering::lower(Emitter &b, BiasAddOp op, ValueRange operands) {
  return mapChannels(b, operands[0], operands[1],
                     getChannelAxis(op.getLayout(), op.getType().getRank()),
                     [&](ValueRange x) { return b.add(x[0], x[1]); });
}

/// The bias of `nn.add_n` in the shape of one sample. Which kind it is may only
/// be known at run time.
static Value spreadBias(Emitter &b, Value bias, ArrayRef<Size> sample,
                        int64_t channelAxis) {
  Size count = b.getSize(bias, 0);
  if (count.isStatic() && getProduct(sample).is(count.getStatic()))
    return b.reshape(bias, sample);
  return b.gather(bias, sample, [&](Sizes &index) {
    Size flat = 0;
    for (auto [position, size] : llvm::zip_equal(index, sample))
      flat = flat * size + position;
    Size channel = index[channelAxis];
    Size isPerElement = (count - sample[channelAxis]).clamp(0, 1);
    index = {channel + isPerElement * (flat - channel)};
  });
}

Value lowering::lower(Emitter &b, AddNOp op, ValueRange operands) {
  auto sum = [&](ValueRange x) {
    Value total = x[0];
    for (Value term : x.drop_front())
      total = b.add(total, term);
    return b.activate(op.getActivation(), total);
  };
  if (!op.getBias())
    return mapChannels(b, operands, {}, 0, sum);
  Sizes sizes = b.getSizes(operands[0]);
  int64_t rank = sizes.size(), axis = getChannelAxis(op.getLayout(), rank);
  if (b.getSize(operands.back(), 0).isSame(sizes[axis]))
    return mapChannels(b, operands.drop_back(), operands.back(), axis, sum);

  SmallVector<Emitter::Access> inputs;
  for (Value tensor : operands.drop_back())
    inputs.push_back({tensor, b.getMultiDimIdentityMap(rank)});
  inputs.push_back(
      {spreadBias(b, operands.back(), ArrayRef(sizes).drop_front(), axis - 1),
       b.getMultiDimIdentityMap(rank).dropResult(0)});
  return b.map(inputs, sizes, op.getType().getElementType(), sum);
}

/// The scale and the shift, if they are constant and finite in `type`. Where a
/// mean is so large that the two would cancel, the means come third, and are to
/// be subtracted first.
static SmallVector<Value> getConstantAffine(Emitter &b, BatchNormOp op,
                                            ValueRange parameters, Type type) {
  SmallVector<std::vector<double>> data;
  for (Value parameter : parameters) {
    Tensor tensor = matchConstant(parameter);
    if (!tensor || tensor.getNumElements() > (1 << 24))
      return {};
    data.push_back(tensor.toDoubles());
  }
  // The shift may cost four bits of a result near 1.
  constexpr double maxDeviations = 16;
  double factor = op.getStatisticsFactor();
  std::vector<double> scale, shift, mean;
  bool centers = false;
  for (size_t c : llvm::seq(data[0].size())) {
    double deviation = std::sqrt(factor * data[1][c] + op.getEpsilon());
    mean.push_back(factor * data[0][c]);
    scale.push_back((op.getGamma() ? data[2][c] : 1) / deviation);
    shift.push_back(op.getBeta() ? data.back()[c] : 0);
    centers |= std::abs(mean[c]) > maxDeviations * deviation;
  }
  for (size_t c : llvm::seq(mean.size())) {
    double subtracted = centers ? roundTo(type, mean[c]) : 0;
    shift[c] -= (mean[c] - subtracted) * scale[c];
    if (!std::isfinite(roundTo(type, scale[c])) ||
        !std::isfinite(roundTo(type, shift[c])))
      return {};
  }
  auto vector = RankedTensorType::get(scale.size(), type);
  SmallVector<Value> vectors{b.constant(Tensor::fromDoubles(vector, scale)),
                             b.constant(Tensor::fromDoubles(vector, shift))};
  if (centers)
    vectors.push_back(b.constant(Tensor::fromDoubles(vector, mean)));
  return vectors;
}

Value lowering::lower(Emitter &b, BatchNormOp op, ValueRange operands) {
  bool isDouble = llvm::any_of(
      operands, [](Value x) { return getElementTypeOrSelf(x).isF64(); });
  Type type = isDouble ? b.getF64Type() : b.getF32Type();
  SmallVector<Value> affine =
      getConstantAffine(b, op, operands.drop_front(), type);
  if (!affine.empty())
    return mapChannels(b, operands[0], affine, op.getAxis(), [&](ValueRange x) {
      Value input = b.convertFloat(x[0], type);
      if (x.size() > 3)
        input = subtract(b, input, x[3]);
      return b.add(b.multiply(input, x[1]), x[2]);
    });

  return mapChannels(
      b, operands[0], operands.drop_front(), op.getAxis(),
      [&](ValueRange elements) {
        auto x = llvm::map_to_vector(
            elements, [&](Value e) { return b.convertFloat(e, type); });
        if (double factor = op.getStatisticsFactor(); factor != 1)
          for (int statistic : {1, 2})
            x[statistic] = b.multiply(x[statistic], b.getNumber(type, factor));
        Value deviation = math::SqrtOp::create(
            b, b.add(x[2], b.getNumber(type, op.getEpsilon())));
        Value result =
            arith::DivFOp::create(b, subtract(b, x[0], x[1]), deviation);
        if (op.getGamma())
          result = b.multiply(result, x[3]);
        return op.getBeta() ? b.add(result, x.back()) : result;
      });
}
