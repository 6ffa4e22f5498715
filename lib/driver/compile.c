// pto_compile: from a module at any level to a program directory.
#include "driver/program.h"
#include "exec/exec.h"
#include "passes/pipelines.h"
#include "ptoc/compiler.h"
#include <stdlib.h>
#include <string.h>

typedef enum { TENSOR, TILE, BLOCK, EXEC, ISA } Level;

static const struct {
  const char *file, *lowering;
} levels[] = {
    [TENSOR] = {"ir/tensor.mlir", TENSOR_TO_TILE},
    [TILE] = {"ir/tile.mlir", TILE_TO_BLOCK},
    [BLOCK] = {"ir/block.mlir", BLOCK_TO_EXEC},
    [EXEC] = {"ir/exec.mlir", LOWER_TO_ISA},
    [ISA] = {"ir/isa.mlir", NULL},
};

// The highest level of which anything remains.
static Level level_of(Op module, Op entry) {
  Level level = op_has_attr(entry, ENTRY_ATTR) ? ISA : TENSOR;
  FOR_NESTED(op, module) {
    if (op_in_dialect(op, "pto_tensor")) return TENSOR;
    if (op_is(op, "pto_block.kernel")) level = level == TENSOR ? BLOCK : MIN(level, EXEC);
    if (op_is(op, "pto_block.call")) level = level == TENSOR ? BLOCK : MIN(level, BLOCK);
  }
  FOR_NESTED(op, entry)
    if (op_is(op, "pto_tile.grid")) level = TILE;
  return level;
}

static bool is_public(Op func) {
  const char *visibility = op_string_attr(func, "sym_visibility");
  return !visibility || strcmp(visibility, "public") == 0;
}

// The function so named; or else the only public one, host functions coming before kernels.
static bool find_entry(Op module, const char *name, Op *out) {
  Op found[2] = {0};
  int counts[2] = {0};
  FOR_OPS(op, op_body(module, 0)) {
    if (!op_is(op, "func.func") || !op_body(op, 0).ptr ||
        (name ? strcmp(op_string_attr(op, "sym_name"), name) != 0 : !is_public(op)))
      continue;
    found[is_host_function(op)] = op;
    counts[is_host_function(op)]++;
  }
  *out = found[counts[true] > 0];
  if (!out->ptr && name) return loc_error(op_loc(module), "no function is named '%s'", name);
  int count = counts[counts[true] > 0];
  return count == 1 ||
         loc_error(op_loc(module), "there are %d public functions; name the entry", count);
}

static void drop_other_host_functions(Op module, Op entry) {
  FOR_NESTED(op, entry)
    if (op_is(op, "func.call")) return; // which the emitter refuses by name
  FOR_OPS(op, op_body(module, 0))
    if (is_host_function(op) && !SAME(op, entry)) mlirOperationDestroy(op);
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

static bool lower(Program *program, Op module, Op entry, const char *directory) {
  drop_other_host_functions(module, entry);
  Level first = level_of(module, entry);
  if (first != TENSOR && !run_pipeline(module, "pto-guard-scalars")) return false;
  for (Level level = first; level <= ISA; level++)
    if (!save_file(program, directory, levels[level].file, ir_text(program->arena, module)) ||
        (levels[level].lowering && !run_pipeline(module, levels[level].lowering)))
      return false;
  return true;
}

static bool compile(Program *program, Op module, const char *directory, PtoCompileOptions options) {
  Op entry;
  if (!mlirOperationVerify(module) || !find_entry(module, options.entry, &entry) ||
      !choose_target(program, module, options.target))
    return false;
  program->loc = op_loc(entry);
  program->name = op_string_attr(entry, "sym_name");
  if (!is_host_function(entry)) return op_error(entry, "is a kernel, and nothing submits it");
  if (options.blocks)
    return loc_error(program->loc, "a number of blocks applies to a bare kernel; this program "
                                   "chooses its own");
  return lower(program, module, entry, directory) && describe_host_program(program, entry) &&
         save_program(program, directory) && build_program(program, directory, options.cxx);
}

bool pto_compile(MlirModule module, const char *directory, PtoCompileOptions options) {
  pto_register_passes();
  Arena arena = {0};
  bool ok =
      compile(&(Program){.arena = &arena}, mlirModuleGetOperation(module), directory, options);
  arena_free(&arena);
  return ok;
}
