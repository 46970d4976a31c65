//===- AnalysisAffine.cpp - Reads a formula as a scale and a shift --------===//

#include "Hosts/Common/Analysis.h"
#include "Hosts/Common/Constants.h"
#include "Hosts/Common/DataMovement.h"
#include "Hosts/Common/Interpreter.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

/// The steps that are a scale and a shift of the step `data`.
BitVector Analysis::findAffineSteps(unsigned data) const {
  BitVector affine(formula.steps.size());
  affine.set(data);
  for (unsigned index = data + 1; index < formula.steps.size(); ++index) {
    const Step &step = formula.steps[index];
    auto scales = [&](unsigned lhs, unsigned rhs) {
      return affine[step.arguments[lhs]] && constant[step.arguments[rhs]];
    };
    switch (step.opcode) {
    case Opcode::Convert:
    case Opcode::Neg:
      affine[index] = affine[step.arguments[0]] &&
                      isLossless(step.type, formula.steps[data].type);
      break;
    case Opcode::Add:
    case Opcode::Sub:
      affine[index] = scales(0, 1) || scales(1, 0) ||
                      (affine[step.arguments[0]] && affine[step.arguments[1]]);
      break;
    case Opcode::Mul:
      affine[index] = scales(0, 1) || scales(1, 0);
      break;
    case Opcode::Div:
      affine[index] = scales(0, 1);
      break;
    default:
      break;
    }
  }
  return affine;
}

std::optional<unsigned> Analysis::findSplitPoint(unsigned data) const {
  BitVector affine = findAffineSteps(data);
  for (unsigned split = formula.result; split > data; --split) {
    // The tail is cloned from the body, so the split point must be a value
    // there.
    if (!affine[split] ||
        &formula.skipConversions(split) == &formula.steps[data] ||
        (split != formula.result && !formula.steps[split].source))
      continue;
    BitVector tail = formula.getBackwardSlice(formula.result, split);
    if (tail[split] && !tail[data])
      return split;
  }
  return std::nullopt;
}

namespace {
/// scale * x + shift, at one point. A constant is a pure shift.
struct Line {
  double scale = 0, shift = 0;
};
} // namespace

static Line combine(Opcode opcode, Line x, Line y) {
  switch (opcode) {
  case Opcode::Neg:
    return {-x.scale, -x.shift};
  case Opcode::Add:
    return {x.scale + y.scale, x.shift + y.shift};
  case Opcode::Sub:
    return {x.scale - y.scale, x.shift - y.shift};
  case Opcode::Mul:
    return {x.scale * y.shift + x.shift * y.scale, x.shift * y.shift};
  case Opcode::Div:
    return {x.scale / y.shift, x.shift / y.shift};
  default:
    return x;
  }
}

Outcome<ChannelAffine> Analysis::getAffine(unsigned data, unsigned split) {
  BitVector slice = formula.getBackwardSlice(split),
            needed = formula.getAssertions();
  if (needed.test(constant))
    return Refusal("an assertion depends on the data");
  needed |= slice;
  needed &= constant;
  Outcome<SmallVector<Tensor>> inputs = readInputs(formula, needed, constants);
  if (!inputs)
    return Refusal("a constant cannot be read: " + inputs.getRefusal().str());
  Outcome<SmallVector<int64_t>> shape =
      getVaryingShape(formula, *inputs, needed);
  if (!shape)
    return shape.getRefusal();
  if (ShapedType::getNumElements(*shape) > ChannelAffine::maxChannels)
    return Refusal("the constant is too large to be per channel");

  std::vector<double> scale, shift;
  std::vector<Line> lines(formula.steps.size());
  lines[data] = {1, 0};
  auto consume = [&](int64_t, int64_t count, ArrayRef<Column> columns) {
    for (int64_t point = 0; point < count; ++point) {
      for (unsigned index : slice.set_bits()) {
        const Step &step = formula.steps[index];
        if (constant[index])
          lines[index] = {0, columns[index][point]};
        else if (index != data)
          lines[index] = combine(step.opcode, lines[step.arguments.front()],
                                 lines[step.arguments.back()]);
      }
      scale.push_back(lines[split].scale);
      shift.push_back(lines[split].shift);
    }
  };
  if (Objection objection =
          interpret(formula, *inputs, *shape, needed, consume))
    return *objection;
  auto axes = llvm::to_vector(llvm::seq<int64_t>(shape->size()));
  return ChannelAffine(ChannelAffine::selectAxes(*shape, axes),
                       std::move(scale), std::move(shift));
}

/// Checks that the constants cannot broadcast the data. TOSA broadcasts
/// whichever operand has size 1 at run time.
Objection Analysis::checkBroadcast(const FormulaInput &data) const {
  if (!formula.broadcastsAtRunTime)
    return std::nullopt;
  for (const FormulaInput &other : formula.inputs)
    for (auto [axis, size] : llvm::enumerate(getShape(other.value)))
      if (&other != &data && size != 1 &&
          (ShapedType::isDynamic(size) || size != getShape(data.value)[axis]))
        return Refusal("in {op}, the constant can change the size of axis " +
                           Twine(axis),
                       formula.op);
  return std::nullopt;
}

/// `affine`, which is over the axes of the result, over those of `input`.
static std::optional<ChannelAffine> moveToInput(const ChannelAffine &affine,
                                                const FormulaInput &input,
                                                size_t rank) {
  SmallVector<int64_t> shape = affine.getBroadcastShape(rank);
  ChannelAffine::Axes axes;
  SmallVector<int64_t> sizes, strides;
  for (auto [own, axis] : llvm::enumerate(input.axes)) {
    if (!affine.variesAlong(axis))
      continue;
    axes.push_back({int64_t(own), shape[axis]});
    sizes.push_back(shape[axis]);
    strides.push_back(
        ShapedType::getNumElements(ArrayRef(shape).drop_front(axis + 1)));
  }
  if (axes.size() != affine.getAxes().size())
    return std::nullopt;
  auto type =
      RankedTensorType::get(shape, Float64Type::get(input.value.getContext()));
  auto reorder = [&](ArrayRef<double> values) {
    return gather(Tensor::fromDoubles(type, values), sizes, 0, strides)
        .toDoubles();
  };
  return ChannelAffine(axes, reorder(affine.getScale()),
                       reorder(affine.getShift()));
}

Outcome<AffineForm> Analysis::describeAffine(unsigned data, unsigned split) {
  Operation *op = formula.op;
  const FormulaInput &input = getInput(data);
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (Objection objection = checkBroadcast(input))
    return *objection;
  if (!isReadWhole(input))
    return Refusal("{op} skips elements of its input", op);
  if (Type type = getElementTypeOrSelf(input.value);
      type != getElementTypeOrSelf(op->getResult(0)))
    return refuseConversion(type);
  Outcome<ChannelAffine> affine = getAffine(data, split);
  if (!affine)
    return Refusal("in {op}, " + affine.getRefusal().reason, op);
  std::optional<ChannelAffine> moved =
      moveToInput(*affine, input, shape.size());
  if (!moved)
    return Refusal("{op} broadcasts its input along the channels", op);

  AffineForm form;
  form.inputOperand = *input.operand;
  form.affine = std::move(*moved);
  form.activation = classifyTail(split);
  // A scalar before an activation is likely part of it, like the negation in a
  // sigmoid. Later passes match it there.
  if (form.activation == FusedActivation::Other && affine->getAxes().empty())
    return Refusal("the constants of {op} are part of its activation", op);
  form.isBatchNorm = affine->hasScale() && affine->hasShift();
  // The op also permutes or broadcasts. Its affine is over the input's axes, so
  // it cannot consume one over the result's.
  if (!isAligned(input)) {
    form.activation = FusedActivation::Other;
    return form;
  }
  for (auto [axis, size] : llvm::enumerate(getShape(input.value)))
    if (size > 1)
      form.channelAxes.push_back({int64_t(axis), size});
  return form;
}

Outcome<AffineForm> Analysis::describeAffine() {
  Objection first;
  for (unsigned data : getDataSteps()) {
    std::optional<unsigned> split = findSplitPoint(data);
    if (!split)
      continue;
    Outcome<AffineForm> form = describeAffine(data, *split);
    if (form)
      return form;
    first = first ? first : form.getRefusal();
  }
  return first.value_or(
      Refusal("{op} is no scale or shift by constants", formula.op));
}
