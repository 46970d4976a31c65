//===- Tool.h - What every command-line tool starts with ------------------===//

#ifndef NN_LIB_DRIVER_TOOL_H
#define NN_LIB_DRIVER_TOOL_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::nn {

/// The category of our options. `--help` hides all others.
llvm::cl::OptionCategory &getToolCategory();

/// Removes LLVM's own option of this name, if it has one, and returns the name.
StringRef claimOptionName(StringRef name);

/// Parses the command line, and owns a context that has the nn and func
/// dialects and prints diagnostics for people: without a dump of the op, with
/// the name in its location, and with control characters escaped.
class Tool {
public:
  Tool(int &argc, char **&argv, StringRef overview);
  /// Leaves the command line and the dialects to the caller.
  Tool(int &argc, char **&argv);

  MLIRContext &getContext() { return context; }
  /// Names the model, for errors whose location has no file.
  void setInput(StringRef path);

private:
  void print(const Diagnostic &diagnostic) const;

  std::optional<llvm::InitLLVM> init;
  std::string name, input;
  MLIRContext context;
};

/// `path`, or "<stdin>" for "-".
StringRef getDisplayName(StringRef path);

/// Starts an error that has no place in the IR.
InFlightDiagnostic emitToolError(MLIRContext &context);

/// Fails with an error if something that was printed to `os` got lost.
LogicalResult flushReport(llvm::raw_fd_ostream &os, MLIRContext &context);

/// What `--input-shape` says about one input.
struct InputShape {
  /// May be empty if the model has only one input.
  std::string name;
  SmallVector<int64_t> sizes;
};

/// Parses values like "x=1x3x224x224", "x=1,3,224,224" and "a=2x3,b=4".
FailureOr<std::vector<InputShape>>
parseInputShapes(ArrayRef<std::string> values, MLIRContext &context,
                 StringRef flag = "--input-shape");

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_TOOL_H
