//===- LowerToLLVM.cpp - Upstream passes, down to the LLVM dialect --------===//

#include "Codegen/Backend/Backend.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::nn::cpu {

template <typename... OpTypes>
static bool holds(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa<OpTypes...>(op) ? WalkResult::interrupt()
                                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Bufferization's own error names neither the op nor a way out.
static LogicalResult
checkBufferizable(func::FuncOp kernel,
                  const bufferization::BufferizationOptions &options) {
  WalkResult result = kernel.walk([&](Operation *op) {
    if (!bufferization::hasTensorSemantics(op) ||
        options.dynCastBufferizableOp(op) || isOpTriviallyDead(op))
      return WalkResult::advance();
    op->emitOpError("cannot be compiled; lower it to linalg first");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

/// Turns an opaque kernel's tensor ops into loops over memrefs.
static LogicalResult bufferize(func::FuncOp kernel) {
  PassManager before(kernel.getContext(), kernel.getOperationName());
  before.addPass(createConvertElementwiseToLinalgPass());
  bufferization::OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  // memref.copy would call into MLIR's runtime library.
  options.memCpyFn = [](OpBuilder &builder, Location loc, Value from,
                        Value to) {
    linalg::CopyOp::create(builder, loc, from, to);
    return success();
  };
  bufferization::BufferizationState state;
  if (failed(before.run(kernel)) ||
      failed(checkBufferizable(kernel, options)) ||
      failed(bufferization::runOneShotBufferize(kernel, options, state)))
    return failure();
  kernel.walk([&](memref::CopyOp copy) {
    OpBuilder builder(copy);
    linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                           copy.getTarget());
    copy.erase();
  });
  return success();
}

/// libm would take one call for each lane.
static LogicalResult approximateMath(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<math::TanhOp, math::Log1pOp>(op) &&
        isa<VectorType>(op->getResult(0).getType()) &&
        getElementTypeOrSelf(op->getResult(0)).isF32())
      ops.push_back(op);
  });
  RewritePatternSet patterns(module.getContext());
  populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
    return name == "tanh" || name == "log1p";
  });
  return applyOpPatternsGreedily(ops, std::move(patterns),
                                 GreedyRewriteConfig().setStrictness(
                                     GreedyRewriteStrictness::ExistingOps));
}

/// Lowers the opaque kernels in a module of their own, since deallocation
/// refuses the prefetches and the assembly in other kernels.
static LogicalResult lowerOpaqueKernels(ModuleOp module) {
  OwningOpRef<ModuleOp> opaque = ModuleOp::create(module.getLoc());
  for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!holds<bufferization::MaterializeInDestinationOp>(kernel))
      continue;
    kernel->moveBefore(opaque->getBody(), opaque->getBody()->end());
    if (failed(bufferize(kernel)))
      return failure();
  }
  PassManager passes(module.getContext());
  passes.addPass(createConvertLinalgToLoopsPass());
  bufferization::buildBufferDeallocationPipeline(passes);
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  passes.addPass(createConvertComplexToStandardPass());
  if (failed(passes.run(*opaque)))
    return failure();
  module.getBody()->getOperations().splice(module.getBody()->end(),
                                           opaque->getBody()->getOperations());
  return success();
}

LogicalResult lowerToLLVM(ModuleOp module) {
  if (failed(lowerOpaqueKernels(module)) || failed(approximateMath(module)))
    return failure();
  PassManager passes(module.getContext());
  passes.addPass(createCSEPass());
  passes.addPass(math::createMathExtendToSupportedTypes());
  passes.addPass(arith::createArithExpandOpsPass());
  if (holds<math::IPowIOp, math::FPowIOp>(module))
    passes.addPass(createConvertMathToFuncs());
  passes.addPass(createConvertMathToLLVMPass({/*approximateLog1p=*/false}));
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertVectorToLLVMPass());
  passes.addPass(createConvertToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  return passes.run(module);
}

} // namespace mlir::nn::cpu
