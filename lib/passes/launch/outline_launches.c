// Makes a kernel of each core's share of a launch, and submits them as one task. A loop that
// submits tasks gets a scope, unless it carries buffers from trip to trip.
#include "index/index.h"
#include "ir/names.h"
#include "passes/launch/buffers.h"
#include "passes/launch/cores.h"
#include "passes/passes.h"

typedef struct {
  Builder *b;
  MlirSymbolTable symbols;
  Op func, launch;
  Values groups[SCALARS + 1];
  Values operands; // all of those
} Outliner;

static bool is_recomputable(Op op) {
  if (!op_in_dialect(op, "arith")) return op_is(op, "pto_tile.window");
  for (int i = 0; i < op_operand_count(op); i++) {
    Type type = value_type(op_operand(op, i));
    if (!mlirTypeIsAIndex(type) && !type_is(type, PTO_F32) && !type_is(type, PTO_BOOL))
      return false;
  }
  return true;
}

// A task takes few scalars, so arithmetic is done again inside, from the values that it started
// with.
static Value recomputed(Outliner *o, Map *inner, Value value) {
  Op def = value_def(value);
  Type type = value_type(value);
  bool as_index = mlirTypeIsAInteger(type) && !type_is(type, PTO_I32); // no task takes such a type
  if (value_is_inside(value, o->launch) || (!is_recomputable(def) && !as_index)) return value;
  Value known = {map_get(inner, value.ptr)};
  if (known.ptr) return known;
  Builder *b = o->b;
  if (is_recomputable(def)) {
    ValueVec operands = {0};
    for (int i = 0; i < op_operand_count(def); i++)
      VEC_PUSH(b->arena, &operands, recomputed(o, inner, op_operand(def, i)));
    Op copy = mlirRewriterBaseClone(b->rewriter, def);
    mlirOperationSetOperands(copy, (intptr_t)operands.len, operands.at);
    known = op_result(copy, 0);
  } else {
    Op next = mlirRewriterBaseGetOperationAfterInsertion(b->rewriter);
    build_before(b, o->launch);
    Value number = BUILD_VALUE(b, "arith.index_castui", index_type(b), .operands = VALUES(value));
    build_before(b, next);
    known = type_is(type, PTO_BOOL)
                ? build_compare(b, CMP_NE, number, index_const(b, 0))
                : BUILD_VALUE(b, "arith.index_cast", type, .operands = VALUES(number));
  }
  map_put(b->arena, inner, value.ptr, known.ptr);
  return known;
}

static void recompute_scalars(Outliner *o) {
  Map inner = {0};
  OpVec ops = ops_named(o->b->arena, o->launch, NULL);
  if (ops.len) build_before(o->b, ops.at[0]);
  FOR_EACH(op, ops)
    for (int i = 0; i < op_operand_count(*op); i++)
      set_operand(o->b, *op, i, recomputed(o, &inner, op_operand(*op, i)));
}

static bool is_written(Value buffer, Op launch) {
  FOR_USES(use, buffer) {
    Op window = use_owner(use);
    if (!op_is(window, "pto_tile.window") || !op_contains(launch, window)) continue;
    FOR_USES(access, op_result(window, 0))
      if (writes_window(use_owner(access), use_index(access))) return true;
  }
  return false;
}

static void gather_operands(Outliner *o) {
  Arena *arena = o->b->arena;
  ValueVec groups[SCALARS + 1] = {0};
  Map seen = {0};
  FOR_NESTED(op, o->launch)
    for (int i = 0; i < op_operand_count(op); i++) {
      Value value = op_operand(op, i);
      if (map_get(&seen, value.ptr) || value_is_inside(value, o->launch)) continue;
      map_put(arena, &seen, value.ptr, value.ptr);
      int group = !type_is_buffer(value_type(value)) ? SCALARS
                  : is_written(value, o->launch)     ? WRITES
                                                     : READS;
      VEC_PUSH(arena, &groups[group], value);
    }
  for (int group = READS; group <= SCALARS; group++) {
    o->groups[group] = VALUES_OF(groups[group]);
    o->operands = values_join(arena, o->operands, o->groups[group]);
  }
}

// Gives the kernel's name, or null after an error.
static Attr make_kernel(Outliner *o, Core core, const char *suffix) {
  Builder *b = o->b;
  build_before(b, o->launch);
  Op share = mlirRewriterBaseClone(b->rewriter, o->launch);
  if (!keep_share(b, share, core)) return (Attr){0};

  build_before(b, o->func);
  b->loc = loc_named(op_loc(o->launch), NULL);
  const char *name = arena_printf(b->arena, "%.60s%s", op_string_attr(share, "label"), suffix);
  Op kernel = BUILD(b, "pto_block.kernel", .regions = 1,
                    .attrs = ATTRS({"sym_name", attr_string(b, name)},
                                   {"core", attr_string(b, core == CORE_CUBE ? "cube" : "vector")},
                                   {"reads", attr_int(b, (int64_t)o->groups[READS].len)},
                                   {"writes", attr_int(b, (int64_t)o->groups[WRITES].len)}));
  mlirSymbolTableInsert(o->symbols, kernel); // renames it if the name is taken
  Block outer = build_block(b, kernel, 0, (Types){0}), old = op_body(share, 0);
  Map own = {0};
  FOR_EACH(value, o->operands) {
    Loc loc = loc_named(b->loc, value_name(*value) ? value_name(*value) : "given");
    map_put(b->arena, &own, value->ptr, mlirBlockAddArgument(outer, value_type(*value), loc).ptr);
  }
  build_at_end(b, outer);
  Block body = build_block(b, BUILD(b, "pto_tile.core", .regions = 1), 0,
                           TYPES(index_type(b), index_type(b)));
  build_at_end(b, body);
  replace_uses(b, block_arg(old, ARG_LANE), index_const(b, core == CORE_SECOND_VECTOR));
  for (int i = ARG_BLOCK; i <= ARG_BLOCKS; i++)
    replace_uses(b, block_arg(old, i), block_arg(body, i));
  move_contents(b, old);
  erase_op(b, share);
  FOR_NESTED(op, kernel)
    for (int i = 0; i < op_operand_count(op); i++) {
      Value argument = {map_get(&own, op_operand(op, i).ptr)};
      if (argument.ptr) set_operand(b, op, i, argument);
    }
  return attr_symbol(b, op_string_attr(kernel, "sym_name"));
}

static Attr untracked_places(Outliner *o) {
  Group untracked = op_group(o->launch, LAUNCH_UNTRACKED);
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

static bool outline(Outliner *o) {
  static const char *const suffixes[] = {"_cube", "_vector", "_second_vector"};
  Builder *b = o->b;
  unsigned cores = order_cores(b, o->launch);
  if (cores) {
    recompute_scalars(o);
    gather_operands(o);
  }
  NamedAttr attrs[CORE_COUNT + 3] = {[CORE_COUNT] = {"together", op_attr(o->launch, "together")},
                                     {"manual", op_attr(o->launch, "manual")},
                                     {"untracked", untracked_places(o)}};
  for (Core core = 0; core < CORE_COUNT; core++) {
    attrs[core].name = core_attrs[core];
    if (!(cores & 1U << core)) continue;
    attrs[core].value = make_kernel(o, core, cores == 1U << core ? "" : suffixes[core]);
    if (!attrs[core].value.ptr) return false;
  }
  build_before(b, o->launch);
  Value task =
      BUILD_VALUE(b, "pto_exec.submit", value_type(op_result(o->launch, 0)),
                  .groups = GROUPS(o->groups[READS], o->groups[WRITES], o->groups[SCALARS],
                                   VALUES(op_operand(o->launch, LAUNCH_BLOCKS)),
                                   group_values(b->arena, op_group(o->launch, LAUNCH_AFTER))),
                  .attrs = {attrs, COUNT(attrs)});
  replace_op(b, o->launch, VALUES(task));
  return true;
}

// An element that the host reads or writes.
static void access_on_host(Builder *b, Op op) {
  Op window = value_def(applied_input(op, 0));
  Value buffer = op_operand(window, WINDOW_BUFFER), rest = op_operand(window, WINDOW_OFFSET);
  Shape shape = value_shape(buffer);
  build_before(b, op);
  build_require(b, op_operand(window, WINDOW_INSIDE), outside_message(b->arena, buffer), NO_VALUES);
  Value place[1 + PTO_MAX_RANK] = {buffer};
  for (int d = shape.rank; d--;) {
    place[1 + d] = d ? index_rem(b, rest, buffer_dim(b, buffer, d)) : rest;
    if (d) rest = index_div(b, rest, buffer_dim(b, buffer, d));
  }
  Values operands = values_at(place, 1 + shape.rank);
  if (applies(op, "read")) {
    Value element = BUILD_VALUE(b, "memref.load", shape.elem, .operands = operands);
    return replace_op(b, op, VALUES(scalar_of_element(b, element, value_type(op_result(op, 0)))));
  }
  Value element = element_of_scalar(b, applied_input(op, 1), shape.elem);
  BUILD(b, "memref.store", .operands = values_join(b->arena, VALUES(element), operands));
  erase_op(b, op);
}

static void open_scope(Builder *b, Op loop) {
  for (int i = 0; i < op_result_count(loop); i++)
    if (type_is_buffer(value_type(op_result(loop, i)))) return;
  FOR_NESTED(op, loop) {
    if (!op_is(op, "pto_exec.submit") && !op_is(op, "pto_exec.alloc")) continue;
    build_at_start(b, op_body(loop, 0));
    BUILD(b, "pto_exec.scope");
    return;
  }
}

static bool outline_all(Builder *b, MlirSymbolTable symbols, Op func) {
  OpVec launches = ops_named(b->arena, func, "pto_tile.launch");
  FOR_EACH(launch, launches)
    if (!outline(&(Outliner){b, symbols, func, .launch = *launch})) return false;
  OpVec ops = ops_named(b->arena, func, NULL);
  FOR_EACH(op, ops) {
    if (op_is(*op, "scf.for") || op_is(*op, "scf.while")) open_scope(b, *op);
    else if (applies(*op, "read") || applies(*op, "write")) access_on_host(b, *op);
    else if (applied_name(*op)) return op_error(*op, "must be inside a launch");
  }
  return true;
}

bool outline_launches(Pass *pass) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  bool ok = true;
  FOR_OPS(func, op_body(pass->module, 0))
    if (ok && is_host_function(func)) ok = outline_all(pass->builder, symbols, func);
  mlirSymbolTableDestroy(symbols);
  return ok;
}
