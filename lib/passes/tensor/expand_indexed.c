// The grids that step along an axis: gathers, scatters and scans.
#include "common/rows.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "passes/tensor/grids.h"
#include <string.h>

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
  bool in_bounds;
  Steps loops[PTO_MAX_RANK];
} Walk;

static Walk plan_walk(Builder *b, const Target *target, Op op, Value limit) {
  Walk w = {region_of(b, op_operand(op, op_operand_count(op) - 1)),
            .axis = axis_of(op),
            limit,
            tiling_of(op, target),
            {{1, 1}, value_shape(source_of(op)).elem, NO_SPACE},
            op_has_attr(op, "in_bounds")};
  w.index_window = region_window(b, &w.index);
  return w;
}

// Reads the index at a point. A kernel may serve several ops, so its message names the line itself.
static Value checked_position(Builder *b, const Walk *w, const Point *point) {
  Point place = repeated_in(b, &w->index, *point);
  Value position = load_scalar(b, w->index_window, place.offsets);
  if (w->in_bounds) return position;
  Value inside = BUILD_VALUE(b, ARITH_ANDI, bool_type(b),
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

static Value cast_tile(Builder *b, Value tile, Type elem) {
  TileType type = tile_of(tile);
  if (SAME(type.elem, elem)) return tile;
  type.elem = elem;
  return tile_op(b, "cast", type, VALUES(tile), (Attrs){0});
}

enum { LONGEST_TABLE = 8192 }; // elements

static bool fits_lookup(const Walk *w, Shape source) {
  int col = w->tiling.col;
  return w->axis == col && source.dims[col] > 0 && source.dims[col] <= LONGEST_TABLE &&
         element_in(source.elem, ELEMENTS_LOOKED_UP) && type_is(w->index.shape.elem, PTO_I32);
}

// The least and the greatest of a point's positions stand for them all, until one is at fault.
static void check_positions(Builder *b, const Walk *w, Point point) {
  int row = w->tiling.row, col = w->tiling.col;
  Steps loops[PTO_MAX_RANK] = {0};
  point = repeated_in(b, &w->index, point);
  TileType type = {{1, w->tiling.steps[col]}, w->index.shape.elem, NO_SPACE};
  if (row != NO_AXIS && w->index.shape.dims[row] == 1) point.sizes[row] = index_const(b, 1);
  else if (row != NO_AXIS) type.dims[ROWS] = w->tiling.steps[row];
  Value positions = load_tile(b, w->index_window, &point, row, col, type), ends[2];
  positions = cast_tile(b, positions, dtype_type(b->context, PTO_F32));
  for (int i = 0; i < 2; i++) {
    ends[i] = positions;
    for (int axis = ROWS; axis <= COLS; axis++) {
      TileType reduced = tile_of(ends[i]);
      if (reduced.dims[axis] == 1) continue;
      reduced.dims[axis] = 1;
      ends[i] = tile_op(b, i ? "amax" : "amin", reduced, VALUES(ends[i]),
                        ATTRS({"axis", attr_int(b, axis)}));
    }
    ends[i] = build_tile_get(b, index_type(b), cast_tile(b, ends[i], type.elem), index_const(b, 0),
                             index_const(b, 0));
  }
  Value outside = index_either(b, index_is_le(b, ends[0], index_const(b, -1)),
                               index_is_le(b, w->limit, ends[1]));
  build_if(b, outside, (Types){0}, false);
  if (row != NO_AXIS) loops[row] = open_elements(b, &point, row, DYNAMIC, (Value){0});
  loops[col] = open_elements(b, &point, col, DYNAMIC, (Value){0});
  checked_position(b, w, &point);
  for (int d = col; d >= 0; d--) close_steps(b, loops[d], (Value){0});
  build_yield(b, NO_VALUES);
}

// Along the last axis, a source's row is loaded whole, and its elements are picked on the chip.
static Value look_up(Builder *b, Walk *w, const Region *source, Value window, Point *point) {
  int col = w->tiling.col;
  if (!w->in_bounds) check_positions(b, w, *point);
  for (int d = 0; d < col; d++)
    w->loops[d] = open_elements(b, point, d, w->tiling.steps[d], (Value){0});
  Point row = repeated_in(b, source, *point);
  row.offsets[col] = index_const(b, 0), row.sizes[col] = w->limit;
  TileType type = {{1, source->shape.dims[col]}, source->shape.elem, NO_SPACE};
  Value table = load_tile(b, window, &row, NO_AXIS, col, type);
  type.dims[COLS] = w->tiling.steps[col], type.elem = w->index.shape.elem;
  Point place = repeated_in(b, &w->index, *point);
  Value positions = load_tile(b, w->index_window, &place, NO_AXIS, col, type);
  type.elem = source->shape.elem;
  return tile_op(b, "lookup", type, VALUES(positions, table), (Attrs){0});
}

// A chip loads whole rows one after another into a tile, which is then stored or used as any other.
static Value gather_rows(Builder *b, Walk *w, const Region *source, Value window, Point point) {
  int row = w->tiling.row, col = w->tiling.col;
  TileType type = {{w->tiling.steps[row], w->tiling.steps[col]}, w->tile.elem, NO_SPACE};
  Value rows = point.sizes[row], cols = point.sizes[col];
  Steps steps = open_steps(b, rows, DYNAMIC, 1, build_tile_empty(b, tile_type(type), rows, cols));
  point.offsets[row] = index_add(b, point.offsets[row], steps.offset);
  point.sizes[row] = index_const(b, 1);
  Value position = checked_position(b, w, &point);
  point = repeated_in(b, source, point), point.offsets[row] = position;
  w->tile.dims[COLS] = type.dims[COLS];
  Value line = load_tile(b, window, &point, row, col, w->tile);
  return close_steps(b, steps,
                     build_tile_insert(b, tile_type(type), steps.carried, rows, cols, line,
                                       steps.offset, index_const(b, 0)));
}

void expand_gather(Builder *b, const Target *target, Op op, const Region *out) {
  Region source = region_of(b, source_of(op));
  Walk w = plan_walk(b, target, op, source.extents[axis_of(op)]);
  Value from = region_window(b, &source), to = region_window(b, out);
  Op grid;
  Point point = open_grid(b, out, w.tiling.steps, 0, &grid);
  Value tile;
  if (fits_lookup(&w, source.shape)) {
    tile = look_up(b, &w, &source, from, &point);
  } else if (target->staged && w.axis == w.tiling.row && w.tiling.steps[w.axis] > 1 &&
             w.index.shape.dims[w.tiling.col] == 1) {
    tile = gather_rows(b, &w, &source, from, point);
  } else {
    Point named = repeated_in(b, &source, open_walk(b, &w, &point, false));
    tile = load_tile(b, from, &named, w.tiling.row, w.tiling.col, w.tile);
  }
  store_tile(b, tile, to, &point, w.tiling.row, w.tiling.col);
  close_walk(b, &w, grid);
}

static Value join(Builder *b, const char *mnemonic, Value x, Value y) {
  Type elem = tile_of(x).elem, wide = elem;
  if (type_is(elem, PTO_BF16)) wide = dtype_type(b->context, PTO_F32);
  if (element_bytes(elem) == 1) wide = dtype_type(b->context, PTO_F16);
  x = cast_tile(b, x, wide), y = cast_tile(b, y, wide);
  return cast_tile(b, tile_op(b, mnemonic, tile_of(x), VALUES(x, y), (Attrs){0}), elem);
}

enum { OWNERS = 24, WORTH_OWNING = 64 }; // the latter in columns

// One point takes all of the axis in order, so no two write the same element. Where whole rows
// move, several points go through the axis, and each moves those whose places it owns.
void expand_scatter(Builder *b, const Target *target, Op op, const Region *out) {
  Region source = region_of(b, tensor_scatter_source(op)), shared = *out;
  Value buffer = tensor_scatter_buffer(op), from = region_window(b, &source);
  Walk w = plan_walk(b, target, op, buffer_dim(b, buffer, axis_of(op)));
  int axis = w.axis, col = w.tiling.col;
  bool owned = target->staged && axis != col && w.index.shape.dims[col] == 1 &&
               w.tiling.steps[col] >= WORTH_OWNING;
  int64_t steps[PTO_MAX_RANK];
  memcpy(steps, w.tiling.steps, sizeof steps);
  steps[axis] = 1, shared.shape.dims[axis] = owned ? OWNERS : 1;
  Value owners = shared.extents[axis] =
      owned ? index_min(b, out->extents[axis], index_const(b, OWNERS)) : index_const(b, 1);
  Op grid;
  Point point = open_grid(b, &shared, steps, 0, &grid);
  Value owner = point.offsets[axis];
  point.offsets[axis] = index_const(b, 0), point.sizes[axis] = out->extents[axis];
  Point named = open_walk(b, &w, &point, true);
  if (owned)
    build_if(b, index_is_equal(b, index_rem(b, named.offsets[axis], owners), owner), (Types){0},
             false);
  Value tile = load_tile(b, from, &point, w.tiling.row, col, w.tile);
  const char *reduce = tensor_scatter_reduce(op);
  if (reduce) tile = join(b, reduce, load_tile(b, buffer, &named, w.tiling.row, col, w.tile), tile);
  store_tile(b, tile, buffer, &named, w.tiling.row, col);
  if (owned) build_yield(b, NO_VALUES);
  close_walk(b, &w, grid);
}

// Joins the rows of a tile, in order, to the running total. Gives the tile of totals.
static Value scan_rows(Builder *b, const MathRow *row, Value tile, Value *total) {
  Value zero = index_const(b, 0), one = index_const(b, 1);
  Valid valid = tile_valid(tile);
  Value totals = build_tile_empty(b, value_type(tile), valid.at[ROWS], valid.at[COLS]);
  Op loop = build_for(b, zero, valid.at[ROWS], one, VALUES(*total, totals));
  Value at = for_index(loop);
  Value line = build_tile_extract(b, value_type(*total), tile, one, valid.at[COLS], at, zero);
  line = join(b, row->joiner, for_carried(loop, 0), line);
  build_yield(b, VALUES(line, build_tile_insert(b, value_type(tile), for_carried(loop, 1),
                                                valid.at[ROWS], valid.at[COLS], line, at, zero)));
  *total = op_result(loop, 0);
  return op_result(loop, 1);
}

static Value transposed(Builder *b, Value tile) {
  TileType type = tile_of(tile);
  return tile_op(b, "transpose",
                 (TileType){{type.dims[COLS], type.dims[ROWS]}, type.elem, NO_SPACE}, VALUES(tile),
                 (Attrs){0});
}

// A chip loads a tile of steps at a time, for several lines side by side. Along the last axis it
// turns the tile, so that a step is still one row.
static void scan_by_tiles(Builder *b, const Target *target, Op op, const Region *out) {
  enum { STEPS = 64, WIDEST = 128, UNIT = 16 };
  const MathRow *row = scan_row(op);
  Region source = region_of(b, source_of(op));
  Value from = region_window(b, &source), to = region_window(b, out);
  int axis = axis_of(op), last = out->shape.rank - 1, across = axis == last ? last - 1 : last;
  int64_t steps[PTO_MAX_RANK] = {1, 1, 1, 1, 1}, lines = WIDEST * 2L * chip_of(target)->clusters;
  if (shape_is_static(out->shape))
    lines = shape_elements(out->shape) / MAX(out->shape.dims[axis], 1);
  steps[across] =
      MIN(round_up(MAX(ceil_div(lines, 2L * chip_of(target)->clusters), 1), UNIT), WIDEST);
  TileType line = {{1, steps[across]}, out->shape.elem, NO_SPACE}, type = line;
  type.dims[axis == last] = STEPS, type.dims[axis != last] = steps[across];
  Op grid;
  Point point = open_across(b, *out, steps, axis, &grid);
  Values start =
      VALUES(build_empty_result(b, row, line.elem), index_const(b, 1), point.sizes[across]);
  Steps loop =
      open_steps(b, point.sizes[axis], DYNAMIC, STEPS, tile_op(b, "full", line, start, (Attrs){0}));
  point.offsets[axis] = loop.offset, point.sizes[axis] = loop.size;
  Value tile = load_tile(b, from, &point, MIN(axis, across), last, type), total = loop.carried;
  tile = scan_rows(b, row, axis == last ? transposed(b, tile) : tile, &total);
  store_tile(b, axis == last ? transposed(b, tile) : tile, to, &point, MIN(axis, across), last);
  close_steps(b, loop, total);
  build_after(b, grid);
}

void expand_scan(Builder *b, const Target *target, Op op, const Region *out) {
  if (target->staged && out->shape.rank > 1 && element_bytes(out->shape.elem) > 1)
    return scan_by_tiles(b, target, op, out);
  const MathRow *row = scan_row(op);
  Region source = region_of(b, source_of(op));
  Value from = region_window(b, &source), to = region_window(b, out), one = index_const(b, 1);
  int axis = axis_of(op), col = out->shape.rank - 1;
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
