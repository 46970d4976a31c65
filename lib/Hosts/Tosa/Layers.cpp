//===- Layers.cpp - TOSA's convolutions and matrix products ---------------===//
//
//   %0 = tosa.conv2d %x, %w, %b, ...
//   %1 = tosa.mul %0, %s, ...     ->     %2 = tosa.conv2d %x, %w', %b', ...
//   %2 = tosa.add %1, %t
//
// Activations are channels-last. Weights are [OC, K..., IC], but [KH, KW, C, M]
// for a depthwise convolution. A bias has OC elements, or one for all. A
// tosa.matmul has no bias, so a shift that it absorbs becomes a tosa.add.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Constants.h"
#include "Hosts/Tosa/Tosa.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

static ArrayRef<int64_t> getWindowAttr(Operation *op, StringRef name) {
  return op->getAttrOfType<DenseI64ArrayAttr>(name).asArrayRef();
}

bool hosts::isTosaLinear(OperationName name) {
  return llvm::is_contained(
      {TypeID::get<tosa::Conv2DOp>(), TypeID::get<tosa::Conv3DOp>(),
       TypeID::get<tosa::DepthwiseConv2DOp>(), TypeID::get<tosa::MatMulOp>(),
       TypeID::get<tosa::TransposeConv2DOp>()},
      name.getTypeID());
}

/// `shape` is that of the weights, [N, rows, columns].
static void describeProduct(ArrayRef<int64_t> shape, LinearForm &form) {
  bool isLeft = form.inputOperand == 1;
  WeightAxis input{WeightAxis::Input, shape[isLeft ? 2 : 1]};
  WeightAxis output{WeightAxis::Output, shape[isLeft ? 1 : 2]};
  form.weightLayout = {{WeightAxis::Group, shape[0]},
                       isLeft ? output : input,
                       isLeft ? input : output};
  form.inputAxes = {{0, shape[0]}, {isLeft ? 1 : 2, input.size}};
  form.outputAxes = {{0, shape[0]}, {isLeft ? 1 : 2, output.size}};
  form.hasBiasSlot = false;
  form.window.emplace();
}

/// `value` before the slices that only cut off its ends.
static Value skipCrops(Value value) {
  while (auto slice = value.getDefiningOp<tosa::SliceOp>()) {
    std::optional<SmallVector<int64_t>> starts =
        readTosaShape(slice.getStart());
    if (!starts || starts->size() != getShape(slice).size() ||
        llvm::any_of(*starts, [](int64_t start) { return start != 0; }))
      break;
    value = slice->getOperand(0);
  }
  return value;
}

/// TOSA demands that the last window ends with the input. So front ends slice
/// off what a stride leaves over, which counts as negative padding.
static void readCrops(Operation *op, LinearForm &form) {
  Value input = op->getOperand(0), whole = skipCrops(input);
  ArrayRef<int64_t> from = getShape(whole), to = getShape(input);
  if (whole == input || from.size() != to.size() ||
      ShapedType::isDynamicShape(from) || ShapedType::isDynamicShape(to) ||
      from.front() != to.front() || from.back() != to.back())
    return;
  SmallVector<int64_t> ends = form.window->padEnd;
  for (auto [index, end] : llvm::enumerate(ends)) {
    int64_t cut = from[index + 1] - to[index + 1];
    if (cut != 0 && end != 0)
      return;
    end -= cut;
  }
  form.window->padEnd = ends;
  form.isPaddedByProducer = true;
}

static TapWindow readTosaTaps(Operation *op) {
  TapWindow window;
  llvm::append_range(window.strides, getWindowAttr(op, "stride"));
  llvm::append_range(window.dilations, getWindowAttr(op, "dilation"));
  for (auto [index, size] : llvm::enumerate(getWindowAttr(op, "pad")))
    (index % 2 ? window.padEnd : window.padBegin).push_back(size);
  return window;
}

bool hosts::hasTosaWindow(OperationName name) {
  return llvm::is_contained({TypeID::get<tosa::Conv2DOp>(),
                             TypeID::get<tosa::Conv3DOp>(),
                             TypeID::get<tosa::DepthwiseConv2DOp>()},
                            name.getTypeID());
}

Outcome<WindowForm> hosts::describeTosaWindow(Operation *op) {
  WindowForm form;
  form.taps = readTosaTaps(op);
  ArrayRef<int64_t> filter = getShape(op->getOperand(1));
  size_t count = form.taps.strides.size();
  if (filter.size() != count + 2 || ShapedType::isDynamicShape(filter) ||
      getShape(op->getOperand(0)).size() != filter.size() ||
      getShape(op->getResult(0)).size() != filter.size())
    return Refusal("the shapes of {op} are not known", op);
  llvm::append_range(form.kernel,
                     filter.slice(!isa<tosa::DepthwiseConv2DOp>(op), count));
  llvm::append_range(form.spatialAxes, llvm::seq_inclusive<int64_t>(1, count));
  return form;
}

void hosts::setTosaWindow(Operation *op, const TapWindow &taps) {
  SmallVector<int64_t> pads;
  for (auto [begin, end] : llvm::zip_equal(taps.padBegin, taps.padEnd))
    pads.append({begin, std::max<int64_t>(end, 0)});
  Builder builder(op->getContext());
  op->setAttr("pad", builder.getDenseI64ArrayAttr(pads));
  op->setAttr("dilation", builder.getDenseI64ArrayAttr(taps.dilations));
}

static void describeWindow(Operation *op, LinearForm &form) {
  if (isa<tosa::TransposeConv2DOp>(op)) {
    form.whyNoInputShift = "its outputs gather different numbers of taps";
    return;
  }
  form.window = readTosaTaps(op);
  if (llvm::any_of(getWindowAttr(op, "pad"),
                   [](int64_t size) { return size != 0; }))
    form.whyNoInputShift = "it pads its input with zeros";
  readCrops(op, form);
}

static Objection describeConvolution(Operation *op, ArrayRef<int64_t> shape,
                                     LinearForm &form,
                                     ConstantEvaluator &constants) {
  for (int64_t size : shape)
    form.weightLayout.push_back({WeightAxis::Kernel, size});
  int64_t axis = shape.size() - 1, inputs = shape[axis], outputs = shape[0];
  if (isa<tosa::DepthwiseConv2DOp>(op)) {
    form.weightLayout[2].role = WeightAxis::Group;
    form.weightLayout[3].role = WeightAxis::Output;
    inputs = shape[2];
    outputs = shape[2] * shape[3];
  } else {
    form.weightLayout[0].role = WeightAxis::Output;
    form.weightLayout[axis].role = WeightAxis::Input;
  }
  form.inputAxes = {{axis, inputs}};
  form.outputAxes = {{axis, outputs}};
  describeWindow(op, form);

  Outcome<Tensor> bias = constants.evaluate(op->getOperand(2), "bias", op);
  if (!bias)
    return bias.getRefusal();
  if (outputs > ChannelAffine::maxChannels ||
      (bias->getNumElements() != 1 && bias->getNumElements() != outputs))
    return Refusal("the bias of {op} has an unsupported length", op);
  form.bias = {form.outputAxes, {1}, bias->toDoubles()};
  form.biasType = bias->getElementType();
  return std::nullopt;
}

static Objection checkPlainFloats(Operation *op, ConstantEvaluator &constants) {
  if (!llvm::all_of(op->getOperandTypes(), isFloatTensor) ||
      !isFloatTensor(op->getResult(0).getType()))
    return Refusal("{op} is quantized, or has no known rank", op);
  for (Value zeroPoint : op->getOperands().take_back(2))
    if (readUniform(zeroPoint, constants) != 0.0)
      return Refusal("a zero point of {op} is not known to be zero", op);
  return std::nullopt;
}

Outcome<Crossing> hosts::describeTosaProduct(Operation *op,
                                             ConstantEvaluator &constants) {
  if (Objection objection = checkPlainFloats(op, constants))
    return *objection;
  if (!multipliesActivations(op, constants))
    return refuseUnknown(op);
  return multiplyTensors(Crossing::keepingAxes(3, {1, 2}));
}

Outcome<LinearForm> hosts::describeTosaLinear(Operation *op,
                                              ConstantEvaluator &constants) {
  if (Objection objection = checkPlainFloats(op, constants))
    return *objection;
  LinearForm form;
  bool isProduct = isa<tosa::MatMulOp>(op);
  form.inputOperand = isProduct && !constants.isConstant(op->getOperand(1)) &&
                      constants.isConstant(op->getOperand(0));
  form.weights = op->getOperand(1 - form.inputOperand);
  Outcome<Tensor> weights = constants.evaluate(form.weights, "weight", op);
  if (!weights)
    return weights.getRefusal();
  if (Objection objection = checkPrecision(op, form))
    return *objection;
  if (isProduct)
    describeProduct(weights->getShape(), form);
  else if (Objection objection =
               describeConvolution(op, weights->getShape(), form, constants))
    return *objection;
  // TOSA's verifiers do not check this for every op.
  if (Objection objection = checkChannels(op, form))
    return *objection;
  return form;
}

static void setWindow(RewriterBase &rewriter, Operation *op,
                      const LinearForm &form, const TapWindow &window) {
  Value input = op->getOperand(0);
  if (form.isPaddedByProducer)
    input = skipCrops(input);
  SmallVector<int64_t> shape(getShape(input));
  for (auto [index, end] : llvm::enumerate(window.padEnd))
    shape[index + 1] += std::min<int64_t>(end, 0);
  if (ArrayRef(shape) != getShape(input))
    input = tosa::SliceOp::create(
        rewriter, op->getLoc(), cast<ShapedType>(input.getType()).clone(shape),
        input,
        createTosaShape(rewriter, op, SmallVector<int64_t>(shape.size())),
        createTosaShape(rewriter, op, shape));
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(0, input);
    setTosaWindow(op, window);
  });
}

void hosts::setTosaParameters(Operation *op, RewriterBase &rewriter,
                              const LinearForm &form,
                              const LinearUpdate &update) {
  if (update.weights) {
    auto sizes = llvm::map_to_vector(form.weightLayout,
                                     [](WeightAxis axis) { return axis.size; });
    setTosaConstant(rewriter, op, 1 - form.inputOperand,
                    withShape(update.weights, sizes));
  }
  if (!update.kernel.empty())
    setWindow(rewriter, op, form, *update.window);
  if (!update.bias)
    return;
  if (form.hasBiasSlot)
    return setTosaConstant(rewriter, op, 2, update.bias);

  SmallVector<int64_t> shape(3, 1);
  for (const ChannelAffine::Axis &axis : form.outputAxes)
    shape[axis.index] = axis.size;
  Value bias = createTosaConstant(rewriter, op, withShape(update.bias, shape));
  Value result = op->getResult(0);
  rewriter.setInsertionPointAfter(op);
  auto add = tosa::AddOp::create(rewriter, op->getLoc(), result.getType(),
                                 result, bias);
  rewriter.replaceAllUsesExcept(result, add, add);
}
