// MLIR's language server, with the PTO dialects.
#include "bridge/bridge.h"
#include "ptoc/compiler.h"
#include <mlir-c/RegisterEverything.h>

int main(int argc, char **argv) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  pto_register_dialects(registry);
  int status = br_server_main(argc, argv, registry);
  mlirDialectRegistryDestroy(registry);
  return status;
}
