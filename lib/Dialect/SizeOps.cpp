//===- SizeOps.cpp - Shape rules of the ops with run-time sizes -----------===//

#include "nn/Dialect/NNSizeOps.h"

#include "Dialect/ShapeRules.h"
#include "Interfaces/Answers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

#include "nn/Dialect/NNSizeInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "nn/Dialect/NNSizeOps.cpp.inc"

namespace {
/// A fold may change the elements of a tensor whose size is asked for.
struct SizeCrossing
    : CrossableOpInterface::ExternalModel<SizeCrossing, SizeOp> {
  Outcome<Crossing> describeCrossing(Operation *op, ConstantEvaluator &) const {
    return refuseUnknown(op);
  }
  bool readsOnlyShapeOf(Operation *, unsigned) const { return true; }
};
} // namespace

template <typename... OpTs>
static void insertSizeOps(Dialect &dialect) {
  (RegisteredOperationName::insert<OpTs>(dialect), ...);
}

void nn::detail::registerSizeOps(Dialect &dialect) {
  insertSizeOps<
#define GET_OP_LIST
#include "nn/Dialect/NNSizeOps.cpp.inc"
      >(dialect);
  SizeOp::attachInterface<SizeCrossing>(*dialect.getContext());
  // The lowering's patterns make `cf.assert`, also in a host's own pass.
  dialect.getContext()->loadDialect<cf::ControlFlowDialect>();
}

//===----------------------------------------------------------------------===//
// Size operands
//===----------------------------------------------------------------------===//

bool nn::isSizeOperand(OpOperand &use) {
  auto op = dyn_cast<SizeOperandsOpInterface>(use.getOwner());
  return op && use.getOperandNumber() >= op.getFirstSizeOperand();
}

/// The null tensor unless `value` is a constant.
static Tensor matchScalar(Value value) {
  Attribute attribute;
  if (!matchPattern(value, m_Constant(&attribute)))
    return {};
  Outcome<Tensor> data = Tensor::fromAttribute(attribute);
  return data ? *data : Tensor();
}

static int64_t matchSize(Value value) {
  Tensor data = matchScalar(value);
  return data ? std::max(data.getInt(0), -INT64_MAX) : ShapedType::kDynamic;
}

Size nn::getSizeOperand(Operation *op, ArrayRef<Sizes> operands,
                        unsigned index) {
  return operands[index].empty() ? matchSize(op->getOperand(index))
                                 : operands[index][0];
}

int64_t nn::getSizeOperand(Operation *op, ArrayRef<Shape> operands,
                           unsigned index) {
  return operands[index].empty() ? matchSize(op->getOperand(index))
                                 : operands[index][0];
}

Value nn::readScalar(ImplicitLocOpBuilder &builder, Value tensor) {
  if (auto packed = tensor.getDefiningOp<tensor::FromElementsOp>())
    return packed.getElements()[0];
  Tensor data = matchScalar(tensor);
  if (data && !data.getElementType().isUnsignedInteger())
    return arith::ConstantOp::create(
        builder,
        cast<TypedAttr>(data.toDenseAttribute().getSplatValue<Attribute>()));
  return tensor::ExtractOp::create(builder, tensor, ValueRange());
}

Size nn::readSize(ImplicitLocOpBuilder &builder, Value tensor) {
  if (int64_t size = matchSize(tensor); ShapedType::isStatic(size))
    return size;
  Value scalar = readScalar(builder, tensor);
  auto cast = scalar.getDefiningOp<arith::IndexCastOp>();
  return {builder, cast ? cast.getIn()
                        : Value(arith::IndexCastOp::create(
                              builder, builder.getIndexType(), scalar))};
}

/// The size operands from `first` on.
template <typename List>
static List getSizeList(Operation *op, ArrayRef<List> operands,
                        unsigned first) {
  List sizes;
  for (unsigned index : llvm::seq(first, op->getNumOperands()))
    sizes.push_back(getSizeOperand(op, operands, index));
  return sizes;
}

static LogicalResult checkSizeList(Operation *op, ArrayRef<int64_t> sizes) {
  for (int64_t size : sizes)
    if (ShapedType::isStatic(size) && (size < 0 || size > maxElements))
      return op->emitOpError("cannot have the size ") << size;
  return success();
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

FailureOr<Shapes> SizeOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  return Shapes(1);
}

ResultSizes SizeOp::computeSizes(ArrayRef<Sizes>) { return ResultSizes(1); }

OpFoldResult SizeOp::fold(FoldAdaptor) {
  int64_t size = getInput().getType().getDimSize(getAxis());
  if (ShapedType::isDynamic(size))
    return {};
  return DenseElementsAttr::get(getType(), size);
}

FailureOr<Shapes> ExtractOp::inferShapes(ArrayRef<Shape> operands) {
  if (getIndex() < 0 || getIndex() >= multiplySizes(operands[0]))
    return emitOpError("finds no element ")
           << getIndex() << " in " << formatShape(operands[0]);
  return Shapes(1);
}

ResultSizes ExtractOp::computeSizes(ArrayRef<Sizes>) { return ResultSizes(1); }

FailureOr<Shapes> FromElementsOp::inferShapes(ArrayRef<Shape> operands) {
  if (llvm::product_of(getType().getShape(), 1.0) != double(operands.size()))
    return emitOpError("cannot fill ")
           << formatShape(getType().getShape()) << " with " << operands.size()
           << " elements";
  return Shapes{Shape(getType().getShape())};
}

ResultSizes FromElementsOp::computeSizes(ArrayRef<Sizes>) {
  return {Sizes(getType().getShape())};
}

//===----------------------------------------------------------------------===//
// Tensors of computed sizes
//===----------------------------------------------------------------------===//

FailureOr<Shapes> IotaOp::inferShapes(ArrayRef<Shape> operands) {
  Shape shape = getSizeList(*this, operands, 0);
  if (failed(checkSizeList(*this, shape)))
    return failure();
  return Shapes{shape};
}

ResultSizes IotaOp::computeSizes(ArrayRef<Sizes> operands) {
  return {getSizeList(*this, operands, 0)};
}

FailureOr<Shapes> DynamicReshapeOp::inferShapes(ArrayRef<Shape> operands) {
  Shape shape = getSizeList(*this, operands, 1);
  if (failed(checkSizeList(*this, shape)))
    return failure();
  if (ShapedType::isStaticShape(shape) &&
      ShapedType::isStaticShape(operands[0]) &&
      llvm::product_of(shape, 1.0) != llvm::product_of(operands[0], 1.0))
    return emitOpError("cannot reshape ")
           << formatShape(operands[0]) << " to " << formatShape(shape);
  return Shapes{shape};
}

ResultSizes DynamicReshapeOp::computeSizes(ArrayRef<Sizes> operands) {
  return {getSizeList(*this, operands, 1)};
}

FailureOr<Shapes> DynamicBroadcastOp::inferShapes(ArrayRef<Shape> operands) {
  Shape shape = getSizeList(*this, operands, 1);
  if (failed(checkSizeList(*this, shape)))
    return failure();
  return inferBroadcastShape(*this, {operands[0], shape});
}

ResultSizes DynamicBroadcastOp::computeSizes(ArrayRef<Sizes> operands) {
  return {getBroadcastSizes({operands[0], getSizeList(*this, operands, 1)})};
}

FailureOr<Shapes> DynamicSliceOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  Shape range = getSizeList(*this, operands, 1);
  int64_t start = range[0], count = range[1], step = range[2],
          size = operands[0][getAxis()];
  if (failed(checkSizeList(*this, count)))
    return failure();
  if (count > 0 && ShapedType::isStaticShape({start, step, size})) {
    double last = double(start) + double(count - 1) * double(step);
    if (std::min<double>(start, last) < 0 ||
        std::max<double>(start, last) >= double(size))
      return emitOpError("cannot take ")
             << count << " elements from " << start << " on, in steps of "
             << step << ", from an axis of " << size;
  }
  return computeShapes(*this, operands);
}

ResultSizes DynamicSliceOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0];
  result[getAxis()] = getSizeOperand(*this, operands, 2);
  return {result};
}

FailureOr<Shapes> DynamicPadOp::inferShapes(ArrayRef<Shape> operands) {
  Shape pads = getSizeList(*this, operands, 2);
  size_t rank = operands[0].size();
  if (pads.size() != 2 * rank)
    return emitOpError("pads has ")
           << pads.size() << " values, but needs " << 2 * rank;
  if (failed(checkSizeList(*this, pads)))
    return failure();
  for (auto [axis, size] : llvm::enumerate(operands[0]))
    if (size == 0 && std::max(pads[axis], pads[axis + rank]) > 0 &&
        getMode() != PadMode::Constant)
      return emitOpError("cannot fill a border from the empty axis ") << axis;
  return computeShapes(*this, operands);
}

ResultSizes DynamicPadOp::computeSizes(ArrayRef<Sizes> operands) {
  Sizes result = operands[0], pads = getSizeList(*this, operands, 2);
  for (auto [axis, size] : llvm::enumerate(result))
    size = size + pads[axis] + pads[axis + result.size()];
  return {result};
}

FailureOr<Shapes> AccumulateOp::inferShapes(ArrayRef<Shape> operands) {
  if (failed(checkAxes(*this, getAxis(), operands[0].size())))
    return failure();
  return Shapes{operands[0]};
}
