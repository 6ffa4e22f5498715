// Takes a host program down the levels one pass at a time, under the user's control.
#include "driver/verify.h"
#include "exec/exec.h"
#include "passes/import/import.h"
#include "passes/levels.h"
#include "passes/pipelines.h"
#include <string.h>

enum { CPP = LEVEL_COUNT, BINARY }; // the stages after the IR's levels
typedef int Stage;

static const char *const lowerings[] = {[LEVEL_TENSOR] = GUARDED_TO_TILE,
                                        [LEVEL_TILE] = TILE_TO_BLOCK,
                                        [LEVEL_BLOCK] = BLOCK_TO_EXEC,
                                        [LEVEL_EXEC] = LOWER_TO_ISA,
                                        [LEVEL_ISA] = FIT_TO_CHIP};

static const char *stage_name(Stage stage) { return stage == CPP ? "cpp" : level_names[stage]; }

typedef struct {
  Program *program;
  Op module, entry;
  const char *directory;
  const PtoCompileOptions *options;
  Verifier verifier;
  int passes_run;
  Map steps_run;
} Run;

static void drop_other_host_functions(Op module, Op entry) {
  FOR_NESTED(op, entry)
    if (is_func_call(op)) return; // which the emitter refuses by name
  FOR_OPS(op, op_body(module, 0))
    if (is_host_function(op) && !SAME(op, entry)) mlirOperationDestroy(op);
}

// `item` runs through a list with commas between its items, which may be NULL.
#define FOR_ITEMS(item, arena, list)                                                               \
  for (char *item##_rest = arena_printf(arena, "%s", (list) ? (list) : ""), *item;                 \
       (item = strtok_r(item##_rest, ", ", &item##_rest));)

static bool is_listed(Arena *arena, const char *name, const char *list) {
  FOR_ITEMS(item, arena, list)
    if (strcmp(item, name) == 0) return true;
  return false;
}

static bool read_options(const Run *run, Stage *out_last) {
  const char *stop = run->options->stop_after;
  Arena *arena = run->program->arena;
  *out_last = stop ? LEVEL_TENSOR : BINARY;
  while (*out_last < BINARY && strcmp(stage_name(*out_last), stop) != 0) ++*out_last;
  if (stop && *out_last == BINARY)
    return loc_error(run->program->loc,
                     "cannot stop after '%s'; use tensor, tile, block, exec, isa or cpp", stop);
  FOR_ITEMS(pass, arena, run->options->disabled)
    if (!is_listed(arena, pass, OPTIONAL_PASSES))
      return loc_error(run->program->loc,
                       "cannot disable '%s'; these passes can be: " OPTIONAL_PASSES, pass);
  return true;
}

static void report(const Run *run, const char *step) {
  if (run->options->progress) run->options->progress(step, run->options->context);
}

static bool save_module(const Run *run, const char *file) {
  return save_file(run->program, run->directory, file, ir_text(run->program->arena, run->module));
}

static bool finish_pass(Run *run, const char *pass, bool interpretable) {
  const char *file =
      arena_printf(run->program->arena, "passes/%02d-%s.mlir", ++run->passes_run, pass);
  return (!run->options->dump_passes || save_module(run, file)) &&
         (!interpretable || verify_pass(&run->verifier, run->entry, pass));
}

static bool run_steps_before(Run *run, const char *pass, bool interpretable) {
  for (size_t i = 0; i < run->options->step_count; i++) {
    const PtoStep *step = &run->options->steps[i];
    if (strcmp(step->before, pass) != 0 || map_get(&run->steps_run, step)) continue;
    map_put(run->program->arena, &run->steps_run, step, step);
    report(run, step->name);
    if (!step->run(run->module, step->data) || !mlirOperationVerify(run->module))
      return loc_error(run->program->loc, "the step '%s' failed", step->name);
    if (!finish_pass(run, step->name, interpretable)) return false;
  }
  return true;
}

static bool check_steps_ran(const Run *run) {
  for (size_t i = 0; i < run->options->step_count; i++) {
    const PtoStep *step = &run->options->steps[i];
    if (!map_get(&run->steps_run, step))
      return loc_error(run->program->loc,
                       "the step '%s' waits for '%s', which this program never meets", step->name,
                       step->before);
  }
  return true;
}

static bool run_passes(Run *run, const char *passes, bool interpretable) {
  Arena *arena = run->program->arena;
  FOR_ITEMS(pass, arena, passes) {
    if (!run_steps_before(run, pass, interpretable)) return false;
    if (is_listed(arena, pass, run->options->disabled)) continue;
    report(run, pass);
    if (!run_pipeline(run->module, pass) || !finish_pass(run, pass, interpretable)) return false;
  }
  return true;
}

bool compile_host_program(Program *program, Op entry, const char *directory,
                          const PtoCompileOptions *options) {
  Run run = {program, op_parent(entry),
             entry,   directory,
             options, .verifier = {.arena = program->arena, .options = &options->verify}};
  drop_other_host_functions(run.module, entry);
  if (needs_import(entry) && !run_passes(&run, "pto-import-linalg", false)) return false;
  Stage first = level_of(entry), last;
  program->is_generated = first != LEVEL_ISA; // or else its flags are as the file has them
  if (!read_options(&run, &last)) return false;
  for (Stage stage = first; stage <= LEVEL_ISA; stage++) {
    if (!save_module(&run, arena_printf(program->arena, "ir/%s.mlir", stage_name(stage))))
      return false;
    if (stage >= last) return true;
    if (stage == first &&
        !(run_passes(&run, GUARDS, false) && verify_start(&run.verifier, entry, directory)))
      return false;
    if (!run_passes(&run, lowerings[stage], stage < LEVEL_EXEC) ||
        (stage < LEVEL_ISA && !check_lowered_to(run.module, stage + 1)))
      return false;
  }
  report(&run, "writing C++");
  if (!check_steps_ran(&run) || !describe_host_program(program, entry) ||
      !save_program(program, directory))
    return false;
  if (last == CPP) return true;
  report(&run, "compiling C++");
  return build_program(program, directory) && verify_program(&run.verifier, program, directory);
}
