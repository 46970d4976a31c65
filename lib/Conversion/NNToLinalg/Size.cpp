//===- Size.cpp - Arithmetic on static and dynamic sizes ------------------===//

#include "Conversion/NNToLinalg/Size.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <functional>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

Value Size::getValue(ImplicitLocOpBuilder &at) const {
  return value ? value : arith::ConstantIndexOp::create(at, constant);
}

OpFoldResult Size::getMixed(Builder &at) const {
  return value ? OpFoldResult(value) : at.getIndexAttr(constant);
}

template <typename OpT, typename Fold>
Size Size::combine(Size rhs, Fold fold) const {
  if (isStatic() && rhs.isStatic())
    return fold(constant, rhs.constant);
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

Size Size::min(Size rhs) const {
  return combine<arith::MinSIOp>(
      rhs, [](int64_t a, int64_t b) { return std::min(a, b); });
}

Size Size::max(Size rhs) const {
  return combine<arith::MaxSIOp>(
      rhs, [](int64_t a, int64_t b) { return std::max(a, b); });
}

Size lowering::getProduct(ArrayRef<Size> sizes) {
  Size product = 1;
  for (Size size : sizes)
    product = product * size;
  return product;
}
