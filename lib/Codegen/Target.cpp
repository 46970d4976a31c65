//===- Target.cpp - The processor that code is generated for --------------===//

#include "Codegen/Target.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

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

static int getX86Level(function_ref<bool(StringRef)> has) {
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

static void setX86Level(Target &target, int level) {
  target.x86Level = level;
  target.cpu = level == 1 ? "x86-64" : "x86-64-v" + std::to_string(level);
  target.lanes = level == 4 ? 16 : level == 3 ? 8 : 4;
  target.registers = level == 4 ? 32 : 16;
  if (level == 4)
    target.l2Bytes = 1 << 20;
}

static void readHostCaches(Target &target) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (long bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    target.l1Bytes = bytes;
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    target.l2Bytes = bytes;
#endif
}

bool Target::isHostArchitecture() const {
  return triple.getArch() ==
         llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

/// `--cpu=neon` and the like imply their architecture.
static llvm::Triple getTriple(const CodegenOptions &options) {
  if (!options.triple.empty()) {
    llvm::Triple triple(llvm::Triple::normalize(options.triple));
    if (triple.getOSName().empty())
      return llvm::Triple(triple.getArchName(), "unknown", "linux", "gnu");
    return triple;
  }
  llvm::Triple triple(llvm::sys::getProcessTriple());
  if (options.cpu == "neon")
    triple.setArch(llvm::Triple::aarch64);
  if (options.cpu == "avx2" || options.cpu == "avx512")
    triple.setArch(llvm::Triple::x86_64);
  return triple;
}

FailureOr<Target> Target::get(const CodegenOptions &options, Location loc) {
  initializeLLVM();
  Target target;
  target.triple = getTriple(options);
  bool x86 = target.triple.getArch() == llvm::Triple::x86_64;
  std::string message;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(target.triple, message);
  if (!backend || !target.triple.isOSLinux() ||
      (!x86 && target.triple.getArch() != llvm::Triple::aarch64))
    return emitError(loc) << "unsupported target '" << options.triple
                          << "': expected Linux on x86_64 or aarch64";

  bool host = target.isHostArchitecture() &&
              (options.cpu.empty() || options.cpu == "native");
  target.tuneCpu = host ? llvm::sys::getHostCPUName()
                        : llvm::StringSwitch<StringRef>(options.cpu)
                              .Case("", x86 ? "x86-64-v3" : "generic")
                              .Case("avx2", "x86-64-v3")
                              .Case("avx512", "x86-64-v4")
                              .Case("neon", x86 ? "neon" : "generic")
                              .Default(options.cpu);
  using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
  if (!Subtarget(backend->createMCSubtargetInfo(target.triple, "", ""))
           ->isCPUStringValid(target.tuneCpu))
    return emitError(loc) << "unknown CPU '" << options.cpu << "' for "
                          << target.triple.getArchName();

  if (x86) {
    // A virtual machine may hide features that its processor's name implies.
    llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
    Subtarget named(
        backend->createMCSubtargetInfo(target.triple, target.tuneCpu, ""));
    setX86Level(target, getX86Level([&](StringRef feature) {
                  return host ? features.lookup(feature)
                              : named->checkFeatures("+" + feature.str());
                }));
    if (!named->checkFeatures("+64bit"))
      target.tuneCpu = "generic";
  } else {
    target.cpu = "generic";
    target.registers = 32;
  }
  if (host)
    readHostCaches(target);
  return target;
}

} // namespace mlir::nn::cpu
