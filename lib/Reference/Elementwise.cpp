//===- Elementwise.cpp - Reference arithmetic and activations -------------===//

#include "Reference/Kernels.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

double reference::maximum(double lhs, double rhs) {
  return std::isnan(lhs) || lhs > rhs ? lhs : rhs;
}

double reference::minimum(double lhs, double rhs) {
  return std::isnan(lhs) || lhs < rhs ? lhs : rhs;
}

bool reference::isLess(Type type, int64_t lhs, int64_t rhs) {
  return type.isUnsignedInteger() ? uint64_t(lhs) < uint64_t(rhs) : lhs < rhs;
}

double reference::activate(Activation activation, double value) {
  switch (activation) {
  case Activation::None:
    return value;
  case Activation::Relu:
    return maximum(value, 0);
  case Activation::Relu6:
    return minimum(maximum(value, 0), 6);
  case Activation::ReluN1To1:
    return minimum(maximum(value, -1), 1);
  case Activation::Tanh:
    return std::tanh(value);
  }
  llvm_unreachable("unknown activation");
}

static double apply(UnaryKind kind, double x) {
  switch (kind) {
  case UnaryKind::Abs:
    return std::abs(x);
  case UnaryKind::Floor:
    return std::floor(x);
  case UnaryKind::Ceil:
    return std::ceil(x);
  case UnaryKind::Round:
    return std::rint(x);
  case UnaryKind::Exp:
    return std::exp(x);
  case UnaryKind::Log:
    return std::log(x);
  case UnaryKind::Log1p:
    return std::log1p(x);
  case UnaryKind::Erf:
    return std::erf(x);
  case UnaryKind::Sigmoid:
    return 1 / (1 + std::exp(-x));
  case UnaryKind::Sin:
    return std::sin(x);
  case UnaryKind::Cos:
    return std::cos(x);
  case UnaryKind::Tan:
    return std::tan(x);
  case UnaryKind::Asin:
    return std::asin(x);
  case UnaryKind::Acos:
    return std::acos(x);
  case UnaryKind::Atan:
    return std::atan(x);
  case UnaryKind::Sinh:
    return std::sinh(x);
  case UnaryKind::Cosh:
    return std::cosh(x);
  }
  llvm_unreachable("unknown function");
}

static double combine(BinaryKind kind, double lhs, double rhs) {
  switch (kind) {
  case BinaryKind::Min:
    return minimum(lhs, rhs);
  case BinaryKind::Max:
    return maximum(lhs, rhs);
  case BinaryKind::Pow:
    return std::pow(lhs, rhs);
  case BinaryKind::Rem:
    return std::fmod(lhs, rhs);
  }
  llvm_unreachable("unknown function");
}

static bool holds(Comparison kind, bool less, bool equal) {
  switch (kind) {
  case Comparison::Equal:
    return equal;
  case Comparison::NotEqual:
    return !equal;
  case Comparison::Less:
    return less;
  case Comparison::LessOrEqual:
    return less || equal;
  }
  llvm_unreachable("unknown comparison");
}

/// One element of the result, from one element of each operand.
template <typename T>
using Formula = std::function<T(ArrayRef<T>)>;

static Formula<double> getBatchNormFormula(BatchNormOp op) {
  return [factor = op.getStatisticsFactor(), epsilon = op.getEpsilon(),
          hasGamma = bool(op.getGamma()),
          hasBeta = bool(op.getBeta())](ArrayRef<double> x) {
    double normal = (x[0] - factor * x[1]) / std::sqrt(factor * x[2] + epsilon);
    return normal * (hasGamma ? x[3] : 1) + (hasBeta ? x.back() : 0);
  };
}

/// Without the fused activation.
static Formula<double> getFloatFormula(Operation *op) {
  using X = ArrayRef<double>;
  auto activation = [](Activation kind) {
    return [kind](X x) { return activate(kind, x[0]); };
  };
  return TypeSwitch<Operation *, Formula<double>>(op)
      .Case<AddOp, BiasAddOp, AddNOp>([](auto) {
        return [](X x) { return llvm::sum_of(x.drop_front(), x[0]); };
      })
      .Case([](SubOp) { return [](X x) { return x[0] - x[1]; }; })
      .Case([](MulOp) { return [](X x) { return x[0] * x[1]; }; })
      .Case([](DivOp) { return [](X x) { return x[0] / x[1]; }; })
      .Case([](NegOp) { return [](X x) { return -x[0]; }; })
      .Case([](SqrtOp) { return [](X x) { return std::sqrt(x[0]); }; })
      .Case([](RsqrtOp) { return [](X x) { return 1 / std::sqrt(x[0]); }; })
      .Case([](ReciprocalOp) { return [](X x) { return 1 / x[0]; }; })
      .Case([](CastOp) { return [](X x) { return x[0]; }; })
      .Case([](SelectOp) { return [](X x) { return x[x[0] != 0 ? 1 : 2]; }; })
      .Case([&](ReluOp) { return activation(Activation::Relu); })
      .Case([&](Relu6Op) { return activation(Activation::Relu6); })
      .Case([&](ReluN1To1Op) { return activation(Activation::ReluN1To1); })
      .Case([&](TanhOp) { return activation(Activation::Tanh); })
      .Case([](LeakyReluOp leaky) {
        return [alpha = leaky.getAlpha()](X x) {
          return x[0] < 0 ? alpha * x[0] : x[0];
        };
      })
      .Case([](ApplyOp unary) {
        return [kind = unary.getKind()](X x) { return apply(kind, x[0]); };
      })
      .Case([](CombineOp binary) {
        return [kind = binary.getKind()](X x) {
          return combine(kind, x[0], x[1]);
        };
      })
      .Case([](CompareOp compare) {
        return [kind = compare.getKind()](X x) {
          return holds(kind, x[0] < x[1], x[0] == x[1]);
        };
      })
      .Case([](QuantizeOp quantize) {
        return [type = getElementTypeOrSelf(quantize.getInput())](X x) {
          return std::rint(roundTo(type, x[0] / x[1])) +
                 (x.size() > 2 ? x[2] : 0);
        };
      })
      .Case([](DequantizeOp) {
        return [](X x) { return (x[0] - (x.size() > 2 ? x[2] : 0)) * x[1]; };
      })
      .Case(getBatchNormFormula);
}

static int64_t divide(Type type, int64_t lhs, int64_t rhs) {
  if (rhs == 0)
    return 0;
  if (type.isUnsignedInteger())
    return uint64_t(lhs) / uint64_t(rhs);
  return rhs == -1 ? -uint64_t(lhs) : lhs / rhs;
}

static int64_t combine(BinaryKind kind, Type type, int64_t lhs, int64_t rhs) {
  if (kind == BinaryKind::Rem)
    return rhs == 0 ? 0 : lhs - uint64_t(divide(type, lhs, rhs)) * rhs;
  return isLess(type, lhs, rhs) == (kind == BinaryKind::Min) ? lhs : rhs;
}

/// Sums and products are unsigned, so that they wrap.
static Formula<int64_t> getIntegerFormula(Operation *op, Type type) {
  using X = ArrayRef<int64_t>;
  return TypeSwitch<Operation *, Formula<int64_t>>(op)
      .Case([](AddOp) { return [](X x) { return uint64_t(x[0]) + x[1]; }; })
      .Case([](SubOp) { return [](X x) { return uint64_t(x[0]) - x[1]; }; })
      .Case([](MulOp) { return [](X x) { return uint64_t(x[0]) * x[1]; }; })
      .Case(
          [=](DivOp) { return [=](X x) { return divide(type, x[0], x[1]); }; })
      .Case([](NegOp) { return [](X x) { return -uint64_t(x[0]); }; })
      .Case([](CastOp) { return [](X x) { return x[0]; }; })
      .Case([](SelectOp) { return [](X x) { return x[x[0] ? 1 : 2]; }; })
      .Case([=](CombineOp binary) {
        return [=, kind = binary.getKind()](X x) {
          return combine(kind, type, x[0], x[1]);
        };
      })
      .Case([=](CompareOp compare) {
        return [=, kind = compare.getKind()](X x) {
          return holds(kind, isLess(type, x[0], x[1]), x[0] == x[1]);
        };
      });
}

static void mapFloats(Operation *op, Inputs inputs, Tensor &result) {
  constexpr int64_t chunk = 1024;
  Formula<double> formula = getFloatFormula(op);
  auto activated = dyn_cast<ActivatedOpInterface>(op);
  Activation activation =
      activated ? activated.getActivation() : Activation::None;

  int64_t total = result.getNumElements();
  std::vector<double> buffer(chunk * inputs.size()), arguments(inputs.size());
  for (int64_t start = 0; start < total; start += chunk) {
    size_t count = std::min(chunk, total - start);
    for (auto [i, input] : llvm::enumerate(inputs))
      input.read(start, {&buffer[i * chunk], count});
    for (size_t e = 0; e < count; ++e) {
      for (size_t i = 0; i < inputs.size(); ++i)
        arguments[i] = buffer[i * chunk + e];
      buffer[e] = activate(activation, formula(arguments));
    }
    result.write(start, {buffer.data(), count});
  }
}

static void mapIntegers(Operation *op, Inputs inputs, Tensor &result) {
  Formula<int64_t> formula =
      getIntegerFormula(op, inputs.back().getElementType());
  std::vector<int64_t> arguments(inputs.size());
  for (int64_t e = 0, total = result.getNumElements(); e < total; ++e) {
    for (size_t i = 0; i < inputs.size(); ++i)
      arguments[i] = inputs[i].getInt(e);
    result.setInt(e, formula(arguments));
  }
}

/// A 64-bit integer would be rounded twice on its way through f64 to a shorter
/// float. So the bits that f64 lacks are replaced by one that says if any is
/// set.
static void castLongIntegers(const Tensor &input, Tensor &result) {
  constexpr int64_t lost = (1 << 11) - 1;
  bool isUnsigned = input.getElementType().isUnsignedInteger();
  for (int64_t e : llvm::seq(result.getNumElements())) {
    int64_t value = input.getInt(e);
    if (!llvm::isInt<54>(value) || (isUnsigned && value < 0))
      value = (value | ((value & lost) + lost)) & ~lost;
    result.setDouble(e, isUnsigned ? double(uint64_t(value)) : double(value));
  }
}

/// Reshapes per-channel vectors so that NumPy's broadcasting places them.
static void alignVectors(Operation *op, MutableArrayRef<Tensor> inputs) {
  ArrayRef<int64_t> shape = inputs[0].getShape();
  auto align = [&](Tensor &vector, int64_t axis) {
    Shape aligned(shape.size(), 1);
    aligned[axis] = shape[axis];
    bool isPerChannel = vector.getNumElements() == shape[axis];
    vector = vector.reshape(isPerChannel ? aligned : shape.drop_front());
  };
  auto alignQuantization = [&](int64_t axis) {
    for (Tensor &parameter : inputs.drop_front()) {
      if (parameter.getNumElements() == 1)
        parameter = parameter.reshape({});
      else
        align(parameter, axis);
    }
  };
  if (auto norm = dyn_cast<BatchNormOp>(op))
    for (Tensor &parameter : inputs.drop_front())
      align(parameter, norm.getAxis());
  else if (auto quantize = dyn_cast<QuantizeOp>(op))
    alignQuantization(quantize.getAxis());
  else if (auto dequantize = dyn_cast<DequantizeOp>(op))
    alignQuantization(dequantize.getAxis());
  else if (auto add = dyn_cast<BiasAddOp>(op))
    align(inputs[1], getChannelAxis(add.getLayout(), shape.size()));
  else if (auto sum = dyn_cast<AddNOp>(op); sum && sum.getBias())
    align(inputs.back(), getChannelAxis(sum.getLayout(), shape.size()));
}

Tensor reference::computeElementwise(Operation *op, Inputs inputs,
                                     RankedTensorType type) {
  Tensors operands(inputs);
  alignVectors(op, operands);
  bool uniform = llvm::all_of(inputs, isUniform);
  if (!uniform)
    for (Tensor &operand : operands)
      operand = broadcast(operand, type.getShape());

  Tensor result = Tensor::allocate(uniform ? type.clone({1}) : type);
  if (isa<CastOp>(op) && inputs[0].getElementType().isInteger(64) &&
      isa<Float32Type, BFloat16Type>(type.getElementType()))
    castLongIntegers(operands[0], result);
  else if (isa<QuantizeOp>(op) || isa<FloatType>(type.getElementType()) ||
           isa<FloatType>(inputs.back().getElementType()))
    mapFloats(op, operands, result);
  else
    mapIntegers(op, operands, result);
  return uniform ? makeSplat(result, type) : result;
}
