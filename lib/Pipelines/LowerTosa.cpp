//===- LowerTosa.cpp - Runs upstream's lowerings from TOSA to linalg ------===//
//
//   %y = tosa.abs %x
//
// becomes
//
//   %y = linalg.generic ins(%x) { math.absf }
//
// Upstream's passes fold and erase ops of any dialect, and take time for each.
// So they run only on the functions that need them.
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LOWERTOSAPASS
#include "Pipelines/Passes.h.inc"

static OpPassManager getLowerings() {
  OpPassManager passes(func::FuncOp::getOperationName());
  passes.addPass(tosa::createTosaInferShapesPass());
  passes.addPass(tosa::createTosaOptionalDecompositionsPass());
  passes.addPass(createTosaToSCFPass());
  passes.addPass(tosa::createTosaToLinalgNamed());
  passes.addPass(tosa::createTosaToLinalg());
  passes.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  passes.addPass(createTosaToTensorPass());
  passes.addPass(createCSEPass());
  return passes;
}

namespace {
struct LowerTosa : impl::LowerTosaPassBase<LowerTosa> {
  void getDependentDialects(DialectRegistry &registry) const override {
    getLowerings().getDependentDialects(registry);
  }

  void runOnOperation() override {
    WalkResult search = getOperation().walk([](Operation *op) {
      return isa_and_present<tosa::TosaDialect>(op->getDialect())
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return markAllAnalysesPreserved();
    OpPassManager passes = getLowerings();
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nn
