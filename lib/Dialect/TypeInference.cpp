//===- TypeInference.cpp - MLIR's shape interfaces, from the shape rules --===//

#include "nn/Dialect/NNSizeOps.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::detail::areCompatible(TypeRange lhs, TypeRange rhs) {
  return llvm::equal(lhs, rhs, [](Type left, Type right) {
    return getElementTypeOrSelf(left) == getElementTypeOrSelf(right) &&
           succeeded(verifyCompatibleShape(left, right));
  });
}

/// A shape rule is a method of an op, and type inference comes before there is
/// one. So it runs on a temporary op, in a block of its own.
LogicalResult nn::detail::inferByRule(
    OperationName name, std::optional<Location> location, ValueRange operands,
    DictionaryAttr attributes, OpaqueProperties properties,
    function_ref<SmallVector<Type>(Operation *)> getElementTypes,
    SmallVectorImpl<Type> &types) {
  if (operands.empty())
    return emitOptionalError(location, "'", name, "' op needs an operand");
  MLIRContext *context = name.getContext();
  // A caller that gives no location wants no errors.
  std::optional<ScopedDiagnosticHandler> silence;
  if (!location)
    silence.emplace(context, [thread = llvm::get_threadid()](Diagnostic &) {
      return success(llvm::get_threadid() == thread);
    });

  Location loc = location.value_or(UnknownLoc::get(context));
  Block block;
  for (Type type : operands.getTypes())
    block.addArgument(type, loc);
  auto create = [&](TypeRange results) {
    block.push_back(Operation::create(loc, name, results, block.getArguments(),
                                      NamedAttrList(attributes), properties,
                                      /*successors=*/{}, /*numRegions=*/0));
    return &block.back();
  };
  SmallVector<Type> scalars;
  for (Type element : getElementTypes(create({})))
    scalars.push_back(RankedTensorType::get({}, element));
  Operation *op = create(scalars);
  if (failed(name.verifyInvariants(op)))
    return failure();
  FailureOr<Shapes> shapes = inferResultShapes(op);
  if (failed(shapes))
    return failure();
  for (auto [scalar, shape] : llvm::zip_equal(scalars, *shapes))
    types.push_back(cast<RankedTensorType>(scalar).clone(shape));
  return success();
}

/// Callers expect an attribute where the type of `result` has a static size,
/// and a value elsewhere.
static SmallVector<OpFoldResult> matchType(ImplicitLocOpBuilder &builder,
                                           Value result, ArrayRef<Size> sizes) {
  SmallVector<OpFoldResult> shape;
  for (auto [declared, size] :
       llvm::zip_equal(cast<ShapedType>(result.getType()).getShape(), sizes)) {
    if (ShapedType::isStatic(declared))
      shape.push_back(builder.getIndexAttr(declared));
    else
      shape.push_back(size.getValue(builder));
  }
  return shape;
}

LogicalResult nn::detail::reifyByRule(Operation *op, OpBuilder &builder,
                                      ReifiedRankedShapedTypeDims &shapes) {
  ImplicitLocOpBuilder at(op->getLoc(), builder);
  SmallVector<Sizes> operands;
  for (OpOperand &use : op->getOpOperands())
    operands.push_back(isSizeOperand(use) ? Sizes{readSize(at, use.get())}
                                          : getTensorSizes(at, use.get()));
  ResultSizes results = cast<ShapeRuleOpInterface>(op).computeSizes(operands);
  for (auto [result, sizes] : llvm::zip_equal(op->getResults(), results))
    shapes.push_back(matchType(at, result, sizes));
  return success();
}

// nn.identity has no shape rule, since either side may be unranked.

LogicalResult IdentityOp::inferReturnTypes(MLIRContext *,
                                           std::optional<Location>,
                                           Adaptor adaptor,
                                           SmallVectorImpl<Type> &types) {
  types.push_back(adaptor.getInput().getType());
  return success();
}

bool IdentityOp::isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {
  return nn::detail::areCompatible(lhs, rhs);
}

LogicalResult
IdentityOp::reifyResultShapes(OpBuilder &builder,
                              ReifiedRankedShapedTypeDims &shapes) {
  if (!getType().hasRank())
    return failure();
  ImplicitLocOpBuilder at(getLoc(), builder);
  Sizes sizes;
  for (int64_t axis : llvm::seq(getType().getRank()))
    sizes.push_back(getTensorSize(at, getInput(), axis));
  shapes.push_back(matchType(at, getResult(), sizes));
  return success();
}
