// Sorts the grids of a loop's body by their place in its pipeline. Fusion then gathers each stage's
// work, and ties none of it to a later matmul that it does not need.
#include "passes/hints.h"
#include "passes/loops/plan.h"
#include "passes/passes.h"

static void sort_body(Builder *b, const Body *body) {
  bool movable = true;
  FOR_EACH(node, body->nodes) {
    movable &= !op_result_count(node->op);
    for (size_t i = 0; i < COUNT(node->bodies); i++)
      if (node->bodies[i]) sort_body(b, node->bodies[i]);
  }
  Node **order = pipeline_order(b->arena, body);
  for (size_t i = 0; movable && i < body->nodes.len; i++) {
    mlirOperationMoveBefore(order[i]->op, block_terminator(body->block));
    if (is_grid(order[i]->op)) set_hint(b, order[i]->op, "lag", attr_int(b, order[i]->lag));
  }
}

static void sort_within(Builder *b, Op parent) {
  for (int region = 0; region < op_region_count(parent); region++)
    FOR_OPS(op, op_body(parent, region)) {
      if (is_scf_for(op) && has_matmul(op) && may_be_fused(op))
        sort_body(b, plan_loop(b->arena, op, false));
      else if (!is_tile_task(op)) sort_within(b, op);
    }
}

bool order_grids(Pass *pass) {
  if (pass->target->staged) sort_within(pass->builder, pass->module);
  return true;
}
