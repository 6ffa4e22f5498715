// Compiles a module with a rewrite of its own in ptoc's pipeline, and runs the program.
//   usage: embedding DIRECTORY, which must exist
// log(exp(x)) overflows for a large x. The rewrite makes it x.
#include <mlir-c/Rewrite.h>
#include <ptoc/compiler.h>
#include <stdio.h>

static const char source[] = "func.func @round_trip(%x: tensor<4xf32>) -> tensor<4xf32> {\n"
                             "  %power = pto_tensor.exp %x : tensor<4xf32>\n"
                             "  %y = pto_tensor.log %power : tensor<4xf32>\n"
                             "  return %y : tensor<4xf32>\n"
                             "}";

static MlirStringRef text(const char *string) { return mlirStringRefCreateFromCString(string); }

static MlirLogicalResult cancel(MlirRewritePattern pattern, MlirOperation log,
                                MlirPatternRewriter rewriter, void *data) {
  (void)pattern, (void)data;
  MlirValue power = mlirOperationGetOperand(log, 0);
  if (!mlirValueIsAOpResult(power)) return mlirLogicalResultFailure();
  MlirOperation exp = mlirOpResultGetOwner(power);
  if (!mlirStringRefEqual(mlirIdentifierStr(mlirOperationGetName(exp)), text("pto_tensor.exp")))
    return mlirLogicalResultFailure();
  MlirValue x = mlirOperationGetOperand(exp, 0);
  mlirRewriterBaseReplaceOpWithValues(mlirPatternRewriterAsBase(rewriter), log, 1, &x);
  return mlirLogicalResultSuccess();
}

static bool cancel_logarithms(MlirOperation module, void *data) {
  MlirContext context = mlirOperationGetContext(module);
  MlirRewritePatternCallbacks callbacks = {.matchAndRewrite = cancel};
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(context);
  mlirRewritePatternSetAdd(set, mlirOpRewritePatternCreate(text("pto_tensor.log"), 1, context,
                                                           callbacks, data, 0, NULL));
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  mlirWalkAndApplyPatterns(module, frozen);
  mlirFrozenRewritePatternSetDestroy(frozen);
  mlirRewritePatternSetDestroy(set);
  return true;
}

static bool compile(const char *directory) {
  MlirContext context = pto_context_create();
  pto_print_diagnostics(context);
  MlirModule module = mlirModuleCreateParse(context, text(source));
  PtoStep step = {.name = "cancel-logarithms", .before = "pto-decompose", .run = cancel_logarithms};
  bool ok = !mlirModuleIsNull(module) &&
            pto_compile(module, directory, (PtoCompileOptions){.steps = &step, .step_count = 1});
  if (!mlirModuleIsNull(module)) mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return ok;
}

static bool run(const char *directory) {
  float x[4] = {-200, 0.5F, 3, 200}, y[4] = {0};
  PtoArgument arguments[] = {{.dtype = PTO_F32, .rank = 1, .shape = {4}, .data = x},
                             {.dtype = PTO_F32, .rank = 1, .shape = {4}, .data = y}};
  PtoError error;
  PtoProgram *program = pto_program_open(directory, &error);
  bool ok = program && pto_program_run(program, arguments, 2, (PtoRunOptions){0}, &error);
  if (ok) printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  else fprintf(stderr, "%s\n", error.message);
  pto_program_close(program);
  return ok;
}

int main(int argc, char **argv) {
  if (argc != 2) return fputs("usage: embedding DIRECTORY\n", stderr), 1;
  return compile(argv[1]) && run(argv[1]) ? 0 : 1;
}
