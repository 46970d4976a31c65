//===- ControlFlow.cpp - Reference branches and loops ---------------------===//

#include "Reference/Kernels.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "nn/Dialect/NNControlOps.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

namespace {
/// Runs one branch or loop, and all that it holds, on one budget.
class RegionRunner {
public:
  RegionRunner(Operation *root, int64_t budget) : root(root), budget(budget) {}

  Outcome<Tensors> runControlFlow(Operation *op);

  DenseMap<Value, Tensor> values;

private:
  Tensors lookUp(ValueRange wanted) {
    return Tensors(
        llvm::map_range(wanted, [&](Value value) { return values.at(value); }));
  }
  Objection spend(int64_t steps);
  Objection bind(Operation *owner, ValueRange names, ArrayRef<Tensor> tensors);
  Outcome<Tensors> runPlainOp(Operation *op);
  Outcome<Tensors> runRegion(Region &region, ArrayRef<Tensor> arguments);
  Outcome<Tensors> runLoop(LoopOp op);
  Outcome<Tensors> runScan(ScanOp op);

  Operation *root;
  int64_t budget;
};
} // namespace

Objection RegionRunner::spend(int64_t steps) {
  budget -= steps;
  if (budget < 0)
    return refuseCost(root);
  return std::nullopt;
}

Objection RegionRunner::bind(Operation *owner, ValueRange names,
                             ArrayRef<Tensor> tensors) {
  for (auto [name, tensor] : llvm::zip_equal(names, tensors)) {
    if (isa<ShapedType>(name.getType()) &&
        failed(verifyCompatibleShape(name.getType(), tensor.getType())))
      return Refusal("a value in {op} has another shape than declared", owner);
    values[name] = tensor;
  }
  return std::nullopt;
}

/// An op does not report its cost, but refuses a budget that is too small.
Outcome<Tensors> RegionRunner::runPlainOp(Operation *op) {
  auto evaluable = dyn_cast<EvaluableOpInterface>(op);
  Attribute attribute;
  if (!evaluable && matchPattern(op, m_Constant(&attribute)))
    if (Outcome<Tensor> stored = Tensor::fromAttribute(attribute))
      return Tensors{*stored};
  if (!evaluable)
    return Refusal("{op} cannot be evaluated", op);
  Tensors inputs = lookUp(evaluable.getEvaluationInputs());
  for (int64_t steps = 256;; steps *= 4) {
    if (Objection objection = spend(steps))
      return *objection;
    Outcome<Tensors> results = evaluable.evaluate(inputs, steps);
    if (results || steps > maxElements ||
        results.getRefusal().reason != refuseCost(op).reason)
      return results;
  }
}

Outcome<Tensors> RegionRunner::runRegion(Region &region,
                                         ArrayRef<Tensor> arguments) {
  if (Objection objection = spend(256))
    return *objection;
  if (Objection objection =
          bind(region.getParentOp(), region.getArguments(), arguments))
    return *objection;
  for (Operation &op : region.front().without_terminator()) {
    Outcome<Tensors> results =
        isControlFlow(&op) ? runControlFlow(&op) : runPlainOp(&op);
    if (!results)
      return results;
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), *results))
      values[result] = tensor;
  }
  Tensors given = lookUp(getGivenValues(region));
  for (const Tensor &tensor : given)
    if (Objection objection = spend(tensor.getNumElements()))
      return *objection;
  return given;
}

/// Adds the stacked results of `op` to `results`, which holds its states. Each
/// of `steps` has the slices of one iteration.
static Outcome<Tensors> addStacks(Operation *op, Tensors results,
                                  ArrayRef<Tensors> steps) {
  for (auto [index, declared] :
       llvm::enumerate(op->getResults().drop_front(results.size()))) {
    auto type = cast<RankedTensorType>(declared.getType());
    Shape shape(steps.empty() ? type.getShape().drop_front()
                              : steps[0][index].getShape());
    llvm::replace(shape, ShapedType::kDynamic, int64_t(0));
    shape.insert(shape.begin(), steps.size());
    Tensor stack = Tensor::allocate(type.clone(shape));
    char *end = stack.getMutableBytes().data();
    for (const Tensors &slices : steps) {
      if (slices[index].getShape() != ArrayRef(shape).drop_front())
        return Refusal("the slices of {op} differ in shape", op);
      end = llvm::copy(slices[index].expandSplat().getBytes(), end);
    }
    results.push_back(stack);
  }
  return results;
}

Outcome<Tensors> RegionRunner::runLoop(LoopOp op) {
  Tensors states = lookUp(op.getStates());
  int64_t count = values.at(op.getCount()).getInt(0);
  bool goesOn = values.at(op.getCondition()).getInt(0);
  SmallVector<Tensors> steps;
  for (int64_t i = 0; goesOn && i < count; ++i) {
    states.insert(states.begin(), Tensor::fromInts(op.getCount().getType(), i));
    Outcome<Tensors> given = runRegion(op.getRegion(), states);
    if (!given)
      return given;
    goesOn = given->front().getInt(0);
    states.assign(given->begin() + 1, given->begin() + states.size());
    if (op.getNumResults() > states.size())
      steps.emplace_back(ArrayRef(*given).drop_front(1 + states.size()));
  }
  return addStacks(op, states, steps);
}

Outcome<Tensors> RegionRunner::runScan(ScanOp op) {
  Tensors states = lookUp(op.getStates()), scanned = lookUp(op.getScanned());
  int64_t length = scanned[0].getShape()[0];
  for (const Tensor &input : scanned)
    if (input.getShape()[0] != length)
      return Refusal("the inputs of {op} differ in length", op);
  SmallVector<Tensors> steps;
  for (int64_t i : llvm::seq(length)) {
    int64_t place = op.getReverse() ? length - 1 - i : i;
    Tensors arguments = states;
    for (const Tensor &input : scanned) {
      auto type = input.getType().clone(input.getShape().drop_front());
      if (Objection objection = spend(type.getNumElements()))
        return *objection;
      arguments.push_back(type.getNumElements() == 0
                              ? Tensor::allocate(type)
                              : copyStrided(input, type.getShape(),
                                            getStrides(type.getShape()),
                                            place * type.getNumElements()));
    }
    Outcome<Tensors> given = runRegion(op.getRegion(), arguments);
    if (!given)
      return given;
    for (auto [state, next] : llvm::zip(states, *given))
      if (std::exchange(state, next).getShape() != next.getShape())
        return Refusal("a state of {op} changes its shape", op);
    steps.emplace_back(ArrayRef(*given).drop_front(states.size()));
  }
  if (op.getReverse())
    std::reverse(steps.begin(), steps.end());
  return addStacks(op, states, steps);
}

Outcome<Tensors> RegionRunner::runControlFlow(Operation *op) {
  Outcome<Tensors> results =
      isa<LoopOp>(op) ? runLoop(cast<LoopOp>(op))
      : isa<ScanOp>(op)
          ? runScan(cast<ScanOp>(op))
          : runRegion(op->getRegion(!values.at(op->getOperand(0)).getInt(0)),
                      {});
  if (results)
    if (Objection objection = bind(op, op->getResults(), *results))
      return *objection;
  return results;
}

namespace {
template <typename OpT>
struct RegionModel
    : EvaluableOpInterface::ExternalModel<RegionModel<OpT>, OpT> {
  SmallVector<Value> getEvaluationInputs(Operation *op) const {
    SetVector<Value> inputs(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    return llvm::to_vector(inputs);
  }
  Outcome<Tensors> evaluate(Operation *op, Inputs inputs,
                            int64_t budget) const {
    RegionRunner runner(op, budget);
    for (auto [value, tensor] :
         llvm::zip_equal(getEvaluationInputs(op), inputs))
      runner.values[value] = tensor;
    return runner.runControlFlow(op);
  }
};
} // namespace

void reference::attachControlFlowModels(MLIRContext &context) {
  IfOp::attachInterface<RegionModel<IfOp>>(context);
  LoopOp::attachInterface<RegionModel<LoopOp>>(context);
  ScanOp::attachInterface<RegionModel<ScanOp>>(context);
}
