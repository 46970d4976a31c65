//===- Registration.cpp - Adds nn-mlir to a compiler, from C --------------===//

#include "nn-c/Registration.h"

#include "mlir/CAPI/Registration.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Driver/Registration.h"
#include "nn/Hosts/Registration.h"

using namespace mlir;

// MLIR's macro for these hooks would insert the dialect without its models.
MlirDialectHandle mlirGetDialectHandle__nn__() {
  static MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) {
        nn::registerNNDialect(*unwrap(registry));
      },
      [](MlirContext context) {
        DialectRegistry registry;
        nn::registerNNDialect(registry);
        unwrap(context)->appendDialectRegistry(registry);
        return wrap(unwrap(context)->getOrLoadDialect<nn::NNDialect>());
      },
      [] { return wrap(StringRef(nn::NNDialect::getDialectNamespace())); }};
  return {&hooks};
}

void mlirNNRegisterHostModels(MlirDialectRegistry registry) {
  nn::registerHostModels(*unwrap(registry));
}

void mlirNNRegisterPasses() { nn::registerNNPasses(); }
