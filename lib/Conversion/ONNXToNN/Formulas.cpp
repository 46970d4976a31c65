//===- Formulas.cpp - What the rules of the larger operators share --------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include "nn/Dialect/NNControlOps.h"

namespace mlir::nn::onnxio {

Term applyOperator(Expansion &e, StringRef kind, ArrayRef<Term> inputs,
                   ArrayRef<NamedAttribute> settings) {
  if (e.hasFailed())
    return {};
  Node node{kind, "", newestOpset};
  for (Term input : inputs)
    node.inputs.push_back(input.getValue());
  node.settings = e.builder.getDictionaryAttr(settings);
  SmallVector<Term> outputs;
  std::swap(e.node, node);
  std::swap(e.otherOutputs, outputs);
  SmallVector<Value> results = e.convert();
  std::swap(e.node, node);
  std::swap(e.otherOutputs, outputs);
  return results.empty() ? Term() : e.wrap(results[0]);
}

NamedAttribute makeSetting(Expansion &e, StringRef name, int64_t value) {
  return e.builder.getNamedAttr(name, e.builder.getI64IntegerAttr(value));
}

Term multiplyMatrices(Expansion &e, Term lhs, Term rhs) {
  return applyOperator(e, "MatMul", {lhs, rhs});
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

bool checkFloats(Expansion &e, ArrayRef<size_t> inputs) {
  for (size_t input : inputs) {
    if (e[input] && !e[input].isFloat())
      return bool(e.fail("input " + Twine(input) + " must hold floats"));
    if (e[input] && e[input].getElementType() != e[inputs[0]].getElementType())
      return bool(e.fail("its inputs differ in type"));
  }
  return true;
}

bool checkIndexType(Expansion &e, size_t input) {
  Type type = e[input].getElementType();
  return !type || type.isSignlessInteger(32) || type.isSignlessInteger(64) ||
         e.fail("input " + Twine(input) + " must hold int32 or int64");
}

bool checkRank(Expansion &e, size_t input, int64_t rank) {
  return !e[input] || e[input].getRank() == rank ||
         e.fail("input " + Twine(input) + " must have rank " + Twine(rank));
}

void requireFit(Expansion &e, size_t input, Condition fits) {
  if (!fits.is(true) && !e.hasFailed())
    e.require(fits, "the sizes of " + e.describe(input) + " do not fit " +
                        e.node.kind);
}

bool checkShape(Expansion &e, size_t input, ArrayRef<Extent> shape) {
  if (e[input] && checkRank(e, input, shape.size()))
    for (auto [axis, size] : llvm::enumerate(shape))
      requireFit(e, input, e[input].size(axis).equals(size));
  return !e.hasFailed();
}

bool checkBroadcast(Expansion &e, size_t input, Term x,
                    ArrayRef<Extent> shape) {
  if (x.getRank() > int64_t(shape.size()))
    return bool(e.fail("input " + Twine(input) + " has too many axes"));
  for (auto [axis, size] : llvm::enumerate(shape.take_back(x.getRank())))
    requireFit(e, input, x.size(axis).equals(size) | x.size(axis).equals(1));
  return !e.hasFailed();
}

Term requireBelow(Expansion &e, size_t input, Term x, Extent end) {
  x = x.cast(e.builder.getI64Type());
  Term isInRange = (x > -1).min(x < e.scalar(end));
  if (isInRange)
    e.require(isInRange, e.describe(input) +
                             " has a value that is out of range for " +
                             e.node.kind);
  return x;
}

std::optional<size_t> getChoice(Expansion &e, StringRef name,
                                ArrayRef<StringRef> choices) {
  StringRef value = e.node.getString(name, choices[0]);
  const StringRef *found = llvm::find(choices, value);
  if (found != choices.end())
    return found - choices.begin();
  e.fail("'" + name + "' cannot be '" + value + "'");
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Formulas
//===----------------------------------------------------------------------===//

Term moveAxis(Term x, int64_t from, int64_t to) {
  if (!x || from == to)
    return x;
  Ints order = listAxes(0, x.getRank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return x.transpose(order);
}

Term splitAxis(Expansion &e, size_t input, Term x, int64_t axis, Extent count) {
  if (!x)
    return {};
  Extent size = x.size(axis), part = size / count;
  requireFit(e, input, (part * count).equals(size));
  return e.hasFailed() ? Term() : x.reshapeAxesTo(axis, 1, {count, part});
}

Term padAxisBy(Term x, int64_t axis, Extent before, Extent after, Term fill) {
  if (!x || (before.is(0) && after.is(0)))
    return x;
  Extents pads(2 * x.getRank());
  pads[axis] = before;
  pads[axis + x.getRank()] = after;
  return x.padBy(pads, PadMode::Constant, fill);
}

Term pickRows(Expansion &e, Term x, Term index) {
  if (!x)
    return {};
  Term starts = e.iota(x.size(0)).along(0, 2) * e.scalar(x.size(1));
  return x.mergeAxes(0, 2).gather(starts + index, 0);
}

Terms scanFirstAxis(Expansion &e, ArrayRef<Term> states, ArrayRef<Term> inputs,
                    size_t numStacks, ScanStep step, bool isBackward) {
  Terms results(states.size() + numStacks);
  if (e.isForTypes)
    e.failOnDynamicSize();
  if (e.hasFailed())
    return results;
  // A streaming model takes one step, whose ops can fuse with their neighbours.
  if (inputs[0].getShape()[0] == 1) {
    results =
        step(states,
             llvm::map_to_vector(inputs, [](Term x) { return x.squeeze(0); }));
    for (Term &stack : llvm::drop_begin(results, states.size()))
      stack = insertAxis(stack, 0);
    return results;
  }
  Terms all(states);
  llvm::append_range(all, inputs);
  SmallVector<Value> operands =
      llvm::map_to_vector(all, std::mem_fn(&Term::getValue));
  llvm::erase(operands, nullptr);
  auto scan = ScanOp::create(
      e.builder, SmallVector<Type>(results.size(), operands[0].getType()),
      operands, states.size(), isBackward);
  OpBuilder::InsertionGuard guard(e.builder);
  Block *body = e.builder.createBlock(&scan.getRegion());
  auto types = getScanArgumentTypes(operands, states.size());
  for (Term &term : all)
    if (term)
      term = e.wrap(
          body->addArgument(types[body->getNumArguments()], scan.getLoc()));
  Terms next = step(ArrayRef(all).take_front(states.size()),
                    ArrayRef(all).drop_front(states.size()));
  if (e.hasFailed())
    return results;
  GiveOp::create(e.builder,
                 llvm::map_to_vector(next, std::mem_fn(&Term::getValue)));
  if (e.finishControlFlow(scan))
    for (auto [term, result] : llvm::zip_equal(results, scan.getResults()))
      term = e.wrap(result);
  return results;
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

std::optional<Window> getExplicitWindow(Expansion &e,
                                        ArrayRef<int64_t> kernel) {
  size_t axes = kernel.size();
  auto check = [&](StringRef name, ArrayRef<int64_t> list, size_t count,
                   int64_t least) {
    if (list.size() != count || llvm::any_of(list, [&](int64_t value) {
          return value < least || value > maxWindowSetting;
        }))
      e.fail("its " + name + " must be " + Twine(count) + " values from " +
             Twine(least) + " to " + Twine(maxWindowSetting));
  };
  auto read = [&](StringRef name, size_t count, int64_t least) {
    Ints list = e.node.getInts(name).value_or(Ints());
    if (list.empty())
      list.assign(count, least);
    check(name, list, count, least);
    return list;
  };
  if (axes < 1 || axes > 3)
    e.fail("it needs a kernel for 1 to 3 spatial axes");
  check("kernel sizes", kernel, axes, 1);
  Ints strides = read("strides", axes, 1),
       dilations = read("dilations", axes, 1), pads = read("pads", 2 * axes, 0);
  if (e.hasFailed())
    return std::nullopt;
  Window window;
  for (size_t i : llvm::seq(axes))
    window.push_back({kernel[i], strides[i], dilations[i], Padding::Explicit,
                      WindowAxis::Pads{pads[i], pads[i + axes]}});
  return window;
}

Extent countWindows(Expansion &e, const WindowAxis &axis, Extent size) {
  Extent room = size + (axis.explicitPads.begin + axis.explicitPads.end -
                        axis.getEffectiveKernel());
  requireFit(e, 0, room >= 0);
  return room / axis.stride + 1;
}

SmallVector<Term> locateTaps(Expansion &e, const Window &window,
                             ArrayRef<Extent> inputs,
                             ArrayRef<Extent> outputs) {
  int64_t axes = window.size();
  SmallVector<Term> positions;
  for (auto [i, axis] : llvm::enumerate(window)) {
    Extent before = axis.explicitPads.begin;
    if (axis.isSame()) {
      Extent total = ((outputs[i] - 1) * axis.stride +
                      axis.getEffectiveKernel() - inputs[i])
                         .max(0);
      before = (total + (axis.padding == Padding::SameLower ? 1 : 0)) / 2;
    }
    positions.push_back(
        e.iota(outputs[i]).along(i, 2 * axes) * axis.stride - e.scalar(before) +
        e.iota(axis.kernel).along(axes + i, 2 * axes) * axis.dilation);
  }
  return positions;
}

} // namespace mlir::nn::onnxio
