//===- Analysis.cpp - What a formula does to a scale and a shift ----------===//

#include "Hosts/Analysis.h"

#include "Hosts/Constants.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using Kind = Crossing::Kind;

Analysis::Analysis(const Formula &formula, ConstantEvaluator &constants,
                   Value data)
    : formula(formula), constants(constants), constant(formula.steps.size()) {
  for (auto [index, step] : llvm::enumerate(formula.steps)) {
    bool known = step.opcode != Opcode::Unknown &&
                 llvm::all_of(step.arguments,
                              [&](unsigned other) { return constant[other]; });
    if (step.opcode == Opcode::Input)
      known = getInput(index).value != data &&
              hasConstantElements(getInput(index).value, constants);
    else if (step.opcode == Opcode::Lookup)
      known = known && constants.isConstant(getInput(index).value);
    constant[index] = known;
  }
}

SmallVector<unsigned> Analysis::getDataSteps() const {
  SmallVector<unsigned> data;
  BitVector live = formula.getCone(formula.result);
  for (unsigned index : live.set_bits())
    if (formula.steps[index].opcode == Opcode::Input && !constant[index] &&
        getInput(index).operand &&
        isFloatTensor(getInput(index).value.getType()))
      data.push_back(index);
  return data;
}

/// Whether no element of `input` is skipped, or read along a diagonal.
static bool isReadWhole(const FormulaInput &input) {
  for (auto [axis, size] : llvm::zip_equal(input.axes, getShape(input.value)))
    if (axis == FormulaInput::fixed ? size != 1
                                    : llvm::count(input.axes, axis) != 1)
      return false;
  return true;
}

/// Whether the axes of `input` are the result's, or broadcast to them.
static bool keepsAxes(const FormulaInput &input, size_t rank) {
  return input.axes.size() == rank && isReadWhole(input) &&
         llvm::all_of(llvm::enumerate(input.axes), [](auto axis) {
           return axis.value() == FormulaInput::fixed ||
                  axis.value() == int64_t(axis.index());
         });
}

bool Analysis::isAligned(const FormulaInput &input) const {
  ArrayRef<int64_t> shape = getShape(formula.op->getResult(0));
  return keepsAxes(input, shape.size()) &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
           return input.axes[axis] != FormulaInput::fixed || shape[axis] == 1;
         });
}

std::optional<double> Analysis::getUniform(unsigned step) {
  Formula part = formula;
  part.result = step;
  BitVector needed = part.getAssertions();
  needed |= part.getCone(step);
  if (needed.test(constant))
    return std::nullopt;
  Outcome<SmallVector<Tensor>> inputs = readInputs(part, needed, constants);
  if (!inputs)
    return std::nullopt;
  Outcome<Tensor> values =
      evaluateCompactly(part, *inputs, ChannelAffine::maxChannels);
  if (!values || !llvm::all_equal(values->toDoubles()))
    return std::nullopt;
  return values->getDouble(0);
}

//===----------------------------------------------------------------------===//
// Affines
//===----------------------------------------------------------------------===//

/// Whether `wide` holds every value of the float type `narrow`.
static bool holds(Type wide, Type narrow) {
  return wide == narrow ||
         (isa<FloatType>(wide) &&
          wide.getIntOrFloatBitWidth() > narrow.getIntOrFloatBitWidth());
}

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
                      holds(step.type, formula.steps[data].type);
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

std::optional<unsigned> Analysis::findCut(unsigned data) const {
  BitVector affine = findAffineSteps(data);
  for (unsigned cut = formula.result; cut > data; --cut) {
    // The tail is rebuilt from the body, so it must start at a value there.
    if (!affine[cut] || &formula.skipConversions(cut) == &formula.steps[data] ||
        (cut != formula.result && !formula.steps[cut].source))
      continue;
    BitVector tail = formula.getCone(formula.result, cut);
    if (tail[cut] && !tail[data])
      return cut;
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

Outcome<ChannelAffine> Analysis::getAffine(unsigned data, unsigned cut) {
  BitVector cone = formula.getCone(cut), needed = formula.getAssertions();
  if (needed.test(constant))
    return Refusal("an assertion depends on the data");
  needed |= cone;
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
  auto take = [&](int64_t, int64_t count, ArrayRef<Column> columns) {
    for (int64_t point = 0; point < count; ++point) {
      for (unsigned index : cone.set_bits()) {
        const Step &step = formula.steps[index];
        if (constant[index])
          lines[index] = {0, columns[index][point]};
        else if (index != data)
          lines[index] = combine(step.opcode, lines[step.arguments.front()],
                                 lines[step.arguments.back()]);
      }
      scale.push_back(lines[cut].scale);
      shift.push_back(lines[cut].shift);
    }
  };
  if (Objection objection = interpret(formula, *inputs, *shape, needed, take))
    return *objection;
  auto axes = llvm::to_vector(llvm::seq<int64_t>(shape->size()));
  return ChannelAffine(ChannelAffine::selectAxes(*shape, axes),
                       std::move(scale), std::move(shift));
}

FusedActivation Analysis::classifyTail(unsigned cut) {
  if (cut == formula.result)
    return FusedActivation::None;
  // If the cut is multiplied by s > 0, so is each step in `scaled`, while each
  // comparison in `unmoved` gives what it gave.
  BitVector scaled(formula.steps.size()), unmoved(formula.steps.size());
  scaled.set(cut);
  for (unsigned index = cut + 1; index <= formula.result; ++index) {
    const Step &step = formula.steps[index];
    ArrayRef<unsigned> arguments = step.arguments;
    if (constant[index])
      continue;
    auto follows = [&](unsigned other) {
      return scaled[other] || getUniform(other) == 0.0;
    };
    // A bound at the end of the type's range is how TOSA leaves one out.
    auto isLimit = [&](unsigned other) {
      double sign = step.opcode == Opcode::Min ? 1 : -1;
      return isa<FloatType>(step.type) &&
             getUniform(other).value_or(0) * sign >=
                 getLargestFinite(step.type);
    };
    auto times = [&](unsigned lhs, unsigned rhs) {
      return scaled[arguments[lhs]] && constant[arguments[rhs]];
    };
    switch (step.opcode) {
    case Opcode::Convert:
      scaled[index] =
          scaled[arguments[0]] && holds(step.type, formula.steps[cut].type);
      break;
    case Opcode::Neg:
    case Opcode::Abs:
    case Opcode::Add:
    case Opcode::Sub:
      scaled[index] = llvm::all_of(arguments, follows);
      break;
    case Opcode::Max:
    case Opcode::Min:
      scaled[index] = llvm::all_of(arguments, [&](unsigned other) {
        return follows(other) || isLimit(other);
      });
      break;
    case Opcode::Mul:
      scaled[index] = times(0, 1) || times(1, 0);
      break;
    case Opcode::Div:
      scaled[index] = times(0, 1);
      break;
    case Opcode::Compare:
      unmoved[index] = llvm::all_of(arguments, follows);
      break;
    case Opcode::Select:
      scaled[index] = unmoved[arguments[0]] &&
                      llvm::all_of(arguments.drop_front(), follows);
      break;
    default:
      break;
    }
  }
  return scaled[formula.result] ? FusedActivation::Homogeneous
                                : FusedActivation::Other;
}

/// TOSA stretches whichever operand has size 1, even if that is the data.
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

Outcome<AffineForm> Analysis::describeAffine(unsigned data, unsigned cut) {
  Operation *op = formula.op;
  const FormulaInput &input = getInput(data);
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (Objection objection = checkBroadcast(input))
    return *objection;
  if (!isReadWhole(input) || getElementTypeOrSelf(op->getResult(0)) !=
                                 getElementTypeOrSelf(input.value))
    return Refusal("{op} skips elements of its input, or changes their type",
                   op);
  Outcome<ChannelAffine> affine = getAffine(data, cut);
  if (!affine)
    return Refusal("in {op}, " + affine.getRefusal().reason, op);
  std::optional<ChannelAffine> moved =
      moveToInput(*affine, input, shape.size());
  if (!moved)
    return Refusal("{op} broadcasts its input along the channels", op);

  AffineForm form;
  form.inputOperand = *input.operand;
  form.affine = std::move(*moved);
  form.activation = classifyTail(cut);
  // Think of the negation in a sigmoid: later passes look for it there.
  if (form.activation == FusedActivation::Other && affine->getAxes().empty())
    return Refusal("the constants of {op} are part of its activation", op);
  form.isBatchNorm = affine->hasScale() && affine->hasShift();
  // The affine is over the input's axes, so none may come from the result.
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
    std::optional<unsigned> cut = findCut(data);
    if (!cut)
      continue;
    Outcome<AffineForm> form = describeAffine(data, *cut);
    if (form)
      return form;
    first = first ? first : form.getRefusal();
  }
  return first.value_or(
      Refusal("{op} is no scale or shift by constants", formula.op));
}

//===----------------------------------------------------------------------===//
// Crossings
//===----------------------------------------------------------------------===//

/// A copy, or something like a ReLU.
std::optional<Crossing> Analysis::describeUnary(unsigned data) {
  const FormulaInput &input = getInput(data);
  FusedActivation activation = classifyTail(data);
  if (activation == FusedActivation::Other || !isReadWhole(input))
    return std::nullopt;
  ArrayRef<int64_t> shape = getShape(formula.op->getResult(0));
  Crossing crossing;
  crossing.operands = {*input.operand};
  crossing.sourceAxes.assign(shape.size(), Crossing::mixed);
  for (auto [own, axis] : llvm::enumerate(input.axes))
    if (axis != FormulaInput::fixed)
      crossing.sourceAxes[axis] = own;
  // Any axis of size 1 can stand for any other.
  for (auto [own, axis] : llvm::enumerate(input.axes))
    for (auto [source, size] : llvm::zip_equal(crossing.sourceAxes, shape))
      if (source == Crossing::mixed && size == 1 &&
          !llvm::is_contained(crossing.sourceAxes, int64_t(own)))
        source = own;

  if (activation == FusedActivation::Homogeneous)
    return rectify(crossing);
  if (input.axes.size() == shape.size() &&
      !llvm::is_contained(crossing.sourceAxes, Crossing::mixed))
    crossing.kind = Kind::Transpose;
  return crossing;
}

/// `last` as a signed sum or a product that takes each of `data` once.
std::optional<Crossing> Analysis::describeCombination(ArrayRef<unsigned> data,
                                                      unsigned last) {
  Crossing crossing;
  bool isProduct = formula.steps[last].opcode == Opcode::Mul;
  crossing.kind = isProduct ? Kind::Product : Kind::Sum;
  crossing.operands.clear();
  BitVector seen(formula.steps.size());
  SmallVector<std::pair<unsigned, double>> terms{{last, 1}};
  while (!terms.empty()) {
    auto [index, sign] = terms.pop_back_val();
    const Step &step = formula.steps[index];
    if (seen[index])
      return std::nullopt;
    seen.set(index);
    if (llvm::is_contained(data, index)) {
      crossing.operands.push_back(*getInput(index).operand);
      crossing.signs.push_back(sign);
    } else if (isProduct
                   ? step.opcode == Opcode::Mul
                   : step.opcode == Opcode::Add || step.opcode == Opcode::Sub) {
      terms.emplace_back(step.arguments[1],
                         step.opcode == Opcode::Sub ? -sign : sign);
      terms.emplace_back(step.arguments[0], sign);
    } else {
      return std::nullopt;
    }
  }
  seen.reset(last);
  if (crossing.operands.size() != data.size() ||
      formula.getCone(formula.result, last).anyCommon(seen))
    return std::nullopt;
  crossing.activation = classifyTail(last);
  return crossing;
}

Outcome<Crossing> Analysis::describeCrossing() {
  SmallVector<unsigned> data = getDataSteps();
  Type type = getElementTypeOrSelf(formula.op->getResult(0));
  size_t rank = getShape(formula.op->getResult(0)).size();
  if (formula.getAssertions().any() || llvm::any_of(data, [&](unsigned step) {
        return formula.steps[step].type != type;
      }))
    return refuseUnknown(formula.op);

  std::optional<Crossing> crossing;
  if (data.size() == 1)
    crossing = describeUnary(data[0]);
  else if (!data.empty() && llvm::all_of(data, [&](unsigned step) {
             return keepsAxes(getInput(step), rank);
           }))
    for (unsigned last = formula.result; !crossing && last > data[0]; --last)
      crossing = describeCombination(data, last);
  if (!crossing)
    return refuseUnknown(formula.op);
  return *crossing;
}
