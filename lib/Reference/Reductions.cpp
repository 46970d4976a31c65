//===- Reductions.cpp - Reference reductions and top-k --------------------===//

#include "Reference/Kernels.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

std::pair<int64_t, int64_t> reference::getIntegerRange(Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (type.isUnsignedInteger())
    return {0, llvm::maxUIntN(width)};
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

Shape reference::orderLast(ArrayRef<int64_t> axes, int64_t rank) {
  Shape order;
  for (int64_t axis : llvm::seq(rank))
    if (!llvm::is_contained(axes, axis))
      order.push_back(axis);
  llvm::append_range(order, axes);
  return order;
}

/// A matrix with one row for each element of the result.
static Tensor gatherRows(const Tensor &input, ArrayRef<int64_t> axes,
                         int64_t rows) {
  return transpose(input, orderLast(axes, input.getType().getRank()))
      .reshape({rows, input.getNumElements() / rows});
}

double reference::reduceRow(ReduceKind kind, ArrayRef<double> row) {
  switch (kind) {
  case ReduceKind::Sum:
    return llvm::sum_of(row);
  case ReduceKind::Product:
    return llvm::product_of(row);
  case ReduceKind::Min:
    return llvm::accumulate(row, HUGE_VAL, minimum);
  case ReduceKind::Max:
    return llvm::accumulate(row, -HUGE_VAL, maximum);
  }
  llvm_unreachable("unknown reduction");
}

int64_t reference::reduceRow(ReduceKind kind, Type type,
                             ArrayRef<int64_t> row) {
  auto less = [&](int64_t a, int64_t b) { return isLess(type, a, b); };
  switch (kind) {
  case ReduceKind::Sum:
    return llvm::sum_of(row, uint64_t(0));
  case ReduceKind::Product:
    return llvm::product_of(row, uint64_t(1));
  case ReduceKind::Min:
    return row.empty() ? getIntegerRange(type).second
                       : *llvm::min_element(row, less);
  case ReduceKind::Max:
    return row.empty() ? getIntegerRange(type).first
                       : *llvm::max_element(row, less);
  }
  llvm_unreachable("unknown reduction");
}

static Tensor reduceFloats(const Tensor &input, ArrayRef<int64_t> axes,
                           RankedTensorType type,
                           function_ref<double(ArrayRef<double>)> formula) {
  Tensor rows = gatherRows(input, axes, type.getNumElements());
  Tensor result = Tensor::allocate(type);
  std::vector<double> row(rows.getShape()[1]);
  for (int64_t i : llvm::seq(type.getNumElements())) {
    rows.read(i * row.size(), row);
    result.setDouble(i, formula(row));
  }
  return result;
}

Tensor reference::compute(MeanOp op, Inputs inputs, RankedTensorType type) {
  return reduceFloats(inputs[0], op.getAxes(), type, [](ArrayRef<double> row) {
    return llvm::sum_of(row) / double(row.size());
  });
}

Tensor reference::compute(ReduceOp op, Inputs inputs, RankedTensorType type) {
  ReduceKind kind = op.getKind();
  if (isa<FloatType>(type.getElementType()))
    return reduceFloats(
        inputs[0], op.getAxes(), type,
        [&](ArrayRef<double> row) { return reduceRow(kind, row); });
  Tensor rows = gatherRows(inputs[0], op.getAxes(), type.getNumElements());
  std::vector<int64_t> values = rows.toInts();
  int64_t length = rows.getShape()[1];
  Tensor result = Tensor::allocate(type);
  for (int64_t i : llvm::seq(type.getNumElements()))
    result.setInt(i, reduceRow(kind, type.getElementType(),
                               ArrayRef(values).slice(i * length, length)));
  return result;
}

Tensors reference::compute(TopKOp op, Inputs inputs, RankedTensorType) {
  return selectTopK(inputs[0], op.getAxis(), op.getK(), op.getSmallest());
}

Tensors reference::selectTopK(const Tensor &given, int64_t axis, int64_t k,
                              bool smallest) {
  Type element = given.getElementType(),
       i64 = IntegerType::get(element.getContext(), 64);
  Shape shape(given.getShape());
  int64_t last = shape.size() - 1, length = std::exchange(shape[axis], k);
  auto type = RankedTensorType::get(shape, element);
  if (type.getNumElements() == 0)
    return {Tensor::allocate(type), Tensor::allocate(type.clone(shape, i64))};
  Tensor input = moveAxis(given, axis, last);
  std::rotate(shape.begin() + axis, shape.begin() + axis + 1, shape.end());
  Tensor values = Tensor::allocate(type.clone(shape));
  Tensor indices = Tensor::allocate(type.clone(shape, i64));

  bool isFloat = isa<FloatType>(element);
  auto precedes = [&](int64_t a, int64_t b) {
    if (!isFloat)
      return isLess(element, input.getInt(smallest ? a : b),
                    input.getInt(smallest ? b : a));
    double x = input.getDouble(a), y = input.getDouble(b);
    return !std::isnan(y) && (std::isnan(x) || (smallest ? x < y : x > y));
  };
  std::vector<int64_t> order(length);
  for (int64_t row : llvm::seq(type.getNumElements() / k)) {
    std::iota(order.begin(), order.end(), row * length);
    llvm::sort(order, [&](int64_t a, int64_t b) {
      return a < b ? !precedes(b, a) : precedes(a, b);
    });
    for (int64_t i : llvm::seq(k)) {
      indices.setInt(row * k + i, order[i] - row * length);
      if (isFloat)
        values.setDouble(row * k + i, input.getDouble(order[i]));
      else
        values.setInt(row * k + i, input.getInt(order[i]));
    }
  }
  return {moveAxis(values, last, axis), moveAxis(indices, last, axis)};
}
