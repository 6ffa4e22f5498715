#include "passes/tile/dependence.h"
#include "exec/exec.h"
#include "index/facts.h"
#include "passes/effects.h"
#include "passes/tuning/hints.h"

enum { MAX_DISTANCE = 400 }; // keeps compile time linear in the length of the program

Accesses accesses_in(Arena *arena, Op grid) {
  Accesses accesses = {0};
  Access access;
  FOR_NESTED(op, grid)
    if (tile_access(op, &access)) VEC_PUSH(arena, &accesses, access);
  return accesses;
}

bool is_vector_grid(Op op) {
  if (!op_is(op, "pto_tile.grid")) return false;
  FOR_NESTED(inner, op)
    if (op_is(inner, "pto_tile.accumulator")) return false;
  return true;
}

Op first_dependent(Op grid, Accesses accesses) {
  Op op = op_next(grid);
  bool parallel = hint(grid, "scope_parallel").ptr;
  for (int distance = 0; op.ptr && distance < MAX_DISTANCE; op = op_next(op), distance++) {
    if (parallel && is_vector_grid(op) && in_one_scope(grid, op)) return op;
    FOR_EACH(access, accesses)
      if ((access->writes ? touches_buffer : writes_buffer)(op, buffer_root(access->buffer)))
        return op;
  }
  return (Op){0};
}

Conflicts conflicts_between(Arena *arena, Op earlier, Op later) {
  Accesses firsts = accesses_in(arena, earlier), seconds = accesses_in(arena, later);
  Conflicts conflicts = {0};
  FOR_EACH(a, firsts)
    FOR_EACH(b, seconds)
      if ((a->writes || b->writes) && SAME(buffer_root(a->buffer), buffer_root(b->buffer)))
        VEC_PUSH(arena, &conflicts, (Conflict){*a, *b});
  return conflicts;
}

bool share_windows(Conflicts conflicts) {
  FOR_EACH(pair, conflicts)
    if (!SAME(pair->first.buffer, pair->second.buffer)) return false;
  return true;
}

// Whether a point's access stays, on the buffer's axis `d`, within its own step of its grid's axis.
static bool stays_in_step(const Access *access, int d, int axis) {
  Op grid = op_enclosing(access->op, "pto_tile.grid");
  if (d >= access->offsets.count || !SAME(group_at(access->offsets, d), grid_offset(grid, axis)))
    return false;
  for (int side = ROWS; side <= COLS; side++) {
    Value extent = tile_valid(access->tile).at[side];
    if (access->axes[side] == d && extent.ptr) return proven_at_most(extent, grid_step(grid, axis));
  }
  return true;
}

bool is_pointwise(Conflicts conflicts, int first_axis, int second_axis) {
  FOR_EACH(pair, conflicts) {
    int d = 0;
    while (d < PTO_MAX_RANK && !(stays_in_step(&pair->first, d, first_axis) &&
                                 stays_in_step(&pair->second, d, second_axis)))
      d++;
    if (d == PTO_MAX_RANK) return false;
  }
  return true;
}
