//===- Size.h - Arithmetic on static and dynamic sizes --------------------===//

#ifndef NN_LIB_CONVERSION_NNTOLINALG_SIZE_H
#define NN_LIB_CONVERSION_NNTOLINALG_SIZE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::nn::lowering {

/// A size or an index. Arithmetic on constants gives a constant, and other
/// arithmetic emits ops, so one formula serves static and dynamic shapes.
class Size {
public:
  Size(int64_t constant = 0) : constant(constant) {}
  Size(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  bool isStatic() const { return !value; }
  /// `ShapedType::kDynamic` unless it is static.
  int64_t getStatic() const { return constant; }
  bool is(int64_t number) const { return isStatic() && constant == number; }
  /// Whether the two are known to be equal.
  bool isSame(Size other) const {
    return value == other.value && constant == other.constant;
  }
  Value getValue(ImplicitLocOpBuilder &at) const;
  OpFoldResult getMixed(Builder &at) const;

  Size operator+(Size rhs) const;
  Size operator-(Size rhs) const;
  Size operator*(Size rhs) const;
  Size floorDiv(Size rhs) const;
  Size ceilDiv(Size rhs) const;
  /// Never negative, for a positive `rhs`.
  Size mod(Size rhs) const { return *this - floorDiv(rhs) * rhs; }
  Size min(Size rhs) const;
  Size max(Size rhs) const;
  Size clamp(Size low, Size high) const { return max(low).min(high); }

private:
  template <typename OpT, typename Fold>
  Size combine(Size rhs, Fold fold) const;

  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
  int64_t constant = ShapedType::kDynamic;
};

using Sizes = SmallVector<Size, 5>;

Size getProduct(ArrayRef<Size> sizes);

} // namespace mlir::nn::lowering

#endif // NN_LIB_CONVERSION_NNTOLINALG_SIZE_H
