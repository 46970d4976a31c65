//===- Norms.cpp - Reference softmax and norms ----------------------------===//

#include "Reference/Kernels.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

using Row = MutableArrayRef<double>;

/// `input` with `change` applied to each run of `length` elements, which it
/// gets with the offset of the first.
static Tensor mapRows(const Tensor &input, int64_t length,
                      function_ref<void(Row, int64_t)> change) {
  Tensor result = Tensor::allocate(input.getType());
  std::vector<double> row(length);
  for (int64_t at = 0, end = input.getNumElements(); at < end; at += length) {
    input.read(at, row);
    change(row, at);
    result.write(at, row);
  }
  return result;
}

static void takeLogSoftmax(Row row) {
  double peak = llvm::accumulate(row, -HUGE_VAL, maximum);
  // The peak's own term is 1, which would round the others away.
  double *first = llvm::find(row, peak), others = 0;
  for (double &value : row) {
    value -= peak;
    others += &value == first ? value : std::exp(value);
  }
  for (double &value : row)
    value -= std::log1p(others);
}

static Tensor computeSoftmax(const Tensor &input, ArrayRef<int64_t> axes,
                             bool isLog) {
  Shape order = orderLast(axes, input.getType().getRank());
  Tensor rows = transpose(input, order);
  int64_t length =
      ShapedType::getNumElements(rows.getShape().take_back(axes.size()));
  rows = mapRows(rows, length, [&](Row row, int64_t) {
    takeLogSoftmax(row);
    if (!isLog)
      for (double &value : row)
        value = std::exp(value);
  });
  return transpose(rows, invertPermutationVector(order));
}

Tensor reference::compute(SoftmaxOp op, Inputs inputs, RankedTensorType) {
  return computeSoftmax(inputs[0], op.getAxes(), /*isLog=*/false);
}

Tensor reference::compute(LogSoftmaxOp op, Inputs inputs, RankedTensorType) {
  return computeSoftmax(inputs[0], op.getAxes(), /*isLog=*/true);
}

/// Normalizes `input` over the axes from `axis` on. `parameters` are the scale
/// and perhaps the bias, which broadcast to it.
static Tensor normalize(const Tensor &input, Inputs parameters, int64_t axis,
                        double epsilon, bool centers) {
  Tensors spread;
  for (const Tensor &parameter : parameters)
    spread.push_back(broadcast(parameter, input.getShape()));
  int64_t length =
      ShapedType::getNumElements(input.getShape().drop_front(axis));
  std::vector<double> scales(length), biases(length);
  return mapRows(input, length, [&](Row row, int64_t offset) {
    double mean = centers ? llvm::sum_of(row) / double(length) : 0, squares = 0;
    for (double value : row)
      squares += (value - mean) * (value - mean);
    double deviation = std::sqrt(squares / double(length) + epsilon);
    spread[0].read(offset, scales);
    if (spread.size() > 1)
      spread[1].read(offset, biases);
    for (auto [value, scale, bias] : llvm::zip_equal(row, scales, biases))
      value = (value - mean) / deviation * scale + bias;
  });
}

Tensor reference::compute(LayerNormOp op, Inputs inputs, RankedTensorType) {
  return normalize(inputs[0], inputs.drop_front(), op.getAxis(),
                   op.getEpsilon(), /*centers=*/true);
}

Tensor reference::compute(RmsNormOp op, Inputs inputs, RankedTensorType) {
  return normalize(inputs[0], inputs.drop_front(), op.getAxis(),
                   op.getEpsilon(), /*centers=*/false);
}

static Tensor normalizeGroups(Inputs inputs, int64_t groups, double epsilon) {
  ArrayRef<int64_t> shape = inputs[0].getShape();
  Tensors parameters;
  for (const Tensor &vector : inputs.drop_front())
    parameters.push_back(
        vector.reshape({groups, vector.getNumElements() / groups, 1}));
  Tensor grouped =
      inputs[0].reshape({shape[0], groups, shape[1] / groups,
                         ShapedType::getNumElements(shape.drop_front(2))});
  return normalize(grouped, parameters, 2, epsilon, /*centers=*/true)
      .reshape(shape);
}

Tensor reference::compute(GroupNormOp op, Inputs inputs, RankedTensorType) {
  return normalizeGroups(inputs, op.getGroups(), op.getEpsilon());
}

Tensor reference::compute(InstanceNormOp op, Inputs inputs,
                          RankedTensorType type) {
  return normalizeGroups(inputs, type.getDimSize(1), op.getEpsilon());
}
