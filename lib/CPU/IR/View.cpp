//===- View.cpp - Strided windows on memory -------------------------------===//

#include "CPU/IR/View.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cstdlib>
#include <limits>

namespace mlir::nn::cpu {

int64_t product(ArrayRef<int64_t> values) {
  int64_t result = 1;
  for (int64_t value : values)
    result *= value;
  return result;
}

View View::getDense(Value buffer, ArrayRef<int64_t> shape,
                    ArrayRef<int64_t> order) {
  View view{buffer, 0, Shape(shape), Shape(shape.size(), 0)};
  int64_t stride = 1;
  for (int64_t i = view.getRank() - 1; i >= 0; --i) {
    int64_t dim = order.empty() ? i : order[i];
    view.strides[dim] = shape[dim] == 1 ? 0 : stride;
    stride *= shape[dim];
  }
  return view;
}

bool View::isRowMajor() const {
  return strides == getDense(buffer, shape).strides;
}

bool View::liesWithin(int64_t size) const {
  if (llvm::is_contained(shape, 0))
    return true;
  std::optional<int64_t> low = offset, high = offset;
  for (auto [extent, stride] : llvm::zip(shape, strides)) {
    std::optional<int64_t> &end = stride < 0 ? low : high;
    end = llvm::checkedMulAdd(extent - 1, stride, *end);
    if (!end)
      return false;
  }
  return *low >= 0 && *high < size;
}

bool View::isInjective() const {
  int64_t reach = 0;
  Shape order = getOrder();
  for (int64_t dim : llvm::reverse(order)) {
    if (shape[dim] == 1)
      continue;
    if (strides[dim] <= reach)
      return false;
    reach += (shape[dim] - 1) * strides[dim];
  }
  return true;
}

Shape View::getOrder() const {
  // A dimension without a stride stays behind the one before it, so that the
  // two can still be merged.
  Shape keys;
  int64_t key = std::numeric_limits<int64_t>::max();
  for (int64_t stride : strides)
    keys.push_back(key = stride ? std::abs(stride) : key);
  Shape order = llvm::to_vector(llvm::seq(getRank()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(-keys[a], a) < std::pair(-keys[b], b);
  });
  return order;
}

void View::addDim(int64_t extent, int64_t stride) {
  shape.push_back(extent);
  strides.push_back(extent == 1 ? 0 : stride);
}

View View::select(ArrayRef<int64_t> dims) const {
  View result{buffer, offset};
  for (int64_t dim : dims)
    result.addDim(dim < 0 ? 1 : shape[dim], dim < 0 ? 0 : strides[dim]);
  return result;
}

View View::slice(int64_t dim, int64_t start, int64_t extent,
                 int64_t step) const {
  View result = *this;
  result.offset += start * strides[dim];
  result.shape[dim] = extent;
  result.strides[dim] = extent == 1 ? 0 : strides[dim] * step;
  return result;
}

std::optional<View> View::reshape(ArrayRef<int64_t> newShape) const {
  View result{buffer, offset, Shape(newShape), Shape(newShape.size(), 0)};
  if (getNumElements() == 0)
    return result;
  // From the inside out, `left` indices of an evenly strided run are unused.
  int64_t next = getRank() - 1, left = 1, stride = 0;
  for (int64_t dim = result.getRank() - 1; dim >= 0; --dim) {
    if (newShape[dim] == 1)
      continue;
    for (; left % newShape[dim] != 0; --next) {
      if (left == 1)
        stride = strides[next];
      else if (shape[next] != 1 && strides[next] != stride * left)
        return std::nullopt;
      left *= shape[next];
    }
    result.strides[dim] = stride;
    stride *= newShape[dim];
    left /= newShape[dim];
  }
  return result;
}

namespace {
/// One position of the mixed-radix number that an address in `from` is.
struct Digit {
  int64_t extent, fromStride, toStride;
  /// The range of values that the translated view gives it.
  int64_t low = 0, high = 0;
};
} // namespace

static SmallVector<Digit> getDigits(const View &from, const View &to) {
  SmallVector<Digit> digits;
  for (int64_t dim : from.getOrder()) {
    Digit digit{from.shape[dim], from.strides[dim], to.strides[dim]};
    if (digit.extent == 1)
      continue;
    if (!digits.empty() &&
        digits.back().fromStride == digit.extent * digit.fromStride &&
        digits.back().toStride == digit.extent * digit.toStride)
      digit.extent *= digits.pop_back_val().extent;
    digits.push_back(digit);
  }
  return digits;
}

std::optional<View> translate(const View &view, const View &from,
                              const View &to) {
  if (!from.isInjective())
    return std::nullopt;
  SmallVector<Digit> digits = getDigits(from, to);
  bool exact = true;
  // Moves by `distance`, between `fewest` and `most` times.
  auto move = [&](int64_t distance, int64_t fewest, int64_t most) {
    int64_t moved = 0;
    for (Digit &digit : digits) {
      int64_t step = distance / digit.fromStride;
      distance -= step * digit.fromStride;
      moved += step * digit.toStride;
      digit.low += std::min(step * fewest, step * most);
      digit.high += std::max(step * fewest, step * most);
    }
    exact &= distance == 0;
    return moved;
  };
  View result{to.buffer, to.offset + move(view.offset - from.offset, 1, 1)};
  for (auto [extent, stride] : llvm::zip(view.shape, view.strides))
    result.addDim(extent, move(stride, 0, extent - 1));
  // The map is linear as long as no digit carries into the next.
  for (const Digit &digit : digits)
    exact &= digit.low >= 0 && digit.high < digit.extent;
  return exact ? std::optional(result) : std::nullopt;
}

void mergeDims(ArrayRef<View *> views, int64_t first, int64_t count,
               function_ref<bool(int64_t)> mayMerge,
               function_ref<void(int64_t)> merged) {
  for (int64_t dim = first + count - 2; dim >= first; --dim) {
    auto merge = [&](const View *view) {
      Shape shape = view->shape;
      shape[dim + 1] *= shape[dim];
      shape.erase(shape.begin() + dim);
      return view->reshape(shape);
    };
    if ((mayMerge && !mayMerge(dim)) || !llvm::all_of(views, merge))
      continue;
    for (View *view : views)
      *view = *merge(view);
    if (merged)
      merged(dim);
  }
}

} // namespace mlir::nn::cpu
