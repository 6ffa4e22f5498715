#include "passes/tensor/axes.h"
#include "common/rows.h"
#include "index/facts.h"

static void add_axis(Arena *arena, TensorAxes *axes, Value tensor, int index) {
  VEC_PUSH(arena, axes, (TensorAxis){tensor, index});
}

static Origin from_operand(Arena *arena, Value operand, int axis) {
  Origin origin = {.kind = AXIS_MEETS};
  add_axis(arena, &origin.sources, operand, axis);
  return origin;
}

Origin operands_origin(Arena *arena, Op op, int axis, int rank) {
  Origin origin = {.kind = AXIS_MEETS};
  for (int i = 0; i < op_operand_count(op); i++) {
    Value operand = op_operand(op, i);
    int own = axis - rank + value_shape(operand).rank;
    if (!type_is_tensor(value_type(operand)) || own < 0) continue;
    add_axis(arena, value_shape(operand).dims[own] == 1 ? &origin.repeated : &origin.sources,
             operand, own);
  }
  if (!origin.sources.len) SWAP(origin.sources, origin.repeated);
  return origin;
}

// The valid extent of a dynamic axis is its size, and so no limit.
static Value given_limit(Op op, int axis) {
  int64_t size = value_shape(op_result(op, 0)).dims[axis];
  if (!given_valid(op).count || size == DYNAMIC) return (Value){0};
  Value valid = group_at(given_valid(op), axis);
  return proven_at_least(valid, size) ? (Value){0} : valid;
}

static Origin part_origin(Arena *arena, Op op, int axis) {
  Origin origin = from_operand(arena, source_of(op), axis);
  Group offsets = tensor_slice_offsets(op);
  origin.kind = is_tensor_view(op) ? AXIS_READ : AXIS_SLICED;
  origin.offset = offsets.count ? group_at(offsets, axis) : (Value){0};
  return origin;
}

static Origin reshape_origin(Arena *arena, Op op, int axis) {
  Value source = source_of(op);
  Shape from = value_shape(source), to = value_shape(op_result(op, 0));
  Origin origin = {.kind = AXIS_READ};
  AxisRuns runs = reshape_runs(from, to);
  FOR_EACH(run, runs) {
    if (axis < run->to_first || axis >= run->to_end || to.dims[axis] == 1) continue;
    int made = 0;
    bool first = true;
    for (int d = run->to_first; d < run->to_end; d++)
      made += to.dims[d] != 1, first &= d >= axis || to.dims[d] == 1;
    for (int d = run->from_first; first && d < run->from_end; d++)
      if (from.dims[d] != 1) add_axis(arena, &origin.sources, source, d);
    if (first) origin.kind = made == 1 && origin.sources.len == 1 ? AXIS_MEETS : AXIS_REGROUPS;
  }
  for (int d = 0; !axis && d < from.rank; d++)
    if (from.dims[d] == 1) add_axis(arena, &origin.repeated, source, d);
  return origin;
}

static Origin made_origin(Arena *arena, Op op, int axis) {
  Origin origin = {.kind = AXIS_MEETS};
  if (is_tensor_broadcast(op)) {
    bool repeats = value_shape(source_of(op)).dims[axis] == 1;
    add_axis(arena, repeats ? &origin.repeated : &origin.sources, source_of(op), axis);
  }
  return origin;
}

static Origin factor_origin(Arena *arena, Op matmul, int side) {
  MatmulAxes axes = matmul_axes(matmul);
  Origin origin = from_operand(arena, op_operand(matmul, side), side ? axes.rhs_n : axes.lhs_m);
  Group scales = scales_among(tensor_matmul_extras(matmul));
  if (scales.count)
    add_axis(arena, &origin.sources, group_at(scales, side), MIN(axes.lhs_m, axes.lhs_k));
  return origin;
}

Origin axis_origin(Arena *arena, Op op, int axis) {
  int rank = value_shape(op_result(op, 0)).rank;
  if (is_tensor_view(op) || is_tensor_slice(op)) return part_origin(arena, op, axis);
  if (is_tensor_reshape(op)) return reshape_origin(arena, op, axis);
  if (is_tensor_full(op) || is_tensor_iota(op) || is_tensor_broadcast(op))
    return made_origin(arena, op, axis);
  if (is_tensor_matmul(op) && axis >= rank - 2) return factor_origin(arena, op, axis - rank + 2);
  if (is_tensor_patch_matmul(op))
    return axis ? from_operand(arena, tensor_patch_matmul_weights(op), 0)
                : (Origin){.kind = AXIS_READ};
  if (is_tensor_convolve(op))
    return axis < 2 ? from_operand(arena, op_operand(op, axis), 0) : (Origin){.kind = AXIS_READ};
  axis = transposed_axis(op, axis);
  bool along = axis == axis_of(op), last = axis == rank - 1;
  if (along && is_tensor_gather(op)) return from_operand(arena, tensor_gather_index(op), axis);
  Origin origin = operands_origin(arena, op, axis, rank);
  if (along && !scan_row(op)) origin.kind = AXIS_READ;
  if (is_tensor_fillpad(op)) origin.kind = AXIS_PADDED;
  if ((last && (is_tensor_bitcast(op) || is_tensor_argsort(op))) || (along && is_tensor_concat(op)))
    origin.kind = AXIS_REGROUPS;
  return origin;
}

Origin limited_origin(Arena *arena, Op op, int axis) {
  Origin origin = axis_origin(arena, op, axis);
  origin.limit = given_limit(op, axis);
  return origin;
}

AxisFacts facts_of(const Map *facts, TensorAxis axis) {
  const AxisFacts *all = map_get(facts, axis.tensor.ptr);
  return all ? all[axis.index] : (AxisFacts){.data = true};
}

static AxisFacts either(AxisFacts a, AxisFacts b) {
  return (AxisFacts){a.partial || b.partial, a.data || b.data, a.limited || b.limited};
}

static bool may_overhang(const Origin *origin, int64_t size, bool strict) {
  if (size == DYNAMIC || (size == 1 && !strict) || !origin->sources.len) return false;
  int64_t room = value_shape(origin->sources.at[0].tensor).dims[origin->sources.at[0].index];
  return room == DYNAMIC ||
         !(origin->offset.ptr ? proven_at_most(origin->offset, room - size) : size <= room);
}

static AxisFacts result_facts(Arena *arena, const Map *facts, Op op, int axis, bool strict) {
  Origin origin = limited_origin(arena, op, axis);
  int64_t size = value_shape(op_result(op, 0)).dims[axis];
  AxisFacts found = {.data = origin.kind == AXIS_READ};
  FOR_EACH(source, origin.sources)
    if (origin.kind != AXIS_READ) found = either(found, facts_of(facts, *source));
  FOR_EACH(unit, origin.repeated) {
    AxisFacts own = facts_of(facts, *unit);
    found = either(found, (AxisFacts){own.partial, false, own.limited});
  }
  if (origin.kind == AXIS_PADDED) return (AxisFacts){.data = found.data};
  if (is_tensor_view(op) || origin.kind == AXIS_SLICED)
    found.partial |= may_overhang(&origin, size, strict);
  found.partial = size != DYNAMIC && (found.partial || origin.limit.ptr);
  found.limited |= origin.limit.ptr != NULL;
  return found;
}

typedef struct {
  Arena *arena;
  Map facts;
  bool grew, strict;
} Search;

static void learn(Search *s, Value tensor, int axis, AxisFacts more) {
  AxisFacts *all = map_get(&s->facts, tensor.ptr);
  if (!all)
    map_put(s->arena, &s->facts, tensor.ptr, all = ARENA_NEW(s->arena, AxisFacts, PTO_MAX_RANK));
  AxisFacts old = all[axis], new = all[axis] = either(old, more);
  s->grew |= old.partial != new.partial || old.data != new.data || old.limited != new.limited;
}

static void pass_on(Search *s, Value from, Value to) {
  for (int d = 0; type_is_tensor(value_type(from)) && d < value_shape(from).rank; d++)
    learn(s, to, d, facts_of(&s->facts, (TensorAxis){from, d}));
}

static void visit(Search *s, Op op) {
  Op parent = op_parent(op);
  bool yields = is_scf_yield(op), loop = is_scf_for(yields ? parent : op);
  for (int i = 0; (yields || loop) && i < op_result_count(yields ? parent : op); i++) {
    Value value = yields ? op_operand(op, i) : for_initial(op, i);
    pass_on(s, value, op_result(yields ? parent : op, i));
    if (loop) pass_on(s, value, for_carried(yields ? parent : op, i));
  }
  if (!op_in_dialect(op, "pto_tensor") || !op_result_count(op)) return;
  Value result = op_result(op, 0);
  for (int d = 0; type_is_tensor(value_type(result)) && d < value_shape(result).rank; d++)
    learn(s, result, d, result_facts(s->arena, &s->facts, op, d, s->strict));
}

static Map find_facts(Arena *arena, Op func, bool strict) {
  Search s = {arena, .grew = true, .strict = strict};
  while (s.grew) {
    s.grew = false;
    FOR_NESTED(op, func) visit(&s, op);
  }
  return s.facts;
}

Map find_axis_facts(Arena *arena, Op func) { return find_facts(arena, func, false); }
Map find_strict_axis_facts(Arena *arena, Op func) { return find_facts(arena, func, true); }
