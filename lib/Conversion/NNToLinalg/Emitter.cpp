//===- Emitter.cpp - Builds linalg and tensor ops -------------------------===//

#include "Conversion/NNToLinalg/Emitter.h"

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

Type lowering::getComputeType(Type type) {
  return type.isF16() || type.isBF16() ? Float32Type::get(type.getContext())
                                       : type;
}

Type lowering::getSignless(Type type) {
  return type.isUnsignedInteger()
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

Value Emitter::getNumber(Type type, double number) {
  if (isa<FloatType>(type))
    return arith::ConstantOp::create(*this, getFloatAttr(type, number));
  int64_t bits =
      Tensor::fromDoubles(RankedTensorType::get({}, type), number).getInt(0);
  APInt value = APInt(64, bits).trunc(type.getIntOrFloatBitWidth());
  return arith::ConstantOp::create(*this,
                                   getIntegerAttr(getSignless(type), value));
}

Value Emitter::getExtreme(Type type, bool highest) {
  return getNumber(type, highest ? HUGE_VAL : -HUGE_VAL);
}

Value Emitter::convertFloat(Value scalar, Type type) {
  if (scalar.getType() == type || !isa<FloatType>(scalar.getType()))
    return scalar;
  if (scalar.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(*this, type, scalar);
  return arith::TruncFOp::create(*this, type, scalar);
}

Value Emitter::add(Value lhs, Value rhs) {
  if (isa<FloatType>(lhs.getType()))
    return arith::AddFOp::create(*this, lhs, rhs);
  return arith::AddIOp::create(*this, lhs, rhs);
}

Value Emitter::multiply(Value lhs, Value rhs) {
  if (isa<FloatType>(lhs.getType()))
    return arith::MulFOp::create(*this, lhs, rhs);
  return arith::MulIOp::create(*this, lhs, rhs);
}

static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

template <typename MinOp, typename MaxOp>
static Value createExtreme(Emitter &b, bool highest, Value lhs, Value rhs) {
  if (highest)
    return MaxOp::create(b, lhs, rhs);
  return MinOp::create(b, lhs, rhs);
}

Value Emitter::pickExtreme(Type type, bool highest, Value lhs, Value rhs) {
  auto *create =
      isa<FloatType>(type) ? createExtreme<arith::MinimumFOp, arith::MaximumFOp>
      : isUnsigned(type)   ? createExtreme<arith::MinUIOp, arith::MaxUIOp>
                           : createExtreme<arith::MinSIOp, arith::MaxSIOp>;
  return create(*this, highest, lhs, rhs);
}

Value Emitter::compare(Type type, Comparison kind, Value lhs, Value rhs) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  // In the order of `Comparison`.
  constexpr F floats[] = {F::OEQ, F::UNE, F::OLT, F::OLE};
  constexpr I signeds[] = {I::eq, I::ne, I::slt, I::sle};
  constexpr I unsigneds[] = {I::eq, I::ne, I::ult, I::ule};
  if (isa<FloatType>(type))
    return arith::CmpFOp::create(*this, floats[int(kind)], lhs, rhs);
  return arith::CmpIOp::create(
      *this, (isUnsigned(type) ? unsigneds : signeds)[int(kind)], lhs, rhs);
}

Value Emitter::select(Value condition, Value onTrue, Value onFalse) {
  return arith::SelectOp::create(*this, condition, onTrue, onFalse);
}

Value Emitter::activate(Activation activation, Value scalar) {
  if (activation == Activation::None)
    return scalar;
  if (activation == Activation::Tanh)
    return math::TanhOp::create(*this, scalar);
  Type type = scalar.getType();
  bool isUnit = activation == Activation::ReluN1To1;
  scalar = pickExtreme(type, /*highest=*/true, scalar,
                       getNumber(type, isUnit ? -1 : 0));
  if (activation == Activation::Relu)
    return scalar;
  return pickExtreme(type, /*highest=*/false, scalar,
                     getNumber(type, isUnit ? 1 : 6));
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

Size Emitter::getSize(Value tensor, int64_t axis) {
  auto known = operandSizes.find({tensor, axis});
  return known != operandSizes.end() ? known->second
                                     : getTensorSize(*this, tensor, axis);
}

Sizes Emitter::getSizes(Value tensor) {
  return llvm::map_to_vector<5>(
      llvm::seq(getTensorType(tensor).getRank()),
      [&](int64_t axis) { return getSize(tensor, axis); });
}

Size Emitter::readSize(Value tensor) {
  auto known = operandSizes.find({tensor, -1});
  return known != operandSizes.end() ? known->second
                                     : nn::readSize(*this, tensor);
}

Value Emitter::pack(Value scalar) {
  return tensor::FromElementsOp::create(
      *this, RankedTensorType::get({}, scalar.getType()), scalar);
}

Sizes Emitter::getResultSizes(Operation *op, ValueRange operands) {
  SmallVector<Sizes> sizes;
  for (auto [use, operand] : llvm::zip(op->getOpOperands(), operands))
    sizes.push_back(isSizeOperand(use) ? Sizes{readSize(operand)}
                                       : getSizes(operand));
  return cast<ShapeRuleOpInterface>(op).computeSizes(sizes)[0];
}

SmallVector<OpFoldResult> Emitter::getMixed(ArrayRef<Size> sizes) {
  return llvm::map_to_vector(sizes,
                             [&](Size size) { return size.getMixed(*this); });
}

AffineMap Emitter::getMap(unsigned loops, ArrayRef<int64_t> dims) {
  return AffineMap::getMultiDimMapWithTargets(
      loops, SmallVector<unsigned>(dims), getContext());
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Value Emitter::empty(ArrayRef<Size> sizes, Type element) {
  return tensor::EmptyOp::create(*this, getMixed(sizes), element);
}

Value Emitter::fill(ArrayRef<Size> sizes, Value scalar) {
  return linalg::FillOp::create(*this, scalar, empty(sizes, scalar.getType()))
      .getResult(0);
}

Value Emitter::constant(const Tensor &data) {
  return arith::ConstantOp::create(*this, storeConstant(data));
}

Value Emitter::castTo(Value tensor, ArrayRef<int64_t> shape) {
  Type type = getTensorType(tensor).clone(shape);
  return type == tensor.getType() ? tensor
                                  : tensor::CastOp::create(*this, type, tensor);
}

Value Emitter::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return tensor;
  Sizes sizes;
  for (int64_t axis : permutation)
    sizes.push_back(getSize(tensor, axis));
  return linalg::TransposeOp::create(*this, tensor,
                                     empty(sizes, getElementTypeOrSelf(tensor)),
                                     permutation)
      ->getResult(0);
}

Value Emitter::pad(Value tensor, ArrayRef<Size> low, ArrayRef<Size> high,
                   Value scalar) {
  auto isZero = [](Size size) { return size.is(0); };
  if (llvm::all_of(low, isZero) && llvm::all_of(high, isZero))
    return tensor;
  return tensor::PadOp::create(*this, Type(), tensor, getMixed(low),
                               getMixed(high), scalar);
}

Value Emitter::slice(Value tensor, ArrayRef<Size> starts, ArrayRef<Size> counts,
                     ArrayRef<Size> steps) {
  RankedTensorType type = getTensorType(tensor);
  Shape shape = getStaticShape(counts);
  if (llvm::is_contained(shape, 0))
    return empty(counts, type.getElementType());
  if (type.hasStaticShape() && type.getShape() == ArrayRef(shape))
    return tensor;
  return tensor::ExtractSliceOp::create(
      *this, tensor, getMixed(starts), getMixed(counts),
      getMixed(steps.empty() ? Sizes(starts.size(), 1) : steps));
}

ValueRange Emitter::generic(ArrayRef<Access> inputs, ArrayRef<Access> outputs,
                            function_ref<SmallVector<Value>(ValueRange)> body) {
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Access &access : llvm::concat<const Access>(inputs, outputs)) {
    tensors.push_back(access.tensor);
    maps.push_back(access.map);
  }
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop : llvm::seq(maps.back().getNumDims()))
    iterators.push_back(maps.back().isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  ValueRange inits = ValueRange(tensors).take_back(outputs.size());
  return linalg::GenericOp::create(
             *this, inits.getTypes(),
             ValueRange(tensors).take_front(inputs.size()), inits, maps,
             iterators,
             [&](OpBuilder &, Location, ValueRange elements) {
               linalg::YieldOp::create(*this, body(elements));
             })
      .getResults();
}

Value Emitter::map(ArrayRef<Access> inputs, ArrayRef<Size> sizes, Type element,
                   Body body) {
  Access output{empty(sizes, element), getMultiDimIdentityMap(sizes.size())};
  return generic(inputs, output, [&](ValueRange elements) {
    SmallVector<Value> wide;
    for (Value scalar : elements.drop_back())
      wide.push_back(convertFloat(scalar, getComputeType(scalar.getType())));
    return SmallVector<Value>{convertFloat(body(wide), element)};
  })[0];
}

Size Emitter::getLoopIndex(int64_t loop) {
  return {*this, linalg::IndexOp::create(*this, loop)};
}

Value Emitter::extract(Value tensor, ArrayRef<Size> index) {
  return tensor::ExtractOp::create(
      *this, tensor, llvm::map_to_vector(index, [&](Size position) {
        return position.getValue(*this);
      }));
}

Value Emitter::gather(Value source, ArrayRef<Size> sizes,
                      function_ref<void(Sizes &)> locate) {
  return map({}, sizes, getElementTypeOrSelf(source), [&](ValueRange) {
    Sizes index;
    for (size_t loop : llvm::seq(sizes.size()))
      index.push_back(getLoopIndex(loop));
    locate(index);
    return extract(source, index);
  });
}

Value Emitter::finish(Value tensor, Activation activation, Type element) {
  if (activation == Activation::None && getElementTypeOrSelf(tensor) == element)
    return tensor;
  return mapBroadcast(tensor, element,
                      [&](ValueRange x) { return activate(activation, x[0]); });
}

Value Emitter::startSum(ArrayRef<Size> sizes, Type element, Value bias,
                        ArrayRef<int64_t> axes) {
  if (!bias)
    return fill(sizes, getNumber(element, 0));
  Sizes own;
  Shape others;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (llvm::is_contained(axes, int64_t(axis)))
      own.push_back(size);
    else
      others.push_back(axis);
  }
  bias = finish(reshape(bias, own), Activation::None, element);
  return linalg::BroadcastOp::create(*this, bias, empty(sizes, element), others)
      ->getResult(0);
}
