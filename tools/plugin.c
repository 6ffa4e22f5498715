// What mlir-opt looks for in a plugin. The layouts are those of mlir/Tools/Plugins, version 1.
#include "ptoc/compiler.h"

enum { PLUGIN_API_VERSION = 1 };

typedef struct {
  uint32_t api_version;
  const char *name, *version;
  void (*add)(void *registry);
} DialectPlugin;

typedef struct {
  uint32_t api_version;
  const char *name, *version;
  void (*add)(void);
} PassPlugin;

static void add_dialects(void *registry) { pto_register_dialects((MlirDialectRegistry){registry}); }

PTO_API DialectPlugin mlirGetDialectPluginInfo(void) {
  return (DialectPlugin){PLUGIN_API_VERSION, "ptoc", PTO_VERSION, add_dialects};
}

PTO_API PassPlugin mlirGetPassPluginInfo(void) {
  return (PassPlugin){PLUGIN_API_VERSION, "ptoc", PTO_VERSION, pto_register_passes};
}
