// The instructions that each op of pto_tile becomes. Every tile gets a buffer of its own; the
// planner decides which of them share memory.
#include "common/checks.h"
#include "common/rows.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/block/fitting.h"
#include "passes/launch/buffers.h"
#include "pto/attrs.h"
#include <string.h>

static void instruct(Lowering *l, const char *mnemonic, Values ins, Value out) {
  fit_instruction(l, build_instr(l->b, mnemonic, ins, VALUES(out), NO_ATTRS));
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

static Value allocate_whole(Lowering *l, TileBuf storage, const char *name) {
  Valid all = {{index_const(l->b, storage.rows), index_const(l->b, storage.cols)}};
  return allocate(l, storage, all, name);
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
  if (SAME(value_type(scalar), elem) || !type_is_float(elem)) return scalar;
  if (op_is(value_def(scalar), "arith.constant"))
    return build_float(l->b, elem,
                       mlirFloatAttrGetValueDouble(op_attr(value_def(scalar), "value")));
  return BUILD_VALUE(l->b, "arith.truncf", elem, .operands = VALUES(scalar));
}

// The tile's place, in a two-dimensional view of the buffer's axes that it lies along.
Value window_of(Lowering *l, const Access *access) {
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
      build_make_tensor_view(b, start, VALUES(rows, global->sizes[col]),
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
  else load_within_limits(l, window, result(l, op));
}

// `form` has a star where the row's stem goes.
static const char *mnemonic(Lowering *l, const char *form, Op op) {
  const char *star = strchr(form, '*');
  return arena_printf(l->b->arena, "%.*s%s%s", (int)(star - form), form, math_row(op)->isa,
                      star + 1);
}

static void lower_unary(Lowering *l, Op op) {
  static const char *const roundings[] = {[ROUND_RINT] = "round",
                                          [ROUND_FLOOR] = "floor",
                                          [ROUND_CEIL] = "ceil",
                                          [ROUND_TRUNC] = "trunc"};
  for (size_t mode = 0; mode < COUNT(roundings); mode++)
    if (roundings[mode] && strcmp(roundings[mode], op_mnemonic(op)) == 0)
      return (void)build_tcvt(l->b, source(l, op), result(l, op), (RoundMode)mode);
  instruct(l, mnemonic(l, "t*", op), VALUES(source(l, op)), result(l, op));
}

// The bytes of a tile_buf as other elements, of which so many are valid.
static Value reinterpret(Lowering *l, Value buffer, Type elem, Valid valid) {
  TileBuf storage;
  tile_buf_read(value_type(buffer), &storage);
  if (SAME(storage.elem, elem)) return buffer;
  int from = element_bytes(storage.elem), to = element_bytes(elem);
  storage.elem = elem;
  if (from == to)
    return BUILD_VALUE(l->b, "pto.bitcast", tile_buf_get(storage), .operands = VALUES(buffer));
  storage.cols = storage.cols * from / to;
  storage.valid_rows = static_extent(valid.at[ROWS]);
  storage.valid_cols = static_extent(valid.at[COLS]);
  bool known = storage.valid_rows != DYNAMIC && storage.valid_cols != DYNAMIC;
  if (!known) storage.valid_rows = storage.valid_cols = DYNAMIC;
  Value view = BUILD_VALUE(l->b, "pto.treshape", tile_buf_get(storage), .operands = VALUES(buffer));
  if (!known)
    BUILD(l->b, "pto.set_validshape", .operands = VALUES(view, valid.at[ROWS], valid.at[COLS]));
  return view;
}

static void lower_bitcast(Lowering *l, Op op) {
  Value tile = op_result(op, 0);
  Type elem = stored_element(tile_of(tile).elem);
  copy_tile(l, reinterpret(l, source(l, op), elem, lowered_valid(l, tile)), result(l, op));
}

// Words may have to go as pairs of halves.
static void lower_bitwise(Lowering *l, Op op) {
  Value tile = op_result(op, 0);
  Value tiles[] = {result(l, op), source(l, op), lowered(l, op_operand(op, 1)), {0}};
  int count = 3;
  if (op_is(op, "pto_tile.bitwise_xor")) tiles[count++] = allocate_named(l, tile, "scratch");
  if (element_bytes(tile_of(tile).elem) > l->target->bitwise_bytes) {
    Valid halves = lowered_valid(l, tile);
    halves.at[COLS] = index_mul(l->b, halves.at[COLS], index_const(l->b, 2));
    for (int i = 0; i < count; i++)
      tiles[i] = reinterpret(l, tiles[i], dtype_type(l->b->context, PTO_I16), halves);
  }
  instruct(l, mnemonic(l, "t*", op), values_at(tiles + 1, count - 1), tiles[0]);
}

// For instructions that only move elements, but take neither bf16 nor unsigned ones.
static Type plain_element(Type elem) {
  if (type_is(elem, PTO_F32) || type_is(elem, PTO_F16)) return elem;
  return mlirIntegerTypeGet(mlirTypeGetContext(elem), 8 * (unsigned)element_bytes(elem));
}

// The chips fill bytes only in pairs, which their padding leaves room for.
static void clear(Lowering *l, Value buffer) {
  Builder *b = l->b;
  TileBuf storage;
  tile_buf_read(value_type(buffer), &storage);
  Type elem = plain_element(storage.elem);
  if (element_bytes(elem) == 1 && l->target->row_bytes > 1) elem = dtype_type(b->context, PTO_I16);
  Valid pairs = {{index_const(b, storage.rows), index_const(b, storage.cols / 2)}};
  Value zero = type_is_float(elem) ? build_float(b, elem, 0) : build_int(b, elem, 0);
  instruct(l, "texpands", VALUES(zero), reinterpret(l, buffer, elem, pairs));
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
  clear(l, out);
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
  if (math_row(op)->traits & BITWISE) return lower_bitwise(l, op);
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

// The instruction wants tiles of one shape, so bytes may meet their f16 in a wider copy of it.
static void lower_cast(Lowering *l, Op op) {
  TileType from = tile_of(op_operand(op, 0)), to = tile_of(op_result(op, 0));
  Value in = source(l, op), out = result(l, op), wide = {0};
  if (SAME(from.elem, to.elem)) return copy_tile(l, in, out);
  bool real = type_is_float(to.elem), narrows = element_bytes(to.elem) < element_bytes(from.elem);
  RoundMode mode = (RoundMode)rounding_of(op);
  if (mode == ROUND_NONE) mode = real ? ROUND_RINT : ROUND_TRUNC;
  if (real == type_is_float(from.elem) ? !real || element_bytes(to.elem) > element_bytes(from.elem)
                                       : element_bytes(from.elem) == 1)
    mode = ROUND_NONE; // nothing is rounded

  TileBuf storage = cast_scratch(l->target, from, to);
  if (storage.cols) wide = allocate(l, storage, lowered_valid(l, op_operand(op, 0)), "wide");
  if (wide.ptr && narrows) instruct(l, "tmuls", VALUES(in, build_float(l->b, from.elem, 1)), wide);
  Op convert =
      build_tcvt(l->b, wide.ptr && narrows ? wide : in, wide.ptr && !narrows ? wide : out, mode);
  if (wide.ptr && !narrows) instruct(l, "tmuls", VALUES(wide, build_float(l->b, to.elem, 1)), out);
  if (op_has_attr(op, "saturate") && narrows && (!real || element_bytes(to.elem) == 1))
    op_set_attr(convert, "sat_mode", enum_get(l->b->context, ENUM_SATURATION, 0));
}

// Integers may be compared only for equality: x <= y when x is their minimum.
static void lower_choose(Lowering *l, Op op) {
  Builder *b = l->b;
  Value compared = op_operand(op, 0), out = result(l, op), v[4];
  TileType type = tile_of(compared);
  Type elem = tile_of(op_result(op, 0)).elem;
  bool scalar[4];
  for (int i = 0; i < 4; i++) {
    scalar[i] = !type_is_tile(value_type(op_operand(op, i)));
    v[i] = lowered(l, op_operand(op, i));
    if (scalar[i]) v[i] = scalar_as(l, v[i], i < 2 ? type.elem : elem);
  }
  Predicate predicate = (Predicate)predicate_of(op);
  if (!can_compare(l->target, type.elem, (int)predicate)) {
    Value extreme = allocate_named(l, compared, "extreme");
    if (scalar[1]) instruct(l, "texpands", VALUES(v[1]), extreme);
    instruct(l, predicate == IS_LE || predicate == IS_GT ? "tmin" : "tmax",
             VALUES(v[0], scalar[1] ? extreme : v[1]), extreme);
    v[1] = extreme, scalar[1] = false;
    predicate = predicate == IS_LE || predicate == IS_GE ? IS_EQ : IS_NE;
  }
  Valid bytes = lowered_valid(l, compared);
  bytes.at[COLS] = index_ceil_div(b, bytes.at[COLS], index_const(b, 8));
  Value mask = allocate(l, mask_for(l->target, type), bytes, "mask");
  build_instr(b, scalar[1] ? "tcmps" : "tcmp", values_at(v, 2), VALUES(mask),
              ATTRS({"cmpMode", enum_get(b->context, ENUM_CMP, (int)predicate)}));
  Value scratch = allocate_whole(l, select_scratch(l->target, elem), "scratch");
  if (scalar[3] && pto_traits(PTO_OP_TSELS, l->target->chip) & PTO_SCALAR_FIRST) {
    instruct(l, "texpands", VALUES(v[3]), out); // tsels would hold up the scalar unit
    v[3] = out, scalar[3] = false;
  }
  if (scalar[3]) instruct(l, "tsels", VALUES(mask, v[2], scratch, v[3]), out);
  else instruct(l, "tsel", VALUES(mask, v[2], v[3], scratch), out);
}

static void lower_iota(Lowering *l, Op op) {
  Type elem = tile_of(op_result(op, 0)).elem;
  Value start = BUILD_VALUE(l->b, "arith.index_cast", elem, .operands = VALUES(source(l, op)));
  instruct(l, "tci", VALUES(start), result(l, op));
}

// PTOAS refuses to gather into a tile that its type says is only partly valid.
static Value gathered(Lowering *l, Value tile) {
  Valid valid = lowered_valid(l, tile);
  Value buffer = build_alloc_tile(l->b, padded_tile(l->target, tile_of(tile)), (Value){0},
                                  valid.at[ROWS], valid.at[COLS]);
  value_set_name(buffer, value_name(tile) ? value_name(tile) : "gathered");
  set_lowered(l, tile, buffer);
  return buffer;
}

static void lower_lookup(Lowering *l, Op op) {
  Value positions = op_operand(op, 0), table = op_operand(op, 1);
  Type elem = plain_element(tile_of(table).elem);
  Value from = reinterpret(l, lowered(l, table), elem, (Valid){0});
  Value scratch = allocate_named(l, positions, "scratch");
  instruct(l, "tgather", VALUES(from, lowered(l, positions), scratch),
           reinterpret(l, gathered(l, op_result(op, 0)), elem, (Valid){0}));
}

static Value filled_up(Lowering *l, Value tile, TilePad pad) {
  TileBuf storage = padded_tile(l->target, tile_of(tile));
  storage.pad = pad;
  Value whole = allocate_whole(l, storage, "padded");
  instruct(l, "tfillpad", VALUES(lowered(l, tile)), whole);
  return whole;
}

// The instructions work on (key, position) records: runs of 32, then merges of four runs.
static void lower_sort(Lowering *l, Op op) {
  Builder *b = l->b;
  Value keys = filled_up(l, op_operand(op, 0), PAD_MIN);
  Value positions = filled_up(l, op_operand(op, 1), PAD_MAX);
  TileBuf storage = padded_tile(l->target, tile_of(op_operand(op, 0)));
  storage.cols *= 2;
  Value records = allocate_whole(l, storage, "records");
  positions = reinterpret(l, positions, dtype_type(b->context, PTO_U32), (Valid){0});
  instruct(l, "tsort32", VALUES(keys, positions), records);
  for (int64_t run = INT64_C(2) * SORT_NARROWEST; run < storage.cols; run *= 4) {
    Value merged = allocate_whole(l, storage, "records");
    instruct(l, "tmrgsort", VALUES(records, build_int(b, dtype_type(b->context, PTO_I32), run)),
             merged);
    records = merged;
  }
  for (int i = 0; i < 2; i++) { // the first two patterns pick the even and the odd elements
    if (!value_is_used(op_result(op, i))) continue;
    Value picked = gathered(l, op_result(op, i));
    if (packs_gathered_rows(l->target)) picked = seen_as(b, picked, storage_of(picked));
    build_instr(b, "tgather", VALUES(records), VALUES(picked),
                ATTRS({"maskPattern", enum_get(b->context, ENUM_MASK, i)}));
  }
}

static void lower_transpose(Lowering *l, Op op) {
  Value scratch =
      allocate_whole(l, transpose_scratch(l->target, tile_of(op_operand(op, 0))), "scratch");
  instruct(l, "ttrans", VALUES(source(l, op), scratch), result(l, op));
}

// There are no unsigned scalars, so ui32 is filled as i32.
static void lower_full(Lowering *l, Op op) {
  Type elem = tile_of(op_result(op, 0)).elem;
  Value scalar = scalar_as(l, source(l, op), elem), out = result(l, op);
  if (type_is(elem, PTO_U32)) out = reinterpret(l, out, value_type(scalar), (Valid){0});
  instruct(l, "texpands", VALUES(scalar), out);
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
      {"load", lower_access},
      {"store", lower_access},
      {"cast", lower_cast},
      {"transpose", lower_transpose},
      {"full", lower_full},
      {"broadcast", lower_broadcast},
      {"extract", lower_extract},
      {"move", lower_move},
      {"accumulator", lower_accumulator},
      {"matmul", lower_matmul},
      {"bitcast", lower_bitcast},
      {"choose", lower_choose},
      {"iota", lower_iota},
      {"sort", lower_sort},
      {"lookup", lower_lookup},
  };
  for (size_t i = 0; i < COUNT(by_name); i++)
    if (strcmp(op_mnemonic(op), by_name[i].mnemonic) == 0) return by_name[i].lower;
  return math_row(op) ? by_kind[math_row(op)->kind] : NULL;
}

bool lower_tile_op(Lowering *l, Op op) {
  if (lower_in_product(l, op)) return true;
  Lower *lower = lowering_of(op);
  if (!lower) return op_error(op, "has no instruction");
  lower(l, op);
  return true;
}
