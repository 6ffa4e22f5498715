// Gathers chains while a block is lowered. An op that neither joins the open chain nor depends on
// it is lowered at once, ahead of it.
#include "passes/lower/chains.h"
#include "common/rows.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/tile/dependence.h"
#include <string.h>

enum { HELD = ELEMENTS_VALUES & ~(1 << PTO_U16 | 1 << PTO_U32) };

static bool is_held(Value value) {
  if (!is_tile(value))
    return type_is(value_type(value), PTO_F32) || type_is(value_type(value), PTO_I32);
  return tile_of(value).space == PTO_VEC && element_in(tile_of(value).elem, (Elements)HELD);
}

const char *rounding_step(Type elem) {
  switch (dtype_of(stored_element(elem))->id) {
  case PTO_F16: return "f16";
  case PTO_BF16: return "bf16";
  case PTO_I16: return "i16";
  case PTO_I8: return "i8";
  case PTO_U8: return "u8";
  default: return NULL;
  }
}

static Link arithmetic_link(Op op, bool real) {
  // clang-format off
  static const struct {
    const char *mnemonic, *real[2], *integer[2]; // each as a step, and as the swapped one
  } steps[] = {
      {"add",         {"add", "add"},  {"iadd", "iadd"}},
      {"sub",         {"sub", "rsub"}, {"isub"}},
      {"mul",         {"mul", "mul"},  {"imul", "imul"}},
      {"div",         {"div", "rdiv"}, {0}},
      {"fmod",        {"fmod"},        {"ifmod"}},
      {"maximum",     {"max"},         {"imax", "imax"}}, // of two zeros, max gives the second
      {"minimum",     {"min"},         {"imin", "imin"}},
      {"bitwise_and", {0},             {"and", "and"}},
      {"bitwise_or",  {0},             {"or", "or"}},
      {"bitwise_xor", {0},             {"xor", "xor"}},
      {"shift_left",  {0},             {"shl"}},
      {"shift_right", {0},             {"shr"}},
      {"neg",         {"neg"},         {"ineg"}},
      {"abs", {"abs"}, {0}},     {"exp", {"exp"}, {0}},     {"sqrt", {"sqrt"}, {0}},
      {"rsqrt", {"rsqrt"}, {0}}, {"round", {"round"}, {0}}, {"floor", {"floor"}, {0}},
      {"ceil", {"ceil"}, {0}},   {"trunc", {"trunc"}, {0}}, {"log", {"log"}, {0}},
      {"sum",  {"rowsum"}, {"rowisum"}}, {"prod", {"rowprod"}, {0}},
      {"amax", {"rowmax"}, {"rowimax"}}, {"amin", {"rowmin"},  {"rowimin"}},
  };
  // clang-format on
  bool folds = math_is(op, MATH_REDUCE);
  if (folds &&
      (tile_reduce_axis(op) != COLS || (!real && rounding_step(tile_of(op_result(op, 0)).elem))))
    return (Link){0};
  if (real && is_library_call(op)) return (Link){.kind = LINK_STEP, math_row(op)->name};
  for (size_t i = 0; i < COUNT(steps); i++) {
    const char *const *names = real ? steps[i].real : steps[i].integer;
    if (names[0] && strcmp(steps[i].mnemonic, op_mnemonic(op)) == 0)
      return (Link){.kind = folds ? LINK_FOLD : LINK_STEP, names[0], names[1]};
  }
  return (Link){0};
}

// It stops at the limits of i32, and then wraps.
static Link integer_link(RoundMode mode) {
  if (mode == ROUND_NONE || mode == ROUND_TRUNC) return (Link){.kind = LINK_STEP, "integer"};
  const char *before = mode == ROUND_RINT    ? "round"
                       : mode == ROUND_FLOOR ? "floor"
                       : mode == ROUND_CEIL  ? "ceil"
                                             : NULL;
  return (Link){before ? LINK_STEP : LINK_NONE, "integer", .before = before};
}

// Without a step of its own, a link only rounds or wraps.
static Link cast_link(Op op, Type from, Type to) {
  bool narrow = rounding_step(to);
  if (SAME(from, to) || type_is(to, PTO_BOOL) || (tile_cast_saturate(op) && !type_is(to, PTO_I32)))
    return (Link){0};
  if (!type_is_float(to))
    return type_is_float(from) ? integer_link(tile_cast_mode(op))
                               : (Link){.kind = narrow ? LINK_STEP : LINK_ALIAS};
  bool rounds = narrow || type_is(from, PTO_I32),
       rounds_twice = type_is(from, PTO_I32) && type_is(to, PTO_BF16);
  if ((rounds && tile_cast_mode(op) > ROUND_RINT) || rounds_twice) return (Link){0};
  if (!type_is_float(from)) return (Link){.kind = LINK_STEP, "float"};
  return (Link){.kind = narrow ? LINK_STEP : LINK_ALIAS};
}

// Halves that only move keep to their own instructions: widening would change a NaN's bits.
static Link move_link(Type from, Type to) {
  if (element_bytes(from) != element_bytes(to)) return (Link){0};
  if (element_bytes(from) == 4) return (Link){.kind = LINK_ALIAS};
  if (type_is_float(from) || type_is_float(to)) return (Link){0};
  return (Link){.kind = SAME(stored_element(from), stored_element(to)) ? LINK_ALIAS : LINK_STEP};
}

// Windows on two buffers may overlap, so a store to one is never put off.
static bool is_plain_access(Op op) {
  Access access;
  return op_in_dialect(op, "pto_tile") && tile_access(op, &access) &&
         (!access.window.ptr || (!access.writes && tile_window_sizes(access.window).count == 2)) &&
         is_held(access.tile) && access.axes[ROWS] < access.axes[COLS] &&
         SAME(tile_of(access.tile).elem, value_shape(access.buffer).elem);
}

Link link_of(Op op) {
  if (is_tile_store(op)) return (Link){.kind = is_plain_access(op) ? LINK_STORE : LINK_NONE};
  if (!op_in_dialect(op, "pto_tile") || op_result_count(op) != 1 || !op_operand_count(op) ||
      !is_tile(op_operand(op, 0)) || !is_held(op_result(op, 0)))
    return (Link){0};
  for (int i = 0; i < op_operand_count(op); i++)
    if (!is_held(op_operand(op, i)) && !mlirTypeIsAIndex(value_type(op_operand(op, i))))
      return (Link){0};
  Type from = tile_of(op_operand(op, 0)).elem, to = tile_of(op_result(op, 0)).elem;
  if (math_row(op)) return arithmetic_link(op, type_is_float(from));
  if (is_tile_cast(op)) return cast_link(op, from, to);
  if (is_tile_choose(op)) {
    static const char *const tests[] = {"ieq", "ine", "ilt", "ile", "igt", "ige"};
    return (Link){.kind = LINK_CHOICE, tests[tile_choose_predicate(op)] + type_is_float(from)};
  }
  bool moves = is_tile_move(op) || is_tile_broadcast(op) || is_tile_bitcast(op);
  return moves ? move_link(from, to) : (Link){0};
}

static bool at_most(Value a, Value b) {
  if (a.ptr) return b.ptr ? proven_le(a, b) : proven_at_most(a, 1);
  return !b.ptr || proven_at_least(b, 1);
}

bool same_extent(Value a, Value b) { return at_most(a, b) && at_most(b, a); }

// What the op iterates over.
static Valid domain_of(Op op) {
  bool source = math_is(op, MATH_REDUCE) || !op_result_count(op);
  return tile_valid(source ? op_operand(op, 0) : op_result(op, 0));
}

// Whether each operand has the elements that the op needs, or has one to repeat.
static bool is_covered(Op op) {
  Valid domain = domain_of(op);
  for (int i = 0; i < op_operand_count(op); i++)
    for (int d = ROWS; d <= COLS && is_tile(op_operand(op, i)); d++) {
      Value has = tile_valid(op_operand(op, i)).at[d];
      if (!has.ptr && tile_of(op_operand(op, i)).dims[d] > 1) return false;
      if (!at_most(domain.at[d], has) &&
          !(tile_of(op_operand(op, i)).dims[d] == 1 && at_most((Value){0}, has)))
        return false;
    }
  return true;
}

static bool is_among(const Op *ops, size_t count, Op op) {
  for (size_t i = 0; i < count; i++)
    if (SAME(ops[i], op)) return true;
  return false;
}

static Op store_to(const Op *ops, size_t count, Value buffer) {
  for (size_t i = 0; i < count; i++)
    if (is_tile_store(ops[i]) && SAME(tile_store_buffer(ops[i]), buffer)) return ops[i];
  return (Op){0};
}

static bool is_waiting(const Chains *c, Op op) {
  return is_among(c->waiting.at, c->waiting.len, op) && !lowered(c->l, op_result(op, 0)).ptr;
}

static void stop_waiting(Chains *c, Op op) {
  if (!is_waiting(c, op)) return;
  lower_op(c->l, op);
}

// Whether each element is read by the chain alone, and at the very place where the chain writes it.
static bool is_updated_in_place(const Op *ops, size_t count, Op load, Op store) {
  Access from, to;
  tile_access(load, &from), tile_access(store, &to);
  FOR_USES(use, from.tile)
    if (!is_among(ops, count, use_owner(use))) return false;
  return is_congruent(&from, &to);
}

static bool has_users_left(const Chains *c, Op op) {
  FOR_USES(use, op_result(op, 0))
    if (map_get(&c->chained, use_owner(use).ptr) != c) return true;
  return false;
}

bool updates_in_place(const Lowering *l, Op op) {
  if (!math_is(op, MATH_BINARY) || !has_destination(l, op_result(op, 0))) return false;
  Value carried = tile_binary_lhs(op);
  Op loop = value_owner(carried);
  return !value_def(carried).ptr && value_only_user(carried).ptr && SAME(loop, op_parent(op)) &&
         SAME(yielded(loop, 0, carried_index(carried)), op_result(op, 0));
}

static void build_chain(Lowering *l, Op first, const ChainProgram *program) {
  Builder *b = l->b;
  Value rows = domain_of(first).at[ROWS];
  ValueVec ins = {0}, outs = {0};
  Access access;
  FOR_EACH(tile, program->sources) {
    bool in_place = !lowered(l, *tile).ptr && tile_access(value_def(*tile), &access);
    VEC_PUSH(b->arena, &ins,
             in_place ? access_view(l, &access, valid_of(l, *tile)) : held(l, *tile));
  }
  VEC_PUSH(b->arena, &ins, rows.ptr ? lowered(l, rows) : index_const(b, 1));
  FOR_EACH(scalar, program->scalars) VEC_PUSH(b->arena, &ins, lowered(l, *scalar));
  FOR_EACH(sink, program->sinks) {
    Value out = tile_access(*sink, &access)  ? access_view(l, &access, valid_of(l, access.tile))
                : updates_in_place(l, *sink) ? place_result(l, *sink, true)
                                             : place_apart(l, op_result(*sink, 0));
    VEC_PUSH(b->arena, &outs, out);
  }
  if (outs.len)
    build_instr(b, "tfused", VALUES_OF(ins), VALUES_OF(outs),
                ATTRS({"program", attr_string(b, program->text)}));
}

// One op is always small enough for an instruction.
static void lower_chain(Chains *c, const Op *ops, size_t count) {
  FOR_EACH(load, c->waiting) {
    Op store = store_to(ops, count, buffer_behind(op_operand(*load, 0)));
    if (store.ptr && has_users_left(c, *load) && !is_updated_in_place(ops, count, *load, store))
      stop_waiting(c, *load);
  }
  ChainProgram program;
  if (!write_chain(c->l, ops, count, &program)) {
    lower_chain(c, ops, count / 2);
    return lower_chain(c, ops + count / 2, count - count / 2);
  }
  c->l->b->loc = loc_named(op_loc(ops[count - 1]), NULL);
  build_chain(c->l, ops[0], &program);
  for (size_t i = 0; i < count; i++) map_put(c->l->b->arena, &c->chained, ops[i].ptr, c);
}

static void close_chain(Chains *c) {
  if (c->open.len) lower_chain(c, c->open.at, c->open.len);
  c->open.len = 0;
}

void chains_finish(Chains *c) {
  close_chain(c);
  FOR_EACH(op, c->waiting)
    if (has_users_left(c, *op)) stop_waiting(c, *op);
  c->waiting.len = 0;
}

static bool depends_on_open(const Chains *c, Op op) {
  for (int i = 0; i < op_operand_count(op); i++) {
    Value operand = op_operand(op, i);
    if (is_among(c->open.at, c->open.len, value_def(operand)) ||
        store_to(c->open.at, c->open.len, buffer_behind(operand)).ptr)
      return true;
  }
  return false;
}

// A tile that exists already is stored by the ordinary instruction, as is a copy of halves.
static bool is_worth_storing(const Chains *c, Op store) {
  Op def = value_def(op_operand(store, 0));
  return is_among(c->open.at, c->open.len, def) ||
         (is_waiting(c, def) && !rounding_step(tile_of(op_operand(store, 0)).elem));
}

// Stores to one buffer can share a chain only if their tiles lie side by side.
static bool meets_earlier_store(const Chains *c, Op store) {
  Access access[2];
  tile_access(store, &access[0]);
  FOR_EACH(op, c->open) {
    if (!tile_access(*op, &access[1]) || !SAME(access[0].buffer, access[1].buffer)) continue;
    int64_t col[2];
    for (int i = 0; i < 2; i++)
      if (!value_constant(group_at(access[i].offsets, (int)access[i].axes[COLS]), &col[i]))
        return true;
    int left = col[1] < col[0];
    if (col[left] + tile_of(access[left].tile).dims[COLS] > col[!left]) return true;
  }
  return false;
}

static bool join(Chains *c, Op op) {
  LinkKind kind = link_of(op).kind;
  if (!kind || !(is_covered(op) || is_library_call(op))) return false; // which has no other form
  if (c->open.len && (!same_extent(domain_of(op).at[ROWS], domain_of(c->open.at[0]).at[ROWS]) ||
                      (kind == LINK_STORE && meets_earlier_store(c, op))))
    close_chain(c);
  if (kind == LINK_STORE && !is_worth_storing(c, op)) return false;
  VEC_PUSH(c->l->b->arena, &c->open, op);
  return true;
}

// Whether a fill's scalar is already what its elements are held as.
static bool fills_exactly(Op full) {
  Type elem = tile_of(op_result(full, 0)).elem;
  int64_t value;
  return !rounding_step(elem) ||
         (!type_is_float(elem) && value_constant(tile_full_value(full), &value) && value >= 0 &&
          value <= (type_is(elem, PTO_BOOL) ? 1 : INT8_MAX));
}

static bool can_wait(Op op) {
  if (is_tile_load(op)) return is_plain_access(op);
  return is_tile_full(op) && is_held(op_result(op, 0)) && is_held(op_operand(op, 0)) &&
         fills_exactly(op);
}

// Whether it only makes new values of its operands.
static bool is_pure(Op op) {
  return op_in_dialect(op, "arith") || is_memref_load(op) || math_row(op) || is_tile_load(op) ||
         is_tile_cast(op) || is_tile_iota(op);
}

bool chains_take(Chains *c, Op op) {
  if (!target_is_host(c->l->target)) return false;
  if (op_has_attr(op_enclosing(op, "builtin.module"), "ptoc.unfused")) return false; // to debug
  if (join(c, op)) return true;
  bool overwrites = op_result_count(op) && has_destination(c->l, op_result(op, 0));
  bool waits = can_wait(op) && !overwrites;
  if (!waits && !is_pure(op)) chains_finish(c);
  else if (overwrites || depends_on_open(c, op)) close_chain(c);
  if (waits) VEC_PUSH(c->l->b->arena, &c->waiting, op);
  for (int i = 0; i < op_operand_count(op); i++) stop_waiting(c, value_def(op_operand(op, i)));
  return waits;
}
