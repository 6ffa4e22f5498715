// After fusion, a temporary may be used by one grid alone, each point keeping to a slab of its own.
// On cpu the point then makes just that slab, in its core's workspace, where it stays in the cache.
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "passes/tile/dependence.h"
#include "passes/tile/temporaries.h"

// Null unless all the buffer's users are loads and stores of one grid, in the block that makes it.
static Op only_grid(Arena *arena, Op alloc, Accesses *out) {
  if (!direct_accesses(arena, op_result(alloc, 0), out) || !out->len) return (Op){0};
  Op grid = op_ancestor_in(out->at[0].op, op_block(alloc));
  FOR_EACH(access, *out)
    if (!op_contains(grid, access->op)) return (Op){0};
  return is_grid(grid) ? grid : (Op){0};
}

static bool all_stay_in_step(Accesses accesses, int d, int axis) {
  FOR_EACH(access, accesses)
    if (!stays_in_step(access, d, axis)) return false;
  return true;
}

static void shrink(Builder *b, Op alloc) {
  Accesses accesses = {0};
  Op grid = only_grid(b->arena, alloc, &accesses);
  if (!grid.ptr) return;
  Shape slab = value_shape(op_result(alloc, 0));
  int cut[PTO_MAX_RANK] = {0}; // for each axis of the grid, the buffer's
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    int d = 0;
    while (d < slab.rank && !all_stay_in_step(accesses, d, axis)) d++;
    if (d == slab.rank) return;
    slab.dims[cut[axis] = d] = grid_step(grid, axis);
  }
  if (!shape_is_static(slab) ||
      place_temporaries(b->arena, grid).bytes + temporary_bytes(slab) > CALLEE_WORKSPACE)
    return;
  build_like(b, alloc);
  build_at_start(b, op_body(grid, 0));
  Value own = BUILD_VALUE(b, EXEC_ALLOC, buffer_type(slab), .operands = NO_VALUES);
  value_set_name(own, value_name(op_result(alloc, 0)));
  FOR_EACH(access, accesses)
    for (int axis = 0; axis < grid_rank(grid); axis++)
      set_operand(b, access->op, access->offsets.first + cut[axis], index_const(b, 0));
  replace_op(b, alloc, VALUES(own));
}

bool shrink_buffers(Pass *pass) {
  if (pass->target->staged) return true;
  OpVec allocations = ops_named(pass->builder->arena, pass->module, EXEC_ALLOC);
  FOR_EACH(alloc, allocations) shrink(pass->builder, *alloc);
  return true;
}
