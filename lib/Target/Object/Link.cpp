//===- Link.cpp - Makes a shared library of objects -----------------------===//

#include "Target/Object/Object.h"

#include "CPU/Transforms/Processors.h"
#include "Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Triple.h"

#include <deque>
#include <dlfcn.h>
#include <link.h>

namespace mlir::nn::cpu {

static InFlightDiagnostic emitLinkError(const LoweredModel &model) {
  return emitError(UnknownLoc::get(model.target.getContext()));
}

/// Starts `program` as `command[0]`. Its standard output goes to the file
/// `output`, unless that is empty.
static LogicalResult runLinker(StringRef program, ArrayRef<std::string> command,
                               StringRef output, const LinkJob &job,
                               const LoweredModel &model) {
  TemporaryPath log(llvm::sys::path::parent_path(job.library), ".log");
  std::string message;
  if (llvm::sys::ExecuteAndWait(
          program, SmallVector<StringRef>(command.begin(), command.end()),
          std::nullopt,
          {StringRef(), output.empty() ? StringRef(log.get()) : output,
           StringRef(log.get())},
          0, 0, &message) == 0)
    return success();
  if (auto printed = llvm::MemoryBuffer::getFile(log.get()))
    message += (*printed)->getBuffer().trim();
  InFlightDiagnostic error = emitLinkError(model)
                             << "linking with '" << command[0] << "' failed:";
  // Only a line break that stands alone is printed as one.
  for (StringRef line : llvm::split(message, '\n'))
    if (!line.empty())
      error << "\n  " << line.str();
  return error;
}

/// A C compiler knows where the target's C library and libgcc are.
static LogicalResult linkWithCompiler(const LinkJob &job,
                                      const LoweredModel &model) {
  llvm::Triple triple(model.target.getTriple());
  std::vector<std::string> names = {triple.getArchName().str() + "-linux-" +
                                    triple.getEnvironmentName().str() + "-gcc"};
  if (isHostArchitecture(triple.str()))
    names = {"cc", "gcc", NN_LLVM_BIN_DIR "/clang", "clang"};
  if (std::optional<std::string> chosen = llvm::sys::Process::GetEnv("NN_CC"))
    names = {*chosen};
  for (const std::string &name : names) {
    auto path = llvm::sys::findProgramByName(name);
    if (!path || !llvm::sys::fs::can_execute(*path))
      continue;
    std::vector<std::string> command = {*path, "-shared", "-o", job.library};
    llvm::append_range(command, job.objects);
    command.insert(command.end(), {"-Xlinker", "-soname=" + job.soname,
                                   "-Wl,--as-needed", "-lm", "-lpthread"});
    return runLinker(*path, command, /*output=*/"", job, model);
  }
  return emitLinkError(model)
         << "found no C compiler for " << triple.getArchName()
         << " to link with; install one, name one in NN_CC, or write an object "
            "file";
}

/// Whether the objects call a function that only a compiler's library has.
static bool needsLibgcc(ArrayRef<std::string> paths) {
  llvm::StringSet<> called, defined;
  for (const std::string &path : paths) {
    auto object = llvm::expectedToOptional(
        llvm::object::ObjectFile::createObjectFile(path));
    if (!object)
      continue;
    for (llvm::object::SymbolRef symbol : object->getBinary()->symbols())
      if (StringRef name = llvm::cantFail(symbol.getName());
          name.starts_with("__"))
        (llvm::cantFail(symbol.getFlags()) &
                 llvm::object::SymbolRef::SF_Undefined
             ? called
             : defined)
            .insert(name);
  }
  return llvm::any_of(called.keys(),
                      [&](StringRef name) { return !defined.contains(name); });
}

/// The file of one of this machine's libraries. Empty if there is none.
static std::string findHostLibrary(const char *soname) {
  void *library = dlopen(soname, RTLD_LAZY);
  if (!library)
    return "";
  link_map *map = nullptr;
  std::string path =
      dlinfo(library, RTLD_DI_LINKMAP, static_cast<void *>(&map)) == 0
          ? map->l_name
          : "";
  dlclose(library);
  return path;
}

/// This machine's libraries give the symbols their versions. For another
/// architecture, libraries that have only a name tell the loader where to look.
static LogicalResult linkWithLLD(const LinkJob &job,
                                 const LoweredModel &model) {
  llvm::Triple triple(model.target.getTriple());
  auto run = [&](StringRef output, StringRef soname,
                 ArrayRef<std::string> inputs) {
    // LLD's own temporary file would take a '%' in the path for a placeholder.
    std::vector<std::string> command = {lldName.str(),
                                        "-shared",
                                        "-o",
                                        "-",
                                        "--threads=1",
                                        "--build-id",
                                        "-m",
                                        triple.isX86() ? "elf_x86_64"
                                                       : "aarch64linux",
                                        "--eh-frame-hdr",
                                        "-soname=" + soname.str()};
    llvm::append_range(command, inputs);
    return runLinker(job.lld, command, output, job, model);
  };
  std::vector<std::string> inputs = job.objects;
  std::deque<TemporaryPath> stubs;
  for (const char *soname : {"libm.so.6", "libc.so.6", "libpthread.so.0"}) {
    std::string path =
        isHostArchitecture(triple.str()) ? findHostLibrary(soname) : "";
    inputs.emplace_back(path.empty() ? "--no-as-needed" : "--as-needed");
    if (path.empty()) {
      path =
          stubs.emplace_back(llvm::sys::path::parent_path(job.library), ".so")
              .get();
      if (failed(run(path, soname, {"/dev/null"})))
        return failure();
    }
    inputs.push_back(path);
  }
  if (stubs.empty())
    inputs.emplace_back("--no-undefined");
  return run(job.library, job.soname, inputs);
}

LogicalResult linkLibrary(const LinkJob &job, const LoweredModel &model) {
  if (job.lld.empty() || llvm::sys::Process::GetEnv("NN_CC") ||
      !llvm::Triple(model.target.getTriple()).isGNUEnvironment() ||
      needsLibgcc(job.objects))
    return linkWithCompiler(job, model);
  return linkWithLLD(job, model);
}

} // namespace mlir::nn::cpu
