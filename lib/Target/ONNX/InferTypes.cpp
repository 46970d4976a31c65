//===- InferTypes.cpp - Gives opaque operators their result types ---------===//
//
// The types are those of the nn ops that the operator converts to, and each
// dynamic size keeps its symbol on the way through these.
//
//===----------------------------------------------------------------------===//

#include "Target/ONNX/InferTypes.h"

#include "Conversion/ONNXToNN/TrialConversion.h"

namespace mlir::nn::onnxio {

Type getElementTypeOf(Value value) {
  auto type = value ? dyn_cast<TensorType>(value.getType()) : nullptr;
  return type ? type.getElementType() : nullptr;
}

/// Each result of an If has what both branches agree on.
static void inferIf(OpaqueOp op, SymbolicSizes &sizes) {
  if (op->getNumRegions() != 2)
    return;
  for (auto [result, first, second] :
       llvm::zip(op->getResults(),
                 op->getRegion(0).front().getTerminator()->getOperands(),
                 op->getRegion(1).front().getTerminator()->getOperands())) {
    Type element = getElementTypeOf(first);
    if (!element || element != getElementTypeOf(second))
      continue;
    result.setType(UnrankedTensorType::get(element));
    std::optional<Shape> shape = sizes.getShape(first),
                         other = sizes.getShape(second);
    if (!shape || !other || shape->size() != other->size())
      continue;
    for (auto [size, otherSize] : llvm::zip_equal(*shape, *other))
      size = size == otherSize ? size : unknownSize;
    sizes.setShape(result, *shape, element);
  }
}

/// Returns whether the node could be converted, and its results have shapes.
static bool inferByConversion(OpaqueOp op, Node node, SymbolicSizes &sizes) {
  Block scratch;
  // For an input of unknown rank, any rank tells the results' element types.
  bool hasRanks = true;
  for (Value &input : node.inputs) {
    Type element = getElementTypeOf(input);
    if (!element || getRankedType(input))
      continue;
    hasRanks = false;
    input = scratch.addArgument(
        RankedTensorType::get(Shape(4, ShapedType::kDynamic), element),
        op.getLoc());
  }
  SmallVector<Value> outputs =
      convertForTypes(node, scratch, op.getLoc(), sizes.constants);
  if (hasRanks && !outputs.empty())
    for (Operation &made : scratch)
      sizes.propagateSymbols(&made);
  for (auto [result, output] : llvm::zip(op.getResults(), outputs)) {
    Type element = getElementTypeOf(output);
    if (hasRanks)
      sizes.setShape(result, *sizes.getShape(output), element);
    else
      result.setType(UnrankedTensorType::get(element));
  }
  for (Operation &made : scratch)
    sizes.forget(&made);
  return hasRanks && !outputs.empty();
}

/// Tells the folds which dynamic sizes a reshape leaves in place.
static void noteKeptAxes(OpaqueOp op, const Node &node, SymbolicSizes &sizes) {
  std::optional<Shape> input = sizes.getShape(node.getInput(0)),
                       result = sizes.getShape(op.getResult(0));
  if (!input || !result)
    return;
  int64_t kept = llvm::mismatch(*input, *result).first - input->begin();
  if (kept > 0)
    op->setAttr(key::keptAxes, Builder(op).getI64IntegerAttr(kept));
}

void inferOpaqueTypes(OpaqueOp op, SymbolicSizes &sizes) {
  Node node = Node::of(op);
  if (node.is("If"))
    return inferIf(op, sizes);
  if (node.opset < oldestOpset || node.hasNewerAttribute() ||
      node.numOutputs == 0)
    return;
  if (!inferByConversion(op, node, sizes))
    inferUnconvertedTypes(op, node, sizes);
  if (node.isAnyOf({"Reshape", "Flatten", "Squeeze", "Unsqueeze"}))
    noteKeptAxes(op, node, sizes);
}

} // namespace mlir::nn::onnxio
