// mlir-opt, with the PTO dialects and passes.
#include "bridge/bridge.h"
#include "ir/names.h"
#include "ptoc/compiler.h"
#include <mlir-c/RegisterEverything.h>

int main(int argc, char **argv) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirRegisterAllPasses();
  pto_register_dialects(registry);
  pto_register_passes();
  int status = br_opt_main(argc, argv, registry, adopt_source_names);
  mlirDialectRegistryDestroy(registry);
  return status;
}
