// Replaces the ops that are made of others, so that later passes meet only the primitives.
#include "passes/passes.h"
#include "passes/tensor/axes.h"
#include "passes/tensor/casts.h"

// A chip divides integers by a long formula.
static bool divide_by_shifting(Rewrite *r, Op op) {
  int64_t divisor;
  if (!r->target->staged || dtype_id(op_result(op, 0)) != PTO_I32 ||
      !value_constant(tensor_binary_rhs(op), &divisor) || divisor < 2 || divisor & (divisor - 1))
    return false;
  Parts p = parts_of(r, op);
  bool is_quotient = op_is(op, TENSOR_FLOOR_DIV);
  Value by = part_integer(p, is_quotient ? __builtin_ctzll((uint64_t)divisor) : divisor - 1);
  return parts_finish(p, part_math(p, is_quotient ? "shift_right" : "bitwise_and",
                                   VALUES(tensor_binary_lhs(op), by)));
}

static bool expand_function(Rewrite *r, Op op) {
  const MathRow *row = math_row(op);
  if (!row || row->isa) return false;
  if ((op_is(op, TENSOR_FLOOR_DIV) || op_is(op, TENSOR_REMAINDER)) && divide_by_shifting(r, op))
    return true;
  Parts p = parts_of(r, op);
  PtoDType wide = has_floats(op_result(op, 0)) ? PTO_F32 : PTO_I32;
  bool is_called = target_is_host(r->target) && wide == PTO_F32 && is_library_call(op);
  if (is_called && dtype_id(op_result(op, 0)) == PTO_F32) return false;
  Value x = part_cast(p, tensor_binary_lhs(op), wide), y = {0};
  if (row->kind == MATH_BINARY)
    y = part_cast(p, tensor_binary_rhs(op), wide), x = part_spread(p, x, y),
    y = part_spread(p, y, x);
  return parts_finish(
      p, is_called ? part_math(p, row->name, values_at((Value[]){x, y}, op_operand_count(op)))
                   : part_formula(p, row->name, x, y));
}

static bool expand_compare(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  return parts_finish(
      p, part_compare(p, tensor_compare_lhs(op), predicate_of(op), tensor_compare_rhs(op)));
}

// A condition that was just compared need never be stored.
static bool expand_where(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value condition = tensor_where_condition(op);
  Op test = value_def(condition);
  bool direct = is_comparison(test);
  Values operands = VALUES(direct ? tensor_choose_lhs(test) : condition,
                           direct ? tensor_choose_rhs(test) : part_integer(p, 0),
                           tensor_where_yes(op), tensor_where_no(op));
  Attr predicate = attr_string(p.b, is_words[direct ? predicate_of(test) : IS_NE]);
  return parts_finish(
      p, part(p, "choose", operands, dtype_id(op_result(op, 0)), ATTRS({"predicate", predicate})));
}

// The least position that holds the extreme, or NaN. No elements give -1.
static bool expand_position(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = source_of(op);
  int axis = axis_of(op), none = INT32_MAX;
  if (dtype_id(x) != PTO_U32) x = part_cast(p, x, has_floats(x) ? PTO_F32 : PTO_I32);
  Value best = part_along(p, is_tensor_argmax(op) ? "amax" : "amin", VALUES(x), axis);
  Value places = part_positions(p, x, axis);
  Value found = EVAL(p, "x == best ? places : none", x, best, places, none);
  if (has_floats(x)) found = EVAL(p, "x == x ? found : places", x, found, places);
  return parts_finish(p, EVAL(p, "n = amin(found, axis); n != none ? n : -1", found, axis, none));
}

// The op's result, put together in a buffer of its own.
typedef struct {
  Parts p;
  Shape shape;
  Value buffer, offsets[PTO_MAX_RANK], extents[PTO_MAX_RANK];
} Canvas;

static Canvas open_canvas(Parts p, const Value *sizes) {
  Canvas c = {p, .shape = value_shape(op_result(p.whole, 0))};
  for (int d = 0; d < c.shape.rank; d++)
    c.offsets[d] = index_const(p.b, 0), c.extents[d] = sizes[d];
  c.buffer =
      build_tensor_declare(p.b, buffer_type(c.shape), dynamic_sizes(p.b->arena, c.shape, sizes));
  return c;
}

static void paste(const Canvas *c, Value tensor) {
  build_tensor_assemble(c->p.b, tensor, c->buffer, .offsets = values_at(c->offsets, c->shape.rank));
}

// Fills what is not valid of a pasted tensor's place, along one axis.
static void fill_rest(Canvas c, Value tensor, int axis, Value scalar) {
  Builder *b = c.p.b;
  if (value_shape(tensor).dims[axis] == DYNAMIC) return;
  Value valid = build_extent(b, tensor, axis);
  c.offsets[axis] = index_add(b, c.offsets[axis], valid);
  c.extents[axis] = index_sub(b, part_size(c.p, tensor, axis), valid);
  paste(&c, part_full(c.p, scalar, c.shape, values_at(c.extents, c.shape.rank)));
}

static bool close_canvas(const Canvas *c) {
  return parts_finish(c->p, build_tensor_view(c->p.b, tensor_type(c->shape), c->buffer, NO_VALUES,
                                              values_at(c->extents, c->shape.rank), true));
}

static bool expand_fillpad(Rewrite *r, Op op) {
  Value source = source_of(op), sizes[PTO_MAX_RANK] = {0};
  int rank = value_shape(source).rank;
  for (int d = 0; d < rank; d++) sizes[d] = part_size(parts_of(r, op), source, d);
  Canvas whole = open_canvas(parts_of(r, op), sizes), rest = whole;
  paste(&whole, source);
  for (int d = 0; d < rank; d++) {
    fill_rest(rest, source, d, tensor_fillpad_value(op));
    rest.extents[d] = build_extent(r->builder, source, d);
  }
  return close_canvas(&whole);
}

// An element's place never depends on valid extents, so zeros follow a part that is not all valid.
static bool expand_concat(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Builder *b = p.b;
  int axis = axis_of(op), count = op_operand_count(op);
  Value sizes[PTO_MAX_RANK] = {0};
  Shape shape = concat_shape(p, op_operands(b->arena, op), axis, sizes);
  Canvas c = open_canvas(p, sizes);
  for (int i = 0; i < count; i++)
    for (int d = 0; d < shape.rank; d++)
      if (d != axis)
        c.extents[d] = index_min(b, c.extents[d], build_extent(b, op_operand(op, i), d));

  Value zero = part_scalar(p, op_result(op, 0), 0);
  for (int i = 0; i < count - 1; i++) {
    paste(&c, op_operand(op, i));
    fill_rest(c, op_operand(op, i), axis, zero);
    c.offsets[axis] = index_add(b, c.offsets[axis], part_size(p, op_operand(op, i), axis));
  }
  Value last = op_operand(op, count - 1);
  paste(&c, last);
  if (shape.dims[axis] == DYNAMIC) fill_rest(c, last, axis, zero);
  else c.extents[axis] = index_add(b, c.offsets[axis], build_extent(b, last, axis));
  return close_canvas(&c);
}

// f32 cannot hold 32 bits, so the keys are sorted by their low half, and then by their high half.
static Value sort_by_halves(Parts p, Value keys) {
  Attr descending = attr_flag(p.b, tensor_argsort_descending(p.whole));
  Value low = part_cast(p, part_cast(p, keys, PTO_U16), PTO_F32);
  Value high = EVAL(p, "keys >> 16", keys);
  Value first = part(p, "argsort", VALUES(low), PTO_I32, ATTRS({"descending", descending}));
  high = part_lookup(p, part_cast(p, high, PTO_F32), first, last_axis(keys));
  Value second = part(p, "argsort", VALUES(high), PTO_I32,
                      ATTRS({"descending", descending}, {"count", tensor_argsort_count(p.whole)}));
  return part_lookup(p, first, second, last_axis(keys));
}

// Whether the keys come from integers, or have had their NaNs replaced as below.
static bool has_no_stray_nan(Value keys) {
  Op def = value_def(keys);
  if (is_tensor_cast(def)) return !type_is_float(element_of(source_of(def)));
  if (!is_tensor_choose(def)) return false;
  Value tested = tensor_choose_lhs(def), kept = tensor_choose_yes(def);
  if (is_tensor_neg(value_def(kept))) kept = source_of(value_def(kept));
  return SAME(tested, tensor_choose_rhs(def)) && SAME(tested, kept) &&
         !is_tensor(tensor_choose_no(def));
}

// The host sorts f32 and i32, either way.
static bool widen_keys(Parts p, Value keys) {
  if (dtype_id(keys) == PTO_F32 || dtype_id(keys) == PTO_I32) return false;
  set_operand(p.b, p.whole, TENSOR_ARGSORT_SOURCE, part_widen(p, keys, element_of(keys), true));
  return true;
}

// The chips sort f32, downwards, and a NaN comes first only if it has no sign.
static bool orient_sort(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value keys = source_of(op);
  bool descending = tensor_argsort_descending(op);
  if (target_is_host(r->target)) return widen_keys(p, keys);
  if (descending && dtype_id(keys) == PTO_F32 && has_no_stray_nan(keys)) return false;
  if (dtype_id(keys) == PTO_I32 || dtype_id(keys) == PTO_U32)
    return parts_finish(p, sort_by_halves(p, keys));
  keys = part_cast(p, keys, PTO_F32);
  if (!descending) keys = part_formula(p, "reversed_key", keys, (Value){0});
  else if (!has_no_stray_nan(keys)) keys = EVAL(p, "keys == keys ? keys : nan", keys);
  op_set_attr(op, "descending", attr_flag(p.b, true));
  set_operand(p.b, op, TENSOR_ARGSORT_SOURCE, keys);
  return true;
}

// A matmul transposes a matrix as it loads it.
static bool absorb_transpose(Rewrite *r, Op op) {
  for (int side = 0; side < 2 && !scales_among(tensor_matmul_extras(op)).count; side++) {
    Op turn = value_def(op_operand(op, side));
    int last = last_axis(op_operand(op, side));
    if (transposed_axis(turn, last) != last - 1) continue;
    const char *flag = side ? "b_trans" : "a_trans";
    op_set_attr(op, flag, attr_flag(r->builder, !op_has_attr(op, flag)));
    set_operand(r->builder, op, side, source_of(turn));
    return true;
  }
  return false;
}

static bool drop(Rewrite *r, Op op) {
  erase_op(r->builder, op);
  return true;
}

// Those of tensors that are all valid.
static void drop_needless_fillpads(Builder *b, Op func) {
  OpVec fillpads = ops_named(b->arena, func, TENSOR_FILLPAD);
  Map facts = fillpads.len ? find_strict_axis_facts(b->arena, func) : (Map){0};
  FOR_EACH(op, fillpads) {
    Value source = source_of(*op);
    bool whole = shape_is_static(value_shape(source));
    for (int d = 0; d <= last_axis(source); d++)
      whole &= !facts_of(&facts, (TensorAxis){source, d}).partial;
    if (whole) replace_op(b, *op, VALUES(source));
  }
}

bool decompose(Pass *pass) {
  static const Pattern patterns[] = {
      {TENSOR_COMPARE, expand_compare},
      {TENSOR_WHERE, expand_where},
      {TENSOR_ARGMAX, expand_position},
      {TENSOR_ARGMIN, expand_position},
      {TENSOR_FILLPAD, expand_fillpad},
      {TENSOR_CONCAT, expand_concat},
      {TENSOR_ARGSORT, orient_sort},
      {TENSOR_MATMUL, absorb_transpose},
      {TENSOR_OBSERVE, drop},
      {TENSOR_MEET, drop},
      {"pto_tensor.*", expand_function},
  };
  FOR_OPS(func, op_body(pass->module, 0)) drop_needless_fillpads(pass->builder, func);
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
