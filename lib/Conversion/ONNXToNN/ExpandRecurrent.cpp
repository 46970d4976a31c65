//===- ExpandRecurrent.cpp - Expands LSTM, GRU and RNN --------------------===//
//
// For each direction, one product gives the inputs' part of the gates at all
// times. An `nn.scan` then adds the state's part, one time after the other:
//
//   %gates = nn.matmul %x, %w + %bias
//   %last, %y = nn.scan %h0, %gates states = 1 {
//   ^bb0(%h, %gate):
//     %next = nn.tanh (%gate + nn.matmul %h, %r)
//     nn.give %next, %next
//   }
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"
#include "Conversion/ONNXToNN/Quantized.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

namespace {
/// The positions of the operators' inputs.
enum RecurrentInput : size_t {
  Sequence,
  InputWeights,
  StateWeights,
  Biases,
  Lengths,
  FirstHidden,
  FirstCell,
  Peepholes,
  /// DynamicQuantizeLSTM has a scale and a zero point for each kind of weights.
  InputScales,
  InputZeros,
  StateScales,
  StateZeros,
};

/// Weights that a row multiplies. They are floats unless they have a scale.
struct Matrix {
  Term values, zero, scale;
};

/// A function of the attribute `activations`, with its parameters.
struct GateFunction {
  StringRef kind;
  double alpha = 0, beta = 0;
};

/// One direction of a layer.
class Cell {
public:
  Cell(Expansion &e, int64_t direction, int64_t hidden,
       ArrayRef<GateFunction> functions);

  /// The inputs' part of the gates, with the biases that can be added to it.
  Term projectInputs(Term x);
  /// The states after one step.
  Terms step(Term gates, ArrayRef<Term> states);

private:
  /// The part of an input for this direction; null if the input is left out.
  Term getOwn(size_t input) {
    return pickSlice(e[input].widen(), 0, direction);
  }
  /// `count` gates, from `first` on, of the last axis.
  Term getGates(Term all, int64_t first, int64_t count = 1) {
    return all.slice(all.getRank() - 1, first * hidden,
                     (first + count) * hidden);
  }
  Matrix getMatrix(size_t input, size_t scales);
  Term multiply(Term x, const Matrix &m) {
    return m.scale ? multiplyDynamically(e, x, {m.values, m.zero}, m.scale)
                   : multiplyMatrices(e, x, m.values);
  }
  Term activate(size_t function, Term x, bool clips = true);
  Terms stepLstm(Term gates, Term h, Term c);
  Term stepGru(Term gates, Term h);

  Expansion &e;
  int64_t direction, hidden;
  ArrayRef<GateFunction> functions;
  bool resetsLast;
  /// All that a step reads is computed before the loop.
  Matrix weights;
  Term candidateWeights, candidateBias, peepholes[3];
};
} // namespace

Cell::Cell(Expansion &e, int64_t direction, int64_t hidden,
           ArrayRef<GateFunction> functions)
    : e(e), direction(direction), hidden(hidden), functions(functions),
      resetsLast(e.node.getInt("linear_before_reset", 0)),
      weights(getMatrix(StateWeights, StateScales)) {
  if (e.node.kind == "GRU" && !resetsLast) {
    candidateWeights = getGates(weights.values, 2);
    weights.values = getGates(weights.values, 0, 2);
  }
  if (resetsLast)
    candidateBias = getGates(getOwn(Biases), 5);
  for (auto [gate, peephole] : llvm::enumerate(peepholes))
    peephole = getGates(getOwn(Peepholes), gate);
}

Matrix Cell::getMatrix(size_t input, size_t scales) {
  if (!e[scales])
    return {getOwn(input).transpose({1, 0})};
  return {pickSlice(e[input], 0, direction),
          pickSlice(e[scales + 1], 0, direction), getOwn(scales)};
}

Term Cell::projectInputs(Term x) {
  Term gates = multiply(x, getMatrix(InputWeights, InputScales));
  Term biases = getOwn(Biases);
  if (!biases)
    return gates;
  int64_t count = biases.getShape()[0] / hidden / 2;
  Term second = resetsLast ? getGates(biases, count, 2).padAxis(0, 0, hidden)
                           : getGates(biases, count, count);
  return gates + (getGates(biases, 0, count) + second);
}

Term Cell::activate(size_t function, Term x, bool clips) {
  if (clips && e.node.get("clip"))
    x = x.clamp(-e.node.getFloat("clip", 0), e.node.getFloat("clip", 0));
  auto [kind, alpha, beta] = functions[function];
  if (!x || kind == "Affine")
    return x * alpha + beta;
  if (kind == "ScaledTanh")
    return (x * beta).tanh() * alpha;
  // The others are operators.
  NamedAttrList settings;
  if (!std::isnan(alpha))
    settings.set("alpha", e.builder.getF32FloatAttr(float(alpha)));
  if (!std::isnan(beta))
    settings.set("beta", e.builder.getF32FloatAttr(float(beta)));
  return applyOperator(e, kind, x, settings.getAttrs());
}

/// The gates come in the order input, output, forget, cell.
Terms Cell::stepLstm(Term gates, Term h, Term c) {
  gates = gates + multiply(h, weights);
  auto open = [&](int64_t gate, Term cell) {
    Term sum = getGates(gates, gate);
    return activate(0, peepholes[gate] ? sum + cell * peepholes[gate] : sum);
  };
  Term input = open(0, c);
  Term forget =
      e.node.getInt("input_forget", 0) ? input.like(1) - input : open(2, c);
  Term kept = forget * c, next = kept + input * activate(1, getGates(gates, 3));
  Term output = open(1, next);
  return {output * activate(2, next, /*clips=*/false), next};
}

/// The gates come in the order update, reset, candidate.
Term Cell::stepGru(Term gates, Term h) {
  Term own = multiply(h, weights);
  Term update = activate(0, getGates(gates, 0) + getGates(own, 0));
  Term reset = activate(0, getGates(gates, 1) + getGates(own, 1));
  Term recalled;
  if (!resetsLast)
    recalled = multiplyMatrices(e, reset * h, candidateWeights);
  else if (candidateBias)
    recalled = reset * (getGates(own, 2) + candidateBias);
  else
    recalled = reset * getGates(own, 2);
  Term candidate = activate(1, getGates(gates, 2) + recalled);
  Term fresh = (update.like(1) - update) * candidate;
  return fresh + update * h;
}

Terms Cell::step(Term gates, ArrayRef<Term> states) {
  if (e.node.kind.ends_with("LSTM"))
    return stepLstm(gates, states[0], states[1]);
  if (e.node.kind == "GRU")
    return {stepGru(gates, states[0])};
  return {activate(0, gates + multiply(states[0], weights))};
}

/// `defaults` are the functions of one direction. Empty after a failure.
static SmallVector<GateFunction> getGateFunctions(Expansion &e,
                                                  ArrayRef<StringRef> defaults,
                                                  int64_t directions) {
  // NaN stands for a parameter that the function lacks.
  static const GateFunction known[] = {
      {"Affine", 1, 0},           {"Elu", 1, NAN},
      {"HardSigmoid", 0.2, 0.5},  {"LeakyRelu", 0.01, NAN},
      {"Relu", NAN, NAN},         {"ScaledTanh", 1, 1},
      {"Sigmoid", NAN, NAN},      {"Softplus", NAN, NAN},
      {"Softsign", NAN, NAN},     {"Tanh", NAN, NAN},
      {"ThresholdedRelu", 1, NAN}};
  SmallVector<StringRef> names;
  if (auto given = dyn_cast_or_null<ArrayAttr>(e.node.get("activations")))
    llvm::append_range(names, given.getAsValueRange<StringAttr>());
  else
    for (int64_t i = 0; i < directions; ++i)
      llvm::append_range(names, defaults);
  // An RNN's default lists two, whatever its direction.
  if (e.node.kind == "RNN" && names.size() == 2)
    names.truncate(directions);
  if (names.size() != directions * defaults.size()) {
    e.fail("it needs " + Twine(directions * defaults.size()) + " activations");
    return {};
  }
  auto getParameters = [&](StringRef name) {
    auto list = dyn_cast_or_null<DenseF32ArrayAttr>(e.node.get(name));
    return list ? list.asArrayRef() : ArrayRef<float>();
  };
  ArrayRef<float> alphas = getParameters("activation_alpha"),
                  betas = getParameters("activation_beta");
  SmallVector<GateFunction> functions;
  for (StringRef name : names) {
    const GateFunction *found =
        llvm::find_if(known, [&](const GateFunction &f) {
          return f.kind.equals_insensitive(name);
        });
    if (found == std::end(known)) {
      e.fail("its activation '" + name + "' is not known");
      return {};
    }
    GateFunction &function = functions.emplace_back(*found);
    if (!std::isnan(function.alpha) && !alphas.empty())
      function.alpha = alphas.consume_front();
    if (!std::isnan(function.beta) && !betas.empty())
      function.beta = betas.consume_front();
  }
  return functions;
}

/// Makes an input have `shape`, if it is present.
static void expectShape(Expansion &e, size_t input, ArrayRef<Extent> shape) {
  if (e[input] && checkShape(e, input, shape))
    e.node.inputs[input] = e[input].reshapeTo(shape).getValue();
}

/// The zero points follow the `scales`. Both are for each direction, or for
/// each of its columns.
static void expectQuantizedWeights(Expansion &e, size_t input, size_t scales,
                                   ArrayRef<Extent> shape) {
  if (!holdsBytes(e[input]) || !e[scales].isFloat() ||
      e[scales + 1].getElementType() != e[input].getElementType()) {
    e.fail("its weights need bytes, with scales and zero points");
    return;
  }
  expectShape(e, input, shape);
  for (size_t parameter : {scales, scales + 1})
    expectShape(e, parameter,
                e[parameter].getRank() == 1 ? Extents{shape[0]}
                                            : Extents{shape[0], shape[2]});
}

/// Runs `cell` over time. Gives its last states, and then its outputs. `isLive`
/// may tell which times of each sequence count.
static Terms runCell(Expansion &e, Cell &cell, ArrayRef<Term> states,
                     Term gates, Term isLive, bool isBackward) {
  auto advance = [&](ArrayRef<Term> old, ArrayRef<Term> now) {
    Terms next = cell.step(now[0], old);
    for (auto [state, previous] : llvm::zip_equal(next, old))
      state = isLive ? now[1].select(state, previous) : state;
    next.push_back(Term(next.front()));
    return next;
  };
  return scanFirstAxis(e, states, {gates, isLive}, 1, advance, isBackward);
}

static Term expandRecurrent(Expansion &e, int64_t numGates,
                            ArrayRef<StringRef> defaults) {
  // The importer has a rule for these types that keeps the names of sizes.
  if (e.isForTypes)
    return e.failOnDynamicSize();
  StringRef direction = e.node.getString("direction", "forward");
  if (!llvm::is_contained({"forward", "reverse", "bidirectional"}, direction))
    return e.fail("'direction' cannot be '" + direction + "'");
  int64_t directions = direction == "bidirectional" ? 2 : 1;
  SmallVector<GateFunction> functions =
      getGateFunctions(e, defaults, directions);
  bool isLstm = e.node.kind.ends_with("LSTM"),
       isQuantized = !e.node.domain.empty(),
       isBatchFirst = e.node.getInt("layout", 0);
  if (e[Sequence].getRank() != 3 || e[StateWeights].getRank() != 3)
    return e.reject("its input and its weights need three axes");
  int64_t hidden = e.node.getInt(
      "hidden_size", e[StateWeights].getShape()[isQuantized ? 1 : 2]);
  if (!e[Sequence].isFloat() || hidden < 1 || hidden > maxListSize ||
      e.node.inputs.size() > (isQuantized ? StateZeros
                              : isLstm    ? Peepholes
                                          : FirstHidden) +
                                 1)
    return e.fail("it needs floats, a static hidden size, and no more inputs");
  auto swapAxes = [&](Term x) {
    return isBatchFirst ? x.transpose({1, 0, 2}) : x;
  };
  Term x = swapAxes(e[Sequence].widen());
  Extent length = x.size(0), batch = x.size(1);
  if (isQuantized) {
    expectQuantizedWeights(e, InputWeights, InputScales,
                           {directions, x.size(2), numGates * hidden});
    expectQuantizedWeights(e, StateWeights, StateScales,
                           {directions, hidden, numGates * hidden});
  } else {
    expectShape(e, InputWeights, {directions, numGates * hidden, x.size(2)});
    expectShape(e, StateWeights, {directions, numGates * hidden, hidden});
  }
  expectShape(e, Biases, {directions, 2 * numGates * hidden});
  expectShape(e, Peepholes, {directions, 3 * hidden});
  expectShape(e, Lengths, batch);
  for (size_t input : {FirstHidden, FirstCell})
    expectShape(e, input,
                isBatchFirst ? Extents{batch, directions, hidden}
                             : Extents{directions, batch, hidden});
  if (e.hasFailed())
    return {};

  Term lengths = e[Lengths].cast(e.builder.getI64Type()).along(0, 2), isLive;
  if (lengths) {
    e.require((lengths > -1).min(lengths < e.scalar(length + 1)),
              "a length in " + e.describe(Lengths) + " is out of range");
    isLive = e.iota(length).along(0, 3) < lengths;
  }
  SmallVector<Terms> outputs(isLstm ? 3 : 2);
  for (int64_t i : llvm::seq(directions)) {
    Cell cell(e, i, hidden,
              ArrayRef(functions).drop_front(i * defaults.size()));
    Terms states;
    for (size_t input : llvm::seq<size_t>(FirstHidden, FirstCell + isLstm))
      states.push_back(e[input] ? pickSlice(swapAxes(e[input].widen()), 0, i)
                                : x.like(0).broadcastTo({batch, hidden}));
    Term gates = cell.projectInputs(x);
    if (e.hasFailed())
      return {};
    Terms results = runCell(e, cell, states, gates, isLive,
                            i == 1 || direction == "reverse");
    Term y = results.pop_back_val().reshapeTo({length, batch, hidden});
    outputs[0].push_back(
        (isLive ? isLive.select(y, y.like(0)) : y).reshapeAxes(1, 0, 1));
    for (auto [index, state] : llvm::enumerate(results)) {
      state = state.reshapeTo({batch, hidden});
      // As in ONNX Runtime, an empty sequence has no state.
      if (lengths)
        state = (lengths > 0).select(state, state.like(0));
      outputs[index + 1].push_back(state.reshapeAxes(0, 0, 1));
    }
  }
  Type element = e[Sequence].getElementType();
  for (const Terms &states : llvm::drop_begin(outputs))
    e.otherOutputs.push_back(swapAxes(e.concat(states, 0)).cast(element));
  Term y = e.concat(outputs[0], 1).cast(element);
  return isBatchFirst ? y.transpose({2, 0, 1, 3}) : y;
}

ArrayRef<ExpansionRule> onnxio::getRecurrentRules() {
  using E = Expansion;
  static const ExpansionRule rules[] = {
      {"GRU", [](E &e) { return expandRecurrent(e, 3, {"Sigmoid", "Tanh"}); },
       3,
       "activation_alpha activation_beta activations clip direction "
       "hidden_size layout linear_before_reset output_sequence"},
      {"LSTM",
       [](E &e) { return expandRecurrent(e, 4, {"Sigmoid", "Tanh", "Tanh"}); },
       3,
       "activation_alpha activation_beta activations clip direction "
       "hidden_size input_forget layout output_sequence"},
      {"com.microsoft.DynamicQuantizeLSTM",
       [](E &e) { return expandRecurrent(e, 4, {"Sigmoid", "Tanh", "Tanh"}); },
       3,
       "activation_alpha activation_beta activations clip direction "
       "hidden_size input_forget"},
      {"RNN", [](E &e) { return expandRecurrent(e, 1, {"Tanh"}); }, 3,
       "activation_alpha activation_beta activations clip direction "
       "hidden_size layout output_sequence"},
  };
  return rules;
}
