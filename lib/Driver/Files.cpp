//===- Files.cpp - Recognizes and reads MLIR files ------------------------===//

#include "Driver/Files.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::nn;

static StringRef getContents(const MappedFile &file) {
  return {file.getBytes().data(), file.getBytes().size()};
}

bool nn::isMlir(StringRef path, const MappedFile &file) {
  StringRef contents = getContents(file);
  if (isBytecode({contents, path}) || path.ends_with_insensitive(".mlir") ||
      path.ends_with_insensitive(".mlirbc"))
    return true;
  if (path.ends_with_insensitive(".onnx"))
    return false;
  contents.consume_front("\xEF\xBB\xBF");
  contents = contents.ltrim();
  return llvm::any_of(
      ArrayRef<StringRef>(
          {"//", "module", "func.", "builtin.", "\"", "#", "!"}),
      [&](StringRef start) { return contents.starts_with(start); });
}

namespace {
/// Lets the bytecode reader share ownership of a mapped file.
class SharedBuffer : public llvm::MemoryBuffer {
public:
  SharedBuffer(std::shared_ptr<MappedFile> contents, StringRef path)
      : file(std::move(contents)), path(path) {
    init(file->getBytes().begin(), file->getBytes().end(),
         /*RequiresNullTerminator=*/false);
  }
  StringRef getBufferIdentifier() const override { return path; }
  BufferKind getBufferKind() const override { return MemoryBuffer_MMap; }

private:
  std::shared_ptr<MappedFile> file;
  std::string path;
};
} // namespace

OwningOpRef<ModuleOp> nn::parseMlir(std::shared_ptr<MappedFile> file,
                                    StringRef path, MLIRContext &context) {
  StringRef contents = getContents(*file);
  std::unique_ptr<llvm::MemoryBuffer> buffer;
  if (isBytecode({contents, path})) {
    buffer = std::make_unique<SharedBuffer>(std::move(file), path);
  } else {
    // The lexer needs a null at the end, which a mapped file may lack.
    contents.consume_front("\xEF\xBB\xBF");
    buffer = llvm::MemoryBuffer::getMemBufferCopy(contents, path);
    MappedFile::dropPages(file->getBytes());
  }
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(buffer), llvm::SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}
