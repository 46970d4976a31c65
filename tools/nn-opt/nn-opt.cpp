//===- nn-opt.cpp - Runs passes on MLIR files -----------------------------===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Driver/Registration.h"
#include "nn/Target/ONNX.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  mlir::nn::registerNNDialect(registry);
#ifdef NN_ENABLE_ONNX
  mlir::nn::registerOnnxModels(registry);
#endif
  mlir::nn::registerNNPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Folds and lowers neural networks in MLIR\n", registry));
}
