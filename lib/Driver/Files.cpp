//===- Files.cpp - The tools' input and output files ----------------------===//

#include "Driver/Files.h"

#include "Driver/Tool.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::nn;
namespace fs = llvm::sys::fs;

std::shared_ptr<MappedFile> nn::openInput(StringRef path,
                                          MLIRContext &context) {
  llvm::ErrorOr<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (file)
    return *file;
  emitToolError(context) << "cannot read '" << path
                         << "': " << file.getError().message();
  return nullptr;
}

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

std::unique_ptr<OutputFile> OutputFile::create(StringRef path,
                                               MLIRContext &context) {
  std::unique_ptr<OutputFile> file(new OutputFile(path, context));
  fs::file_status status;
  bool exists = !fs::status(path, status);
  std::error_code error;
  if (path == "-" || (exists && !fs::is_regular_file(status))) {
    file->stream.emplace(path, error);
  } else if (auto temporary = fs::TempFile::create(path + ".%%%%%%%%.tmp")) {
    file->temporary = std::move(*temporary);
    file->stream.emplace(file->temporary->FD, /*shouldClose=*/false);
    if (exists)
      error = fs::setPermissions(file->temporary->FD, status.permissions());
  } else {
    error = llvm::errorToErrorCode(temporary.takeError());
  }
  if (!error)
    return file;
  (void)file->fail(error.message());
  return nullptr;
}

OutputFile::~OutputFile() {
  if (stream) {
    // A stream that dies with an error aborts the process.
    stream->flush();
    stream->clear_error();
  }
  if (temporary)
    llvm::consumeError(temporary->discard());
}

LogicalResult OutputFile::fail(const Twine &reason) {
  return emitToolError(context) << "cannot write '" << path << "': " << reason;
}

LogicalResult OutputFile::flush() {
  stream->flush();
  return stream->has_error() ? fail(stream->error().message()) : success();
}

LogicalResult OutputFile::commit() {
  if (failed(flush()))
    return failure();
  if (!temporary)
    return success();
  llvm::Error error = temporary->keep(path);
  temporary.reset();
  return error ? fail(llvm::toString(std::move(error))) : success();
}
