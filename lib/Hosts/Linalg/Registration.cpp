//===- Registration.cpp - Attaches linalg's models ------------------------===//

#include "Hosts/Common/HostInterface.h"
#include "Hosts/Common/Models.h"
#include "Hosts/Linalg/Body.h"
#include "Hosts/Linalg/Linalg.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

namespace {
struct LinalgHost : HostInterface {
  using HostInterface::HostInterface;
  std::optional<Formula> readFormula(Operation *op) const override {
    return readLinalgElementwise(op);
  }
  bool ignoresPadValue(OpOperand &use, double padValue) const override {
    return isPadValueIgnored(use, padValue);
  }
};
} // namespace

static bool isLinalgLinear(OperationName name) {
  return name.getTypeID() == TypeID::get<linalg::GenericOp>() ||
         name.hasInterface<linalg::ContractionOpInterface>() ||
         name.getStringRef().contains("conv_");
}

/// linalg itself loads arith and tensor, whose ops the models create.
static void attachLinalgModels(MLIRContext *, linalg::LinalgDialect *dialect) {
  dialect->addInterfaces<LinalgHost>();
  attach<AffineModel<describeLinalgAffine, setLinalgAffine, bypassLinalgAffine>,
         CrossingModel<describeLinalgCrossing, isOverwrittenDestination>,
         EvaluationModel<getLinalgEvaluation>>(dialect);
  attach<LinearModel<describeLinalgLinear, setLinalgParameters>>(
      dialect, isLinalgLinear);
}

void hosts::registerLinalgModels(DialectRegistry &registry) {
  registry.addExtension(attachLinalgModels);
}
