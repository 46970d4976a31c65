//===- Plugin.cpp - The dialect and its passes, for stock mlir-opt --------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "nn/Driver/Registration.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "nn-mlir", NN_VERSION,
          [](DialectRegistry *registry) { nn::registerNNDialect(*registry); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "nn-mlir", NN_VERSION, nn::registerNNPasses};
}
