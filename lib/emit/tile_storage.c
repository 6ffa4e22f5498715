// Declares tiles, views of them, arrays and FIFOs.
#include "emit/tile_impl.h"
#include <inttypes.h>
#include <string.h>

// A compact left tile of f32 has rows of whole boxes of 8 elements; but of 16 if it is filled by
// transposing. The cube must know which, so such a tile is told always to have the latter.
static bool aligns_depth(const Target *target, TileBuf tile) {
  enum { DEPTH = 16 };
  return tile.space == PTO_LEFT && tile.compact == COMPACT_NORMAL &&
         !target->spaces[PTO_LEFT].layout.col_major && elem_bytes(tile.elem) == sizeof(float) &&
         tile.cols % DEPTH == 0 && (tile.valid_cols == DYNAMIC || tile.valid_cols % DEPTH);
}

// Declares the op's result, with the extents that its type leaves open.
static const char *declare_tile(Writer *w, Op op, const char *rows, const char *cols) {
  Value result = op_result(op, 0);
  TileBuf tile;
  tile_buf_read(value_type(result), &tile);
  if (!rows) rows = arena_printf(w->out->arena, "%" PRId64, tile.rows);
  if (!cols) cols = arena_printf(w->out->arena, "%" PRId64, tile.cols);
  const char *type = cpp_type(w, result), *name = cpp_name(w, result, "tile");
  bool open_rows = tile.valid_rows == DYNAMIC, open_cols = tile.valid_cols == DYNAMIC;
  const char *first = open_rows ? rows : cols;
  // A leading `T(x)` would read as a parameter, and the whole as a function.
  if (strstr(first, "_t(")) first = arena_printf(w->out->arena, "(%s)", first);
  if (open_rows && open_cols) text_line(w->out, "%s %s(%s, %s);", type, name, first, cols);
  else if (open_rows || open_cols) text_line(w->out, "%s %s(%s);", type, name, first);
  else text_line(w->out, "%s %s;", type, name);
  if (aligns_depth(tile_writer(w)->target, tile)) text_line(w->out, "%s.SetKAligned(true);", name);
  return name;
}

static const char *optional_value(Writer *w, Value value) {
  return value.ptr ? cpp_value(w, value) : NULL;
}

// Where a tile starts: its alloc_tile's address, unless something may have moved it since.
static const char *tile_address(Writer *w, Value tile) {
  TileAlloc alloc;
  bool fixed = value_def(tile).ptr && isa_tile_alloc(value_def(tile), &alloc) && alloc.addr.ptr &&
               !tile_may_move(tile);
  return fixed ? cpp_operand(w, alloc.addr)
               : arena_printf(w->out->arena, "uint64_t(%s.data())", cpp_operand(w, tile));
}

const char *open_tile(Writer *w, Value tile) {
  const char *old = cpp_operand(w, tile);
  const char *name = cpp_identifier(w, arena_printf(w->out->arena, "%s_open", old));
  text_line(w->out, "%s %s(%s.GetValidRow(), %s.GetValidCol());", tile_type_text(w, tile, true),
            name, old, old);
  text_line(w->out, "TASSIGN(%s, %s);", name, tile_address(w, tile));
  return name;
}

static void write_alloc(Writer *w, Op op, const TileAlloc *alloc) {
  if (!value_is_used(op_result(op, 0))) return;
  if (!alloc->addr.ptr) cpp_fail(w, op, "has no address; run pto-plan-memory first");
  if (w->failed || alloc->count > 1) return; // multi_tile_get declares each slot
  const char *name = declare_tile(w, op, optional_value(w, alloc->valid_rows),
                                  optional_value(w, alloc->valid_cols));
  text_line(w->out, "TASSIGN(%s, %s);", name, cpp_value(w, alloc->addr));
}

static void write_slot(Writer *w, Op op, const TileView *view) {
  TileAlloc alloc;
  if (!value_def(view->source).ptr || !isa_tile_alloc(value_def(view->source), &alloc)) {
    cpp_fail(w, op, "must take its source straight from pto.alloc_multi_tile");
    return;
  }
  const char *name =
      declare_tile(w, op, optional_value(w, alloc.valid_rows), optional_value(w, alloc.valid_cols));
  text_line(w->out, "TASSIGN(%s, %s + %s * %" PRId64 ");", name, cpp_operand(w, alloc.addr),
            cpp_operand(w, view->slot), view->bytes);
}

// How much of a part lies within the valid region of its source, along one axis.
static const char *clipped_extent(Writer *w, const Instr *in, bool rows) {
  Value given = instr_value(in, rows ? "valid_row" : "valid_col");
  if (given.ptr) return cpp_value(w, given);
  TileBuf part;
  tile_buf_read(value_type(op_result(in->op, 0)), &part);
  if ((rows ? part.valid_rows : part.valid_cols) != DYNAMIC) return NULL;
  int64_t size = rows ? part.rows : part.cols;
  TileBuf whole = instr_tile(in, "source");
  if (size == (rows ? whole.rows : whole.cols) &&
      value_is(instr_value(in, rows ? "row" : "col"), 0))
    return arena_printf(w->out->arena, "%s.GetValid%s()", cpp_operand(w, instr_value(in, "source")),
                        rows ? "Row" : "Col");
  const char *rest = cpp_identifier(w, rows ? "rows_left" : "cols_left");
  const char *offset = cpp_operand(w, instr_value(in, rows ? "row" : "col"));
  const char *valid = arena_printf(w->out->arena, "int64_t(%s.GetValid%s())",
                                   cpp_operand(w, instr_value(in, "source")), rows ? "Row" : "Col");
  if (is_pto_subset(in->op)) // whose offset wraps around
    offset = arena_printf(w->out->arena, "(%s ? %s %% %s : 0)", valid, offset, valid);
  text_line(w->out, "const int64_t %s = %s - %s;", rest, valid, offset);
  return arena_printf(w->out->arena, "%s < 0 ? 0 : %s < %" PRId64 " ? %s : %" PRId64, rest, rest,
                      size, rest, size);
}

static void write_part(Writer *w, const Instr *in, const TileView *view) {
  const char *rows = clipped_extent(w, in, true), *cols = clipped_extent(w, in, false);
  const char *name = declare_tile(w, in->op, rows, cols);
  TileBuf whole = tile_storage(view->source);
  if (whole.space == PTO_LEFT) whole.col_major = left_is_col_major(tile_writer(w)->target, whole);
  int64_t box[2];
  tile_buf_box(whole, &box[0], &box[1]);
  Text address = {.arena = w->out->arena};
  text_printf(&address, "%s", tile_address(w, view->source));
  for (int axis = 0; axis < 2; axis++) {
    // Offsets are whole boxes, so each step along an axis is worth the same.
    Value offset = instr_value(in, axis ? "col" : "row");
    int64_t step = tile_buf_offset(whole, axis ? 0 : box[0], axis ? box[1] : 0) / box[axis];
    if (!value_is(offset, 0))
      text_printf(&address, " + %s * %" PRId64, cpp_operand(w, offset), step);
  }
  text_line(w->out, "TASSIGN(%s, %s);", name, address.at);
}

// An open extent is the source's while the shape stays, or is turned over, and otherwise whole.
static void write_reinterpretation(Writer *w, Op op, const TileView *view) {
  TileBuf from, stored = tile_storage(view->source), to;
  tile_buf_read(value_type(view->source), &from);
  tile_buf_read(value_type(op_result(op, 0)), &to);
  int64_t lines = from.col_major ? from.cols : from.rows;
  TileBuf made = tile_storage(op_result(op, 0));
  bool keeps_stride = is_pto_bitcast(op) && made.rows == stored.rows && made.cols == stored.cols;
  if (lines > 1 && !keeps_stride && (stored.rows != from.rows || stored.cols != from.cols))
    cpp_fail(w, op, "takes a strided tile, whose bytes are not one run; copy it with pto.tmov");
  const char *source = cpp_operand(w, view->source);
  const char *rows = arena_printf(w->out->arena, "%s.GetValidRow()", source);
  const char *cols = arena_printf(w->out->arena, "%s.GetValidCol()", source);
  bool same = to.rows == from.rows && to.cols == from.cols;
  bool turned = to.rows == from.cols && to.cols == from.rows &&
                (to.col_major != from.col_major || to.rows == 1 || to.cols == 1);
  const char *name = turned ? declare_tile(w, op, cols, rows)
                     : same ? declare_tile(w, op, rows, cols)
                            : declare_tile(w, op, NULL, NULL);
  text_line(w->out, "TASSIGN(%s, %s);", name, tile_address(w, view->source));
}

static void write_binding(Writer *w, const Instr *in, const TileView *view) {
  const char *name = declare_tile(w, in->op, optional_value(w, instr_value(in, "valid_row")),
                                  optional_value(w, instr_value(in, "valid_col")));
  text_line(w->out, "TASSIGN(%s, %s);", name, tile_address(w, view->source));
}

const char *fifo_type(Writer *w, Value fifo) {
  static const char *const directions[] = {NULL, "DIR_C2V", "DIR_V2C", "DIR_BOTH"};
  Instr in;
  if (!value_def(fifo).ptr || !instr_read(value_def(fifo), &in)) return NULL;
  if (instr_attr(&in, "flag_base") < 0)
    cpp_fail(w, in.op, "has no flag_base; run pto-resolve-fifos first");
  int64_t slots = instr_attr(&in, "slot_num"), local = instr_attr(&in, "local_slot_num");
  if (local < 0) local = instr_value(&in, "gm_addr").ptr ? slots : MIN(slots, 2);
  const char *type = arena_printf(
      w->out->arena,
      "TPipe<%" PRId64 ", Direction::%s%s, %" PRId64 ", %" PRId64 ", %" PRId64 ", %s>",
      instr_attr(&in, "flag_base"), directions[instr_attr(&in, "dir_mask")],
      instr_value(&in, "gm_addr").ptr && chip_of(tile_writer(w)->target)->joins_cores ? "_GM" : "",
      instr_attr(&in, "slot_size"), slots, local,
      instr_attr(&in, "nosplit") > 0 ? "true" : "false");
  return type_alias(w, "Fifo", type);
}

static void write_fifo(Writer *w, const Instr *in) {
  Value global = instr_value(in, "gm_addr"), peer = instr_value(in, "peer_local_addr");
  const char *local = optional_value(w, instr_value(in, "local_addr")),
             *slots = optional_value(w, global);
  if (!local) local = "0";
  if (slots && !ptr_read(value_type(global), NULL))
    slots = arena_printf(w->out->arena, "%s.data()", slots);
  bool to_cube = instr_attr(in, "dir_mask") == 2;
  const char *type = cpp_type(w, op_result(in->op, 0));
  text_line(w->out, "%s %s(%s, %s, %s);", type, cpp_name(w, op_result(in->op, 0), "fifo"),
            slots ? slots : "nullptr", to_cube ? "0" : local,
            to_cube    ? local
            : peer.ptr ? cpp_value(w, peer)
                       : "0");
}

static void write_array(Writer *w, Op op, Shape array) {
  Text sizes = {.arena = w->out->arena};
  for (int d = 0; d < array.rank; d++) text_printf(&sizes, "[%" PRId64 "]", array.dims[d]);
  text_line(w->out, "%s %s%s = {};", elem_type(w, op, array.elem),
            cpp_name(w, op_result(op, 0), "array"), sizes.at);
}

static const char *field_type(Writer *w, Op op, Type type) {
  Type fields;
  if (!struct_read(type, &fields)) return elem_type(w, op, type);
  Text text = {.arena = w->out->arena};
  text_printf(&text, "struct {");
  for (intptr_t i = 0; i < mlirTupleTypeGetNumTypes(fields); i++)
    text_printf(&text, " %s f%d;", field_type(w, op, mlirTupleTypeGetType(fields, i)), (int)i);
  text_printf(&text, " }");
  return text.at;
}

static void write_extents(Writer *w, Op op) {
  for (int i = 0; i < 2; i++)
    if (value_is_used(op_result(op, i)))
      cpp_define(w, op_result(op, i), i ? "cols" : "rows",
                 arena_printf(w->out->arena, "%s.GetValid%s()", cpp_operand(w, op_operand(op, 0)),
                              i ? "Col" : "Row"));
}

bool write_storage_op(Writer *w, const Instr *in) {
  Op op = in->op;
  Value result = in->row->result ? op_result(op, 0) : (Value){0};
  TileAlloc alloc;
  TileView view;
  Shape array;
  if (!result.ptr) return false;
  if (isa_tile_alloc(op, &alloc)) {
    write_alloc(w, op, &alloc);
  } else if (isa_tile_view(op, &view)) {
    if (view.slot.ptr) write_slot(w, op, &view);
    else if (instr_value(in, "row").ptr) write_part(w, in, &view);
    else if (is_pto_bind_tile(op)) write_binding(w, in, &view);
    else write_reinterpretation(w, op, &view);
  } else if (is_pto_declare_tile(op)) {
    declare_tile(w, op, NULL, NULL);
  } else if (is_pto_tassign(op)) {
    cpp_bind(w, result, cpp_operand(w, instr_value(in, "tile")));
    text_line(w->out, "TASSIGN(%s, %s);", cpp_value(w, result),
              cpp_value(w, instr_value(in, "addr")));
  } else if (local_array_read(value_type(result), &array)) {
    write_array(w, op, array);
  } else if (in->row->result == KIND_STRUCT) {
    text_line(w->out, "%s %s = {};", field_type(w, op, value_type(result)),
              cpp_name(w, result, "record"));
  } else if (is_pto_get_validshape(op)) {
    write_extents(w, op);
  } else if (is_pto_declare_global(op)) {
    const char *type = view_type(w, result);
    text_line(w->out, "%s %s(nullptr);", type, cpp_name(w, result, "slot"));
  } else if (in->row->result == KIND_FIFO) {
    write_fifo(w, in);
  } else if (is_pto_get_prefetch_async_session(op)) {
    cpp_bind(w, result,
             arena_printf(w->out->arena, "%s.session", cpp_operand(w, instr_value(in, "context"))));
  } else {
    return false;
  }
  return true;
}
