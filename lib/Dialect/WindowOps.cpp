//===- WindowOps.cpp - Shape rules of convolutions and pools --------------===//

#include "Dialect/ShapeRules.h"
#include "nn/Dialect/NNIntegerOps.h"

using namespace mlir;
using namespace mlir::nn;

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

static LogicalResult checkSetting(Operation *op, StringRef name,
                                  std::optional<ArrayRef<int64_t>> values,
                                  size_t count, int64_t least) {
  if (!values)
    return success();
  if (values->size() != count)
    return op->emitOpError() << name << " has " << values->size()
                             << " values, but needs " << count;
  for (int64_t value : *values)
    if (value < least || value > maxWindowSetting)
      return op->emitOpError()
             << name << " must be between " << least << " and "
             << maxWindowSetting << ", but one is " << value;
  return success();
}

template <typename OpT>
static LogicalResult checkWindowSettings(OpT op, ArrayRef<int64_t> input) {
  if (input.size() < 3 || input.size() > 5)
    return op.emitOpError("input must have 1 to 3 spatial axes, but is ")
           << formatShape(input);
  if (op.getPads() && op.getPadding() != Padding::Explicit)
    return op.emitOpError("cannot have both pads and padding = ")
           << stringifyPadding(op.getPadding());
  size_t axes = input.size() - 2;
  return success(
      succeeded(checkSetting(op, "strides", op.getStrides(), axes, 1)) &&
      succeeded(checkSetting(op, "dilations", op.getDilations(), axes, 1)) &&
      succeeded(checkSetting(op, "pads", op.getPads(), 2 * axes, 0)));
}

template <typename OpT>
static Window makeWindow(OpT op, ArrayRef<int64_t> kernel) {
  Window window(kernel.size());
  for (auto [i, axis] : llvm::enumerate(window)) {
    axis.kernel = kernel[i];
    axis.padding = op.getPadding();
    if (auto strides = op.getStrides())
      axis.stride = (*strides)[i];
    if (auto dilations = op.getDilations())
      axis.dilation = (*dilations)[i];
    if (auto pads = op.getPads())
      axis.explicitPads = {(*pads)[i], (*pads)[i + kernel.size()]};
    if constexpr (std::is_same_v<OpT, ConvTransposeOp>) {
      axis.transposed = true;
      if (auto extra = op.getOutputPadding())
        axis.outputPadding = (*extra)[i];
    } else {
      axis.rounding = op.getRounding();
    }
  }
  return window;
}

/// `sizes` with the spatial ones replaced by the window's output sizes.
template <typename OpT>
static Sizes slide(OpT op, Sizes sizes) {
  int64_t index = getFirstSpatialAxis(op.getLayout());
  for (const WindowAxis &axis : op.getWindow()) {
    sizes[index] = axis.computeOutputSize(sizes[index]);
    ++index;
  }
  return sizes;
}

/// The result shapes, if each spatial axis has room for a window.
template <typename OpT>
static FailureOr<Shapes> inferWindowed(OpT op, ArrayRef<Shape> operands) {
  Shapes results = computeShapes(op, operands);
  Window window = op.getWindow();
  for (auto [i, axis] : llvm::enumerate(window)) {
    int64_t index = getFirstSpatialAxis(op.getLayout()) + i;
    int64_t input = operands[0][index], output = results[0][index];
    if (ShapedType::isStatic(output) && (output < 1 || input < 1))
      return op->emitOpError("input size ")
             << input << " along axis " << index
             << " is too small for an effective kernel of "
             << axis.getEffectiveKernel() << ": the output size would be "
             << output;
  }
  return results;
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

/// The groups of a convolution whose input has `channels`.
template <typename OpT>
static int64_t countGroups(OpT op, int64_t channels) {
  bool implied = op.getFilterLayout() == FilterLayout::OneHWO &&
                 op.getGroups() == 1 && ShapedType::isStatic(channels);
  return implied ? channels : op.getGroups();
}

template <typename OpT>
static int64_t getDeclaredChannels(OpT op) {
  RankedTensorType type = op.getInput().getType();
  return type.getDimSize(getChannelAxis(op.getLayout(), type.getRank()));
}

template <typename OpT>
static FilterShape decodeFilter(OpT op) {
  return {op.getFilter().getType().getShape(), op.getFilterLayout(),
          countGroups(op, getDeclaredChannels(op))};
}

template <typename OpT>
static LogicalResult checkFilter(OpT op, size_t rank) {
  ArrayRef<int64_t> shape = op.getFilter().getType().getShape();
  if (shape.size() != rank || *llvm::min_element(shape) < 1)
    return op.emitOpError("filter must have ")
           << rank << " static sizes of at least 1, but is "
           << formatShape(shape);
  bool is1HWO = op.getFilterLayout() == FilterLayout::OneHWO;
  if (is1HWO && shape.front() != 1)
    return op.emitOpError("a 1hwo filter must start with 1, but is ")
           << formatShape(shape);
  if (is1HWO && ShapedType::isDynamic(getDeclaredChannels(op)))
    return op.emitOpError("a 1hwo filter needs a static channel count");

  int64_t groups = countGroups(op, getDeclaredChannels(op));
  if (groups < 1)
    return op.emitOpError("groups must be at least 1, but is ") << groups;
  FilterShape filter = decodeFilter(op);
  int64_t viewed = 1;
  for (const WeightAxis &axis : filter.view)
    viewed *= axis.size;
  if (viewed != multiplySizes(shape) ||
      (groups != 1 && groups != filter.groups))
    return op.emitOpError("cannot divide a filter of ")
           << formatShape(shape) << " into " << groups << " groups";
  return checkSetting(op, "kernel", ArrayRef(filter.kernel), rank - 2, 1);
}

template <typename OpT>
static FailureOr<Shapes> inferConvolution(OpT op, ArrayRef<Shape> operands) {
  const Shape &shape = operands[0];
  if (failed(checkWindowSettings(op, shape)) ||
      failed(checkFilter(op, shape.size())))
    return failure();
  FilterShape filter = op.getFilterShape();
  int64_t channels = shape[getChannelAxis(op.getLayout(), shape.size())];
  if (!mayBeEqual(channels, filter.getInputChannels()))
    return op.emitOpError("input has ")
           << channels << " channels, but the filter takes "
           << filter.getInputChannels();
  if (op.getBias() && failed(checkChannels(op, "bias", operands[2],
                                           filter.getOutputChannels())))
    return failure();
  return inferWindowed(op, operands);
}

template <typename OpT>
static ResultSizes computeConvolutionSizes(OpT op, Sizes input) {
  input[getChannelAxis(op.getLayout(), input.size())] =
      op.getFilterShape().getOutputChannels();
  return {slide(op, std::move(input))};
}

FilterShape ConvOp::getFilterShape() { return decodeFilter(*this); }

Window ConvOp::getWindow() {
  return makeWindow(*this, getFilterShape().kernel);
}

ResultSizes ConvOp::computeSizes(ArrayRef<Sizes> operands) {
  return computeConvolutionSizes(*this, operands[0]);
}

FailureOr<Shapes> ConvOp::inferShapes(ArrayRef<Shape> operands) {
  if (getRounding() == Rounding::Onnx)
    return emitOpError("rounding must be floor or ceil");
  return inferConvolution(*this, operands);
}

FilterShape IntegerConvOp::getFilterShape() { return decodeFilter(*this); }

Window IntegerConvOp::getWindow() {
  return makeWindow(*this, getFilterShape().kernel);
}

ResultSizes IntegerConvOp::computeSizes(ArrayRef<Sizes> operands) {
  return computeConvolutionSizes(*this, operands[0]);
}

FailureOr<Shapes> IntegerConvOp::inferShapes(ArrayRef<Shape> operands) {
  return inferConvolution(*this, operands);
}

FilterShape ConvTransposeOp::getFilterShape() { return decodeFilter(*this); }

Window ConvTransposeOp::getWindow() {
  return makeWindow(*this, getFilterShape().kernel);
}

ResultSizes ConvTransposeOp::computeSizes(ArrayRef<Sizes> operands) {
  return computeConvolutionSizes(*this, operands[0]);
}

FailureOr<Shapes> ConvTransposeOp::inferShapes(ArrayRef<Shape> operands) {
  if (operands[0].size() > 2 &&
      failed(checkSetting(*this, "output_padding", getOutputPadding(),
                          operands[0].size() - 2, 0)))
    return failure();
  return inferConvolution(*this, operands);
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

template <typename OpT>
static FailureOr<Shapes> inferPool(OpT op, const Shape &input) {
  if (failed(checkWindowSettings(op, input)) ||
      failed(checkSetting(op, "kernel", op.getKernel(), input.size() - 2, 1)))
    return failure();
  return inferWindowed(op, input);
}

Window MaxPoolOp::getWindow() { return makeWindow(*this, getKernel()); }

ResultSizes MaxPoolOp::computeSizes(ArrayRef<Sizes> operands) {
  return {slide(*this, operands[0])};
}

FailureOr<Shapes> MaxPoolOp::inferShapes(ArrayRef<Shape> operands) {
  return inferPool(*this, operands[0]);
}

Window AvgPoolOp::getWindow() { return makeWindow(*this, getKernel()); }

ResultSizes AvgPoolOp::computeSizes(ArrayRef<Sizes> operands) {
  return {slide(*this, operands[0])};
}

FailureOr<Shapes> AvgPoolOp::inferShapes(ArrayRef<Shape> operands) {
  return inferPool(*this, operands[0]);
}
