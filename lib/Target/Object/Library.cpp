//===- Library.cpp - Writes the library or object, and the header ---------===//

#include "Target/Object/Object.h"

#include "CPU/Transforms/Processors.h"
#include "Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Triple.h"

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
  InFlightDiagnostic fail(const Twine &message) const {
    return emitError(UnknownLoc::get(&context), message);
  }

  MLIRContext &context;
  /// The files hold the weights, so other users must not read them. Only a mask
  /// also covers those that the linker makes.
  mode_t oldMask = ::umask(S_IRWXG | S_IRWXO);
  std::string folder = getFolder();
  TemporaryPath weights{folder, ".bin"}, object{folder, ".o"},
      library{folder, ".so"}, log{folder, ".log"};
};
} // namespace

/// A C compiler knows where the target's C library is.
static std::vector<std::string> findLinker(TargetAttr target) {
  llvm::Triple triple(target.getTriple());
  std::vector<std::string> names = {triple.getArchName().str() + "-linux-" +
                                    triple.getEnvironmentName().str() + "-gcc"};
  if (isHostArchitecture(target.getTriple()))
    names = {"cc", "gcc", NN_LLVM_BIN_DIR "/clang", "clang"};
  if (std::optional<std::string> chosen = llvm::sys::Process::GetEnv("NN_CC"))
    names = {*chosen};
  for (const std::string &name : names)
    if (auto path = llvm::sys::findProgramByName(name);
        path && fs::can_execute(*path))
      return {*path};
  return {};
}

static LogicalResult link(const LoweredModel &model, StringRef name,
                          Workspace &workspace) {
  std::vector<std::string> command = findLinker(model.target);
  if (command.empty())
    return workspace.fail("found no C compiler for " +
                          llvm::Triple(model.target.getTriple()).getArchName() +
                          " to link with; install one, name one in NN_CC, or "
                          "write an object file");
  command.insert(command.end(),
                 {"-shared", "-o", workspace.library.get(),
                  workspace.object.get(), "-Xlinker", "-soname=" + name.str(),
                  "-Wl,--as-needed", "-lm"});
  if (model.threaded)
    command.emplace_back("-lpthread");
  std::string log = workspace.log.get(), message;
  if (llvm::sys::ExecuteAndWait(
          command[0], SmallVector<StringRef>(command.begin(), command.end()),
          std::nullopt, {StringRef(), StringRef(log), StringRef(log)}, 0, 0,
          &message) == 0)
    return success();
  if (auto output = llvm::MemoryBuffer::getFile(log))
    message += (*output)->getBuffer().trim();
  InFlightDiagnostic error =
      workspace.fail("linking with '" + command[0] + "' failed:");
  // Only a line break that stands alone is printed as one.
  for (StringRef line : llvm::split(message, '\n'))
    if (!line.empty())
      error << "\n  " << line.str();
  return error;
}

/// Writes the library or object whose file is called `name` to `out`.
static LogicalResult build(LoweredModel &model, StringRef name,
                           StringRef suffix, llvm::raw_fd_ostream &out,
                           MLIRContext &context) {
  Workspace workspace(context);
  auto writeWeights = [&](raw_ostream &os) {
    model.takeWeights([&](int64_t offset, ArrayRef<char> bytes) {
      os.write_zeros(offset - os.tell()).write(bytes.data(), bytes.size());
    });
    return success();
  };
  if (failed(workspace.write(workspace.weights, writeWeights)))
    return failure();
  ObjectOptions options{workspace.weights.get(), suffix.str()};
  auto writeObject = [&](llvm::raw_fd_ostream &os) {
    // LLVM goes back to fill in the header.
    std::optional<llvm::buffer_ostream> buffer;
    if (!os.supportsSeeking() || os.tell() != 0)
      return emitObject(model, options, buffer.emplace(os));
    return emitObject(model, options, os);
  };
  if (name.ends_with(".o"))
    return writeObject(out);
  if (failed(workspace.write(workspace.object, writeObject)) ||
      failed(link(model, name, workspace)))
    return failure();
  auto library = openInput(workspace.library.get(), context);
  if (library)
    out.write(library->getBytes().data(), library->getBytes().size());
  return success(library != nullptr);
}

LogicalResult cpu::writeLibrary(StringRef path, MLIRContext &context,
                                function_ref<FailureOr<LoweredModel>()> lower) {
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

  FailureOr<LoweredModel> model = lower();
  if (failed(model))
    return failure();
  std::string suffix = getSymbolSuffix(*model, headerPath);
  if (failed(build(*model, llvm::sys::path::filename(path), suffix,
                   code->getStream(), context)))
    return failure();
  header->getStream() << getHeader(*model, suffix);
  return OutputFile::commitAll({header.get(), code.get()});
}
