//===- Resize.cpp - Reference resampling ----------------------------------===//

#include "Dialect/Resize.h"

#include "Reference/Kernels.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

/// The index along `axis` of each element of a tensor of `shape`.
static auto indexAlong(ArrayRef<int64_t> shape, int64_t axis) {
  return [stride = getStrides(shape)[axis], size = shape[axis]](int64_t i) {
    return i / stride % size;
  };
}

static Tensor takeTap(const Tensor &input, const ResizedAxis &axis,
                      const ResizedAxis::Tap &tap) {
  return take(input, axis.axis, axis.outputs,
              [&](int64_t output) { return tap.places[output]; });
}

/// In f64.
static Tensor interpolate(const Tensor &input, const ResizedAxis &axis) {
  Shape shape(input.getShape());
  shape[axis.axis] = axis.outputs;
  auto type =
      RankedTensorType::get(shape, Float64Type::get(axis.op.getContext()));
  auto getOutput = indexAlong(shape, axis.axis);
  std::vector<double> sums(type.getNumElements());
  for (const ResizedAxis::Tap &tap : axis.getTaps()) {
    std::vector<double> values = takeTap(input, axis, tap).toDoubles();
    for (auto [i, sum] : llvm::enumerate(sums))
      sum += values[i] * tap.weights[getOutput(i)];
  }
  return Tensor::fromDoubles(type, sums);
}

Tensor reference::compute(ResizeOp op, Inputs inputs, RankedTensorType type) {
  Tensor result = inputs[0];
  SmallVector<ResizedAxis> axes = getResizedAxes(op, result.getShape());
  bool isNearest = op.getMode() == ResizeMode::Nearest;
  for (const ResizedAxis &axis : axes)
    result = isNearest ? takeTap(result, axis, axis.getTaps().front())
                       : interpolate(result, axis);
  if (axes.empty() || (isNearest && !op.getRoi()))
    return result;

  bool rounds = !isNearest && type.getElementType().isInteger();
  Tensor stored = Tensor::allocate(type);
  for (int64_t i : llvm::seq(type.getNumElements())) {
    if (result.getElementType().isInteger())
      stored.setInt(i, result.getInt(i));
    else
      stored.setDouble(i, rounds ? std::rint(result.getDouble(i))
                                 : result.getDouble(i));
  }
  if (!op.getRoi())
    return stored;
  double fill =
      rounds ? std::rint(op.getExtrapolation()) : op.getExtrapolation();
  for (const ResizedAxis &axis : axes) {
    auto getOutput = indexAlong(type.getShape(), axis.axis);
    for (int64_t i : llvm::seq(type.getNumElements()))
      if (axis.isOutside(getOutput(i)))
        stored.setDouble(i, fill);
  }
  return stored;
}
