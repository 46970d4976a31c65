// Opens a plugin as MLIR's tools do, and prints its interface versions.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
  uint32_t interfaceVersion;
  const char *name, *version;
  void (*callback)(void);
} PluginInfo;

int main(int argc, char **argv) {
  void *plugin = dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL);
  if (!plugin)
    return 1;
  const char *names[] = {"mlirGetDialectPluginInfo", "mlirGetPassPluginInfo"};
  for (int i = 0; i < 2; ++i) {
    PluginInfo info = ((PluginInfo (*)(void))dlsym(plugin, names[i]))();
    printf("%s: version %u\n", names[i], info.interfaceVersion);
  }
  return 0;
}
