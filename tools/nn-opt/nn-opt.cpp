//===- nn-opt.cpp - Runs passes on MLIR files -----------------------------===//

#include "Driver/Exhaustion.h"
#include "Driver/Files.h"
#include "Driver/Mains.h"
#include "Driver/Tool.h"
#include "Support/Text.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Driver/Registration.h"
#include "nn/Hosts/Registration.h"
#include "nn/Target/ONNX.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#if NN_ENABLE_CODEGEN
#include "nn/Pipelines/Pipelines.h"
#endif

using namespace mlir;
namespace fs = llvm::sys::fs;

#if LLVM_VERSION_MAJOR >= 22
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
#endif

/// The names of the input and the output.
static std::pair<std::string, std::string>
parseCommandLine(int argc, char **argv, DialectRegistry &registry) {
#if LLVM_VERSION_MAJOR >= 22
  registerCLIOptions("nn-opt", registry);
  hideRareOptions();
  return parseCLIOptions(
      argc, argv,
      "Folds and lowers neural networks in MLIR.\n\nIt also takes every pass "
      "and option of mlir-opt, which --help-hidden lists.\n");
#else
  return registerAndParseCLIOptions(argc, argv, "nn-opt", registry);
#endif
}

/// Escapes the control characters of names, and leaves the diagnostic to MLIR's
/// handler. Line breaks stay, since upstream's messages quote whole ops.
static LogicalResult escapeDiagnostic(Diagnostic &diagnostic) {
  Diagnostic escaped(diagnostic.getLocation(), diagnostic.getSeverity());
  escaped << nn::escapeText(diagnostic.str(), "\n");
  for (Diagnostic &note : diagnostic.getNotes())
    escaped.attachNote(note.getLocation()) << nn::escapeText(note.str(), "\n");
  diagnostic = std::move(escaped);
  return failure();
}

/// MLIR's own main would destroy an old output before it has a new one.
static LogicalResult run(StringRef input, StringRef output,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &given, MLIRContext &context) {
  if (input == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "Reading standard input; end it with Ctrl-D.\n";
  std::shared_ptr<nn::MappedFile> file = nn::openInput(input, context);
  auto buffer = file ? nn::getMlirBuffer(*file, input, context) : nullptr;
  if (!buffer)
    return failure();

  // The passes are set up as soon as the file is parsed.
  MlirOptMainConfig config = given;
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    nn::setParsingMlir(false);
    passes.getContext()->getDiagEngine().registerHandler(escapeDiagnostic);
    return given.setupPassPipeline(passes);
  });
  nn::setParsingMlir(true);

  // Like mlir-opt, this writes through a link, and needs no writable folder.
  SmallString<128> target(output);
  if (!nn::OutputFile::isStream(output) && fs::is_regular_file(output) &&
      !fs::real_path(output, target) &&
      !fs::can_write(llvm::sys::path::parent_path(target))) {
    std::string text;
    llvm::raw_string_ostream os(text);
    if (failed(MlirOptMain(os, std::move(buffer), registry, config)))
      return failure();
    auto result = nn::OutputFile::create(output, context, /*direct=*/true);
    if (!result)
      return failure();
    result->getStream() << text;
    return result->commit();
  }
  auto result = nn::OutputFile::create(
      fs::is_symlink_file(output) ? StringRef(target) : output, context);
  if (!result || failed(MlirOptMain(result->getStream(), std::move(buffer),
                                    registry, config)))
    return failure();
  return result->commit();
}

int nn::optMain(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  nn::registerNNDialect(registry);
  nn::registerStableHLOStandIn(registry);
  nn::registerNNPasses();
#if NN_ENABLE_ONNX
  nn::registerOnnxModels(registry);
#endif
#if NN_ENABLE_CODEGEN
  nn::registerPipelineDialects(registry);
  nn::registerPipelines();
#endif
  // A pass cannot be hidden, so upstream's hundreds are left out of the help.
  if (llvm::none_of(ArrayRef(argv, argc), [](StringRef argument) {
        return llvm::is_contained({"-h", "-help", "--help"}, argument);
      }))
    registerAllPasses();

  llvm::cl::SetVersionPrinter([](raw_ostream &os) {
    os << "nn-opt " NN_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  auto [input, output] = parseCommandLine(argc, argv, registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  nn::Tool tool(argc, argv);
  tool.setInput(input);
  return asMainReturnCode(
      run(input, output, registry, config, tool.getContext()));
}
