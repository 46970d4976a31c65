//===- ShapeInference.cpp - Recomputes result types in a function ---------===//

#include "Transforms/Utils/ShapeInference.h"

#include "nn/Dialect/NNControlOps.h"

using namespace mlir;
using namespace mlir::nn;

void nn::setValueShape(Value value, Shape shape, DeclaredSizes declared) {
  auto type = cast<TensorType>(value.getType());
  if (declared == DeclaredSizes::Keep && type.hasRank())
    for (auto [size, old] : llvm::zip(shape, type.getShape()))
      size = ShapedType::isDynamic(size) ? old : size;
  value.setType(type.clone(shape));
}

LogicalResult nn::castForOtherDialects(Value value, Type old,
                                       bool keepSignature) {
  if (value.getType() == old)
    return success();
  for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
    Operation *user = use.getOwner();
    if (isa_and_present<NNDialect>(user->getDialect()) ||
        (isa<func::ReturnOp>(user) && !keepSignature))
      continue;
    if (failed(verifyCompatibleShape(value.getType(), old)))
      return user->emitOpError("takes ")
             << old << ", and cannot be changed to " << value.getType();
    OpBuilder builder(user);
    use.set(IdentityOp::create(builder, user->getLoc(), old, value));
  }
  return success();
}

static Shapes getShapesOf(TypeRange types) {
  return llvm::map_to_vector<1>(types, [](Type type) {
    return Shape(cast<ShapedType>(type).getShape());
  });
}

static LogicalResult inferOp(Operation *op, DeclaredSizes declared,
                             bool keepSignature) {
  FailureOr<Shapes> shapes = Shapes();
  ValueRange values = op->getResults();
  if (auto scan = dyn_cast<ScanOp>(op)) {
    values = scan.getRegion().getArguments();
    shapes = getShapesOf(
        getScanArgumentTypes(scan.getInputs(), scan.getNumStates()));
  } else if (isa<GiveOp>(op) &&
             op->getParentRegion() == &op->getParentOp()->getRegions().back()) {
    // The results of a branch or a loop follow from the ends of its regions.
    op = op->getParentOp();
    FailureOr<SmallVector<Type>> types = inferControlFlowTypes(op);
    if (failed(types))
      return failure();
    values = op->getResults();
    shapes = getShapesOf(*types);
  } else if (isa<ShapeRuleOpInterface>(op)) {
    shapes = inferResultShapes(op);
  } else if (auto identity = dyn_cast<IdentityOp>(op)) {
    if (identity.getInput().getType().hasRank())
      shapes->emplace_back(identity.getInput().getType().getShape());
  }
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip(values, *shapes)) {
    Type old = result.getType();
    if (declared == DeclaredSizes::Keep &&
        failed(verifyCompatibleShape(old, cast<TensorType>(old).clone(shape))))
      return op->emitOpError("result is declared as ")
             << old << ", but is " << cast<TensorType>(old).clone(shape);
    setValueShape(result, shape, declared);
    if (failed(castForOtherDialects(result, old, keepSignature)))
      return failure();
  }
  return success();
}

LogicalResult nn::inferFunctionShapes(func::FuncOp function,
                                      ArrayRef<Operation *> ops,
                                      DeclaredSizes declared,
                                      bool keepSignature) {
  for (Operation *op : ops)
    if (failed(inferOp(op, declared, keepSignature)))
      return failure();
  TypeRange results = function.getResultTypes();
  if (auto end = dyn_cast<func::ReturnOp>(function.front().getTerminator()))
    results = end.getOperandTypes();
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(), results));
  return success();
}

SmallVector<Operation *> nn::collectOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  return ops;
}

bool nn::hasFixedSignature(func::FuncOp function, const SymbolUserMap &users) {
  return !users.useEmpty(function) || !function.getBody().hasOneBlock();
}
