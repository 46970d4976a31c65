//===- nn-compile.cpp - Compiles a model to a library or an object --------===//

#include "Driver/Mains.h"

#if NN_ENABLE_LLD
#include "Target/Object/Object.h"
#include "lld/Common/Driver.h"

LLD_HAS_DRIVER(elf)

/// LLD gets a process of its own, since it resets LLVM's options, and exits on
/// some errors. The library goes to standard output.
static int runLLD(llvm::ArrayRef<const char *> arguments) {
  lld::Result result = lld::lldMain(arguments, llvm::errs(), llvm::errs(),
                                    {{lld::Gnu, &lld::elf::link}});
  llvm::outs().flush();
  if (llvm::outs().has_error())
    llvm::errs() << "cannot write the library: "
                 << llvm::outs().error().message() << "\n";
  std::_Exit(result.retCode != 0 || llvm::outs().has_error());
}
#endif

int mlir::nn::compileOrLinkMain(int argc, char **argv) {
#if NN_ENABLE_LLD
  if (argc > 0 && argv[0] == mlir::nn::cpu::lldName)
    return runLLD({argv, argv + argc});
#endif
  return compileMain(argc, argv, NN_ENABLE_LLD);
}
