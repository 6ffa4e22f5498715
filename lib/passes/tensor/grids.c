// What every op's grid is made of.
#include "passes/tensor/grids.h"
#include "ir/names.h"

Point open_grid(Builder *b, const Region *region, const int64_t *steps, unsigned tile_axes,
                Op *grid) {
  Point point;
  Value extents[PTO_MAX_RANK];
  int64_t grid_steps[PTO_MAX_RANK];
  int axes[PTO_MAX_RANK], count = 0;
  for (int d = 0; d < region->shape.rank; d++) {
    int64_t bound = region->shape.dims[d];
    point.offsets[d] = index_const(b, 0);
    point.sizes[d] = region->extents[d];
    if (bound > 0 && bound <= steps[d] &&
        (tile_axes >> d & 1 || proven_at_least(region->extents[d], 1)))
      continue;
    extents[count] = region->extents[d];
    grid_steps[count] = steps[d];
    axes[count++] = d;
  }
  *grid = build_grid(b, values_at(extents, count), grid_steps);
  for (int i = 0; i < count; i++) {
    int back = region->shape.rank - 1 - axes[i];
    point.offsets[axes[i]] = grid_offset(*grid, i);
    point.sizes[axes[i]] = grid_size(*grid, i);
    value_set_name(grid_offset(*grid, i), back == 0 ? "col" : back == 1 ? "row" : "batch");
    value_set_name(grid_size(*grid, i), back == 0 ? "cols" : back == 1 ? "rows" : "batches");
  }
  return point;
}

Point open_across(Builder *b, Region region, const int64_t *steps, int axis, Op *grid) {
  Value extent = region.extents[axis];
  region.shape.dims[axis] = 1, region.extents[axis] = index_const(b, 1);
  Point point = open_grid(b, &region, steps, 0, grid);
  point.sizes[axis] = extent;
  return point;
}

Steps open_steps(Builder *b, Value extent, int64_t bound, int64_t step, Value carried) {
  Value zero = index_const(b, 0), stride = index_const(b, step);
  if (bound != DYNAMIC && bound <= step) return (Steps){{0}, zero, extent, carried};
  Op loop = build_for(b, zero, extent, stride, values_at(&carried, carried.ptr != NULL));
  value_set_name(for_index(loop), "k");
  Value size = index_min(b, index_sub(b, extent, for_index(loop)), stride);
  return (Steps){loop, for_index(loop), size, carried.ptr ? for_carried(loop, 0) : carried};
}

Value close_steps(Builder *b, Steps steps, Value carried) {
  if (!steps.loop.ptr) return carried;
  build_yield(b, values_at(&carried, carried.ptr != NULL));
  return carried.ptr ? op_result(steps.loop, 0) : carried;
}

Value load_tile(Builder *b, Value window, const Point *point, int row, int col, TileType type) {
  Value rows = row == NO_AXIS ? index_const(b, 1) : point->sizes[row];
  Value tile =
      build_tile_load(b, tile_type(type), window, rows, point->sizes[col],
                      values_at(point->offsets, value_shape(window).rank), attr_axes(b, row, col));
  const char *name = value_name(window);
  value_set_name(tile, name ? arena_printf(b->arena, "%s_tile", name) : NULL);
  return tile;
}

Op store_tile(Builder *b, Value tile, Value window, const Point *point, int row, int col) {
  return build_tile_store(b, tile, window, values_at(point->offsets, value_shape(window).rank),
                          .axes = attr_axes(b, row, col));
}

Value load_scalar(Builder *b, Value buffer, const Value *offsets) {
  Shape shape = value_shape(buffer);
  Values operands = values_join(b->arena, VALUES(buffer), values_at(offsets, shape.rank));
  Value scalar = BUILD_VALUE(b, MEMREF_LOAD, shape.elem, .operands = operands);
  if (type_is_float(shape.elem)) return scalar;
  const char *cast = type_is(shape.elem, PTO_BOOL) ? ARITH_INDEX_CASTUI : ARITH_INDEX_CAST;
  return BUILD_VALUE(b, cast, index_type(b), .operands = VALUES(scalar));
}

Value tile_op(Builder *b, const char *mnemonic, TileType type, Values operands, Attrs attrs) {
  return BUILD_VALUE(b, arena_printf(b->arena, "pto_tile.%s", mnemonic), tile_type(type),
                     .operands = operands, .attrs = attrs);
}

Value tile_iota(Builder *b, int64_t width, Value start, Value count) {
  TileType type = {{1, width}, dtype_type(b->context, PTO_I32), NO_SPACE};
  return tile_op(b, "iota", type, VALUES(start, index_const(b, 1), count), (Attrs){0});
}
