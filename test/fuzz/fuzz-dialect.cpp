//===- fuzz-dialect.cpp - Fuzzes the parsers, verifiers and --nn-fuse -----===//

#include "Fuzzing.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Conversion/Passes.h"
#include "nn/Target/ONNX.h"
#include "nn/Transforms/Passes.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace mlir;
using namespace mlir::nn;

static bool hasHostOps(ModuleOp module) {
  bool found = false;
  module.walk([&](Operation *op) {
    found |= !llvm::is_contained({"builtin", "func", "nn"},
                                 op->getName().getDialectNamespace());
  });
  return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string text(fuzz::asText(data, size));
  if (isBytecode(llvm::MemoryBufferRef(text, "")))
    return -1;
  fuzz::Session session;
  OwningOpRef<ModuleOp> module =
      parseSourceString<ModuleOp>(text, &session.context);
  if (!module)
    return 0;

  PassManager passes(&session.context);
  passes.addPass(createNNFuse());
  session.require(succeeded(passes.run(*module)), "valid IR folds to valid IR");

  // Some valid upstream ops, such as an arith.mulf of unequal shapes, print as
  // text that does not parse.
  if (hasHostOps(*module))
    return 0;
  std::string folded;
  llvm::raw_string_ostream os(folded);
  module->print(os, OpPrintingFlags().assumeVerified());
  session.require(bool(parseSourceString<ModuleOp>(folded, &session.context)),
                  "printed IR can be parsed");

  // What else people do with nn IR, each for some of the inputs.
  PassManager lowering(&session.context);
  lowering.addPass(createNNInferShapes());
  lowering.addPass(createConvertNNToLinalgPass());
  if (size % 3 == 0)
    session.checkExplained(succeeded(lowering.run(*module)));
#if NN_ENABLE_ONNX
  if (size % 3 == 1)
    session.checkExplained(
        succeeded(exportOnnx(*module, fuzz::getScratchPath("out.onnx"))));
#endif
  return 0;
}
