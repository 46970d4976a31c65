//===- Files.h - Opens inputs, and writes outputs safely ------------------===//
//
// Failures are reported as diagnostics that name the file.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_SUPPORT_FILES_H
#define NN_LIB_SUPPORT_FILES_H

#include "Support/MappedFile.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>
#include <optional>
#include <string>

namespace mlir::nn {

/// Null on failure. "-" is standard input.
std::shared_ptr<MappedFile> openInput(StringRef path, MLIRContext &context);

/// Whether `path` is "-", or another name for what standard output writes to.
bool isStandardOutput(StringRef path);

/// A file that is written under a temporary name, and takes its own in
/// `commit`. Standard output ("-"), pipes and devices are written directly.
class OutputFile {
public:
  /// Whether `path` would be written directly.
  static bool isStream(StringRef path);
  /// Null on failure.
  static std::unique_ptr<OutputFile> create(StringRef path,
                                            MLIRContext &context);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  llvm::raw_fd_ostream &getStream() { return *stream; }
  /// Reports any failed write. Flush all files that belong together before
  /// committing one of them.
  LogicalResult flush();
  LogicalResult commit();

private:
  OutputFile(StringRef path, MLIRContext &context)
      : path(path), context(context) {}
  LogicalResult fail(const Twine &reason);

  std::string path;
  MLIRContext &context;
  std::optional<llvm::sys::fs::TempFile> temporary;
  std::optional<llvm::raw_fd_ostream> stream;
};

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_FILES_H
