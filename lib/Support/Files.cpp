//===- Files.cpp - Opens inputs, and writes outputs safely ----------------===//

#include "Support/Files.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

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

std::string nn::getUniquePath(StringRef folder, StringRef extension) {
  SmallString<128> name, path(folder);
  fs::createUniquePath("nn-%%%%%%%%%%%%%%%%" + extension, name,
                       /*MakeAbsolute=*/false);
  llvm::sys::path::append(path, name);
  return path.str().str();
}

bool OutputFile::isStream(StringRef path) {
  // /dev/stdout may be a link to a regular file, and a rename would replace it.
  return isStandardOutput(path) || isOpenAs(path, STDERR_FILENO) ||
         (fs::exists(path) && !fs::is_regular_file(path));
}

std::error_code OutputFile::openTemporary() {
  temporary.emplace(llvm::sys::path::parent_path(path), ".tmp");
  fs::file_status old;
  bool replaces = !fs::status(path, old);
  if (std::error_code error = fs::openFileForWrite(
          temporary->get(), descriptor, fs::CD_CreateNew, fs::OF_None,
          replaces ? fs::owner_read | fs::owner_write
                   : fs::all_read | fs::all_write))
    return error;
  stream.emplace(descriptor, /*shouldClose=*/true);
  if (!replaces)
    return {};
  // Only root may change the owner, and some file systems have no permissions.
  std::ignore =
      fs::changeFileOwnership(descriptor, old.getUser(), old.getGroup());
  std::ignore = fs::setPermissions(descriptor, old.permissions());
  return {};
}

std::unique_ptr<OutputFile>
OutputFile::create(StringRef path, MLIRContext &context, bool direct) {
  std::unique_ptr<OutputFile> file(new OutputFile(path, context));
  std::error_code error;
  if (isStandardOutput(path))
    file->stream.emplace("-", error);
  else if (isOpenAs(path, STDERR_FILENO))
    file->stream.emplace(STDERR_FILENO, /*shouldClose=*/false);
  else if (direct || isStream(path))
    file->stream.emplace(path, error);
  else
    error = file->openTemporary();
  if (!error)
    return file;
  (void)file->fail(error.message());
  return nullptr;
}

OutputFile::~OutputFile() {
  if (!stream)
    return;
  // A stream that dies with an error aborts the process.
  stream->flush();
  if (descriptor >= 0)
    stream->close();
  stream->clear_error();
}

LogicalResult OutputFile::fail(const Twine &reason) {
  return emitError(UnknownLoc::get(&context))
         << "cannot write '" << path << "': " << reason;
}

LogicalResult OutputFile::finish() {
  stream->flush();
  if (descriptor >= 0) {
    // Some file systems report a full disk only here, or when closing. Waiting
    // for the disk is worth its time if there is an old file to lose.
    if (!stream->has_error() && fs::exists(path) && ::fsync(descriptor) != 0 &&
        errno != EINVAL && errno != ENOSYS)
      return fail(llvm::errnoAsErrorCode().message());
    descriptor = -1;
    stream->close();
  }
  return stream->has_error() ? fail(stream->error().message()) : success();
}

LogicalResult OutputFile::commitAll(ArrayRef<OutputFile *> files) {
  if (llvm::any_of(files, [](auto *file) { return failed(file->finish()); }))
    return failure();
  std::string replaced;
  for (OutputFile *file : files) {
    if (!file->temporary)
      continue;
    if (std::error_code error = fs::rename(file->temporary->get(), file->path))
      return file->fail(error.message() + replaced);
    replaced += "; '" + file->path + "' is already new";
  }
  return success();
}
