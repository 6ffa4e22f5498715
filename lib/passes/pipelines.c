#include "passes/pipelines.h"
#include "passes/passes.h"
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

bool has_launches(Op op) {
  FOR_NESTED(inner, op)
    if (op_is(inner, "pto_tile.launch") || op_is(inner, "pto_tile.window")) return true;
  return false;
}

bool lower_launches(Pass *pass) {
  return !has_launches(pass->module) ||
         run_pipeline(pass->module, "pto-guard-scalars," LAUNCHES_TO_EXEC);
}
