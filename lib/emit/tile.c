// Functions and modules of tile C++.
#include "emit/tile.h"
#include "emit/tile_impl.h"
#include "ir/names.h"
#include "pto/micro.h"
#include "pto/rules.h"
#include <ctype.h>
#include <string.h>

static bool is_instruction(const char *name) {
  for (const IsaFamily *family = isa_families; family->rows; family++)
    for (const IsaRow *row = family->rows; row->name; row++) {
      const char *c = row->name + strlen("pto."), *n = name;
      while (*c && *n == (*c == '.' ? '_' : toupper(*c))) c++, n++;
      if (!*c && !*n) return true;
    }
  return false;
}

// What the emitted text itself refers to, and the macros of pto/pto-inst.hpp. A * is any ending.
static bool is_reserved(const char *name) {
  // clang-format off
  static const char *const names[] = {
      "pto", "comm", "cce", "Tile", "Shape", "Stride", "Layout", "GlobalTensor", "TileType", "BLayout",
      "SLayout", "PadValue", "CompactMode", "Direction", "TPipe", "set_flag", "wait_flag",
      "pipe_barrier", "get_block_idx", "get_block_num", "get_subblockid", "get_subblockdim",
      "set_mask_norm", "set_vector_mask", "get_buf", "rls_buf", "trap", "dsb", "dcci", "philox_key",
      "philox_counter", "comm_members", "comm_group", "sync_counts", "block_idx", "block_num", "kernel_entry", "AICORE", "DYNAMIC", "PIPE_*",
      "EVENT_ID*", "PTO_*", "DSB_*"};
  // clang-format on
  for (size_t i = 0; i < COUNT(names); i++) {
    if (*name != *names[i]) continue;
    size_t length = strcspn(names[i], "*");
    if (strncmp(name, names[i], length) == 0 && (names[i][length] || !name[length])) return true;
  }
  return is_intrinsic_name(name) || (isupper(name[0]) && isupper(name[1]) && is_instruction(name));
}

// Code for one kind of core is compiled only for that kind.
static void open_core(Writer *w, KernelKind kind) {
  if (kind == KERNEL_ANY || target_is_host(tile_writer(w)->target)) return;
  text_printf(w->out, "#if defined(%s)\n", kind == KERNEL_CUBE ? "__DAV_CUBE__" : "__DAV_VEC__");
  if (kind == KERNEL_CUBE) return;
  text_line(w->out, "set_mask_norm();");
  text_line(w->out, "set_vector_mask(-1, -1);");
}

static void close_core(Writer *w, KernelKind kind) {
  tile_writer(w)->file = NULL; // a #line in skipped text names nothing
  if (kind != KERNEL_ANY && !target_is_host(tile_writer(w)->target))
    text_printf(w->out, "#endif\n");
}

static void signal_second_core(Writer *w, const Instr *in) {
  int64_t id = instr_attr(in, "event_id");
  const char *first = id < 0 ? cpp_operand(w, instr_value(in, "event"))
                             : arena_printf(w->out->arena, "%d", (int)id);
  text_line(w->out, "set_intra_block(PIPE_FIX, %s + %d);", first, SECOND_CORE_EVENTS);
}

static bool has_memref(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (type_is_buffer(value_type(op_operand(op, i)))) return true;
  return op_result_count(op) && type_is_buffer(value_type(op_result(op, 0)));
}

static const void *place_of(Op op) { return loc_named(op_loc(op), NULL).ptr; }

// A flag that was inserted has the place of another op, and nothing of its own to report.
static void note_places(TileWriter *t, Op func) {
  SyncOp sync;
  for (Op op = func; op.ptr; op = op_next_nested(func, op))
    if (!isa_sync(op, &sync)) map_put(t->writer.out->arena, &t->places, place_of(op), op.ptr);
}

static bool may_divide_by_zero(Op op) {
  int64_t divisor;
  return (is_arith_divsi(op) || is_arith_divui(op) || is_arith_remsi(op) || is_arith_remui(op) ||
          is_arith_floordivsi(op) || is_arith_ceildivsi(op) || is_arith_ceildivui(op)) &&
         !value_constant(op_operand(op, 1), &divisor);
}

static bool needs_source_line(const TileWriter *t, Op op) {
  SyncOp sync;
  if (op_in_dialect(op, "arith")) return may_divide_by_zero(op);
  if (isa_sync(op, &sync)) return sync.kind != SYNC_BARRIER && !map_get(&t->places, place_of(op));
  return isa_pipe(op, t->target) != PIPE_NONE || isa_is_ordered(op) || micro_row(op) ||
         is_pto_vecscope(op) || is_pto_simt_launch(op);
}

static void write_source_line(TileWriter *t, Op op) {
  Text *out = t->writer.out;
  char *file = (char *)loc_position(out->arena, op_loc(op)),
       *line = file ? strrchr(file, ':') : NULL;
  if (!line || strcmp(line, ":0") == 0) return;
  *line++ = '\0';
  if (t->file && strcmp(t->file, file) == 0) text_printf(out, "#line %s\n", line);
  else text_printf(out, "#line %s %s\n", line, quote_c(out->arena, file));
  t->file = file;
}

void mark_source_line(Writer *w, Op op) {
  TileWriter *t = tile_writer(w);
  if (t->traced && needs_source_line(t, op)) write_source_line(t, op);
}

static bool write_op(Writer *w, Op op) {
  Instr in;
  if (has_memref(op)) return cpp_fail(w, op, "uses a memref; run pto-raise-memrefs first");
  if (op_has_attr(op, TRACE_ATTR) && is_pto_addptr(op))
    text_line(w->out, "// addptr: %s elements past %s", cpp_value(w, isa_operand(op, "offset")),
              cpp_value(w, isa_operand(op, "ptr")));
  if (instr_read(op, &in)) {
    TileWriter *t = tile_writer(w);
    mark_source_line(w, op);
    bool explains = op_has_attr(op, DIAGNOSTIC_ATTR) && !target_is_host(t->target);
    if (explains)
      text_printf(
          w->out,
          "#if !defined(__CCE_AICORE__) || defined(_DEBUG) || defined(PTOC_BUILTINS_HPP)\n");
    if (!write_view_op(w, op) && !write_storage_op(w, &in)) write_instruction(w, &in);
    if (explains) text_printf(w->out, "#endif\n");
    if (isa_signals_both(op)) signal_second_core(w, &in);
  } else if (is_pto_section_cube(op) || is_pto_section_vector(op)) {
    open_core(w, isa_kernel_kind(op));
    cpp_open(w, "%s", "");
    cpp_block(w, op_body(op, 0));
    cpp_close(w);
    close_core(w, isa_kernel_kind(op));
  } else if (is_arith_constant(op) && kinds_of(value_type(op_result(op, 0))) & KIND_COUNTS) {
    text_line(w->out, "MrgSortExecutedNumList %s;", cpp_name(w, op_result(op, 0), "executed"));
  } else if (!write_micro_op(w, op)) {
    if (op_in_dialect(op, "arith")) mark_source_line(w, op);
    return false;
  }
  return true;
}

static const WriterHooks hooks = {write_op, tile_value_type, is_reserved};

static void write_declaration(Writer *w, Op func) {
  Type type = mlirTypeAttrGetValue(op_attr(func, "function_type"));
  intptr_t inputs = mlirFunctionTypeGetNumInputs(type);
  if (mlirFunctionTypeGetNumResults(type) > 1)
    cpp_fail(w, func, "has no C++ form with several results");
  const char *result = mlirFunctionTypeGetNumResults(type)
                           ? elem_type(w, func, mlirFunctionTypeGetResult(type, 0))
                           : "void";
  text_printf(w->out, "AICORE %s %s(", result, cpp_function_name(w, func));
  for (intptr_t i = 0; i < inputs; i++) {
    Type input = mlirFunctionTypeGetInput(type, i);
    const char *pointer = pointer_type(w, func, input);
    text_printf(w->out, "%s%s", i ? ", " : "", pointer ? pointer : elem_type(w, func, input));
  }
  text_printf(w->out, ");\n");
}

static void write_definition(TileWriter *t, Op func, const char *qualifiers) {
  Writer *w = &t->writer;
  if (t->traced) note_places(t, func);
  cpp_signature(w, func, qualifiers);
  // A function that returns something must do so on every kind of core.
  bool returns = op_operand_count(block_terminator(op_body(func, 0)));
  KernelKind kind =
      returns || op_has_attr(func, "pto.simt_entry") ? KERNEL_ANY : isa_kernel_kind(func);
  open_core(w, kind);

  Text *out = w->out, body = {.arena = out->arena, .depth = out->depth};
  t->aliases = out; // they come before the body, but are found while it is written
  w->out = &body;
  cpp_block(w, op_body(func, 0));
  w->out = out;
  if (t->alias_list.len) text_printf(out, "\n");
  text_append(out, body.at, body.len);
  t->aliases = NULL;
  t->alias_list.len = 0;
  t->tile_names = t->forms = (Map){0};

  close_core(w, kind);
  cpp_close(w);
}

static bool is_host_function(Op op) { return op_has_attr(op, "pto_exec.entry"); }

static bool is_private(Op func) {
  const char *visibility = op_string_attr(func, "sym_visibility");
  return visibility && strcmp(visibility, "public") != 0;
}

bool tile_is_entry(Op func) {
  if (!is_func_func(func) || !op_body(func, 0).ptr) return false;
  if (isa_is_marked_entry(func)) return true;
  Op end = block_terminator(op_body(func, 0));
  if (is_func_return(end) && op_operand_count(end)) return false;
  FOR_OPS(other, op_block(func))
    if (!SAME(other, func) && is_func_func(other) && op_body(other, 0).ptr) return false;
  return !is_host_function(func);
}

static const char *qualifiers_in_module(Writer *w, Op func) {
  if (!tile_is_entry(func)) return is_private(func) ? "static AICORE" : "AICORE";
  if (op_operand_count(block_terminator(op_body(func, 0))))
    cpp_fail(w, func, "is an entry, and so cannot return a value");
  return isa_is_marked_entry(func) ? "extern \"C\" __global__ AICORE" : "__global__ AICORE";
}

static bool has_either(Op func, bool (*is_load)(Op), bool (*is_store)(Op)) {
  FOR_NESTED(op, func)
    if (is_load(op) || is_store(op)) return true;
  return false;
}

// Writes a function after its callees. A shared one is static, and guarded against a second copy.
static void write_function(TileWriter *t, Op func, bool shared) {
  static const char begun, finished;
  Writer *w = &t->writer;
  const void *state = map_get(&t->visited, func.ptr);
  if (state == &begun)
    cpp_fail(w, func, "@%s calls itself, directly or not", op_string_attr(func, "sym_name"));
  if (state) return;
  map_put(w->out->arena, &t->visited, func.ptr, &begun);
  FOR_NESTED(op, func)
    if (is_func_call(op) || is_pto_simt_launch(op)) write_function(t, cpp_callee(op), shared);
  map_put(w->out->arena, &t->visited, func.ptr, &finished);
  if (w->failed) return;

  if (has_either(func, is_pto_ssbuf_load, is_pto_ssbuf_store))
    text_printf(w->out, "#ifndef PTO_SSBUF\n#define PTO_SSBUF(offset) "
                        "(*(volatile __ssbuf__ int32_t *)uint64_t(offset))\n#endif\n");
  bool is_simt = op_has_attr(func, "pto.simt_entry");
  if (t->traced && (is_simt || has_either(func, is_pto_load_scalar, is_pto_store_scalar)))
    text_printf(w->out, "#ifndef PTO_ELEMENT\n#define PTO_ELEMENT(access, pointer, index) "
                        "(pointer)[index]\n#endif\n");
  const char *name = cpp_function_name(w, func);
  text_printf(w->out, "\n");
  if (shared) text_printf(w->out, "#ifndef PTO_DEFINED_%s\n#define PTO_DEFINED_%s\n", name, name);
  if (!op_body(func, 0).ptr) write_declaration(w, func);
  else if (is_simt) write_definition(t, func, "static __simt_vf__ AICORE");
  else write_definition(t, func, shared ? "static AICORE" : qualifiers_in_module(w, func));
  if (shared) text_printf(w->out, "#endif\n");
}

static bool begin(TileWriter *t, Op op, Text *out) {
  *t = (TileWriter){.writer = {.out = out, .hooks = &hooks}, .target = target_of(op)};
  if (!is_under_rules(op)) text_printf(out, "#define PTO_NO_DEVICE_RULES 1\n");
  // pto-isa's headers use the sized integers without declaring them.
  text_printf(out, "#include <stdint.h>\n#include \"pto/pto-inst.hpp\"\nusing namespace pto;\n");
  write_micro_prelude(out, is_func_func(op) ? op_parent(op) : op);
  return t->target;
}

bool emit_tile_module(Op module, Text *out) {
  TileWriter t;
  if (!begin(&t, module, out)) return false;
  FOR_OPS(op, op_body(module, 0)) {
    if (is_func_func(op) && !is_host_function(op)) write_function(&t, op, false);
    else if (!is_host_function(op)) cpp_fail(&t.writer, op, "has no form in tile C++");
  }
  return !t.writer.failed;
}

bool emit_tile_kernel(Op func, Text *out, const char **out_name) {
  TileWriter t;
  if (!begin(&t, func, out)) return false;
  t.traced = true;
  write_function(&t, func, true);
  *out_name = cpp_function_name(&t.writer, func);
  return !t.writer.failed;
}
