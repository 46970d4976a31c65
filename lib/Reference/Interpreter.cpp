//===- Interpreter.cpp - Evaluates whole functions ------------------------===//

#include "Reference/Reference.h"

#include "mlir/IR/Matchers.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

static EvaluableOpInterface asEvaluable(Operation *op) {
  auto evaluable = dyn_cast<EvaluableOpInterface>(op);
  // Some nn ops only hide their values from the folds.
  return evaluable && (isa<ShapeRuleOpInterface>(op) || evaluable.isEvaluable())
             ? evaluable
             : nullptr;
}

static SmallVector<Value> getInputs(Operation *op) {
  if (EvaluableOpInterface evaluable = asEvaluable(op))
    return evaluable.getEvaluationInputs();
  return op->getOperands();
}

static Outcome<Tensors> evaluateOp(Operation *op, ArrayRef<Tensor> inputs) {
  constexpr int64_t maxSteps = int64_t(1) << 40;
  if (EvaluableOpInterface evaluable = asEvaluable(op))
    return evaluable.evaluate(inputs, maxSteps);
  Attribute attribute;
  if (!matchPattern(op, m_Constant(&attribute)))
    return Refusal("{op} cannot be evaluated", op);
  Outcome<Tensor> stored = Tensor::fromAttribute(attribute);
  if (!stored)
    return Refusal("{op} cannot be read: " + stored.getRefusal().str(), op);
  return Tensors{*stored};
}

Outcome<Tensors> nn::evaluateFunction(func::FuncOp function,
                                      ArrayRef<Tensor> arguments) {
  if (!function.getBody().hasOneBlock())
    return Refusal("{op} does not have exactly one block", function);
  Block &body = function.front();
  if (arguments.size() != body.getNumArguments())
    return Refusal("{op} takes another number of arguments", function);

  DenseMap<Value, Tensor> values;
  for (auto [argument, tensor] :
       llvm::zip_equal(body.getArguments(), arguments))
    values[argument] = tensor;
  DenseMap<Value, Operation *> lastUser;
  for (Operation &op : body)
    for (Value input : getInputs(&op))
      lastUser[input] = &op;

  for (Operation &op : body) {
    SmallVector<Value> used = getInputs(&op);
    Tensors inputs;
    for (Value input : used)
      inputs.push_back(values.lookup(input));
    if (&op == body.getTerminator())
      return inputs;
    for (Value input : used)
      if (lastUser[input] == &op)
        values.erase(input);
    Outcome<Tensors> results = evaluateOp(&op, inputs);
    if (!results)
      return results;
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), *results))
      if (lastUser.contains(result))
        values[result] = tensor;
  }
  llvm_unreachable("a function ends in a terminator");
}
