// mlir-opt, with the PTO dialects and passes.
#include "ptoc/tools.h"
#include <mlir-c/RegisterEverything.h>

int main(int argc, char **argv) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
#ifdef WITH_ALL_OF_MLIR
  mlirRegisterAllDialects(registry);
  mlirRegisterAllPasses();
#endif
  int status = pto_opt_main(argc, argv, registry);
  mlirDialectRegistryDestroy(registry);
  return status;
}
