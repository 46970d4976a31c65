//===- ConstantEvaluator.cpp - The values of constant subgraphs -----------===//
//
// Exporters often compute weights in the graph:
//
//   %0 = nn.constant dense<...> : tensor<8x4xf16>
//   %1 = nn.cast %0
//   %2 = nn.transpose %1 ...      // evaluate(%2) gives a tensor<4x8xf32>
//
// The evaluator visits the ops behind a value in post-order, and caches each
// result or refusal. Unlike MLIR's folders, it creates no attribute and leaves
// the IR alone, so a fold that is then refused has changed nothing.
//
// Work is counted in steps, about one for each element. Each op has a limit,
// and all ops share a budget that grows with the bytes of the constants read. A
// small file thus cannot ask for much time or memory.
//
//===----------------------------------------------------------------------===//

#include "nn/Interfaces/ConstantEvaluator.h"

#include "mlir/IR/Matchers.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::nn;

/// What `op` needs in order to be evaluated, unless it cannot be.
static std::optional<SmallVector<Value>> getInputs(Operation *op) {
  auto evaluable = dyn_cast<EvaluableOpInterface>(op);
  if (evaluable && evaluable.isEvaluable())
    return evaluable.getEvaluationInputs();
  if (op->hasTrait<OpTrait::ConstantLike>())
    return SmallVector<Value>();
  return std::nullopt;
}

/// Calls `visit` on `root` after the ops that it needs, skipping those that are
/// `done`. Graphs are too deep for recursion. On a cycle, which only a graph
/// region can have, an op is visited before one of its inputs.
static void visitInputsFirst(Operation *root,
                             function_ref<bool(Operation *)> done,
                             function_ref<void(Operation *)> visit) {
  SmallVector<Operation *> stack{root};
  DenseSet<Operation *> entered;
  while (!stack.empty()) {
    Operation *op = stack.back();
    if (done(op)) {
      stack.pop_back();
    } else if (entered.insert(op).second) {
      auto inputs = getInputs(op).value_or(SmallVector<Value>());
      for (Value input : inputs)
        if (Operation *producer = input.getDefiningOp())
          stack.push_back(producer);
    } else {
      visit(op);
    }
  }
}

bool ConstantEvaluator::isConstant(Value value) {
  Operation *root = value.getDefiningOp();
  if (!root)
    return false;
  int64_t steps = 0;
  auto isVariable = [](Value input) {
    return !input.getDefiningOp() || !getInputs(input.getDefiningOp());
  };
  visitInputsFirst(
      root,
      [&](Operation *op) {
        if (constantOps.contains(op) || ++steps > searchLimit)
          return true;
        // An op with an input that is plainly not constant is decided at once,
        // without searching its other inputs.
        std::optional<SmallVector<Value>> inputs = getInputs(op);
        if (inputs && llvm::none_of(*inputs, isVariable))
          return false;
        constantOps[op] = false;
        return true;
      },
      [&](Operation *op) {
        std::optional<SmallVector<Value>> inputs = getInputs(op);
        bool constant = inputs && llvm::all_of(*inputs, [&](Value input) {
                          return constantOps.lookup(input.getDefiningOp());
                        });
        constantOps[op] = constant;
      });
  return constantOps.lookup(root);
}

/// The memory that `results` take beyond `inputs`, at four bytes to a step.
static int64_t getMemoryCost(ArrayRef<Tensor> results,
                             ArrayRef<Tensor> inputs) {
  int64_t bytes = 0;
  for (const Tensor &result : results)
    if (llvm::none_of(inputs, [&](const Tensor &input) {
          return input.getBytes().data() == result.getBytes().data();
        }))
      bytes += result.getBytes().size();
  return bytes / 4;
}

/// Evaluates `op` within `limit` steps, and subtracts its cost from `balance`.
/// The interface does not report the cost, but an op refuses a budget that is
/// too small before it does any work. So the cost is found by doubling the
/// budget until the answer changes.
static Outcome<SmallVector<Tensor>>
evaluateWithinBudget(EvaluableOpInterface op, ArrayRef<Tensor> inputs,
                     int64_t limit, int64_t &balance) {
  // Ops this small are not counted, so shape arithmetic and per-channel
  // constants always evaluate.
  constexpr int64_t freeSteps = 1 << 14;
  int64_t most = std::min(limit, std::max(balance, freeSteps));
  int64_t budget = std::min(most, freeSteps), steps = 0;
  Outcome<SmallVector<Tensor>> results = op.evaluate(inputs, budget);
  if (results)
    return results;
  std::string tooSmall = results.getRefusal().reason;
  auto isUnchanged = [&] {
    return !results && results.getRefusal().reason == tooSmall;
  };
  while (isUnchanged() && budget < most) {
    steps = budget;
    budget += std::min(budget, most - budget);
    results = op.evaluate(inputs, budget);
  }
  if (isUnchanged() && most < limit)
    return Refusal(tooSmall + ", within what other constants have left of the "
                              "limit on constant evaluation",
                   results.getRefusal().blocker);
  if (isUnchanged())
    return results;
  // A different refusal may come from a later stage that also needs more steps.
  if (!results && budget < most)
    results = op.evaluate(inputs, most);
  balance -= std::max(steps, results ? getMemoryCost(*results, inputs) : 0);
  return results;
}

Objection ConstantEvaluator::evaluateOp(Operation *op) {
  auto evaluable = dyn_cast<EvaluableOpInterface>(op);
  Origin origin;
  SmallVector<Tensor> inputs;
  SmallVector<Value> inputValues = *getInputs(op);
  for (Value input : inputValues) {
    auto found = known.find(input);
    if (found == known.end())
      return refused.at(input.getDefiningOp());
    inputs.push_back(found->second.tensor);
    // The largest input, not the sum: x + x stores nothing more than x.
    origin.storedBytes =
        std::max(origin.storedBytes, found->second.origin.storedBytes);
    origin.isResource |= found->second.origin.isResource;
  }

  SmallVector<Tensor> results;
  if (evaluable && evaluable.isEvaluable()) {
    int64_t budget = llvm::SaturatingMultiplyAdd<uint64_t>(
        origin.storedBytes, inputs.size(), std::min(allowance, INT64_MAX / 2));
    Outcome<SmallVector<Tensor>> computed =
        evaluateWithinBudget(evaluable, inputs, budget, balance);
    if (!computed)
      return computed.getRefusal();
    results = std::move(*computed);
  } else {
    Attribute attribute;
    matchPattern(op, m_Constant(&attribute));
    Outcome<Tensor> stored = Tensor::fromAttribute(attribute);
    if (!stored)
      return stored.getRefusal();
    results.push_back(*stored);
  }
  // An unregistered op cannot declare itself constant-like.
  if (inputs.empty() &&
      (op->hasTrait<OpTrait::ConstantLike>() || !op->isRegistered())) {
    // Each stored byte adds to the budget: enough to dequantize and transpose
    // int8 weights, and with a larger allowance, to add a low-rank update to
    // each layer.
    int64_t stepsPerByte = std::clamp<int64_t>(allowance >> 21, 8, 32);
    balance += stepsPerByte * int64_t(results[0].getBytes().size());
  }

  for (auto [result, tensor] : llvm::zip_equal(op->getResults(), results)) {
    if (inputs.empty())
      origin = {int64_t(tensor.getBytes().size()), tensor.isResource()};
    known[result] = {tensor, origin};
  }
  return std::nullopt;
}

Outcome<Tensor> ConstantEvaluator::evaluate(Value value) {
  if (!isConstant(value))
    return Refusal("it is not constant");
  visitInputsFirst(
      value.getDefiningOp(),
      [&](Operation *op) {
        return known.contains(op->getResult(0)) || refused.contains(op);
      },
      [&](Operation *op) {
        if (Objection objection = evaluateOp(op))
          refused.try_emplace(op, *objection);
      });
  if (auto found = known.find(value); found != known.end())
    return found->second.tensor;
  return refused.at(value.getDefiningOp());
}

/// If `value` depends only on constants, but through an op that cannot be
/// evaluated, that op. The search is short, since it only improves a message.
static Operation *findUnevaluable(Value value, ConstantEvaluator &constants) {
  constexpr int mostSteps = 16;
  Operation *found = nullptr;
  SmallVector<Value> worklist{value};
  for (int step = 0; step < mostSteps && !worklist.empty(); ++step) {
    Operation *op = worklist.pop_back_val().getDefiningOp();
    if (!op || op->getNumOperands() == 0)
      return nullptr;
    std::optional<SmallVector<Value>> inputs = getInputs(op);
    if (!inputs && op->getNumRegions() > 0)
      return nullptr;
    if (!inputs)
      found = op;
    for (Value input : inputs.value_or(SmallVector<Value>(op->getOperands())))
      if (!constants.isConstant(input))
        worklist.push_back(input);
  }
  return worklist.empty() ? found : nullptr;
}

Outcome<Tensor> ConstantEvaluator::evaluate(Value value, StringRef role,
                                            Operation *user) {
  if (!isConstant(value)) {
    if (Operation *source = findUnevaluable(value, *this))
      return Refusal("the " + role +
                         " comes from {op}, which cannot be evaluated",
                     source);
    return Refusal("the " + role + " of {op} is not constant", user);
  }
  Outcome<Tensor> tensor = evaluate(value);
  if (tensor)
    return tensor;
  return Refusal("the " + role +
                     " of {op} cannot be read: " + tensor.getRefusal().str(),
                 user);
}

void ConstantEvaluator::forget(Operation *op) {
  for (Value result : op->getResults())
    known.erase(result);
  constantOps.erase(op);
  refused.erase(op);
}
