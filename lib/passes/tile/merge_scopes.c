// Makes the grids of one scope (sg_set_scope) alike, so that fusion can join them: the axes along
// which they do not match become loops inside their points.
#include "index/facts.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tile/dependence.h"
#include "passes/tile/grid_axes.h"

// The later grid that this one should join, or null.
static Op partner(Arena *arena, Op grid) {
  if (!hint(grid, "scope").ptr || !is_vector_grid(grid)) return (Op){0};
  Op next = first_dependent(grid, accesses_in(arena, grid));
  return is_vector_grid(next) && in_one_scope(grid, next) ? next : (Op){0};
}

static bool axes_match(Conflicts conflicts, Op a, int i, Op b, int j) {
  return grid_step(a, i) == grid_step(b, j) && proven_equal(grid_extent(a, i), grid_extent(b, j)) &&
         is_pointwise(conflicts, i, j);
}

// `kept` is a bit mask.
static bool keep_only(Builder *b, Op grid, unsigned kept) {
  bool changed = false;
  for (int axis = grid_rank(grid); axis--;)
    if (!(kept >> axis & 1)) grid = sink_axis(b, grid, axis), changed = true;
  return changed;
}

static bool align(Rewrite *r, Op grid) {
  Op other = partner(r->builder->arena, grid);
  if (!other.ptr) return false;
  Conflicts conflicts = conflicts_between(r->builder->arena, grid, other);
  if (!share_windows(conflicts)) return false;
  unsigned mine = 0, theirs = 0;
  for (int i = 0, next = 0; i < grid_rank(grid); i++)
    for (int j = next; j < grid_rank(other) && !(mine >> i & 1); j++)
      if (axes_match(conflicts, grid, i, other, j))
        mine |= 1U << i, theirs |= 1U << j, next = j + 1;
  bool changed = keep_only(r->builder, grid, mine);
  return keep_only(r->builder, other, theirs) || changed;
}

static size_t scoped_grids(Op module) {
  size_t count = 0;
  FOR_NESTED(op, module) count += is_tile_task(op) && hint(op, "scope").ptr;
  return count;
}

bool merge_scopes(Pass *pass) {
  static const Pattern patterns[] = {{TILE_TASK, align}};
  for (size_t before = SIZE_MAX, now; (now = scoped_grids(pass->module)) > 1 && now < before;
       before = now)
    if (!apply_patterns(pass, patterns, COUNT(patterns), NULL) || !fuse_grids(pass)) return false;
  Map warned = {0};
  FOR_NESTED(op, pass->module) {
    if (!partner(pass->builder->arena, op).ptr || map_get(&warned, hint(op, "scope").ptr)) continue;
    map_put(pass->builder->arena, &warned, hint(op, "scope").ptr, op.ptr);
    loc_warning(op_loc(op),
                "this scope needs another block from here on: it is too large for one, or "
                "uses its own result under another shape or offset");
  }
  return true;
}
