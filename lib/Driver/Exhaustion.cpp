//===- Exhaustion.cpp - Ends a tool cleanly when a resource runs out ------===//
//
// These are the last resort. What can be foreseen is refused earlier, with the
// name of the op.
//
// Crashes come here through LLVM's signal handler, which runs on a stack of its
// own and has removed the temporary files. `CrashRecoveryContext` has no such
// stack, so it cannot survive an overflow.
//
//===----------------------------------------------------------------------===//

#include "Driver/Exhaustion.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <execinfo.h>
#include <sys/resource.h>
#include <tuple>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

using llvm::StringRef;

static const std::string *messageSubject;
static std::atomic<bool> isParsingMlir = false;

/// It may not allocate.
[[noreturn]] static void exitWith(StringRef problem, StringRef detail = "") {
  for (StringRef part : std::initializer_list<StringRef>{
           *messageSubject, ": error: ", problem, detail, "\n"})
    std::ignore = ::write(STDERR_FILENO, part.data(), part.size());
  llvm::sys::RunInterruptHandlers(); // Removes temporary files.
  std::_Exit(1);
}

/// Returns if the input is not to blame, and LLVM then reports a bug.
static void onCrash(void *) {
  // MLIR recurses into regions, attributes and types without a limit.
  std::array<void *, 1024> frames;
  if (size_t(::backtrace(frames.data(), frames.size())) == frames.size())
    exitWith("the IR is nested too deeply for the stack");
  if (isParsingMlir)
    exitWith("the file is malformed in a way that crashes MLIR's parser");
}

void mlir::nn::handleExhaustion(const std::string &subject) {
  messageSubject = &subject;
  llvm::install_bad_alloc_error_handler([](void *, const char *reason, bool) {
    exitWith("out of memory: ", reason);
  });
  // A reader such as `head` has had enough, and wants no message.
  llvm::sys::SetOneShotPipeSignalFunction([] { std::_Exit(1); });
  llvm::sys::AddSignalHandler(onCrash, nullptr);
  // A file size limit is then an error from write(), as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef M_ARENA_MAX
  // Each thread would reserve 64 MiB of addresses for a heap of its own.
  if (rlimit limit;
      getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, 1);
#endif
}

void mlir::nn::setParsingMlir(bool isParsing) { isParsingMlir = isParsing; }
