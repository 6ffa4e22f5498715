// Cuts each product of tiles in mat into those that left and right hold: along k, and along m and n
// too if the sum is too large for acc and is only stored.
#include "common/checks.h"
#include "index/index.h"
#include "passes/launch/buffers.h"
#include "passes/passes.h"

typedef struct {
  Builder *b;
  const Target *target;
  Value lhs, rhs;
} Product;

static int64_t bytes_in(const Product *p, int space, Type elem, int64_t rows, int64_t cols) {
  if (space != PTO_ACC && element_bytes(elem) == 1) // room for `isa_spill`
    rows = round_up(rows, 32), cols = round_up(cols, 32);
  return tile_buf_bytes(launch_storage(p->target, (TileType){{rows, cols}, elem, space}));
}

static int64_t room(const Product *p, int space) { return space_usable(&p->target->spaces[space]); }

// The next smaller piece that divides a size evenly, in whole units; 0 if there is none.
static int64_t smaller_piece(int64_t size, int64_t piece, int64_t unit) {
  for (piece = round_up(piece, unit) - unit; piece && round_up(size, unit) % piece;) piece -= unit;
  return piece;
}

static int64_t box_unit(const Product *p) {
  return element_bytes(tile_of(p->lhs).elem) == 1 ? 32 : 16;
}

// All of k if that fits; or else what leaves room to fetch the next piece meanwhile.
static int64_t choose_depth(const Product *p, int64_t m, int64_t n) {
  Type elem = tile_of(p->lhs).elem;
  int64_t whole = tile_of(p->lhs).dims[COLS], k = whole;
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
  if (tile_of(tile).space != PTO_MAT) return tile;
  type.elem = tile_of(tile).elem;
  return build_apply(b, "extract", type, VALUES(tile, row, col), valid, (Attrs){0});
}

static Value extent_of(Builder *b, Value tile, int axis) {
  Value stated = stated_valid(tile).at[axis];
  return stated.ptr ? stated : index_const(b, tile_of(tile).dims[axis]);
}

// The part of the product that starts at `corner`, added to `sum` unless that is null or `first`.
static Value multiply(const Product *p, TileType type, Valid corner, Valid valid, Value sum,
                      Value first) {
  Builder *b = p->b;
  int64_t m = type.dims[ROWS], n = type.dims[COLS], k = tile_of(p->lhs).dims[COLS];
  bool staged = tile_of(p->lhs).space == PTO_MAT && tile_of(p->rhs).space == PTO_MAT;
  int64_t piece = staged ? choose_depth(p, m, n) : k;
  Value zero = index_const(b, 0), at = zero, step = index_const(b, piece);
  Value depth = index_min(b, extent_of(b, p->lhs, COLS), extent_of(b, p->rhs, ROWS));
  Op loop = {0};
  if (piece < k) {
    if (!sum.ptr) {
      sum = build_apply(b, "empty", type, NO_VALUES, valid, (Attrs){0});
      first = build_int(b, bool_type(b), 1);
    }
    loop = build_for(b, zero, depth, step, VALUES(sum));
    at = for_index(loop), sum = for_carried(loop, 0);
    first = BUILD_VALUE(b, "arith.andi", bool_type(b),
                        .operands = VALUES(first, index_is_equal(b, at, zero)));
    depth =
        value_is(depth, k) && k % piece == 0 ? step : index_min(b, index_sub(b, depth, at), step);
  }
  Value inputs[] = {piece_of(b, p->lhs, (TileType){{m, piece}, .space = PTO_LEFT}, corner.at[ROWS],
                             at, (Valid){{valid.at[ROWS], depth}}),
                    piece_of(b, p->rhs, (TileType){{piece, n}, .space = PTO_RIGHT}, at,
                             corner.at[COLS], (Valid){{depth, valid.at[COLS]}}),
                    sum, first};
  sum = build_apply(b, "matmul", type, values_at(inputs, sum.ptr ? 4 : 2), valid, (Attrs){0});
  if (!loop.ptr) return sum;
  build_yield(b, VALUES(sum));
  return build_apply(b, "valid", type, VALUES(op_result(loop, 0)), valid, (Attrs){0});
}

static bool is_only_stored(Value tile) {
  FOR_USES(use, tile)
    if (!applies(use_owner(use), "store") ||
        window_sizes(value_def(applied_input(use_owner(use), 1))).count != 2)
      return false;
  return true;
}

static bool fits_acc(const Product *p, TileType type) {
  return bytes_in(p, PTO_ACC, type.elem, type.dims[ROWS], type.dims[COLS]) <= room(p, PTO_ACC);
}

static void store_in_parts(const Product *p, Op store) {
  Builder *b = p->b;
  TileType whole = tile_of(applied_input(store, 0)), part = whole;
  while (!fits_acc(p, part)) {
    int axis = part.dims[COLS] >= part.dims[ROWS];
    part.dims[axis] = smaller_piece(whole.dims[axis], part.dims[axis], box_unit(p));
  }
  build_before(b, store);
  Op window = value_def(applied_input(store, 1));
  Value offset = op_operand(window, WINDOW_OFFSET);
  Valid corner, valid;
  for (int axis = ROWS; axis <= COLS; axis++) {
    Value extent = group_at(window_sizes(window), axis), step = index_const(b, part.dims[axis]);
    Value at = for_index(build_for(b, index_const(b, 0), extent, step, NO_VALUES));
    corner.at[axis] = at;
    valid.at[axis] = index_min(b, index_sub(b, extent, at), step);
    offset = index_add(b, offset, index_mul(b, at, group_at(window_strides(window), axis)));
  }
  Value sum = multiply(p, part, corner, valid, (Value){0}, (Value){0});
  Value place =
      build_window(b, op_operand(window, WINDOW_BUFFER), offset, op_operand(window, WINDOW_INSIDE),
                   values_at(valid.at, 2), group_values(b->arena, window_strides(window)));
  build_perform(b, "store", VALUES(sum, place), ATTRS({"atomic", op_attr(store, "atomic")}));
  for (int axis = ROWS; axis <= COLS; axis++) build_yield(b, NO_VALUES);
  erase_op(b, store);
}

static void cut(Builder *b, const Target *target, Op op) {
  Product p = {b, target, applied_input(op, PRODUCT_LHS), applied_input(op, PRODUCT_RHS)};
  Value result = op_result(op, 0), sum = updated_tile(op);
  bool lhs_staged = tile_of(p.lhs).space == PTO_MAT, rhs_staged = tile_of(p.rhs).space == PTO_MAT;
  if (!lhs_staged && !rhs_staged) return;
  if (lhs_staged && rhs_staged && !sum.ptr && !fits_acc(&p, tile_of(result)) &&
      is_only_stored(result)) {
    while (value_is_used(result)) store_in_parts(&p, use_owner(mlirValueGetFirstUse(result)));
    return erase_op(b, op);
  }
  build_before(b, op);
  Value zero = index_const(b, 0), first = sum.ptr ? applied_input(op, PRODUCT_FIRST) : sum;
  Value product =
      multiply(&p, tile_of(result), (Valid){{zero, zero}}, stated_valid(result), sum, first);
  replace_op(b, op, VALUES(product));
}

bool cut_products(Pass *pass) {
  OpVec ops = ops_named(pass->builder->arena, pass->module, "pto_tile.apply");
  FOR_EACH(op, ops)
    if (applies(*op, "matmul")) cut(pass->builder, pass->target, *op);
  return true;
}
