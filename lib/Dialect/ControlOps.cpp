//===- ControlOps.cpp - Shape rules of branches and loops -----------------===//

#include "nn/Dialect/NNControlOps.h"

#include "Dialect/ShapeRules.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;

#define GET_OP_CLASSES
#include "nn/Dialect/NNControlOps.cpp.inc"

RankedTensorType nn::joinTensorTypes(Type lhs, Type rhs) {
  auto left = dyn_cast<RankedTensorType>(lhs),
       right = dyn_cast<RankedTensorType>(rhs);
  if (!left || !right || left.getRank() != right.getRank() ||
      left.getElementType() != right.getElementType())
    return nullptr;
  Shape shape(left.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, right.getShape()))
    size = size == other ? size : ShapedType::kDynamic;
  return left.clone(shape);
}

SmallVector<Type> nn::getScanArgumentTypes(ValueRange inputs,
                                           int64_t numStates) {
  SmallVector<Type> types(inputs.getTypes());
  for (Type &type : llvm::drop_begin(types, numStates))
    type = RankedTensorType::Builder(cast<RankedTensorType>(type)).dropDim(0);
  return types;
}

bool LoopOp::isCounted() {
  return matchPattern(getCondition(), m_One()) &&
         matchPattern(getGivenValues(getRegion()).front(), m_One());
}

/// Checks that values of the types `actual` can stand for `expected`.
static LogicalResult checkTypesFit(Operation *op, StringRef what,
                                   TypeRange actual, TypeRange expected) {
  if (llvm::all_of(actual, llvm::IsaPred<RankedTensorType>) &&
      nn::detail::areCompatible(actual, expected))
    return success();
  return op->emitOpError() << what << " (" << actual << "), which cannot be ("
                           << expected << ")";
}

/// The types of the `states` after the loop `op`, and of its stacked slices.
/// `given` are the next states and the slices.
static FailureOr<SmallVector<Type>> inferLoopTypes(Operation *op,
                                                   TypeRange states,
                                                   ValueRange given,
                                                   int64_t length) {
  if (failed(checkTypesFit(op, "gives the states",
                           given.take_front(states.size()).getTypes(), states)))
    return failure();
  SmallVector<Type> types(states);
  for (Type slice : given.drop_front(states.size()).getTypes()) {
    auto type = cast<RankedTensorType>(slice);
    Shape shape{length};
    llvm::append_range(shape, type.getShape());
    double elements = 1;
    for (int64_t size : shape)
      elements *= double(std::max<int64_t>(size, 1));
    if (type.getRank() >= maxRank || elements > double(maxElements))
      return op->emitOpError("has a result of shape ")
             << formatShape(shape) << ", which is past the limits";
    types.push_back(type.clone(shape));
  }
  return types;
}

static FailureOr<SmallVector<Type>> inferRegionTypes(IfOp op) {
  OperandRange first = getGivenValues(op.getThenRegion()),
               second = getGivenValues(op.getElseRegion());
  SmallVector<Type> types;
  for (auto [lhs, rhs] : llvm::zip(first.getTypes(), second.getTypes()))
    types.push_back(joinTensorTypes(lhs, rhs));
  if (first.size() != second.size() || llvm::is_contained(types, Type()))
    return op.emitOpError("has branches that give (")
           << first.getTypes() << ") and (" << second.getTypes() << ")";
  return types;
}

static FailureOr<SmallVector<Type>> inferRegionTypes(LoopOp op) {
  SmallVector<Type> arguments{op.getCount().getType()};
  llvm::append_range(arguments, op.getStates().getTypes());
  TypeRange declared = ValueRange(op.getRegion().getArguments()).getTypes();
  ValueRange given = getGivenValues(op.getRegion());
  if (failed(
          checkTypesFit(op, "has a region that takes", declared, arguments)) ||
      failed(checkTypesFit(op, "gives the condition",
                           given.take_front().getTypes(),
                           op.getCondition().getType())))
    return failure();
  APInt count;
  bool isKnown =
      op.isCounted() && matchPattern(op.getCount(), m_ConstantInt(&count));
  return inferLoopTypes(op, declared.drop_front(), given.drop_front(),
                        isKnown ? std::max<int64_t>(count.getSExtValue(), 0)
                                : ShapedType::kDynamic);
}

static FailureOr<SmallVector<Type>> inferRegionTypes(ScanOp op) {
  if (uint64_t(op.getNumStates()) >= op.getNumOperands())
    return op.emitOpError("needs an operand to scan, after its states");
  int64_t length = ShapedType::kDynamic;
  for (Type type : op.getScanned().getTypes()) {
    ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
    if (shape.empty() || !mayBeEqual(shape[0], length))
      return op.emitOpError("scans operands that have no first axes of one "
                            "length");
    length = std::max(length, shape[0]); // Dynamic is negative.
  }
  if (failed(checkTypesFit(
          op, "has a region that takes",
          ValueRange(op.getRegion().getArguments()).getTypes(),
          getScanArgumentTypes(op.getInputs(), op.getNumStates()))))
    return failure();
  return inferLoopTypes(op, op.getStates().getTypes(),
                        getGivenValues(op.getRegion()), length);
}

FailureOr<SmallVector<Type>> nn::inferControlFlowTypes(Operation *op) {
  for (Region &region : op->getRegions())
    if (region.front().empty() || !isa<GiveOp>(region.front().back()))
      return op->emitOpError("has a region that does not end in nn.give");
  if (auto branch = dyn_cast<IfOp>(op))
    return inferRegionTypes(branch);
  if (auto loop = dyn_cast<LoopOp>(op))
    return inferRegionTypes(loop);
  return inferRegionTypes(cast<ScanOp>(op));
}

static LogicalResult verifyControlFlow(Operation *op) {
  FailureOr<SmallVector<Type>> types = inferControlFlowTypes(op);
  if (failed(types))
    return failure();
  return checkTypesFit(op, "has the results", op->getResultTypes(), *types);
}

LogicalResult IfOp::verifyRegions() {
  if (failed(verifyControlFlow(*this)))
    return failure();
  for (Region *branch : getRegions())
    if (failed(checkTypesFit(*this, "has the results", getResultTypes(),
                             getGivenValues(*branch).getTypes())))
      return failure();
  return success();
}

LogicalResult LoopOp::verifyRegions() { return verifyControlFlow(*this); }

LogicalResult ScanOp::verifyRegions() { return verifyControlFlow(*this); }

void nn::detail::registerControlOps(Dialect &dialect) {
  RegisteredOperationName::insert<IfOp>(dialect);
  RegisteredOperationName::insert<LoopOp>(dialect);
  RegisteredOperationName::insert<ScanOp>(dialect);
  RegisteredOperationName::insert<GiveOp>(dialect);
}
