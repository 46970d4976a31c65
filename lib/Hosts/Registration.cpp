//===- Registration.cpp - Attaches the models to the hosts' ops -----------===//
//
// The models answer for each instance, so one of each kind serves all ops.
//
//===----------------------------------------------------------------------===//

#include "nn/Hosts/Registration.h"

#include "Hosts/Models.h"
#include "Interfaces/Answers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectRegistry.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

namespace {
struct AffineModel : AffineOpInterface::FallbackModel<AffineModel> {
  Outcome<AffineForm> describeAffine(Operation *op,
                                     ConstantEvaluator &constants) const {
    return hosts::describeAffine(op, constants);
  }
  void setAffine(Operation *op, RewriterBase &rewriter, const AffineForm &form,
                 const ChannelAffine &affine) const {
    hosts::setAffine(op, rewriter, form, affine);
  }
  Value bypass(Operation *op, RewriterBase &rewriter, Value input) const {
    return hosts::bypass(op, rewriter, input);
  }
};

template <auto describe, auto set>
struct LinearModel
    : LinearOpInterface::FallbackModel<LinearModel<describe, set>> {
  Outcome<LinearForm> describeLinear(Operation *op,
                                     ConstantEvaluator &constants) const {
    return describe(op, constants);
  }
  void setParameters(Operation *op, RewriterBase &rewriter,
                     const LinearForm &form, const LinearUpdate &update) const {
    set(op, rewriter, form, update);
  }
};

template <auto describe>
struct CrossingModel
    : CrossableOpInterface::FallbackModel<CrossingModel<describe>> {
  Outcome<Crossing> describeCrossing(Operation *op,
                                     ConstantEvaluator &constants) const {
    // Shortcut: each way to describe an op would refuse this one too.
    if (op->getNumResults() != 1)
      return refuseUnknown(op);
    return describe(op, constants);
  }
  bool readsOnlyShapeOf(Operation *op, unsigned operand) const {
    return isOverwrittenDestination(op->getOpOperand(operand));
  }
};

template <auto getEvaluation>
struct EvaluationModel
    : EvaluableOpInterface::FallbackModel<EvaluationModel<getEvaluation>> {
  bool isEvaluable(Operation *op) const {
    // Unreachable: no op that we evaluate has several results, and the folds
    // do not ask about one that has none.
    if (op->getNumResults() != 1)
      return false;
    Type type = op->getResult(0).getType();
    auto tensor = dyn_cast<RankedTensorType>(type);
    bool fits = tensor ? !tensor.getEncoding() && Tensor::getByteSize(tensor)
                       : Tensor::supportsElementType(type);
    return fits && getEvaluation(op);
  }
  SmallVector<Value> getEvaluationInputs(Operation *op) const {
    return getEvaluation(op)->inputs;
  }
  Outcome<SmallVector<Tensor>> evaluate(Operation *op, ArrayRef<Tensor> inputs,
                                        int64_t budget) const {
    Outcome<Tensor> result = getEvaluation(op)->run(inputs, budget);
    if (!result)
      return result.getRefusal();
    return SmallVector<Tensor>{*result};
  }
};
} // namespace

/// Attaches `Models` to the ops of `dialect` that `accept` picks.
template <typename... Models>
static void attach(Dialect *dialect,
                   function_ref<bool(OperationName)> accept = nullptr) {
  // In MLIR 22, getRegisteredOperationsByDialect misses ops.
  for (RegisteredOperationName name :
       dialect->getContext()->getRegisteredOperations())
    if (&name.getDialect() == dialect && (!accept || accept(name)))
      name.attachInterface<Models...>();
}

template <typename DialectT>
static void attachElementwiseModels(MLIRContext *, DialectT *dialect) {
  attach<AffineModel, CrossingModel<describeElementwiseCrossing>,
         EvaluationModel<getElementwiseEvaluation>>(dialect);
}

static void attachTensorModels(MLIRContext *, tensor::TensorDialect *dialect) {
  attach<CrossingModel<describeTensorCrossing>,
         EvaluationModel<getTensorEvaluation>>(dialect);
}

static bool isLinalgLinear(OperationName name) {
  return name.getTypeID() == TypeID::get<linalg::GenericOp>() ||
         name.hasInterface<linalg::ContractionOpInterface>() ||
         name.getStringRef().contains("conv_");
}

/// linalg itself loads arith and tensor, whose ops the models create.
static void attachLinalgModels(MLIRContext *, linalg::LinalgDialect *dialect) {
  attach<AffineModel, CrossingModel<describeLinalgCrossing>,
         EvaluationModel<getElementwiseEvaluation>>(dialect);
  attach<LinearModel<describeLinalgLinear, setLinalgParameters>>(
      dialect, isLinalgLinear);
}

static void attachTosaModels(MLIRContext *context, tosa::TosaDialect *dialect) {
  // For tensor.cast, where a removed op had refined a type.
  context->loadDialect<tensor::TensorDialect>();
  attach<AffineModel, CrossingModel<describeTosaCrossing>,
         EvaluationModel<getTosaEvaluation>>(dialect);
  attach<LinearModel<describeTosaLinear, setTosaParameters>>(dialect,
                                                             isTosaLinear);
}

void nn::registerHostModels(DialectRegistry &registry) {
  registry.addExtension(attachElementwiseModels<arith::ArithDialect>);
  registry.addExtension(attachElementwiseModels<math::MathDialect>);
  registry.addExtension(attachTensorModels);
  registry.addExtension(attachLinalgModels);
  registry.addExtension(attachTosaModels);
}
