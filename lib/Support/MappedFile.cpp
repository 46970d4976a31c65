//===- MappedFile.cpp - Read-only files whose pages can be dropped --------===//

#include "Support/MappedFile.h"

#include "llvm/Support/Process.h"

#include <map>
#include <mutex>
#include <sys/mman.h>

using namespace mlir;
using namespace mlir::nn;

namespace {
/// The live mappings. Dropping pages of any other memory would zero them, and
/// a blob does not say where its bytes come from.
struct Mappings {
  std::mutex mutex;
  std::map<const char *, const char *> endOf;
};
} // namespace

static Mappings &getMappings() {
  // Never destroyed: a global context may release its blobs after we would be.
  static auto *mappings = new Mappings;
  return *mappings;
}

llvm::ErrorOr<std::shared_ptr<MappedFile>> MappedFile::open(StringRef path) {
  auto contents = llvm::MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!contents)
    return contents.getError();
  return std::shared_ptr<MappedFile>(new MappedFile(std::move(*contents)));
}

MappedFile::MappedFile(std::unique_ptr<llvm::MemoryBuffer> contents)
    : buffer(std::move(contents)) {
  if (buffer->getBufferKind() != llvm::MemoryBuffer::MemoryBuffer_MMap)
    return;
  std::scoped_lock lock(getMappings().mutex);
  getMappings().endOf[buffer->getBufferStart()] = buffer->getBufferEnd();
}

MappedFile::~MappedFile() {
  std::scoped_lock lock(getMappings().mutex);
  getMappings().endOf.erase(buffer->getBufferStart());
}

void MappedFile::dropPages(ArrayRef<char> bytes) {
  Mappings &mappings = getMappings();
  std::scoped_lock lock(mappings.mutex);
  auto next = mappings.endOf.upper_bound(bytes.begin());
  if (next == mappings.endOf.begin() || std::prev(next)->second < bytes.end())
    return;
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  size_t lead = reinterpret_cast<uintptr_t>(bytes.data()) % page;
  madvise(const_cast<char *>(bytes.data()) - lead, bytes.size() + lead,
          MADV_DONTNEED);
}
