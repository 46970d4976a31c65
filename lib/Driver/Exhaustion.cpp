//===- Exhaustion.cpp - Ends a tool cleanly when a resource runs out ------===//
//
// These are the last resort. What can be foreseen is refused earlier, with the
// name of the op.
//
//===----------------------------------------------------------------------===//

#include "Driver/Exhaustion.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <sys/resource.h>
#include <tuple>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

using llvm::StringRef;

static const std::string *messageSubject;
/// The addresses at which the main thread faults when its stack is full.
static uintptr_t overflowBegin, overflowEnd;
static struct sigaction crashAction;
static volatile std::sig_atomic_t isParsingMlir = false;

[[noreturn]] static void exitNow(int = 0) {
  llvm::sys::RunInterruptHandlers(); // Removes temporary files.
  std::_Exit(1);
}

/// It may not allocate.
[[noreturn]] static void exitWith(StringRef problem, StringRef detail = "") {
  for (StringRef part : std::initializer_list<StringRef>{
           *messageSubject, ": error: ", problem, detail, "\n"})
    std::ignore = ::write(STDERR_FILENO, part.data(), part.size());
  exitNow();
}

static void exitWithoutMemory(void *, const char *reason, bool) {
  exitWith("out of memory: ", reason);
}

/// MLIR recurses into attributes, types and regions. Aliases and bytecode can
/// nest them in ways that no look at the file shows.
static void onFault(int, siginfo_t *info, void *) {
  auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  if (address >= overflowBegin && address < overflowEnd)
    exitWith("the IR is nested too deeply for the stack");
  if (isParsingMlir)
    exitWith("the file is malformed in a way that crashes MLIR's parser");
  // The instruction faults again, and LLVM reports the crash.
  sigaction(SIGSEGV, &crashAction, nullptr);
  if (info->si_code <= 0)
    std::raise(SIGSEGV);
}

static void handleStackOverflow() {
  rlimit limit;
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return;
  // The environment lies above this frame, and a guard below the stack.
  constexpr uintptr_t slack = 1 << 20;
  uintptr_t end =
      reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - limit.rlim_cur;
  overflowBegin = end - slack;
  overflowEnd = end + 2 * slack;
  struct sigaction action = {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK; // LLVM has set up that stack.
  sigaction(SIGSEGV, &action, &crashAction);
}

void mlir::nn::handleExhaustion(const std::string &subject) {
  messageSubject = &subject;
  llvm::install_bad_alloc_error_handler(exitWithoutMemory);
  handleStackOverflow();
  // A file size limit is then an error from write(), as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
  // A reader such as `head` has had enough, and wants no message.
  std::signal(SIGPIPE, exitNow);
#ifdef M_ARENA_MAX
  // Each thread would reserve 64 MiB of addresses for a heap of its own.
  if (rlimit limit;
      getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, 1);
#endif
}

void mlir::nn::setParsingMlir(bool isParsing) { isParsingMlir = isParsing; }
