//===- Evaluate.cpp - Computes the simpler opaque operators ---------------===//
//
// These are what exporters use to compute shapes and parameters, and what an
// affine can cross. The shape rules have given each result its type already.
//
//===----------------------------------------------------------------------===//

#include "Target/ONNX/Evaluate.h"

#include "Target/ONNX/Sizes.h"
#include "llvm/ADT/StringMap.h"

#include <cfloat>
#include <cmath>
#include <cstring>
#include <numeric>

namespace mlir::nn::onnxio {

namespace {
struct Call {
  Node node;
  /// Null where an input is left out.
  SmallVector<Tensor> inputs;
  RankedTensorType type;
};

/// Walks a tensor in row-major order, and tracks the matching element of one
/// that broadcasts to it.
class Cursor {
public:
  Cursor(ArrayRef<int64_t> whole, ArrayRef<int64_t> part)
      : sizes(whole), strides(whole.size()), position(whole.size()) {
    int64_t stride = 1;
    for (auto [step, size] :
         llvm::zip(llvm::reverse(strides), llvm::reverse(part))) {
      step = size == 1 ? 0 : stride;
      stride *= size;
    }
  }

  static bool fits(ArrayRef<int64_t> whole, ArrayRef<int64_t> part) {
    return broadcastSizes(part, whole) == whole &&
           broadcastSizes(whole, part) == whole;
  }

  /// The present offset; then moves on.
  int64_t next() {
    int64_t current = offset;
    for (size_t axis = sizes.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++position[axis] < sizes[axis])
        break;
      offset -= strides[axis] * sizes[axis];
      position[axis] = 0;
    }
    return current;
  }

private:
  Shape sizes, strides, position;
  int64_t offset = 0;
};

using Values = ArrayRef<double>;
struct Formula {
  size_t arity;
  double (*apply)(Values, const Node &);
};

struct Reduction {
  double start;
  double (*add)(double total, double value);
};
} // namespace

static Refusal refuseInputs() { return Refusal("its inputs do not fit"); }

//===----------------------------------------------------------------------===//
// Elementwise operators
//===----------------------------------------------------------------------===//

static double applyMod(Values x, const Node &node) {
  double rest = std::fmod(x[0], x[1]);
  bool followsDivisor = !node.getInt("fmod", 0);
  return followsDivisor && rest * x[1] < 0 ? rest + x[1] : rest;
}

static double applyGelu(Values x, const Node &node) {
  double v = x[0];
  if (node.getString("approximate", "none") == "tanh")
    return v / 2 *
           (1 + std::tanh(std::sqrt(2 / M_PI) * (v + 0.044715 * v * v * v)));
  return v / 2 * (1 + std::erf(v / M_SQRT2));
}

/// A NaN wins, unlike in `std::max` and `std::min`.
static double getMax(double a, double b) {
  return a > b || std::isnan(a) ? a : b;
}
static double getMin(double a, double b) {
  return a < b || std::isnan(a) ? a : b;
}

static double clampToUnit(double x) { return std::clamp(x, 0.0, 1.0); }

/// An arity of 0 stands for any.
static const Formula *findFormula(StringRef kind) {
#define FORMULA(kind, arity, expression)                                       \
  {                                                                            \
    kind, {                                                                    \
      arity, [](Values x, const Node &node) -> double { return expression; }   \
    }                                                                          \
  }
  static const llvm::StringMap<Formula> formulas = {
      FORMULA("Abs", 1, std::abs(x[0])),
      FORMULA("And", 2, x[0] != 0 && x[1] != 0),
      FORMULA("Ceil", 1, std::ceil(x[0])),
      FORMULA("Equal", 2, x[0] == x[1]),
      FORMULA("Erf", 1, std::erf(x[0])),
      FORMULA("Exp", 1, std::exp(x[0])),
      FORMULA("Floor", 1, std::floor(x[0])),
      FORMULA("Greater", 2, x[0] > x[1]),
      FORMULA("GreaterOrEqual", 2, x[0] >= x[1]),
      FORMULA("HardSigmoid", 1,
              clampToUnit(node.getFloat("alpha", 0.2f) * x[0] +
                          node.getFloat("beta", 0.5))),
      FORMULA("HardSwish", 1, x[0] * clampToUnit(x[0] / 6 + 0.5)),
      FORMULA("Less", 2, x[0] < x[1]),
      FORMULA("LessOrEqual", 2, x[0] <= x[1]),
      FORMULA("Log", 1, std::log(x[0])),
      FORMULA("Max", 0, std::accumulate(x.begin(), x.end(), x[0], getMax)),
      FORMULA("Min", 0, std::accumulate(x.begin(), x.end(), x[0], getMin)),
      FORMULA("Not", 1, x[0] == 0),
      FORMULA("Or", 2, x[0] != 0 || x[1] != 0),
      FORMULA("Pow", 2, std::pow(x[0], x[1])),
      FORMULA("PRelu", 2, x[0] < 0 ? x[0] * x[1] : x[0]),
      FORMULA("Sigmoid", 1, 1 / (1 + std::exp(-x[0]))),
      FORMULA("Where", 3, x[0] != 0 ? x[1] : x[2]),
      FORMULA("Clip", 3, std::min(std::max(x[0], x[1]), x[2])),
      {"Gelu", {1, applyGelu}},
      {"Mod", {2, applyMod}}};
#undef FORMULA
  auto found = formulas.find(kind);
  return found == formulas.end() ? nullptr : &found->second;
}

/// Whether `value` is certain to be what arithmetic in `type` would give.
static bool isFaithful(double value, Type type) {
  return isa<FloatType>(type) ||
         (std::abs(value) < 0x1p53 && roundTo(type, value) == value);
}

static Refusal refuseRange() {
  return Refusal("its integers are too large to compute with");
}

/// Makes inputs of the bounds of a Clip, however the node has them.
static void completeClip(Call &call) {
  auto scalar =
      RankedTensorType::get({}, Float64Type::get(call.type.getContext()));
  double largest = getDefaultClipBound(call.node, call.type.getElementType());
  call.inputs.resize(3);
  if (!call.inputs[1])
    call.inputs[1] =
        Tensor::fromDoubles(scalar, call.node.getFloat("min", -largest));
  if (!call.inputs[2])
    call.inputs[2] =
        Tensor::fromDoubles(scalar, call.node.getFloat("max", largest));
}

static Outcome<Tensor> applyFormula(Call &call, const Formula &formula) {
  if (call.node.kind == "Clip")
    completeClip(call);
  if (formula.arity && formula.arity != call.inputs.size())
    return refuseInputs();
  SmallVector<Cursor> cursors;
  for (const Tensor &input : call.inputs) {
    if (!input || !Cursor::fits(call.type.getShape(), input.getShape()))
      return refuseInputs();
    cursors.emplace_back(call.type.getShape(), input.getShape());
  }
  Tensor result = Tensor::allocate(call.type);
  Type element = call.type.getElementType();
  SmallVector<double> values(call.inputs.size());
  for (int64_t i = 0, e = result.getNumElements(); i < e; ++i) {
    for (auto [value, input, cursor] :
         llvm::zip(values, call.inputs, cursors)) {
      value = input.getDouble(cursor.next());
      if (std::abs(value) >= 0x1p53 && input.getElementType().isInteger())
        return refuseRange();
    }
    double value = formula.apply(values, call.node);
    if (!isFaithful(value, element))
      return refuseRange();
    result.setDouble(i, value);
  }
  return result;
}

static Reduction getReduction(StringRef kind) {
  if (kind == "ReduceSum")
    return {0, [](double total, double x) { return total + x; }};
  if (kind == "ReduceProd")
    return {1, [](double total, double x) { return total * x; }};
  if (kind == "ReduceL1")
    return {0, [](double total, double x) { return total + std::abs(x); }};
  if (kind == "ReduceL2" || kind == "ReduceSumSquare")
    return {0, [](double total, double x) { return total + x * x; }};
  return kind == "ReduceMin" ? Reduction{HUGE_VAL, getMin}
                             : Reduction{-HUGE_VAL, getMax};
}

static Outcome<Tensor> evaluateReduce(Call &call) {
  const Tensor &input = call.inputs[0];
  StringRef kind = call.node.kind;
  Ints axes = call.node.getInts("axes").value_or(Ints());
  if (call.inputs.size() > 1 && call.inputs[1])
    axes = llvm::to_vector(call.inputs[1].toInts());
  Shape kept(input.getShape());
  std::optional<Ints> resolved = resolveAxes(axes, kept.size());
  if (!resolved || input.getNumElements() == 0)
    return refuseInputs();
  for (auto [axis, size] : llvm::enumerate(kept))
    if (kind == "GlobalMaxPool" ? axis >= 2
        : axes.empty()          ? !call.node.getInt("noop_with_empty_axes", 0)
                                : llvm::is_contained(*resolved, int64_t(axis)))
      size = 1;
  if (ShapedType::getNumElements(kept) != call.type.getNumElements())
    return refuseInputs();

  Reduction reduction = getReduction(kind);
  std::vector<double> totals(call.type.getNumElements(), reduction.start);
  Cursor cursor(input.getShape(), kept);
  for (int64_t i = 0, e = input.getNumElements(); i < e; ++i) {
    double &total = totals[cursor.next()];
    total = reduction.add(total, input.getDouble(i));
    if (!isFaithful(total, call.type.getElementType()))
      return refuseRange();
  }
  if (kind == "ReduceL2")
    for (double &total : totals)
      total = std::sqrt(total);
  return Tensor::fromDoubles(call.type, totals);
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

/// A tensor of `type` whose element i is element `find(i)` of `source`, which
/// is called in order.
static Outcome<Tensor> select(const Tensor &source, RankedTensorType type,
                              function_ref<int64_t(int64_t)> find) {
  if (source.getElementType() != type.getElementType())
    return refuseInputs();
  Tensor result = Tensor::allocate(type);
  int64_t width = Tensor::getElementSize(type.getElementType());
  int64_t available = source.getNumElements();
  char *target = result.getMutableBytes().data();
  for (int64_t i = 0, e = result.getNumElements(); i < e; ++i) {
    int64_t index = find(i);
    if (index < 0 || index >= available)
      return Refusal("an index is out of range");
    std::memcpy(target + i * width,
                source.getBytes().data() +
                    (source.isSplat() ? 0 : index) * width,
                width);
  }
  return result;
}

static Outcome<Tensor> evaluateReshape(Call &call) {
  const Tensor &input = call.inputs[0];
  if (input.getNumElements() != call.type.getNumElements() ||
      input.getElementType() != call.type.getElementType())
    return refuseInputs();
  return input.reshape(call.type.getShape());
}

static Outcome<Tensor> evaluateExpand(Call &call) {
  if (!Cursor::fits(call.type.getShape(), call.inputs[0].getShape()))
    return refuseInputs();
  Cursor cursor(call.type.getShape(), call.inputs[0].getShape());
  return select(call.inputs[0], call.type,
                [&](int64_t) { return cursor.next(); });
}

static Outcome<Tensor> evaluateTile(Call &call) {
  ArrayRef<int64_t> from = call.inputs[0].getShape(), to = call.type.getShape();
  if (from.size() != to.size() || call.inputs[0].getNumElements() == 0)
    return refuseInputs();
  return select(call.inputs[0], call.type, [&](int64_t index) {
    int64_t offset = 0, stride = 1;
    for (size_t axis = to.size(); axis-- > 0; index /= to[axis]) {
      offset += index % to[axis] % from[axis] * stride;
      stride *= from[axis];
    }
    return offset;
  });
}

static Outcome<Tensor> evaluateGather(Call &call) {
  ArrayRef<int64_t> shape = call.inputs[0].getShape();
  auto axis = resolveAxis(call.node.getInt("axis", 0), shape.size());
  if (!axis || call.inputs.size() != 2 || !call.inputs[1])
    return refuseInputs();
  const Tensor &indices = call.inputs[1];
  int64_t inner = ShapedType::getNumElements(shape.drop_front(*axis + 1));
  int64_t count = indices.getNumElements(), size = shape[*axis];
  if ((inner == 0 || count == 0) && call.type.getNumElements() != 0)
    return refuseInputs();
  return select(call.inputs[0], call.type, [&](int64_t i) {
    auto index = resolveAxis(indices.getInt(i / inner % count), size);
    return index ? (i / inner / count * size + *index) * inner + i % inner : -1;
  });
}

static Outcome<Tensor> evaluateRange(Call &call) {
  if (call.inputs.size() != 3 || llvm::any_of(call.inputs, [](Tensor &input) {
        return !input || input.getNumElements() != 1;
      }))
    return refuseInputs();
  double start = call.inputs[0].getDouble(0),
         step = call.inputs[2].getDouble(0);
  Tensor result = Tensor::allocate(call.type);
  for (int64_t i = 0, e = result.getNumElements(); i < e; ++i)
    result.setDouble(i, start + i * step);
  return result;
}

static Outcome<Tensor> evaluateShape(Call &call) {
  const Tensor &input = call.inputs[0];
  Shape values(sliceForShapeNode(call.node, input.getShape()));
  if (call.node.kind == "Size")
    values = {input.getNumElements()};
  if (int64_t(values.size()) != call.type.getNumElements())
    return refuseInputs();
  return Tensor::fromInts(call.type, values);
}

/// A splat of `type`, which costs nothing at any size.
static Outcome<Tensor> fill(RankedTensorType type, const Tensor &value) {
  if (value.getNumElements() != 1 ||
      value.getElementType() != type.getElementType())
    return refuseInputs();
  if (type.getNumElements() == 0)
    return Tensor::allocate(type);
  return isa<FloatType>(type.getElementType())
             ? Tensor::fromDoubles(type, value.getDouble(0))
             : Tensor::fromInts(type, value.getInt(0));
}

static Outcome<Tensor> evaluateConstantOfShape(Call &call) {
  Attribute given = call.node.get("value");
  Outcome<Tensor> value = given ? Tensor::fromAttribute(given)
                                : Tensor::allocate(call.type.clone({1}));
  return value ? fill(call.type, *value) : value;
}

using Evaluator = Outcome<Tensor> (*)(Call &);

static Evaluator findEvaluator(StringRef kind) {
  static const llvm::StringMap<Evaluator> evaluators = {
      {"ConstantOfShape", evaluateConstantOfShape},
      {"Dropout", evaluateReshape},
      {"Expand", evaluateExpand},
      {"Flatten", evaluateReshape},
      {"Gather", evaluateGather},
      {"GlobalMaxPool", evaluateReduce},
      {"Range", evaluateRange},
      {"ReduceL1", evaluateReduce},
      {"ReduceL2", evaluateReduce},
      {"ReduceMax", evaluateReduce},
      {"ReduceMin", evaluateReduce},
      {"ReduceProd", evaluateReduce},
      {"ReduceSum", evaluateReduce},
      {"ReduceSumSquare", evaluateReduce},
      {"Reshape", evaluateReshape},
      {"Shape", evaluateShape},
      {"Size", evaluateShape},
      {"Squeeze", evaluateReshape},
      {"Tile", evaluateTile},
      {"Unsqueeze", evaluateReshape}};
  return evaluators.lookup(kind);
}

/// Whether a Dropout passes its input on.
static bool isInference(const Node &node) {
  if (node.opset == 6)
    return node.getInt("is_test", 0) != 0;
  if (!node.getInput(2))
    return true;
  ConstantEvaluator constants;
  std::optional<Tensor> training = node.getInput(2).getDefiningOp<ConstantOp>()
                                       ? node.getConstant(2, constants)
                                       : std::nullopt;
  return training && training->getNumElements() == 1 && !training->getInt(0);
}

bool isEvaluable(const Node &node) {
  if (!node.isStandard() || node.hasNewerAttribute() || !node.getInput(0))
    return false;
  if (node.kind == "Dropout")
    return node.numOutputs <= 2 && isInference(node);
  // Opset 6 broadcasts along other axes than NumPy does.
  if (node.opset == 6 && (node.get("axis") || node.kind == "PRelu") &&
      findFormula(node.kind))
    return false;
  return node.numOutputs == 1 &&
         (findFormula(node.kind) || findEvaluator(node.kind));
}

Outcome<SmallVector<Tensor>>
evaluateNode(OpaqueOp op, ArrayRef<Tensor> operands, int64_t budget) {
  Call call{Node::of(op), {}, getRankedType(op->getResult(0))};
  if (!call.type || !Tensor::getByteSize(call.type))
    return Refusal("the shape of its result is not known");
  int64_t steps = call.type.getNumElements();
  for (Value input : call.node.inputs) {
    call.inputs.push_back(input ? operands.consume_front() : Tensor());
    if (input)
      steps = std::max(steps, call.inputs.back().getNumElements());
  }
  Evaluator evaluator = findEvaluator(call.node.kind);
  bool isFree = evaluator == evaluateConstantOfShape ||
                evaluator == evaluateReshape || evaluator == evaluateShape;
  if (!isFree && steps > budget)
    return Refusal("it is too large to compute");
  Outcome<Tensor> result =
      evaluator ? evaluator(call)
                : applyFormula(call, *findFormula(call.node.kind));
  if (!result)
    return result.getRefusal();
  SmallVector<Tensor> results{*result};
  if (op->getNumResults() == 2) {
    // A Dropout's mask. Runtimes fill it differently before opset 12.
    RankedTensorType mask = getRankedType(op->getResult(1));
    if (!mask || !Tensor::getByteSize(mask) ||
        (call.node.opset < 12 && !op->getResult(1).use_empty()))
      return Refusal("its mask is not known");
    results.push_back(Tensor::fromInts(mask, 1));
  }
  return results;
}

} // namespace mlir::nn::onnxio
