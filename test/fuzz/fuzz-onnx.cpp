//===- fuzz-onnx.cpp - Fuzzes the ONNX importer and nn-fold ---------------===//

#include "Driver/Fold/FoldTool.h"
#include "Fuzzing.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::nn;

static bool isQuickToRun(ModuleOp module) {
  auto isLarge = [](Type type) {
    double elements = 1;
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      for (int64_t size : tensor.getShape())
        elements *= std::max<int64_t>(size, 1);
    return elements > 20000;
  };
  bool hasLargeTensor = false;
  module.walk([&](Operation *op) {
    hasLargeTensor |= llvm::any_of(op->getOperandTypes(), isLarge) ||
                      llvm::any_of(op->getResultTypes(), isLarge);
  });
  return !hasLargeTensor;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::Session session;
  onnxio::FoldRequest request;
  request.input = fuzz::writeScratchFile("in.onnx", fuzz::asText(data, size));
  request.output = fuzz::getScratchPath("out.onnx");
  request.import.freezeInitializers = size % 2;
  request.reportAsJson = size % 3 == 0;

  OwningOpRef<ModuleOp> module =
      importOnnx(request.input, &session.context, request.import);
  if (!session.checkExplained(bool(module)))
    return 0;
  session.require(succeeded(verify(*module)), "imported IR is valid");
  session.require(succeeded(onnxio::runFoldTool(request, session.context)),
                  "a model that can be read can be folded and written");
  session.require(bool(importOnnx(request.output, &session.context)),
                  "a folded model can be read");
  request.verify = true;
  if (size % 3 == 1 && isQuickToRun(*module))
    session.checkExplained(
        succeeded(onnxio::runFoldTool(request, session.context)));
  return 0;
}
