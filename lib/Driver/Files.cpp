//===- Files.cpp - Recognizes and reads MLIR files ------------------------===//

#include "Driver/Files.h"

#include "Driver/Exhaustion.h"
#include "Driver/Tool.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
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
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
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

std::unique_ptr<llvm::MemoryBuffer> nn::getMlirBuffer(const MappedFile &file,
                                                      StringRef path,
                                                      MLIRContext &context) {
  StringRef contents = getContents(file), name = getDisplayName(path);
  if (isBytecode({contents, name}))
    return llvm::MemoryBuffer::getMemBuffer(contents, name,
                                            /*RequiresNullTerminator=*/false);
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
  // The lexer needs a null at the end, which a mapped file may lack.
  auto buffer =
      llvm::MemoryBuffer::getMemBufferCopy(decode(contents, storage), name);
  if (!buffer)
    emitToolError(context) << "cannot read '" << name << "': out of memory";
  MappedFile::dropPages(file.getBytes());
  return buffer;
}

OwningOpRef<ModuleOp> nn::parseMlir(std::shared_ptr<MappedFile> file,
                                    StringRef path, MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      getMlirBuffer(*file, path, context);
  if (!buffer)
    return nullptr;
  // Resources view the bytecode, and share ownership of the source manager.
  std::shared_ptr<llvm::SourceMgr> sources(
      new llvm::SourceMgr,
      [file = std::move(file)](llvm::SourceMgr *unused) { delete unused; });
  sources->AddNewSourceBuffer(std::move(buffer), llvm::SMLoc());
  setParsingMlir(true);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  setParsingMlir(false);
  return module;
}
