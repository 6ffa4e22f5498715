#include "pto/variables.h"
#include "ir/build.h"

// The values at one position of an scf op's carried values or results.
static void push_position(Arena *arena, ValueVec *values, Op op, int i, bool before) {
  if (is_scf_for(op)) {
    VEC_PUSH(arena, values, for_initial(op, i));
    VEC_PUSH(arena, values, for_carried(op, i));
    VEC_PUSH(arena, values, yielded(op, 0, i));
  } else if (is_scf_if(op)) {
    for (int r = 0; r < 2; r++) VEC_PUSH(arena, values, yielded(op, r, i));
  } else if (is_scf_while(op) && before) {
    VEC_PUSH(arena, values, op_operand(op, i));
    VEC_PUSH(arena, values, block_arg(op_body(op, 0), i));
    VEC_PUSH(arena, values, yielded(op, 1, i));
    return;
  } else if (is_scf_while(op)) {
    VEC_PUSH(arena, values, yielded(op, 0, i + 1));
    VEC_PUSH(arena, values, block_arg(op_body(op, 1), i));
  } else if (is_arith_select(op)) {
    VEC_PUSH(arena, values, arith_select_true_value(op));
    VEC_PUSH(arena, values, arith_select_false_value(op));
  } else {
    return;
  }
  VEC_PUSH(arena, values, op_result(op, i));
}

static void push_neighbours(Arena *arena, ValueVec *values, Value value, bool *crosses) {
  Op owner = value_owner(value);
  bool is_argument = !value_def(value).ptr;
  bool before = is_argument && SAME(mlirBlockArgumentGetOwner(value), op_body(owner, 0));
  *crosses |= op_in_dialect(owner, "func");
  push_position(arena, values, owner, value_index(value) - (before && is_scf_for(owner)), before);
  FOR_USES(use, value) {
    Op user = use_owner(use);
    int i = use_index(use);
    *crosses |= op_in_dialect(user, "func");
    if (is_scf_yield(user)) push_position(arena, values, op_parent(user), i, true);
    else if (is_scf_condition(user)) push_position(arena, values, op_parent(user), i - 1, false);
    else if (is_scf_for(user)) push_position(arena, values, user, i - 3, true);
    else push_position(arena, values, user, is_scf_while(user) ? i : 0, true);
  }
}

ValueVec same_variable(Arena *arena, Value value, bool *out_crosses) {
  ValueVec found = {0}, pending = {0};
  Map seen = {0};
  *out_crosses = false;
  for (;;) {
    VEC_PUSH(arena, &found, value);
    push_neighbours(arena, &pending, value, out_crosses);
    if (pending.len) map_put(arena, &seen, value.ptr, value.ptr);
    while (pending.len && map_get(&seen, pending.at[pending.len - 1].ptr)) pending.len--;
    if (!pending.len) return found;
    value = pending.at[pending.len - 1];
  }
}

PtoSpace physical_space(Value tile, PtoSpace space) {
  if (space != PTO_SCALING) return space;
  TileBuf type;
  if (tile_buf_read(value_type(tile), &type) && type.box && type.fractal == 32)
    space = type.box == BOX_ROW_MAJOR ? PTO_LEFT_SCALES : PTO_RIGHT_SCALES;
  bool crosses;
  Arena arena = {0};
  ValueVec members = same_variable(&arena, tile, &crosses);
  FOR_EACH(member, members)
    FOR_USES(use, *member) {
      if (SAME(isa_operand(use_owner(use), "lhs_scale"), *member)) space = PTO_LEFT_SCALES;
      if (SAME(isa_operand(use_owner(use), "rhs_scale"), *member)) space = PTO_RIGHT_SCALES;
    }
  arena_free(&arena);
  return space;
}
