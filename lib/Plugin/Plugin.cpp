//===- Plugin.cpp - The dialect and its passes, for stock mlir-opt --------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "nn/Driver/Registration.h"
#include "nn/Hosts/Registration.h"
#include "nn/Pipelines/Pipelines.h"
#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <dlfcn.h>
#include <link.h>

using namespace mlir;

static void registerDialects(DialectRegistry *registry) {
  nn::registerNNDialect(*registry);
  nn::registerStableHLOStandIn(*registry);
#if NN_ENABLE_CODEGEN
  nn::registerPipelineDialects(*registry);
#endif
}

static void registerPasses() {
  nn::registerNNPasses();
#if NN_ENABLE_CODEGEN
  nn::registerPipelines();
#endif
}

/// The position of the binary that holds `address`, in the order of loading.
static int getLoadPosition(const void *address) {
  struct Search {
    uintptr_t address;
    int position = 0;
  } search{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info *binary, size_t, void *data) {
        auto &search = *static_cast<Search *>(data);
        for (const auto &part : ArrayRef(binary->dlpi_phdr, binary->dlpi_phnum))
          if (part.p_type == PT_LOAD &&
              search.address - binary->dlpi_addr - part.p_vaddr < part.p_memsz)
            return 1;
        ++search.position;
        return 0;
      },
      &search);
  return search.position;
}

/// Whether the host runs on the MLIR that the plugin is linked with. One that
/// was only loaded along with the plugin is a second MLIR in the process.
static bool sharesMLIRWithHost() {
  unsigned major = LLVM_VERSION_MAJOR, minor = 0, patch = 0;
  if (void *getVersion = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(getVersion)(
        &major, &minor, &patch);
  return major == LLVM_VERSION_MAJOR &&
         getLoadPosition(reinterpret_cast<void *>(&DialectPlugin::load)) <
             getLoadPosition(reinterpret_cast<void *>(&registerPasses));
}

/// The version of the plugin interface, or one that makes the host reject the
/// plugin before either touches the other's objects.
static uint32_t getInterfaceVersion() {
  static const bool fits = [] {
    if (sharesMLIRWithHost())
      return true;
    std::fprintf(
        stderr,
        "error: the nn-mlir plugin needs a tool that runs on the shared "
        "libMLIR %d, and this one has an MLIR of its own. Write the IR "
        "with --mlir-print-op-generic, and fold that with nn-opt "
        "--allow-unregistered-dialect --mlir-print-op-generic.\n",
        LLVM_VERSION_MAJOR);
    return false;
  }();
  return fits ? MLIR_PLUGIN_API_VERSION : 0;
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {getInterfaceVersion(), "nn-mlir", NN_VERSION, registerDialects};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {getInterfaceVersion(), "nn-mlir", NN_VERSION, registerPasses};
}
