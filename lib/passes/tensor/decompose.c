// Replaces the ops that are made of others, so that later passes meet only the primitives.
#include "passes/passes.h"
#include "passes/tensor/parts.h"

static bool expand_function(Rewrite *r, Op op) {
  const MathRow *row = math_row(op);
  if (!row || row->isa) return false;
  Parts p = parts_of(r, op);
  PtoDType wide = has_floats(op_result(op, 0)) ? PTO_F32 : PTO_I32;
  Value x = part_cast(p, op_operand(op, 0), wide), y = {0};
  if (row->kind == MATH_BINARY)
    y = part_cast(p, op_operand(op, 1), wide), x = part_spread(p, x, y), y = part_spread(p, y, x);
  return parts_finish(p, part_formula(p, row->name, x, y));
}

static bool expand_compare(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  return parts_finish(p, part_compare(p, op_operand(op, 0), predicate_of(op), op_operand(op, 1)));
}

// A condition that was just compared need never be stored.
static bool expand_where(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Op test = value_def(op_operand(op, 0));
  bool direct = is_comparison(test);
  Values operands = VALUES(op_operand(direct ? test : op, 0),
                           direct ? op_operand(test, CHOOSE_RHS) : part_integer(p, 0),
                           op_operand(op, 1), op_operand(op, 2));
  Attr predicate = direct ? op_attr(test, "predicate") : attr_string(p.b, "ne");
  return parts_finish(
      p, part(p, "choose", operands, dtype_id(op_result(op, 0)), ATTRS({"predicate", predicate})));
}

// The least position that holds the extreme, or NaN. No elements give -1.
static bool expand_position(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = op_operand(op, 0);
  int axis = (int)op_int_attr(op, "axis", 0), none = INT32_MAX;
  if (dtype_id(x) != PTO_U32) x = part_cast(p, x, has_floats(x) ? PTO_F32 : PTO_I32);
  Value best = part_along(p, op_is(op, "pto_tensor.argmax") ? "amax" : "amin", VALUES(x), axis);
  Value places = part_positions(p, x, axis);
  Value found = EVAL(p, "x == best ? places : none", x, best, places, none);
  if (has_floats(x)) found = EVAL(p, "x == x ? found : places", x, found, places);
  return parts_finish(p, EVAL(p, "n = amin(found, axis); n != none ? n : -1", found, axis, none));
}

// A scan steps along its axis, so it is quicker when whole rows take each step together.
static bool turn_scan(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Shape shape = value_shape(op_result(op, 0));
  int last = shape.rank - 1;
  if (op_int_attr(op, "axis", 0) != last || !last || shape.dims[last - 1] == 1) return false;
  Value x = part_transpose(p, op_operand(op, 0), last - 1, last);
  x = part_along(p, op_mnemonic(op), VALUES(x), last - 1);
  return parts_finish(p, part_transpose(p, x, last - 1, last));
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
  c.buffer = BUILD_VALUE(p.b, "pto_tensor.declare", buffer_type(c.shape),
                         .operands = dynamic_sizes(p.b->arena, c.shape, sizes));
  return c;
}

static void paste(const Canvas *c, Value tensor) {
  build_assemble(c->p.b, tensor, c->buffer, values_at(c->offsets, c->shape.rank));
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
  return parts_finish(c->p,
                      build_view(c->p.b, c->buffer, NO_VALUES, values_at(c->extents, c->shape.rank),
                                 tensor_type(c->shape), true));
}

static bool expand_fillpad(Rewrite *r, Op op) {
  Value source = op_operand(op, 0), sizes[PTO_MAX_RANK] = {0};
  int rank = value_shape(source).rank;
  for (int d = 0; d < rank; d++) sizes[d] = part_size(parts_of(r, op), source, d);
  Canvas whole = open_canvas(parts_of(r, op), sizes), rest = whole;
  paste(&whole, source);
  for (int d = 0; d < rank; d++) {
    fill_rest(rest, source, d, op_operand(op, 1));
    rest.extents[d] = build_extent(r->builder, source, d);
  }
  return close_canvas(&whole);
}

// An element's place never depends on valid extents, so zeros follow a part that is not all valid.
static bool expand_concat(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Builder *b = p.b;
  int axis = (int)op_int_attr(op, "axis", 0), count = op_operand_count(op);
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
  Attr descending = op_attr(p.whole, "descending");
  Value low = part_cast(p, part_cast(p, keys, PTO_U16), PTO_F32);
  Value high = EVAL(p, "keys >> 16", keys);
  Value first = part(p, "argsort", VALUES(low), PTO_I32, ATTRS({"descending", descending}));
  high = part_gather(p, part_cast(p, high, PTO_F32), first, last_axis(keys));
  Value second = part(p, "argsort", VALUES(high), PTO_I32,
                      ATTRS({"descending", descending}, {"count", op_attr(p.whole, "count")}));
  return part_gather(p, first, second, last_axis(keys));
}

// Whether the keys come from integers, or have had their NaNs replaced as below.
static bool has_no_stray_nan(Value keys) {
  Op def = value_def(keys);
  if (op_is(def, "pto_tensor.cast")) return !type_is_float(element_of(op_operand(def, 0)));
  if (!op_is(def, "pto_tensor.choose")) return false;
  Value tested = op_operand(def, 0), kept = op_operand(def, 2);
  if (op_is(value_def(kept), "pto_tensor.neg")) kept = op_operand(value_def(kept), 0);
  return SAME(tested, op_operand(def, CHOOSE_RHS)) && SAME(tested, kept) &&
         !is_tensor(op_operand(def, 3));
}

// The instructions sort f32, downwards. On a chip, a NaN comes first only if it has no sign.
static bool orient_sort(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value keys = op_operand(op, 0);
  bool descending = op_has_attr(op, "descending");
  if (descending && dtype_id(keys) == PTO_F32 &&
      (target_is_host(r->target) || has_no_stray_nan(keys)))
    return false;
  if (dtype_id(keys) == PTO_I32 || dtype_id(keys) == PTO_U32)
    return parts_finish(p, sort_by_halves(p, keys));
  keys = part_cast(p, keys, PTO_F32);
  if (!descending) keys = part_formula(p, "reversed_key", keys, (Value){0});
  else if (!target_is_host(r->target) && !has_no_stray_nan(keys))
    keys = EVAL(p, "keys == keys ? keys : nan", keys);
  op_set_attr(op, "descending", attr_flag(p.b, true));
  set_operand(p.b, op, 0, keys);
  return true;
}

static bool drop(Rewrite *r, Op op) {
  erase_op(r->builder, op);
  return true;
}

bool decompose(Pass *pass) {
  static const Pattern patterns[] = {
      {"pto_tensor.compare", expand_compare},
      {"pto_tensor.where", expand_where},
      {"pto_tensor.argmax", expand_position},
      {"pto_tensor.argmin", expand_position},
      {"pto_tensor.cumsum", turn_scan},
      {"pto_tensor.cumprod", turn_scan},
      {"pto_tensor.fillpad", expand_fillpad},
      {"pto_tensor.concat", expand_concat},
      {"pto_tensor.argsort", orient_sort},
      {"pto_tensor.observe", drop},
      {"pto_tensor.meet", drop},
      {"pto_tensor.*", expand_function},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
