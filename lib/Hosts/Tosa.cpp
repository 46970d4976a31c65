//===- Tosa.cpp - TOSA in the folds ---------------------------------------===//
//
// Activations are channels-last. Weights are [OC, K..., IC], but [KH, KW, C, M]
// for a depthwise convolution. A bias has OC elements, or one for all.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Constants.h"
#include "Hosts/Models.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

static Value createConstant(OpBuilder &builder, Operation *user,
                            ElementsAttr value) {
  return tosa::ConstOp::create(builder, user->getLoc(), value.getType(), value);
}

static void setConstant(RewriterBase &rewriter, Operation *op, unsigned operand,
                        ElementsAttr value) {
  Value constant = createConstant(rewriter, op, value);
  rewriter.modifyOpInPlace(op, [&] { op->setOperand(operand, constant); });
}

static ArrayRef<int64_t> getSetting(Operation *op, StringRef name) {
  return op->getAttrOfType<DenseI64ArrayAttr>(name).asArrayRef();
}

/// The entries of a tosa.const_shape.
static std::optional<SmallVector<int64_t>> getShapeValues(Value shape) {
  DenseIntElementsAttr values;
  if (!matchPattern(shape, m_Constant(&values)))
    return std::nullopt;
  return llvm::to_vector(values.getValues<int64_t>());
}

//===----------------------------------------------------------------------===//
// Convolutions and products
//===----------------------------------------------------------------------===//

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

static void describeWindow(Operation *op, LinearForm &form) {
  if (isa<tosa::TransposeConv2DOp>(op)) {
    form.whyNoInputShift = "its outputs gather different numbers of taps";
    return;
  }
  TapWindow &window = form.window.emplace();
  llvm::append_range(window.strides, getSetting(op, "stride"));
  llvm::append_range(window.dilations, getSetting(op, "dilation"));
  for (auto [index, size] : llvm::enumerate(getSetting(op, "pad"))) {
    (index % 2 ? window.padEnd : window.padBegin).push_back(size);
    if (size != 0)
      form.whyNoInputShift = "it pads its input with zeros";
  }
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

/// TOSA's verifiers leave some of these comparisons out.
static bool hasChannels(Value value, ArrayRef<ChannelAffine::Axis> axes) {
  return llvm::all_of(axes, [&](const ChannelAffine::Axis &axis) {
    int64_t size = getShape(value)[axis.index];
    return size == axis.size || ShapedType::isDynamic(size);
  });
}

Outcome<LinearForm> hosts::describeTosaLinear(Operation *op,
                                              ConstantEvaluator &constants) {
  if (!llvm::all_of(op->getOperandTypes(), isFloatTensor) ||
      !isFloatTensor(op->getResult(0).getType()))
    return Refusal("{op} is quantized, or has no known rank", op);
  for (Value zeroPoint : op->getOperands().take_back(2))
    if (readUniform(zeroPoint, constants) != 0.0)
      return Refusal("a zero point of {op} is not known to be zero", op);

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
  if (!hasChannels(op->getOperand(form.inputOperand), form.inputAxes) ||
      !hasChannels(op->getResult(0), form.outputAxes))
    return Refusal("the weights of {op} do not fit its channels", op);
  return form;
}

void hosts::setTosaParameters(Operation *op, RewriterBase &rewriter,
                              const LinearForm &form,
                              const LinearUpdate &update) {
  if (update.weights) {
    auto sizes = llvm::map_to_vector(form.weightLayout,
                                     [](WeightAxis axis) { return axis.size; });
    setConstant(rewriter, op, 1 - form.inputOperand,
                withShape(update.weights, sizes));
  }
  if (!update.kernel.empty()) {
    SmallVector<int64_t> pads;
    for (auto [begin, end] :
         llvm::zip_equal(update.window->padBegin, update.window->padEnd))
      pads.append({begin, end});
    rewriter.modifyOpInPlace(op, [&] {
      op->setAttr("pad", rewriter.getDenseI64ArrayAttr(pads));
      op->setAttr("dilation",
                  rewriter.getDenseI64ArrayAttr(update.window->dilations));
    });
  }
  if (!update.bias)
    return;
  if (form.hasBiasSlot)
    return setConstant(rewriter, op, 2, update.bias);

  SmallVector<int64_t> shape(3, 1);
  for (const ChannelAffine::Axis &axis : form.outputAxes)
    shape[axis.index] = axis.size;
  Value bias = createConstant(rewriter, op, withShape(update.bias, shape));
  Value result = op->getResult(0);
  rewriter.setInsertionPointAfter(op);
  auto add = tosa::AddOp::create(rewriter, op->getLoc(), result.getType(),
                                 result, bias);
  rewriter.replaceAllUsesExcept(result, add, add);
}

void hosts::setTosaAffine(Operation *op, RewriterBase &rewriter,
                          const AffineForm &form, const ChannelAffine &affine) {
  Value input = op->getOperand(form.inputOperand);
  ElementsAttr value = makeAttribute(
      affine.getBroadcastShape(getShape(input).size()), form.parameterType,
      form.holdsScale ? affine.getScale() : affine.getShift());
  if (!isa<tosa::SubOp>(op) || form.inputOperand == 1)
    return setConstant(rewriter, op, 1 - form.inputOperand, value);
  // Back ends look for an add where they look for a bias.
  rewriter.replaceOpWithNewOp<tosa::AddOp>(op, op->getResult(0).getType(),
                                           input,
                                           createConstant(rewriter, op, value));
}

//===----------------------------------------------------------------------===//
// Crossings and evaluation
//===----------------------------------------------------------------------===//

/// An op that mixes the elements along `axes`.
static Crossing mixing(Operation *op, ArrayRef<int64_t> axes) {
  return Crossing::keepingAxes(getShape(op->getResult(0)).size(), axes);
}

static Crossing pickingExtreme(Operation *op, ArrayRef<int64_t> axes) {
  Crossing crossing = mixing(op, axes);
  crossing.needsPositiveScale = true;
  return crossing;
}

static Outcome<Crossing> describeSlice(tosa::SliceOp op) {
  std::optional<SmallVector<int64_t>> starts = getShapeValues(op.getStart());
  if (!starts || starts->size() != getShape(op).size())
    return Refusal("the start of {op} is not constant", op);
  Crossing crossing;
  crossing.kind = Crossing::Kind::Slice;
  crossing.ranges.emplace_back();
  for (int64_t start : *starts)
    crossing.ranges[0].push_back({start, 1});
  return crossing;
}

static Outcome<Crossing> describeTosaPad(tosa::PadOp op,
                                         ConstantEvaluator &constants) {
  std::optional<SmallVector<int64_t>> pads = getShapeValues(op.getPadding());
  // Unreachable: the verifier rejects it.
  if (!pads)
    return Refusal("the padding of {op} is not constant", op);
  SmallVector<int64_t> padded;
  for (auto [index, size] : llvm::enumerate(*pads))
    if (size != 0)
      padded.push_back(index / 2);
  return describePad(op, padded, op.getPadConst(), constants);
}

static Outcome<Crossing> describeByKind(Operation *op,
                                        ConstantEvaluator &constants) {
  // A pool's padding is narrower than its window, and never counts.
  return llvm::TypeSwitch<Operation *, Outcome<Crossing>>(op)
      .Case<tosa::AvgPool2dOp, tosa::ResizeOp>(
          [](Operation *op) { return mixing(op, {1, 2}); })
      .Case([](tosa::MaxPool2dOp op) { return pickingExtreme(op, {1, 2}); })
      .Case<tosa::ReduceMaxOp, tosa::ReduceMinOp>(
          [](auto op) { return pickingExtreme(op, int64_t(op.getAxis())); })
      .Case([](tosa::ReduceSumOp op) {
        Crossing crossing = mixing(op, int64_t(op.getAxis()));
        crossing.whyNoShift = "it adds up elements";
        return crossing;
      })
      .Case(
          [](tosa::ReverseOp op) { return mixing(op, int64_t(op.getAxis())); })
      .Case([](tosa::ReshapeOp) { return describeReshape(0); })
      .Case([](tosa::ConcatOp op) { return describeConcat(op, op.getAxis()); })
      .Case([](tosa::SliceOp op) { return describeSlice(op); })
      .Case([&](tosa::PadOp op) { return describeTosaPad(op, constants); })
      .Default([&](Operation *op) {
        return describeElementwiseCrossing(op, constants);
      });
}

/// TOSA's verifiers let a resize change the type, and a pool the channels.
static bool keepsTypeAndSizes(Operation *op, const Crossing &crossing) {
  Value input = op->getOperand(crossing.operands[0]), result = op->getResult(0);
  for (auto [source, size] : llvm::zip(crossing.sourceAxes, getShape(result)))
    if (source != Crossing::mixed && size_t(source) < getShape(input).size() &&
        failed(verifyCompatibleDims({getShape(input)[source], size})))
      return false;
  return getElementTypeOrSelf(input) == getElementTypeOrSelf(result);
}

Outcome<Crossing> hosts::describeTosaCrossing(Operation *op,
                                              ConstantEvaluator &constants) {
  Outcome<Crossing> crossing = describeByKind(op, constants);
  if (crossing && !keepsTypeAndSizes(op, *crossing))
    return Refusal("{op} changes the type or the size of its channels", op);
  return crossing;
}

/// Takes as many elements as the result has.
static Evaluation evaluateSlice(Operation *op, ArrayRef<int64_t> starts,
                                ArrayRef<int64_t> steps) {
  return {{op->getOperand(0)},
          [op, starts = starts.vec(),
           steps = steps.vec()](ArrayRef<Tensor> inputs, int64_t budget) {
            return slice(inputs[0], starts, getShape(op->getResult(0)), steps,
                         budget);
          }};
}

std::optional<Evaluation> hosts::getTosaEvaluation(Operation *op) {
  if (isa<tosa::ReshapeOp>(op))
    return evaluateAsReshape(op);
  if (auto concat = dyn_cast<tosa::ConcatOp>(op))
    return evaluateAsConcat(op, concat.getAxis());
  if (!isa<tosa::SliceOp, tosa::ReverseOp>(op))
    return getElementwiseEvaluation(op);

  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  SmallVector<int64_t> starts(shape.size()), steps(shape.size(), 1);
  // Unreachable: the verifiers compare the ranks of all that can be constant.
  if (getShape(op->getOperand(0)).size() != shape.size())
    return std::nullopt;
  if (auto reverse = dyn_cast<tosa::ReverseOp>(op)) {
    starts[reverse.getAxis()] = shape[reverse.getAxis()] - 1;
    steps[reverse.getAxis()] = -1;
    return evaluateSlice(op, starts, steps);
  }
  std::optional<SmallVector<int64_t>> given = getShapeValues(op->getOperand(1));
  if (!given)
    return std::nullopt;
  // Unreachable: the verifier compares them.
  if (given->size() != shape.size())
    return std::nullopt;
  return evaluateSlice(op, *given, steps);
}
