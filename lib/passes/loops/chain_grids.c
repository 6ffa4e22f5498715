// Makes one task of vector grids that feed one another but do not fuse, where that is estimated to
// be faster. Each grid becomes a stage. If all that they share stays in its own rows, each block
// takes some rows through every stage; otherwise one block does everything.
#include "analysis/effects.h"
#include "common/checks.h"
#include "index/index.h"
#include "index/linear.h"
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/loops/estimate.h"
#include "passes/loops/plan.h"
#include "passes/passes.h"
#include "passes/tile/captures.h"
#include "passes/tile/dependence.h"
#include "passes/tile/storage.h"

enum {
  MOST_STAGES = 12,
  SCRATCH_ROOM = 8192, // bytes
  MOST_OPS = 800,      // in one task, for the sake of compile time
  MOST_UNIT = 1 << 16  // rows that one block must take together
};

typedef struct {
  Op grids[MOST_STAGES];
  size_t count;
  int64_t unit; // a multiple of each grid's first step; 0 if the rows cannot be shared out
  bool by_rows; // and that is the faster way
  double cycles;
} Chain;

static bool may_be_chained(Op op) { return is_grid(op) && !has_matmul(op) && may_be_stage(op); }

// The scratch that one stage's instructions hide is taken throughout the task.
static bool leaves_room(Arena *arena, const Target *target, Op grid) {
  return grid_footprint(arena, target, grid) + SCRATCH_ROOM <=
         space_usable(&target->spaces[PTO_VEC]);
}

// ---- Rows ----

// The buffer's axis on which an access stays within its point's step of the grid's first axis.
static int axis_in_step(Linears *linears, const Access *access) {
  Op grid = op_enclosing(access->op, TILE_TASK);
  Linear start = linear_of(linears, grid_offset(grid, 0));
  for (int d = 0; d < access->offsets.count; d++) {
    if (stays_in_step(access, d, 0)) return d;
    Linear within = linear_add(linear_of(linears, group_at(access->offsets, d)), start, -1);
    int64_t length = 1;
    for (int side = ROWS; side <= COLS; side++)
      if (access->axes[side] == d) length = tile_of(access->tile).dims[side];
    Range range = linear_range(&within);
    if (range.min >= 0 && range.max <= grid_step(grid, 0) - length) return d;
  }
  return NO_AXIS;
}

// The elements in each place along a whole buffer's first axis that is not of size 1; or else 0.
static int64_t row_elements(Value buffer, int axis) {
  Shape shape = value_shape(buffer);
  int64_t elements = 1;
  for (int d = 0; d < shape.rank; d++) {
    if (d < axis ? shape.dims[d] != 1 : d > axis && shape.dims[d] == DYNAMIC) return 0;
    if (d > axis && __builtin_mul_overflow(elements, shape.dims[d], &elements)) return 0;
  }
  while (is_exec_reshape(value_def(buffer))) buffer = exec_reshape_source(value_def(buffer));
  return is_exec_view(value_def(buffer)) ? 0 : elements;
}

static bool meet_in_rows(Linears *linears, const Conflict *pair) {
  int first = axis_in_step(linears, &pair->first), second = axis_in_step(linears, &pair->second);
  if (first == NO_AXIS || second == NO_AXIS) return false;
  if (SAME(pair->first.buffer, pair->second.buffer)) return first == second;
  int64_t elements = row_elements(pair->first.buffer, first);
  return elements && elements == row_elements(pair->second.buffer, second);
}

static int64_t common_multiple(int64_t a, int64_t b) {
  int64_t multiple = MAX(a, b);
  while (multiple <= MOST_UNIT && multiple % MIN(a, b)) multiple += MAX(a, b);
  return multiple <= MOST_UNIT ? multiple : 0;
}

// ---- Choosing ----

// Scalars are read through a cache, which knows nothing of a task's own stores.
static bool may_follow(Arena *arena, Chain *chain, Op next) {
  Linears linears = {.arena = arena};
  if (chain->unit)
    chain->unit =
        grid_rank(next) && proven_equal(grid_extent(next, 0), grid_extent(chain->grids[0], 0))
            ? common_multiple(chain->unit, grid_step(next, 0))
            : 0;
  size_t ops = ops_named(arena, next, NULL).len;
  for (size_t i = 0; i < chain->count; i++) {
    if (!scopes_may_mix(chain->grids[i], next)) return false;
    ops += ops_named(arena, chain->grids[i], NULL).len;
    Conflicts conflicts = conflicts_between(arena, chain->grids[i], next);
    FOR_EACH(pair, conflicts) {
      if (is_memref_load(pair->first.op) || is_memref_load(pair->second.op)) return false;
      if (chain->unit && !meet_in_rows(&linears, pair)) chain->unit = 0;
    }
  }
  chain->grids[chain->count++] = next;
  return ops <= MOST_OPS && all_fit_one_task(arena, chain->grids, chain->count, 0, 0);
}

typedef struct {
  const Op *at;
  size_t len;
} Grids;

static bool is_tied_to(Arena *arena, Op user, Grids grids) {
  Op task = op_enclosing(user, TILE_TASK);
  FOR_EACH(grid, grids)
    if (SAME(task, *grid) || (is_grid(task) && conflicts_between(arena, task, *grid).len))
      return true;
  return false;
}

// Whether work that writes a buffer, or that reads it, is neither one of `own` nor tied to `rest`.
static bool has_stranger(Arena *arena, Value buffer, bool writing, Grids own, Grids rest) {
  FOR_USES(use, buffer) {
    Op user = use_owner(use);
    bool is_own = false;
    FOR_EACH(grid, own) is_own |= op_contains(*grid, user);
    if (is_buffer_alias(user) ? has_stranger(arena, op_result(user, 0), writing, own, rest)
                              : !is_own && uses_contents(user) &&
                                    tile_writes_operand(user, use_index(use)) == writing &&
                                    !is_tied_to(arena, user, rest))
      return true;
  }
  return false;
}

// Whether work that could run beside `rest` gives `own` an input, or waits for an output.
static bool meets_others(Arena *arena, Grids own, Grids rest, bool outputs) {
  FOR_EACH(grid, own) {
    Accesses accesses = accesses_in(arena, *grid);
    FOR_EACH(access, accesses)
      if (access->writes == outputs &&
          has_stranger(arena, buffer_root(access->buffer), !outputs, own, rest))
        return true;
  }
  return false;
}

// Work that might have run beside other tasks is held up by no more than the start that is saved.
static bool extend(Arena *arena, const Target *target, Chain *chain, Op next) {
  Chain longer = *chain;
  if (chain->count == MOST_STAGES || !may_be_chained(next) || !leaves_room(arena, target, next) ||
      !leaves_room(arena, target, chain->grids[0]) || !may_follow(arena, &longer, next))
    return false;
  double alone = stages_cycles(arena, target, longer.grids, longer.count, 0);
  double shared =
      longer.unit ? stages_cycles(arena, target, longer.grids, longer.count, longer.unit) : alone;
  longer.by_rows = shared < alone, longer.cycles = MIN(shared, alone);
  double start = task_cycles(target), own = grid_cycles(arena, target, next);
  Grids first = {chain->grids, chain->count}, last = {&next, 1};
  if (longer.cycles >= chain->cycles + own ||
      (longer.cycles > own + start && meets_others(arena, last, first, false)) ||
      (longer.cycles > chain->cycles + start && meets_others(arena, first, last, true)))
    return false;
  *chain = longer;
  return true;
}

static Chain chain_from(Arena *arena, const Target *target, Op first) {
  Chain chain = {{first},
                 1,
                 grid_rank(first) ? grid_step(first, 0) : 0,
                 .cycles = grid_cycles(arena, target, first)};
  Accesses all = {0};
  for (Op next = first;;) {
    Accesses own = accesses_in(arena, next);
    FOR_EACH(access, own) VEC_PUSH(arena, &all, *access);
    next = first_dependent(next, all);
    if (!extend(arena, target, &chain, next)) break;
  }
  return chain;
}

// ---- The task ----

static void build_stage(Builder *b, Op grid, Value start, Value rows) {
  Op task = block_owner(mlirRewriterBaseGetInsertionBlock(b->rewriter));
  ValueVec extents = {0};
  for (int axis = 0; axis < grid_rank(grid); axis++)
    VEC_PUSH(b->arena, &extents, !axis && rows.ptr ? rows : grid_extent(grid, axis));
  build_like(b, grid);
  merge_hints(b, grid, task);
  Op stage = build_tile_stage(b, VALUES_OF(extents), tile_task_steps(grid), (Attr){0});
  mlirRegionTakeBody(mlirOperationGetRegion(stage, 0), mlirOperationGetRegion(grid, 0));
  erase_op(b, grid);
  if (!rows.ptr) return;
  build_at_start(b, op_body(stage, 0));
  Value own = grid_offset(stage, 0);
  Value offset = BUILD_VALUE(b, ARITH_ADDI, index_type(b), .operands = VALUES(start, own));
  replace_uses(b, own, offset);
  set_operand(b, value_def(offset), 1, own);
  build_at_end(b, op_body(task, 0));
}

static void build_chain(Builder *b, const Target *target, const Chain *chain) {
  build_before(b, chain->grids[chain->count - 1]);
  Value start = {0}, rows = {0};
  if (chain->by_rows) {
    Value all = index_max(b, grid_extent(chain->grids[0], 0), index_const(b, 0));
    Value unit = index_const(b, chain->unit), units = index_ceil_div(b, all, unit), ends[2];
    Value blocks = index_min(b, units, index_const(b, 2L * chip_of(target)->clusters));
    Op task = build_grid(b, VALUES(blocks), (int64_t[]){1});
    value_set_name(grid_offset(task, 0), "block");
    for (int i = 0; i < 2; i++) {
      Value before = index_mul(b, units, index_add(b, grid_offset(task, 0), index_const(b, i)));
      ends[i] = index_mul(b, index_div(b, before, index_max(b, blocks, index_const(b, 1))), unit);
    }
    start = ends[0], rows = index_sub(b, index_min(b, ends[1], all), start);
  } else {
    build_grid(b, NO_VALUES, NULL);
  }
  for (size_t i = 0; i < chain->count; i++) build_stage(b, chain->grids[i], start, rows);
}

static void chain_within(Builder *b, const Target *target, Op parent) {
  for (int region = 0; region < op_region_count(parent); region++) {
    OpVec grids = {0};
    Map gone = {0};
    FOR_OPS(op, op_body(parent, region)) {
      if (may_be_chained(op)) VEC_PUSH(b->arena, &grids, op);
      else if (!is_tile_task(op)) chain_within(b, target, op);
    }
    FOR_EACH(grid, grids) {
      if (map_get(&gone, grid->ptr)) continue;
      Arena arena = {0};
      Chain chain = chain_from(&arena, target, *grid);
      arena_free(&arena);
      for (size_t i = 0; i < chain.count; i++) map_put(b->arena, &gone, chain.grids[i].ptr, grid);
      if (chain.count > 1) build_chain(b, target, &chain);
    }
  }
}

bool chain_grids(Pass *pass) {
  FOR_OPS(func, op_body(pass->module, 0))
    if (pass->target->staged && is_host_function(func))
      chain_within(pass->builder, pass->target, func);
  return true;
}
