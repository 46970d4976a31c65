//===- fuzz-dialect.cpp - Fuzzes the parsers, verifiers and --nn-fuse -----===//

#include "Fuzzing.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Transforms/Passes.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace mlir;
using namespace mlir::nn;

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

  std::string folded;
  llvm::raw_string_ostream os(folded);
  module->print(os, OpPrintingFlags().assumeVerified());
  session.require(bool(parseSourceString<ModuleOp>(folded, &session.context)),
                  "printed IR can be parsed");
  return 0;
}
