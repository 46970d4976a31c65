//===- ConvertLoops.cpp - Converts ONNX's Loop and Scan -------------------===//
//
// A rule needs the types of its inputs, but the sizes that a Loop carries may
// change. So its body is first converted for the sizes that it starts with.
// Those that it gives back otherwise become dynamic, and it is converted again.
//
// A Loop that cannot be `nn.loop`, as when it builds a sequence, is unrolled if
// its iterations can be counted at compile time. Otherwise a sequence that it
// only appends to is collected as one tensor.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Converter.h"

#include "Conversion/ONNXToNN/Formulas.h"
#include "Dialect/ShapeRules.h"
#include "nn/Dialect/NNControlOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static Term getTruthTerm(TermBuilder &terms, Condition condition) {
  if (condition.getTerm())
    return condition.getTerm();
  return terms.constant(
      Tensor::fromInts(RankedTensorType::get({}, terms.builder.getI1Type()),
                       condition.is(true)));
}

/// A body may declare its number and its condition as vectors of one element.
static Value matchDeclaredRank(Term scalar, Value declared) {
  RankedTensorType type = getRankedType(declared);
  return (type && type.getRank() == 1 ? scalar.reshape(1) : scalar).getValue();
}

//===----------------------------------------------------------------------===//
// Loop
//===----------------------------------------------------------------------===//

/// Converts a copy of the Loop whose body is as `nn.loop` has it, for states of
/// the types `states`.
Operation *Converter::tryLoopBody(Site site, Region &body, TypeRange states,
                                  Obstacles &found) {
  Operation *trial = copyForTrial(site.op);
  Block &block = trial->getRegion(body.getRegionNumber()).front();
  Block::iterator first = block.begin();
  Expansion inner(OpBuilder::atBlockBegin(&block), trial->getLoc(), {},
                  constants);
  inner.analysis = sizes;
  Value number = block.addArgument(
      RankedTensorType::get({}, inner.builder.getI64Type()), trial->getLoc());
  // An iteration starts only if the condition holds.
  SmallVector<Value> values{
      matchDeclaredRank(inner.wrap(number), body.getArgument(0)),
      matchDeclaredRank(getTruthTerm(inner, Condition(true)),
                        body.getArgument(1))};
  for (Type type : states)
    values.push_back(block.addArgument(type, trial->getLoc()));
  for (auto [old, value] : llvm::zip(block.getArguments(), values))
    old.replaceAllUsesWith(value);
  block.eraseArguments(0, values.size());

  Operation *end = &block.back();
  found = attempt(first, end);
  if (found.empty() && !isBlocked(end->getOperands())) {
    inner.builder.setInsertionPoint(end);
    Condition goesOn = inner.getCondition(inner.wrap(end->getOperand(0)));
    if (inner.hasFailed())
      found.add("Loop: " + inner.problem, trial);
    else
      end->setOperand(0, getTruthTerm(inner, goesOn).getValue());
  }
  return trial;
}

/// The trial whose states keep their types. Null if there is none, and then
/// `found` is what the first failure found.
Operation *Converter::findLoopTypes(Site site, Region &body, ValueRange states,
                                    Obstacles &found) {
  SmallVector<Type> types(states.getTypes());
  auto loosest = llvm::map_to_vector(types, [](Type type) -> Type {
    auto tensor = cast<RankedTensorType>(type);
    return tensor.clone(Shape(tensor.getRank(), ShapedType::kDynamic));
  });
  for (int round = 0;; ++round) {
    constexpr int maxRounds = 4;
    if (round == maxRounds || !mayCopyAgain())
      types = loosest;
    Obstacles own;
    Operation *trial = tryLoopBody(site, body, types, own);
    ValueRange given = getGivenValues(trial->getRegion(body.getRegionNumber()));
    if (own.empty() && isBlocked(given)) {
      discard(trial);
      return nullptr;
    }
    SmallVector<Type> next;
    for (auto [type, state] : llvm::zip(types, given.drop_front()))
      next.push_back(joinTensorTypes(type, state.getType()));
    if (own.empty() && (llvm::is_contained(next, Type()) ||
                        !llvm::all_of(given, getRankedType)))
      own.add("Loop: what it carries changes its rank or type", trial);
    if (own.empty() && next == types)
      return trial;
    discard(trial);
    if (found.empty())
      found = own;
    if (types == loosest)
      return nullptr;
    types = own.empty() ? next : loosest;
  }
}

/// Joins `slices` along a new first axis.
static Term stackSlices(Expansion &e, ArrayRef<Value> slices) {
  if (slices.empty() || !llvm::all_of(slices, getRankedType))
    return e.fail("the shape of what it collects is not known");
  return e.concat(llvm::map_to_vector(slices,
                                      [&](Value slice) {
                                        return e.wrap(slice).reshapeAxes(0, 0,
                                                                         1);
                                      }),
                  0);
}

/// Returns false if the iterations cannot be counted, or are too many.
bool Converter::unroll(Site site, Region &body, int64_t count,
                       ValueRange states) {
  constexpr int64_t maxIterations = 1024;
  Expansion &e = site.e;
  SmallVector<Value> results = states;
  SmallVector<SmallVector<Value>> stacks(getGivenValues(body).size() - 1 -
                                         states.size());
  for (int64_t i = 0; i < count; ++i) {
    if (i == maxIterations || !mayCopyAgain())
      return false;
    results.insert(results.begin(),
                   {matchDeclaredRank(e.scalar(i), body.getArgument(0)),
                    matchDeclaredRank(getTruthTerm(e, Condition(true)),
                                      body.getArgument(1))});
    Obstacles found;
    SmallVector<Value> given = inlineCopy(site.op, body, results, found);
    if (!found.empty() || isBlocked(given)) {
      block(site.op, found);
      return true;
    }
    results.assign(given.begin() + 1, given.begin() + 1 + states.size());
    for (auto [stack, slice] :
         llvm::zip_equal(stacks, ArrayRef(given).take_back(stacks.size())))
      stack.push_back(slice);
    Condition goesOn = e.getCondition(e.wrap(given[0]));
    if (goesOn.is(false))
      break;
    if (!goesOn.is(true) && i + 1 < count)
      return false;
  }
  for (ArrayRef<Value> stack : stacks)
    results.push_back(stackSlices(e, stack).getValue());
  replace(site, results);
  return true;
}

/// Null unless the Loop's `state` starts as an empty sequence, and its body
/// does nothing with that but append a tensor. Then the node that does.
static OpaqueOp findAppend(const Node &loop, Region &body, size_t state) {
  auto start = loop.inputs[2 + state].getDefiningOp<OpaqueOp>();
  Value carried = body.getArgument(2 + state);
  auto append = getGivenValues(body)[1 + state].getDefiningOp<OpaqueOp>();
  if (!start || !Node::of(start).is("SequenceEmpty") || !append)
    return nullptr;
  Node node = Node::of(append);
  return node.is("SequenceInsert") && node.getInput(0) == carried &&
                 node.getInput(1) && !node.getInput(2) && carried.hasOneUse() &&
                 append->hasOneUse()
             ? append
             : nullptr;
}

void Converter::collectSequence(Site site, Region &body, size_t state) {
  auto [op, e] = site;
  Operation *trial = copyForTrial(op);
  Region &copied = trial->getRegion(body.getRegionNumber());
  OpaqueOp append = findAppend(e.node, copied, state);
  Operation *end = &copied.front().back();
  end->insertOperands(end->getNumOperands(), append->getOperand(1));
  end->eraseOperand(1 + state);
  discard(append);
  copied.eraseArgument(2 + state);

  // These two are visited next.
  OpBuilder builder(op->getNextNode());
  Node node = e.node;
  node.inputs.erase(node.inputs.begin() + 2 + state);
  OpaqueOp loop = createOpaque(builder, op.getLoc(), node,
                               end->getOperands().drop_front().getTypes(),
                               op->getNumRegions());
  for (auto [to, from] :
       llvm::zip_equal(loop->getRegions(), trial->getRegions()))
    to.takeBody(from);
  discard(trial);
  SmallVector<Value> results = loop.getResults();
  Node split{"SplitToSequence", "", node.opset, {results.pop_back_val()}};
  split.settings = builder.getDictionaryAttr(makeSetting(e, "keepdims", 0));
  results.insert(
      results.begin() + state,
      createOpaque(builder, op.getLoc(), split, builder.getNoneType())
          .getResult(0));
  replace(site, results);
}

void Converter::convertLoop(Site site) {
  auto [op, e] = site;
  Region *body = getSubgraph(site, "body");
  if (!body)
    return;
  SmallVector<Value> states(llvm::drop_begin(
      e.node.inputs, std::min<size_t>(2, e.node.inputs.size())));
  size_t numGiven = getGivenValues(*body).size();
  if (body->getNumArguments() != 2 + states.size() ||
      llvm::is_contained(states, nullptr) || numGiven <= states.size() ||
      numGiven <= op.getNumResults())
    return (void)e.fail("its body does not fit its inputs and outputs");
  Extent count = e[0] ? e.getExtent("M", 0, 0) : Extent(INT64_MAX);
  Condition start = e[1] ? e.getCondition(e[1]) : Condition(true);
  if (e.hasFailed())
    return;

  Obstacles found;
  Operation *trial = nullptr;
  if (llvm::all_of(states, getRankedType))
    trial = findLoopTypes(site, *body, states, found);
  else
    found.add("Loop: it carries what is no tensor, and has no constant count "
              "of up to 1024",
              op);
  if (!trial) {
    // These hold only if it has an iteration, and follow no ops into it.
    found.whyImpossible.clear();
    found.hasOpenBranches = false;
    if (!found.empty() && count.isStatic() && !start.getTerm() &&
        unroll(site, *body, start.is(true) ? count.getStatic() : 0, states))
      return;
    for (size_t state : llvm::seq(states.size()))
      if (findAppend(e.node, *body, state))
        return collectSequence(site, *body, state);
    return block(op, found);
  }
  Region &converted = trial->getRegion(body->getRegionNumber());
  auto made = LoopOp::create(
      e.builder, ValueRange(getGivenValues(converted)).drop_front().getTypes(),
      e.scalar(count).getValue(), getTruthTerm(e, start).getValue(), states);
  adoptRegion(made.getRegion(), converted);
  discard(trial);
  if (finishControlFlow(site, made))
    replace(site, made.getResults());
}

//===----------------------------------------------------------------------===//
// Scan
//===----------------------------------------------------------------------===//

/// Brings what a Scan reads to the first axis, and in order. Or the reverse,
/// for what it writes.
static void orient(Expansion &e, MutableArrayRef<Value> tensors,
                   bool isOutput) {
  std::string prefix = isOutput ? "scan_output_" : "scan_input_";
  Ints zeros(tensors.size(), 0);
  Ints axes = e.node.getInts(prefix + "axes").value_or(zeros),
       directions = e.node.getInts(prefix + "directions").value_or(zeros);
  if (axes.size() != tensors.size() || directions.size() != tensors.size())
    return (void)e.fail("it needs one axis and direction for each tensor");
  for (auto [tensor, given, isBackward] :
       llvm::zip_equal(tensors, axes, directions)) {
    Term x = e.wrap(tensor);
    std::optional<Ints> resolved = e.resolve(given, x.getRank());
    if (!resolved)
      return;
    int64_t axis = resolved->front();
    Ints order = listAxes(0, x.getRank());
    std::rotate(order.begin(), order.begin() + (isOutput ? 1 : axis),
                order.begin() + axis + 1);
    if (isBackward)
      x = x.reverse(isOutput ? 0 : axis);
    tensor = (axis ? x.transpose(order) : x).getValue();
  }
}

void Converter::convertScan(Site site) {
  auto [op, e] = site;
  Region *body = getSubgraph(site, "body");
  if (!body)
    return;
  if (e.node.opset < 9)
    return (void)e.fail("opset " + Twine(e.node.opset) + " is too old");
  SmallVector<Value> inputs = e.node.inputs;
  int64_t numScanned = e.node.getInt("num_scan_inputs", 0);
  if (numScanned < 1 || numScanned > int64_t(inputs.size()) ||
      body->getNumArguments() != inputs.size() ||
      !llvm::all_of(inputs, getRankedType) ||
      getGivenValues(*body).size() <
          std::max<size_t>(op.getNumResults(), inputs.size() - numScanned))
    return (void)e.fail("its body does not fit its inputs and outputs");
  int64_t numStates = inputs.size() - numScanned;
  orient(e, MutableArrayRef(inputs).drop_front(numStates), /*isOutput=*/false);
  if (e.hasFailed())
    return;

  Operation *trial = copyForTrial(op);
  Region &converted = trial->getRegion(body->getRegionNumber());
  for (auto [argument, type] : llvm::zip_equal(
           converted.getArguments(), getScanArgumentTypes(inputs, numStates)))
    argument.setType(type);
  Obstacles found =
      attempt(converted.front().begin(), &converted.front().back());
  ValueRange given = getGivenValues(converted);
  if (!found.empty() || isBlocked(given)) {
    discard(trial);
    return block(op, {found.entries});
  }
  if (!llvm::all_of(given, getRankedType))
    return (void)e.fail("its body gives what is no tensor");
  auto made = ScanOp::create(e.builder, given.getTypes(), inputs, numStates);
  adoptRegion(made.getRegion(), converted);
  discard(trial);
  if (!finishControlFlow(site, made))
    return;
  SmallVector<Value> results = made.getResults();
  orient(e, MutableArrayRef(results).drop_front(numStates), /*isOutput=*/true);
  replace(site, results);
}
