//===- View.cpp - Strided windows on memory -------------------------------===//

#include "CPU/IR/View.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>
#include <limits>

namespace mlir::nn::cpu {

int64_t product(ArrayRef<int64_t> values) {
  int64_t result = 1;
  for (int64_t value : values)
    result *= value;
  return result;
}

View View::getDense(Value buffer, ArrayRef<SymInt> shape,
                    ArrayRef<int64_t> order) {
  View view{buffer, 0, SymShape(shape), SymShape(shape.size())};
  SymInt stride = 1;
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

namespace {
/// The least and the greatest value of a sum of steps.
struct Reach {
  /// Takes fewer than `count` steps. Fails if their direction is not known.
  bool add(const SymInt &step, const SymInt &count, ArrayRef<SymInt> positive) {
    bool rises = step.isNonNegative(positive);
    (rises ? high : low) += step * (count - 1);
    return rises || (step * -1).isNonNegative(positive);
  }
  bool isBelow(const SymInt &end, ArrayRef<SymInt> positive) const {
    return low.isNonNegative(positive) &&
           (end - high - 1).isNonNegative(positive);
  }

  SymInt low, high;
};

/// One position of the mixed-radix number that an address in `from` is.
struct Digit {
  SymInt extent, fromStride, toStride;
  /// The values that the translated view gives it.
  Reach reach;
};
} // namespace

bool View::liesWithin(const SymInt &size) const {
  if (llvm::is_contained(shape, 0))
    return true;
  // A reach that wraps around could seem to be small.
  double bound = std::abs(double(offset.getConstant()));
  Reach reach{offset, offset};
  for (auto [extent, stride] : llvm::zip(shape, strides)) {
    bound += std::abs((extent.getConstant() - 1.0) * stride.getConstant());
    if (!reach.add(stride, extent, shape))
      return false;
  }
  return bound < 0x1p62 && reach.isBelow(size, shape);
}

bool View::isInjective() const {
  SymInt reach;
  Shape order = getOrder();
  for (int64_t dim : llvm::reverse(order)) {
    if (shape[dim] == 1)
      continue;
    if (!(strides[dim] - reach - 1).isNonNegative(shape))
      return false;
    reach += (shape[dim] - 1) * strides[dim];
  }
  return true;
}

Shape View::getOrder() const {
  // A dimension without a stride stays behind the one before it, so that the
  // two can still be merged. A dense view has one order for all large sizes.
  SmallVector<double> keys;
  double key = std::numeric_limits<double>::infinity();
  for (const SymInt &stride : strides) {
    if (stride != 0)
      key = std::abs(stride.evaluate([](unsigned) { return 1021.0; }));
    keys.push_back(key);
  }
  Shape order = llvm::to_vector(llvm::seq(getRank()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(-keys[a], a) < std::pair(-keys[b], b);
  });
  return order;
}

void View::addDim(const SymInt &extent, const SymInt &stride) {
  strides.push_back(extent == 1 ? 0 : stride);
  shape.push_back(extent);
}

View View::select(ArrayRef<int64_t> dims) const {
  View result{buffer, offset};
  for (int64_t dim : dims)
    result.addDim(dim < 0 ? 1 : shape[dim], dim < 0 ? 0 : strides[dim]);
  return result;
}

View View::slice(int64_t dim, const SymInt &start, const SymInt &extent,
                 const SymInt &step) const {
  View result = *this;
  result.offset += start * strides[dim];
  result.shape[dim] = extent;
  result.strides[dim] = extent == 1 ? 0 : strides[dim] * step;
  return result;
}

View View::withShape(ArrayRef<SymInt> equal) const {
  View result{buffer, offset};
  for (auto [extent, stride] : llvm::zip_equal(equal, strides))
    result.addDim(extent, stride);
  return result;
}

std::optional<View> View::reshape(ArrayRef<SymInt> newShape) const {
  View result{buffer, offset, SymShape(newShape), SymShape(newShape.size())};
  if (getNumElements() == 0)
    return result;
  // From the inside out, `left` indices of an evenly strided run are unused.
  int64_t next = getRank() - 1;
  SymInt left = 1, stride;
  for (int64_t dim = result.getRank() - 1; dim >= 0; --dim) {
    if (newShape[dim] == 1)
      continue;
    for (; !left.divide(newShape[dim]); --next) {
      if (next < 0)
        return std::nullopt;
      if (left == 1)
        stride = strides[next];
      else if (shape[next] != 1 && strides[next] != stride * left)
        return std::nullopt;
      left *= shape[next];
    }
    result.strides[dim] = stride;
    stride *= newShape[dim];
    left = *left.divide(newShape[dim]);
  }
  return result;
}

static SmallVector<Digit, 4> getDigits(const View &from, const View &to) {
  SmallVector<Digit, 4> digits;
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
  SmallVector<Digit, 4> digits = getDigits(from, to);
  // An empty view has no element to get wrong, so its extents count as
  // positive.
  bool exact = true;
  // Moves by `distance`: once, or else any number of times below `extent`.
  auto move = [&](SymInt distance, const SymInt *extent) {
    SymInt moved;
    for (Digit &digit : digits) {
      SymInt step = distance.getQuotient(digit.fromStride);
      distance = distance - step * digit.fromStride;
      moved += step * digit.toStride;
      if (extent)
        exact &= digit.reach.add(step, *extent, view.shape);
      else
        digit.reach = {step, step};
    }
    exact &= distance == 0;
    return moved;
  };
  View result{to.buffer, to.offset + move(view.offset - from.offset, nullptr)};
  for (auto [extent, stride] : llvm::zip(view.shape, view.strides))
    result.addDim(extent, move(stride, &extent));
  // The map is linear as long as no digit carries into the next.
  for (const Digit &digit : digits)
    exact &= digit.reach.isBelow(digit.extent, view.shape);
  return exact ? std::optional(result) : std::nullopt;
}

void mergeDims(ArrayRef<View *> views, int64_t first, int64_t count,
               function_ref<bool(int64_t)> mayMerge,
               function_ref<void(int64_t)> merged) {
  for (int64_t dim = first + count - 2; dim >= first; --dim) {
    auto merge = [&](const View *view) {
      SymShape shape = view->shape;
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
