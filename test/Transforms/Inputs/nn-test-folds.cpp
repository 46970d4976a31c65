//===- nn-test-folds.cpp - An mlir-opt with the passes of TestPasses.cpp --===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Driver/Registration.h"

using namespace mlir;

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  nn::registerNNDialect(registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "nn-test-folds", registry));
}
