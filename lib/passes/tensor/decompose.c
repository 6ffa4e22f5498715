// Replaces the ops that are made of others, so that later passes meet only the primitives.
#include "exec/exec.h"
#include "index/index.h"
#include "passes/passes.h"
#include "passes/tensor/parts.h"
#include <math.h>

static Parts parts_of(Rewrite *r, Op op) { return (Parts){r->builder, op}; }

static bool expand_function(Rewrite *r, Op op) {
  const MathRow *row = math_row(op);
  if (!row || row->isa) return false;
  Parts p = parts_of(r, op);
  PtoDType wide = type_is_float(element_of(op_result(op, 0))) ? PTO_F32 : PTO_I32;
  Value operands[2] = {0};
  for (int i = 0; i < op_operand_count(op); i++)
    operands[i] = part_cast(p, op_operand(op, i), wide);
  for (int i = 0; i < op_operand_count(op); i++)
    if (!is_tensor(operands[i]))
      operands[i] =
          part_full(p, operands[i], value_shape(operands[!i]), part_extents(p, operands[!i]));
  return parts_finish(p, part_formula(p, row->name, operands[0], operands[1]));
}

static bool expand_compare(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Values operands =
      VALUES(op_operand(op, 0), op_operand(op, 1), part_integer(p, 1), part_integer(p, 0));
  return parts_finish(
      p, part(p, "choose", operands, PTO_BOOL, ATTRS({"predicate", op_attr(op, "predicate")})));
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
  bool real = type_is_float(element_of(op_operand(op, 0)));
  Value x = op_operand(op, 0), none = part_integer(p, INT32_MAX);
  if (dtype_id(x) != PTO_U32) x = part_cast(p, x, real ? PTO_F32 : PTO_I32);
  Attrs axis = ATTRS({"axis", op_attr(op, "axis")});
  Value best = part(p, op_is(op, "pto_tensor.argmax") ? "amax" : "amin", VALUES(x), PTO_F32, axis);
  Value places = part_positions(p, x, (int)op_int_attr(op, "axis", 0));
  Value found = part_choose(p, x, IS_EQ, best, places, none);
  if (real) found = part_choose(p, x, IS_EQ, x, found, places);
  found = part(p, "amin", VALUES(found), PTO_I32, axis);
  return parts_finish(p, part_choose(p, found, IS_NE, none, found, part_integer(p, -1)));
}

// A scan steps along its axis, so it is quicker when whole rows take each step together.
static bool turn_scan(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Shape shape = value_shape(op_result(op, 0));
  int last = shape.rank - 1;
  if (op_int_attr(op, "axis", 0) != last || !last || shape.dims[last - 1] == 1) return false;
  Attrs swap = ATTRS({"axes", attr_ints(p.b, (int64_t[]){last - 1, last}, 2)});
  Value x = part(p, "transpose", VALUES(op_operand(op, 0)), PTO_F32, swap);
  x = part(p, op_mnemonic(op), VALUES(x), PTO_F32, ATTRS({"axis", attr_int(p.b, last - 1)}));
  return parts_finish(p, part(p, "transpose", VALUES(x), PTO_F32, swap));
}

// The op's result, put together in a buffer of its own.
typedef struct {
  Parts p;
  Shape shape;
  Value buffer, offsets[PTO_MAX_RANK], extents[PTO_MAX_RANK];
} Canvas;

static Value size_of(Builder *b, Value tensor, int axis) {
  int64_t size = value_shape(tensor).dims[axis];
  return size == DYNAMIC ? build_extent(b, tensor, axis) : index_const(b, size);
}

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
  c.extents[axis] = index_sub(b, size_of(b, tensor, axis), valid);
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
  for (int d = 0; d < rank; d++) sizes[d] = size_of(r->builder, source, d);
  Canvas whole = open_canvas(parts_of(r, op), sizes), rest = whole;
  paste(&whole, source);
  for (int d = 0; d < rank; d++) {
    fill_rest(rest, source, d, op_operand(op, 1));
    rest.extents[d] = build_extent(r->builder, source, d);
  }
  return close_canvas(&whole);
}

// The size that all the parts have on an axis along which they are not joined.
static Value common_size(Builder *b, Op concat, int axis) {
  Value size = size_of(b, op_operand(concat, 0), axis);
  for (int i = 1; i < op_operand_count(concat); i++) {
    Value own = size_of(b, op_operand(concat, i), axis);
    build_require(b, index_is_equal(b, size, own),
                  arena_printf(b->arena, "the parts have sizes {} and {} on axis %d", axis),
                  VALUES(size, own));
  }
  return size;
}

// An element's place never depends on valid extents, so zeros follow a part that is not all valid.
static bool expand_concat(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Builder *b = p.b;
  Shape shape = value_shape(op_result(op, 0));
  int axis = (int)op_int_attr(op, "axis", 0), count = op_operand_count(op);
  Value sizes[PTO_MAX_RANK] = {0};
  for (int d = 0; d < shape.rank; d++)
    sizes[d] = d == axis ? index_const(b, 0) : common_size(b, op, d);
  for (int i = 0; i < count; i++)
    sizes[axis] = index_add(b, sizes[axis], size_of(b, op_operand(op, i), axis));
  Canvas c = open_canvas(p, sizes);
  for (int i = 0; i < count; i++)
    for (int d = 0; d < shape.rank; d++)
      if (d != axis)
        c.extents[d] = index_min(b, c.extents[d], build_extent(b, op_operand(op, i), d));

  Value zero = type_is_float(shape.elem) ? part_real(p, 0) : part_integer(p, 0);
  for (int i = 0; i < count - 1; i++) {
    paste(&c, op_operand(op, i));
    fill_rest(c, op_operand(op, i), axis, zero);
    c.offsets[axis] = index_add(b, c.offsets[axis], size_of(b, op_operand(op, i), axis));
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
  Attrs last = ATTRS({"axis", attr_int(p.b, value_shape(keys).rank - 1)});
  Value low = part_cast(p, part_cast(p, keys, PTO_U16), PTO_F32);
  Value high = part_math(p, "shift_right", VALUES(keys, part_integer(p, 16)));
  Value first = part(p, "argsort", VALUES(low), PTO_I32, ATTRS({"descending", descending}));
  high = part(p, "gather", VALUES(part_cast(p, high, PTO_F32), first), PTO_F32, last);
  Value second = part(p, "argsort", VALUES(high), PTO_I32,
                      ATTRS({"descending", descending}, {"count", op_attr(p.whole, "count")}));
  return part(p, "gather", VALUES(first, second), PTO_I32, last);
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
    keys = part_choose(p, keys, IS_EQ, keys, keys, part_real(p, NAN));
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
