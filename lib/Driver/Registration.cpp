//===- Registration.cpp - Adds nn-mlir to a compiler ----------------------===//

#include "nn/Driver/Registration.h"

#include "Reference/Reference.h"
#include "nn/Conversion/Passes.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Hosts/Registration.h"
#include "nn/Transforms/Passes.h"

using namespace mlir;

void nn::registerNNDialect(DialectRegistry &registry) {
  registry.insert<NNDialect>();
  registerReferenceModels(registry);
  registerHostModels(registry);
}

void nn::registerNNPasses() {
  registerNNConversionPasses();
  registerNNTransformsPasses();
}
