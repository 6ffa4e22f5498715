#include "analysis/effects.h"
#include "exec/exec.h"

typedef enum { NOTHING, READ, WRITE } Effect;

static bool makes_alias(Op op) {
  return op_result_count(op) == 1 && type_is_buffer(value_type(op_result(op, 0))) &&
         !SAME(buffer_root(op_result(op, 0)), op_result(op, 0));
}

static Effect effect_on_operand(Op op) {
  if (op_is(op, "memref.dim") || makes_alias(op)) return NOTHING;
  bool reads =
      op_is(op, "pto_tensor.view") || op_is(op, "pto_tile.load") || op_is(op, "memref.load");
  return reads ? READ : WRITE;
}

bool uses_contents(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (type_is_buffer(value_type(op_operand(op, i)))) return effect_on_operand(op) != NOTHING;
  return false;
}

static bool has_effect(Op outer, Value root, Effect least) {
  for (Op op = outer; op.ptr; op = op_next_nested(outer, op))
    for (int i = 0; i < op_operand_count(op); i++) {
      Value operand = op_operand(op, i);
      if (type_is_buffer(value_type(operand)) && effect_on_operand(op) >= least &&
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
    bool harmless = op_is(user, "pto_tile.store") || op_is(user, "memref.dim") ||
                    op_contains(a, user) || op_contains(b, user);
    if (makes_alias(user) ? is_read_outside(op_result(user, 0), a, b) : !harmless) return true;
  }
  return false;
}

bool is_private_to(Value root, Op a, Op b) {
  return op_is(value_def(root), "pto_exec.alloc") && !is_read_outside(root, a, b);
}

ValueVec captured_values(Arena *arena, Op outer) {
  ValueVec values = {0};
  Map seen = {0};
  for (Op op = outer; op.ptr; op = op_next_nested(outer, op))
    for (int i = 0; i < op_operand_count(op); i++) {
      Value value = op_operand(op, i);
      if (op_is(value_def(value), "arith.constant") || value_is_inside(value, outer) ||
          map_get(&seen, value.ptr))
        continue;
      map_put(arena, &seen, value.ptr, value.ptr);
      VEC_PUSH(arena, &values, value);
    }
  return values;
}
