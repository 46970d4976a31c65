//===- LinearModels.cpp - nn ops that absorb a scale and a shift ----------===//

#include "Dialect/Disputed.h"
#include "Dialect/FoldModels.h"
#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

/// Sets `operand` to a new constant, unless `value` is null.
static void setConstant(RewriterBase &rewriter, Operation *op,
                        MutableOperandRange operand, ElementsAttr value) {
  if (!value)
    return;
  Value constant = ConstantOp::create(rewriter, op->getLoc(), value);
  rewriter.modifyOpInPlace(op, [&] { operand.assign(constant); });
}

/// The weights of `update` in the shape of `old`.
static ElementsAttr getMatrix(const LinearUpdate &update, Value old) {
  return update.window ? withShape(update.weights, getShape(old))
                       : update.weights;
}

static bool areAll(ArrayRef<int64_t> values, int64_t wanted) {
  return size_t(llvm::count(values, wanted)) == values.size();
}

namespace {
template <typename OpT>
struct ConvolutionModel
    : LinearOpInterface::ExternalModel<ConvolutionModel<OpT>, OpT> {
  Outcome<LinearForm> describeLinear(Operation *op,
                                     ConstantEvaluator &constants) const {
    auto conv = cast<OpT>(op);
    FilterShape filter = conv.getFilterShape();
    if (filter.getOutputChannels() > ChannelAffine::maxChannels)
      return Refusal("{op} has too many channels", op);
    int64_t axis = getChannelAxis(conv.getLayout(), conv.getType().getRank());
    LinearForm form;
    form.inputAxes = {{axis, filter.getInputChannels()}};
    form.outputAxes = {{axis, filter.getOutputChannels()}};
    form.weights = conv.getFilter();
    form.weightLayout = filter.view;
    form.activation = getFusedActivation(op);
    if (conv.getBias()) {
      Outcome<Tensor> bias = constants.evaluate(conv.getBias(), "bias", op);
      if (!bias)
        return bias.getRefusal();
      if (bias->getNumElements() != filter.getOutputChannels())
        return Refusal("the bias of {op} has the wrong length", op);
      form.bias = {form.outputAxes, {1}, bias->toDoubles()};
    }

    if constexpr (std::is_same_v<OpT, ConvOp>) {
      form.window = getTaps(conv);
      if (!form.window || !areAll(form.window->padBegin, 0) ||
          !areAll(form.window->padEnd, 0))
        form.whyNoInputShift = "it pads its input with zeros";
      if (isDisputed(op))
        form.window.reset();
    } else {
      form.whyNoInputShift = "its outputs gather different numbers of taps";
    }
    return form;
  }

  void setParameters(Operation *op, RewriterBase &rewriter, const LinearForm &,
                     const LinearUpdate &update) const {
    auto conv = cast<OpT>(op);
    ElementsAttr weights = update.weights;
    if constexpr (std::is_same_v<OpT, ConvOp>) {
      if (update.window) {
        Shape shape(getShape(conv.getFilter()));
        llvm::copy(update.kernel,
                   shape.begin() + conv.getFilterShape().firstKernelAxis);
        weights = withShape(weights, shape);
        rewriter.modifyOpInPlace(
            op, [&] { cast<WindowOpInterface>(op).setWindow(*update.window); });
      }
    }
    setConstant(rewriter, op, conv.getFilterMutable(), weights);
    setConstant(rewriter, op, conv.getBiasMutable(), update.bias);
  }
};

struct DenseModel : LinearOpInterface::ExternalModel<DenseModel, DenseOp> {
  Outcome<LinearForm> describeLinear(Operation *op,
                                     ConstantEvaluator &constants) const {
    auto dense = cast<DenseOp>(op);
    RankedTensorType matrix = dense.getWeights().getType();
    if (!matrix.hasStaticShape())
      return Refusal("the weights of {op} have a dynamic shape", op);
    LinearForm form;
    form.weights = dense.getWeights();
    form.weightFactor = dense.getAlpha();
    bool transposed = dense.getTransposeWeights();
    WeightAxis input{WeightAxis::Input, matrix.getDimSize(transposed)};
    WeightAxis output{WeightAxis::Output, matrix.getDimSize(!transposed)};
    form.weightLayout = {transposed ? output : input,
                         transposed ? input : output};
    form.inputAxes = {{dense.getTransposeInput() ? 0 : 1, input.size}};
    form.outputAxes = {{1, output.size}};
    form.activation = getFusedActivation(op);
    form.window.emplace();
    if (!dense.getBias())
      return form;

    Outcome<Tensor> bias = constants.evaluate(dense.getBias(), "bias", op);
    if (!bias)
      return bias.getRefusal();
    Outcome<ChannelAffine> shift = ChannelAffine::fromAddend(
        *bias, {dense.getType().getDimSize(0), output.size});
    if (!shift)
      return Refusal("in {op}, " + shift.getRefusal().reason, op);
    form.bias = shift->then({{}, {dense.getBeta()}, {0}}).withoutScale();
    return form;
  }

  void setParameters(Operation *op, RewriterBase &rewriter, const LinearForm &,
                     const LinearUpdate &update) const {
    auto dense = cast<DenseOp>(op);
    setConstant(rewriter, op, dense.getWeightsMutable(),
                getMatrix(update, dense.getWeights()));
    setConstant(rewriter, op, dense.getBiasMutable(), update.bias);
    if (update.bias)
      rewriter.modifyOpInPlace(
          op, [&] { dense.setBetaAttr(rewriter.getF64FloatAttr(1)); });
  }
};

struct MatMulModel : LinearOpInterface::ExternalModel<MatMulModel, MatMulOp> {
  Outcome<LinearForm> describeLinear(Operation *op,
                                     ConstantEvaluator &constants) const {
    auto product = cast<MatMulOp>(op);
    // Unreachable: the folds follow floats, but others may ask too.
    if (!isa<FloatType>(product.getType().getElementType()))
      return Refusal("{op} works on integers", op);
    bool weightsOnLeft = !holdsWeights(product.getRhs(), constants);
    LinearForm form;
    form.inputOperand = weightsOnLeft;
    form.weights = op->getOperand(!weightsOnLeft);
    if (!holdsWeights(form.weights, constants))
      return Refusal("neither operand of {op} is constant", op);
    ArrayRef<int64_t> matrix = getShape(form.weights);
    int64_t inputRank = getShape(op->getOperand(form.inputOperand)).size();
    if (matrix.size() < 2 || inputRank < 2 ||
        ShapedType::isDynamicShape(matrix))
      return Refusal("{op} has a vector operand or dynamic weights", op);

    // Stacked matrices take the same scales, but give different biases.
    int64_t stacked = ShapedType::getNumElements(matrix.drop_back(2));
    if (stacked != 1) {
      form.weightLayout.push_back({WeightAxis::Kernel, stacked});
      form.whyNoInputShift = "it has several weight matrices";
    }
    int64_t rows = matrix.drop_back().back(), columns = matrix.back();
    WeightAxis input{WeightAxis::Input, weightsOnLeft ? columns : rows};
    WeightAxis output{WeightAxis::Output, weightsOnLeft ? rows : columns};
    form.weightLayout.append(
        {weightsOnLeft ? output : input, weightsOnLeft ? input : output});
    int64_t fromEnd = weightsOnLeft ? 2 : 1;
    int64_t resultRank = product.getType().getRank();
    form.inputAxes = {{inputRank - fromEnd, input.size}};
    form.outputAxes = {{resultRank - fromEnd, output.size}};
    form.hasBiasSlot = resultRank == 2 && !weightsOnLeft;
    if (matrix.size() == 2)
      form.window.emplace();
    return form;
  }

  void setParameters(Operation *op, RewriterBase &rewriter,
                     const LinearForm &form, const LinearUpdate &update) const {
    setConstant(rewriter, op, op->getOpOperand(1 - form.inputOperand),
                getMatrix(update, form.weights));
    if (!update.bias)
      return;
    Location loc = op->getLoc();
    Value result = op->getResult(0);
    Shape shape{form.outputAxes[0].size};
    bool isColumn = form.inputOperand == 1;
    if (isColumn)
      shape.push_back(1);
    Value bias =
        ConstantOp::create(rewriter, loc, withShape(update.bias, shape));
    if (form.hasBiasSlot) {
      auto dense = DenseOp::create(rewriter, loc, result.getType(),
                                   op->getOperand(0), op->getOperand(1), bias);
      dense->setDiscardableAttrs(op->getDiscardableAttrDictionary());
      return rewriter.replaceOp(op, dense);
    }
    rewriter.setInsertionPointAfter(op);
    Operation *add;
    if (isColumn)
      add = AddOp::create(rewriter, loc, result.getType(), result, bias);
    else
      add = BiasAddOp::create(rewriter, loc, result.getType(), result, bias,
                              ChannelLayout::ChannelsLast);
    rewriter.replaceAllUsesExcept(result, add->getResult(0), add);
  }
};
} // namespace

void nn::attachLinearModels(MLIRContext &context) {
  ConvOp::attachInterface<ConvolutionModel<ConvOp>>(context);
  ConvTransposeOp::attachInterface<ConvolutionModel<ConvTransposeOp>>(context);
  DenseOp::attachInterface<DenseModel>(context);
  MatMulOp::attachInterface<MatMulModel>(context);
}
