// A buffer that outlives an iteration, and is written, must be reached only through views that move
// on from iteration to iteration, by at least as much as they cover.
#include "passes/exec/iterations.h"
#include "exec/exec.h"
#include "index/linear.h"
#include "ops/exec.h"

// Whether what `later` covers in any later iteration is apart from what `view` covers now.
static bool move_apart(Linears *linears, Op view, Op later, Op loop) {
  Apart apart = {region_depth(loop) + 1, {1, UNBOUNDED}};
  for (int axis = 0; axis < exec_view_sizes(view).count; axis++) {
    Linear a = linear_of(linears, group_at(exec_view_offsets(view), axis));
    Linear b = linear_of(linears, group_at(exec_view_offsets(later), axis));
    if (linear_disjoint(&a, range_of(linears, group_at(exec_view_sizes(view), axis)).max, &b,
                        range_of(linears, group_at(exec_view_sizes(later), axis)).max, apart))
      return true;
  }
  return false;
}

static bool is_shared_out(Arena *arena, Value root, Op loop) {
  OpVec views = {0};
  FOR_NESTED(op, loop)
    for (int i = 0; (is_block_call(op) || is_memref_load(op)) && i < op_operand_count(op); i++) {
      if (!SAME(buffer_root(op_operand(op, i)), root)) continue;
      Op view = value_def(op_operand(op, i));
      if (!is_exec_view(view) || value_is_inside(exec_view_source(view), loop) ||
          (views.len && !SAME(exec_view_source(view), exec_view_source(views.at[0]))))
        return false;
      VEC_PUSH(arena, &views, view);
    }
  Linears linears = {.arena = arena};
  FOR_EACH(view, views)
    FOR_EACH(later, views)
      if (!move_apart(&linears, *view, *later, loop)) return false;
  return views.len;
}

bool iterations_are_independent(Arena *arena, Op loop) {
  int64_t step;
  if (op_result_count(loop) || !value_constant(scf_for_step(loop), &step) || step < 1 ||
      !mlirTypeIsAIndex(value_type(for_index(loop))))
    return false;
  Map seen = {0};
  FOR_NESTED(op, loop) {
    Group writes = is_block_call(op) ? block_call_writes(op) : (Group){0};
    for (int i = 0; i < writes.count; i++) {
      Value root = buffer_root(group_at(writes, i));
      if (value_is_inside(root, loop) || map_get(&seen, root.ptr)) continue;
      if (!is_shared_out(arena, root, loop)) return false;
      map_put(arena, &seen, root.ptr, root.ptr);
    }
  }
  return true;
}
