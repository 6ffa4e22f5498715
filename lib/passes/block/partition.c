// Makes each task a kernel, which names the buffers that it reads and writes. A fixed task is
// submitted at once, since the program has said how; any other becomes a call for now.
#include "analysis/effects.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/block/cores.h"
#include "passes/block/outline.h"
#include "passes/block/stages.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tile/captures.h"
#include "passes/tile/elements.h"

typedef struct {
  Builder *b;
  Op task;
  bool recomputes;
  Values groups[SCALARS + 1];
  Values operands; // all of those
} Outliner;

// ---- What the kernel is given ----

// A task takes few scalars, and of few types. The arithmetic of one that is fixed or was a loop
// is done again inside, from the values that it started with.
static Value recomputed(Outliner *o, Map *inner, Value value) {
  Op def = value_def(value);
  Type type = value_type(value);
  bool again = is_tile_window(def) || (o->recomputes && is_recomputable(def));
  bool as_index = mlirTypeIsAInteger(type) && !type_is(type, PTO_I32);
  if (value_is_inside(value, o->task) || is_arith_constant(def) || (!again && !as_index))
    return value;
  Value known = {map_get(inner, value.ptr)};
  if (known.ptr) return known;
  Builder *b = o->b;
  if (again) {
    ValueVec operands = {0};
    for (int i = 0; i < op_operand_count(def); i++)
      VEC_PUSH(b->arena, &operands, recomputed(o, inner, op_operand(def, i)));
    Op copy = mlirRewriterBaseClone(b->rewriter, def);
    mlirOperationSetOperands(copy, (intptr_t)operands.len, operands.at);
    known = op_result(copy, value_index(value));
  } else {
    Op next = mlirRewriterBaseGetOperationAfterInsertion(b->rewriter);
    build_before(b, o->task);
    Value number = BUILD_VALUE(b, ARITH_INDEX_CASTUI, index_type(b), .operands = VALUES(value));
    build_before(b, next);
    known = type_is(type, PTO_BOOL)
                ? build_compare(b, CMP_NE, number, index_const(b, 0))
                : BUILD_VALUE(b, ARITH_INDEX_CAST, type, .operands = VALUES(number));
  }
  map_put(b->arena, inner, value.ptr, known.ptr);
  return known;
}

static void recompute_scalars(Outliner *o) {
  Map inner = {0};
  OpVec ops = ops_named(o->b->arena, o->task, NULL);
  if (ops.len) build_before(o->b, ops.at[0]);
  FOR_EACH(op, ops)
    for (int i = 0; i < op_operand_count(*op); i++)
      set_operand(o->b, *op, i, recomputed(o, &inner, op_operand(*op, i)));
}

static Value captured_buffer(Op task, Value buffer) {
  while (value_is_inside(buffer, task) && is_buffer_alias(value_def(buffer)))
    buffer = exec_view_source(value_def(buffer));
  return buffer;
}

// A copy, at the insertion point, of the views and reshapes that lead from a root to `buffer`.
static Value alias_again(Builder *b, Value buffer) {
  if (!is_buffer_alias(value_def(buffer))) return buffer;
  Value source = alias_again(b, exec_view_source(value_def(buffer)));
  Op copy = mlirRewriterBaseClone(b->rewriter, value_def(buffer));
  set_operand(b, copy, EXEC_VIEW_SOURCE, source);
  return op_result(copy, 0);
}

// Hazards are found within a kernel, where two arguments count as distinct. So where one buffer
// would arrive under two names and is written, the kernel makes those names itself.
static void capture_roots(Builder *b, Op task) {
  ValueVec captured = captured_values(b->arena, task);
  FOR_EACH(value, captured) {
    if (!is_buffer_alias(value_def(*value))) continue;
    int names = 0;
    FOR_EACH(other, captured) names += SAME(buffer_root(*other), buffer_root(*value));
    if (names < 2 || !writes_buffer(task, buffer_root(*value))) continue;
    build_at_start(b, op_body(task, 0));
    Value own = alias_again(b, *value);
    FOR_NESTED(op, task)
      for (int i = 0; i < op_operand_count(op); i++)
        if (SAME(op_operand(op, i), *value)) set_operand(b, op, i, own);
  }
}

static Map written_in(Arena *arena, Op task) {
  Map written = {0};
  FOR_NESTED(op, task) {
    Group writes = is_block_call(op) ? block_call_writes(op) : (Group){0};
    for (int i = 0; i < writes.count; i++)
      map_put(arena, &written, buffer_root(group_at(writes, i)).ptr, op.ptr);
    for (int i = 0; !op_result_count(op) && i < op_operand_count(op); i++)
      if (tile_writes_operand(op, i))
        map_put(arena, &written, captured_buffer(task, buffer_behind(op_operand(op, i))).ptr,
                op.ptr);
  }
  return written;
}

static int group_of(Value value, const Map *written) {
  if (!type_is_buffer(value_type(value))) return SCALARS;
  Op root_writer = {map_get(written, buffer_root(value).ptr)};
  return map_get(written, value.ptr) || is_block_call(root_writer) ? WRITES : READS;
}

static void gather_operands(Outliner *o) {
  Arena *arena = o->b->arena;
  ValueVec captured = captured_values(arena, o->task), groups[SCALARS + 1] = {0};
  Map written = written_in(arena, o->task);
  FOR_EACH(value, captured) VEC_PUSH(arena, &groups[group_of(*value, &written)], *value);
  for (int group = READS; group <= SCALARS; group++) {
    o->groups[group] = VALUES_OF(groups[group]);
    o->operands = values_join(arena, o->operands, o->groups[group]);
  }
}

// ---- The kernel ----

static bool was_loop(Arena *arena, Op task) {
  return ops_named(arena, task, BLOCK_CALL).len || has_stages(task);
}

// The task's label; or after the function, and the last thing that the task computes.
static const char *kernel_name(Arena *arena, Op func, Op task) {
  if (tile_task_label(task) && *tile_task_label(task))
    return arena_printf(arena, "%.60s", tile_task_label(task));
  bool loops = was_loop(arena, task);
  FOR_OPS(op, op_body(task, 0)) loops &= !is_tile_stage(op); // it is a chain of grids
  const char *work = loops ? "loop" : "copy";
  FOR_NESTED(op, task)
    if (!loops && op_in_dialect(op, "pto_tile") && op_result_count(op) && !is_tile_load(op))
      work = loc_name(op_loc(op)) ? loc_name(op_loc(op)) : op_mnemonic(op);
  if (hint_label(task, 0)) work = hint_label(task, 0);
  return arena_printf(arena, "%.40s_%.40s", func_func_sym_name(func), work);
}

// Moves the task in, where it uses the kernel's arguments, and constants of its own.
static void fill_kernel(const Outliner *o, Op kernel) {
  Builder *b = o->b;
  Block body = build_block(b, kernel, 0, (Types){0});
  Map inner = {0};
  FOR_EACH(value, o->operands) {
    const char *name = value_name(*value);
    if (!name) name = mlirTypeIsAIndex(value_type(*value)) ? "extent" : "given";
    Value argument = mlirBlockAddArgument(body, value_type(*value), loc_named(b->loc, name));
    map_put(b->arena, &inner, value->ptr, argument.ptr);
  }
  op_set_attr(o->task, HINTS_ATTR, (Attr){0}); // these do not make two kernels differ
  op_set_attr(o->task, "label", (Attr){0});
  mlirOperationRemoveFromParent(o->task);
  mlirBlockAppendOwnedOperation(body, o->task);
  build_before(b, o->task);
  FOR_NESTED(op, kernel)
    for (int i = 0; i < op_operand_count(op); i++) {
      Value value = op_operand(op, i), own = {map_get(&inner, value.ptr)};
      if (value_is_inside(value, kernel)) continue;
      if (!own.ptr) own = op_result(mlirRewriterBaseClone(b->rewriter, value_def(value)), 0);
      map_put(b->arena, &inner, value.ptr, own.ptr);
      set_operand(b, op, i, own);
    }
}

static Attr untracked_places(const Outliner *o, Group untracked) {
  int buffers = (int)(o->operands.len - o->groups[SCALARS].len), count = 0;
  int64_t *places = ARENA_NEW(o->b->arena, int64_t, buffers);
  for (int at = 0; at < buffers; at++) {
    bool listed = false;
    for (int i = 0; i < untracked.count; i++)
      listed |= SAME(group_at(untracked, i), o->operands.at[at]);
    if (listed) places[count++] = at;
  }
  return count ? attr_ints(o->b, places, count) : (Attr){0};
}

// What orders a fixed task goes to its submission.
static void submit(const Outliner *o, Op fixed, Op kernel) {
  Builder *b = o->b;
  build_before(b, fixed);
  Op task = build_submit(b, kernel, o->groups, tile_task_blocks(fixed),
                         group_values(b->arena, tile_task_after(fixed)));
  op_set_attr(task, "together", op_attr(fixed, "together"));
  op_set_attr(task, "manual", op_attr(fixed, "manual"));
  op_set_attr(task, "untracked", untracked_places(o, tile_task_untracked(fixed)));
  replace_op(b, fixed, VALUES(op_result(task, 0)));
}

// A task with the same body, and nothing that orders it.
static Op take_body(Builder *b, Op fixed) {
  build_before(b, fixed);
  Op task = build_tile_task(b, (Types){0}, .steps = tile_task_steps(fixed), .fixed = true,
                            .label = tile_task_label(fixed));
  mlirRegionTakeBody(mlirOperationGetRegion(task, 0), mlirOperationGetRegion(fixed, 0));
  return task;
}

static bool outline(Builder *b, const Target *target, MlirSymbolTable symbols, Op func, Op task) {
  FOR_NESTED(op, task)
    if (op_result_count(op) && is_tile(op_result(op, 0)) &&
        tile_of(op_result(op, 0)).space == NO_SPACE)
      return op_error(op, "has no memory space; run pto-assign-spaces");
  bool fixed = tile_task_fixed(task);
  Outliner o = {b, task, .recomputes = fixed || was_loop(b->arena, task)};
  if (fixed && !cores_at_work(target, task)) return submit(&o, task, (Op){0}), true;
  if (fixed) o.task = take_body(b, task);
  recompute_scalars(&o);
  if (cores_for(target, o.task) == FOR_MIXED || has_stages(o.task))
    capture_roots(b, o.task), recompute_scalars(&o);
  gather_operands(&o);

  build_before(b, func);
  b->loc = loc_named(op_loc(task), NULL);
  Op kernel = build_block_kernel(b, kernel_name(b->arena, func, o.task), cores_for(target, o.task),
                                 (int64_t)o.groups[READS].len, (int64_t)o.groups[WRITES].len);
  mlirSymbolTableInsert(symbols, kernel); // renames it if the name is taken
  if (!fixed) {
    build_before(b, task);
    Op call = build_block_call(b, block_kernel_sym_name(kernel), o.groups[READS], o.groups[WRITES],
                               o.groups[SCALARS]);
    op_set_attr(call, HINTS_ATTR, b->hints);
  }
  fill_kernel(&o, kernel);
  if (fixed) submit(&o, task, kernel);
  return true;
}

bool outline_tasks(Pass *pass, OpVec tasks) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  bool ok = true;
  FOR_EACH(task, tasks) {
    Op func = op_ancestor_in(*task, op_body(pass->module, 0));
    if (ok && is_func_func(func)) ok = outline(pass->builder, pass->target, symbols, func, *task);
  }
  mlirSymbolTableDestroy(symbols);
  return ok;
}

// ---- What stays on the host ----

static bool access_on_host(Rewrite *r, Op op) {
  if (op_enclosing(op, TILE_TASK).ptr) return false;
  Builder *b = r->builder;
  Op window = value_def(tile_read_window(op));
  Value buffer = tile_window_buffer(window), rest = tile_window_offset(window);
  Shape shape = value_shape(buffer);
  build_require(b, tile_window_inside(window), outside_message(b->arena, buffer), NO_VALUES);
  Value place[1 + PTO_MAX_RANK] = {buffer};
  for (int d = shape.rank; d--;) {
    place[1 + d] = d ? index_rem(b, rest, buffer_dim(b, buffer, d)) : rest;
    if (d) rest = index_div(b, rest, buffer_dim(b, buffer, d));
  }
  Values operands = values_at(place, 1 + shape.rank);
  if (is_tile_read(op)) {
    Value element = BUILD_VALUE(b, MEMREF_LOAD, shape.elem, .operands = operands);
    replace_op(b, op, VALUES(scalar_of_element(b, element, value_type(op_result(op, 0)))));
    return true;
  }
  Value element = element_of_scalar(b, tile_write_value(op), shape.elem);
  BUILD(b, MEMREF_STORE, .operands = values_join(b->arena, VALUES(element), operands));
  erase_op(b, op);
  return true;
}

bool partition(Pass *pass) {
  static const Pattern patterns[] = {{TILE_READ, access_on_host}, {TILE_WRITE, access_on_host}};
  return outline_tasks(pass, ops_named(pass->builder->arena, pass->module, TILE_TASK)) &&
         apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
