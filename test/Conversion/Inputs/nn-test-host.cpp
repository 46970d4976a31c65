//===- nn-test-host.cpp - Uses the dialect as another compiler would ------===//
//
// An mlir-opt with passes that know only the public headers.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "nn/Conversion/NNToLinalg.h"
#include "nn/Dialect/NNOps.h"

using namespace mlir;

static void insertLoweredDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, linalg::LinalgDialect, math::MathDialect,
                  scf::SCFDialect, tensor::TensorDialect>();
}

namespace {
struct Lower : PassWrapper<Lower, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Lower)
  Lower() = default;
  Lower(const Lower &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "test-lower"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    insertLoweredDialects(registry);
  }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    nn::populateNNToLinalgConversionPatterns(patterns);
    ConversionTarget target(getContext());
    target.addIllegalDialect<nn::NNDialect>();
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    ConversionConfig config;
    config.allowPatternRollback = rollback;
    if (failed(greedy
                   ? applyPatternsGreedily(getOperation(), std::move(patterns))
                   : applyPartialConversion(getOperation(), target,
                                            std::move(patterns), config)))
      signalPassFailure();
  }

  Option<bool> greedy{*this, "greedy"};
  Option<bool> rollback{*this, "rollback", llvm::cl::init(true)};
};

/// Remarks on each op with the result types that it infers.
struct InferTypes : PassWrapper<InferTypes, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InferTypes)
  StringRef getArgument() const override { return "test-infer-types"; }

  void runOnOperation() override {
    getOperation()->walk([](InferTypeOpInterface op) {
      SmallVector<Type> types;
      if (succeeded(op.inferReturnTypes(op->getContext(), op.getLoc(),
                                        op->getOperands(),
                                        op->getRawDictionaryAttrs(),
                                        op->getPropertiesStorage(), {}, types)))
        op.emitRemark() << types;
    });
    // The builders without result types go the same way.
    getOperation()->walk([](nn::MatMulOp op) {
      OpBuilder builder(op);
      Value sum =
          nn::AddOp::create(builder, op.getLoc(), op.getLhs(), op.getLhs());
      nn::TransposeOp::create(builder, op.getLoc(), sum,
                              ArrayRef<int64_t>{1, 0});
    });
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<cf::ControlFlowDialect, func::FuncDialect, nn::NNDialect>();
  insertLoweredDialects(registry);
  PassRegistration<Lower>();
  PassRegistration<InferTypes>();
  return asMainReturnCode(MlirOptMain(argc, argv, "nn-test-host", registry));
}
