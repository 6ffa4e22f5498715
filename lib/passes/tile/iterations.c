// A buffer that outlives an iteration, and is written, must be reached only through views that move
// on from one iteration to the next by at least as much as they cover.
#include "passes/tile/iterations.h"
#include "analysis/effects.h"
#include "exec/exec.h"
#include "index/facts.h"
#include "index/index.h"
#include "index/linear.h"
#include "ir/names.h"
#include "tile/tile.h"

bool is_scalar_work(Op op) {
  if (op_in_dialect(op, "arith")) return !mlirTypeIsAShaped(value_type(op_result(op, 0)));
  return is_memref_dim(op) || is_buffer_alias(op) || is_exec_require(op) || is_scf_yield(op);
}

// A division is left out, since only a check inside the loop may make it safe.
static bool is_invariant_within(Value value, Op loop, int *steps) {
  Op op = value_def(value);
  if (!value_is_inside(value, loop) || is_arith_constant(op)) return true;
  bool safe = is_arith_addi(op) || is_arith_subi(op) || is_arith_muli(op) || is_arith_minsi(op) ||
              is_arith_maxsi(op) || is_memref_dim(op) || is_buffer_alias(op);
  for (int i = 0; safe && i < op_operand_count(op); i++)
    safe = --*steps > 0 && is_invariant_within(op_operand(op, i), loop, steps);
  return safe;
}

bool is_invariant(Value value, Op loop) { return is_invariant_within(value, loop, &(int){200}); }

// A size that another loop has chosen has no range, but may be seen to be one step at most.
static int64_t most_covered(Linears *linears, Op view, int axis, Op loop) {
  Value size = group_at(exec_view_sizes(view), axis);
  int64_t most = range_of(linears, size).max, step = range_of(linears, scf_for_step(loop)).max;
  return most > step && proven_at_most(size, step) ? step : most;
}

// Whether what `later` covers in any later iteration is apart from what `view` covers now.
static bool move_apart(Linears *linears, Op view, Op later, Op loop) {
  Apart apart = {region_depth(loop) + 1, {1, UNBOUNDED}};
  for (int axis = 0; axis < exec_view_sizes(view).count; axis++) {
    Linear a = linear_of(linears, group_at(exec_view_offsets(view), axis));
    Linear b = linear_of(linears, group_at(exec_view_offsets(later), axis));
    if (linear_disjoint(&a, most_covered(linears, view, axis, loop), &b,
                        most_covered(linears, later, axis, loop), apart))
      return true;
  }
  return false;
}

bool is_shared_out(Arena *arena, Value root, Op loop) {
  OpVec views = {0};
  FOR_NESTED(op, loop)
    for (int i = 0; uses_contents(op) && i < op_operand_count(op); i++) {
      if (!SAME(buffer_root(op_operand(op, i)), root)) continue;
      Op view = value_def(op_operand(op, i));
      if (!is_exec_view(view) || !is_invariant(exec_view_source(view), loop) ||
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

static bool writes_operand(Op op, int index) {
  if (!is_block_call(op)) return tile_writes_operand(op, index);
  Group writes = block_call_writes(op);
  return index >= writes.first && index < writes.first + writes.count;
}

bool iterations_are_independent(Arena *arena, Op loop) {
  int64_t step;
  if (op_result_count(loop) || !value_constant(scf_for_step(loop), &step) || step < 1 ||
      !mlirTypeIsAIndex(value_type(for_index(loop))))
    return false;
  Map seen = {0};
  FOR_NESTED(op, loop)
    for (int i = 0; !op_result_count(op) && i < op_operand_count(op); i++) {
      Value root = buffer_root(op_operand(op, i));
      if (!writes_operand(op, i) || value_is_inside(root, loop) || map_get(&seen, root.ptr))
        continue;
      if (!is_shared_out(arena, root, loop)) return false;
      map_put(arena, &seen, root.ptr, root.ptr);
    }
  return true;
}

// ---- Nests ----

// The loop that is all the work of another; or else null.
static Op only_loop_in(Op outer) {
  Op inner = {0};
  FOR_OPS(op, op_body(outer, 0)) {
    if (is_scalar_work(op)) continue;
    if (inner.ptr || !is_scf_for(op)) return (Op){0};
    inner = op;
  }
  return inner;
}

Nest nest_from(Arena *arena, Op independent) {
  Nest nest = {{independent}, 1};
  for (Op inner; nest.len < MAX_NEST && (inner = only_loop_in(nest.at[nest.len - 1])).ptr;) {
    if (!iterations_are_independent(arena, inner) ||
        !is_invariant(scf_for_lowerBound(inner), independent) ||
        !is_invariant(scf_for_upperBound(inner), independent))
      break;
    nest.at[nest.len++] = inner;
  }
  return nest;
}

static Value hoisted(Builder *b, Value value, Op loop) {
  if (!value_is_inside(value, loop)) return value;
  Op op = value_def(value);
  ValueVec operands = {0};
  for (int i = 0; i < op_operand_count(op); i++)
    VEC_PUSH(b->arena, &operands, hoisted(b, op_operand(op, i), loop));
  Op copy = mlirRewriterBaseClone(b->rewriter, op);
  mlirOperationSetOperands(copy, (intptr_t)operands.len, operands.at);
  return op_result(copy, 0);
}

Value count_iterations(Builder *b, const Nest *nest, Value counts[MAX_NEST]) {
  Op outer = nest->at[0];
  build_before(b, outer);
  Value all = index_const(b, 1);
  for (size_t i = 0; i < nest->len; i++) {
    Value span = index_sub(b, hoisted(b, scf_for_upperBound(nest->at[i]), outer),
                           hoisted(b, scf_for_lowerBound(nest->at[i]), outer));
    counts[i] = index_ceil_div(b, index_max(b, span, index_const(b, 0)),
                               hoisted(b, scf_for_step(nest->at[i]), outer));
    all = index_mul(b, all, counts[i]);
  }
  return all;
}

void build_iteration(Builder *b, const Nest *nest, const Value *numbers) {
  Op loop = mlirRewriterBaseClone(b->rewriter, nest->at[0]);
  for (size_t i = 0; i < nest->len; i++) {
    Op inner = only_loop_in(loop);
    build_before(b, loop);
    Value index =
        index_add(b, scf_for_lowerBound(loop), index_mul(b, numbers[i], scf_for_step(loop)));
    if (!value_name(index)) value_set_name(index, value_name(for_index(loop)));
    replace_uses(b, for_index(loop), index);
    erase_op(b, block_terminator(op_body(loop, 0)));
    move_contents(b, op_body(loop, 0));
    erase_op(b, loop);
    loop = inner;
  }
}
