//===- Arguments.cpp - Makes constants of a model's inputs ----------------===//

#include "Conversion/ONNXToNN/Arguments.h"

#include "Conversion/ONNXToNN/Expansion.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

/// Calls `visit` on each operand that its operator's rule needs to be constant.
static void forEachParameter(Operation *root,
                             function_ref<void(OpOperand &)> visit) {
  root->walk([&](OpaqueOp op) {
    Node node = Node::of(op);
    const ExpansionRule *rule = findExpansionRule(node);
    unsigned operand = 0;
    for (auto [index, input] : llvm::enumerate(node.inputs)) {
      // A constant condition lets branches differ in rank.
      if (input && (node.is("If") || (rule && index >= rule->firstParameter)))
        visit(op->getOpOperand(operand));
      operand += bool(input);
    }
  });
}

void onnxio::freezeDefaults(func::FuncOp function,
                            function_ref<bool(Value)> isChosen) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  llvm::BitVector frozen(function.getNumArguments());
  for (BlockArgument argument : function.getArguments()) {
    auto given = function.getArgAttrOfType<DictionaryAttr>(
        argument.getArgNumber(), key::defaultValue);
    auto data =
        given ? given.getAs<DenseResourceElementsAttr>(entry::data) : nullptr;
    RankedTensorType type = getRankedType(argument);
    if (!data || !type || !Tensor::getByteSize(type) ||
        (isChosen && !isChosen(argument)))
      continue;
    auto value = DenseResourceElementsAttr::get(type, data.getRawHandle());
    if (!Tensor::fromAttribute(value))
      continue;
    argument.replaceAllUsesWith(
        ConstantOp::create(builder, argument.getLoc(), value));
    frozen.set(argument.getArgNumber());
  }
  (void)function.eraseArguments(frozen);
}

SetVector<Value> onnxio::findShapeSources(Operation *root) {
  SetVector<Value> needed;
  forEachParameter(root, [&](OpOperand &use) { needed.insert(use.get()); });
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    auto opaque = dyn_cast_or_null<OpaqueOp>(op);
    if (op && !(opaque && Node::of(opaque).isAnyOf({"Shape", "Size"})))
      op->walk([&](Operation *inner) {
        needed.insert(inner->operand_begin(), inner->operand_end());
      });
  }
  return needed;
}

void onnxio::bindShapeArguments(func::FuncOp function,
                                ArrayRef<Tensor> values) {
  forEachParameter(function, [&](OpOperand &use) {
    Value source = use.get();
    while (auto identity = source.getDefiningOp<IdentityOp>())
      source = identity.getInput();
    auto argument = dyn_cast<BlockArgument>(source);
    if (!argument || argument.getOwner() != &function.front() ||
        argument.getArgNumber() >= values.size())
      return;
    TermBuilder terms(OpBuilder(use.getOwner()), argument.getLoc());
    use.set(terms.constant(values[argument.getArgNumber()]).getValue());
  });
}
