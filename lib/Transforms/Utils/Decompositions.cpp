//===- Decompositions.cpp - Formulas for the composite nn ops -------------===//

#include "Transforms/Utils/Decompositions.h"

#include "Dialect/ShapeRules.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

static Term softmax(Term x, ArrayRef<int64_t> axes) {
  Term power = (x - x.reduce(ReduceKind::Max, axes)).apply(UnaryKind::Exp);
  return power * (x.like(1) / power.reduce(ReduceKind::Sum, axes));
}

/// The largest elements add 1 each to the sum under the logarithm. They are
/// counted apart, since that 1 would round the small terms away.
Term nn::getLogSumExp(Term x, ArrayRef<int64_t> axes) {
  Term zero = x.like(0), isPeak = x.compare(Comparison::Equal, zero);
  Term peaks = isPeak.select(x.like(1), zero).reduce(ReduceKind::Sum, axes);
  Term others = isPeak.select(zero, x.apply(UnaryKind::Exp))
                    .reduce(ReduceKind::Sum, axes);
  return (peaks - 1 + others).apply(UnaryKind::Log1p);
}

static Term logSoftmax(Term x, ArrayRef<int64_t> axes) {
  x = x - x.reduce(ReduceKind::Max, axes);
  return x - getLogSumExp(x, axes);
}

/// Several last axes count as one long row, which vectorizes better.
static Term overAxes(Term x, ArrayRef<int64_t> axes,
                     Term (*formula)(Term, ArrayRef<int64_t>)) {
  // The sum of a long row is past the range of f16.
  int64_t length = multiplySizes(llvm::map_to_vector(
      axes, [&](int64_t axis) { return x.getShape()[axis]; }));
  if (ShapedType::isDynamic(length) ||
      double(length) > getLargestFinite(x.getElementType()))
    x = x.widen();
  int64_t count = axes.size(), first = x.getRank() - count;
  ArrayRef<int64_t> row = x.getShape().drop_front(first);
  if (axes != ArrayRef(listAxes(first, x.getRank())) ||
      ShapedType::isDynamicShape(row))
    return formula(x, axes);
  return formula(x.mergeAxes(first, count), first).reshapeAxes(first, 1, row);
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

Term nn::getInverseDeviation(Term x, ArrayRef<int64_t> axes, double epsilon) {
  return x.like(1) / ((x * x).mean(axes) + epsilon).sqrt();
}

/// Over the axes from `axis` on. Short floats would lose the epsilon, so the
/// result is wide.
static Term normalize(Term x, int64_t axis, double epsilon,
                      bool centers = true) {
  Ints axes = listAxes(axis, x.getRank());
  x = x.widen();
  if (centers)
    x = x - x.mean(axes);
  return x * getInverseDeviation(x, axes, epsilon);
}

static Term scaleAndShift(Term x, Term scale, Term bias) {
  x = x * scale.cast(x.getElementType());
  return bias ? x + bias.cast(x.getElementType()) : x;
}

/// The parameters are vectors along axis 1.
static Term scaleAndShiftChannels(Term x, Term scale, Term bias) {
  if (!x)
    return {};
  return scaleAndShift(x, scale.along(1, x.getRank()),
                       bias.along(1, x.getRank()));
}

static Term groupNorm(TermBuilder &terms, GroupNormOp op) {
  Term x = terms.wrap(op.getInput()), scale = terms.wrap(op.getScale());
  int64_t channels = x.getShape()[1], groups = op.getGroups();
  if (!scale.isStatic())
    return terms.failOnDynamicSize();
  int64_t members =
      ShapedType::isStatic(channels) ? channels / groups : channels;
  x = normalize(x.widen().reshapeAxes(1, 1, {groups, members}), 2,
                op.getEpsilon());
  Term bias = terms.wrap(op.getBias());
  if (scale.getShape()[0] == groups && members != 1)
    return scaleAndShiftChannels(x, scale, bias).mergeAxes(1, 2);
  return scaleAndShiftChannels(x.mergeAxes(1, 2), scale, bias);
}

//===----------------------------------------------------------------------===//
// Quantization
//===----------------------------------------------------------------------===//

/// A scale or a zero point, shaped so that it broadcasts to the op's input.
template <typename OpT>
static Term getParameter(TermBuilder &terms, OpT op, Value value) {
  Term parameter = terms.wrap(value);
  return multiplySizes(parameter.getShape()) == 1
             ? parameter.reshape({})
             : parameter.along(op.getAxis(), op.getType().getRank());
}

/// The cast of the quotient keeps its rounding under `--nn-widen-floats`.
static Term quantize(TermBuilder &terms, QuantizeOp op) {
  Term input = terms.wrap(op.getInput());
  Term x = (input.widen() / getParameter(terms, op, op.getScale()).widen())
               .cast(input.getElementType())
               .widen()
               .apply(UnaryKind::Round);
  if (Value zero = op.getZeroPoint())
    x = x + getParameter(terms, op, zero).cast(x.getElementType());
  return x;
}

/// Short floats cannot hold the integers, so the product is in f32 at least.
static Term dequantize(TermBuilder &terms, DequantizeOp op) {
  Type i32 = terms.builder.getI32Type();
  Term scale = getParameter(terms, op, op.getScale()).widen(),
       x = terms.wrap(op.getInput()).cast(i32);
  if (op.getType().getElementType().isF64())
    scale = scale.cast(op.getType().getElementType());
  if (Value zero = op.getZeroPoint())
    x = x - getParameter(terms, op, zero).cast(i32);
  return x.cast(scale.getElementType()) * scale;
}

Term nn::buildDecomposition(TermBuilder &terms, Operation *op) {
  auto operand = [&](unsigned index) {
    return terms.wrap(index < op->getNumOperands() ? op->getOperand(index)
                                                   : nullptr);
  };
  Term x = operand(0);
  Term result =
      TypeSwitch<Operation *, Term>(op)
          .Case(
              [&](SoftmaxOp op) { return overAxes(x, op.getAxes(), softmax); })
          .Case([&](LogSoftmaxOp op) {
            return overAxes(x, op.getAxes(), logSoftmax);
          })
          .Case<LayerNormOp, RmsNormOp>([&](auto norm) {
            return scaleAndShift(normalize(x, norm.getAxis(), norm.getEpsilon(),
                                           isa<LayerNormOp>(op)),
                                 operand(1), operand(2));
          })
          .Case([&](InstanceNormOp op) {
            return scaleAndShiftChannels(normalize(x, 2, op.getEpsilon()),
                                         operand(1), operand(2));
          })
          .Case([&](GroupNormOp op) { return groupNorm(terms, op); })
          .Case([&](ResizeOp op) { return buildResize(terms, op); })
          .Case([&](QuantizeOp op) { return quantize(terms, op); })
          .Case([&](DequantizeOp op) { return dequantize(terms, op); });
  return result.cast(getElementTypeOrSelf(op->getResult(0)));
}
