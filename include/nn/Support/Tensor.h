//===- Tensor.h - Constant data in any storage ----------------------------===//

#ifndef NN_SUPPORT_TENSOR_H
#define NN_SUPPORT_TENSOR_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "nn/Support/Outcome.h"

#include <memory>
#include <vector>

namespace mlir::nn {

/// Dense, row-major data with a static shape. Copies share their bytes.
///
/// Elements are f16, bf16, f32, f64, index, or integers of 1, 8, 16, 32 or 64
/// bits. An i1 takes one byte, and signless integers read as signed. The bytes
/// need no alignment, so a tensor can view a mapped file.
class Tensor {
public:
  /// Tensors of at most this many elements are cheap to keep inline in the IR.
  static constexpr int64_t maxInlineElements = 64;

  /// The null tensor.
  Tensor() = default;

  /// Views a dense, splat or resource attribute without copying it. A scalar
  /// attribute gives rank 0. Refuses a resource that is elided or whose length
  /// disagrees with its type.
  static Outcome<Tensor> fromAttribute(Attribute attribute);
  /// A tensor of zeros that may be written to.
  static Tensor allocate(RankedTensorType type);
  /// Rounds `values` to `type`. A single value gives a splat.
  static Tensor fromDoubles(RankedTensorType type, ArrayRef<double> values);
  /// Converts `values` to `type`. A single value gives a splat.
  static Tensor fromInts(RankedTensorType type, ArrayRef<int64_t> values);

  static bool supportsElementType(Type type);
  static int64_t getElementSize(Type type);
  /// The size of all elements, unless the shape is dynamic, the element type
  /// is not supported, or the size overflows.
  static std::optional<int64_t> getByteSize(ShapedType type);

  explicit operator bool() const { return static_cast<bool>(type); }
  RankedTensorType getType() const { return type; }
  Type getElementType() const { return type.getElementType(); }
  ArrayRef<int64_t> getShape() const { return type.getShape(); }
  int64_t getNumElements() const { return type.getNumElements(); }
  /// Whether one stored element stands for all.
  bool isSplat() const { return splat; }
  /// Whether this views a `dense_resource`.
  bool isResource() const { return resource; }

  /// The stored bytes: one element's for a splat.
  ArrayRef<char> getBytes() const { return bytes; }
  double getDouble(int64_t index) const;
  int64_t getInt(int64_t index) const;
  /// Converts the elements from `offset` on. Much faster than `getDouble`.
  void read(int64_t offset, MutableArrayRef<double> values) const;
  std::vector<double> toDoubles() const;
  std::vector<int64_t> toInts() const;

  /// These write to a tensor from `allocate`, and so to all of its copies.
  /// Floats round once, to nearest even. Integers wrap, but saturate when they
  /// come from a double.
  MutableArrayRef<char> getMutableBytes();
  void setDouble(int64_t index, double value) { write(index, value); }
  void setInt(int64_t index, int64_t value);
  void write(int64_t offset, ArrayRef<double> values);

  /// The same bytes under another shape with as many elements.
  Tensor reshape(ArrayRef<int64_t> shape) const;
  /// This tensor with every element stored.
  Tensor expandSplat() const;

  /// A `dense<...>` attribute. The context keeps it for good, so this is for
  /// small tensors and splats.
  DenseElementsAttr toDenseAttribute() const;
  /// A `dense_resource` that shares this tensor's bytes. `name` is made unique.
  DenseResourceElementsAttr toResourceAttribute(StringRef name) const;

  /// Gives the pages back to the system if they are mapped from a file. The
  /// tensor stays readable.
  void dropMappedPages() const;

private:
  RankedTensorType type;
  ArrayRef<char> bytes;
  /// Null when the context owns the bytes.
  std::shared_ptr<char> owner;
  bool splat = false;
  bool resource = false;
};

/// The value of `type`, a float type, that is nearest to `value`.
double roundTo(Type type, double value);
/// The largest finite value of a float type.
double getLargestFinite(Type type);
/// The smallest positive normal value of a float type.
double getSmallestNormal(Type type);

} // namespace mlir::nn

#endif // NN_SUPPORT_TENSOR_H
