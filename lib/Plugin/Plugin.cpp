//===- Plugin.cpp - The dialect and its passes, for stock mlir-opt --------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "nn/Driver/Registration.h"
#include "nn/Pipelines/Pipelines.h"

using namespace mlir;

static void registerDialects(DialectRegistry *registry) {
  nn::registerNNDialect(*registry);
#if NN_ENABLE_CODEGEN
  nn::registerPipelineDialects(*registry);
#endif
}

static void registerPasses() {
  nn::registerNNPasses();
#if NN_ENABLE_CODEGEN
  nn::registerPipelines();
#endif
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "nn-mlir", NN_VERSION, registerDialects};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "nn-mlir", NN_VERSION, registerPasses};
}
