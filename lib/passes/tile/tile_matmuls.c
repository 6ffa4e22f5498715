// Tiles each matmul whose operands are in mat into those that left and right hold: along k, and
// along m and n too if the sum is too large for acc and is only stored.
#include "common/checks.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "passes/tile/storage.h"

typedef struct {
  Builder *b;
  const Target *target;
  Op op;
  Value lhs, rhs;
} Matmul;

static int64_t bytes_in(const Matmul *p, int space, Type elem, int64_t rows, int64_t cols) {
  if (space != PTO_ACC && element_bytes(elem) == 1) // room for `isa_spill`
    rows = round_up(rows, 32), cols = round_up(cols, 32);
  return tile_buf_bytes(packed_tile(p->target, (TileType){{rows, cols}, elem, space}));
}

static int64_t room(const Matmul *p, int space) { return space_usable(&p->target->spaces[space]); }
static bool is_in_mat(Value tile) { return tile_of(tile).space == PTO_MAT; }

// The next smaller piece that divides a size evenly, in whole units; 0 if there is none.
static int64_t smaller_piece(int64_t size, int64_t piece, int64_t unit) {
  for (piece = round_up(piece, unit) - unit; piece && round_up(size, unit) % piece;) piece -= unit;
  return piece;
}

static int64_t box_unit(const Matmul *p) {
  return scales_among(tile_matmul_extras(p->op)).count ? MX_DEPTH
         : element_bytes(tile_of(p->lhs).elem) == 1    ? 32
                                                       : 16;
}

// All of k if that fits; or else what leaves room to fetch the next piece meanwhile.
static int64_t choose_depth(const Matmul *p, int64_t m, int64_t n) {
  Type elem = tile_of(p->lhs).elem;
  int64_t whole = tile_of(p->lhs).dims[COLS], k = whole;
  if (!is_in_mat(p->lhs) || !is_in_mat(p->rhs)) return whole;
  if (tile_matmul_depth(p->op).ptr) return MIN(op_int_attr(p->op, "depth", 0), whole);
  for (int64_t copies = 1; bytes_in(p, PTO_LEFT, elem, m, k) * copies > room(p, PTO_LEFT) ||
                           bytes_in(p, PTO_RIGHT, elem, k, n) * copies > room(p, PTO_RIGHT);
       copies = 2) {
    int64_t next = smaller_piece(whole, k, box_unit(p));
    if (!next) break;
    k = next;
  }
  return k;
}

static Value piece_of(Builder *b, Value tile, TileType type, Value row, Value col, Valid valid) {
  if (!is_in_mat(tile)) return tile;
  TileType whole = tile_of(tile);
  type.elem = whole.elem;
  Value piece =
      type.dims[ROWS] == whole.dims[ROWS] && type.dims[COLS] == whole.dims[COLS]
          ? build_tile_move(b, tile_type(type), tile, valid.at[ROWS], valid.at[COLS])
          : build_tile_extract(b, tile_type(type), tile, valid.at[ROWS], valid.at[COLS], row, col);
  value_set_name(piece, space_name((PtoSpace)type.space));
  return piece;
}

static Value valid_depth(const Matmul *p) {
  return index_min(p->b, build_valid(p->b, p->lhs).at[COLS], build_valid(p->b, p->rhs).at[ROWS]);
}

// Adds to `sum` the part of the matmul that starts at `corner`, for `piece` of k from `at` on.
static Value multiply_piece(const Matmul *p, Value sum, Valid corner, Value first, Value at,
                            int64_t piece) {
  Builder *b = p->b;
  int64_t m = tile_of(sum).dims[ROWS], n = tile_of(sum).dims[COLS], k = tile_of(p->lhs).dims[COLS];
  Value depth = valid_depth(p), step = index_const(b, piece);
  if (piece < k)
    depth =
        value_is(depth, k) && k % piece == 0 ? step : index_min(b, index_sub(b, depth, at), step);
  Valid valid = build_valid(b, sum);
  Value lhs = piece_of(b, p->lhs, (TileType){{m, piece}, .space = PTO_LEFT}, corner.at[ROWS], at,
                       (Valid){{valid.at[ROWS], depth}});
  Value rhs = piece_of(b, p->rhs, (TileType){{piece, n}, .space = PTO_RIGHT}, at, corner.at[COLS],
                       (Valid){{depth, valid.at[COLS]}});
  Group given = scales_among(tile_matmul_extras(p->op));
  Value scales[2];
  for (int side = ROWS; side < given.count; side++) {
    TileType type = {{m, n}, .space = side ? PTO_RIGHT_SCALES : PTO_LEFT_SCALES};
    Valid from = corner, part = valid;
    Value each = index_const(b, MX_BLOCK);
    type.dims[!side] = piece / MX_BLOCK;
    from.at[!side] = index_div(b, at, each), part.at[!side] = index_div(b, depth, each);
    scales[side] = piece_of(b, group_at(given, side), type, from.at[ROWS], from.at[COLS], part);
  }
  Value bias = bias_among(tile_matmul_extras(p->op));
  return build_tile_matmul(b, value_type(sum), sum, lhs, rhs, first,
                           .extras =
                               bias.ptr ? values_at(&bias, 1) : values_at(scales, given.count));
}

// The same for all of k. A bias is not in acc to be carried, so its piece comes before the loop.
static Value multiply(const Matmul *p, Value sum, Valid corner) {
  Builder *b = p->b;
  int64_t piece = choose_depth(p, tile_of(sum).dims[ROWS], tile_of(sum).dims[COLS]);
  Value zero = index_const(b, 0), step = index_const(b, piece), first = tile_matmul_first(p->op);
  bool is_whole = piece >= tile_of(p->lhs).dims[COLS], biased = is_tile_broadcast(value_def(sum));
  if (is_whole || biased) sum = multiply_piece(p, sum, corner, first, zero, piece);
  if (is_whole) return sum;
  Op loop = build_for(b, biased ? step : zero, valid_depth(p), step, VALUES(sum));
  Value at = for_index(loop);
  value_set_name(at, "k");
  first = index_both(b, first, index_is_equal(b, at, zero));
  build_yield(b, VALUES(multiply_piece(p, for_carried(loop, 0), corner, first, at, piece)));
  return op_result(loop, 0);
}

static bool is_only_stored(Value tile) {
  Access store;
  FOR_USES(use, tile)
    if (!tile_access(use_owner(use), &store) || !store.window.ptr ||
        tile_window_sizes(store.window).count != 2)
      return false;
  return true;
}

static bool fits_acc(const Matmul *p, TileType type) {
  return bytes_in(p, PTO_ACC, type.elem, type.dims[ROWS], type.dims[COLS]) <= room(p, PTO_ACC);
}

static void store_in_parts(const Matmul *p, Op store) {
  Builder *b = p->b;
  TileType whole = tile_of(tile_store_source(store)), part = whole;
  while (!fits_acc(p, part)) {
    int axis = part.dims[COLS] >= part.dims[ROWS];
    int64_t smaller = smaller_piece(whole.dims[axis], part.dims[axis], box_unit(p));
    part.dims[axis] = smaller ? smaller : box_unit(p);
  }
  build_before(b, store);
  Op window = value_def(tile_store_buffer(store));
  Value offset = tile_window_offset(window);
  Valid corner, valid;
  for (int axis = ROWS; axis <= COLS; axis++) {
    Value extent = group_at(tile_window_sizes(window), axis),
          step = index_const(b, part.dims[axis]);
    Value at = for_index(build_for(b, index_const(b, 0), extent, step, NO_VALUES));
    corner.at[axis] = at;
    valid.at[axis] = index_min(b, index_sub(b, extent, at), step);
    offset = index_add(b, offset, index_mul(b, at, group_at(tile_window_strides(window), axis)));
  }
  Value sum =
      multiply(p, build_tile_empty(b, tile_type(part), valid.at[ROWS], valid.at[COLS]), corner);
  Op place = mlirRewriterBaseClone(b->rewriter, window);
  set_operand(b, place, TILE_WINDOW_OFFSET, offset);
  for (int axis = ROWS; axis <= COLS; axis++)
    set_operand(b, place, TILE_WINDOW_SIZES + axis, valid.at[axis]);
  Op own = mlirRewriterBaseClone(b->rewriter, store);
  set_operand(b, own, TILE_STORE_SOURCE, sum);
  set_operand(b, own, TILE_STORE_BUFFER, op_result(place, 0));
  for (int axis = ROWS; axis <= COLS; axis++) build_yield(b, NO_VALUES);
  erase_op(b, store);
}

static bool tile_matmul(Rewrite *r, Op op) {
  Builder *b = r->builder;
  Matmul p = {b, r->target, op, tile_matmul_lhs(op), tile_matmul_rhs(op)};
  Value result = op_result(op, 0), sum = tile_matmul_sum(op);
  if (!is_in_mat(p.lhs) && !is_in_mat(p.rhs)) return false;
  if (is_in_mat(p.lhs) && is_in_mat(p.rhs) && value_is(tile_matmul_first(op), true) &&
      !fits_acc(&p, tile_of(result)) && is_only_stored(result)) {
    while (value_is_used(result)) store_in_parts(&p, use_owner(mlirValueGetFirstUse(result)));
    erase_op(b, op);
    return true;
  }
  Value zero = index_const(b, 0);
  replace_op(b, op, VALUES(multiply(&p, sum, (Valid){{zero, zero}})));
  return true;
}

// Nothing copies within mat, so a part of a part there is taken from the whole.
static bool take_from_whole(Rewrite *r, Op op) {
  Builder *b = r->builder;
  Value result = op_result(op, 0);
  Op outer = value_def(op_operand(op, 0));
  while (is_tile_set_valid(outer)) outer = value_def(tile_set_valid_source(outer));
  if (!is_tile_extract(outer) || !is_in_mat(op_result(outer, 0))) return false;
  Value row = tile_extract_row(outer), col = tile_extract_col(outer);
  if (is_tile_extract(op))
    row = index_add(b, row, tile_extract_row(op)), col = index_add(b, col, tile_extract_col(op));
  Valid valid = tile_valid(result);
  replace_op(b, op,
             VALUES(build_tile_extract(b, value_type(result), tile_extract_source(outer),
                                       valid.at[ROWS], valid.at[COLS], row, col)));
  return true;
}

bool tile_matmuls(Pass *pass) {
  static const Pattern patterns[] = {
      {TILE_MATMUL, tile_matmul}, {TILE_EXTRACT, take_from_whole}, {TILE_MOVE, take_from_whole}};
  return !pass->target->staged || apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
