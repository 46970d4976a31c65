//===- Files.cpp - Opens inputs, and writes outputs safely ----------------===//

#include "Support/Files.h"

#include "mlir/IR/Diagnostics.h"

#include <unistd.h>

using namespace mlir;
using namespace mlir::nn;
namespace fs = llvm::sys::fs;

std::shared_ptr<MappedFile> nn::openInput(StringRef path,
                                          MLIRContext &context) {
  llvm::ErrorOr<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (file)
    return *file;
  emitError(UnknownLoc::get(&context))
      << "cannot read '" << path << "': " << file.getError().message();
  return nullptr;
}

static bool isOpenAs(StringRef path, int descriptor) {
  fs::file_status named, open;
  return !fs::status(path, named) && !fs::status(descriptor, open) &&
         fs::equivalent(named, open);
}

bool nn::isStandardOutput(StringRef path) {
  return path == "-" || isOpenAs(path, STDOUT_FILENO);
}

bool OutputFile::isStream(StringRef path) {
  // /dev/stdout may be a link to a regular file, and a rename would replace it.
  return isStandardOutput(path) || isOpenAs(path, STDERR_FILENO) ||
         (fs::exists(path) && !fs::is_regular_file(path));
}

std::unique_ptr<OutputFile> OutputFile::create(StringRef path,
                                               MLIRContext &context) {
  std::unique_ptr<OutputFile> file(new OutputFile(path, context));
  fs::file_status status;
  bool exists = !fs::status(path, status);
  std::error_code error;
  if (isStandardOutput(path)) {
    file->stream.emplace("-", error);
  } else if (isOpenAs(path, STDERR_FILENO)) {
    file->stream.emplace(STDERR_FILENO, /*shouldClose=*/false);
  } else if (isStream(path)) {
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
  return emitError(UnknownLoc::get(&context))
         << "cannot write '" << path << "': " << reason;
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
