// Shares a task's vector work between its two vector cores, where the hint `split` names an axis.
//
// A web is a set of vector tiles that ops join, from their loads to their stores. If each op works
// on the lines across that axis separately, every tile shrinks to the half that belongs to the
// running core. Any other web stays with the first core.
#include "common/rows.h"
#include "index/index.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tile/pieces.h"

enum { HALF_UNIT = 8, BLOCK_BYTES = 32 };

typedef struct {
  Arena *arena;
  int64_t size; // of the tiles along their axes
  Map axes;     // by tile, and by op: its result's axis, or else its source's
  ValueVec tiles;
  OpVec ops;
  bool is_separable;
} Web;

static int axis_in(const Web *w, const void *member) {
  return *(const int *)map_get(&w->axes, member);
}

// Gives whether the member is new.
static bool join(Web *w, const void *member, int axis) {
  static const int axes[] = {ROWS, COLS};
  if (map_get(&w->axes, member)) return w->is_separable &= axis_in(w, member) == axis, false;
  map_put(w->arena, &w->axes, member, &axes[axis]);
  return true;
}

// A tile that is repeated along the axis stays whole, and both cores compute it.
static void add_tile(Web *w, Value tile, int axis) {
  if (!is_tile(tile) || tile_of(tile).dims[axis] == 1 || !join(w, tile.ptr, axis)) return;
  TileType type = tile_of(tile);
  w->is_separable &= type.space == PTO_VEC && type.dims[axis] == w->size &&
                     ((axis == ROWS && type.dims[COLS] > 1) ||
                      w->size / 2 * element_bytes(type.elem) % BLOCK_BYTES == 0);
  VEC_PUSH(w->arena, &w->tiles, tile);
}

static void add_carried(Web *w, Op op, int i, int axis) {
  add_tile(w, op_result(op, i), axis);
  for (int region = 0; region < op_region_count(op); region++)
    add_tile(w, yielded(op, region, i), axis);
  if (is_scf_for(op)) add_tile(w, for_initial(op, i), axis), add_tile(w, for_carried(op, i), axis);
}

// Whether the rows of its result are the columns of its source.
static bool turns(Op op) {
  if (!is_tile_reshape(op)) return is_tile_transpose(op);
  TileType from = tile_of(op_operand(op, 0)), to = tile_of(op_result(op, 0));
  return SAME(from.elem, to.elem) && MIN(from.dims[ROWS], from.dims[COLS]) == 1 &&
         from.dims[ROWS] == to.dims[COLS] && from.dims[COLS] == to.dims[ROWS];
}

static void add_op(Web *w, Op op, int axis) {
  if (!join(w, op.ptr, axis)) return;
  bool reduces_across = math_is(op, MATH_REDUCE) && op_int_attr(op, "axis", 0) != axis;
  w->is_separable &= !is_per_lane(op) && (is_arithmetic(op) || is_plain_access(op) || turns(op) ||
                                          reduces_across || is_tile_cast(op) || is_tile_empty(op) ||
                                          is_tile_set_valid(op) || is_tile_fillpad(op));
  VEC_PUSH(w->arena, &w->ops, op);
  if (op_result_count(op)) add_tile(w, op_result(op, 0), axis);
  for (int i = 0; i < op_operand_count(op); i++) add_tile(w, op_operand(op, i), axis ^ turns(op));
}

static Web web_of(Arena *arena, Value stored, int axis) {
  Web w = {arena, .size = tile_of(stored).dims[axis]};
  w.is_separable = w.size % (2L * HALF_UNIT) == 0;
  add_tile(&w, stored, axis);
  for (size_t i = 0; w.is_separable && i < w.tiles.len; i++) {
    Value tile = w.tiles.at[i];
    Op owner = value_owner(tile);
    int own = axis_in(&w, tile.ptr);
    if (op_region_count(owner)) add_carried(&w, owner, carried_index(tile), own);
    else add_op(&w, owner, own);
    FOR_USES(use, tile) {
      Op user = use_owner(use);
      if (is_scf_yield(user)) add_carried(&w, op_parent(user), use_index(use), own);
      else if (is_scf_for(user)) add_carried(&w, user, use_index(use) - SCF_FOR_INITARGS, own);
      else add_op(&w, user, own ^ turns(user));
    }
  }
  return w;
}

// The cube reads such workspace between any two stores to it, which orders them.
static bool is_on_the_way_to_the_cube(Value window) {
  Op alloc = value_def(tile_window_buffer(value_def(window)));
  return alloc.ptr && hint(alloc, "to_cube").ptr;
}

static void halve_operands(Builder *b, Op op, Piece half) {
  build_before(b, op);
  int stated = stated_extents(op);
  for (int i = 0; i < op_operand_count(op); i++) {
    Value x = op_operand(op, i);
    if (stated >= 0 && i == stated + half.axis) x = piece_extent(b, half, x);
    if (is_window(x)) x = piece_window(b, half, x);
    if (is_window(x) && !op_result_count(op)) {
      op_set_attr(value_def(x), "per_lane", attr_flag(b, true));
      op_set_attr(value_def(x), "halved", attr_flag(b, !is_on_the_way_to_the_cube(x)));
    }
    set_operand(b, op, i, x);
  }
}

static void halve(Builder *b, Op task, const Web *w) {
  build_at_start(b, op_body(task, 0));
  Value start = index_mul(b, build_tile_lane(b, index_type(b)), index_const(b, w->size / 2));
  FOR_EACH(op, w->ops) halve_operands(b, *op, (Piece){axis_in(w, op->ptr), start, w->size / 2});
  FOR_EACH(tile, w->tiles) {
    TileType type = tile_of(*tile);
    type.dims[axis_in(w, tile->ptr)] /= 2;
    mlirValueSetType(*tile, tile_type(type));
  }
}

bool halve_vectors(Pass *pass) {
  Builder *b = pass->builder;
  OpVec stores = ops_named(b->arena, pass->module, TILE_STORE);
  FOR_EACH(store, stores) {
    Op task = op_enclosing(*store, TILE_TASK);
    int64_t axis = task.ptr ? hint_int(task, "split", NO_AXIS) : NO_AXIS;
    if (!pass->target->staged || (axis != ROWS && axis != COLS) || is_per_lane(*store) ||
        !has_matmul(task))
      continue;
    Web web = web_of(b->arena, tile_store_source(*store), (int)axis);
    if (web.is_separable) halve(b, task, &web);
  }
  return true;
}
