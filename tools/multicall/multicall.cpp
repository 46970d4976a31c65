//===- multicall.cpp - All tools in one program, for the wheel ------------===//
//
// The name under which the program is started picks the tool, so the five share
// one static copy of LLVM.
//
//===----------------------------------------------------------------------===//

#include "Driver/Mains.h"
#include "Target/Object/Object.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

using namespace mlir::nn;

int main(int argc, char **argv) {
  auto *toolMain = llvm::StringSwitch<int (*)(int, char **)>(
                       llvm::sys::path::filename(argc > 0 ? argv[0] : ""))
                       .Case("nn-compile", compileOrLinkMain)
                       .Case(cpu::lldName, compileOrLinkMain)
                       .Case("nn-fold", foldMain)
                       .Case("nn-opt", optMain)
                       .Case("nn-run", runMain)
                       .Case("nn-translate", translateMain)
                       .Default(nullptr);
  if (toolMain)
    return toolMain(argc, argv);
  llvm::errs() << "error: start this program as nn-compile, nn-fold, nn-opt, "
                  "nn-run or nn-translate\n";
  return 1;
}
