// The instructions that each op of pto_tile becomes. Every tile gets a buffer of its own; the
// planner decides which of them share memory.
#include "common/checks.h"
#include "common/rows.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/block/lowering.h"
#include <string.h>

static void instruct(Lowering *l, const char *mnemonic, Values ins, Value out) {
  build_instr(l->b, mnemonic, ins, VALUES(out), NO_ATTRS);
}

static Valid lowered_valid(Lowering *l, Value tile) {
  Valid valid = tile_valid(tile);
  for (int d = ROWS; d <= COLS; d++)
    valid.at[d] = valid.at[d].ptr ? lowered(l, valid.at[d]) : index_const(l->b, 1);
  return valid;
}

// The ISA's types cannot say that a tile is empty.
static int64_t static_extent(Value extent) {
  int64_t constant;
  return value_constant(extent, &constant) && constant > 0 ? constant : DYNAMIC;
}

static Value allocate(Lowering *l, TileBuf storage, Valid valid, const char *name) {
  storage.valid_rows = static_extent(valid.at[ROWS]);
  storage.valid_cols = static_extent(valid.at[COLS]);
  Value buffer = build_alloc_tile(l->b, storage, (Value){0}, valid.at[ROWS], valid.at[COLS]);
  value_set_name(buffer, name);
  return buffer;
}

static Value allocate_named(Lowering *l, Value tile, const char *name) {
  TileBuf storage = padded_tile(l->target, tile_of(tile));
  Access load;
  if (storage.space == PTO_MAT && tile_access(value_def(tile), &load) &&
      load.axes[ROWS] > load.axes[COLS]) // a load by columns fills the mirrored layout
    storage.col_major = false, storage.box = BOX_COL_MAJOR;
  return allocate(l, storage, lowered_valid(l, tile), name);
}

Value allocate_like(Lowering *l, Value tile) {
  const char *name = value_name(tile);
  return allocate_named(l, tile, name ? name : op_mnemonic(value_owner(tile)));
}

void copy_tile(Lowering *l, Value from, Value to) { instruct(l, "tmov", VALUES(from), to); }

static Value source(Lowering *l, Op op) { return lowered(l, op_operand(op, 0)); }

static Value result(Lowering *l, Op op) {
  Value tile = op_result(op, 0);
  if (!lowered(l, tile).ptr) set_lowered(l, tile, allocate_like(l, tile));
  return lowered(l, tile);
}

// Instructions take a scalar of their tile's element type.
static Value scalar_as(Lowering *l, Value scalar, Type elem) {
  if (SAME(value_type(scalar), elem)) return scalar;
  if (op_is(value_def(scalar), "arith.constant"))
    return build_float(l->b, elem,
                       mlirFloatAttrGetValueDouble(op_attr(value_def(scalar), "value")));
  return BUILD_VALUE(l->b, "arith.truncf", elem, .operands = VALUES(scalar));
}

// The tile's place, in a two-dimensional view of the buffer's axes that it lies along.
static Value window_of(Lowering *l, const Access *access) {
  Builder named = *l->b, *b = &named;
  const Global *global = map_get(&l->globals, access->buffer.ptr);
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
      build_tensor_view(b, start, VALUES(rows, global->sizes[col]),
                        VALUES(pitch, global->strides[col]), row > col ? VIEW_DN : VIEW_ND);
  Valid valid = lowered_valid(l, access->tile);
  b->loc = loc_named(b->loc, arena_printf(b->arena, "%s_part", name));
  return build_partition_view(b, view, values_at(offsets, 2), values_at(valid.at, 2));
}

static void lower_access(Lowering *l, Op op) {
  Access access;
  tile_access(op, &access);
  Value window = window_of(l, &access);
  if (access.writes) instruct(l, "tstore", VALUES(source(l, op)), window);
  else instruct(l, "tload", VALUES(window), result(l, op));
}

// `form` has a star where the row's stem goes.
static const char *mnemonic(Lowering *l, const char *form, Op op) {
  const char *star = strchr(form, '*');
  return arena_printf(l->b->arena, "%.*s%s%s", (int)(star - form), form, math_row(op)->isa,
                      star + 1);
}

static void lower_unary(Lowering *l, Op op) {
  instruct(l, mnemonic(l, "t*", op), VALUES(source(l, op)), result(l, op));
}

// A row or column that has no valid element to repeat gives zeros.
static void repeat(Lowering *l, const char *name, Value part, Value out) {
  Builder *b = l->b;
  Value least = {0};
  for (int axis = ROWS; axis <= COLS; axis++) {
    if (tile_of(part).dims[axis] != 1) continue;
    Value valid = lowered_valid(l, part).at[axis];
    if (value_is(valid, 1) || proven_at_least(tile_valid(part).at[axis], 1)) continue;
    least = least.ptr ? index_min(b, least, valid) : valid;
  }
  if (least.ptr) build_if(b, index_is_at_least(b, least, 1), (Types){0}, true);
  instruct(l, name, VALUES(lowered(l, part)), out);
  if (!least.ptr) return;
  build_yield(b, NO_VALUES);
  Type elem = tile_of(part).elem;
  instruct(l, "texpands",
           VALUES(type_is_float(elem) ? build_float(b, elem, 0) : build_int(b, elem, 0)), out);
  build_yield(b, NO_VALUES);
}

static Value widen_column(Lowering *l, Value column) {
  TileBuf storage = widened_column(l->target, tile_of(column));
  if (storage.cols == 1) return lowered(l, column);
  Valid valid = {{lowered_valid(l, column).at[ROWS], index_const(l->b, storage.cols)}};
  Value block = allocate(l, storage, valid, "widened");
  repeat(l, "trowexpand", column, block);
  return block;
}

static void lower_binary(Lowering *l, Op op) {
  Value rhs = op_operand(op, 1), operand = lowered(l, rhs);
  TileType whole = tile_of(op_operand(op, 0));
  const char *form = "t*";
  if (!type_is_tile(value_type(rhs))) form = "t*s", operand = scalar_as(l, operand, whole.elem);
  else if (tile_of(rhs).dims[ROWS] != whole.dims[ROWS]) form = "tcolexpand*";
  else if (tile_of(rhs).dims[COLS] != whole.dims[COLS])
    form = "trowexpand*", operand = widen_column(l, rhs);
  instruct(l, mnemonic(l, form, op), VALUES(source(l, op), operand), result(l, op));
}

// The instructions leave the result of an empty reduction undefined.
static void lower_reduction(Lowering *l, Op op) {
  Builder *b = l->b;
  Value tile = op_operand(op, 0), out = result(l, op);
  int64_t axis = op_int_attr(op, "axis", 0);
  Value any = index_is_at_least(b, lowered_valid(l, tile).at[axis], 1);
  bool guarded = !value_is(any, true) && !proven_at_least(tile_valid(tile).at[axis], 1);
  if (guarded) build_if(b, any, (Types){0}, true);
  if (axis == ROWS) {
    instruct(l, mnemonic(l, "tcol*", op), VALUES(source(l, op)), out);
  } else {
    Value scratch = allocate_named(l, tile, "scratch");
    instruct(l, mnemonic(l, "trow*", op), VALUES(source(l, op), scratch), out);
  }
  if (!guarded) return;
  build_yield(b, NO_VALUES);
  Type elem = tile_of(tile).elem;
  instruct(l, "texpands", VALUES(scalar_as(l, build_empty_result(b, math_row(op), elem), elem)),
           out);
  build_yield(b, NO_VALUES);
}

static void lower_cast(Lowering *l, Op op) {
  Type from = tile_of(op_operand(op, 0)).elem, to = tile_of(op_result(op, 0)).elem;
  if (SAME(from, to)) return copy_tile(l, source(l, op), result(l, op));
  RoundMode mode = (RoundMode)rounding_of(op);
  if (mode == ROUND_NONE) mode = type_is_float(to) ? ROUND_RINT : ROUND_TRUNC;
  bool exact = type_is(to, PTO_F32) && type_is_float(from);
  build_tcvt(l->b, source(l, op), result(l, op), exact ? ROUND_NONE : mode);
}

static void lower_transpose(Lowering *l, Op op) {
  Value scratch = allocate_named(l, op_operand(op, 0), "scratch");
  instruct(l, "ttrans", VALUES(source(l, op), scratch), result(l, op));
}

static void lower_full(Lowering *l, Op op) {
  Value scalar = scalar_as(l, source(l, op), tile_of(op_result(op, 0)).elem);
  instruct(l, "texpands", VALUES(scalar), result(l, op));
}

static void lower_broadcast(Lowering *l, Op op) {
  TileType part = tile_of(op_operand(op, 0)), whole = tile_of(op_result(op, 0));
  const char *name = part.dims[COLS] == whole.dims[COLS] ? "tcolexpand" : "trowexpand";
  if (SAME(value_type(op_operand(op, 0)), value_type(op_result(op, 0)))) name = "tmov";
  repeat(l, name, op_operand(op, 0), result(l, op));
}

static void lower_move(Lowering *l, Op op) { copy_tile(l, source(l, op), result(l, op)); }

static void lower_extract(Lowering *l, Op op) {
  Value row = lowered(l, op_operand(op, EXTRACT_ROW)),
        col = lowered(l, op_operand(op, EXTRACT_COL));
  instruct(l, "textract", VALUES(source(l, op), row, col), result(l, op));
}

static void lower_accumulator(Lowering *l, Op op) { result(l, op); }

static void lower_matmul(Lowering *l, Op op) {
  Value sum = source(l, op), first = lowered(l, op_operand(op, MATMUL_FIRST));
  Value lhs = lowered(l, op_operand(op, MATMUL_LHS)), rhs = lowered(l, op_operand(op, MATMUL_RHS));
  build_if(l->b, first, (Types){0}, true);
  instruct(l, "tmatmul", VALUES(lhs, rhs), sum);
  build_yield(l->b, NO_VALUES);
  instruct(l, "tmatmul.acc", VALUES(sum, lhs, rhs), sum);
  build_yield(l->b, NO_VALUES);
  set_lowered(l, op_result(op, 0), sum);
}

typedef void Lower(Lowering *l, Op op);

static Lower *lowering_of(Op op) {
  static Lower *const by_kind[] = {
      [MATH_UNARY] = lower_unary, [MATH_BINARY] = lower_binary, [MATH_REDUCE] = lower_reduction};
  static const struct {
    const char *mnemonic;
    Lower *lower;
  } by_name[] = {
      {"load", lower_access},         {"store", lower_access}, {"cast", lower_cast},
      {"transpose", lower_transpose}, {"full", lower_full},    {"broadcast", lower_broadcast},
      {"extract", lower_extract},     {"move", lower_move},    {"accumulator", lower_accumulator},
      {"matmul", lower_matmul},
  };
  for (size_t i = 0; i < COUNT(by_name); i++)
    if (strcmp(op_mnemonic(op), by_name[i].mnemonic) == 0) return by_name[i].lower;
  return math_row(op) ? by_kind[math_row(op)->kind] : NULL;
}

bool lower_tile_op(Lowering *l, Op op) {
  Lower *lower = lowering_of(op);
  if (!lower) return op_error(op, "has no instruction");
  lower(l, op);
  return true;
}
