#include "passes/tile/dependence.h"
#include "analysis/effects.h"
#include "exec/exec.h"
#include "index/index.h"
#include "passes/hints.h"
#include "tile/instruction.h"
#include <string.h>

enum { MAX_DISTANCE = 400 }; // keeps compile time linear in the length of the program

Accesses accesses_in(Arena *arena, Op grid) {
  Accesses accesses = {0};
  Access access;
  FOR_NESTED(op, grid)
    if (tile_access(op, &access)) VEC_PUSH(arena, &accesses, access);
  return accesses;
}

bool direct_accesses(Arena *arena, Value buffer, Accesses *out) {
  FOR_USES(use, buffer) {
    Access access;
    if (!tile_access(use_owner(use), &access) || is_tile_atomic_add(access.op)) return false;
    VEC_PUSH(arena, out, access);
  }
  return true;
}

bool is_congruent(const Access *a, const Access *b) {
  if (a->window.ptr || b->window.ptr || a->offsets.count != b->offsets.count ||
      !SAME(op_attr(a->op, "axes"), op_attr(b->op, "axes")) ||
      !SAME(value_type(a->tile), value_type(b->tile)))
    return false;
  for (int d = 0; d < a->offsets.count; d++)
    if (!proven_equal(group_at(a->offsets, d), group_at(b->offsets, d))) return false;
  return true;
}

static bool uses_window(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_window(op_operand(op, i))) return true;
  return false;
}

// Its memory is all in plain loads and stores, and every tile's extents are known.
bool is_vector_grid(Op op) {
  if (!is_grid(op)) return false;
  FOR_NESTED(inner, op)
    if (is_tile_matmul(inner) || is_tile_atomic_add(inner) || is_instruction(inner) ||
        is_tile_routine(inner) || is_tile_block_index(inner) || is_tile_reshape(inner) ||
        is_tile_set_valid(inner) ||
        ((is_scf_if(inner) || is_arith_select(inner)) && op_result_count(inner) &&
         is_tile(op_result(inner, 0))) ||
        uses_window(inner))
      return false;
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

// The buffer that a window is a fixed part of, or else the window itself.
static Value behind(Value window, int64_t offsets[PTO_MAX_RANK]) {
  Op view = value_def(window);
  bool fixed = is_exec_view(view);
  for (int d = 0; fixed && d < value_shape(window).rank; d++)
    fixed = value_constant(group_at(exec_view_offsets(view), d), &offsets[d]);
  if (!fixed) memset(offsets, 0, PTO_MAX_RANK * sizeof *offsets);
  return fixed ? op_operand(view, 0) : window;
}

bool may_join_windows(Conflicts conflicts) {
  int64_t offsets[PTO_MAX_RANK];
  FOR_EACH(pair, conflicts)
    if (!SAME(behind(pair->first.buffer, offsets), behind(pair->second.buffer, offsets)))
      return false;
  return true;
}

void join_windows(Builder *b, Op grid) {
  Map parted = {0};
  Conflicts conflicts = conflicts_between(b->arena, grid, grid);
  FOR_EACH(pair, conflicts)
    if (!SAME(pair->first.buffer, pair->second.buffer))
      map_put(b->arena, &parted, buffer_root(pair->first.buffer).ptr, pair);
  Accesses accesses = accesses_in(b->arena, grid);
  FOR_EACH(access, accesses) {
    if (!map_get(&parted, buffer_root(access->buffer).ptr)) continue;
    int64_t offsets[PTO_MAX_RANK];
    build_before(b, access->op);
    set_operand(b, access->op, access->writes, behind(access->buffer, offsets));
    for (int d = 0; d < access->offsets.count; d++)
      if (offsets[d])
        set_operand(b, access->op, access->offsets.first + d,
                    index_add(b, group_at(access->offsets, d), index_const(b, offsets[d])));
  }
}

bool stays_in_step(const Access *access, int d, int axis) {
  Op grid = op_enclosing(access->op, TILE_TASK);
  if (d >= access->offsets.count || !SAME(group_at(access->offsets, d), grid_offset(grid, axis)))
    return false;
  for (int side = ROWS; side <= COLS; side++) {
    Value extent = tile_valid(access->tile).at[side];
    if (access->axes[side] == d && extent.ptr) return proven_at_most(extent, grid_step(grid, axis));
  }
  return true;
}

// Whether both windows start at the same place on that axis.
static bool line_up(const Conflict *pair, int d) {
  int64_t first[PTO_MAX_RANK] = {0}, second[PTO_MAX_RANK] = {0};
  behind(pair->first.buffer, first), behind(pair->second.buffer, second);
  return first[d] == second[d];
}

bool is_pointwise(Conflicts conflicts, int first_axis, int second_axis) {
  FOR_EACH(pair, conflicts) {
    int d = 0;
    while (d < PTO_MAX_RANK && !(stays_in_step(&pair->first, d, first_axis) &&
                                 stays_in_step(&pair->second, d, second_axis) && line_up(pair, d)))
      d++;
    if (d == PTO_MAX_RANK) return false;
  }
  return true;
}
