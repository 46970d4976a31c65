//===- Files.cpp - Opens inputs, and writes outputs safely ----------------===//

#include "Support/Files.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <array>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <mutex>
#include <random>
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

//===----------------------------------------------------------------------===//
// TemporaryPath
//===----------------------------------------------------------------------===//

TemporaryPath::TemporaryPath(StringRef folder, StringRef extension) {
  std::random_device random;
  uint64_t number = uint64_t(random()) << 32 | random();
  SmallString<128> whole(folder);
  llvm::sys::path::append(
      whole, "nn-" + llvm::utohexstr(number, /*LowerCase=*/true, /*Width=*/16) +
                 extension);
  path = whole.str();
  setKept(false);
}

TemporaryPath::~TemporaryPath() {
  if (!isKept)
    std::ignore = fs::remove(path);
  setKept(true);
}

void TemporaryPath::setKept(bool keep) {
  if (std::exchange(isKept, keep) == keep)
    return;
  if (keep)
    llvm::sys::DontRemoveFileOnSignal(path);
  else
    llvm::sys::RemoveFileOnSignal(path);
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

bool OutputFile::isStream(StringRef path) {
  // /dev/stdout may be a link to a regular file, and a rename would replace it.
  return isStandardOutput(path) || isOpenAs(path, STDERR_FILENO) ||
         (fs::exists(path) && !fs::is_regular_file(path));
}

std::error_code OutputFile::openTemporary(StringRef extension) {
  temporary.emplace(llvm::sys::path::parent_path(path), extension);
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
  // Only root may give a file away, and some file systems have no permissions.
  std::ignore =
      fs::changeFileOwnership(descriptor, old.getUser(), old.getGroup());
  std::ignore = fs::setPermissions(descriptor, old.permissions());
  return {};
}

std::unique_ptr<OutputFile>
OutputFile::create(StringRef path, MLIRContext &context, StringRef extension) {
  std::unique_ptr<OutputFile> file(new OutputFile(path, context));
  std::error_code error;
  if (isStandardOutput(path))
    file->stream.emplace("-", error);
  else if (isOpenAs(path, STDERR_FILENO))
    file->stream.emplace(STDERR_FILENO, /*shouldClose=*/false);
  else if (isStream(path))
    file->stream.emplace(path, error);
  else
    error = file->openTemporary(extension);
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

//===----------------------------------------------------------------------===//
// Renaming
//===----------------------------------------------------------------------===//

namespace {
/// Holds back the signals that ask a process to end. A mask would cover only
/// the calling thread.
class SignalDelay {
public:
  SignalDelay() : lock(mutex) {
    struct sigaction note = {};
    note.sa_handler = [](int number) { received = number; };
    note.sa_flags = SA_RESTART;
    for (auto [number, action] : llvm::zip_equal(numbers, previous))
      sigaction(number, &note, &action);
  }
  SignalDelay(const SignalDelay &) = delete;
  SignalDelay &operator=(const SignalDelay &) = delete;
  ~SignalDelay() {
    for (auto [number, action] : llvm::zip_equal(numbers, previous))
      sigaction(number, &action, nullptr);
    if (int number = std::exchange(received, 0))
      std::raise(number);
  }

private:
  static constexpr std::array numbers{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  static inline std::mutex mutex;
  static inline volatile std::sig_atomic_t received = 0;

  std::scoped_lock<std::mutex> lock;
  std::array<struct sigaction, numbers.size()> previous;
};
} // namespace

/// Exchanges two files in one step, if the system can. A hard link could keep
/// the old file too, but ONNX refuses a data file that has two names.
static bool swapFiles(const std::string &first, const std::string &second) {
#ifdef RENAME_EXCHANGE
  return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(),
                     RENAME_EXCHANGE) == 0;
#else
  return false;
#endif
}

std::error_code OutputFile::place() {
  if (!temporary)
    return {};
  bool exists = fs::is_regular_file(path) || fs::is_symlink_file(path);
  if (exists && swapFiles(temporary->get(), path)) {
    placement = Placement::Swapped;
    return {};
  }
  std::error_code error = fs::rename(temporary->get(), path);
  if (!error)
    placement = exists ? Placement::Overwritten : Placement::Created;
  return error;
}

bool OutputFile::takeBack() {
  return placement == Placement::Pending ||
         (placement == Placement::Created && !fs::remove(path)) ||
         (placement == Placement::Swapped && swapFiles(temporary->get(), path));
}

LogicalResult OutputFile::commitAll(ArrayRef<OutputFile *> files,
                                    OutputFile *interim) {
  if ((interim && failed(interim->finish())) ||
      llvm::any_of(files, [](auto *file) { return failed(file->finish()); }))
    return failure();
  SignalDelay delay;
  if (interim)
    interim->temporary->setKept(true);
  std::error_code error;
  const auto *stop = llvm::find_if(files, [&](OutputFile *file) {
    error = file->place();
    return bool(error);
  });
  // Backward, so that the files pass through the same states again.
  for (OutputFile *file : llvm::reverse(files))
    if (error && !file->takeBack())
      return (*stop)->fail(error.message() + "; '" + file->path +
                           "' is already new");
  if (interim)
    interim->temporary->setKept(false);
  return error ? (*stop)->fail(error.message()) : success();
}
