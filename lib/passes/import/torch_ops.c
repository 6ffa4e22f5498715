// torch-mlir's tm_tensor: scans, sorts and scatters. Each has a body of one op, which says how
// elements are joined or compared.
#include "passes/import/import.h"
#include <string.h>

// The op that gives what the body yields, from its first two arguments in this order. Null if the
// body has anything else; `swapped` tells whether they come the other way round.
static Op only_op(Op op, bool *swapped) {
  Block body = op_body(op, 0);
  Op first = block_first(body), yield = block_terminator(body);
  if (block_arg_count(body) < 2 || !is_tm_tensor_yield(yield) || !SAME(op_next(first), yield) ||
      op_operand_count(first) != 2 || !SAME(value_def(tm_tensor_yield_value(yield)), first))
    return (Op){0};
  *swapped = SAME(op_operand(first, 0), block_arg(body, 1));
  bool fits = SAME(op_operand(first, *swapped), block_arg(body, 0)) &&
              SAME(op_operand(first, !*swapped), block_arg(body, 1));
  return fits ? first : (Op){0};
}

// The op of pto_tensor that the body is; or else NULL.
static const char *join_of(Op op) {
  static const char *const joins[][2] = {{ARITH_ADDF, "add"},         {ARITH_ADDI, "add"},
                                         {ARITH_MULF, "mul"},         {ARITH_MULI, "mul"},
                                         {ARITH_MAXSI, "maximum"},    {ARITH_MAXIMUMF, "maximum"},
                                         {ARITH_MINIMUMF, "minimum"}, {ARITH_MINSI, "minimum"}};
  Op only = only_op(op, &(bool){false});
  for (size_t i = 0; only.ptr && i < COUNT(joins); i++)
    if (op_is(only, joins[i][0])) return joins[i][1];
  return NULL;
}

static bool has_results_like_outputs(Op op, int first_output) {
  bool alike =
      op_result_count(op) > 0 && op_result_count(op) == op_operand_count(op) - first_output;
  for (int i = 0; alike && i < op_result_count(op); i++)
    alike = SAME(value_type(op_result(op, i)), value_type(op_operand(op, first_output + i)));
  return alike;
}

static Tensor along(Importer *im, const char *mnemonic, Tensor x, int axis) {
  x = spread(im, x, 1U << axis);
  x.value = build_compute(im, mnemonic, VALUES(x.value), x.elem,
                          ATTRS({"axis", attr_int(im->b, x.axes[axis].source)}));
  return x;
}

static void import_scan(Importer *im, Op op, int axis) {
  Tensor x = tensor_of(im, tm_tensor_scan_source(op));
  const char *join = join_of(op);
  const char *scan = !join                      ? NULL
                     : strcmp(join, "add") == 0 ? "cumsum"
                     : strcmp(join, "mul") == 0 ? "cumprod"
                                                : NULL;
  if (!scan || !mlirBoolAttrGetValue(op_attr(op, "inclusive")) || op_result_count(op) != 2 ||
      !SAME(value_type(op_operand(op, 0)), value_type(op_result(op, 0))) ||
      value_is_used(op_result(op, 1)))
    return refuse(im, "it must be an inclusive sum or product, whose second result is not used");
  if (type_is(x.elem, PTO_I64))
    require_small(im, op, along(im, scan, cast(im, x, dtype_type(im->b->context, PTO_F32)), axis));
  bind(im, op_result(op, 0), cast(im, along(im, scan, narrowed(im, op, x), axis), x.elem));
  bind(im, op_result(op, 1), tensor_of(im, op_operand(op, 2)));
}

// 1 if the body puts the greater key first, -1 if the lesser, and otherwise 0.
static int direction_of(Op sort) {
  enum { REAL_GT = 2, REAL_GE, REAL_LT, REAL_LE, UNORDERED = 7 }; // the last is added to the others
  bool swapped = false;
  Op test = only_op(sort, &swapped);
  if (!is_arith_cmpf(test) && !is_arith_cmpi(test)) return 0;
  int64_t how = op_int_attr(test, "predicate", 0);
  if (is_arith_cmpf(test)) how -= how > UNORDERED ? UNORDERED : 0;
  bool greater =
      is_arith_cmpf(test) ? how == REAL_GT || how == REAL_GE : how == CMP_SGT || how == CMP_SGE;
  bool lesser =
      is_arith_cmpf(test) ? how == REAL_LT || how == REAL_LE : how == CMP_SLT || how == CMP_SLE;
  return (greater - lesser) * (swapped ? -1 : 1);
}

static Tensor swap_with_last(Importer *im, Tensor t, int axis) {
  int order[MAX_AXES];
  for (int d = 0; d < t.rank; d++) order[d] = d == axis ? t.rank - 1 : d == t.rank - 1 ? axis : d;
  return pick_axes(im, &t, order, t.rank);
}

static void import_sort(Importer *im, Op op, int axis) {
  int direction = direction_of(op);
  if (!direction) return refuse(im, "its body must only compare the first tensor's elements");
  Tensor keys = swap_with_last(im, narrowed(im, op, tensor_of(im, op_operand(op, 0))), axis);
  Value order = build_compute(im, "argsort", VALUES(materialize(im, keys)), keys.elem,
                              ATTRS({"descending", attr_flag(im->b, direction > 0)}));
  for (int i = 0; i < op_result_count(op) && !im->failed; i++) {
    Tensor t = tensor_of(im, op_operand(op, i));
    if (t.rank != keys.rank) return refuse(im, "its tensors must have one shape");
    t = swap_with_last(im, t, axis);
    for (int d = 0; d < t.rank; d++) refine(im, &t, d, keys.axes[d]);
    Value sorted = build_compute(im, "gather", VALUES(materialize(im, t), order), t.elem,
                                 ATTRS({"axis", attr_int(im->b, t.rank - 1)}));
    bind(im, op_result(op, i), swap_with_last(im, wrap(sorted, t.axes, t.rank), axis));
  }
}

static Axis joined_axes(Importer *im, const Tensor *t, int first, int end) {
  Value size = index_const(im->b, 1);
  for (int d = first; d < end; d++) size = index_mul(im->b, size, t->axes[d].size);
  return axis_sized(size);
}

// The indexed axes of the tensor become its rows, and the others its columns.
static void import_scatter(Importer *im, Op op) {
  Builder *b = im->b;
  Tensor updates = tensor_of(im, tm_tensor_scatter_updates(op)),
         whole = tensor_of(im, op_operand(op, 2));
  Tensor indices = narrowed(im, op, tensor_of(im, tm_tensor_scatter_indices(op)));
  int64_t map[MAX_AXES];
  int depth = op_ints_attr(op, "dimension_map", map, MAX_AXES);
  bool fits = op_result_count(op) == 1 && depth > 0 && depth <= whole.rank && updates.rank > 0 &&
              indices.rank == 2 && indices.axes[1].dim == depth && type_is(indices.elem, PTO_I32) &&
              SAME(updates.elem, whole.elem);
  for (int d = 0; fits && d < depth; d++) fits = map[d] == d;
  Block body = op_body(op, 0);
  Op yield = block_first(body);
  bool replaces = block_arg_count(body) && is_tm_tensor_yield(yield) &&
                  SAME(tm_tensor_yield_value(yield), block_arg(body, 0));
  if (!fits || (!replaces && !join_of(op)))
    return refuse(
        im, "it must index the first axes in order, and replace, add, multiply or take an extreme");
  Tensor places = number(im, indices.elem, 0);
  for (int d = 0; d < depth; d++) {
    Tensor own =
        slice_axis(im, indices, 1, index_const(b, d), index_const(b, 1), axis_fixed(im, 1));
    places =
        d ? binary(im, "add", binary(im, "mul", places, tensor_of(im, whole.axes[d].size)), own)
          : own;
  }
  Axis matrix[] = {joined_axes(im, &whole, 0, depth), joined_axes(im, &whole, depth, whole.rank)};
  Tensor rows = reshape(im, updates,
                        (Axis[]){updates.axes[0], joined_axes(im, &updates, 1, updates.rank)}, 2);
  refine(im, &rows, 0, indices.axes[0]);
  refine(im, &rows, 1, matrix[1]);
  if (im->failed) return;
  Tensor result = scatter_rows(im, reshape(im, whole, matrix, 2), rows, places, join_of(op));
  bind(im, op_result(op, 0), reshape(im, result, whole.axes, whole.rank));
}

void import_torch_op(Importer *im, Op op) {
  int first_output = is_tm_tensor_scatter(op) ? 2 : is_tm_tensor_scan(op);
  if (!has_results_like_outputs(op, first_output))
    return refuse(im, "its results must have the types of its outs");
  if (is_tm_tensor_scatter(op)) return import_scatter(im, op);
  int64_t axis = op_int_attr(op, "dimension", 0);
  if (axis < 0 || axis >= tensor_of(im, op_operand(op, 0)).rank)
    refuse(im, "it has no dimension %ld", axis);
  else (is_tm_tensor_scan(op) ? import_scan : import_sort)(im, op, (int)axis);
}
