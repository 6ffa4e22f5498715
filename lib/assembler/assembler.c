// Checks a module of the pto dialect against its level, and runs the passes that come before tile
// C++.
#include "ptoc/assembler.h"
#include "bytecode/bytecode.h"
#include "emit/tile.h"
#include "migrate/migrate.h"
#include "ops/memref.h"
#include "pto/names.h"
#include "pto/row.h"
#include <inttypes.h>
#include <mlir-c/Pass.h>
#include <stdio.h>

// A loop that would never end.
static bool check_step(Op op) {
  int64_t step;
  return !is_scf_for(op) || !value_constant(scf_for_step(op), &step) || step > 0 ||
         op_error(op, "step must be positive, not %" PRId64, step);
}

static bool check_level(Op op, const PtoAsOptions *options) {
  TileAlloc alloc;
  bool given;
  if (isa_tile_alloc(op, &alloc)) given = alloc.addr.ptr;
  else if (is_memref_alloc(op)) given = false;
  else if (is_pto_reserve_buffer(op)) given = !mlirBoolAttrGetValue(op_attr(op, "auto"));
  else if (is_pto_tassign(op)) given = true;
  else return true;
  if (!given && op_has_attr(op, "base")) return op_error(op, "takes no base, since auto = true");
  if (given != options->given_addresses)
    return op_error(op, given ? "gives an address, which needs --pto-level=level3"
                              : "needs an address with --pto-level=level3");
  return !options->insert_sync || !is_pto_tassign(op) ||
         op_error(op, "cannot be used with --enable-insert-sync");
}

// Front ends cut a last window larger than the tensor, and rely on the tile's valid extents.
// A window that starts outside has no such excuse.
static bool check_window(Op op) {
  GlobalView window, whole;
  if (!is_pto_partition_view(op) || !isa_global_view(op, &window) ||
      !isa_global_view(value_def(window.base), &whole))
    return true;
  for (int d = 0; d < window.rank; d++) {
    int64_t offset = constant_or_dynamic(window.offsets[d]);
    int64_t size = constant_or_dynamic(whole.sizes[d]);
    if (offset == DYNAMIC || size == DYNAMIC || value_is(window.sizes[d], 0)) continue;
    if (offset < 0 || offset >= size)
      return op_error(
          op, "offset %" PRId64 " is outside dimension %d of the view, whose size is %" PRId64,
          offset, d, size);
  }
  return true;
}

static void ignore_text(MlirStringRef text, void *data) { (void)text, (void)data; }

typedef struct {
  const char *name;
  bool runs;
  const char *stands_for; // the passes of PTOAS whose work is done by then, between commas
  const char *options;
} Stage;

static bool is_listed(const char *name, size_t length, const char *list) {
  for (size_t own; list && *list; list += own + (list[own] == ',')) {
    own = strcspn(list, ",");
    if (own == length && strncmp(list, name, length) == 0) return true;
  }
  return false;
}

static bool is_named(const Stage *stage, const char *name, size_t length) {
  return is_listed(name, length, stage->name) || is_listed(name, length, stage->stands_for);
}

static bool is_chosen(const Stage *stage, const char *names) {
  for (size_t length; names && *names; names += length + (names[length] == ','))
    if (is_named(stage, names, length = strcspn(names, ","))) return true;
  return false;
}

static bool check_names(Op module, const Stage *stages, size_t count, const char *names) {
  for (size_t length; names && *names; names += length + (names[length] == ',')) {
    size_t i = 0;
    for (length = strcspn(names, ","); i < count && !is_named(&stages[i], names, length);) i++;
    if (i == count)
      return loc_error(op_loc(module), "there is no pass '%.*s' to print at", (int)length, names);
  }
  return true;
}

// Runs the stages from `*at` on that print alike, with one pass manager.
static bool run_stages(Op module, const PtoAsOptions *options, const Stage **at, const Stage *end) {
  bool before = is_chosen(*at, options->print_before), after = is_chosen(*at, options->print_after);
  MlirOpPrintingFlags style = mlirOpPrintingFlagsCreate();
  MlirPassManager manager = mlirPassManagerCreate(op_context(module));
  mlirPassManagerEnableVerifier(manager, false);
  if (before || after || options->print_before_all || options->print_after_all)
    mlirPassManagerEnableIRPrinting(
        manager, before || options->print_before_all, after || options->print_after_all,
        options->print_module_scope, false, false, style,
        string_ref(options->print_directory ? options->print_directory : ""));
  bool ok = true;
  for (const Stage *stage = *at;
       ok && stage < end && before == is_chosen(stage, options->print_before) &&
       after == is_chosen(stage, options->print_after);
       *at = ++stage) {
    if (!stage->runs) continue;
    Phrase text;
    snprintf(text.s, sizeof text.s, stage->options ? "%s{%s}" : "%s", stage->name, stage->options);
    MlirLogicalResult added = mlirOpPassManagerAddPipeline(
        mlirPassManagerGetAsOpPassManager(manager), string_ref(text.s), ignore_text, NULL);
    ok = mlirLogicalResultIsSuccess(added) ||
         loc_error(op_loc(module), "%s is not registered; call pto_register_passes", stage->name);
  }
  ok = ok && mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, module));
  mlirPassManagerDestroy(manager);
  mlirOpPrintingFlagsDestroy(style);
  return ok;
}

static bool run_passes(Op module, const PtoAsOptions *options) {
  static const char *const methods[] = {"flags", "barriers", "tokens"};
  bool is_foreign = !is_our_own(module);
  Phrase sync;
  snprintf(sync.s, sizeof sync.s, "method=%s events=%d", methods[options->sync],
           options->most_events ? options->most_events : INT16_MAX);
  // clang-format off
  const Stage stages[] = {
      {"pto-inline-regions", true, NULL, NULL},
      {"pto-structure-branches", true, NULL, NULL},
      {"pto-lower-vmi", true, "vmi-to-vpto", NULL},
      {"pto-raise-memrefs", true, "pto-view-to-memref,pto-canonicalize-ir", NULL},
      {"pto-lower-fifos", true, "pto-lower-frontend-pipe-ops,pto-infer-validate-pipe-init", NULL},
      {"pto-lower-events", true, "pto-lowering-sync-to-pipe", NULL},
      {"pto-infer-layouts", !options->keep_layouts, "pto-infer-layout", NULL},
      {"pto-straighten-moves", true, "pto-a5-normalize-tmov", NULL},
      {"pto-add-scratch", true, "pto-materialize-implicit-tmp", options->given_addresses ? "plan=false" : NULL},
      {"pto-check-flags", true, NULL, NULL},
      {"pto-schedule", options->insert_sync && !options->keep_order && options->sync != PTO_AS_BARRIERS, NULL, NULL},
      {"pto-group-fusible", options->may_fuse, "pto-fusion-plan,pto-op-scheduling,pto-fusion-region-gen,pto-mark-last-use", NULL},
      {"pto-plan-memory", true, NULL, NULL},
      {"pto-fuse-registers", !options->given_addresses, NULL, NULL},
      {"pto-print-hazards", options->insert_sync && options->sync_debug, NULL, NULL},
      {"pto-insert-sync", options->insert_sync, "pto-graph-sync-solver,pto-bufid-sync,pto-inject-barrier-all-sync", sync.s},
      {"pto-resolve-fifos", true, "pto-resolve-reserved-buffers,pto-resolve-buffer-select", NULL},
      {"pto-flush-scalars", is_foreign, NULL, NULL},
      {"pto-guard-lanes", is_foreign, NULL, NULL},
      {"pto-fit-instructions", true, "pto-inline-backend-helpers", NULL},
  };
  // clang-format on
  bool ok = check_names(module, stages, COUNT(stages), options->print_before) &&
            check_names(module, stages, COUNT(stages), options->print_after);
  for (const Stage *at = stages; ok && at < stages + COUNT(stages);)
    ok = run_stages(module, options, &at, stages + COUNT(stages));
  return ok;
}

// A front end's module says for itself what it needs. Once lowered, it needs no more flags.
static PtoAsOptions with_requests(Op module, PtoAsOptions options) {
  options.given_addresses |= op_has_attr(module, "pto.given_addresses");
  if (op_has_attr(module, "pto.insert_sync")) options.insert_sync = options.keep_order = true;
  op_set_attr(module, "pto.insert_sync", (Attr){0});
  return options;
}

bool pto_as_lower(MlirOperation module, const PtoAsOptions *given) {
  const PtoAsOptions all = with_requests(module, *given), *options = &all;
  if (options->may_fuse && !chip_of(target_of(module))->vector_in_order)
    return loc_error(op_loc(module), "--enable-op-fusion needs --pto-arch=a5");
  FOR_NESTED(op, module) {
    if (!check_level(op, options) || !check_window(op) || !check_step(op)) return false;
    if (options->trace_addptr && is_pto_addptr(op))
      op_set_attr(op, TRACE_ATTR, mlirUnitAttrGet(op_context(op)));
  }
  return run_passes(module, options);
}

bool pto_as_export(MlirOperation module, bool as_bytecode, MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  Op copy = mlirOperationClone(module);
  follow_ptoas_conventions(copy);
  bool ok = !as_bytecode || write_bytecode(copy, &text);
  MlirOpPrintingFlags style = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsAssumeVerified(style); // by PTOAS's conventions
  if (!as_bytecode) mlirOperationPrintWithFlags(copy, style, text_append_piece, &text);
  mlirOpPrintingFlagsDestroy(style);
  if (ok) write(mlirStringRefCreate(text.at, text.len), data);
  mlirOperationDestroy(copy);
  arena_free(&arena);
  return ok;
}

bool pto_as_emit(MlirOperation module, MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  bool ok = emit_tile_module(module, &text);
  if (ok) write(mlirStringRefCreate(text.at, text.len), data);
  arena_free(&arena);
  return ok;
}
