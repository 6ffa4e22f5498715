// On cpu, a temporary takes the place of the dying one that it is computed from, element for
// element. That halves what the cache must hold, and a copy between the two disappears.
#include "exec/exec.h"
#include "passes/passes.h"
#include "passes/tile/dependence.h"

// Whether the store puts each element where the same point has already loaded one.
static bool overwrites(const Access *store, const Access *load) {
  Op grid = op_parent(store->op);
  if (!store->writes || load->writes || !is_grid(grid) || !SAME(op_parent(load->op), grid) ||
      !mlirOperationIsBeforeInBlock(load->op, store->op) || !is_congruent(store, load))
    return false;
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    int d = 0;
    while (d < PTO_MAX_RANK && !(stays_in_step(store, d, axis) && stays_in_step(load, d, axis)))
      d++;
    if (d == PTO_MAX_RANK) return false;
  }
  return true;
}

// Whether, in one run of the block, `old` can never come after `fresh`.
static bool is_over_before(const Access *old, const Access *fresh, Block block) {
  Op first = op_ancestor_in(old->op, block), second = op_ancestor_in(fresh->op, block);
  if (!SAME(first, second)) return mlirOperationIsBeforeInBlock(first, second);
  if (!is_scf_if(first)) return overwrites(fresh, old) && SAME(op_parent(old->op), first);
  Block arm = op_body(first, !op_ancestor_in(old->op, op_body(first, 0)).ptr);
  return !op_ancestor_in(fresh->op, arm).ptr || is_over_before(old, fresh, arm);
}

static bool may_take_over(Arena *arena, Value fresh, Accesses own, Value old) {
  Accesses others = {0};
  if (SAME(fresh, old) || !is_exec_alloc(value_def(old))) return false;
  Block block = op_block(value_def(old));
  if (!op_ancestor_in(value_def(fresh), block).ptr || !SAME(value_type(old), value_type(fresh)) ||
      !direct_accesses(arena, old, &others))
    return false;
  FOR_EACH(earlier, others)
    FOR_EACH(later, own)
      if (!is_over_before(earlier, later, block)) return false;
  return true;
}

static void drop_idle_copies(Builder *b, Accesses stores) {
  FOR_EACH(store, stores) {
    Access load;
    if (!tile_access(store->op, store) || !store->writes) continue;
    Op grid = op_parent(store->op);
    if (tile_access(value_def(store->tile), &load) && SAME(load.buffer, store->buffer) &&
        overwrites(store, &load) && SAME(block_first(op_body(grid, 0)), load.op) &&
        SAME(op_next(load.op), store->op) && !op_next(store->op).ptr)
      erase_op(b, grid);
  }
}

static void take_over_a_source(Builder *b, Op alloc) {
  Value fresh = op_result(alloc, 0);
  Accesses own = {0}, stores = {0};
  if (!shape_is_static(value_shape(fresh)) || !direct_accesses(b->arena, fresh, &own)) return;
  FOR_EACH(access, own)
    if (access->writes) VEC_PUSH(b->arena, &stores, *access);
  FOR_EACH(store, stores) {
    Accesses beside = accesses_in(b->arena, op_parent(store->op));
    FOR_EACH(load, beside) {
      if (!overwrites(store, load) || !may_take_over(b->arena, fresh, own, load->buffer)) continue;
      replace_op(b, alloc, VALUES(load->buffer));
      return drop_idle_copies(b, stores);
    }
  }
}

bool work_in_place(Pass *pass) {
  if (pass->target->staged) return true; // a chip's loads and stores should overlap instead
  OpVec allocations = ops_named(pass->builder->arena, pass->module, EXEC_ALLOC);
  FOR_EACH(alloc, allocations) take_over_a_source(pass->builder, *alloc);
  return true;
}
