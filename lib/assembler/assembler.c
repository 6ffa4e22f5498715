// Checks a module of the pto dialect against its level, and runs the passes that come before tile
// C++.
#include "ptoc/assembler.h"
#include "emit/tile.h"
#include "ops/memref.h"
#include "pto/names.h"
#include "pto/row.h"
#include <inttypes.h>
#include <mlir-c/Pass.h>

static bool check_level(Op op, const PtoAsOptions *options) {
  TileAlloc alloc;
  bool given;
  if (isa_tile_alloc(op, &alloc)) given = alloc.addr.ptr;
  else if (is_memref_alloc(op)) given = false;
  else if (is_pto_reserve_buffer(op)) given = !mlirBoolAttrGetValue(op_attr(op, "auto"));
  else if (is_pto_tassign(op)) given = true;
  else return true;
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

static bool run_passes(Op module, const PtoAsOptions *options) {
  const struct {
    const char *name;
    bool runs;
  } passes[] = {
      {"pto-raise-memrefs", true},
      {"pto-lower-fifos", true},
      {"pto-lower-events", true},
      {"pto-infer-layouts", !options->keep_layouts},
      {"pto-straighten-moves", true},
      {"pto-check-flags", true},
      {"pto-schedule", options->insert_sync && !options->keep_order},
      {"pto-plan-memory", true},
      {"pto-print-hazards", options->insert_sync && options->sync_debug},
      {"pto-insert-sync", options->insert_sync},
      {"pto-resolve-fifos", true},
      {"pto-fit-instructions", true},
  };
  MlirOpPrintingFlags style = mlirOpPrintingFlagsCreate();
  MlirPassManager manager = mlirPassManagerCreate(op_context(module));
  mlirPassManagerEnableVerifier(manager, false);
  if (options->print_before_all || options->print_after_all)
    mlirPassManagerEnableIRPrinting(
        manager, options->print_before_all, options->print_after_all, options->print_module_scope,
        false, false, style, string_ref(options->print_directory ? options->print_directory : ""));
  bool ok = true;
  for (size_t i = 0; ok && i < COUNT(passes); i++) {
    if (!passes[i].runs) continue;
    MlirLogicalResult added = mlirOpPassManagerAddPipeline(
        mlirPassManagerGetAsOpPassManager(manager), string_ref(passes[i].name), ignore_text, NULL);
    ok =
        mlirLogicalResultIsSuccess(added) ||
        loc_error(op_loc(module), "%s is not registered; call pto_register_passes", passes[i].name);
  }
  ok = ok && mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, module));
  mlirPassManagerDestroy(manager);
  mlirOpPrintingFlagsDestroy(style);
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
  FOR_NESTED(op, module) {
    if (!check_level(op, options) || !check_window(op)) return false;
    if (options->trace_addptr && is_pto_addptr(op))
      op_set_attr(op, TRACE_ATTR, mlirUnitAttrGet(op_context(op)));
  }
  return run_passes(module, options);
}

bool pto_as_emit(MlirOperation module, MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  bool ok = emit_tile_module(module, &text);
  if (ok) write(mlirStringRefCreate(text.at, text.len), data);
  arena_free(&arena);
  return ok;
}
