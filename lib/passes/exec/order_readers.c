// simpler does not order a write after an earlier read. So a task that reads a buffer which may be
// written later lists it as `ordered`, and is then submitted as if it wrote there too.
#include "exec/exec.h"
#include "passes/passes.h"

// The earliest op that may run again after `task` while `root` is still the same buffer.
static Op earliest_repeated(Op task, Value root) {
  Op earliest = task;
  for (Op op = op_parent(task); op.ptr && !value_is_inside(root, op); op = op_parent(op))
    if (is_scf_for(op) || is_scf_while(op)) earliest = op;
  return earliest;
}

bool order_readers(Pass *pass) {
  Builder *b = pass->builder;
  OpVec ops = ops_named(b->arena, pass->module, NULL);
  Map places = {0}, last_writers = {0}; // both give an op's place in `ops`
  FOR_EACH(op, ops) {
    map_put(b->arena, &places, op->ptr, op);
    Group writes = written_buffers(*op);
    for (int i = 0; i < writes.count; i++)
      map_put(b->arena, &last_writers, buffer_root(group_at(writes, i)).ptr, op);
  }
  FOR_EACH(task, ops) {
    if (!is_exec_submit(*task) || exec_submit_manual(*task)) continue;
    int64_t ordered[PTO_MAX_TASK_TENSORS];
    int count = 0;
    for (int i = 0; i < exec_submit_reads(*task).count; i++) {
      Value root = buffer_root(op_operand(*task, i));
      const Op *writer = map_get(&last_writers, root.ptr);
      if (is_passed_on(root) ||
          (writer && writer > (const Op *)map_get(&places, earliest_repeated(*task, root).ptr)))
        ordered[count++] = i;
    }
    op_set_attr(*task, "ordered", count ? attr_ints(b, ordered, count) : (Attr){0});
  }
  return true;
}
