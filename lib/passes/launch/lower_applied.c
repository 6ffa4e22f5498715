// The instructions for each step of tile/launch.c.
#include "common/checks.h"
#include "index/index.h"
#include "passes/launch/lowering.h"
#include "pto/attrs.h"
#include <string.h>

static Value scalar(Share *s, Op op, int index) { return lowered(s->l, applied_input(op, index)); }
static Attr attr_i32(Builder *b, int64_t value) {
  return mlirIntegerAttrGet(dtype_type(b->context, PTO_I32), value);
}

// The same buffer, with no more columns than the tile has: padding differs from tile to tile.
static Value trimmed(Share *s, Value buffer, int64_t rows, int64_t cols, Valid valid) {
  TileBuf storage = storage_of(buffer);
  return storage.box || (storage.rows == rows && storage.cols == cols)
             ? buffer
             : part_of(s->b, buffer, (Value){0}, rows, cols, valid);
}

// ---- Global memory ----

static Value start_of(Share *s, Op window) {
  Value buffer = op_operand(window, WINDOW_BUFFER);
  build_check(s->l, lowered(s->l, op_operand(window, WINDOW_INSIDE)),
              outside_message(s->b->arena, buffer), NO_VALUES);
  return ((const Global *)map_get(&s->l->globals, buffer.ptr))->pointer;
}

static Values lowered_group(Share *s, Group group) {
  Value *values = ARENA_NEW(s->b->arena, Value, group.count);
  for (int i = 0; i < group.count; i++) values[i] = lowered(s->l, group_at(group, i));
  return values_at(values, group.count);
}

// Whether the window is a column whose elements are adjacent, and so a row as well.
static bool is_run(Value window, Value tile) {
  Group strides = window_strides(value_def(window));
  return is_column(tile_of(tile)) && strides.count == 2 && value_is(group_at(strides, ROWS), 1);
}

Value global_view(Share *s, Value window, bool as_row) {
  Builder *b = s->b;
  Op op = value_def(window);
  Value start = build_addptr(b, start_of(s, op), lowered(s->l, op_operand(op, WINDOW_OFFSET)));
  Values sizes = lowered_group(s, window_sizes(op)), strides = lowered_group(s, window_strides(op));
  Value turned[] = {sizes.at[COLS], sizes.at[ROWS], sizes.at[ROWS], strides.at[ROWS]};
  if (as_row) sizes = values_at(turned, 2), strides = values_at(turned + 2, 2);
  Value zeros[PTO_MAX_RANK];
  for (size_t d = 0; d < sizes.len; d++) zeros[d] = index_const(b, 0);
  return build_partition_view(b, build_make_tensor_view(b, start, sizes, strides, VIEW_ND),
                              values_at(zeros, (int)sizes.len), sizes);
}

// The rows and columns that a window covers.
static Valid extent_of(Share *s, Value window) {
  Values sizes = lowered_group(s, window_sizes(value_def(window)));
  Value rows = sizes.at[0];
  for (size_t d = 1; d + 1 < sizes.len; d++) rows = index_mul(s->b, rows, sizes.at[d]);
  return (Valid){{rows, sizes.at[sizes.len - 1]}};
}

static bool lower_load(Share *s, Op op) {
  bool run = is_run(applied_input(op, 0), op_result(op, 0));
  Value view = global_view(s, applied_input(op, 0), run);
  Value out = run ? place_result(s, op, false) : begin_upright(s, op, false);
  load_within_limits(s->l, view, out);
  return run || finish_upright(s, op, out);
}

static bool lower_store(Share *s, Op op) {
  Value tile = applied_input(op, 0), window = applied_input(op, 1);
  bool run = is_run(window, tile);
  Valid extent = extent_of(s, window);
  Value source = run ? held_with(s, tile, extent) : upright(s, tile, extent);
  Attr atomic = op_has_attr(op, "atomic") ? enum_get(s->b->context, ENUM_ATOMIC, 1) : (Attr){0};
  build_instr(s->b, "tstore", VALUES(source), VALUES(global_view(s, window, run)),
              ATTRS({"atomicType", atomic}));
  return true;
}

// The part reaches as far down as it may, but has only the window's extents.
static bool lower_fetch(Share *s, Op op) {
  if (!value_is(applied_input(op, 3), 0) || is_column(tile_of(op_result(op, 0))))
    return loc_error(op_loc(op), "gathering rows anywhere but at column 0 is not supported");
  if (!place_update(s, op, applied_input(op, 0))) return false;
  Value whole = lowered(s->l, op_result(op, 0)), window = applied_input(op, 1);
  TileBuf storage = storage_of(whole);
  int64_t first = 0;
  value_constant(applied_input(op, 2), &first);
  if (first >= storage.rows) return true;
  Value part = part_of(s->b, whole, scalar(s, op, 2), storage.rows - first, storage.cols,
                       extent_of(s, window));
  load_within_limits(s->l, global_view(s, window, false), part);
  return true;
}

static bool lower_element(Share *s, Op op) {
  Op window = value_def(applied_input(op, 0));
  Value pointer = start_of(s, window), offset = lowered(s->l, op_operand(window, WINDOW_OFFSET));
  Type elem;
  ptr_read(value_type(pointer), &elem);
  if (!op_result_count(op)) {
    BUILD(s->b, "pto.store_scalar",
          .operands = VALUES(pointer, offset, element_of_scalar(s->b, scalar(s, op, 1), elem)));
    return true;
  }
  Value element = BUILD_VALUE(s->b, "pto.load_scalar", elem, .operands = VALUES(pointer, offset));
  set_lowered(s->l, op_result(op, 0),
              scalar_of_element(s->b, element, value_type(op_result(op, 0))));
  return true;
}

// ---- Within the chip ----

static Value offset_in(Share *s, Value tile, Value row, Value col) {
  int64_t pitch = is_column(tile_of(tile)) ? 1 : storage_of(lowered(s->l, tile)).cols;
  return index_add(s->b, index_mul(s->b, row, index_const(s->b, pitch)), col);
}

static Value get_element(Share *s, Value tile, Value row, Value col) {
  Value buffer = lowered(s->l, tile);
  return BUILD_VALUE(s->b, "pto.tgetval", storage_of(buffer).elem,
                     .operands = VALUES(buffer, offset_in(s, tile, row, col)));
}

static void set_element(Share *s, Value tile, Value row, Value col, Value element) {
  instruct(s, "tsetval", VALUES(offset_in(s, tile, row, col), element), lowered(s->l, tile));
}

static bool lower_get(Share *s, Op op) {
  Value element = get_element(s, applied_input(op, 0), scalar(s, op, 1), scalar(s, op, 2));
  set_lowered(s->l, op_result(op, 0),
              scalar_of_element(s->b, element, value_type(op_result(op, 0))));
  return true;
}

static bool lower_set(Share *s, Op op) {
  Value tile = op_result(op, 0);
  if (!place_update(s, op, applied_input(op, 0))) return false;
  Value element = element_of_scalar(s->b, scalar(s, op, 3), stored_element(tile_of(tile).elem));
  set_element(s, tile, scalar(s, op, 1), scalar(s, op, 2), element);
  return true;
}

static bool lower_empty(Share *s, Op op) { return place_result(s, op, false).ptr; }

static bool lower_valid(Share *s, Op op) {
  place_view(s, op, applied_input(op, 0), lowered(s->l, applied_input(op, 0)));
  return true;
}

static Valid turned(Valid valid) { return (Valid){{valid.at[COLS], valid.at[ROWS]}}; }

static bool lower_extract(Share *s, Op op) {
  Value source = applied_input(op, 0), tile = op_result(op, 0), zero = index_const(s->b, 0);
  bool moves = applies(op, "move");
  Value row = moves ? zero : scalar(s, op, 1), col = moves ? zero : scalar(s, op, 2);
  TileType part = tile_of(tile);
  TileBuf from = storage_of(lowered(s->l, source)), to = launch_storage(s->l->target, part);
  Valid valid = valid_of(s, tile);
  if (is_column(tile_of(source))) { // a run of a row
    Value out = trimmed(s, place_result(s, op, false), 1, part.dims[ROWS], turned(valid));
    move_rectangle(s->l, true, out, held(s, source), zero, row, turned(valid));
  } else if (from.space == to.space && from.cols == to.cols && value_is(col, 0) &&
             !is_column(part)) {
    place_view(s, op, source, part_of(s->b, lowered(s->l, source), row, to.rows, to.cols, valid));
  } else if (to.space == PTO_MAT) {
    return loc_error(op_loc(op), "taking some columns of a tile in mat, to stay in mat, is not "
                                 "supported; extract them to left or right");
  } else {
    Value out = begin_upright(s, op, false);
    move_rectangle(s->l, true, trimmed(s, out, part.dims[ROWS], part.dims[COLS], valid),
                   held(s, source), row, col, valid);
    return finish_upright(s, op, out);
  }
  return true;
}

static bool lower_insert(Share *s, Op op) {
  Value part = applied_input(op, 1), tile = op_result(op, 0);
  Value row = scalar(s, op, 2), col = scalar(s, op, 3);
  TileType type = tile_of(part);
  Valid valid = valid_of(s, part);
  Value source;
  if (is_column(tile_of(tile))) {
    valid = turned(valid);
    source = trimmed(s, held(s, part), 1, type.dims[ROWS], valid);
    SWAP(row, col);
  } else {
    source = trimmed(s, upright(s, part, valid), type.dims[ROWS], type.dims[COLS], valid);
  }
  if (!place_update(s, op, applied_input(op, 0))) return false;
  move_rectangle(s->l, false, source, with_valid(s->b, lowered(s->l, tile), (Valid){0}), row, col,
                 valid);
  return true;
}

static bool is_one_run(TileType type, TileBuf storage) {
  return storage.rows == 1 || storage.cols == type.dims[COLS];
}

static bool lower_reshape(Share *s, Op op) {
  Builder *b = s->b;
  Value source = applied_input(op, 0), tile = op_result(op, 0), buffer = lowered(s->l, source);
  TileType old = tile_of(source), type = tile_of(tile);
  TileBuf from = storage_of(buffer), to = launch_storage(s->l->target, type);
  if (from.rows == to.rows && from.cols == to.cols && SAME(from.elem, to.elem))
    return lower_valid(s, op);
  if (tile_buf_bytes(from) == tile_buf_bytes(to) &&
      (from.rows == to.rows || (is_one_run(old, from) && is_one_run(type, to)))) {
    place_view(s, op, source, seen_as(b, buffer, to));
    return true;
  }
  if (!SAME(old.elem, type.elem))
    return loc_error(op_loc(op),
                     "rows must be multiples of 32 bytes, to be cut anew as other elements");
  place_result(s, op, false); // padding is in the way, so the elements move one by one
  Value widths[] = {index_const(b, old.dims[COLS]), index_const(b, type.dims[COLS])};
  Value count = index_const(b, old.dims[ROWS] * old.dims[COLS]);
  Value at = for_index(build_for(b, index_const(b, 0), count, index_const(b, 1), NO_VALUES));
  Value element = get_element(s, source, index_div(b, at, widths[0]), index_rem(b, at, widths[0]));
  set_element(s, tile, index_div(b, at, widths[1]), index_rem(b, at, widths[1]), element);
  build_yield(b, NO_VALUES);
  return true;
}

static bool lower_transpose(Share *s, Op op) {
  Value source = applied_input(op, 0);
  TileType type = tile_of(source);
  TileBuf storage = storage_of(lowered(s->l, source));
  if (type.space == PTO_MAT) { // the mirrored layout has the same bytes
    SWAP(storage.rows, storage.cols);
    storage.col_major = !storage.col_major;
    storage.box = storage.box == BOX_ROW_MAJOR ? BOX_COL_MAJOR : BOX_ROW_MAJOR;
    place_view(s, op, source, seen_as(s->b, lowered(s->l, source), storage));
  } else if (type.dims[ROWS] == 1 || type.dims[COLS] == 1) {
    lower_valid(s, op);
  } else {
    transpose_into(s, held(s, source), place_result(s, op, false));
  }
  return true;
}

// The next type on the way, which is the same on every target.
static PtoDType toward(PtoDType from, PtoDType to) {
  bool from_byte = from == PTO_I8 || from == PTO_U8, to_byte = to == PTO_I8 || to == PTO_U8;
  if (from_byte) return PTO_F16;
  if (to_byte)
    return from == PTO_F16 ? to : from == PTO_F32 ? PTO_I32 : from == PTO_I32 ? PTO_F16 : PTO_F32;
  bool narrow_pair =
      (ELEMENTS_FLOATS | ELEMENTS_FP8) >> from & (ELEMENTS_FLOATS | ELEMENTS_FP8) >> to & 1;
  return narrow_pair && from != PTO_F32 ? PTO_F32 : to;
}

// What a chip cannot convert at once passes through a type that it can make anything of.
static PtoDType first_hop(const Target *target, PtoDType from, PtoDType to) {
  PtoDType via = from == PTO_I64 && PTO_INTEGERS >> to & 1 ? PTO_I32 : PTO_F32;
  PtoElements direct = pto_conversions(from, target->chip);
  return !(direct >> to & 1) && direct >> via & pto_conversions(via, target->chip) >> to & 1 ? via
                                                                                             : to;
}

static bool lower_cast(Share *s, Op op) {
  Builder *b = s->b;
  Value tile = op_result(op, 0);
  TileType type = tile_of(tile);
  Valid valid = is_column(type) ? turned(valid_of(s, tile)) : valid_of(s, tile);
  if (is_column(type)) SWAP(type.dims[ROWS], type.dims[COLS]);
  Value in = held_with(s, applied_input(op, 0), valid_of(s, tile));
  PtoDType goal = dtype_of(stored_element(type.elem))->id;
  PtoDType now = dtype_of(storage_of(in).elem)->id, next = now;
  do {
    if (now == next) next = toward(now, goal);
    now = first_hop(s->l->target, now, next);
    type.elem = dtype_type(b->context, now);
    Value out = now == goal ? place_result(s, op, false)
                            : new_buffer(b, launch_storage(s->l->target, type), valid);
    bool alike = storage_of(in).cols == storage_of(out).cols;
    build_tcvt(b, alike ? in : trimmed(s, in, type.dims[ROWS], type.dims[COLS], valid),
               alike ? out : trimmed(s, out, type.dims[ROWS], type.dims[COLS], valid),
               (RoundMode)rounding_of(op));
    in = out;
  } while (now != goal);
  return true;
}

static bool lower_fillpad(Share *s, Op op) {
  Value source = applied_input(op, 0), tile = op_result(op, 0);
  TileBuf from = storage_of(lowered(s->l, source)),
          to = launch_storage(s->l->target, tile_of(tile));
  to.pad = (TilePad)op_int_attr(op, "pad", PAD_ZERO);
  Value in = is_column(tile_of(tile)) ? held(s, source) : upright(s, source, valid_of(s, source));
  place_new(s, tile, new_buffer(s->b, to, (Valid){0}));
  instruct(s, from.rows == to.rows && from.cols == to.cols ? "tfillpad" : "tfillpad_expand",
           VALUES(in), lowered(s->l, tile));
  return true;
}

static bool lower_matmul(Share *s, Op op) {
  Value lhs = held(s, applied_input(op, PRODUCT_LHS)),
        rhs = held(s, applied_input(op, PRODUCT_RHS));
  if (!updated_tile(op).ptr) {
    instruct(s, "tmatmul", VALUES(lhs, rhs), place_result(s, op, false));
    return true;
  }
  if (!place_update(s, op, updated_tile(op))) return false;
  Value sum = held(s, op_result(op, 0));
  build_if(s->b, scalar(s, op, PRODUCT_FIRST), (Types){0}, true);
  instruct(s, "tmatmul", VALUES(lhs, rhs), sum);
  build_yield(s->b, NO_VALUES);
  instruct(s, "tmatmul.acc", VALUES(sum, lhs, rhs), sum);
  build_yield(s->b, NO_VALUES);
  return true;
}

// The cube may have a set of flags for each vector core.
static bool lower_signal(Share *s, Op op) {
  enum { SECOND_SET = 16 };
  bool signals = applies(op, "signal");
  bool cube = strcmp(op_string_attr(op_enclosing(op, "pto_block.kernel"), "core"), "cube") == 0;
  Attr pipe = signals ? op_attr(op, "pipe") : enum_get(s->b->context, ENUM_PIPE, PIPE_S);
  for (int set = 0; set <= (cube && chip_of(s->l->target)->joins_cores); set++)
    BUILD(s->b, signals ? "pto.sync.set" : "pto.sync.wait",
          .attrs = ATTRS({"pipe", pipe}, {"event_id", attr_i32(s->b, op_int_attr(op, "flag", 0) +
                                                                         set * SECOND_SET)}));
  return true;
}

bool lower_applied(Share *s, Op op) {
  static const struct {
    const char *name;
    bool (*lower)(Share *s, Op op);
  } steps[] = {
      {"empty", lower_empty},     {"valid", lower_valid},
      {"move", lower_extract},    {"load", lower_load},
      {"fetch", lower_fetch},     {"store", lower_store},
      {"extract", lower_extract}, {"insert", lower_insert},
      {"reshape", lower_reshape}, {"transpose", lower_transpose},
      {"cast", lower_cast},       {"fillpad", lower_fillpad},
      {"matmul", lower_matmul},   {"read", lower_element},
      {"write", lower_element},   {"get", lower_get},
      {"set", lower_set},         {"signal", lower_signal},
      {"await", lower_signal},
  };
  if (op_result_count(op) && is_tile(op_result(op, 0)) &&
      tile_of(op_result(op, 0)).space == NO_SPACE)
    return op_error(op, "has no memory space; run pto-place-tiles");
  for (size_t i = 0; i < COUNT(steps); i++)
    if (applies(op, steps[i].name)) return steps[i].lower(s, op);
  return lower_instruction(s, op);
}
