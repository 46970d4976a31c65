//===- Library.cpp - Writes the library or object, and the header ---------===//

#include "Target/Object/Object.h"

#include "Support/Files.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <deque>
#include <sys/stat.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;
namespace fs = llvm::sys::fs;

namespace {
/// The files between the steps. They share no folder, which a signal would
/// leave behind.
struct Workspace {
  explicit Workspace(MLIRContext &context) : context(context) {}
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace() { ::umask(oldMask); }

  static std::string getFolder() {
    SmallString<128> folder;
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
    // The linker must not take a path for an option.
    std::ignore = fs::make_absolute(folder);
    return folder.str().str();
  }
  /// `body` reports its own failures.
  LogicalResult
  write(const TemporaryPath &path,
        function_ref<LogicalResult(llvm::raw_fd_ostream &)> body) {
    std::unique_ptr<OutputFile> file = OutputFile::create(path.get(), context);
    return success(file && succeeded(body(file->getStream())) &&
                   succeeded(file->commit()));
  }

  MLIRContext &context;
  /// The files hold the weights, so other users must not read them. Only a mask
  /// also covers those that the linker makes.
  mode_t oldMask = ::umask(S_IRWXG | S_IRWXO);
  std::string folder = getFolder();
  TemporaryPath weights{folder, ".bin"}, object{folder, ".o"},
      library{folder, ".so"};
  std::deque<TemporaryPath> others;
};
} // namespace

/// Writes the library or object whose file is called `name` to `out`, and its
/// header to `header`.
static LogicalResult build(MutableArrayRef<LoweredModel> variants,
                           StringRef name, StringRef lld, StringRef headerPath,
                           llvm::raw_fd_ostream &out, raw_ostream &header,
                           MLIRContext &context) {
  Workspace workspace(context);
  ObjectOptions options{workspace.weights.get(),
                        name.ends_with(".o") ? "" : headerPath.str()};
  options.isOneObject = name.ends_with(".o");
  auto writeWeights = [&](raw_ostream &os) {
    auto write = [&](int64_t offset, ArrayRef<char> bytes) {
      // An earlier variant has it too.
      if (offset < int64_t(os.tell()))
        return;
      os.write_zeros(offset - os.tell()).write(bytes.data(), bytes.size());
      options.outsideHash =
          31 * options.outsideHash +
          llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
    };
    for (LoweredModel &variant : variants)
      variant.takeWeights(write);
    return success();
  };
  if (failed(workspace.write(workspace.weights, writeWeights)))
    return failure();
  FailureOr<MachineCode> code;
  auto writeObject = [&](llvm::raw_fd_ostream &os) -> LogicalResult {
    // LLVM goes back to fill in the file's start.
    std::optional<llvm::buffer_ostream> buffer;
    code = !os.supportsSeeking() || os.tell() != 0
               ? emitObjects(variants, options, buffer.emplace(os))
               : emitObjects(variants, options, os);
    if (succeeded(code))
      header << getHeader(variants, code->suffix);
    return code;
  };
  if (options.isOneObject)
    return writeObject(out);
  if (failed(workspace.write(workspace.object, writeObject)))
    return failure();
  LinkJob job{
      {workspace.object.get()}, workspace.library.get(), name.str(), lld.str()};
  for (const SmallVector<char, 0> &object : code->others) {
    TemporaryPath &path = workspace.others.emplace_back(workspace.folder, ".o");
    job.objects.push_back(path.get());
    if (failed(workspace.write(path, [&](raw_ostream &os) {
          os.write(object.data(), object.size());
          return success();
        })))
      return failure();
  }
  if (failed(linkLibrary(job, variants.back())))
    return failure();
  auto library = openInput(workspace.library.get(), context);
  if (library)
    out.write(library->getBytes().data(), library->getBytes().size());
  return success(library != nullptr);
}

LogicalResult
cpu::writeLibrary(StringRef path, StringRef lld, MLIRContext &context,
                  function_ref<FailureOr<std::vector<LoweredModel>>()> lower) {
  // A version after ".so" belongs to the extension.
  StringRef stem = path.rtrim(".0123456789");
  SmallString<128> headerPath(stem.ends_with(".so") ? stem : path);
  llvm::sys::path::replace_extension(headerPath, "h");
  if (path == "-" || path == headerPath || path.ends_with(".a"))
    return emitError(UnknownLoc::get(&context), "cannot write '")
           << path << "': the output must be a .so or .o file";
  std::unique_ptr<OutputFile> code = OutputFile::create(path, context);
  std::unique_ptr<OutputFile> header =
      code ? OutputFile::create(headerPath, context) : nullptr;
  if (!header)
    return failure();

  FailureOr<std::vector<LoweredModel>> variants = lower();
  if (failed(variants) ||
      failed(build(*variants, llvm::sys::path::filename(path), lld, headerPath,
                   code->getStream(), header->getStream(), context)))
    return failure();
  return OutputFile::commitAll({header.get(), code.get()});
}
