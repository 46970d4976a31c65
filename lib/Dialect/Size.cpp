//===- Size.cpp - Arithmetic on static and dynamic sizes ------------------===//

#include "nn/Dialect/Size.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cmath>
#include <functional>

using namespace mlir;
using namespace mlir::nn;

Value Size::getValue(ImplicitLocOpBuilder &at) const {
  return value ? value
               : arith::ConstantOp::create(at, at.getIndexAttr(constant));
}

OpFoldResult Size::getMixed(Builder &at) const {
  return value ? OpFoldResult(value) : at.getIndexAttr(constant);
}

template <typename OpT, typename Fold>
Size Size::combine(Size rhs, Fold fold) const {
  if (isStatic() && rhs.isStatic())
    return fold(constant, rhs.constant);
  if (isUnknown() || rhs.isUnknown())
    return ShapedType::kDynamic;
  ImplicitLocOpBuilder &at = builder ? *builder : *rhs.builder;
  Value left = getValue(at), right = rhs.getValue(at);
  return {at, at.createOrFold<OpT>(left, right)};
}

Size Size::operator+(Size rhs) const {
  return combine<arith::AddIOp>(rhs, std::plus<>());
}

Size Size::operator-(Size rhs) const {
  return combine<arith::SubIOp>(rhs, std::minus<>());
}

Size Size::operator*(Size rhs) const {
  return combine<arith::MulIOp>(rhs, std::multiplies<>());
}

Size Size::floorDiv(Size rhs) const {
  return combine<arith::FloorDivSIOp>(
      rhs, llvm::divideFloorSigned<int64_t, int64_t>);
}

Size Size::ceilDiv(Size rhs) const {
  return combine<arith::CeilDivSIOp>(rhs,
                                     llvm::divideCeilSigned<int64_t, int64_t>);
}

Size Size::scale(float factor) const {
  if (factor == 1 || isUnknown())
    return *this;
  // Up to 2^24 these products are exact, and integers show that.
  int exponent;
  if (!isStatic() && std::frexp(factor, &exponent) == 0.5f &&
      std::abs(exponent) < 20)
    return exponent > 0 ? *this * int64_t(factor)
                        : floorDiv(int64_t(1 / factor));
  if (!isStatic() && factor == std::floor(factor) && factor <= 1024)
    return *this * int64_t(factor);
  if (isStatic())
    return int64_t(std::min(float(constant) * factor, 0x1p62f));
  ImplicitLocOpBuilder &at = *builder;
  Value product = arith::MulFOp::create(
      at,
      arith::SIToFPOp::create(
          at, at.getF32Type(),
          arith::IndexCastOp::create(at, at.getI64Type(), value)),
      arith::ConstantOp::create(at, at.getF32FloatAttr(factor)));
  return {at, arith::IndexCastOp::create(
                  at, at.getIndexType(),
                  arith::FPToSIOp::create(at, at.getI64Type(), product))};
}

Size Size::min(Size rhs) const {
  return combine<arith::MinSIOp>(
      rhs, [](int64_t a, int64_t b) { return std::min(a, b); });
}

Size Size::max(Size rhs) const {
  return combine<arith::MaxSIOp>(
      rhs, [](int64_t a, int64_t b) { return std::max(a, b); });
}

Size nn::getProduct(ArrayRef<Size> sizes) {
  Size product = 1;
  for (Size size : sizes)
    product = product * size;
  return product;
}

Sizes nn::getBroadcastSizes(ArrayRef<Sizes> shapes) {
  Sizes result;
  for (const Sizes &shape : shapes) {
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), 1);
    for (auto [known, size] :
         llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
      if (size.is(1) || size.isSame(known))
        continue;
      // Of two dynamic sizes the larger counts, unless the other is 0.
      if (known.is(1) || size.isStatic())
        known = size;
      else if (!known.isStatic())
        known = known.max(size) * known.min(size).min(1);
    }
  }
  return result;
}

Size nn::getTensorSize(ImplicitLocOpBuilder &builder, Value tensor,
                       int64_t axis) {
  auto type = cast<TensorType>(tensor.getType());
  if (type.hasRank() && !type.isDynamicDim(axis))
    return type.getDimSize(axis);
  return {builder, tensor::DimOp::create(builder, tensor, axis)};
}

Sizes nn::getTensorSizes(ImplicitLocOpBuilder &builder, Value tensor) {
  Sizes sizes;
  for (int64_t axis : llvm::seq(cast<TensorType>(tensor.getType()).getRank()))
    sizes.push_back(getTensorSize(builder, tensor, axis));
  return sizes;
}

SmallVector<int64_t, 5> nn::getStaticShape(ArrayRef<Size> sizes) {
  return llvm::map_to_vector<5>(sizes,
                                [](Size size) { return size.getStatic(); });
}
