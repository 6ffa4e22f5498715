// Stops a run that would lose data, in a function that is marked `pto_tensor.lossless`.
//
// Where operands meet, the result is valid only as far as the shortest. That loses nothing if the
// longer one is a filler, if the program itself shortened the other, or if the result's place is
// no longer either. So the pass follows how far the data reaches, and compares that with the valid
// extent where it matters: in stores, along the axis of a reduction, and in what a loop carries.
#include "common/rows.h"
#include "exec/exec.h"
#include "index/index.h"
#include "passes/passes.h"
#include "passes/tensor/axes.h"

typedef struct {
  Value data;      // how far the longest operand has data; null for the valid extent itself
  Value limit;     // beyond which the program has asked for nothing, or null
  Value vital;     // how far data reaches that no such limit excuses, or null
  TensorAxis like; // an earlier axis that has the same valid extent, if there is one
} Reach;

typedef struct {
  Builder *b;
  Map facts, reaches; // by value, with an entry for each axis
} Guard;

static Reach *reaches_of(Guard *g, Value tensor) {
  Reach *all = map_get(&g->reaches, tensor.ptr);
  if (!all)
    map_put(g->b->arena, &g->reaches, tensor.ptr,
            all = ARENA_NEW(g->b->arena, Reach, PTO_MAX_RANK));
  return all;
}

static Reach reach_of(Guard *g, TensorAxis axis) { return reaches_of(g, axis.tensor)[axis.index]; }

static TensorAxis earliest(Guard *g, TensorAxis axis) {
  return reach_of(g, axis).like.tensor.ptr ? reach_of(g, axis).like : axis;
}

static Value extent_of(Guard *g, TensorAxis axis) {
  axis = earliest(g, axis);
  return build_extent(g->b, axis.tensor, axis.index);
}

static Value data_of(Guard *g, TensorAxis axis) {
  if (!facts_of(&g->facts, axis).data) return index_const(g->b, 0);
  Value data = reach_of(g, axis).data;
  return data.ptr ? data : extent_of(g, axis);
}

// A null operand is left out.
static Value join(Builder *b, Value (*pick)(Builder *, Value, Value), Value x, Value y) {
  return x.ptr && y.ptr ? pick(b, x, y) : x.ptr ? x : y;
}

static bool same_axis(TensorAxis a, TensorAxis b) {
  return SAME(a.tensor, b.tensor) && a.index == b.index;
}

static Reach meet(Guard *g, TensorAxes axes) {
  Reach all = {0};
  bool one_extent = true; // among those that are partial
  FOR_EACH(axis, axes) {
    all.limit = join(g->b, index_min, all.limit, reach_of(g, *axis).limit);
    all.vital = join(g->b, index_max, all.vital, reach_of(g, *axis).vital);
    if (!facts_of(&g->facts, *axis).partial) continue;
    one_extent &= !all.like.tensor.ptr || same_axis(all.like, earliest(g, *axis));
    all.like = earliest(g, *axis);
  }
  bool exact = one_extent; // the data reaches just as far as the result is valid
  FOR_EACH(axis, axes) {
    AxisFacts facts = facts_of(&g->facts, *axis);
    exact &=
        !facts.data || (!reach_of(g, *axis).data.ptr && facts.partial == !!all.like.tensor.ptr);
  }
  if (!one_extent) all.like = (TensorAxis){0};
  FOR_EACH(axis, axes)
    if (!exact) all.data = join(g->b, index_max, all.data, data_of(g, *axis));
  return all;
}

static void require_kept(Builder *b, Value wanted, Value valid, int axis) {
  const char *message = arena_printf(
      b->arena,
      "this would lose data: operands with {} and {} valid elements on axis %d have met. Pad the "
      "shorter one with fillpad, or cut the longer one to the same valid_shape",
      axis);
  build_require(b, index_is_le(b, wanted, valid), message, VALUES(wanted, valid));
}

// For axes whose every valid element counts.
static void require_all_data(Guard *g, TensorAxes axes) {
  Builder *b = g->b;
  Reach all = meet(g, axes);
  if (!all.data.ptr) return;
  Value valid = {0}, wanted = join(b, index_min, all.data, all.limit);
  FOR_EACH(axis, axes) valid = join(b, index_min, valid, extent_of(g, *axis));
  require_kept(b, join(b, index_max, wanted, all.vital), valid, axes.at[0].index);
}

static void require_data(Guard *g, TensorAxis axis) {
  require_all_data(g, (TensorAxes){&axis, 1, 1});
}

static Value past(Builder *b, Value reach, Value offset) {
  if (!reach.ptr || !offset.ptr) return reach;
  return index_max(b, index_sub(b, reach, offset), index_const(b, 0));
}

// A slice takes what the program asks for, so nothing beyond it is vital.
static Reach sliced_reach(Guard *g, const Origin *origin, TensorAxis own) {
  Builder *b = g->b;
  Reach whole = reach_of(g, origin->sources.at[0]);
  Reach reach = {past(b, whole.data, origin->offset),
                 .limit = past(b, whole.limit, origin->offset)};
  int64_t size = value_shape(own.tensor).dims[own.index];
  Group valid = given_valid(value_def(own.tensor));
  if (!reach.data.ptr) return reach;
  if (size != DYNAMIC) reach.data = index_min(b, reach.data, index_const(b, size));
  else if (valid.count) reach.data = index_min(b, reach.data, group_at(valid, own.index));
  return reach;
}

static Reach result_reach(Guard *g, Op op, int d) {
  Builder *b = g->b;
  Origin origin = limited_origin(b->arena, op, d);
  TensorAxis own = {op_result(op, 0), d};
  AxisFacts facts = facts_of(&g->facts, own);
  Reach reach = {0};
  build_before(b, op);
  if (origin.kind == AXIS_MEETS) reach = meet(g, origin.sources);
  else if (origin.kind == AXIS_SLICED) reach = sliced_reach(g, &origin, own);
  else if (!is_tensor_view(op))
    FOR_EACH(source, origin.sources) require_data(g, *source);
  if (origin.kind == AXIS_PADDED && facts_of(&g->facts, origin.sources.at[0]).partial)
    reach.data = data_of(g, origin.sources.at[0]);
  build_after(b, op);
  reach.limit = join(b, index_min, reach.limit, origin.limit);
  bool repeats_limited = false;
  FOR_EACH(unit, origin.repeated) repeats_limited |= facts_of(&g->facts, *unit).limited;
  if (origin.limit.ptr || repeats_limited) reach.like = (TensorAxis){0};
  if (repeats_limited || (facts.limited && !reach.limit.ptr)) reach.limit = extent_of(g, own);
  if (origin.limit.ptr || repeats_limited)
    reach.vital =
        facts.data && !reach.data.ptr && !repeats_limited ? extent_of(g, own) : (Value){0};
  return reach;
}

// Whether some other axis has nothing valid, so that nothing at all is written.
static Value is_otherwise_empty(Guard *g, Value tensor, int axis) {
  Builder *b = g->b;
  Value count = index_const(b, 1);
  for (int d = 0; d < value_shape(tensor).rank; d++)
    if (d != axis && facts_of(&g->facts, (TensorAxis){tensor, d}).limited)
      count = index_mul(b, count, build_extent(b, tensor, d));
  return index_is_le(b, count, index_const(b, 0));
}

static void guard_assemble(Guard *g, Op op) {
  Builder *b = g->b;
  Value source = tensor_assemble_source(op);
  bool placed = tensor_assemble_offsets(op).count;
  for (int d = 0; d < value_shape(source).rank; d++) {
    TensorAxis axis = {source, d};
    Reach reach = reach_of(g, axis);
    if (!facts_of(&g->facts, axis).data || (!placed && !reach.data.ptr)) continue;
    Value size = buffer_dim(b, tensor_assemble_buffer(op), d), valid = extent_of(g, axis);
    Value offset = placed ? group_at(tensor_assemble_offsets(op), d) : index_const(b, 0);
    Value room = past(b, size, offset), data = join(b, index_min, reach.data, valid);
    if (reach.data.ptr)
      require_kept(b, index_min(b, join(b, index_min, reach.data, reach.limit), room), valid, d);
    if (!placed) continue;
    build_require(b, index_either(b, is_otherwise_empty(g, source, d), index_is_le(b, data, room)),
                  arena_printf(b->arena,
                               "this would lose data: {} elements from {} on do not fit on axis "
                               "%d, which has {}",
                               d),
                  VALUES(data, offset, size));
  }
}

static void guard_tensor_op(Guard *g, Op op) {
  Arena *arena = g->b->arena;
  build_before(g->b, op);
  if (is_tensor_assemble(op)) guard_assemble(g, op);
  int rank = op_operand_count(op) ? value_shape(source_of(op)).rank : 0;
  for (int d = 0; d < rank; d++)
    if (is_tensor_scatter(op) || (is_tensor_meet(op) && d == axis_of(op)))
      require_all_data(g, operands_origin(arena, op, d, rank).sources);
  if (is_tensor_matmul(op)) {
    TensorAxis depths[] = {{tensor_matmul_lhs(op), matmul_axes(op).lhs_k},
                           {tensor_matmul_rhs(op), matmul_axes(op).rhs_k}};
    require_all_data(g, (TensorAxes){depths, 2, 2});
  }
  if (!op_result_count(op) || !type_is_tensor(value_type(op_result(op, 0)))) return;
  for (int d = 0; d < value_shape(op_result(op, 0)).rank; d++)
    reaches_of(g, op_result(op, 0))[d] = result_reach(g, op, d);
}

static void guard_block(Guard *g, Block block);

// The same loop or branch, with more results, which its blocks already yield.
static Op with_more_results(Guard *g, Op op, Values initial, int more) {
  Builder *b = g->b;
  TypeVec types = {0};
  for (int i = 0; i < op_result_count(op) + more; i++)
    VEC_PUSH(b->arena, &types,
             i < op_result_count(op) ? value_type(op_result(op, i)) : index_type(b));
  build_before(b, op);
  Op wider = BUILD(b, op_name(op), .results = TYPES_OF(types), .regions = op_region_count(op),
                   .operands = values_join(b->arena, op_operands(b->arena, op), initial));
  for (int i = 0; i < op_region_count(op); i++)
    mlirRegionTakeBody(mlirOperationGetRegion(wider, i), mlirOperationGetRegion(op, i));
  ValueVec results = {0};
  for (int i = 0; i < op_result_count(op); i++) {
    VEC_PUSH(b->arena, &results, op_result(wider, i));
    map_put(b->arena, &g->reaches, op_result(wider, i).ptr, NULL);
    map_put(b->arena, &g->facts, op_result(wider, i).ptr, map_get(&g->facts, op_result(op, i).ptr));
  }
  replace_op(b, op, VALUES_OF(results));
  return wider;
}

// `data` may be null. The state of a loop is vital: one iteration may not drop another's part of
// it.
static void set_merged(Guard *g, TensorAxis axis, Value data, bool vital) {
  AxisFacts facts = facts_of(&g->facts, axis);
  Reach *reach = &reaches_of(g, axis.tensor)[axis.index];
  *reach = (Reach){data, .limit = facts.limited ? extent_of(g, axis) : (Value){0}};
  if (vital && facts.data && facts.partial) reach->vital = data_of(g, axis);
}

static Value kept_data(Guard *g, TensorAxis axis) {
  return join(g->b, index_min, data_of(g, axis), extent_of(g, axis));
}

// One axis of a result of a loop or a branch. If it may be partly valid, how far its data reaches
// is passed on too, since a filler that comes in may leave as data.
typedef struct {
  int result, index;
  int slot; // among the added results, or -1
  bool vital;
} Passed;
typedef VEC(Passed) PassedVec;

static PassedVec passed_axes(Guard *g, Op op, int *out_added) {
  PassedVec all = {0};
  for (int i = 0; i < op_result_count(op); i++) {
    Value result = op_result(op, i);
    for (int d = 0; type_is_tensor(value_type(result)) && d < value_shape(result).rank; d++) {
      AxisFacts facts = facts_of(&g->facts, (TensorAxis){result, d});
      int slot = facts.partial && facts.data ? (*out_added)++ : -1;
      VEC_PUSH(g->b->arena, &all, (Passed){i, d, slot, is_scf_for(op)});
    }
  }
  return all;
}

// Gives the first values of what is added.
static Values enter_loop(Guard *g, Op loop, PassedVec passed) {
  Builder *b = g->b;
  ValueVec added = {0};
  FOR_EACH(each, passed) {
    TensorAxis initial = {for_initial(loop, each->result), each->index};
    Value data = {0};
    build_before(b, loop);
    require_data(g, initial);
    if (each->slot >= 0) {
      VEC_PUSH(b->arena, &added, kept_data(g, initial));
      data = mlirBlockAddArgument(op_body(loop, 0), index_type(b), b->loc);
    }
    build_at_start(b, op_body(loop, 0));
    set_merged(g, (TensorAxis){for_carried(loop, each->result), each->index}, data, true);
  }
  return VALUES_OF(added);
}

static void leave_block(Guard *g, Op yield, PassedVec passed) {
  Builder *b = g->b;
  ValueVec added = {0};
  FOR_EACH(each, passed) {
    TensorAxis axis = {op_operand(yield, each->result), each->index};
    build_before(b, yield);
    b->loc = value_loc(axis.tensor);
    require_data(g, axis);
    each->vital |= reach_of(g, axis).vital.ptr != NULL;
    if (each->slot >= 0) VEC_PUSH(b->arena, &added, kept_data(g, axis));
  }
  Values all = values_join(b->arena, op_operands(b->arena, yield), VALUES_OF(added));
  mlirOperationSetOperands(yield, (intptr_t)all.len, all.at);
}

static void guard_control(Guard *g, Op op) {
  int count = op_result_count(op), added = 0;
  PassedVec passed = passed_axes(g, op, &added);
  Values initial = is_scf_for(op) ? enter_loop(g, op, passed) : NO_VALUES;
  for (int region = 0; region < op_region_count(op) && op_body(op, region).ptr; region++) {
    guard_block(g, op_body(op, region));
    leave_block(g, block_terminator(op_body(op, region)), passed);
  }
  if (added) op = with_more_results(g, op, initial, added);
  build_after(g->b, op);
  FOR_EACH(each, passed)
    set_merged(g, (TensorAxis){op_result(op, each->result), each->index},
               each->slot < 0 ? (Value){0} : op_result(op, count + each->slot), each->vital);
}

static void guard_block(Guard *g, Block block) {
  FOR_OPS(op, block) {
    if (is_scf_for(op) || is_scf_if(op)) guard_control(g, op);
    else if (op_in_dialect(op, "pto_tensor")) guard_tensor_op(g, op);
  }
}

static void pack_reshapes(Builder *b, Op func, const Map *facts) {
  typedef struct {
    Op op;
    AxisFacts source[PTO_MAX_RANK];
  } Packed;
  VEC(Packed) packed = {0}; // first all are found, since rewriting makes values without facts
  FOR_NESTED(op, func) {
    if (!is_tensor_reshape(op) || !tensor_reshape_packed(op)) continue;
    Packed each = {.op = op};
    for (int d = 0; d < value_shape(source_of(op)).rank; d++)
      each.source[d] = facts_of(facts, (TensorAxis){source_of(op), d});
    VEC_PUSH(b->arena, &packed, each);
  }
  FOR_EACH(each, packed) pack_reshape(b, each->op, each->source);
}

bool guard_extents(Pass *pass) {
  Builder *b = pass->builder;
  FOR_OPS(func, op_body(pass->module, 0)) {
    if (!op_has_attr(func, LOSSLESS_ATTR)) continue;
    op_set_attr(func, LOSSLESS_ATTR, (Attr){0});
    Guard g = {b, .facts = find_axis_facts(b->arena, func)};
    guard_block(&g, op_body(func, 0));
    pack_reshapes(b, func, &g.facts);
  }
  return true;
}
