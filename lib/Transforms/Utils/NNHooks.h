//===- NNHooks.h - What the fold engine may ask about nn ops --------------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_NNHOOKS_H
#define NN_LIB_TRANSFORMS_UTILS_NNHOOKS_H

#include "Dialect/FoldModels.h"
#include "Fold/Engine/DialectHooks.h"
#include "Hosts/Common/ChannelArithmetic.h"
#include "mlir/IR/TypeUtilities.h"
#include "nn/Dialect/NNOps.h"

namespace mlir::nn {

class NNHooks final : public DialectHooks {
public:
  bool isBatchNorm(Operation *op) const override {
    return isa<BatchNormOp>(op) || hosts::isHostBatchNorm(op);
  }
  bool spellsOutBatchNorms(Operation *op) const override {
    return hosts::isHostOp(op);
  }
  std::optional<ChannelArithmetic>
  readChannelArithmetic(Operation *op,
                        ConstantEvaluator &constants) const override {
    return hosts::readChannelArithmetic(op, constants);
  }
  bool isBiasAdd(Operation *op) const override { return isa<BiasAddOp>(op); }
  bool isVariadicSum(Operation *op) const override { return isa<AddNOp>(op); }
  MutableOperandRange getAddends(Operation *op) const override {
    return cast<AddNOp>(op).getInputsMutable();
  }

  bool canCreateScaling(Operation *op) const override {
    return isa<AddOp, SubOp, AddNOp>(op);
  }
  Value createScaling(OpBuilder &builder, Location loc, Value input,
                      double factor) const override {
    Value constant =
        createConstant(builder, loc, {}, getElementTypeOrSelf(input), factor);
    return MulOp::create(builder, loc, input.getType(), input, constant);
  }

  bool canUnfuseActivation(Operation *op) const override {
    auto activated = dyn_cast<ActivatedOpInterface>(op);
    return activated && activated.getActivation() != Activation::None;
  }

  Value unfuseActivation(OpBuilder &builder, Operation *op,
                         Value input) const override {
    return createActivation(builder, op->getLoc(),
                            cast<ActivatedOpInterface>(op).getActivation(),
                            input);
  }
};

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_NNHOOKS_H
