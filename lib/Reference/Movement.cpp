//===- Movement.cpp - Reference data movement -----------------------------===//

#include "Reference/Kernels.h"

#include <cstring>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

Shape reference::getStrides(ArrayRef<int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Tensor reference::makeSplat(const Tensor &source, RankedTensorType type) {
  if (isa<FloatType>(type.getElementType()))
    return Tensor::fromDoubles(type, source.getDouble(0));
  return Tensor::fromInts(type, source.getInt(0));
}

namespace {
/// One axis of a copy. Strides are in bytes.
struct Loop {
  int64_t count, sourceStride, targetStride;
};
} // namespace

template <size_t Size>
static void copyLoops(const char *source, char *target, ArrayRef<Loop> loops) {
  Loop loop = loops.front();
  for (int64_t i = 0; i < loop.count; ++i) {
    const char *from = source + i * loop.sourceStride;
    char *to = target + i * loop.targetStride;
    if (loops.size() == 1)
      std::memcpy(to, from, Size);
    else
      copyLoops<Size>(from, to, loops.drop_front());
  }
}

/// Halves the longest loop until a block fits the cache, whichever way the
/// source and the target run.
template <size_t Size>
static void copyBlocks(const char *source, char *target,
                       MutableArrayRef<Loop> loops, int64_t elements) {
  if (elements <= 1024)
    return copyLoops<Size>(source, target, loops);
  Loop &longest = *llvm::max_element(
      loops, [](const Loop &a, const Loop &b) { return a.count < b.count; });
  int64_t count = longest.count, half = count / 2;
  longest.count = half;
  copyBlocks<Size>(source, target, loops, elements / count * half);
  longest.count = count - half;
  copyBlocks<Size>(source + half * longest.sourceStride,
                   target + half * longest.targetStride, loops,
                   elements / count * (count - half));
  longest.count = count;
}

Tensor reference::copyStrided(const Tensor &source, ArrayRef<int64_t> shape,
                              ArrayRef<int64_t> strides, int64_t offset) {
  RankedTensorType type = source.getType().clone(shape);
  if (type.getNumElements() == 0)
    return Tensor::allocate(type);
  if (isUniform(source))
    return makeSplat(source, type);

  int64_t size = Tensor::getElementSize(type.getElementType());
  SmallVector<Loop> loops{{1, 0, 0}};
  bool isSame = offset == 0 && type.getNumElements() == source.getNumElements();
  for (auto [count, from, to] :
       llvm::zip_equal(shape, strides, getStrides(shape))) {
    if (count == 1)
      continue;
    loops.push_back({count, from * size, to * size});
    isSame &= from == to;
  }
  if (isSame)
    return source.reshape(shape);

  Tensor result = Tensor::allocate(type);
  auto *copy = size == 1   ? copyBlocks<1>
               : size == 2 ? copyBlocks<2>
               : size == 4 ? copyBlocks<4>
                           : copyBlocks<8>;
  copy(source.getBytes().data() + offset * size,
       result.getMutableBytes().data(), loops, type.getNumElements());
  return result;
}

Tensor reference::transpose(const Tensor &source,
                            ArrayRef<int64_t> permutation) {
  Shape old = getStrides(source.getShape()), shape, strides;
  for (int64_t axis : permutation) {
    shape.push_back(source.getShape()[axis]);
    strides.push_back(old[axis]);
  }
  return copyStrided(source, shape, strides);
}

Tensor reference::moveAxis(const Tensor &source, int64_t from, int64_t to) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(source.getShape().size()));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(source, order);
}

Tensor reference::broadcast(const Tensor &source, ArrayRef<int64_t> shape) {
  Shape strides = getStrides(source.getShape());
  for (auto [stride, size] : llvm::zip_equal(strides, source.getShape()))
    if (size == 1)
      stride = 0;
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return copyStrided(source, shape, strides);
}

Tensor reference::compute(ReshapeOp, Inputs inputs, RankedTensorType type) {
  return inputs[0].reshape(type.getShape());
}

Tensor reference::compute(TransposeOp op, Inputs inputs, RankedTensorType) {
  return transpose(inputs[0], op.getPermutation());
}

Tensor reference::compute(BroadcastOp, Inputs inputs, RankedTensorType type) {
  return broadcast(inputs[0], type.getShape());
}

Tensor reference::compute(SliceOp op, Inputs inputs, RankedTensorType type) {
  Shape strides = getStrides(inputs[0].getShape());
  int64_t offset = 0;
  for (auto [axis, stride] : llvm::enumerate(strides)) {
    SliceOp::Range range = op.getRange(axis, inputs[0].getShape()[axis]);
    offset += range.start * stride;
    stride *= range.count > 1 ? range.step : 1;
  }
  return copyStrided(inputs[0], type.getShape(), strides, offset);
}

Tensors reference::compute(SplitOp op, Inputs inputs, RankedTensorType) {
  Shape shape(inputs[0].getShape()), strides = getStrides(shape);
  Tensors parts;
  int64_t offset = 0;
  for (int64_t size : op.getSizes()) {
    shape[op.getAxis()] = size;
    parts.push_back(copyStrided(inputs[0], shape, strides, offset));
    offset += size * strides[op.getAxis()];
  }
  return parts;
}

static Tensor concatenate(Inputs inputs, int64_t axis) {
  Shape shape(inputs[0].getShape());
  for (const Tensor &input : inputs.drop_front())
    shape[axis] += input.getShape()[axis];
  Tensor result = Tensor::allocate(inputs[0].getType().clone(shape));
  int64_t rows = ShapedType::getNumElements(ArrayRef(shape).take_front(axis));
  char *target = result.getMutableBytes().data();
  for (const Tensor &input : inputs) {
    if (input.getNumElements() == 0)
      continue;
    Tensor whole = input.expandSplat();
    size_t length = whole.getBytes().size() / rows;
    for (int64_t row = 0; row < rows; ++row)
      std::memcpy(target + row * (result.getBytes().size() / rows),
                  whole.getBytes().data() + row * length, length);
    target += length;
  }
  return result;
}

Tensor reference::compute(ConcatOp op, Inputs inputs, RankedTensorType) {
  return concatenate(inputs, op.getAxis());
}

Tensor reference::take(const Tensor &source, int64_t axis, int64_t count,
                       function_ref<int64_t(int64_t)> pick) {
  Shape shape(source.getShape());
  int64_t size = std::exchange(shape[axis], count);
  RankedTensorType type = source.getType().clone(shape);
  if (isUniform(source))
    return makeSplat(source, type);
  Tensor result = Tensor::allocate(type);
  int64_t rows = ShapedType::getNumElements(ArrayRef(shape).take_front(axis));
  int64_t length =
      getStrides(shape)[axis] * Tensor::getElementSize(type.getElementType());
  const char *from = source.getBytes().data();
  char *to = result.getMutableBytes().data();
  for (int64_t row = 0; row < rows; ++row, from += size * length)
    for (int64_t i = 0; i < count; ++i, to += length)
      std::memcpy(to, from + pick(i) * length, length);
  return result;
}

Tensor reference::compute(GatherOp op, Inputs inputs, RankedTensorType type) {
  int64_t size = inputs[0].getShape()[op.getAxis()];
  auto pick = [&](int64_t i) {
    int64_t index = inputs[1].getInt(i);
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size - 1);
  };
  return take(inputs[0], op.getAxis(), inputs[1].getNumElements(), pick)
      .reshape(type.getShape());
}

/// The element of an axis of `size` that `mode` shows at `index`.
static int64_t getBorderSource(PadMode mode, int64_t index, int64_t size) {
  if (mode == PadMode::Edge || size == 1)
    return std::clamp<int64_t>(index, 0, size - 1);
  if (mode == PadMode::Wrap)
    return llvm::mod(index, size);
  int64_t phase = llvm::mod(index, 2 * (size - 1));
  return phase < size ? phase : 2 * (size - 1) - phase;
}

Tensor reference::pad(const Tensor &source, ArrayRef<int64_t> pads,
                      PadMode mode, const Tensor &fill) {
  Tensor result = source;
  int64_t rank = source.getShape().size();
  for (int64_t axis : llvm::seq(rank)) {
    int64_t begin = pads[axis], end = pads[axis + rank];
    if (begin + end == 0)
      continue;
    Shape shape(result.getShape());
    if (mode != PadMode::Constant) {
      result = take(result, axis, shape[axis] + begin + end, [&](int64_t i) {
        return getBorderSource(mode, i - begin, shape[axis]);
      });
      continue;
    }
    auto border = [&](int64_t size) {
      shape[axis] = size;
      return makeSplat(fill, source.getType().clone(shape));
    };
    result = concatenate({border(begin), result, border(end)}, axis);
  }
  return result;
}

Tensor reference::compute(PadOp op, Inputs inputs, RankedTensorType type) {
  return pad(
      inputs[0], op.getPads(), op.getMode(),
      Tensor::fromDoubles(RankedTensorType::get({}, type.getElementType()),
                          op.getValue()));
}
