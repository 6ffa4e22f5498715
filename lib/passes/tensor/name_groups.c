// Gives ops what a setting's keys name them by: `root`, the number of their root function (0
// for the function, then each run-time loop in order), and for a matmul its `order` among the kinds
// of matmul there. Later passes may remove loops, so this is settled early.
#include "passes/hints.h"
#include "passes/passes.h"
#include "tensor/tensor.h"

typedef struct {
  int64_t number;
  OpVec matmuls; // one of each kind
} Root;

static bool same_kind(Op a, Op b) {
  static const char *const attributes[] = {"a_trans", "b_trans", "tile"};
  for (size_t i = 0; i < COUNT(attributes); i++)
    if (!SAME(op_attr(a, attributes[i]), op_attr(b, attributes[i]))) return false;
  for (int i = 0; i < 2; i++)
    if (!SAME(value_type(op_operand(a, i)), value_type(op_operand(b, i)))) return false;
  return SAME(value_type(op_result(a, 0)), value_type(op_result(b, 0)));
}

static int64_t order_in(Arena *arena, Root *root, Op matmul) {
  FOR_EACH(other, root->matmuls)
    if (same_kind(*other, matmul)) return other - root->matmuls.at;
  VEC_PUSH(arena, &root->matmuls, matmul);
  return (int64_t)root->matmuls.len - 1;
}

bool name_groups(Pass *pass) {
  Builder *b = pass->builder;
  Map roots = {0};
  int64_t count = 0;
  bool wanted = pass->target->user_tiles; // a profile shows the keys before any setting uses them
  FOR_NESTED(op, pass->module) wanted |= op_has_attr(op, HINTS_ATTR);
  if (!wanted) return true;
  FOR_NESTED(op, pass->module) {
    if (is_func_func(op) || (is_scf_for(op) && !hint(op, "added").ptr)) {
      Root *root = ARENA_NEW(b->arena, Root, 1);
      root->number = count++;
      map_put(b->arena, &roots, op.ptr, root);
    }
    Op owner = op_enclosing(op, SCF_FOR);
    while (owner.ptr && hint(owner, "added").ptr) owner = op_enclosing(owner, SCF_FOR);
    if (!owner.ptr) owner = op_enclosing(op, FUNC_FUNC);
    if (!op_in_dialect(op, "pto_tensor") || !owner.ptr) continue;
    Root *root = map_get(&roots, owner.ptr);
    set_hint(b, op, "root", attr_int(b, root->number));
    if (is_tensor_matmul(op) && !hint(op, "replaced").ptr)
      set_hint(b, op, "order", attr_int(b, order_in(b->arena, root, op)));
  }
  return true;
}
