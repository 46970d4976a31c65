//===- Files.cpp - Recognizes and reads MLIR files ------------------------===//

#include "Driver/Files.h"

#include "Driver/Exhaustion.h"
#include "Driver/Tool.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::nn;

static StringRef getContents(const MappedFile &file) {
  return {file.getBytes().data(), file.getBytes().size()};
}

/// The text as UTF-8 without a byte-order mark, which may be put in `storage`.
/// PowerShell writes UTF-16.
static StringRef decode(StringRef text, std::string &storage) {
  ArrayRef<char> bytes(text.begin(), text.end());
  if (llvm::hasUTF16ByteOrderMark(bytes) && bytes.size() % 2 == 0 &&
      llvm::convertUTF16ToUTF8String(bytes, storage))
    return storage;
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

static bool startsLikeMlir(StringRef text) {
  if (llvm::hasUTF16ByteOrderMark({text.begin(), text.end()}))
    return true;
  text.consume_front("\xEF\xBB\xBF");
  text = text.ltrim();
  return llvm::any_of(ArrayRef<StringRef>({"//", "module", "func.", "builtin.",
                                           "\"", "#", "!", "{-#"}),
                      [&](StringRef start) { return text.starts_with(start); });
}

bool nn::isMlir(StringRef path, const MappedFile &file) {
  StringRef contents = getContents(file);
  if (isBytecode({contents, path}) || path.ends_with_insensitive(".mlir") ||
      path.ends_with_insensitive(".mlirbc"))
    return true;
  return !path.ends_with_insensitive(".onnx") && startsLikeMlir(contents);
}

/// The position of the quote that ends the string which starts at `start`.
static size_t findClosingQuote(StringRef text, size_t start) {
  for (size_t end = start;;) {
    end = text.find('"', end + 1);
    if (end == StringRef::npos)
      return text.size();
    if ((end - text.find_last_not_of('\\', end)) % 2 == 1)
      return end;
  }
}

/// MLIR's parser recurses at each bracket, without a limit.
static LogicalResult checkNesting(StringRef text, StringRef path,
                                  MLIRContext &context) {
  constexpr int maxDepth = 256;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    StringRef pair = text.substr(i, 2);
    if (pair == "//")
      i = std::min(text.find_first_of("\r\n", i), text.size());
    else if (pair == "->" || pair == "<=" || pair == ">=")
      ++i;
    else if (text[i] == '"')
      i = findClosingQuote(text, i);
    else if (llvm::is_contained({')', ']', '}', '>'}, text[i]))
      depth = std::max(depth - 1, 0);
    else if (llvm::is_contained({'(', '[', '{', '<'}, text[i]) &&
             ++depth > maxDepth)
      return emitError(FileLineColLoc::get(&context, path,
                                           text.take_front(i).count('\n') + 1,
                                           i - text.rfind('\n', i)))
             << "regions, attributes or types are nested deeper than the limit "
                "of "
             << maxDepth << " brackets";
  }
  return success();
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

std::unique_ptr<llvm::MemoryBuffer>
nn::getMlirBuffer(std::shared_ptr<MappedFile> file, StringRef path,
                  MLIRContext &context) {
  StringRef contents = getContents(*file), name = getDisplayName(path);
  if (isBytecode({contents, name}))
    return std::make_unique<SharedBuffer>(std::move(file), name);
  // An ONNX model starts with its IR version, which is field 1.
  if (contents.starts_with("\x08") ||
      (path.ends_with_insensitive(".onnx") && !startsLikeMlir(contents))) {
    emitToolError(context)
        << "'" << name
        << "' is not MLIR; nn-translate --import-onnx converts ONNX to it, and "
           "nn-fold folds ONNX as it is";
    return nullptr;
  }
  std::string storage;
  StringRef text = decode(contents, storage);
  if (failed(checkNesting(text, name, context)))
    return nullptr;
  // The lexer needs a null at the end, which a mapped file may lack.
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(text, name);
  if (!buffer)
    emitToolError(context) << "cannot read '" << name << "': out of memory";
  MappedFile::dropPages(file->getBytes());
  return buffer;
}

OwningOpRef<ModuleOp> nn::parseMlir(std::shared_ptr<MappedFile> file,
                                    StringRef path, MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      getMlirBuffer(std::move(file), path, context);
  if (!buffer)
    return nullptr;
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(buffer), llvm::SMLoc());
  setParsingMlir(true);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  setParsingMlir(false);
  return module;
}
