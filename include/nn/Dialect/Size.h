//===- Size.h - Arithmetic on static and dynamic sizes --------------------===//

#ifndef NN_DIALECT_SIZE_H
#define NN_DIALECT_SIZE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::nn {

/// A size or an index: a constant, an SSA value, or unknown, which is what
/// `ShapedType::kDynamic` converts to. Arithmetic on constants gives a
/// constant, on values it emits ops, and on an unknown it gives an unknown. So
/// one formula serves shape inference, shape reification and the lowering.
class Size {
public:
  Size(int64_t constant = 0) : constant(constant) {}
  Size(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  bool isStatic() const { return ShapedType::isStatic(constant); }
  bool isUnknown() const { return !value && !isStatic(); }
  /// `ShapedType::kDynamic` unless it is static.
  int64_t getStatic() const { return constant; }
  bool is(int64_t number) const { return isStatic() && constant == number; }
  /// Whether the two are known to be equal.
  bool isSame(Size other) const {
    return !isUnknown() && value == other.value && constant == other.constant;
  }
  /// These two are not for an unknown size.
  Value getValue(ImplicitLocOpBuilder &at) const;
  OpFoldResult getMixed(Builder &at) const;

  Size operator+(Size rhs) const;
  Size operator-(Size rhs) const;
  Size operator*(Size rhs) const;
  Size floorDiv(Size rhs) const;
  Size ceilDiv(Size rhs) const;
  /// Never negative, for a positive `rhs`.
  Size mod(Size rhs) const { return *this - floorDiv(rhs) * rhs; }
  /// The product with a positive `factor` in f32, rounded down.
  Size scale(float factor) const;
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
/// The sizes that `shapes` broadcast to, by NumPy's rule.
Sizes getBroadcastSizes(ArrayRef<Sizes> shapes);
/// A size of a tensor: from its type, or else from a new `tensor.dim`.
Size getTensorSize(ImplicitLocOpBuilder &builder, Value tensor, int64_t axis);
Sizes getTensorSizes(ImplicitLocOpBuilder &builder, Value tensor);
/// `sizes` as a tensor type holds them.
SmallVector<int64_t, 5> getStaticShape(ArrayRef<Size> sizes);

} // namespace mlir::nn

#endif // NN_DIALECT_SIZE_H
