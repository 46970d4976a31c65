//===- CompileMain.cpp - Compiles a model to a library or an object -------===//

#include "Conversion/ONNXToNN/Expansion.h"
#include "Driver/Mains.h"
#include "Driver/Model.h"
#include "Driver/Tuner.h"
#include "Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>
#include <sys/auxv.h>

using namespace mlir;
using namespace mlir::nn;
namespace cl = llvm::cl;

static SmallString<128> getPlainPath(StringRef path) {
  SmallString<128> plain(path);
  std::ignore = llvm::sys::fs::make_absolute(plain);
  llvm::sys::path::remove_dots(plain, /*remove_dot_dot=*/true);
  return plain;
}

/// The file that `--tune` writes: the given one, or else one beside the output.
static FailureOr<std::string> getTuningPath(StringRef given, StringRef output,
                                            MLIRContext &context) {
  SmallString<128> path(given.empty() ? output : given);
  if (given.empty())
    llvm::sys::path::replace_extension(path, "tuning");
  if (OutputFile::isStream(path) || getPlainPath(path) == getPlainPath(output))
    return emitToolError(context)
           << "cannot keep the schedules in '" << path
           << "'; --tune needs a regular file that is not the output";
  return path.str().str();
}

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
  cl::opt<bool> tune(
      "tune", category,
      cl::desc("Time other schedules on this machine, and keep the winners in "
               "the file of --tuning (default: beside the output)"));
  cl::opt<unsigned> tuneSeconds("tune-seconds", cl::init(60),
                                cl::value_desc("N"), category,
                                cl::desc("The budget of --tune (default: 60)"));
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
  if (tuneSeconds.getNumOccurrences() && !tune) {
    emitToolError(context) << "--tune-seconds needs --tune";
    return 1;
  }
  if (threads > 1 && !tune)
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
  if (!module)
    return 1;
  if (tune) {
    FailureOr<std::string> file = getTuningPath(options.tuning, path, context);
    if (failed(file) ||
        failed(tuneModel(*module, options, {*file, tuneSeconds, threads},
                         llvm::outs())) ||
        failed(flushReport(llvm::outs(), context)))
      return 1;
    options.tuning = *file;
  }
  return failed(compileToFile(*module, output, options));
}
