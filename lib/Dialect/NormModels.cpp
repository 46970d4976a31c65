//===- NormModels.cpp - Norms that absorb a scale and a shift -------------===//
//
//   %0 = nn.layer_norm %x, %scale, %bias
//   %1 = nn.mul %0, %s                  ->   %1 = nn.layer_norm %x, %s', %b'
//
// The last step of a norm is a layer with one weight for each channel.
//
//===----------------------------------------------------------------------===//

#include "Dialect/FoldModels.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// The operands are the input, the scale, and perhaps a bias.
template <typename OpT>
struct NormModel : LinearOpInterface::ExternalModel<NormModel<OpT>, OpT> {
  static constexpr bool isByChannel =
      llvm::is_one_of<OpT, GroupNormOp, InstanceNormOp>::value;

  Outcome<LinearForm> describeLinear(Operation *op,
                                     ConstantEvaluator &constants) const {
    LinearForm form;
    form.weights = op->getOperand(1);
    ArrayRef<int64_t> data = getShape(op->getResult(0));
    ArrayRef<int64_t> scale = getShape(form.weights);
    Type type = getElementTypeOrSelf(op->getResult(0));
    for (Value parameter : op->getOperands().drop_front())
      if (ShapedType::isDynamicShape(scale) || getShape(parameter) != scale ||
          getElementTypeOrSelf(parameter) != type)
        return Refusal("the parameters of {op} differ in shape, or from its "
                       "input in type",
                       op);
    if constexpr (std::is_same_v<OpT, GroupNormOp>)
      if (scale[0] != data[1] && scale[0] == cast<OpT>(op).getGroups())
        return Refusal("{op} has one scale for each group", op);

    int64_t first = isByChannel ? 1 : int64_t(data.size() - scale.size());
    for (auto [position, size] : llvm::enumerate(scale))
      if (size != 1)
        form.outputAxes.push_back({first + int64_t(position), size});
    int64_t channels = ChannelAffine::countChannels(form.outputAxes);
    if (channels > ChannelAffine::maxChannels)
      return Refusal("{op} has too many channels", op);
    form.inputAxes = form.outputAxes;
    form.weightLayout = {{WeightAxis::Group, channels}};
    form.whyNoInputChange = "it normalizes its input";
    form.hasBiasSlot = !std::is_same_v<OpT, RmsNormOp>;
    if (op->getNumOperands() < 3)
      return form;
    Outcome<Tensor> bias = constants.evaluate(op->getOperand(2), "bias", op);
    if (!bias)
      return bias.getRefusal();
    form.bias = {form.outputAxes, {1}, bias->toDoubles()};
    return form;
  }

  void setParameters(Operation *op, RewriterBase &rewriter,
                     const LinearForm &form, const LinearUpdate &update) const {
    auto create = [&](ElementsAttr value) -> Value {
      return ConstantOp::create(rewriter, op->getLoc(),
                                withShape(value, getShape(form.weights)));
    };
    if (update.weights) {
      Value scale = create(update.weights);
      rewriter.modifyOpInPlace(op, [&] { op->setOperand(1, scale); });
    }
    if (!update.bias)
      return;
    Value bias = create(update.bias), result = op->getResult(0);
    if (form.hasBiasSlot)
      return rewriter.modifyOpInPlace(
          op, [&] { op->setOperands(2, op->getNumOperands() - 2, bias); });
    rewriter.setInsertionPointAfter(op);
    auto add =
        AddOp::create(rewriter, op->getLoc(), result.getType(), result, bias);
    rewriter.replaceAllUsesExcept(result, add, add);
  }
};
} // namespace

void nn::attachNormModels(MLIRContext &context) {
  LayerNormOp::attachInterface<NormModel<LayerNormOp>>(context);
  RmsNormOp::attachInterface<NormModel<RmsNormOp>>(context);
  GroupNormOp::attachInterface<NormModel<GroupNormOp>>(context);
  InstanceNormOp::attachInterface<NormModel<InstanceNormOp>>(context);
}
