//===- AffineModels.cpp - nn ops that are a scale and a shift -------------===//

#include "Dialect/FoldModels.h"
#include "Interfaces/BatchNorm.h"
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
  static BatchNorm read(BatchNormOp norm) {
    return {norm,
            norm.getAxis(),
            norm.getMean(),
            norm.getVariance(),
            norm.getGamma(),
            norm.getBeta(),
            norm.getEpsilon(),
            norm.getStatisticsFactor()};
  }

  Outcome<AffineForm> describeAffine(Operation *op,
                                     ConstantEvaluator &constants) const {
    return read(cast<BatchNormOp>(op)).describe(constants);
  }

  void setAffine(Operation *op, RewriterBase &rewriter, const AffineForm &form,
                 const ChannelAffine &affine) const {
    auto norm = cast<BatchNormOp>(op);
    BatchNorm::Parameters values = read(norm).solve(form, affine);
    auto create = [&](Type type, ArrayRef<double> vector) {
      return createConstant(rewriter, op->getLoc(), form.channelAxes[0].size,
                            type, vector);
    };
    Value mean = create(getElementTypeOrSelf(norm.getMean()), values.mean);
    Value variance =
        create(getElementTypeOrSelf(norm.getVariance()), values.variance);
    Value gamma = create(form.parameterType, values.gamma);
    Value beta = create(form.parameterType, values.beta);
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
