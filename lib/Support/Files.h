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
#include "llvm/Support/ToolOutputFile.h"

#include <memory>
#include <optional>
#include <string>

namespace mlir::nn {

/// Null on failure. "-" is standard input.
std::shared_ptr<MappedFile> openInput(StringRef path, MLIRContext &context);

/// Whether `path` is "-", or another name for what standard output writes to.
bool isStandardOutput(StringRef path);

/// A fresh name in `folder`, such as "nn-3f09c2d871ab45e6.tmp".
std::string getUniquePath(StringRef folder, StringRef extension);

/// A fresh name. A file of that name goes away with this, or on a signal.
///
/// LLVM's `TempFile` takes a '%' in the folder for a placeholder, and copies
/// over the target if it cannot rename.
class TemporaryPath {
public:
  TemporaryPath(StringRef folder, StringRef extension)
      : path(getUniquePath(folder, extension)), cleanup(path) {}
  TemporaryPath(const TemporaryPath &) = delete;
  TemporaryPath &operator=(const TemporaryPath &) = delete;
  ~TemporaryPath() = default;

  const std::string &get() const { return path; }

private:
  std::string path;
  llvm::CleanupInstaller cleanup;
};

/// A file that is written under a temporary name, and takes its own when it is
/// committed. Standard output ("-"), pipes and devices are written directly.
class OutputFile {
public:
  /// Whether `path` would be written directly.
  static bool isStream(StringRef path);
  /// Null on failure. With `direct`, a regular file too is written directly.
  static std::unique_ptr<OutputFile>
  create(StringRef path, MLIRContext &context, bool direct = false);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  llvm::raw_fd_ostream &getStream() { return *stream; }

  /// Closes the stream, and reports any failed write.
  LogicalResult finish();
  LogicalResult commit() { return commitAll(this); }
  /// Finishes all files, and only then renames them, in order.
  static LogicalResult commitAll(ArrayRef<OutputFile *> files);

private:
  OutputFile(StringRef path, MLIRContext &context)
      : path(path), context(context) {}
  std::error_code openTemporary();
  LogicalResult fail(const Twine &reason);

  std::string path;
  MLIRContext &context;
  std::optional<TemporaryPath> temporary;
  std::optional<llvm::raw_fd_ostream> stream;
  /// That of the temporary file, while it is open.
  int descriptor = -1;
};

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_FILES_H
