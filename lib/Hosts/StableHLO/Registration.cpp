//===- Registration.cpp - Attaches StableHLO's models ---------------------===//

#include "Hosts/Common/HostInterface.h"
#include "Hosts/Common/Models.h"
#include "Hosts/StableHLO/StableHLO.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectRegistry.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

namespace {
using HLOAffine =
    AffineModel<describeStableHLOAffine, setStableHLOAffine, bypassSingleOp>;
using HLOCrossing = CrossingModel<describeStableHLOCrossing>;
using HLOEvaluation = EvaluationModel<getStableHLOEvaluation>;
using HLOLinear = LinearModel<describeStableHLOLinear, setStableHLOParameters>;
using HLOWindow = WindowModel<describeStableHLOWindow, setStableHLOWindow>;

struct StableHLOHost : HostInterface {
  using HostInterface::HostInterface;
  std::optional<Formula> readFormula(Operation *op) const override {
    return readStableHLOElementwise(op);
  }
  bool isBatchNorm(Operation *op) const override {
    return op->getName().stripDialect() == "batch_norm_inference";
  }
};

/// An extension that names its dialect, since we do not have the dialect's
/// class.
struct StableHLOExtension : DialectExtensionBase {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StableHLOExtension)
  StableHLOExtension() : DialectExtensionBase(StringRef("stablehlo")) {}

  void apply(MLIRContext *context,
             MutableArrayRef<Dialect *> dialects) const override {
    // For the arith.constant that stands for a global while the folds run.
    context->loadDialect<arith::ArithDialect>();
    dialects[0]->addInterfaces<StableHLOHost>();
    attach<HLOAffine, HLOCrossing, HLOEvaluation>(dialects[0]);
    attach<HLOLinear>(dialects[0], isStableHLOLinear);
    attach<HLOWindow>(dialects[0], hasStableHLOWindow);
  }
  std::unique_ptr<DialectExtensionBase> clone() const override {
    return std::make_unique<StableHLOExtension>();
  }
};
} // namespace

void hosts::registerStableHLOModels(DialectRegistry &registry) {
  registry.addExtension(TypeID::get<StableHLOExtension>(),
                        std::make_unique<StableHLOExtension>());
}

void *hosts::getStableHLOModel(TypeID interface, OperationName name) {
  if (interface == LinearOpInterface::getInterfaceID() &&
      !isStableHLOLinear(name))
    return nullptr;
  if (interface == WindowOpInterface::getInterfaceID())
    return hasStableHLOWindow(name) ? findModel<HLOWindow>(interface) : nullptr;
  return findModel<HLOAffine, HLOCrossing, HLOEvaluation, HLOLinear>(interface);
}
