// Loads and stores.
#include "index/index.h"
#include "ir/names.h"
#include "passes/lower/fitting.h"
#include "passes/tile/elements.h"
#include "passes/tile/residence.h"
#include "pto/attrs.h"

static const Global *global_of(const Lowering *l, Value buffer) {
  return map_get(&l->globals, buffer.ptr);
}

static Value start_of(Lowering *l, Op window) {
  Value buffer = tile_window_buffer(window);
  build_check(l, lowered(l, tile_window_inside(window)), outside_message(l->b->arena, buffer),
              NO_VALUES);
  return global_of(l, buffer)->pointer;
}

Value strided_view(Lowering *l, Op window, Values sizes, Values strides, ViewLayout layout) {
  Builder *b = l->b;
  Value start = build_addptr(b, start_of(l, window), lowered(l, tile_window_offset(window)));
  Value zeros[PTO_MAX_RANK];
  for (size_t d = 0; d < sizes.len; d++) zeros[d] = index_const(b, 0);
  return build_partition_view(b, build_make_tensor_view(b, start, sizes, strides, layout),
                              values_at(zeros, (int)sizes.len), sizes);
}

Value window_view(Lowering *l, Op window) {
  return strided_view(l, window, lowered_group(l, tile_window_sizes(window)),
                      lowered_group(l, tile_window_strides(window)), VIEW_ND);
}

// A two-dimensional view of the buffer's axes that the tile lies along.
static Value buffer_view(Lowering *l, const Access *access, Valid valid) {
  Builder named = *l->b, *b = &named;
  const Global *global = global_of(l, access->buffer);
  const char *name = value_name(access->buffer) ? value_name(access->buffer) : "global";
  int64_t row = access->axes[ROWS], col = access->axes[COLS];
  Value skipped = index_const(b, 0), offsets[2] = {skipped, skipped};
  for (int d = 0; d < access->offsets.count; d++) {
    Value offset = lowered(l, group_at(access->offsets, d));
    if (d == row || d == col) offsets[d == col] = offset;
    else skipped = index_add(b, skipped, index_mul(b, offset, global->strides[d]));
  }
  b->loc = loc_named(b->loc, arena_printf(b->arena, "%s_start", name));
  Value start = value_is(skipped, 0) ? global->pointer : build_addptr(b, global->pointer, skipped);
  Value rows = row == NO_AXIS ? index_const(b, 1) : global->sizes[row];
  Value pitch = row == NO_AXIS ? global->sizes[col] : global->strides[row];
  b->loc = loc_named(b->loc, arena_printf(b->arena, "%s_view", name));
  Value view =
      build_make_tensor_view(b, start, VALUES(rows, global->sizes[col]),
                             VALUES(pitch, global->strides[col]), row > col ? VIEW_DN : VIEW_ND);
  b->loc = loc_named(b->loc, arena_printf(b->arena, "%s_part", name));
  return build_partition_view(b, view, values_at(offsets, 2), values_at(valid.at, 2));
}

Value access_view(Lowering *l, const Access *access, Valid valid) {
  if (!access->window.ptr) return buffer_view(l, access, valid);
  Values strides = lowered_group(l, tile_window_strides(access->window));
  if (strides.len > 2) return window_view(l, access->window);
  int64_t row = access->axes[ROWS];
  return strided_view(l, access->window, values_at(valid.at, 2),
                      VALUES(strides.at[row], strides.at[!row]), row ? VIEW_DN : VIEW_ND);
}

// The rows and columns that a window covers.
static Valid extent_of(Lowering *l, Op window) {
  Values sizes = lowered_group(l, tile_window_sizes(window));
  Value rows = sizes.at[0];
  for (size_t d = 1; d + 1 < sizes.len; d++) rows = index_mul(l->b, rows, sizes.at[d]);
  return (Valid){{rows, sizes.at[sizes.len - 1]}};
}

static Valid accessed(Lowering *l, const Access *access) {
  if (!access->window.ptr) return valid_of(l, access->tile);
  Valid extent = extent_of(l, access->window);
  return access->axes[ROWS] ? valid_transposed(extent) : extent;
}

// Whether it is of a column whose elements are adjacent, and so of a row as well.
static bool is_run(const Lowering *l, const Access *access) {
  Group strides = access->window.ptr ? tile_window_strides(access->window) : (Group){0};
  return is_held_as_row(l, access->tile) && strides.count == 2 && !access->axes[ROWS] &&
         value_is(group_at(strides, ROWS), 1);
}

static Value view_for(Lowering *l, const Access *access, Valid extent) {
  if (!is_run(l, access)) return access_view(l, access, extent);
  return strided_view(l, access->window, VALUES(extent.at[COLS], extent.at[ROWS]),
                      VALUES(extent.at[ROWS], index_const(l->b, 1)), VIEW_ND);
}

bool is_loaded_in_place(const Lowering *l, Value part) {
  Op load = value_def(part), insert = value_only_user(part);
  return l->target->staged && !l->packed && is_tile_load(load) &&
         !op_has_attr(load, RESIDENCE_ATTR) && is_tile_insert(insert) &&
         SAME(op_next(load), insert) && SAME(tile_insert_part(insert), part) &&
         value_is(tile_insert_col(insert), 0) && tile_of(part).space == PTO_VEC &&
         tile_of(part).dims[COLS] == tile_of(op_result(insert, 0)).dims[COLS];
}

bool load_in_place(Lowering *l, Op insert) {
  Access load;
  tile_access(value_def(tile_insert_part(insert)), &load);
  if (!place_update(l, insert)) return false;
  Value whole = lowered(l, op_result(insert, 0));
  Valid valid = valid_of(l, load.tile);
  load_within_limits(l, access_view(l, &load, valid),
                     part_of(l->b, whole, lowered(l, tile_insert_row(insert)),
                             tile_of(load.tile).dims[ROWS], storage_of(whole).cols, valid));
  return true;
}

bool lower_load(Lowering *l, Op op) {
  Access load;
  tile_access(op, &load);
  if (is_loaded_in_place(l, load.tile)) return true;
  bool run = is_run(l, &load);
  Value view = view_for(l, &load, accessed(l, &load));
  Value out = run ? place_result(l, op, false) : begin_upright(l, op, false);
  load_within_limits(l, view, out);
  return run || finish_upright(l, op, out);
}

// The store's scale as the instruction takes it, with a bit that says whether bytes are signed.
static Value scale_word(Builder *b, const Access *store) {
  enum { SIGNED_BYTES = 46 };
  if (!op_has_attr(store->op, "scale")) return (Value){0};
  union {
    float real;
    uint32_t bits;
  } scale = {(float)mlirFloatAttrGetValueDouble(op_attr(store->op, "scale"))};
  int64_t is_signed = type_is(value_shape(store->buffer).elem, PTO_I8);
  return build_int(b, dtype_type(b->context, PTO_I64), scale.bits | is_signed << SIGNED_BYTES);
}

bool lower_store(Lowering *l, Op op) {
  Access store;
  tile_access(op, &store);
  Valid extent = accessed(l, &store);
  Value source = (is_run(l, &store) ? held_with : upright)(l, store.tile, extent);
  Attr atomic = is_tile_atomic_add(op) ? enum_get(l->b->context, ENUM_ATOMIC, 1) : (Attr){0};
  Attr relu = op_has_attr(op, "relu") ? enum_get(l->b->context, ENUM_RELU, 1) : (Attr){0};
  Value view = view_for(l, &store, extent), word = scale_word(l->b, &store);
  build_instr(l->b, "tstore", values_at((Value[]){source, word}, word.ptr ? 2 : 1), VALUES(view),
              ATTRS({"atomicType", atomic}, {"reluPreMode", relu}));
  return true;
}

// The part reaches as far down as it may, but has only the window's extents.
bool lower_load_into(Lowering *l, Op op) {
  Value tile = op_result(op, 0), row = tile_load_into_row(op);
  if (!value_is(tile_load_into_col(op), 0) || is_held_as_row(l, tile))
    return loc_error(op_loc(op), "gathering rows anywhere but at column 0 is not supported");
  if (!place_update(l, op)) return false;
  Op window = value_def(tile_load_into_window(op));
  TileBuf storage = storage_of(lowered(l, tile));
  int64_t first = 0;
  value_constant(row, &first);
  check_corner(l, tile, row, tile_load_into_col(op));
  if (first < 0 || first >= storage.rows) return true;
  Value part = part_of(l->b, lowered(l, tile), lowered(l, row), storage.rows - first, storage.cols,
                       extent_of(l, window));
  load_within_limits(l, window_view(l, window), part);
  return true;
}

static Value whole_view(Lowering *l, Value buffer) {
  Builder *b = l->b;
  const Global *global = global_of(l, buffer);
  int rank = value_shape(buffer).rank;
  Value zeros[PTO_MAX_RANK];
  for (int d = 0; d < rank; d++) zeros[d] = index_const(b, 0);
  Values sizes = values_at(global->sizes, rank);
  Value view =
      build_make_tensor_view(b, global->pointer, sizes, values_at(global->strides, rank), VIEW_ND);
  return build_partition_view(b, view, values_at(zeros, rank), sizes);
}

bool lower_routine(Lowering *l, Op op) {
  ValueVec ins = {0};
  for (int i = TILE_ROUTINE_SOURCES; i < op_operand_count(op); i++) {
    Value given = op_operand(op, i);
    VEC_PUSH(l->b->arena, &ins, global_of(l, given) ? whole_view(l, given) : lowered(l, given));
  }
  build_instr(l->b, "troutine", VALUES_OF(ins), VALUES(whole_view(l, tile_routine_buffer(op))),
              ATTRS({"routine", op_attr(op, "routine")}));
  return true;
}

bool lower_element(Lowering *l, Op op) {
  Op window = value_def(tile_read_window(op));
  Value pointer = start_of(l, window), offset = lowered(l, tile_window_offset(window));
  Type elem;
  ptr_read(value_type(pointer), &elem);
  if (is_tile_write(op)) {
    Value element = element_of_scalar(l->b, lowered(l, tile_write_value(op)), elem);
    BUILD(l->b, "pto.store_scalar", .operands = VALUES(pointer, offset, element));
    return true;
  }
  Value element = BUILD_VALUE(l->b, "pto.load_scalar", elem, .operands = VALUES(pointer, offset));
  set_lowered(l, op_result(op, 0), scalar_of_element(l->b, element, value_type(op_result(op, 0))));
  return true;
}

bool lower_scalar_load(Lowering *l, Op op) {
  const Global *global = global_of(l, memref_load_memref(op));
  Values indices = lowered_group(l, memref_load_indices(op));
  Value offset = index_const(l->b, 0), scalar = op_result(op, 0);
  for (size_t d = 0; d < indices.len; d++)
    offset = index_add(l->b, offset, index_mul(l->b, indices.at[d], global->strides[d]));
  set_lowered(l, scalar,
              BUILD_VALUE(l->b, "pto.load_scalar", value_type(scalar),
                          .operands = VALUES(global->pointer, offset)));
  return true;
}
