// Control flow, and the cores that follow it.
//
// Cores that may wait for one another run in step: each op is done by all of them before the next.
// They part only at a loop or a branch that they do not take alike.
#include "exec/exec.h"
#include "interpret/machine.h"
#include "tile/instruction.h"

#define FOR_CORES(m)                                                                               \
  for (int at = (m)->first; at < (m)->end && ((m)->core = at, !(m)->failed); at++)

static void take_results(Machine *m, Op op, Op terminator, int first) {
  FOR_CORES(m)
  for (int i = 0; i < op_result_count(op); i++)
    assign(m, op_result(op, i), op_operand(terminator, first + i));
}

// The state rests in the results between iterations, so carried values may change places.
static void run_for(Machine *m, Op loop) {
  int64_t stop = cell(m, scf_for_upperBound(loop))->integer,
          step = cell(m, scf_for_step(loop))->integer;
  int64_t index = cell(m, scf_for_lowerBound(loop))->integer;
  if (step < 1) return fail(m, loop, "a loop's step must be positive");
  take_results(m, loop, loop, SCF_FOR_INITARGS);
  while (index < stop && !m->failed) {
    FOR_CORES(m) {
      cell(m, for_index(loop))->integer = index;
      for (int i = 0; i < op_result_count(loop); i++)
        assign(m, for_carried(loop, i), op_result(loop, i));
    }
    run_block(m, op_body(loop, 0));
    take_results(m, loop, block_terminator(op_body(loop, 0)), 0);
    if (loop_test(loop).ptr && !index_of(m, loop_test(loop), 0)) break;
    if (__builtin_add_overflow(index, step, &index)) break;
  }
}

static void run_if(Machine *m, Op branch) {
  Block arm = op_body(branch, !cell(m, scf_if_condition(branch))->integer);
  run_block(m, arm);
  if (op_result_count(branch)) take_results(m, branch, block_terminator(arm), 0);
}

static void assign_arguments(Machine *m, Block block, Op from, bool results) {
  for (int i = 0; i < block_arg_count(block); i++)
    assign(m, block_arg(block, i), results ? op_result(from, i) : op_operand(from, i));
}

// Only the host has these.
static void run_while(Machine *m, Op loop) {
  Block before = op_body(loop, 0), after = op_body(loop, 1);
  for (Op given = loop; !m->failed; given = block_terminator(after)) {
    assign_arguments(m, before, given, false);
    run_block(m, before);
    take_results(m, loop, block_terminator(before), SCF_CONDITION_ARGS);
    if (!cell(m, scf_condition_condition(block_terminator(before)))->integer) return;
    assign_arguments(m, after, loop, true);
    run_block(m, after);
  }
}

// Runs the body on these blocks, in step.
static void run_blocks(Machine *m, Op task, int first, int count) {
  m->task = task, m->first_block = first, m->lanes = 1;
  FOR_NESTED(op, task)
    if (is_per_lane(op)) m->lanes = 2;
  m->first = 0, m->end = count * m->lanes;
  run_block(m, op_body(task, 0));
  m->core = m->first = 0, m->end = m->lanes = 1;
}

static void run_points(Machine *m, Op grid) {
  Array points = {.rank = grid_rank(grid)};
  for (int axis = 0; axis < points.rank; axis++)
    points.size[axis] = ceil_div(MAX(index_of(m, grid, axis), 0), grid_step(grid, axis));
  FOR_POSITIONS(p, points) {
    for (int axis = 0; axis < points.rank; axis++) {
      int64_t step = grid_step(grid, axis), offset = p.at[axis] * step;
      cell(m, grid_offset(grid, axis))->integer = offset;
      cell(m, grid_size(grid, axis))->integer = MIN(index_of(m, grid, axis) - offset, step);
    }
    run_block(m, op_body(grid, 0));
  }
}

static void run_task(Machine *m, Op task) {
  if (tile_task_blocks(task).ptr) m->blocks = cell(m, tile_task_blocks(task))->integer;
  if (tile_task_fixed(task)) {
    bool together = ops_named(&m->arena, task, TILE_SYNCALL).len;
    if (m->blocks > MAX_CORES / 2 && together)
      return fail(m, task, "too many blocks wait for one another");
    for (int64_t block = 0; block < (together ? m->blocks > 0 : m->blocks) && !m->failed; block++)
      run_blocks(m, task, (int)block, together ? (int)m->blocks : 1);
    return;
  }
  m->blocks = 1, m->first_block = 0;
  run_points(m, task);
}

static void run_call(Machine *m, Op call) {
  if (!callee_name(call)) return;
  Op kernel = callee_of(call);
  if (!is_block_kernel(kernel))
    return fail(m, call, "the interpreter runs only pto_block's kernels");
  for (Core core = 0; is_exec_submit(call) && core < CORE_COUNT; core++) {
    const char *name = op_string_attr(call, core_attrs[core]);
    if (name && name != callee_name(call))
      return fail(m, call, "the interpreter runs no kernel that is already split");
  }
  if (is_exec_submit(call)) m->blocks = cell(m, exec_submit_blocks(call))->integer;
  assign_arguments(m, op_body(kernel, 0), call, false);
  run_block(m, op_body(kernel, 0));
}

static bool is_taken_alike(Machine *m, Op op) {
  if (loop_test(op).ptr) return false;
  for (int i = 0; i < (is_scf_for(op) ? SCF_FOR_INITARGS : is_scf_if(op)); i++) {
    m->core = m->first;
    int64_t first = index_of(m, op, i);
    FOR_CORES(m)
    if (index_of(m, op, i) != first) return false;
  }
  return true;
}

static void run_region_op(Machine *m, Op op, Step *run) {
  int first = m->first, end = m->end;
  if (is_taken_alike(m, op)) return run(m, op);
  for (int core = first; core < end && !m->failed; core++) {
    m->core = m->first = core, m->end = core + 1;
    run(m, op);
  }
  m->first = first, m->end = end;
}

void run_block(Machine *m, Block block) {
  for (Op op = block_first(block); op.ptr && !m->failed; op = op_next(op)) {
    if (is_tile_again(op)) continue;
    Step *run = is_scf_for(op)                            ? run_for
                : is_scf_if(op)                           ? run_if
                : is_scf_while(op)                        ? run_while
                : is_tile_task(op)                        ? run_task
                : is_tile_stage(op)                       ? run_points
                : is_block_call(op) || is_exec_submit(op) ? run_call
                                                          : NULL;
    if (is_semaphore(op)) continue;
    if (run) run_region_op(m, op, run);
    bool for_first_lane = m->lanes > 1 && !op_result_count(op) && !is_per_lane(op);
    for (int core = m->first; !run && core < m->end && !m->failed; core++) {
      m->core = core;
      if (!for_first_lane || core % m->lanes == 0) run_op(m, op);
    }
  }
}
