#include "analysis/effects.h"
#include "exec/exec.h"
#include "ops/tensor.h"
#include "tile/tile.h"

typedef enum { NOTHING, READ, WRITE } Effect;

static bool makes_alias(Op op) {
  return op_result_count(op) == 1 && type_is_buffer(value_type(op_result(op, 0))) &&
         !SAME(buffer_root(op_result(op, 0)), op_result(op, 0));
}

static Effect effect_on_operand(Op op, int index) {
  if (is_memref_dim(op) || makes_alias(op)) return NOTHING;
  if (is_tile_routine(op)) return tile_writes_operand(op, index) ? WRITE : READ;
  bool reads = is_tensor_view(op) || is_tile_load(op) || is_memref_load(op) || is_exec_record(op);
  return reads ? READ : WRITE;
}

bool uses_contents(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (type_is_buffer(value_type(op_operand(op, i)))) return effect_on_operand(op, i) != NOTHING;
  return false;
}

static bool has_effect(Op outer, Value root, Effect least) {
  for (Op op = outer; op.ptr; op = op_next_nested(outer, op))
    for (int i = 0; i < op_operand_count(op); i++) {
      Value operand = op_operand(op, i);
      if (type_is_buffer(value_type(operand)) && effect_on_operand(op, i) >= least &&
          SAME(buffer_root(operand), root))
        return true;
    }
  return false;
}

bool writes_buffer(Op op, Value root) { return has_effect(op, root, WRITE); }
bool touches_buffer(Op op, Value root) { return has_effect(op, root, READ); }

static bool is_read_outside(Value buffer, Op a, Op b) {
  FOR_USES(use, buffer) {
    Op user = use_owner(use);
    bool harmless =
        is_tile_store(user) || is_memref_dim(user) || op_contains(a, user) || op_contains(b, user);
    if (makes_alias(user) ? is_read_outside(op_result(user, 0), a, b) : !harmless) return true;
  }
  return false;
}

bool is_private_to(Value root, Op a, Op b) {
  return is_exec_alloc(value_def(root)) && !is_read_outside(root, a, b);
}

ValueVec captured_values(Arena *arena, Op outer) {
  ValueVec values = {0};
  Map seen = {0};
  for (Op op = outer; op.ptr; op = op_next_nested(outer, op))
    for (int i = 0; i < op_operand_count(op); i++) {
      Value value = op_operand(op, i);
      if (is_arith_constant(value_def(value)) || value_is_inside(value, outer) ||
          map_get(&seen, value.ptr))
        continue;
      map_put(arena, &seen, value.ptr, value.ptr);
      VEC_PUSH(arena, &values, value);
    }
  return values;
}

bool fits_one_task(Arena *arena, Op op) {
  int buffers = 0, scalars = 0;
  ValueVec captured = captured_values(arena, op);
  FOR_EACH(value, captured) {
    Type type = value_type(*value);
    if (type_is_buffer(type)) buffers++;
    else if (mlirTypeIsAIndex(type) || type_is(type, PTO_I32) || type_is(type, PTO_F32)) scalars++;
    else return false;
  }
  return buffers <= PTO_MAX_TASK_TENSORS && scalars <= PTO_MAX_TASK_SCALARS;
}
