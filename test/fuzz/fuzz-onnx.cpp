//===- fuzz-onnx.cpp - Fuzzes the ONNX importer and nn-fold ---------------===//

#include "Fuzzing.h"
#include "Target/ONNX/Fold/FoldTool.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::nn;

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
  if (size % 5 == 0)
    session.checkExplained(
        succeeded(onnxio::runFoldTool(request, session.context)));
  return 0;
}
