#include "passes/pipelines.h"
#include "support/text.h"
#include <mlir-c/Pass.h>

bool run_pipeline(Op module, const char *passes) {
  Arena arena = {0};
  Text problem = {.arena = &arena};
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(op_context(module), string_ref("builtin.module"));
  MlirLogicalResult parsed = mlirOpPassManagerAddPipeline(
      mlirPassManagerGetAsOpPassManager(manager), string_ref(passes), text_append_piece, &problem);
  bool ok = mlirLogicalResultIsSuccess(parsed)
                ? mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, module))
                : loc_error(op_loc(module), "%s", text_string(&problem));
  mlirPassManagerDestroy(manager);
  arena_free(&arena);
  return ok;
}
