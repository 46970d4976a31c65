//===- AffineModels.cpp - nn ops that are a scale and a shift -------------===//

#include "Dialect/FoldModels.h"
#include "Support/Shapes.h"

#include <algorithm>
#include <cmath>

using namespace mlir;
using namespace mlir::nn;

Value nn::createConstant(OpBuilder &builder, Location loc,
                         ArrayRef<int64_t> shape, Type elementType,
                         ArrayRef<double> values) {
  Tensor tensor =
      Tensor::fromDoubles(RankedTensorType::get(shape, elementType), values);
  return ConstantOp::create(builder, loc, tensor.toDenseAttribute());
}

Value nn::createRemainder(OpBuilder &builder, Operation *op, Value input) {
  Type type = op->getResult(0).getType();
  if (input.getType() != type)
    input = IdentityOp::create(builder, op->getLoc(), type, input);
  if (auto activated = dyn_cast<ActivatedOpInterface>(op))
    return createActivation(builder, op->getLoc(), activated.getActivation(),
                            input);
  return input;
}

namespace {
template <typename Model, typename OpT>
struct AffineModel : AffineOpInterface::ExternalModel<Model, OpT> {
  Value bypass(Operation *op, RewriterBase &rewriter, Value input) const {
    return createRemainder(rewriter, op, input);
  }
};

struct BatchNormModel : AffineModel<BatchNormModel, BatchNormOp> {
  Outcome<AffineForm> describeAffine(Operation *op,
                                     ConstantEvaluator &constants) const {
    auto norm = cast<BatchNormOp>(op);
    const std::pair<Value, StringRef> operands[] = {
        {norm.getMean(), "mean"},
        {norm.getVariance(), "variance"},
        {norm.getGamma(), "gamma"},
        {norm.getBeta(), "beta"}};
    SmallVector<std::vector<double>, 4> values;
    for (auto [operand, role] : operands) {
      if (!operand) {
        values.emplace_back(values[0].size(), role == "gamma" ? 1 : 0);
        continue;
      }
      Outcome<Tensor> tensor = constants.evaluate(operand, role, op);
      if (!tensor)
        return tensor.getRefusal();
      if (tensor->getNumElements() > ChannelAffine::maxChannels)
        return Refusal("{op} has too many channels", op);
      values.push_back(tensor->toDoubles());
      if (values.back().size() != values[0].size())
        return Refusal("the parameters of {op} differ in length", op);
    }

    int64_t channels = values[0].size();
    std::vector<double> scale(channels), shift(channels), magnitude(channels);
    std::vector<double> means(channels), deviations(channels);
    for (int64_t c = 0; c < channels; ++c) {
      double mean = values[0][c] * norm.getStatisticsFactor();
      double deviation = std::sqrt(values[1][c] * norm.getStatisticsFactor() +
                                   norm.getEpsilon());
      scale[c] = values[2][c] / deviation;
      shift[c] = values[3][c] - mean * scale[c];
      magnitude[c] = std::abs(mean) + deviation;
      means[c] = mean;
      deviations[c] = deviation;
    }
    AffineForm form;
    form.channelAxes = {{norm.getAxis(), channels}};
    form.affine = {form.channelAxes, std::move(scale), std::move(shift)};
    form.inputMagnitude.emplace(form.channelAxes, std::move(magnitude),
                                std::vector<double>{0});
    form.inputStatistics.emplace(form.channelAxes, std::move(deviations),
                                 std::move(means));
    form.isBatchNorm = form.holdsScale = form.holdsShift = true;
    form.parameterType = getElementTypeOrSelf(norm.getGamma() ? norm.getGamma()
                                                              : norm.getMean());
    return form;
  }

  /// The op keeps its statistics, so that it still subtracts the mean before it
  /// scales. Gamma and beta make up for their rounding. A statistic with which
  /// they would not fit their type becomes neutral.
  void setAffine(Operation *op, RewriterBase &rewriter, const AffineForm &form,
                 const ChannelAffine &affine) const {
    auto norm = cast<BatchNormOp>(op);
    Type meanType = getElementTypeOrSelf(norm.getMean());
    Type varianceType = getElementTypeOrSelf(norm.getVariance());
    ChannelAffine statistics = form.inputStatistics.value_or(ChannelAffine());
    std::vector<double> means = statistics.getShiftOver(form.channelAxes);
    std::vector<double> variances = statistics.getScaleOver(form.channelAxes);
    std::vector<double> gammas = affine.getScaleOver(form.channelAxes);
    std::vector<double> betas = affine.getShiftOver(form.channelAxes);
    double epsilon = norm.getEpsilon();
    double largest = getLargestFinite(form.parameterType);
    double least = getSmallestNormal(form.parameterType);
    for (auto [mean, variance, gamma, beta] :
         llvm::zip_equal(means, variances, gammas, betas)) {
      mean = roundTo(meanType, mean);
      if (!(std::abs(beta + gamma * mean) <= largest))
        mean = 0;
      beta += gamma * mean;

      // Taking epsilon off again leaves an f64 rounding error for a zero.
      variance = variance * variance - epsilon;
      variance =
          variance > 1e-14 * epsilon ? roundTo(varianceType, variance) : 0;
      double size = std::abs(gamma) * std::sqrt(variance + epsilon);
      if (variance + epsilon < getSmallestNormal(rewriter.getF32Type()) ||
          !(size <= largest) || (gamma != 0 && size < least))
        variance = roundTo(varianceType, std::max(1 - epsilon, 0.0));
      gamma *= std::sqrt(variance + epsilon);
    }

    auto create = [&](Type type, ArrayRef<double> values) {
      return createConstant(rewriter, op->getLoc(), form.channelAxes[0].size,
                            type, values);
    };
    Value mean = create(meanType, means);
    Value variance = create(varianceType, variances);
    Value gamma = create(form.parameterType, gammas);
    Value beta = create(form.parameterType, betas);
    rewriter.modifyOpInPlace(op, [&] {
      norm.getMeanMutable().assign(mean);
      norm.getVarianceMutable().assign(variance);
      norm.getGammaMutable().assign(gamma);
      norm.getBetaMutable().assign(beta);
      norm.setRescaleFactorAttr(rewriter.getF64FloatAttr(1));
    });
  }
};

/// x + c, c + x, x - c, c - x, x * c, c * x and x / c.
template <typename OpT>
struct ArithmeticModel : AffineModel<ArithmeticModel<OpT>, OpT> {
  static constexpr bool isSub = std::is_same_v<OpT, SubOp>;
  static constexpr bool isMul = std::is_same_v<OpT, MulOp>;
  static constexpr bool isDiv = std::is_same_v<OpT, DivOp>;

  Outcome<AffineForm> describeAffine(Operation *op,
                                     ConstantEvaluator &constants) const {
    if (!isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
      return Refusal("{op} works on integers", op);
    AffineForm form;
    form.inputOperand = !constants.isConstant(op->getOperand(1));
    Outcome<Tensor> constant = constants.evaluate(
        op->getOperand(1 - form.inputOperand), "other operand", op);
    if (!constant)
      return constant.getRefusal();
    if (isDiv && form.inputOperand == 1)
      return Refusal("{op} divides a constant by its input", op);

    ArrayRef<int64_t> data = getShape(op->getOperand(form.inputOperand));
    Outcome<ChannelAffine> affine =
        isMul || isDiv ? ChannelAffine::fromFactor(*constant, data)
                       : ChannelAffine::fromAddend(*constant, data);
    if (!affine)
      return Refusal("in {op}, " + affine.getRefusal().reason, op);
    form.affine = *affine;
    if (isSub && form.inputOperand == 1)
      form.affine = ChannelAffine({}, {-1}, {0}).then(*affine);
    else if (isSub || isDiv)
      form.affine = affine->inverse();

    form.activation = getFusedActivation(op);
    form.holdsScale = isMul || isDiv;
    form.holdsShift = !isMul && !isDiv;
    int64_t missing = data.size() - constant->getShape().size();
    for (auto [position, size] : llvm::enumerate(constant->getShape()))
      if (size > 1 && !constant->isSplat())
        form.channelAxes.push_back({missing + int64_t(position), size});
    return form;
  }

  void setAffine(Operation *op, RewriterBase &rewriter, const AffineForm &form,
                 const ChannelAffine &affine) const {
    std::vector<double> values(form.holdsScale ? affine.getScale()
                                               : affine.getShift());
    if (isSub && form.inputOperand == 0)
      for (double &value : values)
        value = -value;
    OpOperand &operand = op->getOpOperand(1 - form.inputOperand);
    SmallVector<int64_t> shape =
        affine.getBroadcastShape(getShape(op->getResult(0)).size());
    Value constant = createConstant(
        rewriter, op->getLoc(),
        ArrayRef(shape).take_back(getShape(operand.get()).size()),
        getElementTypeOrSelf(operand.get()), values);
    if (!isDiv)
      return rewriter.modifyOpInPlace(op, [&] { operand.set(constant); });
    // A divisor could not stand for a scale of zero.
    auto product = MulOp::create(rewriter, op->getLoc(), op->getResultTypes(),
                                 op->getOperand(0), constant,
                                 cast<OpT>(op).getActivation());
    product->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    rewriter.replaceOp(op, product);
  }
};

struct NegModel : AffineModel<NegModel, NegOp> {
  Outcome<AffineForm> describeAffine(Operation *op, ConstantEvaluator &) const {
    if (!isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
      return Refusal("{op} works on integers", op);
    AffineForm form;
    form.affine = {{}, {-1}, {0}};
    return form;
  }

  void setAffine(Operation *, RewriterBase &, const AffineForm &,
                 const ChannelAffine &) const {
    llvm_unreachable("a negation holds nothing");
  }
};

struct BiasAddModel : AffineModel<BiasAddModel, BiasAddOp> {
  Outcome<AffineForm> describeAffine(Operation *op,
                                     ConstantEvaluator &constants) const {
    auto add = cast<BiasAddOp>(op);
    Outcome<Tensor> bias = constants.evaluate(add.getBias(), "bias", op);
    if (!bias)
      return bias.getRefusal();
    if (bias->getNumElements() > ChannelAffine::maxChannels)
      return Refusal("{op} has too many channels", op);
    AffineForm form;
    form.channelAxes = {
        {getChannelAxis(add.getLayout(), add.getType().getRank()),
         bias->getNumElements()}};
    form.affine = {form.channelAxes, {1}, bias->toDoubles()};
    form.holdsShift = true;
    return form;
  }

  void setAffine(Operation *op, RewriterBase &rewriter, const AffineForm &form,
                 const ChannelAffine &affine) const {
    auto add = cast<BiasAddOp>(op);
    Value bias = createConstant(
        rewriter, op->getLoc(), form.channelAxes[0].size,
        add.getType().getElementType(), affine.getShiftOver(form.channelAxes));
    rewriter.modifyOpInPlace(op, [&] { add.getBiasMutable().assign(bias); });
  }
};
} // namespace

void nn::attachAffineModels(MLIRContext &context) {
  BatchNormOp::attachInterface<BatchNormModel>(context);
  NegOp::attachInterface<NegModel>(context);
  BiasAddOp::attachInterface<BiasAddModel>(context);
  AddOp::attachInterface<ArithmeticModel<AddOp>>(context);
  SubOp::attachInterface<ArithmeticModel<SubOp>>(context);
  MulOp::attachInterface<ArithmeticModel<MulOp>>(context);
  DivOp::attachInterface<ArithmeticModel<DivOp>>(context);
}
