// Moves a producer's body into the grid of its consumer, so that tiles pass between them on the
// chip and the buffer between them disappears.
#include "analysis/effects.h"
#include "common/rows.h"
#include "exec/exec.h"
#include "index/facts.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tile/dependence.h"
#include "passes/tile/storage.h"

enum {
  MAX_BODY = 200,      // keeps compile time linear in the length of the program
  MOST_REPEATED = 256, // elements of a tile that each point of a consumer may compute for itself
};

// A producer may cover less, if only the consumer sees what it writes, and if each element of that
// is the same whatever the size of its tile.
static bool may_shrink(Op producer, Accesses accesses, Op consumer, int axis) {
  FOR_EACH(access, accesses)
    if (access->writes && !is_private_to(buffer_root(access->buffer), producer, consumer))
      return false;
  Value size = grid_size(producer, axis);
  FOR_USES(use, size)
    if (!op_in_dialect(use_owner(use), "pto_tile")) return false;
  FOR_NESTED(op, producer)
    if (math_is(op, MATH_REDUCE) &&
        SAME(tile_valid(tile_reduce_source(op)).at[tile_reduce_axis(op)], size))
      return false;
  return true;
}

static bool may_fuse(Arena *arena, const Target *target, Op producer, Accesses produced,
                     Op consumer) {
  if (!is_vector_grid(consumer) || !scopes_may_mix(producer, consumer) ||
      !SAME(op_attr(producer, "steps"), op_attr(consumer, "steps")))
    return false;
  Conflicts conflicts = conflicts_between(arena, producer, consumer);
  for (int axis = 0; axis < grid_rank(consumer); axis++) {
    Value has = grid_extent(producer, axis), needed = grid_extent(consumer, axis);
    if (!is_pointwise(conflicts, axis, axis) || !proven_le(needed, has) ||
        !(proven_le(has, needed) || may_shrink(producer, produced, consumer, axis)))
      return false;
  }
  // A chip would have to wait for each part to reach global memory before it loaded the whole.
  return share_windows(conflicts) || (!target->staged && may_join_windows(conflicts));
}

// Whether each valid extent of `a` is at most that of `b`.
static bool valid_within(Value a, Value b) {
  Valid x = tile_valid(a), y = tile_valid(b);
  for (int side = ROWS; side <= COLS; side++) {
    Value small = x.at[side], large = y.at[side];
    if (small.ptr && !(large.ptr ? proven_le(small, large) : proven_at_most(small, 1)))
      return false;
    if (!small.ptr && large.ptr && !proven_at_least(large, 1)) return false;
  }
  return true;
}

static bool holds(const Access *earlier, const Access *load) {
  return SAME(earlier->buffer, load->buffer) && is_congruent(earlier, load) &&
         SAME(tile_of(load->tile).elem, value_shape(load->buffer).elem) &&
         valid_within(load->tile, earlier->tile);
}

// Replaces a load by a tile that its block has already stored there, or loaded from there.
static void forward(Builder *b, const Access *load) {
  Value tile = {0};
  for (Op op = block_first(op_block(load->op)); !SAME(op, load->op); op = op_next(op)) {
    Access earlier;
    if (tile_access(op, &earlier) && holds(&earlier, load)) tile = earlier.tile;
    else if (tile.ptr && writes_buffer(op, buffer_root(load->buffer))) tile = (Value){0};
  }
  if (!tile.ptr) return;
  Valid valid = tile_valid(load->tile);
  build_before(b, load->op);
  if (!valid_within(tile, load->tile))
    tile = build_tile_move(b, value_type(tile), tile, valid.at[ROWS], valid.at[COLS]);
  replace_op(b, load->op, VALUES(tile));
}

// A fused copy of the two grids, before the consumer.
static Op build_fused(Builder *b, Op producer, Op consumer) {
  bool parted = grid_rank(producer) == grid_rank(consumer) &&
                !share_windows(conflicts_between(b->arena, producer, consumer));
  build_before(b, consumer);
  Op first = mlirRewriterBaseClone(b->rewriter, producer);
  Op fused = mlirRewriterBaseClone(b->rewriter, consumer);
  Accesses consumed = accesses_in(b->arena, fused);
  merge_hints(b, producer, fused);
  for (int i = 0; i < 2 * grid_rank(first); i++)
    replace_uses(b, block_arg(op_body(first, 0), i), block_arg(op_body(fused, 0), i));
  build_at_start(b, op_body(fused, 0));
  move_contents(b, op_body(first, 0));
  erase_op(b, first);
  if (parted) join_windows(b, fused);
  FOR_EACH(access, consumed)
    if (tile_access(access->op, access) && !access->writes) forward(b, access);
  return fused;
}

static bool fits(Arena *arena, const Target *target, Op grid) {
  return fits_one_task(arena, grid) && ops_named(arena, grid, NULL).len <= MAX_BODY &&
         grid_footprint(arena, target, grid) <= space_usable(&target->spaces[PTO_VEC]);
}

static bool drop_unread_store(Rewrite *r, Op store) {
  if (!is_private_to(buffer_root(tile_store_buffer(store)), (Op){0}, (Op){0})) return false;
  erase_op(r->builder, store);
  return true;
}

// In a pipeline, a grid also joins the next of the same lag without depending on it, since each
// stage takes time to start and to end.
static Op neighbour(Op grid) {
  Op next = op_next(grid);
  return is_tile_task(next) && hint(grid, "lag").ptr && SAME(hint(grid, "lag"), hint(next, "lag"))
             ? next
             : (Op){0};
}

// One small tile, which only the consumer reads, and from nothing that the consumer changes.
static bool may_repeat(const Target *target, Op producer, Accesses produced, Op consumer) {
  if (!target->staged || grid_rank(producer) || !is_vector_grid(consumer) || !grid_rank(consumer) ||
      !scopes_may_mix(producer, consumer))
    return false;
  FOR_EACH(access, produced) {
    Value root = buffer_root(access->buffer);
    if (!is_tile(access->tile) || !SAME(op_parent(access->op), producer) ||
        tile_of(access->tile).dims[ROWS] * tile_of(access->tile).dims[COLS] > MOST_REPEATED ||
        (access->writes ? !is_private_to(root, producer, consumer) || writes_buffer(consumer, root)
                        : writes_buffer(consumer, root)))
      return false;
  }
  FOR_NESTED(op, producer)
    if (is_tile_iota(op)) return false;
  return true;
}

static bool reads_any(Arena *arena, Op grid, Accesses produced) {
  Accesses accesses = accesses_in(arena, grid);
  FOR_EACH(load, accesses)
    FOR_EACH(store, produced)
      if (!load->writes && store->writes &&
          SAME(buffer_root(load->buffer), buffer_root(store->buffer)))
        return true;
  return false;
}

// The fused grid is tried out unseen by the pattern driver, and shown to it only if it fits.
static Op try_fusion(Builder *quiet, const Target *target, Op producer, Op *consumer) {
  Accesses produced = accesses_in(quiet->arena, producer);
  *consumer = first_dependent(producer, produced);
  bool repeats = may_repeat(target, producer, produced, *consumer);
  if (!repeats && !may_fuse(quiet->arena, target, producer, produced, *consumer)) {
    *consumer = neighbour(producer);
    if (!may_fuse(quiet->arena, target, producer, produced, *consumer)) return (Op){0};
  }
  Op fused = build_fused(quiet, producer, *consumer);
  if (fits(quiet->arena, target, fused) && !(repeats && reads_any(quiet->arena, fused, produced)))
    return fused;
  erase_op(quiet, fused);
  return (Op){0};
}

static bool fuse_into_consumer(Rewrite *r, Op producer) {
  if (!is_vector_grid(producer)) return false;
  Arena arena = {0};
  Builder quiet = *(Builder *)r->data, *b = r->builder;
  quiet.arena = &arena;
  Op consumer, fused = try_fusion(&quiet, r->target, producer, &consumer);
  arena_free(&arena);
  if (!fused.ptr) return false;
  build_before(b, consumer);
  mlirOperationRemoveFromParent(fused);
  mlirRewriterBaseInsert(b->rewriter, fused);
  erase_op(b, producer);
  erase_op(b, consumer);
  FOR_OPS(op, op_body(fused, 0))
    if (is_tile_store(op)) drop_unread_store(r, op);
  return true;
}

bool fuse_grids(Pass *pass) {
  static const Pattern patterns[] = {
      {TILE_TASK, fuse_into_consumer},
      {TILE_STORE, drop_unread_store},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), pass->builder);
}
