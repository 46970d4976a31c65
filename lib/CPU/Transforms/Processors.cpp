//===- Processors.cpp - From the name of a processor to a #cpu.target -----===//

#include "CPU/Transforms/Processors.h"

#include "CPU/IR/DotProducts.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <mutex>
#include <set>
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

namespace {
struct Extension {
  /// Ours and LLVM's.
  StringRef name, feature;
  /// The x86 level that it belongs to, or 0 for Arm.
  int level;
};
} // namespace

constexpr Extension allExtensions[] = {
    {"vnni", "avxvnni", 3},    {"vnni", "avx512vnni", 4},
    {"bf16", "avx512bf16", 4}, {"dotprod", "dotprod", 0},
    {"i8mm", "i8mm", 0},       {"bf16", "bf16", 0}};

TargetAttr keepUsedExtensions(TargetAttr target, ModuleOp module) {
  std::set<StringRef> used;
  for (ProgramOp program : module.getOps<ProgramOp>())
    for (auto op : program.getOps<ConvOpInterface>())
      used.insert(getScheduledDotProduct(op).extension);
  used.erase("");
  return TargetAttr::get(target.getContext(), target.getLanes(),
                         target.getRegisters(), target.getL1(), target.getL2(),
                         target.getTriple(), target.getCpu(), target.getTune(),
                         llvm::join(used, ","));
}

bool multipliesBF16(TargetAttr target) {
  Builder builder(target.getContext());
  return findDotProduct(target, builder.getBF16Type(), /*isUnsigned=*/false,
                        builder.getBF16Type(), builder.getF32Type())
             .depth > 1;
}

std::string describeInstructions(TargetAttr target) {
  std::string text = getX86Level(target) ? target.getCpu().str() : "armv8-a";
  for (const Extension &extension : allExtensions)
    if (hasExtension(target, extension.feature))
      text += "+" + extension.name.str();
  return text;
}

bool runsOnHost(TargetAttr target) {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  auto has = [&](StringRef name) {
    return name.empty() || features.lookup(name);
  };
  return getX86Level(target) <= findX86Level(has) &&
         llvm::all_of(llvm::split(target.getExtensions(), ','), has);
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

FailureOr<TargetAttr> getTarget(StringRef name, StringRef givenTriple,
                                MLIRContext *context) {
  initializeLLVM();
  SmallVector<StringRef> wanted(llvm::split(name, '+'));
  StringRef cpu = wanted.empty() ? name : wanted.front();
  if (!wanted.empty())
    wanted.erase(wanted.begin());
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

  // A virtual machine may hide features that its processor's name implies.
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  Subtarget named(backend->createMCSubtargetInfo(triple, tune, ""));
  auto has = [&](StringRef feature) {
    return host ? features.lookup(feature)
                : named->checkFeatures("+" + feature.str());
  };
  int level = x86 ? findX86Level(has) : 0;
  if (x86 && !named->checkFeatures("+64bit"))
    tune = "generic";

  SmallVector<StringRef> extensions, known;
  for (const Extension &extension : allExtensions) {
    if (extension.level != level)
      continue;
    known.push_back(extension.name);
    if (has(extension.feature) || llvm::is_contained(wanted, extension.name))
      extensions.push_back(extension.feature);
  }
  for (StringRef extension : wanted)
    if (!llvm::is_contained(known, extension))
      return emitError(loc)
             << "unknown extension '" << extension << "' in the CPU '" << name
             << "', which takes "
             << (known.empty() ? "none" : llvm::join(known, ", "));

  int64_t lanes = level == 4 ? 16 : level == 3 ? 8 : 4;
  int64_t registers = level == 4 || !x86 ? 32 : 16;
  int64_t l1 = 32 << 10, l2 = level == 4 ? 1 << 20 : 512 << 10;
  if (host)
    readHostCaches(l1, l2);
  return TargetAttr::get(context, lanes, registers, l1, l2, triple.str(),
                         x86 ? StringRef(x86Levels[level - 1]) : "generic",
                         tune, llvm::join(extensions, ","));
}

} // namespace mlir::nn::cpu
