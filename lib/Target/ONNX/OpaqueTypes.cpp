//===- OpaqueTypes.cpp - Gives opaque operators their result types --------===//

#include "Target/ONNX/ShapeRules.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::onnxio {

using Element = ShapeRule::Element;

static Type getElementTypeOf(Value value) {
  auto type = value ? dyn_cast<TensorType>(value.getType()) : nullptr;
  return type ? type.getElementType() : nullptr;
}

static Type inferElementType(const Node &node, Element element,
                             Builder &builder) {
  if (element == Element::Bool || element == Element::Index)
    return builder.getIntegerType(element == Element::Bool ? 1 : 64);
  if (element != Element::Special)
    return getElementTypeOf(node.getInput(element == Element::Second));
  if (node.kind == "ConstantOfShape") {
    auto value = dyn_cast_or_null<ElementsAttr>(node.get("value"));
    return value               ? value.getElementType()
           : node.get("value") ? Type()
                               : builder.getF32Type();
  }
  if (int64_t code =
          node.getInt(node.kind == "Cast" ? "to" : "output_dtype", 0))
    return decodeElementType(code, builder.getContext());
  if (node.kind == "QuantizeLinear")
    return node.getInput(2) ? getElementTypeOf(node.getInput(2))
                            : builder.getIntegerType(8, /*isSigned=*/false);
  return getElementTypeOf(node.getInput(1));
}

/// Each result of an If has what both branches agree on.
static void inferIf(OpaqueOp op, Sizes &sizes) {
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
    MaybeShape shape = sizes.getShape(first), other = sizes.getShape(second);
    if (!shape || !other || shape->size() != other->size())
      continue;
    for (auto [size, otherSize] : llvm::zip_equal(*shape, *other))
      size = size == otherSize ? size : unknownSize;
    sizes.setShape(result, *shape, element);
  }
}

/// Tells the folds which dynamic sizes a reshape leaves in place.
static void noteKeptAxes(Query &query) {
  MaybeShape input = query.getShape(0);
  MaybeShape result = query.sizes.getShape(query.op->getResult(0));
  if (!input || !result)
    return;
  int64_t kept = std::mismatch(input->begin(), input->end(), result->begin(),
                               result->end())
                     .first -
                 input->begin();
  if (kept > 0)
    query.op->setAttr(key::keptAxes, Builder(query.op).getI64IntegerAttr(kept));
}

void inferOpaqueTypes(OpaqueOp op, Sizes &sizes) {
  Query query{op, Node::of(op), sizes, {}};
  const Node &node = query.node;
  if (node.is("If"))
    return inferIf(op, sizes);
  const ShapeRule *rule = findShapeRule(node);
  if (!rule || op->getNumResults() == 0)
    return;
  Builder builder(op);
  Type element = inferElementType(node, rule->element, builder);
  if (!element)
    return;
  MaybeShape shape = query.getShape(0);
  query.first = shape.value_or(Shape());
  if (shape || !rule->needsFirstShape)
    shape = rule->infer(query);

  for (OpResult result : op->getResults()) {
    if (result.getResultNumber() == 1 && node.isAnyOf({"TopK", "MaxPool"}))
      element = builder.getI64Type();
    else if (result.getResultNumber() == 1 && node.is("Dropout"))
      element = node.opset >= 10 ? builder.getI1Type() : element;
    else if (result.getResultNumber() > 0 && !node.is("Split"))
      break;
    if (shape)
      sizes.setShape(result, *shape, element);
    else
      result.setType(UnrankedTensorType::get(element));
  }
  if (node.isAnyOf({"Reshape", "Flatten", "Squeeze", "Unsqueeze"}))
    noteKeptAxes(query);
}

} // namespace mlir::nn::onnxio
