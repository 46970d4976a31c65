//===- CPUPipeline.cpp - From linalg on tensors to the LLVM dialect -------===//

#include "Pipelines/Passes.h"

#include "CPU/Transforms/Passes.h"
#include "Conversion/CPUToVector/Passes.h"
#include "Conversion/LinalgToCPU/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::nn;

void nn::addCPUFusionPasses(OpPassManager &passes,
                            const CPUPipelineOptions &options) {
  passes.addPass(
      cpu::createAttachTargetPass({options.cpu, options.triple, options.bf16,
                                   /*entryOnly=*/options.runtime}));
  passes.addPass(cpu::createInlineCallsPass());
  passes.addPass(cpu::createConvertLinalgToCPUPass());
  passes.addPass(createSymbolDCEPass());

  OpPassManager &program = passes.nest<cpu::ProgramOp>();
  program.addPass(cpu::createFindAttentionPass());
  program.addPass(cpu::createForwardKeysPass());
  program.addPass(
      cpu::createPrepareDotProductsPass({options.bf16, options.winograd}));
  if (options.winograd)
    program.addPass(cpu::createMergeTapsPass());
  program.addPass(cpu::createFusePass());
  program.addPass(cpu::createCombineQuantizersPass());
  program.addPass(cpu::createElideCopiesPass());
  program.addPass(cpu::createPadRowsPass());
  program.addPass(cpu::createSplitReductionsPass());
  program.addPass(cpu::createMarkSparseInputsPass());
}

void nn::addCPUSchedulingPasses(OpPassManager &passes,
                                const CPUPipelineOptions &options) {
  if (!options.tuning.empty())
    passes.addPass(
        cpu::createApplyTuningPass({options.tuning, options.winograd}));
  OpPassManager &program = passes.nest<cpu::ProgramOp>();
  program.addPass(cpu::createSelectSchedulePass({options.winograd}));
  program.addPass(cpu::createChainRowsPass());
  program.addPass(cpu::createPackWeightsPass());
  passes.addPass(cpu::createPlanArenaPass());
  if (options.runtime && options.threads)
    passes.addNestedPass<cpu::ProgramOp>(cpu::createInsertBarriersPass());
}

void nn::addCPUPlanningPasses(OpPassManager &passes,
                              const CPUPipelineOptions &options) {
  addCPUFusionPasses(passes, options);
  addCPUSchedulingPasses(passes, options);
}

void nn::addCPUEmissionPasses(OpPassManager &passes,
                              const CPUPipelineOptions &options) {
  // Host code and callers become loops first, while they are the only
  // functions. The kernels are far larger, and need none of this.
  passes.addNestedPass<func::FuncOp>(createConvertElementwiseToLinalgPass());
  passes.addPass(cpu::createBufferizePass());
  passes.addNestedPass<func::FuncOp>(createCanonicalizerPass());
  passes.addNestedPass<func::FuncOp>(
      bufferization::createBufferDeallocationSimplificationPass());
  passes.addPass(bufferization::createLowerDeallocationsPass());
  OpPassManager &function = passes.nest<func::FuncOp>();
  function.addPass(createConvertBufferizationToMemRefPass());
  function.addPass(createCSEPass());
  function.addPass(createCanonicalizerPass());
  function.addPass(createConvertLinalgToLoopsPass());
  function.addPass(createConvertVectorToSCFPass());
  function.addPass(memref::createExpandStridedMetadataPass());
  function.addPass(createLowerAffinePass());
  function.addPass(createConvertComplexToStandardPass());

  passes.addPass(cpu::createConvertCPUToVectorPass({options.profile}));
}

void nn::addLLVMLoweringPasses(OpPassManager &passes) {
  passes.addPass(createCSEPass());
  passes.addPass(math::createMathExtendToSupportedTypes());
  passes.addPass(arith::createArithExpandOpsPass());
  passes.addPass(createConvertMathToFuncs());
  passes.addPass(createConvertMathToLLVMPass({/*approximateLog1p=*/false}));
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertVectorToLLVMPass());
  passes.addPass(createConvertToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
}

void nn::buildCPUPipeline(OpPassManager &passes,
                          const CPUPipelineOptions &options) {
  addCPUPlanningPasses(passes, options);
  addCPUEmissionPasses(passes, options);
  addLLVMLoweringPasses(passes);
}
