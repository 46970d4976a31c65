//===- nn-opt.cpp - Runs passes on MLIR files -----------------------------===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Driver/Registration.h"
#include "nn/Target/ONNX.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"

#if NN_ENABLE_CODEGEN
#include "Codegen/Compiler.h"
#endif

using namespace mlir;

/// Leaves all but the everyday options to `--help-hidden`.
static void hideRareOptions() {
  constexpr StringLiteral everyday[] = {"allow-unregistered-dialect",
                                        "emit-bytecode",
                                        "help",
                                        "help-hidden",
                                        "mlir-elide-elementsattrs-if-larger",
                                        "mlir-elide-resource-strings-if-larger",
                                        "mlir-print-ir-after-all",
                                        "mlir-timing",
                                        "pass-pipeline",
                                        "version"};
  auto &options = llvm::cl::getRegisteredOptions();
  llvm::cl::Option *passes = options.lookup("nn-fuse");
  for (auto &[name, option] : options)
    if (option->getOptionHiddenFlag() != llvm::cl::ReallyHidden)
      option->setHiddenFlag(option == passes ||
                                    llvm::is_contained(everyday, name)
                                ? llvm::cl::NotHidden
                                : llvm::cl::Hidden);
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  nn::registerNNDialect(registry);
  nn::registerNNPasses();
#if NN_ENABLE_ONNX
  nn::registerOnnxModels(registry);
#endif
#if NN_ENABLE_CODEGEN
  nn::registerCodegenDialects(registry);
  nn::registerCodegenPasses();
#endif
  // A pass cannot be hidden, so upstream's hundreds are left out of the help.
  if (llvm::none_of(ArrayRef(argv, argc), [](StringRef argument) {
        return llvm::is_contained({"-h", "-help", "--help"}, argument);
      }))
    registerAllPasses();

  registerCLIOptions("nn-opt", registry);
  hideRareOptions();
  llvm::cl::SetVersionPrinter([](raw_ostream &os) {
    os << "nn-opt " NN_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  auto [input, output] = parseCLIOptions(
      argc, argv,
      "Folds and lowers neural networks in MLIR.\n\nIt also takes every pass "
      "and option of mlir-opt, which --help-hidden lists.\n");
  return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
}
