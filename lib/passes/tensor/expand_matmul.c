// The grid of a matmul. A point is an L1 tile of the result, computed one L0 tile at a time; for
// each, operands are loaded an L1 step of k at a time. pto-tile-matmuls takes those to L0.
#include "common/checks.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/tensor/grids.h"

enum { LEFT, RIGHT, NEITHER };

// Part of m, k or n, and the static size of the tiles that hold it.
typedef struct {
  Value offset, size;
  int64_t bound;
} Span;

typedef struct {
  Region region;
  Value window;
  int own_axis, k_axis; // its own axis is m or n
  const int64_t *tile;  // [L0, L1] along that axis
  Span own;
  Value kept; // all its k, if it stays in L1 while the other factor's tiles pass
} Factor;

typedef struct {
  Builder *b;
  Factor factors[2], scales[2]; // the latter without windows, if there are none
  bool keeps_scales;
  Value bias; // its window, or null
  const int64_t *k_tile;
  Point point; // in the result
  Span depth;  // what the point sums over
} Matmul;

static Value load_factor(Matmul *p, const Factor *f, int side, Span k) {
  Point point = p->point;
  for (int d = 0; d < f->region.shape.rank; d++)
    if (f->region.shape.dims[d] == 1) point.offsets[d] = index_const(p->b, 0);
  point.offsets[f->own_axis] = f->own.offset, point.sizes[f->own_axis] = f->own.size;
  point.offsets[f->k_axis] = k.offset, point.sizes[f->k_axis] = k.size;
  int axes[] = {f->own_axis, f->k_axis};
  int64_t dims[] = {f->own.bound, k.bound};
  return load_tile(p->b, f->window, &point, axes[side], axes[!side],
                   (TileType){{dims[side], dims[!side]}, f->region.shape.elem, NO_SPACE});
}

// One L1 step of a factor that is kept whole.
static Value extract(Builder *b, Value tile, int side, Span k) {
  int along = side == LEFT ? COLS : ROWS;
  TileType type = tile_of(tile);
  if (type.dims[along] == k.bound) return tile;
  Valid valid = tile_valid(tile);
  Value offsets[2] = {index_const(b, 0), index_const(b, 0)};
  type.dims[along] = k.bound, valid.at[along] = k.size, offsets[along] = k.offset;
  return build_tile_extract(b, tile_type(type), tile, valid.at[ROWS], valid.at[COLS], offsets[ROWS],
                            offsets[COLS]);
}

static Span in_blocks(Builder *b, Span k) {
  Value each = index_const(b, MX_BLOCK);
  return (Span){index_div(b, k.offset, each), index_div(b, k.size, each), k.bound / MX_BLOCK};
}

static Value load_bias(Matmul *p, Span n, Type elem) {
  Point point = {0};
  int last = value_shape(p->bias).rank - 1;
  for (int d = 0; d < last; d++) point.offsets[d] = index_const(p->b, 0);
  point.offsets[last] = n.offset, point.sizes[last] = n.size;
  return load_tile(p->b, p->bias, &point, NO_AXIS, last, (TileType){{1, n.bound}, elem, PTO_BIAS});
}

static Value multiply(Matmul *p) {
  Builder *b = p->b;
  Span m = p->factors[LEFT].own, n = p->factors[RIGHT].own;
  Type elem = scalar_type_for(p->factors[LEFT].region.shape.elem);
  Type type = tile_type((TileType){{m.bound, n.bound}, elem, NO_SPACE});
  int64_t step = p->k_tile[1];
  if (p->factors[LEFT].kept.ptr || p->factors[RIGHT].kept.ptr)
    step = MIN(step, round_up(p->depth.bound, p->k_tile[0]));
  int scaled = p->scales[LEFT].window.ptr ? 2 : 0;
  Value scales[2], bias = p->bias.ptr ? load_bias(p, n, elem) : p->bias;
  for (int side = LEFT; side < scaled; side++) {
    Span all = {p->depth.offset, p->depth.size, round_up(p->depth.bound, step)};
    p->scales[side].own = p->factors[side].own;
    if (p->keeps_scales) scales[side] = load_factor(p, &p->scales[side], side, in_blocks(b, all));
  }
  Steps steps =
      open_steps(b, p->depth.size, p->depth.bound, step, build_tile_empty(b, type, m.size, n.size));
  Span k = {index_add(b, p->depth.offset, steps.offset), steps.size, step};
  Value tiles[2];
  for (int side = LEFT; side <= RIGHT; side++) {
    Value kept = p->factors[side].kept;
    tiles[side] = kept.ptr ? extract(b, kept, side, k) : load_factor(p, &p->factors[side], side, k);
  }
  for (int side = LEFT; side < scaled; side++)
    scales[side] = p->keeps_scales ? extract(b, scales[side], side, in_blocks(b, k))
                                   : load_factor(p, &p->scales[side], side, in_blocks(b, k));
  Value first = index_is_equal(b, steps.offset, index_const(b, 0));
  return close_steps(b, steps,
                     build_tile_matmul(b, type, steps.carried, tiles[LEFT], tiles[RIGHT], first,
                                       bias.ptr ? values_at(&bias, 1) : values_at(scales, scaled),
                                       attr_int(b, p->k_tile[0])));
}

// Steps through the point's L0 tiles along one factor's own axis, which is `axis` of the result.
static Steps open_own_axis(Matmul *p, int side, int axis, int64_t step) {
  Factor *f = &p->factors[side];
  Steps steps = open_steps(p->b, p->point.sizes[axis], step, f->tile[0], (Value){0});
  if (steps.loop.ptr) value_set_name(steps.offset, side == LEFT ? "m" : "n");
  p->point.offsets[axis] = index_add(p->b, p->point.offsets[axis], steps.offset);
  int64_t unit = element_in(f->region.shape.elem, ELEMENTS_FP8) ? 32 : 1; // their sums' padding too
  f->own = (Span){p->point.offsets[axis], steps.size, round_up(f->tile[0], unit)};
  return steps;
}

// With `split`, `out` has a first axis more: one partial product for each L1 step of k.
static void build_matmul(Builder *b, Op op, CubeTile tile, Value depth, const Region *out,
                         bool split) {
  MatmulAxes axes = matmul_axes(op);
  Matmul p = {b,
              {{.own_axis = axes.lhs_m, .k_axis = axes.lhs_k, .tile = tile.m},
               {.own_axis = axes.rhs_n, .k_axis = axes.rhs_k, .tile = tile.n}},
              .k_tile = tile.k};
  for (int side = LEFT; side <= RIGHT; side++) {
    p.factors[side].region = region_of(b, op_operand(op, side));
    p.factors[side].window = region_window(b, &p.factors[side].region);
  }
  p.depth = (Span){index_const(b, 0), depth, p.factors[LEFT].region.shape.dims[axes.lhs_k]};
  Group scales = scales_among(tensor_matmul_extras(op));
  for (int side = LEFT, row = MIN(axes.lhs_m, axes.lhs_k); side < scales.count; side++) {
    Factor *f = &p.scales[side];
    *f = (Factor){region_of(b, group_at(scales, side)), .own_axis = row, row + 1};
    f->window = region_window(b, &f->region);
    Value whole = index_const(b, p.depth.bound);
    build_require(b,
                  index_both(b, index_is_equal(b, depth, whole),
                             index_is_equal(b, f->region.extents[row + 1],
                                            in_blocks(b, (Span){whole, whole, 0}).size)),
                  "a matmul with scales expects all of its k valid, not {}", VALUES(depth));
  }
  Value bias = bias_among(tensor_matmul_extras(op));
  if (bias.ptr) {
    Region row = region_of(b, bias);
    p.bias = region_window(b, &row);
  }
  p.keeps_scales = !split && p.depth.bound > 0 && p.depth.bound <= KEPT_SCALES &&
                   (tile.m[0] + tile.n[0]) * (2 * tile.k[1] + p.depth.bound / MX_BLOCK) <=
                       space_usable(&target_of(op)->spaces[PTO_MAT]);
  int64_t sharing[] = {hint_int(op, "keep_left", 1), hint_int(op, "keep_right", 1)};
  int kept = sharing[LEFT] > 1 ? LEFT : sharing[RIGHT] > 1 ? RIGHT : NEITHER;
  if (split || p.depth.bound < 1) kept = NEITHER;

  Value window = region_window(b, out);
  int row = out->shape.rank - 2;
  int64_t steps[PTO_MAX_RANK] = {1, 1, 1};
  for (int side = LEFT; side <= RIGHT; side++)
    steps[row + side] = p.factors[side].tile[1] * (kept == !side ? MIN(sharing[kept], 1 << 12) : 1);
  Op grid;
  Point place = open_grid(b, out, steps, 0, &grid);
  for (int d = split; d < out->shape.rank; d++)
    p.point.offsets[d - split] = place.offsets[d], p.point.sizes[d - split] = place.sizes[d];
  if (split) {
    Value step = index_const(b, tile.k[1]), start = index_mul(b, place.offsets[0], step);
    p.depth = (Span){start, index_min(b, index_sub(b, depth, start), step), tile.k[1]};
  }

  int outer = kept == RIGHT;
  Steps outer_steps = open_own_axis(&p, outer, row - split + outer, steps[row + outer]);
  if (kept != NEITHER)
    p.factors[kept].kept =
        load_factor(&p, &p.factors[kept], kept,
                    (Span){p.depth.offset, depth, round_up(p.depth.bound, tile.k[0])});
  Steps inner_steps = open_own_axis(&p, !outer, row - split + !outer, steps[row + !outer]);
  Value sum = multiply(&p);
  for (int side = LEFT; side <= RIGHT; side++)
    place.offsets[row + side] = p.factors[side].own.offset;
  Op store = store_tile(b, sum, window, &place, row, row + 1);
  op_set_attr(store, "relu", op_attr(op, "relu"));
  op_set_attr(store, "scale", op_attr(op, "scale"));
  close_steps(b, inner_steps, (Value){0});
  close_steps(b, outer_steps, (Value){0});
  build_after(b, grid);
}

static Value apply(Builder *b, const char *name, Shape shape, Value source, Attrs attrs) {
  return BUILD_VALUE(b, name, tensor_type(shape), .operands = VALUES(source), .attrs = attrs);
}

// Cube cores make the partial products at once, and tensor ops, expanded in their turn, add them
// up.
static void split_depth(Builder *b, Op op, CubeTile tile, Value depth, int64_t bound,
                        const Region *out) {
  Type elem = scalar_type_for(out->shape.elem);
  Shape shape = {
      out->shape.rank + 1, {bound == DYNAMIC ? DYNAMIC : ceil_div(bound, tile.k[1])}, elem};
  Value extents[PTO_MAX_RANK] = {index_ceil_div(b, depth, index_const(b, tile.k[1]))};
  for (int d = 0; d < out->shape.rank; d++)
    shape.dims[d + 1] = out->shape.dims[d], extents[d + 1] = out->extents[d];
  Region partial = region_allocate(b, shape, extents);
  value_set_name(partial.buffer, "partial");
  build_matmul(b, op, tile, depth, &partial, true);

  Value sum = build_tensor_view(b, tensor_type(shape), partial.buffer, NO_VALUES,
                                values_at(extents, shape.rank), true);
  shape.dims[0] = 1;
  sum = apply(b, TENSOR_SUM, shape, sum, ATTRS({"axis", attr_int(b, 0)}));
  shape = out->shape, shape.elem = elem;
  sum = apply(b, TENSOR_RESHAPE, shape, sum, (Attrs){0});
  if (!SAME(elem, out->shape.elem)) sum = apply(b, TENSOR_CAST, out->shape, sum, (Attrs){0});
  build_tensor_assemble(b, sum, out->buffer, .offsets = values_at(out->offsets, shape.rank));
}

// A cube core cannot clear its accumulator, so a matmul over no elements is a vector core's fill.
// Where the compiler chooses the tiles, it steps along a static k only to share it among threads.
void expand_matmul(Builder *b, const Target *target, Op op, const Region *out) {
  CubeTile tile = cube_tile_of(op, target);
  Value depth = matmul_depth(b, op);
  int64_t bound = value_shape(tensor_matmul_lhs(op)).dims[matmul_axes(op).lhs_k];
  bool splits = target->user_tiles ? hint(op, "split_k").ptr != NULL : bound != DYNAMIC;
  splits &= !op_has_attr(op, "relu") && !op_has_attr(op, "scale") &&
            !bias_among(tensor_matmul_extras(op)).ptr;
  if (splits && out->shape.rank < PTO_MAX_RANK && (bound == DYNAMIC || bound > tile.k[1]))
    return split_depth(b, op, tile, depth, bound, out);
  Value any = index_is_at_least(b, depth, 1);
  if (value_is(any, true)) return build_matmul(b, op, tile, depth, out, false);
  build_if(b, any, (Types){0}, true);
  build_matmul(b, op, tile, depth, out, false);
  build_yield(b, NO_VALUES);
  Tiling tiling = {{1, 1, 1, 1, 1}, out->shape.rank - 2, out->shape.rank - 1};
  tiling.steps[tiling.row] = even_rows(out->shape.dims[tiling.row], 32);
  tiling.steps[tiling.col] = 128;
  Type scalar = scalar_type_for(out->shape.elem);
  fill_region(b, out, tiling,
              type_is_float(scalar) ? build_float(b, scalar, 0) : build_int(b, scalar, 0));
  build_yield(b, NO_VALUES);
}
