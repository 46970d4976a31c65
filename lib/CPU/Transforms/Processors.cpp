//===- Processors.cpp - From the name of a processor to a #cpu.target -----===//

#include "CPU/Transforms/Processors.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <mutex>
#include <unistd.h>

namespace mlir::nn::cpu {

static void initializeLLVM() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
  });
}

constexpr llvm::StringLiteral x86Levels[] = {"x86-64", "x86-64-v2", "x86-64-v3",
                                             "x86-64-v4"};

int getX86Level(TargetAttr target) {
  const auto *found = llvm::find(x86Levels, target.getCpu());
  return found == std::end(x86Levels) ? 0 : found - x86Levels + 1;
}

static int findX86Level(function_ref<bool(StringRef)> has) {
  auto hasAll = [&](std::initializer_list<StringRef> features) {
    return llvm::all_of(features, has);
  };
  if (!hasAll({"sse4.2", "popcnt", "cx16"}))
    return 1;
  if (!hasAll({"avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt", "movbe"}))
    return 2;
  return hasAll({"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"})
             ? 4
             : 3;
}

static void readHostCaches(int64_t &l1, int64_t &l2) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (long bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    l1 = bytes;
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    l2 = bytes;
#endif
}

bool isHostArchitecture(StringRef triple) {
  return llvm::Triple(triple).getArch() ==
         llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

/// `--cpu=neon` and the like imply their architecture.
static llvm::Triple getTriple(StringRef cpu, StringRef given) {
  if (!given.empty()) {
    llvm::Triple triple(llvm::Triple::normalize(given));
    if (triple.getOSName().empty())
      return llvm::Triple(triple.getArchName(), "unknown", "linux", "gnu");
    return triple;
  }
  llvm::Triple triple(llvm::sys::getProcessTriple());
  if (cpu == "neon")
    triple.setArch(llvm::Triple::aarch64);
  if (cpu == "avx2" || cpu == "avx512")
    triple.setArch(llvm::Triple::x86_64);
  return triple;
}

FailureOr<TargetAttr> getTarget(StringRef cpu, StringRef givenTriple,
                                MLIRContext *context) {
  initializeLLVM();
  Location loc = UnknownLoc::get(context);
  llvm::Triple triple = getTriple(cpu, givenTriple);
  bool x86 = triple.getArch() == llvm::Triple::x86_64;
  std::string message;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, message);
  if (!backend || !triple.isOSLinux() ||
      (!x86 && triple.getArch() != llvm::Triple::aarch64))
    return emitError(loc) << "unsupported target '" << givenTriple
                          << "': expected Linux on x86_64 or aarch64";

  bool host =
      isHostArchitecture(triple.str()) && (cpu.empty() || cpu == "native");
  StringRef tune = host ? llvm::sys::getHostCPUName()
                        : llvm::StringSwitch<StringRef>(cpu)
                              .Case("", x86 ? "x86-64-v3" : "generic")
                              .Case("avx2", "x86-64-v3")
                              .Case("avx512", "x86-64-v4")
                              .Case("neon", x86 ? "neon" : "generic")
                              .Default(cpu);
  using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
  if (!Subtarget(backend->createMCSubtargetInfo(triple, "", ""))
           ->isCPUStringValid(tune))
    return emitError(loc) << "unknown CPU '" << cpu << "' for "
                          << triple.getArchName();

  int level = 0;
  if (x86) {
    // A virtual machine may hide features that its processor's name implies.
    llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
    Subtarget named(backend->createMCSubtargetInfo(triple, tune, ""));
    level = findX86Level([&](StringRef feature) {
      return host ? features.lookup(feature)
                  : named->checkFeatures("+" + feature.str());
    });
    if (!named->checkFeatures("+64bit"))
      tune = "generic";
  }
  int64_t lanes = level == 4 ? 16 : level == 3 ? 8 : 4;
  int64_t registers = level == 4 || !x86 ? 32 : 16;
  int64_t l1 = 32 << 10, l2 = level == 4 ? 1 << 20 : 512 << 10;
  if (host)
    readHostCaches(l1, l2);
  return TargetAttr::get(context, lanes, registers, l1, l2, triple.str(),
                         x86 ? StringRef(x86Levels[level - 1]) : "generic",
                         tune);
}

} // namespace mlir::nn::cpu
