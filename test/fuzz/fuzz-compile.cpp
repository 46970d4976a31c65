//===- fuzz-compile.cpp - Fuzzes nn-compile, from ONNX to kernels ---------===//
//
// It stops before LLVM, which would take nearly all the time.
//
//===----------------------------------------------------------------------===//

#include "Driver/Model.h"
#include "Fuzzing.h"
#include "Pipelines/Passes.h"
#include "mlir/IR/Verifier.h"
#include "nn/Target/ONNX.h"

using namespace mlir;
using namespace mlir::nn;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::Session session;
  OnnxImportOptions options;
  options.freezeInitializers = true;
  OwningOpRef<ModuleOp> module =
      importOnnx(fuzz::writeScratchFile("in.onnx", fuzz::asText(data, size)),
                 &session.context, options);
  if (!module || !session.checkExplained(
                     succeeded(checkInputs(*cpu::getEntryFunction(*module)))))
    return 0;
  DialectRegistry registry;
  registerPipelineDialects(registry);
  session.context.appendDialectRegistry(registry);
  LinalgPipelineOptions linalgOptions;
  linalgOptions.fuse = size % 4 != 0;
  CPUPipelineOptions cpuOptions;
  cpuOptions.runtime = true;
  PassManager toLinalg(&session.context), planning(&session.context),
      emission(&session.context);
  buildLinalgPipeline(toLinalg, linalgOptions);
  addCPUPlanningPasses(planning, cpuOptions);
  addCPUEmissionPasses(emission, cpuOptions);
  // With its verifier, a pass manager would report invalid IR as a refusal.
  planning.enableVerifier(false);
  emission.enableVerifier(false);
  for (PassManager *passes : {&toLinalg, &planning, &emission}) {
    if (!session.checkExplained(succeeded(passes->run(*module))))
      return 0;
    session.require(succeeded(verify(*module)), "each stage is valid");
  }
  return 0;
}
