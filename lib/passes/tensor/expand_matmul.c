// The grid of a matrix product. A point is an L1 tile of the result, computed one L0 tile at a
// time; for each, operands are loaded an L1 step of k at a time, and multiplied an L0 step at a
// time.
#include "ir/names.h"
#include "passes/tensor/grids.h"

typedef struct {
  Region region;
  Value window;
  int row, col; // its axes that a tile's rows and columns run along
} Factor;

// One tile's span of m, k or n.
typedef struct {
  Value offset, size;
  int64_t bound;
} Span;

static Value load_factor(Builder *b, const Factor *factor, const Point *batch, Span rows,
                         Span cols) {
  Point point = *batch;
  for (int d = 0; d < factor->region.shape.rank; d++)
    if (factor->region.shape.dims[d] == 1) point.offsets[d] = index_const(b, 0);
  point.offsets[factor->row] = rows.offset, point.sizes[factor->row] = rows.size;
  point.offsets[factor->col] = cols.offset, point.sizes[factor->col] = cols.size;
  TileType type = {{rows.bound, cols.bound}, factor->region.shape.elem, NO_SPACE};
  return load_tile(b, factor->window, &point, factor->row, factor->col, type);
}

// The L0 part of an L1 tile that `k` selects along one axis.
static Value extract(Builder *b, Value tile, int along, Steps k, int64_t bound) {
  if (!k.loop.ptr) return tile;
  TileType type = tile_of(tile);
  Valid valid = tile_valid(tile);
  Value offsets[2] = {index_const(b, 0), index_const(b, 0)};
  type.dims[along] = bound;
  valid.at[along] = k.size;
  offsets[along] = k.offset;
  Value part = BUILD_VALUE(
      b, "pto_tile.extract", tile_type(type),
      .operands = VALUES(tile, valid.at[ROWS], valid.at[COLS], offsets[ROWS], offsets[COLS]));
  value_set_name(part, along == COLS ? "left" : "right");
  return part;
}

static Value multiply(Builder *b, const Factor factors[2], const Point *batch, Span m, Span n,
                      Value depth, const int64_t k_tile[2]) {
  Type type = tile_type((TileType){{m.bound, n.bound}, dtype_type(b->context, PTO_F32), NO_SPACE});
  Value sum = BUILD_VALUE(b, "pto_tile.accumulator", type, .operands = VALUES(m.size, n.size));
  Steps outer = open_steps(b, depth, factors[0].region.shape.dims[factors[0].col], k_tile[1], sum);
  Span k = {outer.offset, outer.size, k_tile[1]};
  Value lhs = load_factor(b, &factors[0], batch, m, k);
  Value rhs = load_factor(b, &factors[1], batch, k, n);

  Steps inner = open_steps(b, k.size, k_tile[1], k_tile[0], outer.carried);
  lhs = extract(b, lhs, COLS, inner, k_tile[0]);
  rhs = extract(b, rhs, ROWS, inner, k_tile[0]);
  Value first = index_is_equal(b, index_add(b, outer.offset, inner.offset), index_const(b, 0));
  sum = BUILD_VALUE(b, "pto_tile.matmul", type, .operands = VALUES(inner.carried, lhs, rhs, first));
  return close_steps(b, outer, close_steps(b, inner, sum));
}

static void build_product(Builder *b, Op op, CubeTile tile, Value depth, const Region *out) {
  MatmulAxes axes = matmul_axes(op);
  Factor factors[2] = {{.row = axes.lhs_m, .col = axes.lhs_k},
                       {.row = axes.rhs_k, .col = axes.rhs_n}};
  for (int i = 0; i < 2; i++) {
    factors[i].region = region_of(b, op_operand(op, i));
    factors[i].window = region_window(b, &factors[i].region);
  }
  Value window = region_window(b, out);
  int row = out->shape.rank - 2, col = row + 1;
  int64_t steps[PTO_MAX_RANK] = {1, 1};
  steps[row] = tile.m[1], steps[col] = tile.n[1];
  Op grid;
  Point point = open_grid(b, out, steps, 0, &grid);

  Steps rows = open_steps(b, point.sizes[row], tile.m[1], tile.m[0], (Value){0});
  Steps cols = open_steps(b, point.sizes[col], tile.n[1], tile.n[0], (Value){0});
  if (rows.loop.ptr) value_set_name(rows.offset, "m");
  if (cols.loop.ptr) value_set_name(cols.offset, "n");
  point.offsets[row] = index_add(b, point.offsets[row], rows.offset);
  point.offsets[col] = index_add(b, point.offsets[col], cols.offset);
  Value sum = multiply(b, factors, &point, (Span){point.offsets[row], rows.size, tile.m[0]},
                       (Span){point.offsets[col], cols.size, tile.n[0]}, depth, tile.k);
  store_tile(b, sum, window, &point, row, col);
  close_steps(b, cols, (Value){0});
  close_steps(b, rows, (Value){0});
  build_after(b, grid);
}

// A cube core cannot clear its accumulator, so a product over no elements is a vector core's fill.
void expand_matmul(Builder *b, const Target *target, Op op, const Region *out) {
  Value depth = matmul_depth(b, op), any = index_is_at_least(b, depth, 1);
  if (value_is(any, true)) return build_product(b, op, cube_tile_of(op, target), depth, out);
  build_if(b, any, (Types){0}, true);
  build_product(b, op, cube_tile_of(op, target), depth, out);
  build_yield(b, NO_VALUES);
  Tiling tiling = {{1, 1, 1, 1}, out->shape.rank - 2, out->shape.rank - 1};
  tiling.steps[tiling.row] = 32, tiling.steps[tiling.col] = 128;
  fill_region(b, out, tiling, build_float(b, dtype_type(b->context, PTO_F32), 0));
  build_yield(b, NO_VALUES);
}
