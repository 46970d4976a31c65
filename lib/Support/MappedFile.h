//===- MappedFile.h - Read-only files whose pages can be dropped ----------===//

#ifndef NN_LIB_SUPPORT_MAPPEDFILE_H
#define NN_LIB_SUPPORT_MAPPEDFILE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/ErrorOr.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace mlir::nn {

/// A file's contents, mapped where the system allows. Blobs that view it keep
/// it alive by capturing the pointer in their deleter.
class MappedFile {
public:
  /// "-" is standard input.
  static llvm::ErrorOr<std::shared_ptr<MappedFile>> open(StringRef path);

  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;
  ~MappedFile();

  ArrayRef<char> getBytes() const {
    return {buffer->getBufferStart(), buffer->getBufferSize()};
  }

  /// Evicts `bytes` from this process if they lie in a mapped file, and does
  /// nothing otherwise. A later read faults them in again.
  static void dropPages(ArrayRef<char> bytes);

private:
  explicit MappedFile(std::unique_ptr<llvm::MemoryBuffer> contents);

  std::unique_ptr<llvm::MemoryBuffer> buffer;
};

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_MAPPEDFILE_H
