// TROUTINE: finds the routine of a name, and declares its accesses.
#include "tile/routine.h"

#include "ptoc/block.h"

bool pto_routine_expects(const PtoRoutine *r, bool condition, const char *what) {
  if (!condition) pto_step_fault(r->step, "expects %s", what);
  return condition;
}

int pto_routine_axis(const PtoRoutine *r) {
  int64_t axis = r->options[0];
  bool valid = pto_routine_expects(r, axis < 0 && axis >= -PTO_MAX_RANK, "an axis from -5 to -1");
  return valid ? (int)(PTO_MAX_RANK + axis) : 0;
}

PtoFunction pto_routine_join(const PtoRoutine *r) {
  static const PtoFunction joins[] = {PTO_FN_ADD, PTO_FN_MUL, PTO_FN_MAX, PTO_FN_MIN};
  bool valid =
      pto_routine_expects(r, (uint64_t)r->options[1] < PTO_JOIN_REPLACE, "a join from 0 to 3");
  return joins[valid ? r->options[1] : 0];
}

bool pto_routine_fits(const PtoGlobal *tensor, const PtoGlobal *like, int except, bool repeat) {
  for (int d = 0; d < PTO_MAX_RANK; d++)
    if (d != except && tensor->extents[d] != like->extents[d] &&
        !(repeat && tensor->extents[d] == 1))
      return false;
  return true;
}

PtoPlanes pto_planes(const PtoRoutine *r, int leader, int axis) {
  return (PtoPlanes){r, &r->tensors[leader], .row = axis == PTO_LAST_AXIS ? axis - 1 : axis};
}

bool pto_planes_next(PtoPlanes *planes) {
  const PtoRoutine *r = planes->routine;
  const int64_t *extents = planes->leader->extents;
  int64_t rest = planes->next++, offsets[PTO_ROUTINE_TENSORS] = {0};
  for (int d = PTO_LAST_AXIS; d >= 0; d--) {
    if (!extents[d]) return false;
    if (d == planes->row || d == PTO_LAST_AXIS || extents[d] == 1) continue;
    for (int i = 0; i < r->count; i++) offsets[i] += rest % extents[d] * r->tensors[i].strides[d];
    rest /= extents[d];
  }
  for (int i = 0; i < r->count; i++) {
    const PtoGlobal *t = &r->tensors[i];
    planes->at[i] = pto_view_strided((char *)t->address + offsets[i] * pto_bits(t->element) / 8,
                                     t->element, t->extents[planes->row], t->extents[PTO_LAST_AXIS],
                                     t->strides[planes->row], t->strides[PTO_LAST_AXIS]);
  }
  return !rest && !pto_core_failed(r->step->core);
}

static bool take_tensor(PtoRoutine *r, const PtoFusedOperand *given, int role) {
  if (!pto_routine_expects(r, given->kind == PTO_IS_GLOBAL, "global tensors first")) return false;
  PtoGlobal *tensor = &r->tensors[r->count++];
  *tensor = *(const PtoGlobal *)(r->step->operands[0] = given->memory);
  pto_step_global(r->step, 0, role, INT64_MAX, INT64_MAX);
  for (int d = 0; d < PTO_MAX_RANK; d++)
    if (tensor->extents[d] == 1) tensor->strides[d] = 0;
  bool dense = tensor->extents[PTO_LAST_AXIS] <= 1 || tensor->strides[PTO_LAST_AXIS] == 1;
  return pto_routine_expects(
      r, dense && tensor->format == PTO_LAYOUT_ND && pto_bits(tensor->element) >= 8,
      "row-major tensors of whole bytes");
}

void pto_run_routine(PtoStep *step) {
  static const struct Row {
    const char *name;
    void (*run)(const PtoRoutine *r);
    int tensors, options;
  } rows[] = {
#define ROW(name, tensors, options) {#name, pto_routine_##name, tensors, options},
      PTO_ROUTINES(ROW){0}};
  const char *name = step->operands[0];
  const PtoFusedOperand *given = step->operands[1];
  const struct Row *row = rows;
  while (row->name && strcmp(row->name, name) != 0) row++;
  if (!row->name || step->call->options[0] != row->tensors + row->options)
    return (void)pto_step_fault(step, "no routine '%s' takes %d operands", name,
                                (int)step->call->options[0]);
  if (!pto_core_failed(step->core)) pto_block_poll();
  PtoRoutine r = {.step = step};
  for (int i = 0; i < row->tensors; i++)
    if (!take_tensor(&r, given++, i ? PTO_READ : PTO_WRITE)) return;
  // A scatter keeps the elements that no index names. PTO_UPDATE would mean an atomic add.
  step->operands[0] = given[-row->tensors].memory;
  if (row->run == pto_routine_scatter) pto_step_global(step, 0, PTO_READ, INT64_MAX, INT64_MAX);
  for (int i = 0; i < row->options; i++, given++) {
    if (!pto_routine_expects(&r, given->kind == PTO_IS_INTEGER, "integers after its tensors"))
      return;
    r.options[i] = given->integer;
  }
  row->run(&r);
}
