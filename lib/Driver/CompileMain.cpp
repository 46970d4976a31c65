//===- CompileMain.cpp - Compiles a model to a library or an object -------===//

#include "Conversion/ONNXToNN/Expansion.h"
#include "Driver/Mains.h"
#include "Driver/Model.h"
#include "llvm/Support/FileSystem.h"

#include <cstdlib>
#include <sys/auxv.h>

using namespace mlir;
using namespace mlir::nn;
namespace cl = llvm::cl;

int nn::compileMain(int argc, char **argv, bool isLLD) {
  ModelFlags flags;
  cl::cat category(getToolCategory());
  cl::opt<std::string> output(
      "o", cl::Required, cl::value_desc("FILE"), category,
      cl::desc("The shared library, or an object if it ends in .o. The header "
               "goes beside it"));
  cl::opt<std::string> name(
      "name", cl::init("nn_model"), cl::value_desc("PREFIX"), category,
      cl::desc("The prefix of the C interface (default: nn_model)"));
  cl::opt<std::string> target(
      "target", cl::value_desc("TRIPLE"), category,
      cl::desc("The target, such as aarch64-linux-gnu (default: the host's)"));
  cl::opt<unsigned> threads(
      claimOptionName("threads"), cl::value_desc("N"), category,
      cl::desc("1 gives code that starts no threads. With 0, the default, "
               "nn_model_create chooses"));
  cl::opt<bool> listOperators(
      "list-operators", category,
      cl::desc("Print the ONNX operators that can be compiled"),
      cl::callback([](const bool &) {
        onnxio::printOperatorTable(llvm::outs());
        std::exit(0);
      }));
  cl::opt<bool> printDataFiles(
      "print-data-files", category,
      cl::desc("Only print the files of the model's external data, each with a "
               "null byte at its end"),
      cl::callback(
          [&](const bool &) { output.setNumOccurrencesFlag(cl::Optional); }));
  Tool tool(argc, argv,
            "Compiles an ONNX or MLIR model to CPU code with a C interface\n");
  tool.setInput(flags.model);
  MLIRContext &context = tool.getContext();

  if (printDataFiles) {
    for (const std::string &file : flags.findDataFiles())
      llvm::outs() << file << '\0';
    return failed(flushReport(llvm::outs(), context));
  }
  if (threads > 1)
    emitWarning(UnknownLoc::get(&context))
        << "only --threads=1 changes the code; give other counts to "
        << name.getValue() << "_create";
  StringRef path = output;
  if (path.ends_with(".a")) {
    emitToolError(context) << "cannot write the archive '" << path
                           << "'; name a .so or .o file";
    return 1;
  }
  if (failed(flags.checkOutputs(path, context)))
    return 1;
  CodegenOptions options = flags.getCodegenOptions();
  options.name = name;
  options.triple = target;
  // In the program that holds all tools, `argv[0]` is only a tool's name.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto *program = reinterpret_cast<const char *>(getauxval(AT_EXECFN));
  if (isLLD)
    options.lld = llvm::sys::fs::getMainExecutable(program, &getToolCategory());
  options.singleThreaded = threads == 1;
  OwningOpRef<ModuleOp> module = flags.load(context);
  return !module || failed(compileToFile(*module, output, options));
}
