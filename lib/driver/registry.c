// Makes the dialects, passes and pipelines known to MLIR.
#include "bridge/bridge.h"
#include "passes/passes.h"
#include "passes/pipelines.h"
#include "ptoc/compiler.h"
#include <mlir-c/Dialect/Affine.h>
#include <mlir-c/Dialect/Arith.h>
#include <mlir-c/Dialect/ControlFlow.h>
#include <mlir-c/Dialect/Func.h>
#include <mlir-c/Dialect/Linalg.h>
#include <mlir-c/Dialect/Math.h>
#include <mlir-c/Dialect/MemRef.h>
#include <mlir-c/Dialect/SCF.h>
#include <mlir-c/Dialect/Tensor.h>
#include <mlir-c/Dialect/Tosa.h>
#include <mlir-c/Transforms.h>
#include <pthread.h>

#define UPSTREAM_DIALECTS(X) X(func) X(arith) X(scf) X(cf) X(math) X(memref)
// These take milliseconds to load, so only a module that has their ops pays for them.
#define IMPORTED_DIALECTS(X) X(affine) X(linalg) X(tensor) X(tosa) X(tm_tensor)
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(tm_tensor, tm_tensor);

typedef struct {
  BrPass info; // first, so that the bridge's pointer leads back to the row
  bool (*run)(Pass *pass);
} PassRow;

static const PassRow passes[] = {
#define PASS(function, pass_name, ...) {{pass_name, PASS_HELP(__VA_ARGS__, )}, function},
#define PASS_HELP(text, ...) .help = text, .options = {__VA_ARGS__}
#include "passes/passes.def"
};

#define STAGE(passes, level) "," passes ",pto-check-level{level=" level "}"
#define TO_TILE STAGE("pto-import-linalg," TENSOR_TO_TILE, "tile")
#define TO_BLOCK STAGE(TILE_TO_BLOCK, "block")
#define TO_EXEC STAGE(BLOCK_TO_EXEC, "exec")
#define TO_ISA STAGE(LOWER_TO_ISA, "isa")

// Each starts with pto-set-target, which takes the pipeline's options.
static const struct {
  const char *name, *help, *passes;
} pipelines[] = {
    {"pto-tensor-to-tile", "Lower tensors to grids of tiles", "pto-set-target" TO_TILE},
    {"pto-tile-to-block", "Fuse tasks, and make kernels of them", "pto-set-target" TO_BLOCK},
    {"pto-block-to-exec", "Make the graph of tasks", "pto-set-target" TO_EXEC},
    {"pto-lower-to-isa", "Lower kernels to planned, synchronised instructions",
     "pto-set-target" TO_ISA},
    {"pto-pipeline", "Lower any program, for target=a2a3, a5 or cpu",
     "pto-set-target" TO_TILE TO_BLOCK TO_EXEC TO_ISA},
};

static void add_own_dialects(MlirDialectRegistry registry) {
#define INSERT(name) mlirDialectHandleInsertDialect(mlirGetDialectHandle__##name##__(), registry);
  UPSTREAM_DIALECTS(INSERT)
  PTO_DIALECTS(INSERT)
}

void pto_register_dialects(MlirDialectRegistry registry) {
  add_own_dialects(registry);
  IMPORTED_DIALECTS(INSERT)
}

static bool run_pass(const BrPass *info, Op module, const char *const *options) {
  const Target *target = target_of(module);
  if (!target) return false;
  Arena arena = {0};
  Context context = op_context(module);
  Builder builder = {mlirIRRewriterCreate(context), context, op_loc(module), .arena = &arena};
  bool ok = ((const PassRow *)info)->run(&(Pass){module, target, options, &builder});
  mlirIRRewriterDestroy(builder.rewriter);
  arena_free(&arena);
  return ok;
}

static void register_once(void) {
  mlirRegisterTransformsCSE();
  mlirRegisterTransformsCanonicalizer();
  mlirRegisterTransformsLoopInvariantCodeMotion();
  for (size_t i = 0; i < COUNT(passes); i++)
    br_register_pass(&passes[i].info, run_pass, add_own_dialects);
  for (size_t i = 0; i < COUNT(pipelines); i++)
    br_register_pipeline(pipelines[i].name, pipelines[i].help, pipelines[i].passes);
}

void pto_register_passes(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_once);
}

MlirContext pto_context_create(void) {
  pto_register_passes();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  pto_register_dialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/false);
  mlirDialectRegistryDestroy(registry);
#define LOAD(name) mlirDialectHandleLoadDialect(mlirGetDialectHandle__##name##__(), context);
  UPSTREAM_DIALECTS(LOAD)
  PTO_DIALECTS(LOAD)
  return context;
}
