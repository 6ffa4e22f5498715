#include "common/checks.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// The orchestration interface holds a size in 32 bits; the other limit keeps products in 64.
static const int64_t max_size = INT32_MAX, max_elements = INT64_C(1) << 48;

bool element_in(Type type, Elements set) {
  const PtoFormat *dtype = mlirTypeIsAIndex(type) ? NULL : dtype_of(type);
  return dtype && set >> dtype->id & 1;
}

Type scalar_type_for(Type elem) {
  return dtype_type(mlirTypeGetContext(elem), type_is_float(elem) ? PTO_F32 : PTO_I32);
}

bool check_shaped(Op op, Type type) {
  if (!type_is_tensor(type) && !type_is_buffer(type))
    return op_error(op, "expects a tensor, not %s", type_text(type).s);
  int64_t rank = mlirShapedTypeGetRank(type);
  if (rank < 1 || rank > PTO_MAX_RANK)
    return op_error(op, "expects a rank from 1 to %d, not %" PRId64, PTO_MAX_RANK, rank);
  Shape shape = shape_of(type);
  if (!check_elements(op, shape.elem, ELEMENTS_ALL)) return false;
  int64_t elements = 1;
  for (int d = 0; d < shape.rank; d++) {
    if (shape.dims[d] > max_size || shape.dims[d] > max_elements / elements)
      return op_error(op, "cannot address a tensor as large as %s", shape_text(shape).s);
    elements *= MAX(shape.dims[d], 1);
  }
  return true;
}

bool check_dense(Op op, Type buffer) {
  return check_shaped(op, buffer) &&
         (SAME(buffer, buffer_type(shape_of(buffer))) ||
          op_error(op, "expects a dense row-major buffer, not %s", type_text(buffer).s));
}

bool check_same_element(Op op, Type a, Type b) {
  return SAME(a, b) || op_error(op, "expects one element type, not %s and %s; cast one of them",
                                type_text(a).s, type_text(b).s);
}

bool check_factors(Op op, Type a, Type b, bool mixed) {
  return (mixed && element_in(a, ELEMENTS_FLOATS) && element_in(b, ELEMENTS_FLOATS)) ||
         check_same_element(op, a, b);
}

bool check_scalar(Op op, Value scalar, Type elem) {
  return SAME(value_type(scalar), scalar_type_for(elem)) ||
         op_error(op, "expects an %s scalar for %s elements, not %s",
                  type_text(scalar_type_for(elem)).s, type_text(elem).s,
                  type_text(value_type(scalar)).s);
}

Phrase elements_text(Context context, Elements set) {
  if (set == ELEMENTS_FLOATS || set == ELEMENTS_REALS) return (Phrase){"floating-point"};
  Phrase choices = {0};
  for (unsigned rest = set; rest; rest &= rest - 1) {
    size_t used = strlen(choices.s);
    Type choice = dtype_type(context, (PtoDType)__builtin_ctz(rest));
    const char *separator = !used ? "" : rest & (rest - 1) ? ", " : " or ";
    snprintf(choices.s + used, sizeof choices.s - used, "%s%s", separator, type_text(choice).s);
  }
  return choices;
}

bool check_elements(Op op, Type elem, Elements set) {
  return element_in(elem, set) || op_error(op, "expects %s elements, not %s",
                                           elements_text(op_context(op), set).s, type_text(elem).s);
}

bool check_count(Op op, const char *what, int wanted, int actual) {
  return wanted == actual || op_error(op, "expects %d %s, not %d", wanted, what, actual);
}

static bool check_sizes(Op op, int given) {
  Type type = value_type(op_result(op, 0));
  return check_dense(op, type) &&
         check_count(op, "dynamic sizes", shape_dynamic_count(shape_of(type)), given);
}

bool new_buffer_verify(Op op) { return check_sizes(op, op_operand_count(op)); }

bool same_buffer_verify(Op op) {
  Type source = value_type(op_operand(op, 0));
  if (!check_shaped(op, source)) return false;
  Shape from = shape_of(source), to = value_shape(op_result(op, 0));
  bool is_run = from.rank == 1 && op_in_dialect(op, "pto_exec") &&
                SAME(source, window_type(buffer_type(from), from.dims));
  if ((!is_run && !check_dense(op, source)) || !check_sizes(op, op_operand_count(op) - 1))
    return false;
  if (!check_same_element(op, from.elem, to.elem)) return false;
  return !shape_is_static(from) || !shape_is_static(to) ||
         shape_elements(from) == shape_elements(to) ||
         op_error(op, "cannot see %s as %s: the numbers of elements differ", shape_text(from).s,
                  shape_text(to).s);
}
