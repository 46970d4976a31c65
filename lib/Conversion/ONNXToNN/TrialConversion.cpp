//===- TrialConversion.cpp - Converts an ONNX node on the side ------------===//

#include "Conversion/ONNXToNN/TrialConversion.h"

#include "Conversion/ONNXToNN/Expansion.h"
#include "nn/Interfaces/FoldInterfaces.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static OpBuilder buildIn(Block &block, Location loc) {
  OpBuilder builder(loc.getContext());
  builder.setInsertionPointToEnd(&block);
  return builder;
}

SmallVector<Value> onnxio::convertForTypes(const Node &node, Block &scratch,
                                           Location loc,
                                           ConstantEvaluator &constants) {
  Expansion expansion(buildIn(scratch, loc), loc, node, constants);
  expansion.isForTypes = true;
  return expansion.convert();
}

/// The nn ops have an answer where a runtime has an error, or another answer.
static Objection checkAgreed(Operation *op, ArrayRef<Tensor> inputs,
                             const Tensor &result) {
  if (isa<CastOp>(op) && inputs[0].getElementType().isInteger() !=
                             result.getElementType().isInteger())
    for (int64_t i : llvm::seq(result.isSplat() ? 1 : result.getNumElements()))
      if (result.getDouble(i) != inputs[0].getDouble(i) ||
          std::abs(result.getDouble(i)) >= 0x1p53)
        return Refusal("its integers are too large to compute with");
  return std::nullopt;
}

/// Adds the results of the ops in `block` to `values`.
static Objection evaluateBlock(Block &block, DenseMap<Value, Tensor> &values) {
  for (Operation &op : block) {
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      values[constant] = *Tensor::fromAttribute(constant.getValue());
      continue;
    }
    auto evaluable = dyn_cast<EvaluableOpInterface>(op);
    if (!evaluable)
      return Refusal("the nn dialect was registered without its evaluator");
    auto inputs = llvm::map_to_vector(
        op.getOperands(), [&](Value operand) { return values.at(operand); });
    Outcome<SmallVector<Tensor>> results =
        evaluable.evaluate(inputs, maxElements);
    // The refusal must not name an op of this block.
    if (!results)
      return Refusal(results.getRefusal().str());
    if (results->empty())
      continue;
    if (Objection objection = checkAgreed(&op, inputs, results->front()))
      return objection;
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), *results))
      values[result] = tensor;
  }
  return std::nullopt;
}

Outcome<SmallVector<Tensor>>
onnxio::evaluateByConversion(OpaqueOp op, ArrayRef<Tensor> operands) {
  Block scratch;
  ConstantEvaluator constants;
  Expansion expansion(buildIn(scratch, op.getLoc()), op.getLoc(), Node::of(op),
                      constants);
  const ExpansionRule *rule = findExpansionRule(expansion.node);
  // The context would keep a constant for good, so most inputs are arguments.
  DenseMap<Value, Tensor> values;
  for (auto [index, input] : llvm::enumerate(expansion.node.inputs)) {
    if (!input)
      continue;
    const Tensor &tensor = operands.consume_front();
    if (rule && index >= rule->firstParameter)
      input = expansion.constant(tensor).getValue();
    else
      values[input = scratch.addArgument(tensor.getType(), op.getLoc())] =
          tensor;
  }
  SmallVector<Value> outputs = expansion.convert();
  if (expansion.hasFailed())
    return Refusal(expansion.problem);
  if (!llvm::equal(ValueRange(outputs).getTypes(), op.getResultTypes()))
    return Refusal("its inputs do not fit its result's type");
  if (Objection objection = evaluateBlock(scratch, values))
    return *objection;
  return SmallVector<Tensor>(llvm::map_range(
      outputs, [&](Value output) { return values.at(output); }));
}
