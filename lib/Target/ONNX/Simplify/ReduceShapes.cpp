//===- ReduceShapes.cpp - Reduces shape arithmetic with symbolic sizes ----===//
//
// Exporters write `y.view(x.size(0), x.size(1), 12, 32)` as Shape, Gather,
// Unsqueeze, Concat and Reshape. If y has the first two sizes of x, that is
//
//   nn.reshape %y shape = [0, 0, 12, 32]
//
// Where a list of sizes is still needed, it is computed once.
//
//===----------------------------------------------------------------------===//

#include "Target/ONNX/Simplify/NodeReducer.h"

namespace mlir::nn::onnxio {

bool NodeReducer::haveEqualShapes(Value lhs, Value rhs) {
  std::optional<Shape> shape = sizes.getShape(lhs);
  return shape && shape == sizes.getShape(rhs);
}

bool NodeReducer::reuseSizes(Operation *op) {
  Value result = op->getResult(0);
  std::optional<Shape> elements =
      op->getNumResults() == 1 ? sizes.getElements(result) : std::nullopt;
  if (!elements || elements->empty() ||
      llvm::is_contained(*elements, unknownSize))
    return false;
  if (llvm::all_of(*elements, isNumber)) {
    simplifier.rewriter.setInsertionPoint(op);
    return replace(op, simplifier.createConstant(
                           op->getLoc(),
                           Tensor::fromInts(getRankedType(result), *elements),
                           /*asResource=*/false));
  }
  auto [first, isNew] = sizeLists.try_emplace(
      {result.getType().getAsOpaquePointer(), *elements}, result);
  if (!isNew)
    return replace(op, first->second);
  addedLists.push_back(first);
  return false;
}

/// `target` without symbols, if a 0 or a -1 can stand for each.
static std::optional<Shape>
findConstantTarget(const std::optional<Shape> &input, Shape target) {
  Shape resolved = traceReshape(input, target);
  for (auto [axis, size] : llvm::enumerate(target)) {
    int64_t found = resolved[axis];
    if (found > 0)
      size = found;
    else if (input && axis < input->size() && found == (*input)[axis])
      size = 0;
  }
  auto *open = llvm::find_if_not(target, isNumber);
  if (open == target.end())
    return target;
  // Beside a copied size, which may be 0, a -1 might have no value.
  if (llvm::count_if(target, [](int64_t size) { return size <= 0; }) > 1)
    return std::nullopt;
  *open = -1;
  return target;
}

bool NodeReducer::fixReshapeTarget(Operation *op) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  Node node = opaque ? Node::of(opaque) : Node();
  if (!node.is("Reshape") || node.hasNewerAttribute() ||
      op->getNumOperands() != 2 || getStoredTensor(op->getOperand(1)))
    return false;
  std::optional<Shape> target = sizes.getElements(op->getOperand(1));
  if (!target ||
      (node.getInt("allowzero", 0) && llvm::is_contained(*target, 0)))
    return false;
  target = findConstantTarget(sizes.getShape(op->getOperand(0)), *target);
  if (!target)
    return false;
  PatternRewriter &rewriter = simplifier.rewriter;
  rewriter.setInsertionPoint(op);
  Value constant = ConstantOp::create(rewriter, op->getLoc(),
                                      rewriter.getI64TensorAttr(*target));
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(1, constant);
    opaque.removeSettingsAttr();
  });
  return true;
}

/// A reshape that gives a reduction its axes back.
bool NodeReducer::keepReducedAxes(Operation *op) {
  auto isUnsqueeze = [&] {
    auto opaque = dyn_cast<OpaqueOp>(op);
    return opaque && Node::of(opaque).is("Unsqueeze") &&
           op->getNumOperands() > 0;
  };
  if ((!isa<ReshapeOp>(op) && !isUnsqueeze()) || !op->getOperand(0).hasOneUse())
    return false;
  Operation *reduction = op->getOperand(0).getDefiningOp();
  auto mean = dyn_cast_or_null<MeanOp>(reduction);
  auto opaque = dyn_cast_or_null<OpaqueOp>(reduction);
  Node node = opaque ? Node::of(opaque) : Node();
  std::optional<Ints> axes;
  if (mean && !mean.getKeepDims())
    axes = Ints(mean.getAxes());
  else if (node.isStandard() && node.kind.starts_with("Reduce") &&
           node.numOutputs == 1 && node.getInput(0) &&
           !node.getInt("keepdims", 1))
    axes = node.getList("axes", 1, constants);
  std::optional<Shape> shape =
      axes ? sizes.getShape(reduction->getOperand(0)) : std::nullopt;
  axes = shape ? resolveAxes(*axes, shape->size()) : std::nullopt;
  if (!axes || axes->empty())
    return false;
  for (int64_t axis : *axes)
    (*shape)[axis] = 1;
  if (shape != sizes.getShape(op->getResult(0)))
    return false;

  PatternRewriter &rewriter = simplifier.rewriter;
  rewriter.setInsertionPoint(op);
  Operation *kept = rewriter.clone(*reduction);
  rules.notifyResultChanged(kept);
  kept->getResult(0).setType(op->getResult(0).getType());
  if (mean) {
    cast<MeanOp>(kept).setKeepDims(true);
  } else {
    NamedAttrList settings(node.settings);
    settings.set("keepdims", rewriter.getI64IntegerAttr(1));
    cast<OpaqueOp>(kept).setSettingsAttr(
        settings.getDictionary(op->getContext()));
  }
  return replace(op, kept->getResults());
}

} // namespace mlir::nn::onnxio
