//===- ReduceNodes.cpp - Uses what has become known since the import ------===//
//
//   %c = nn.constant dense<true> : tensor<i1>
//   %0 = nn.opaque "If" (%c) ... : (tensor<i1>) -> tensor<*xf32> bodies {...}
//   %1 = nn.opaque "Dropout" (%0)
//   %2 = nn.opaque "Relu" (%1)
//
// The branch that is taken replaces the If, and the Dropout goes. The rank is
// then known, so the Relu becomes an nn.relu, which the folds understand.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Raise.h"
#include "Target/ONNX/InferTypes.h"
#include "Target/ONNX/Models.h"
#include "Target/ONNX/Simplify/NodeReducer.h"

namespace mlir::nn::onnxio {

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// All that the two types say, or null if they contradict each other.
static Type combineTypes(Type lhs, Type rhs) {
  if (lhs == rhs || isa<NoneType>(rhs))
    return lhs;
  if (isa<NoneType>(lhs))
    return rhs;
  auto left = dyn_cast<TensorType>(lhs), right = dyn_cast<TensorType>(rhs);
  if (!left || !right || left.getElementType() != right.getElementType() ||
      failed(verifyCompatibleShape(left, right)))
    return {};
  if (!left.hasRank() || !right.hasRank())
    return left.hasRank() ? lhs : rhs;
  Shape shape(left.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, right.getShape()))
    size = std::max(size, other); // Dynamic is negative.
  return left.clone(shape);
}

/// A branch that never runs may hold ops that do not fit the true sizes.
void NodeReducer::refineType(Value value, Type type) {
  Type old = value.getType();
  type = combineTypes(old, type);
  if (!type || type == old)
    return;
  std::string ignored;
  DiagnosticCapture capture(type.getContext(), ignored);
  value.setType(type);
  if (llvm::all_of(value.getUsers(), [](Operation *user) {
        // Checking a long concat for each operand would take quadratic time.
        constexpr unsigned mostOperands = 256;
        return isa<OpaqueOp, YieldOp>(user) ||
               (isa_and_present<NNDialect>(user->getDialect()) &&
                user->getNumOperands() <= mostOperands &&
                succeeded(user->getName().verifyInvariants(user)));
      }))
    simplifier.rewriter.modifyOpInPlace(value.getDefiningOp(), [] {});
  else
    value.setType(old);
}

void NodeReducer::inferTypes(Operation *op) {
  SmallVector<Type> old(op->getResultTypes()), inferred = old;
  bool isStatic = llvm::all_of(old, [](Type type) {
    return isa<TensorType>(type) && cast<TensorType>(type).hasStaticShape();
  });
  auto opaque = dyn_cast<OpaqueOp>(op);
  if (!isStatic && opaque) {
    inferOpaqueTypes(opaque, sizes);
    for (auto [result, type, found] :
         llvm::zip_equal(op->getResults(), old, inferred)) {
      found = result.getType();
      result.setType(type);
    }
  } else if (isa<IdentityOp>(op)) {
    inferred[0] = op->getOperand(0).getType();
  } else if (!isStatic && isa<ShapeRuleOpInterface>(op)) {
    std::string ignored;
    DiagnosticCapture capture(op->getContext(), ignored);
    if (FailureOr<Shapes> shapes = inferResultShapes(op); succeeded(shapes))
      for (auto [type, shape] : llvm::zip_equal(inferred, *shapes))
        type = cast<TensorType>(type).clone(shape);
  }
  // Its -1 may be a number only to one who follows the symbols.
  if (auto reshape = dyn_cast<ReshapeOp>(op); reshape && !isStatic) {
    Shape shape = traceReshape(sizes.getShape(reshape.getInput()),
                               Shape(reshape.getShape()));
    for (int64_t &size : shape)
      size = size < 0 ? ShapedType::kDynamic : size;
    refineType(reshape, reshape.getType().clone(shape));
  }
  for (auto [result, type] : llvm::zip_equal(op->getResults(), inferred)) {
    if (!combineTypes(result.getType(), type))
      return sizes.forget(op);
    refineType(result, type);
  }
  // Symbols follow only the ops that a node, or a step here, can make.
  if (op->hasAttr(key::kind) || op->hasTrait<nn::detail::BroadcastsSizes>() ||
      op->hasTrait<nn::detail::KeepsSizes>() ||
      isa<OpaqueOp, IdentityOp, ReshapeOp, TransposeOp, ConcatOp, SliceOp,
          SplitOp, DenseOp, MatMulOp>(op))
    sizes.propagate(op);
}

bool NodeReducer::replace(Operation *op, ValueRange values) {
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values)) {
    refineType(result, value.getType());
    if (result.getType() != value.getType() && !result.use_empty() &&
        !(getElementTypeOf(result) && getElementTypeOf(value) &&
          combineTypes(result.getType(), value.getType())))
      return false;
  }
  op->walk([&](Operation *inner) { sizes.forget(inner); });
  simplifier.replace(op, values);
  return true;
}

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

bool NodeReducer::inlineBranch(OpaqueOp op) {
  Node node = Node::of(op);
  std::optional<Tensor> condition =
      node.is("If") ? node.getConstant(0, constants) : std::nullopt;
  if (!condition || condition->getNumElements() != 1)
    return false;
  auto graph = dyn_cast_or_null<DictionaryAttr>(
      node.get(condition->getDouble(0) != 0 ? "then_branch" : "else_branch"));
  auto index = graph ? graph.getAs<IntegerAttr>(entry::region) : nullptr;
  if (!index || index.getValue().uge(op->getNumRegions()))
    return false;
  Block &branch = op->getRegion(index.getValue().getZExtValue()).front();
  if (branch.getNumArguments() > 0 || branch.empty() ||
      !isa<YieldOp>(branch.back()) ||
      branch.back().getNumOperands() != op->getNumResults())
    return false;
  // A kept tensor must stay, and a sparse one is stored with its subgraph.
  if (op->walk([](OpaqueOp inner) {
          bool isTied =
              inner.getDomain() == marker::domain &&
              (inner.getKind() == marker::keep ||
               (inner->getNumResults() == 1 && isSparse(inner->getResult(0))));
          return isTied ? WalkResult::interrupt() : WalkResult::advance();
        }).wasInterrupted())
    return false;

  SmallVector<Operation *> moved(
      llvm::make_pointer_range(branch.without_terminator()));
  for (Operation *inner : moved)
    inner->moveBefore(op);
  if (!replace(op, SmallVector<Value>(branch.back().getOperands()))) {
    for (Operation *inner : moved)
      inner->moveBefore(&branch.back());
    return false;
  }
  for (Operation *inner : moved)
    for (OpResult result : inner->getResults())
      if (rules.isAmbiguous(getTensorName(result)))
        setTensorName(result, "");
  return true;
}

bool NodeReducer::raise(OpaqueOp op) {
  Node node = Node::of(op);
  Raised raised = op->getNumRegions() == 0
                      ? raiseNode(node, op->getLoc(), constants)
                      : Raised();
  if (!raised.op)
    return false;
  PatternRewriter &rewriter = simplifier.rewriter;
  rewriter.setInsertionPoint(op);
  rewriter.insert(raised.op);
  for (StringRef name : {key::name, key::modulePath, key::extra})
    if (Attribute value = op->getAttr(name))
      raised.op->setAttr(name, value);
  raised.op->setAttr(key::kind, op.getKindAttr());
  if (node.settings)
    raised.op->setAttr(key::settings, node.settings);
  for (auto [result, old] :
       llvm::zip_equal(raised.op->getResults(), op->getResultTypes()))
    if (Type type = combineTypes(result.getType(), old))
      result.setType(type);
  if (raised.hasDisputedShape || !replace(op, raised.op->getResults())) {
    raised.op->erase();
    return false;
  }
  if (node.inputs.size() > raised.numDataInputs && !node.is("CastLike"))
    rules.keepParameters(
        raised.op, ArrayRef(node.inputs).drop_front(raised.numDataInputs));
  return true;
}

static bool holdsOnly(Value value, double number) {
  Tensor data = getStoredTensor(value);
  return data &&
         llvm::all_of(llvm::seq(data.isSplat() ? 1 : data.getNumElements()),
                      [&](int64_t i) { return data.getDouble(i) == number; });
}

Value NodeReducer::findUnchangedOperand(Operation *op) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  Node node = opaque ? Node::of(opaque) : Node();
  if (op->getNumOperands() == 0 || node.hasNewerAttribute() ||
      (opaque && !node.getInput(0)))
    return {};
  Value input = op->getOperand(0), result = op->getResult(0);
  if (node.is("Identity") || (isa<IdentityOp>(op) && op->hasAttr(key::kind)) ||
      (node.is("Dropout") && isEvaluable(node)) ||
      (node.isAnyOf({"Concat", "Max", "Mean", "Min", "Sum"}) &&
       node.inputs.size() == 1) ||
      (node.is("Tile") && holdsOnly(node.getInput(1), 1)) ||
      (node.is("Pow") && holdsOnly(node.getInput(1), 1) &&
       haveEqualShapes(input, result)))
    return input;
  if (node.is("Cast") && getElementTypeOf(input) &&
      getTypeSetting(node, "to", {}) == getElementTypeOf(input))
    return input;
  if (node.is("Where") && node.inputs.size() == 3)
    for (bool truth : {false, true})
      if (Value taken = node.inputs[2 - truth];
          holdsOnly(input, truth) && haveEqualShapes(taken, result))
        return taken;
  // Unlike the dialect's folder, this lets a -0 stay one.
  if (auto sum = dyn_cast<AddOp>(op);
      sum && sum.getActivation() == Activation::None)
    for (unsigned side : {0, 1})
      if (holdsOnly(op->getOperand(1 - side), 0) &&
          haveEqualShapes(op->getOperand(side), result))
        return op->getOperand(side);
  if (node.is("Expand")) {
    std::optional<Shape> shape = sizes.getShape(input),
                         target = sizes.getElements(node.getInput(1));
    if (shape && target && target->size() <= shape->size() &&
        llvm::all_of_zip(*target, ArrayRef(*shape).take_back(target->size()),
                         [](int64_t wanted, int64_t size) {
                           return wanted == 1 || wanted == size;
                         }))
      return input;
  }
  // A few reshapes in a row may come back to where they started.
  constexpr int longestChain = 4;
  for (int step = 0; step < longestChain && op; ++step) {
    opaque = dyn_cast<OpaqueOp>(op);
    node = opaque ? Node::of(opaque) : Node();
    if (!isa<ReshapeOp>(op) &&
        !(node.isAnyOf({"Flatten", "Reshape", "Squeeze", "Unsqueeze"}) &&
          node.getInput(0)))
      break;
    if (haveEqualShapes(op->getOperand(0), result))
      return op->getOperand(0);
    op = op->getOperand(0).getDefiningOp();
  }
  return {};
}

bool NodeReducer::removeNoOp(Operation *op) {
  if (!op->getResults().drop_front().use_empty())
    return false;
  Value input = findUnchangedOperand(op);
  if (!input)
    return false;
  // A Dropout's mask is not read, and must not pass its name on.
  for (OpResult unused : op->getResults().drop_front())
    setTensorName(unused, "");
  return replace(op, SmallVector<Value>(op->getNumResults(), input));
}

//===----------------------------------------------------------------------===//
// The sweep
//===----------------------------------------------------------------------===//

bool NodeReducer::reduce(Operation *op) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  if (!isa_and_present<NNDialect>(op->getDialect()) || isa<ConstantOp>(op) ||
      op->getNumResults() == 0 ||
      (opaque && opaque.getDomain() == marker::domain))
    return false;
  if (opaque && inlineBranch(opaque))
    return true;
  if (opaque)
    for (Region &body : op->getRegions())
      visit(body.front());
  inferTypes(op);
  // The last one remembers the op's result, so no rule may follow it.
  return removeNoOp(op) || (opaque && raise(opaque)) || fixReshapeTarget(op) ||
         keepReducedAxes(op) || reuseSizes(op);
}

void NodeReducer::visit(Block &block) {
  size_t numOuterLists = addedLists.size();
  for (auto next = block.begin(); next != block.end();) {
    Operation *op = &*next++, *previous = op->getPrevNode();
    // The ops that took its place are visited too.
    if (reduce(op))
      next = previous ? std::next(previous->getIterator()) : block.begin();
  }
  while (addedLists.size() > numOuterLists)
    sizeLists.erase(addedLists.pop_back_val());
}

} // namespace mlir::nn::onnxio
