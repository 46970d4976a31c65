//===- Registration.cpp - Adds the pipelines to a compiler ----------------===//

#include "Pipelines/Passes.h"

#include "CPU/Transforms/Passes.h"
#include "Conversion/CPUToVector/Passes.h"
#include "Conversion/LinalgToCPU/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

using namespace mlir;
using namespace mlir::nn;

void nn::registerPipelineDialects(DialectRegistry &registry) {
  registry.insert<cpu::CPUDialect>();
  // Host code may hold any op that upstream can bufferize and lower.
  registerAllDialects(registry);
  registerAllExtensions(registry);
}

static void buildEmitPipeline(OpPassManager &passes,
                              const CPUPipelineOptions &given) {
  CPUPipelineOptions options;
  options.copyOptionValuesFrom(given);
  options.runtime = true;
  addCPUPlanningPasses(passes, options);
  addCPUEmissionPasses(passes, options);
}

void nn::registerPipelines() {
  cpu::registerCPUTransformsPasses();
  cpu::registerLinalgToCPUPasses();
  cpu::registerCPUToVectorPasses();
  registerNNPipelinesPasses();
  PassPipelineRegistration<LinalgPipelineOptions>(
      "nn-linalg-pipeline",
      "Folds nn, ONNX, TOSA or linalg ops, and leaves linalg on tensors",
      buildLinalgPipeline);
  PassPipelineRegistration<CPUPipelineOptions>(
      "nn-cpu-pipeline",
      "Compiles linalg on tensors to CPU kernels in the LLVM dialect",
      buildCPUPipeline);
  PassPipelineRegistration<CPUPipelineOptions>(
      "nn-cpu-emit",
      "Replaces linalg on tensors by its CPU kernels, without the weights",
      buildEmitPipeline);
}
