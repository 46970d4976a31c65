//===- Registration.cpp - Attaches TOSA's models --------------------------===//

#include "Hosts/Common/HostInterface.h"
#include "Hosts/Common/Models.h"
#include "Hosts/Tosa/Tosa.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

namespace {
struct TosaHost : HostInterface {
  using HostInterface::HostInterface;
  std::optional<Formula> readFormula(Operation *op) const override {
    return readTosaElementwise(op);
  }
};
} // namespace

static void attachTosaModels(MLIRContext *context, tosa::TosaDialect *dialect) {
  // For tensor.cast, where a removed op had refined a type.
  context->loadDialect<tensor::TensorDialect>();
  dialect->addInterfaces<TosaHost>();
  attach<AffineModel<describeTosaAffine, setTosaAffine, bypassSingleOp>,
         CrossingModel<describeTosaCrossing>,
         EvaluationModel<getTosaEvaluation>>(dialect);
  attach<LinearModel<describeTosaLinear, setTosaParameters>>(dialect,
                                                             isTosaLinear);
  attach<WindowModel<describeTosaWindow, setTosaWindow>>(dialect,
                                                         hasTosaWindow);
}

void hosts::registerTosaModels(DialectRegistry &registry) {
  registry.addExtension(attachTosaModels);
}
