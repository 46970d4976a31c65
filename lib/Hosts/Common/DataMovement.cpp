//===- DataMovement.cpp - Slices and reshapes constant tensors ------------===//

#include "Hosts/Common/DataMovement.h"

#include "Support/Shapes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cstring>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

static Tensor makeSplat(const Tensor &source, ArrayRef<int64_t> shape) {
  RankedTensorType type = source.getType().clone(shape);
  if (isa<FloatType>(type.getElementType()))
    return Tensor::fromDoubles(type, source.getDouble(0));
  return Tensor::fromInts(type, source.getInt(0));
}

static bool isUniform(const Tensor &tensor) {
  return tensor.isSplat() || tensor.getNumElements() == 1;
}

Tensor hosts::gather(const Tensor &source, ArrayRef<int64_t> shape,
                     int64_t offset, ArrayRef<int64_t> strides) {
  if (isUniform(source))
    return makeSplat(source, shape);
  int64_t count = ShapedType::getNumElements(shape);
  bool isInOrder = count == source.getNumElements() && offset == 0;
  for (auto [size, stride, dense] :
       llvm::zip_equal(shape, strides, computeStrides(shape)))
    isInOrder &= size == 1 || stride == dense;
  if (isInOrder)
    return source.reshape(shape);

  Tensor result = Tensor::allocate(source.getType().clone(shape));
  int64_t size = Tensor::getElementSize(source.getElementType());
  const char *from = source.getBytes().data();
  char *to = result.getMutableBytes().data();
  SmallVector<int64_t> coordinates(shape.size());
  for (int64_t index = 0; index < count; ++index) {
    std::memcpy(to + index * size, from + offset * size, size);
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++coordinates[axis] < shape[axis])
        break;
      offset -= strides[axis] * std::exchange(coordinates[axis], 0);
    }
  }
  return result;
}

static Objection checkSize(const Tensor &like, ArrayRef<int64_t> shape,
                           int64_t budget) {
  if (!Tensor::getByteSize(like.getType().clone(shape)) ||
      ShapedType::getNumElements(shape) > budget)
    return Refusal("it would take too much memory");
  if (llvm::is_contained(shape, 0) || like.getNumElements() == 0)
    return Refusal("it is empty");
  return std::nullopt;
}

Outcome<Tensor> hosts::broadcastTo(const Tensor &source,
                                   ArrayRef<int64_t> shape, int64_t budget) {
  if (Objection objection =
          checkSize(source, shape, isUniform(source) ? INT64_MAX : budget))
    return *objection;
  SmallVector<int64_t> strides = computeStrides(source.getShape());
  for (auto [stride, size] : llvm::zip_equal(strides, source.getShape()))
    stride = size == 1 ? 0 : stride;
  return gather(source, shape, 0, strides);
}

Outcome<Tensor> hosts::slice(const Tensor &source, ArrayRef<int64_t> starts,
                             ArrayRef<int64_t> sizes, ArrayRef<int64_t> steps,
                             int64_t budget) {
  if (Objection objection = checkSize(source, sizes, budget))
    return *objection;
  SmallVector<int64_t> strides = computeStrides(source.getShape());
  int64_t offset = 0;
  for (auto [axis, whole] : llvm::enumerate(source.getShape())) {
    double first = starts[axis];
    double last = first + double(sizes[axis] - 1) * steps[axis];
    if (std::min(first, last) < 0 || std::max(first, last) >= whole)
      return Refusal("a slice is out of range");
    offset += starts[axis] * strides[axis];
    strides[axis] *= sizes[axis] == 1 ? 0 : steps[axis];
  }
  return gather(source, sizes, offset, strides);
}

Outcome<Tensor> hosts::concatenate(ArrayRef<Tensor> parts, int64_t axis,
                                   ArrayRef<int64_t> shape, int64_t budget) {
  if (Objection objection = checkSize(parts[0], shape, budget))
    return *objection;
  int64_t missing = ShapedType::getNumElements(shape);
  for (const Tensor &part : parts)
    missing -= std::min(part.getNumElements(), budget + 1);
  // Unreachable: the verifiers compare static sizes, but a mismatch would
  // overrun a buffer.
  if (missing != 0)
    return Refusal("its sizes are at odds");

  Tensor result = Tensor::allocate(parts[0].getType().clone(shape));
  int64_t rows = ShapedType::getNumElements(shape.take_front(axis));
  char *start = result.getMutableBytes().data();
  size_t rowSize = result.getBytes().size() / rows;
  for (const Tensor &part : parts) {
    Tensor stored = part.expandSplat();
    size_t size = stored.getBytes().size() / rows;
    for (int64_t row = 0; row < rows; ++row)
      llvm::copy(stored.getBytes().slice(row * size, size),
                 start + row * rowSize);
    start += size;
  }
  return result;
}

Outcome<Tensor> hosts::reshape(const Tensor &source, ArrayRef<int64_t> shape) {
  if (Objection objection = checkSize(source, shape, INT64_MAX))
    return *objection;
  // Unreachable: the verifiers compare static sizes, but a mismatch would
  // overrun a buffer.
  if (ShapedType::getNumElements(shape) != source.getNumElements())
    return Refusal("its sizes are at odds");
  return source.reshape(shape);
}
