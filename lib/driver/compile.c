// pto_compile: from a module at any level to a program directory.
#include "driver/bare.h"
#include "driver/program.h"
#include "exec/exec.h"
#include "passes/pipelines.h"
#include "ptoc/compiler.h"
#include <stdlib.h>
#include <string.h>

static bool is_public(Op func) {
  const char *visibility = op_string_attr(func, "sym_visibility");
  return !visibility || strcmp(visibility, "public") == 0;
}

// The function so named; or else the only public one of the host's.
static bool find_entry(Op module, const char *name, Op *out) {
  int count = 0;
  FOR_OPS(op, op_body(module, 0)) {
    if (!is_host_function(op) ||
        (name ? strcmp(op_string_attr(op, "sym_name"), name) != 0 : !is_public(op)))
      continue;
    *out = op;
    count++;
  }
  if (!count && name) return loc_error(op_loc(module), "no function is named '%s'", name);
  return count == 1 ||
         loc_error(op_loc(module), "there are %d public functions; name the entry", count);
}

static bool choose_target(Program *program, Op module, const char *name) {
  if (!name && !op_has_attr(module, TARGET_ATTR)) name = getenv("PTO_TARGET");
  program->target = name && *name ? target_named(name) : target_of(module);
  if (!program->target)
    return name && *name &&
           loc_error(op_loc(module), "unknown target '%s'; use %s", name, target_names());
  return run_pipeline(
      module, arena_printf(program->arena, "pto-set-target{target=%s}", program->target->name));
}

static bool compile(Program *program, Op module, const char *directory, PtoCompileOptions options) {
  Op entry = {0};
  if (!mlirOperationVerify(module)) return false;
  bool bare = is_bare(module, options.entry);
  if (!(bare ? find_bare_entry : find_entry)(module, options.entry, &entry) ||
      !choose_target(program, module, options.target))
    return false;
  program->loc = op_loc(entry);
  program->name = op_string_attr(entry, "sym_name");
  if (bare && options.step_count)
    return loc_error(program->loc, "steps apply to a whole program; this is a bare kernel");
  if (bare) return compile_bare_kernel(program, entry, directory, options);
  if (options.assembler)
    return loc_error(program->loc,
                     "pto-as's flags apply to a bare kernel; this is a whole program");
  if (options.blocks)
    return loc_error(program->loc, "a number of blocks applies to a bare kernel; this program "
                                   "chooses its own");
  return compile_host_program(program, entry, directory, &options);
}

bool pto_compile(MlirModule module, const char *directory, PtoCompileOptions options) {
  pto_register_passes();
  Arena arena = {0};
  Program program = {.arena = &arena, .cxx = options.cxx, .isa_root = options.isa_root};
  bool ok = compile(&program, mlirModuleGetOperation(module), directory, options);
  arena_free(&arena);
  return ok;
}
