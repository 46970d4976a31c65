//===- Evaluate.cpp - Runs one op of an imported model --------------------===//

#include "Driver/Fold/Evaluate.h"

#include "Conversion/ONNXToNN/Expansion.h"
#include "Reference/Shapes.h"
#include "nn/Dialect/NNControlOps.h"
#include "nn/Dialect/NNSizeOps.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace mlir::nn::onnxio {

using Fault = Evaluation::Fault;

static Evaluation failWith(Fault fault, const Refusal &refusal) {
  return {{}, fault, refusal.str([](Operation *) { return "it"; })};
}

static Evaluation evaluateNNOp(Operation *op, ArrayRef<Tensor> operands) {
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    Outcome<Tensor> value = Tensor::fromAttribute(constant.getValue());
    return value ? Evaluation{{*value}}
                 : failWith(Fault::Unsupported, value.getRefusal());
  }
  if (isControlFlow(op) || isa<AssertOp>(op)) {
    Outcome<Tensors> results =
        cast<EvaluableOpInterface>(op).evaluate(operands, maxElements);
    return results ? Evaluation{*results}
                   : failWith(Fault::Values, results.getRefusal());
  }
  Outcome<Shapes> shapes = reference::getResultShapesFor(op, operands);
  if (!shapes)
    return failWith(Fault::Sizes, shapes.getRefusal());
  for (const Shape &shape : *shapes)
    if (llvm::product_of(shape, 1.0) > double(maxCheckedElements))
      return failWith(Fault::TooLarge, Refusal("its result is too large"));
  // The op has an answer for these, but a runtime has an error.
  if (auto gather = dyn_cast<GatherOp>(op))
    for (int64_t index : operands[1].toInts())
      if (!resolveAxis(index, operands[0].getShape()[gather.getAxis()]))
        return failWith(Fault::Values,
                        Refusal("it has no element " + Twine(index)));
  Outcome<Tensors> results =
      cast<EvaluableOpInterface>(op).evaluate(operands, maxElements);
  return results ? Evaluation{*results}
                 : failWith(Fault::TooLarge, results.getRefusal());
}

static Evaluation evaluateConverted(OpaqueOp op, ArrayRef<Tensor> operands) {
  Node node = Node::of(op);
  const ExpansionRule *rule = findExpansionRule(node);
  if (!rule)
    return failWith(Fault::Unsupported, Refusal("its meaning is not known"));
  if (node.is("MaxPool") && node.numOutputs == 2 && op.getResult(1).use_empty())
    node.numOutputs = 1;

  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&scratch);
  ConstantEvaluator constants;
  Expansion expansion(builder, op.getLoc(), node, constants);
  // The context keeps a constant for good, so large data goes in as arguments.
  DenseMap<Value, Tensor> values;
  for (auto [index, input] : llvm::enumerate(expansion.node.inputs)) {
    if (!input)
      continue;
    const Tensor &tensor = operands.consume_front();
    if (index >= rule->firstParameter ||
        (index > 0 && (tensor.getNumElements() <= Tensor::maxInlineElements ||
                       input.getDefiningOp<ConstantOp>())))
      input = expansion.constant(tensor).getValue();
    else
      input = scratch.addArgument(tensor.getType(), op.getLoc());
    values[input] = tensor;
  }
  SmallVector<Value> outputs = expansion.convert();
  if (expansion.hasFailed())
    return failWith(Fault::Unsupported, Refusal(expansion.problem));

  auto lookUp = [&](ValueRange wanted) {
    return Tensors(
        llvm::map_range(wanted, [&](Value value) { return values.at(value); }));
  };
  for (Operation &made : scratch) {
    Evaluation step = evaluateNNOp(
        &made,
        isControlFlow(&made)
            ? lookUp(cast<EvaluableOpInterface>(made).getEvaluationInputs())
            : lookUp(made.getOperands()));
    if (step.fault != Fault::None)
      return step;
    for (auto [result, tensor] :
         llvm::zip_equal(made.getResults(), step.results))
      values[result] = tensor;
  }
  Tensors results = lookUp(outputs);
  results.resize(op.getNumResults());
  // The ops that follow were built for the types that the model declares.
  for (auto [result, tensor] : llvm::zip_equal(op.getResults(), results))
    if (auto type = dyn_cast<TensorType>(result.getType());
        type && tensor &&
        (type.getElementType() != tensor.getElementType() ||
         failed(verifyCompatibleShape(type, tensor.getType()))))
      return failWith(Fault::Sizes,
                      Refusal("its result has another type than declared"));
  return {results};
}

Evaluation evaluateModelOp(Operation *op, ArrayRef<Tensor> operands) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  return opaque ? evaluateConverted(opaque, operands)
                : evaluateNNOp(op, operands);
}

} // namespace mlir::nn::onnxio
