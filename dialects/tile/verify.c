// The verifiers of pto_tile's tile ops. Which spaces an instruction takes is the ISA's to check.
#include "common/checks.h"
#include "common/rows.h"
#include "tile/tile.h"
#include <inttypes.h>

static TileType source_of(Op op) { return tile_of(op_operand(op, 0)); }
static TileType result_of(Op op) { return tile_of(op_result(op, 0)); }

// Tiles live in a grid, and pass only through the loops in it, so tile_valid finds their extents.
static bool check_place(Op op) {
  if (!op_enclosing(op, "pto_tile.grid").ptr) return op_error(op, "must be in a grid");
  for (int i = 0; i < op_operand_count(op); i++) {
    Op owner = value_owner(op_operand(op, i));
    if (type_is_tile(value_type(op_operand(op, i))) && !op_in_dialect(owner, "pto_tile") &&
        !op_is(owner, "scf.for"))
      return op_error(op, "takes a tile from %s, which is not supported", op_name(owner));
  }
  return true;
}

static bool check_result(Op op, TileType wanted) {
  wanted.space = result_of(op).space;
  Type actual = value_type(op_result(op, 0));
  return check_place(op) &&
         (SAME(actual, tile_type(wanted)) ||
          op_error(op, "gives %s, not %s", type_text(tile_type(wanted)).s, type_text(actual).s));
}

static bool check_valid(Op op, int first) {
  for (int d = 0; d < 2; d++) {
    int64_t extent, size = result_of(op).dims[d];
    if (value_constant(op_operand(op, first + d), &extent) && (extent < 0 || extent > size))
      return op_error(op, "has a valid extent of %" PRId64 " on an axis of size %" PRId64, extent,
                      size);
  }
  return check_place(op);
}

static bool check_access(Op op) {
  Access access;
  tile_access(op, &access);
  Shape buffer = value_shape(access.buffer);
  TileType tile = tile_of(access.tile);
  if (!check_shaped(op, value_type(access.buffer)) ||
      !check_count(op, "offsets", buffer.rank, access.offsets.count) ||
      !check_count(op, "axes", 2, op_ints_attr(op, "axes", NULL, 0)))
    return false;
  int64_t row = access.axes[ROWS], col = access.axes[COLS], last = buffer.rank - 1;
  bool by_rows = col == last && row < last && row >= (tile.dims[ROWS] == 1 ? NO_AXIS : 0);
  bool by_cols = row == last && col < last && col >= 0 && !access.writes;
  if (!by_rows && !by_cols)
    return op_error(op, "cannot lay its tile along axes %" PRId64 " and %" PRId64 " of %s", row,
                    col, shape_text(buffer).s);
  bool converts = type_is(tile.elem, PTO_F32) && type_is_float(buffer.elem);
  return converts || check_same_element(op, tile.elem, buffer.elem);
}

bool tile_load_verify(Op op) { return check_access(op) && check_valid(op, VALID_ROWS); }
bool tile_store_verify(Op op) { return check_access(op) && check_place(op); }

bool tile_unary_verify(Op op) {
  return check_place(op) && check_elements(op, source_of(op).elem, math_row(op)->elements);
}

// `part` is `whole`, or one row or one column of it.
static bool check_repeats(Op op, Value part, Value whole) {
  TileType a = tile_of(part), b = tile_of(whole);
  bool rows = a.dims[ROWS] == b.dims[ROWS], cols = a.dims[COLS] == b.dims[COLS];
  if ((rows && (cols || a.dims[COLS] == 1)) || (cols && a.dims[ROWS] == 1))
    return check_same_element(op, b.elem, a.elem);
  return op_error(op, "cannot repeat %s over %s", type_text(value_type(part)).s,
                  type_text(value_type(whole)).s);
}

bool tile_binary_verify(Op op) {
  Value rhs = op_operand(op, 1);
  if (!(math_row(op)->traits & REPEATS) && !SAME(value_type(rhs), value_type(op_operand(op, 0))))
    return op_error(op, "wants two tiles of one type");
  return tile_unary_verify(op) &&
         (type_is_tile(value_type(rhs)) ? check_repeats(op, rhs, op_operand(op, 0))
                                        : check_scalar(op, rhs, source_of(op).elem));
}

bool tile_reduce_verify(Op op) {
  TileType tile = source_of(op);
  int64_t axis = op_int_attr(op, "axis", 0);
  if (axis != ROWS && axis != COLS) return op_error(op, "wants axis 0 or 1, not %" PRId64, axis);
  tile.dims[axis] = 1;
  return check_result(op, tile);
}

bool tile_cast_verify(Op op) {
  TileType tile = source_of(op);
  tile.elem = result_of(op).elem;
  return check_result(op, tile);
}

bool tile_bitcast_verify(Op op) {
  TileType from = source_of(op), to = from;
  to.elem = result_of(op).elem;
  to.dims[COLS] = from.dims[COLS] * element_bytes(from.elem) / element_bytes(to.elem);
  if (to.dims[COLS] != from.dims[COLS] && (to.dims[COLS] % 32 || from.dims[COLS] % 32))
    return op_error(op, "wants multiples of 32 columns, not %" PRId64 " and %" PRId64,
                    from.dims[COLS], to.dims[COLS]);
  return check_result(op, to) && check_valid(op, VALID_ROWS);
}

// The operand after `first` is a tile like it, or a scalar.
static bool check_partner(Op op, int first) {
  Value tile = op_operand(op, first), other = op_operand(op, first + 1);
  if (!type_is_tile(value_type(other))) return check_scalar(op, other, tile_of(tile).elem);
  return SAME(value_type(tile), value_type(other)) ||
         op_error(op, "wants one type, not %s and %s", type_text(value_type(tile)).s,
                  type_text(value_type(other)).s);
}

static bool check_like_source(Op op, Type elem) {
  TileType tile = source_of(op);
  tile.elem = elem;
  return check_result(op, tile);
}

bool tile_choose_verify(Op op) {
  return check_partner(op, 0) && check_partner(op, 2) &&
         check_like_source(op, tile_of(op_operand(op, 2)).elem) &&
         check_result(op, tile_of(op_operand(op, 2)));
}

bool tile_iota_verify(Op op) {
  TileType row = {{1, result_of(op).dims[COLS]}, dtype_type(op_context(op), PTO_I32), NO_SPACE};
  return check_result(op, row) && check_valid(op, VALID_ROWS);
}

bool tile_lookup_verify(Op op) {
  TileType positions = source_of(op), table = tile_of(op_operand(op, 1));
  if (positions.dims[ROWS] != 1 || table.dims[ROWS] != 1)
    return op_error(op, "wants two single rows");
  return check_elements(op, positions.elem, 1 << PTO_I32) &&
         check_elements(op, table.elem, ELEMENTS_LOOKED_UP) && check_like_source(op, table.elem);
}

bool tile_sort_verify(Op op) {
  TileType keys = source_of(op), positions = tile_of(op_operand(op, 1));
  int64_t width = SORT_NARROWEST;
  while (width < SORT_WIDEST && width < keys.dims[COLS]) width *= 4;
  if (keys.dims[ROWS] != 1 || positions.dims[ROWS] != 1 || keys.dims[COLS] != width ||
      positions.dims[COLS] != width)
    return op_error(op, "wants two rows of one width: 32, 128, 512 or 2048");
  return check_elements(op, keys.elem, 1 << PTO_F32) &&
         check_elements(op, positions.elem, 1 << PTO_I32) && check_place(op);
}

bool tile_transpose_verify(Op op) {
  TileType tile = source_of(op);
  SWAP(tile.dims[ROWS], tile.dims[COLS]);
  return check_result(op, tile);
}

bool tile_full_verify(Op op) {
  return check_scalar(op, op_operand(op, 0), result_of(op).elem) && check_valid(op, VALID_ROWS);
}

bool tile_broadcast_verify(Op op) {
  return check_repeats(op, op_operand(op, 0), op_result(op, 0)) && check_valid(op, VALID_ROWS);
}

bool tile_move_verify(Op op) {
  return check_result(op, source_of(op)) && check_valid(op, VALID_ROWS);
}

bool tile_extract_verify(Op op) {
  TileType tile = source_of(op);
  for (int d = 0; d < 2; d++) tile.dims[d] = MIN(tile.dims[d], result_of(op).dims[d]);
  return check_result(op, tile) && check_valid(op, VALID_ROWS);
}

bool tile_accumulator_verify(Op op) {
  TileType tile = result_of(op);
  tile.elem = scalar_type_for(tile.elem);
  return check_result(op, tile) && check_valid(op, 0);
}

bool tile_matmul_verify(Op op) {
  TileType lhs = tile_of(op_operand(op, MATMUL_LHS)), rhs = tile_of(op_operand(op, MATMUL_RHS));
  if (lhs.dims[COLS] != rhs.dims[ROWS])
    return op_error(op, "has k = %" PRId64 " on the left, but k = %" PRId64 " on the right",
                    lhs.dims[COLS], rhs.dims[ROWS]);
  if (!value_only_user(op_operand(op, MATMUL_SUM)).ptr)
    return op_error(op, "updates its accumulator in place, so nothing else may use it");
  Type sum = scalar_type_for(lhs.elem);
  return check_factors(op, lhs.elem, rhs.elem, true) &&
         check_elements(op, lhs.elem, ELEMENTS_FACTORS) &&
         check_result(op, (TileType){{lhs.dims[ROWS], rhs.dims[COLS]}, sum, NO_SPACE});
}
