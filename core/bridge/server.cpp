// MLIR's language server. It stands apart so that no other tool links it.
#include "bridge/bridge.h"
#include "mlir/CAPI/IR.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int br_server_main(int argc, char **argv, MlirDialectRegistry dialects) {
  return failed(mlir::MlirLspServerMain(argc, argv, *unwrap(dialects)));
}
