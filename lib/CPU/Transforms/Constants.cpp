//===- Constants.cpp - Reads and adds the weights of a program ------------===//

#include "CPU/Transforms/Constants.h"

#include <array>
#include <cmath>
#include <cstring>

namespace mlir::nn::cpu {

template <int64_t ElementBytes>
static void copyElements(const char *in, const View &view, char *out) {
  // Blocks keep both sides in cache when the view is a transpose.
  constexpr int64_t block = 16;
  View rows = view;
  mergeDims({&rows}, 0, rows.getRank());
  Shape shape = getConstants(rows.shape), strides = getConstants(rows.strides);
  int64_t length = shape.pop_back_val(), stride = strides.pop_back_val();
  int64_t count = product(shape);
  std::vector<int64_t> starts(count, rows.offset.getConstant());
  for (int64_t row = 0; row < count; ++row)
    for (int64_t dim = int64_t(shape.size()) - 1, rest = row; dim >= 0; --dim) {
      starts[row] += rest % shape[dim] * strides[dim];
      rest /= shape[dim];
    }
  for (int64_t first = 0; first < length; first += block)
    for (int64_t row = 0; row < count; ++row)
      for (int64_t i = first; i < std::min(first + block, length); ++i)
        std::memcpy(out + (row * length + i) * ElementBytes,
                    in + (starts[row] + i * stride) * ElementBytes,
                    ElementBytes);
}

Tensor readConstant(const View &view) {
  Tensor data = view.buffer.getDefiningOp<ConstantOp>().getData();
  Type type = getScalarType(data.getType());
  Tensor dense =
      Tensor::allocate(RankedTensorType::get(getConstants(view.shape), type));
  constexpr std::array copiers = {copyElements<1>, copyElements<2>,
                                  copyElements<4>, copyElements<8>};
  copiers[llvm::Log2_64(Tensor::getElementSize(type))](
      data.getBytes().data(), view, dense.getMutableBytes().data());
  data.dropMappedPages();
  return dense;
}

bool isFinite(const View &view) {
  // In the order of memory, nothing needs to be transposed.
  Tensor data = readConstant(view.select(view.getOrder()));
  ArrayRef floats(reinterpret_cast<const float *>(data.getBytes().data()),
                  data.getNumElements());
  return llvm::all_of(floats,
                      [](float number) { return std::isfinite(number); });
}

Value addConstant(Value old, const Tensor &data, const Twine &name) {
  OpBuilder builder(old.getDefiningOp());
  return ConstantOp::create(builder, old.getLoc(),
                            data.getNumElements() <= Tensor::maxInlineElements
                                ? ElementsAttr(data.toDenseAttribute())
                                : data.toResourceAttribute(name.str()));
}

} // namespace mlir::nn::cpu
