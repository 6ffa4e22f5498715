// The grids that step along an axis: gathers, scatters, scans and sorts.
#include "common/rows.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "passes/tensor/grids.h"

// Opens a grid over all of a region but one axis, which each point then has whole.
static Point open_across(Builder *b, Region region, const int64_t *steps, int axis, Op *grid) {
  Value extent = region.extents[axis];
  region.shape.dims[axis] = 1, region.extents[axis] = index_const(b, 1);
  Point point = open_grid(b, &region, steps, 0, grid);
  point.sizes[axis] = extent;
  return point;
}

// Narrows a point to each element in turn, along one axis.
static Steps open_elements(Builder *b, Point *point, int axis, int64_t bound, Value carried) {
  Steps steps = open_steps(b, point->sizes[axis], bound, 1, carried);
  point->offsets[axis] = index_add(b, point->offsets[axis], steps.offset);
  point->sizes[axis] = index_const(b, 1);
  return steps;
}

static Point repeated_in(Builder *b, const Region *region, Point point) {
  for (int d = 0; d < region->shape.rank; d++)
    if (region->shape.dims[d] == 1) point.offsets[d] = index_const(b, 0);
  return point;
}

// A gather or a scatter. Along an axis where the index is repeated, elements move together.
typedef struct {
  Region index;
  Value index_window;
  int axis;
  Value limit; // of an index
  Tiling tiling;
  TileType tile;
  Steps loops[PTO_MAX_RANK];
} Walk;

static Walk plan_walk(Builder *b, const Target *target, Op op, Value limit) {
  Walk w = {region_of(b, op_operand(op, op_operand_count(op) - 1)),
            .axis = (int)op_int_attr(op, "axis", 0),
            limit,
            tiling_of(op, target),
            {{1, 1}, value_shape(op_operand(op, 0)).elem, NO_SPACE}};
  w.index_window = region_window(b, &w.index);
  return w;
}

// Reads the index at a point. A kernel may serve several ops, so its message names the line itself.
static Value checked_position(Builder *b, const Walk *w, const Point *point) {
  Point place = repeated_in(b, &w->index, *point);
  Value position = load_scalar(b, w->index_window, place.offsets);
  Value inside = BUILD_VALUE(b, "arith.andi", bool_type(b),
                             .operands = VALUES(index_is_at_least(b, position, 0),
                                                build_compare(b, CMP_SLT, position, w->limit)));
  build_require(
      b, inside,
      arena_printf(b->arena, "the index {} is outside axis %d, which has {} elements", w->axis),
      VALUES(position, w->limit));
  return position;
}

// Narrows the point to what one index moves, and gives the point that the index names.
static Point open_walk(Builder *b, Walk *w, Point *point, bool whole_axis) {
  for (int d = 0; d <= w->tiling.col; d++) {
    bool together = d != w->axis && w->index.shape.dims[d] == 1;
    if (together && (d == w->tiling.row || d == w->tiling.col))
      w->tile.dims[d == w->tiling.col] = w->tiling.steps[d];
    else
      w->loops[d] = open_elements(
          b, point, d, d == w->axis && whole_axis ? DYNAMIC : w->tiling.steps[d], (Value){0});
  }
  Point named = *point;
  named.offsets[w->axis] = checked_position(b, w, point);
  return named;
}

static void close_walk(Builder *b, const Walk *w, Op grid) {
  for (int d = w->tiling.col; d >= 0; d--) close_steps(b, w->loops[d], (Value){0});
  build_after(b, grid);
}

enum { LONGEST_TABLE = 8192 }; // elements

static bool fits_lookup(const Walk *w, Shape source) {
  int col = w->tiling.col;
  return w->axis == col && source.dims[col] > 0 && source.dims[col] <= LONGEST_TABLE &&
         element_in(source.elem, ELEMENTS_LOOKED_UP) && type_is(w->index.shape.elem, PTO_I32);
}

// Along the last axis, a source's row is loaded whole, and its elements are picked on the chip.
static Value look_up(Builder *b, Walk *w, const Region *source, Value window, Point *point) {
  int col = w->tiling.col;
  for (int d = 0; d < col; d++)
    w->loops[d] = open_elements(b, point, d, w->tiling.steps[d], (Value){0});
  Point each = *point, row = repeated_in(b, source, *point);
  Steps checks = open_elements(b, &each, col, DYNAMIC, (Value){0});
  checked_position(b, w, &each);
  close_steps(b, checks, (Value){0});

  row.offsets[col] = index_const(b, 0), row.sizes[col] = w->limit;
  TileType type = {{1, source->shape.dims[col]}, source->shape.elem, NO_SPACE};
  Value table = load_tile(b, window, &row, NO_AXIS, col, type);
  type.dims[COLS] = w->tiling.steps[col], type.elem = w->index.shape.elem;
  Point place = repeated_in(b, &w->index, *point);
  Value positions = load_tile(b, w->index_window, &place, NO_AXIS, col, type);
  type.elem = source->shape.elem;
  return tile_op(b, "lookup", type, VALUES(positions, table), (Attrs){0});
}

void expand_gather(Builder *b, const Target *target, Op op, const Region *out) {
  Region source = region_of(b, op_operand(op, 0));
  Walk w = plan_walk(b, target, op, source.extents[op_int_attr(op, "axis", 0)]);
  Value from = region_window(b, &source), to = region_window(b, out);
  Op grid;
  Point point = open_grid(b, out, w.tiling.steps, 0, &grid);
  Value tile;
  if (fits_lookup(&w, source.shape)) {
    tile = look_up(b, &w, &source, from, &point);
  } else {
    Point named = repeated_in(b, &source, open_walk(b, &w, &point, false));
    tile = load_tile(b, from, &named, w.tiling.row, w.tiling.col, w.tile);
  }
  store_tile(b, tile, to, &point, w.tiling.row, w.tiling.col);
  close_walk(b, &w, grid);
}

static Value cast_tile(Builder *b, Value tile, Type elem) {
  TileType type = tile_of(tile);
  if (SAME(type.elem, elem)) return tile;
  type.elem = elem;
  return tile_op(b, "cast", type, VALUES(tile), (Attrs){0});
}

static Value join(Builder *b, const char *mnemonic, Value x, Value y) {
  Type elem = tile_of(x).elem, wide = elem;
  if (type_is(elem, PTO_BF16)) wide = dtype_type(b->context, PTO_F32);
  if (element_bytes(elem) == 1) wide = dtype_type(b->context, PTO_F16);
  x = cast_tile(b, x, wide), y = cast_tile(b, y, wide);
  return cast_tile(b, tile_op(b, mnemonic, tile_of(x), VALUES(x, y), (Attrs){0}), elem);
}

// One point takes all of the axis in order, so no two write the same element.
void expand_scatter(Builder *b, const Target *target, Op op, const Region *out) {
  Region source = region_of(b, op_operand(op, SCATTER_SOURCE));
  Value buffer = op_operand(op, SCATTER_BUFFER), from = region_window(b, &source);
  Walk w = plan_walk(b, target, op, buffer_dim(b, buffer, (int)op_int_attr(op, "axis", 0)));
  Op grid;
  Point point = open_across(b, *out, w.tiling.steps, w.axis, &grid);
  Point named = open_walk(b, &w, &point, true);
  Value tile = load_tile(b, from, &point, w.tiling.row, w.tiling.col, w.tile);
  const char *reduce = op_string_attr(op, "reduce");
  if (reduce)
    tile = join(b, reduce, load_tile(b, buffer, &named, w.tiling.row, w.tiling.col, w.tile), tile);
  store_tile(b, tile, buffer, &named, w.tiling.row, w.tiling.col);
  close_walk(b, &w, grid);
}

void expand_scan(Builder *b, const Target *target, Op op, const Region *out) {
  const MathRow *row = scan_row(op);
  Region source = region_of(b, op_operand(op, 0));
  Value from = region_window(b, &source), to = region_window(b, out), one = index_const(b, 1);
  int axis = (int)op_int_attr(op, "axis", 0), col = out->shape.rank - 1;
  int64_t steps[PTO_MAX_RANK] = {1, 1, 1, 1, 1};
  if (axis != col) steps[col] = tiling_of(op, target).steps[col];
  TileType type = {{1, steps[col]}, out->shape.elem, NO_SPACE};
  Op grid;
  Point point = open_across(b, *out, steps, axis, &grid);
  Values start =
      VALUES(build_empty_result(b, row, type.elem), one, axis == col ? one : point.sizes[col]);
  Steps loop = open_elements(b, &point, axis, DYNAMIC, tile_op(b, "full", type, start, (Attrs){0}));
  Value total = join(b, row->joiner, loop.carried, load_tile(b, from, &point, NO_AXIS, col, type));
  store_tile(b, total, to, &point, NO_AXIS, col);
  close_steps(b, loop, total);
  build_after(b, grid);
}

// A sort works on one row at a time, through a window of it.
typedef struct {
  Builder *b;
  Point point;
  int col;
  int64_t width;
} Row;

static void aim(Row *row, Value start, Value end) {
  Builder *b = row->b;
  row->point.offsets[row->col] = start;
  row->point.sizes[row->col] = index_min(b, index_sub(b, end, start), index_const(b, row->width));
}

static Value load_row(const Row *row, Value window) {
  TileType type = {{1, row->width}, value_shape(window).elem, NO_SPACE};
  return load_tile(row->b, window, &row->point, NO_AXIS, row->col, type);
}

static void store_row(const Row *row, Value tile, Value window) {
  store_tile(row->b, tile, window, &row->point, NO_AXIS, row->col);
}

static Value positions_of(const Row *row) {
  return tile_iota(row->b, row->width, row->point.offsets[row->col], row->point.sizes[row->col]);
}

static Op sort_tiles(Builder *b, Value keys, Value positions) {
  return BUILD(b, "pto_tile.sort", .operands = VALUES(keys, positions),
               .results = TYPES(value_type(keys), value_type(positions)));
}

// Sorts overlapping windows from the row's end to `start`, which carries the greatest half window
// of elements there, in order. Like a bubble sort's pass, it is stable.
static void sweep(Row *row, Value start, Value length, Value keys, Value positions) {
  Builder *b = row->b;
  Value half = index_const(b, row->width / 2), zero = index_const(b, 0), one = index_const(b, 1);
  Value halves = index_ceil_div(b, index_sub(b, length, start), half);
  Value last = index_mul(b, index_max(b, index_sub(b, halves, index_const(b, 2)), zero), half);
  Value back = for_index(build_for(b, zero, index_add(b, last, one), half, NO_VALUES));
  aim(row, index_add(b, start, index_sub(b, last, back)), length);
  Value unsorted = load_row(row, keys);
  Op sorted = sort_tiles(b, unsorted, load_row(row, positions));
  store_row(row, op_result(sorted, 0), keys);
  store_row(row, op_result(sorted, 1), positions);
  build_yield(b, NO_VALUES);
}

// Aims the row at each window in turn, up to `end`; build_yield closes the loop.
static Value open_windows(Row *row, Value end, int64_t step) {
  Builder *b = row->b;
  Value start = for_index(build_for(b, index_const(b, 0), end, index_const(b, step), NO_VALUES));
  aim(row, start, end);
  return start;
}

void expand_argsort(Builder *b, const Target *target, Op op, const Region *out) {
  (void)target;
  Region source = region_of(b, op_operand(op, 0));
  Row row = {b, .col = out->shape.rank - 1, .width = SORT_NARROWEST};
  int64_t bound = source.shape.dims[row.col];
  while (row.width < SORT_WIDEST && (bound == DYNAMIC || row.width < bound)) row.width *= 4;
  bool fits = bound != DYNAMIC && bound <= row.width;
  Value from = region_window(b, &source), to = region_window(b, out), keys = {0}, positions = {0};
  Value length = source.extents[row.col], count = out->extents[row.col];
  if (!fits) {
    keys = region_allocate(b, source.shape, source.extents).buffer;
    source.shape.elem = out->shape.elem;
    positions = region_allocate(b, source.shape, source.extents).buffer;
  }
  Op grid;
  row.point = open_across(b, *out, (int64_t[]){1, 1, 1, 1, 1}, row.col, &grid);
  if (fits) {
    row.point.sizes[row.col] = length;
    Value unsorted = load_row(&row, from);
    Value all = op_result(sort_tiles(b, unsorted, positions_of(&row)), 1);
    store_row(&row,
              tile_op(b, "move", tile_of(all), VALUES(all, index_const(b, 1), count), (Attrs){0}),
              to);
    return build_after(b, grid);
  }
  open_windows(&row, length, row.width);
  store_row(&row, load_row(&row, from), keys);
  store_row(&row, positions_of(&row), positions);
  build_yield(b, NO_VALUES);
  sweep(&row, open_windows(&row, count, row.width / 2), length, keys, positions);
  build_yield(b, NO_VALUES);
  open_windows(&row, count, row.width);
  store_row(&row, load_row(&row, positions), to);
  build_yield(b, NO_VALUES);
  build_after(b, grid);
}
