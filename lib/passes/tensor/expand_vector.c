// The grids of vector work: elementwise ops, reductions and transposes.
#include "common/checks.h"
#include "common/rows.h"
#include "passes/tensor/grids.h"

// A grid under construction.
typedef struct {
  Builder *b;
  Tiling tiling;
  Op grid;
  Point point;
  Value out;
} Body;

static unsigned tile_axes(Tiling t) { return 1U << t.col | (t.row == NO_AXIS ? 0 : 1U << t.row); }

static Body open_body(Builder *b, const Region *out, Tiling tiling, unsigned may_be_empty) {
  Body body = {b, tiling, .out = region_window(b, out)};
  body.point = open_grid(b, out, tiling.steps, may_be_empty, &body.grid);
  return body;
}

static void close_body(Body *body, Value tile) {
  store_tile(body->b, tile, body->out, &body->point, body->tiling.row, body->tiling.col);
  build_after(body->b, body->grid);
}

static TileType whole_tile(const Body *body, Type elem) {
  Tiling t = body->tiling;
  return (TileType){{t.row == NO_AXIS ? 1 : t.steps[t.row], t.steps[t.col]}, elem, NO_SPACE};
}

static Value valid_rows(const Body *body) {
  return body->tiling.row == NO_AXIS ? index_const(body->b, 1)
                                     : body->point.sizes[body->tiling.row];
}

static Value valid_cols(const Body *body) { return body->point.sizes[body->tiling.col]; }

static Value spread(Builder *b, Value part, TileType type, Value rows, Value cols) {
  const char *mnemonic = type_is_tile(value_type(part)) ? "broadcast" : "full";
  return tile_op(b, mnemonic, type, VALUES(part, rows, cols), (Attrs){0});
}

// A scalar, a row or a column, repeated over the whole tile.
static Value as_whole(const Body *body, Value part, Type elem) {
  TileType whole = whole_tile(body, elem);
  if (SAME(value_type(part), tile_type(whole))) return part;
  return spread(body->b, part, whole, valid_rows(body), valid_cols(body));
}

// An operand's tile at the body's point: a row or a column where it is broadcast.
static Value load_operand(const Body *body, const Region *region, Value window, Shape result) {
  Builder *b = body->b;
  int missing = result.rank - region->shape.rank;
  int row = MAX(body->tiling.row - missing, NO_AXIS), col = body->tiling.col - missing;
  TileType whole = whole_tile(body, region->shape.elem), type = whole;
  Point point;
  for (int d = 0; d < region->shape.rank; d++) {
    bool repeats = region->shape.dims[d] == 1 && result.dims[d + missing] != 1;
    point.offsets[d] = repeats ? index_const(b, 0) : body->point.offsets[d + missing];
    point.sizes[d] = repeats ? region->extents[d] : body->point.sizes[d + missing];
    if (repeats && (d == row || d == col)) type.dims[d == col] = 1;
  }
  if (row == NO_AXIS) type.dims[ROWS] = 1;
  Value tile = load_tile(b, window, &point, row, col, type);
  if (row == NO_AXIS && whole.dims[ROWS] == 1) // it is a whole tile, whose one row may be invalid
    set_operand(b, value_def(tile), TILE_LOAD_ROWS, valid_rows(body));
  if (type.dims[ROWS] == whole.dims[ROWS] || type.dims[COLS] == whole.dims[COLS]) return tile;
  type.dims[COLS] = whole.dims[COLS]; // one element becomes a row
  return spread(b, tile, type, index_const(b, 1), valid_cols(body));
}

// Some instructions repeat their right operand: a scalar, or a row or a column of floats. PTOAS
// takes no integer scalar for a maximum or a minimum.
static Value combine(const Body *body, const MathRow *row, Value lhs, Value rhs, Type elem) {
  TileType whole = whole_tile(body, elem);
  if (row->traits & COMMUTES && !SAME(value_type(lhs), tile_type(whole)) &&
      type_is_tile(value_type(rhs)))
    SWAP(lhs, rhs);
  lhs = as_whole(body, lhs, elem);
  bool extreme = row == math_row_named("maximum") || row == math_row_named("minimum");
  if (!(row->traits & REPEATS) ||
      (!type_is_float(elem) && (type_is_tile(value_type(rhs)) || extreme)))
    rhs = as_whole(body, rhs, elem);
  return tile_op(body->b, row->name, whole, VALUES(lhs, rhs), (Attrs){0});
}

static Value choose(const Body *body, Op op, Value v[4], Type elem) {
  Type compared = tile_of(v[!type_is_tile(value_type(v[TENSOR_CHOOSE_LHS]))]).elem;
  for (int i = 0; i < 4; i++)
    if (i == TENSOR_CHOOSE_LHS || i == TENSOR_CHOOSE_YES || type_is_tile(value_type(v[i])))
      v[i] = as_whole(body, v[i], i < TENSOR_CHOOSE_YES ? compared : elem);
  return tile_op(body->b, "choose", whole_tile(body, elem), values_at(v, 4),
                 ATTRS({"predicate", op_attr(op, "predicate")}));
}

void fill_region(Builder *b, const Region *region, Tiling tiling, Value scalar) {
  Body body = open_body(b, region, tiling, tile_axes(tiling));
  Type elem = region->shape.elem; // no instruction fills with bf16
  Value tile = as_whole(&body, scalar, type_is(elem, PTO_BF16) ? value_type(scalar) : elem);
  if (type_is(elem, PTO_BF16))
    tile = tile_op(b, "cast", whole_tile(&body, elem), VALUES(tile), (Attrs){0});
  close_body(&body, tile);
}

void expand_elementwise(Builder *b, const Target *target, Op op, const Region *out) {
  Tiling tiling = tiling_of(op, target);
  if (is_tensor_full(op)) return fill_region(b, out, tiling, tensor_full_value(op));
  int count = math_is(op, MATH_BINARY) ? 2 : is_tensor_choose(op) ? 4 : 1;
  Region regions[4];
  Value values[4];
  for (int i = 0; i < count; i++) {
    regions[i] = region_of(b, op_operand(op, i));
    values[i] = regions[i].buffer.ptr ? region_window(b, &regions[i]) : op_operand(op, i);
  }
  Body body = open_body(b, out, tiling, tile_axes(tiling));
  for (int i = 0; i < count; i++)
    if (regions[i].buffer.ptr) values[i] = load_operand(&body, &regions[i], values[i], out->shape);

  Value tile = values[0];
  Type elem = out->shape.elem;
  if (count == 4) tile = choose(&body, op, values, elem);
  else if (count == 2) tile = combine(&body, math_row(op), values[0], values[1], elem);
  else if (math_row(op) || is_tensor_cast(op))
    tile = tile_op(b, op_mnemonic(op), whole_tile(&body, elem), VALUES(tile),
                   ATTRS({"mode", op_attr(op, "mode")}, {"saturate", op_attr(op, "saturate")}));
  close_body(&body, as_whole(&body, tile, elem));
}

void expand_bitcast(Builder *b, const Target *target, Op op, const Region *out) {
  Tiling tiling = tiling_of(op, target);
  Region source = region_of(b, source_of(op));
  int from = element_bytes(source.shape.elem), to = element_bytes(out->shape.elem),
      col = tiling.col;
  if (from != to) tiling.steps[col] = round_up(tiling.steps[col], INT64_C(32) * MAX(from / to, 1));
  Value window = region_window(b, &source);
  Body body = open_body(b, out, tiling, tile_axes(tiling));
  Point point = body.point;
  TileType loaded = whole_tile(&body, source.shape.elem);
  loaded.dims[COLS] = loaded.dims[COLS] * to / from;
  if (from != to) {
    Value times = index_const(b, MAX(to / from, 1)), over = index_const(b, MAX(from / to, 1));
    point.offsets[col] = index_div(b, index_mul(b, point.offsets[col], times), over);
    point.sizes[col] = index_ceil_div(b, index_mul(b, point.sizes[col], times), over);
  }
  Value tile = load_tile(b, window, &point, tiling.row, col, loaded);
  close_body(&body, tile_op(b, "bitcast", whole_tile(&body, out->shape.elem),
                            VALUES(tile, valid_rows(&body), valid_cols(&body)), (Attrs){0}));
}

void expand_iota(Builder *b, const Target *target, Op op, const Region *out) {
  Tiling tiling = tiling_of(op, target);
  Body body = open_body(b, out, tiling, tile_axes(tiling));
  close_body(&body, tile_iota(b, tiling.steps[0], body.point.offsets[0], valid_cols(&body)));
}

// A tile shorter than the axis makes partial results, which a carried tile gathers.
void expand_reduction(Builder *b, const Target *target, Op op, const Region *out) {
  const MathRow *row = math_row(op);
  Tiling tiling = tiling_of(op, target);
  int axis = axis_of(op), along = axis == tiling.col ? COLS : ROWS;
  Region source = region_of(b, source_of(op));
  Value window = region_window(b, &source);
  Body body = open_body(b, out, tiling, tile_axes(tiling) & ~(1U << axis));

  TileType whole = whole_tile(&body, out->shape.elem), reduced = whole;
  reduced.dims[along] = 1;
  int64_t bound = source.shape.dims[axis], step = tiling.steps[axis];
  Value total = {0};
  if (bound == DYNAMIC || bound > step) {
    Value one = index_const(b, 1);
    total =
        spread(b, build_empty_result(b, row, whole.elem), reduced,
               along == ROWS ? one : valid_rows(&body), along == COLS ? one : valid_cols(&body));
  }
  Steps steps = open_steps(b, source.extents[axis], bound, step, total);
  Point point = body.point;
  point.offsets[axis] = steps.offset;
  point.sizes[axis] = steps.size;
  Value tile = load_tile(b, window, &point, tiling.row, tiling.col, whole);
  tile = tile_op(b, row->name, reduced, VALUES(tile), ATTRS({"axis", attr_int(b, along)}));
  if (total.ptr) tile = tile_op(b, row->joiner, reduced, VALUES(steps.carried, tile), (Attrs){0});
  close_body(&body, close_steps(b, steps, tile));
}

void expand_transpose(Builder *b, const Target *target, Op op, const Region *out) {
  Tiling tiling = tiling_of(op, target);
  Region source = region_of(b, source_of(op));
  Value window = region_window(b, &source);
  Body body = open_body(b, out, tiling, tile_axes(tiling));

  int64_t axes[2];
  op_ints_attr(op, "axes", axes, 2);
  Point point = body.point;
  SWAP(point.offsets[axes[0]], point.offsets[axes[1]]);
  SWAP(point.sizes[axes[0]], point.sizes[axes[1]]);
  TileType type = whole_tile(&body, out->shape.elem);
  if ((axes[0] == tiling.col) == (axes[1] == tiling.col)) { // whole rows change places
    int row = transposed_axis(op, tiling.row);
    return close_body(&body, load_tile(b, window, &point, row, tiling.col, type));
  }
  // The instruction works on squares of 16, or 32 for bytes.
  for (int d = 0; d < 2; d++)
    type.dims[d] = round_up(type.dims[d], element_bytes(type.elem) == 1 ? 32 : 16);
  TileType turned = {{type.dims[COLS], type.dims[ROWS]}, type.elem, NO_SPACE};
  Value tile = load_tile(b, window, &point, tiling.row, tiling.col, turned);
  close_body(&body, tile_op(b, "transpose", type, VALUES(tile), (Attrs){0}));
}
