//===- fuzz-compile.cpp - Fuzzes nn-compile, from ONNX to kernels ---------===//
//
// It stops before LLVM, which would take nearly all the time.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Program.h"
#include "Driver/Pipeline.h"
#include "Fuzzing.h"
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
  if (!module ||
      !session.checkExplained(succeeded(lowerModel(*module, size % 4 != 0))))
    return 0;
  cpu::loadDialects(session.context);
  auto program = cpu::Program::create(*module, {});
  if (!session.checkExplained(succeeded(program)))
    return 0;
  OwningOpRef<ModuleOp> kernels = (*program)->emit();
  if (session.checkExplained(bool(kernels)))
    session.require(succeeded(verify(*kernels)), "the kernels are valid");
  return 0;
}
