//===- Tool.cpp - What every command-line tool starts with ----------------===//

#include "Driver/Tool.h"

#include "Driver/Exhaustion.h"
#include "Support/Text.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Driver/Registration.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace mlir;
using namespace mlir::nn;

llvm::cl::OptionCategory &nn::getToolCategory() {
  static llvm::cl::OptionCategory category("Options");
  return category;
}

StringRef nn::claimOptionName(StringRef name) {
  if (llvm::cl::Option *taken = llvm::cl::getRegisteredOptions().lookup(name))
    taken->removeArgument();
  return name;
}

StringRef nn::getDisplayName(StringRef path) {
  return path == "-" ? "<stdin>" : path;
}

void Tool::setInput(StringRef path) {
  input = escapeText(getDisplayName(path));
}

void Tool::print(const Diagnostic &diagnostic) const {
  Location loc = diagnostic.getLocation();
  std::string place = isa<UnknownLoc>(loc) ? name : input;
  if (auto file = loc->findInstanceOf<FileLineColLoc>()) {
    place = getDisplayName(file.getFilename());
    if (file.getLine() != 0)
      place +=
          (":" + Twine(file.getLine()) + ":" + Twine(file.getColumn())).str();
  }
  DiagnosticSeverity severity = diagnostic.getSeverity();
  auto *start = severity == DiagnosticSeverity::Error     ? "error: "
                : severity == DiagnosticSeverity::Warning ? "warning: "
                                                          : "note: ";
  std::string line = escapeText(place) + ": " + start;
  if (auto named = loc->findInstanceOf<NameLoc>())
    line += "at '" + escapeText(named.getName()) + "': ";
  for (const DiagnosticArgument &argument : diagnostic.getArguments()) {
    std::string text;
    llvm::raw_string_ostream(text) << argument;
    // A message breaks its line with an argument that holds nothing else.
    line += escapeText(text, StringRef(text).trim("\n ").empty() ? "\n" : "");
  }
  llvm::errs() << line << "\n";
}

Tool::Tool(int &argc, char **&argv)
    : name(llvm::sys::path::filename(argv[0])), input(name),
      context(MLIRContext::Threading::DISABLED) {
  llvm::setBugReportMsg(
      "This is a bug in nn-mlir. Please report it, with the trace below.\n");
  handleExhaustion(input);
  init.emplace(argc, argv, /*InstallPipeSignalExitHandler=*/false);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    print(diagnostic);
    for (const Diagnostic &note : diagnostic.getNotes())
      print(note);
  });
}

Tool::Tool(int &argc, char **&argv, StringRef overview) : Tool(argc, argv) {
  llvm::cl::HideUnrelatedOptions(getToolCategory());
  llvm::cl::SetVersionPrinter([this](raw_ostream &os) {
    os << name << " " NN_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  llvm::cl::ParseCommandLineOptions(argc, argv, overview);

  DialectRegistry registry;
  registerNNDialect(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<NNDialect, func::FuncDialect>();
}

InFlightDiagnostic nn::emitToolError(MLIRContext &context) {
  return emitError(UnknownLoc::get(&context));
}

LogicalResult nn::flushReport(llvm::raw_fd_ostream &os, MLIRContext &context) {
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  if (error)
    return emitToolError(context)
           << "cannot print the report: " << error.message();
  return success();
}

/// Reads "1x3x8x8" onto the end of `sizes`.
static bool appendSizes(StringRef text, SmallVectorImpl<int64_t> &sizes) {
  return llvm::all_of(llvm::split(text, 'x'), [&](StringRef digits) {
    int64_t &size = sizes.emplace_back();
    return !digits.getAsInteger(10, size) && size >= 1 && size <= maxElements;
  });
}

FailureOr<std::vector<InputShape>>
nn::parseInputShapes(ArrayRef<std::string> values, MLIRContext &context,
                     StringRef flag) {
  std::vector<InputShape> shapes;
  for (StringRef value : values) {
    for (StringRef entry : llvm::split(value, ',')) {
      // A name may hold anything, so the last '=' counts. Without one, a comma
      // separates sizes, as in x=1,3,8,8.
      size_t equals = entry.rfind('=');
      bool isNamed = equals != StringRef::npos;
      if (isNamed || entry.data() == value.data())
        shapes.push_back({entry.take_front(isNamed ? equals : 0).str(), {}});
      if (!appendSizes(entry.drop_front(isNamed ? equals + 1 : 0),
                       shapes.back().sizes))
        return emitToolError(context)
               << flag
               << " takes a name and positive sizes, as in "
                  "x=1x3x224x224, but got '"
               << value << "'";
    }
  }
  return shapes;
}
