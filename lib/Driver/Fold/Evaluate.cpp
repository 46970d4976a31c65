//===- Evaluate.cpp - Runs one op of an imported model --------------------===//

#include "Driver/Fold/Evaluate.h"

#include "Conversion/ONNXToNN/Converter.h"
#include "Reference/Shapes.h"
#include "mlir/Transforms/RegionUtils.h"
#include "nn/Conversion/ONNXToNN.h"
#include "nn/Dialect/NNBitOps.h"
#include "nn/Dialect/NNControlOps.h"
#include "nn/Dialect/NNSizeOps.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace mlir::nn::onnxio {

using Fault = Evaluation::Fault;

static Evaluation failWith(Fault fault, const Refusal &refusal) {
  return {{}, fault, refusal.str([](Operation *) { return "it"; })};
}

static Evaluation evaluateNNOp(Operation *op, ArrayRef<Tensor> operands,
                               int64_t loopBudget = maxElements) {
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    Outcome<Tensor> value = Tensor::fromAttribute(constant.getValue());
    return value ? Evaluation{{*value}}
                 : failWith(Fault::Unsupported, value.getRefusal());
  }
  // Both models get the same random numbers.
  if (auto draw = dyn_cast<NextDrawOp>(op))
    return {{Tensor::fromInts(draw.getType(), 0)}};
  if (isControlFlow(op) || isa<AssertOp>(op)) {
    Outcome<Tensors> results =
        cast<EvaluableOpInterface>(op).evaluate(operands, loopBudget);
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

using TensorMap = DenseMap<Value, Tensor>;

static Tensors lookUpTensors(const TensorMap &values, ValueRange wanted) {
  return Tensors(llvm::map_range(
      wanted, [&](Value value) { return values.lookup(value); }));
}

/// Adds the results of the converted ops in `block` to `values`.
static Evaluation evaluateScratch(Block &block, TensorMap &values,
                                  int64_t loopBudget) {
  for (Operation &op : block) {
    // What stays opaque only lists the members of a container.
    if (isa<OpaqueOp, YieldOp>(op))
      continue;
    SmallVector<Value> inputs =
        isControlFlow(&op)
            ? cast<EvaluableOpInterface>(op).getEvaluationInputs()
            : SmallVector<Value>(op.getOperands());
    Tensors operands = lookUpTensors(values, inputs);
    if (!llvm::all_of(operands, [](const Tensor &x) { return bool(x); }))
      return failWith(Fault::Unsupported, Refusal("an input is no tensor"));
    Evaluation step = evaluateNNOp(&op, operands, loopBudget);
    if (step.fault != Fault::None)
      return step;
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), step.results))
      values[result] = tensor;
  }
  return {};
}

/// An empty function to convert `op` in. A loop could not tell what it reads
/// from a block that has no owner.
static OwningOpRef<func::FuncOp> makeScratch(OpaqueOp op) {
  Builder builder(op);
  auto scratch = func::FuncOp::create(op.getLoc(), "scratch",
                                      builder.getFunctionType({}, {}));
  scratch->setAttr(key::opset, builder.getI64IntegerAttr(getOpset(op)));
  scratch.addEntryBlock();
  return scratch;
}

static Evaluation evaluateConverted(OpaqueOp op, ArrayRef<Tensor> operands) {
  Node node = Node::of(op);
  const ExpansionRule *rule = findExpansionRule(node);
  if (!rule)
    return failWith(Fault::Unsupported, Refusal("its meaning is not known"));
  if (node.is("MaxPool") && node.numOutputs == 2 && op.getResult(1).use_empty())
    node.numOutputs = 1;

  OwningOpRef<func::FuncOp> owner = makeScratch(op);
  Block &scratch = owner->front();
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&scratch);
  ConstantEvaluator constants;
  Expansion expansion(builder, op.getLoc(), node, constants);
  // The context keeps a constant for good, so large data goes in as arguments.
  TensorMap values;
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

  if (Evaluation run = evaluateScratch(scratch, values, maxElements);
      run.fault != Fault::None)
    return run;
  Tensors results = lookUpTensors(values, outputs);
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

SmallVector<Datum> evaluateStructure(OpaqueOp op,
                                     function_ref<Datum(Value)> lookUp) {
  if (!findStructureRule(Node::of(op)))
    return {};
  OpBuilder builder(op.getContext());
  Location loc = op.getLoc();
  OwningOpRef<func::FuncOp> scratch = makeScratch(op);
  Block *body = &scratch->front();
  builder.setInsertionPointToEnd(body);
  TensorMap values;
  auto bringIn = [&](const Tensor &tensor) -> Value {
    if (tensor.getNumElements() <= Tensor::maxInlineElements)
      return TermBuilder(builder, loc).constant(tensor).getValue();
    Value argument = body->addArgument(tensor.getType(), loc);
    values[argument] = tensor;
    return argument;
  };
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  IRMapping mapping;
  for (Value input : inputs) {
    Datum datum = lookUp(input);
    if (!datum)
      return {};
    Node maker{datum.maker, "", getOpset(op),
               llvm::map_to_vector(datum.members, bringIn)};
    maker.settings = datum.settings;
    mapping.map(input, datum.tensor ? bringIn(datum.tensor)
                                    : createOpaque(builder, loc, maker,
                                                   builder.getNoneType())
                                          .getResult(0));
  }
  auto end =
      YieldOp::create(builder, loc, builder.clone(*op, mapping)->getResults());
  // Made-up values might never end a loop.
  constexpr int64_t loopBudget = int64_t(1) << 28;
  if (failed(convertOnnxToNN(*scratch)) ||
      evaluateScratch(*body, values, loopBudget).fault != Fault::None)
    return {};

  SmallVector<Datum> results;
  for (Value output : end.getOperands()) {
    Datum &datum = results.emplace_back(Datum{values.lookup(output)});
    if (!isContainer(output))
      continue;
    auto maker = output.getDefiningOp<OpaqueOp>();
    if (!llvm::all_of(maker.getInputs(), getRankedType))
      return {};
    datum.maker = maker.getKind();
    datum.members = lookUpTensors(values, maker.getInputs());
    datum.settings = maker.getSettingsAttr();
  }
  return results;
}

} // namespace mlir::nn::onnxio
