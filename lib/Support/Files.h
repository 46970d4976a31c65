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

/// A fresh name. A file of that name goes away with this, or on a signal.
///
/// LLVM's `TempFile` takes a '%' in the folder for a placeholder, and copies
/// over the target if it cannot rename.
class TemporaryPath {
public:
  TemporaryPath(StringRef folder, StringRef extension);
  TemporaryPath(const TemporaryPath &) = delete;
  TemporaryPath &operator=(const TemporaryPath &) = delete;
  ~TemporaryPath();

  const std::string &get() const { return path; }
  /// Whether the file is to stay.
  void setKept(bool keep);

private:
  std::string path;
  bool isKept = true;
};

/// A file that is written under a temporary name, and takes its own when it is
/// committed. Standard output ("-"), pipes and devices are written directly.
class OutputFile {
public:
  /// Whether `path` would be written directly.
  static bool isStream(StringRef path);
  /// Null on failure. The temporary name ends in `extension`.
  static std::unique_ptr<OutputFile>
  create(StringRef path, MLIRContext &context, StringRef extension = ".tmp");
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  llvm::raw_fd_ostream &getStream() { return *stream; }
  StringRef getTemporaryPath() const { return temporary->get(); }

  /// Closes the stream, and reports any failed write.
  LogicalResult finish();
  LogicalResult commit() { return commitAll(this); }
  /// Finishes all files, and then renames them in order. If one fails, those
  /// before it are taken back. A signal that can wait does so until the end.
  ///
  /// `interim` is never renamed. It stays under its temporary name from the
  /// first rename to the last, so that a file in between may refer to it.
  static LogicalResult commitAll(ArrayRef<OutputFile *> files,
                                 OutputFile *interim = nullptr);

private:
  enum class Placement { Pending, Created, Swapped, Overwritten };

  OutputFile(StringRef path, MLIRContext &context)
      : path(path), context(context) {}
  std::error_code openTemporary(StringRef extension);
  std::error_code place();
  bool takeBack();
  LogicalResult fail(const Twine &reason);

  std::string path;
  MLIRContext &context;
  std::optional<TemporaryPath> temporary;
  std::optional<llvm::raw_fd_ostream> stream;
  /// That of the temporary file, while it is open.
  int descriptor = -1;
  Placement placement = Placement::Pending;
};

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_FILES_H
