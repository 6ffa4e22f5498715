// linalg's structured ops. Each, named or generic, is a nest of loops with a scalar body. The body
// is run once, on tensors that have an axis for each loop.
//
// Some loops become an scf.for instead, and are called stepped: those of a window, as in a
// convolution, and those of a reduction that is no sum, product or extreme.
#include "passes/import/import.h"
#include <math.h>
#include <mlir-c/AffineExpr.h>
#include <mlir-c/Dialect/Linalg.h>

// Where an operand is read on one axis: offset + the sum of steps[loop] * loop.
typedef struct {
  int64_t offset, steps[MAX_AXES];
  AxisSet loops;
} Subscript;

typedef struct {
  Tensor tensor;       // of an output, what it holds so far
  Axis axes[MAX_AXES]; // an output's, as they were before any loop
  Subscript subscripts[MAX_AXES];
} Operand;

typedef struct {
  Importer *im;
  Op op;
  Block body;
  int loop_count, input_count, count;
  Operand *operands;
  Axis loops[MAX_AXES];
  AxisSet reduced, stepped;
  Value at[MAX_AXES]; // of a stepped loop
  Map contracted;     // the products that are bound to their sums
} Nest;

static bool add_term(Subscript *s, MlirAffineExpr e, int64_t factor) {
  if (mlirAffineExprIsAConstant(e)) {
    s->offset += factor * mlirAffineConstantExprGetValue(e);
    return true;
  }
  if (mlirAffineExprIsADim(e)) {
    s->steps[mlirAffineDimExprGetPosition(e)] += factor;
    s->loops |= 1U << mlirAffineDimExprGetPosition(e);
    return true;
  }
  if (!mlirAffineExprIsAAdd(e) && !mlirAffineExprIsAMul(e)) return false;
  MlirAffineExpr lhs = mlirAffineBinaryOpExprGetLHS(e), rhs = mlirAffineBinaryOpExprGetRHS(e);
  if (mlirAffineExprIsAAdd(e)) return add_term(s, lhs, factor) && add_term(s, rhs, factor);
  return mlirAffineExprIsAConstant(rhs) &&
         add_term(s, lhs, factor * mlirAffineConstantExprGetValue(rhs));
}

static int only_loop(AxisSet loops) {
  return __builtin_popcount(loops) == 1 ? __builtin_ctz(loops) : REPEATED;
}

// The loop that a subscript simply is, or REPEATED.
static int plain_loop(const Subscript *s) {
  int loop = only_loop(s->loops);
  return loop != REPEATED && s->steps[loop] == 1 && !s->offset ? loop : REPEATED;
}

static void read_operand(Nest *n, int index, MlirAffineMap map) {
  Operand *operand = &n->operands[index];
  operand->tensor = tensor_of(n->im, op_operand(n->op, index));
  AxisSet seen = 0;
  for (int d = 0; d < operand->tensor.rank; d++) {
    Subscript *s = &operand->subscripts[d];
    if (!add_term(s, mlirAffineMapGetResult(map, d), 1))
      refuse(n->im, "the map of operand %d is not linear", index);
    if (seen & s->loops) refuse(n->im, "the map of operand %d has one loop on two axes", index);
    seen |= s->loops;
    int loop = plain_loop(s);
    if (index >= n->input_count && loop == REPEATED && (s->loops || s->offset))
      refuse(n->im, "an output's map may have only loops and zeros");
    if (loop != REPEATED && (!n->loops[loop].size.ptr || operand->tensor.axes[d].dim != DYNAMIC))
      n->loops[loop] = (Axis){operand->tensor.axes[d].dim, operand->tensor.axes[d].size, REPEATED};
  }
  AxisSet rest = ((1U << n->loop_count) - 1) & ~seen;
  if (index == n->count - 1) n->reduced = rest;
  else if (index >= n->input_count && rest != n->reduced)
    refuse(n->im, "its outputs differ in which loops they reduce");
}

static const struct {
  const char *joiner, *reduction;
  double neutral; // or NaN
  bool skips_nan;
} reductions[] = {
    {ARITH_ADDF, "sum", 0, false},
    {ARITH_ADDI, "sum", 0, false},
    {ARITH_MULF, "prod", 1, false},
    {ARITH_MULI, "prod", 1, false},
    {ARITH_MAXSI, "amax", NAN, false},
    {ARITH_MAXIMUMF, "amax", -INFINITY, false},
    {ARITH_MINSI, "amin", NAN, false},
    {ARITH_MINIMUMF, "amin", INFINITY, false},
    {ARITH_MAXNUMF, "amax", -INFINITY, true},
    {ARITH_MINNUMF, "amin", INFINITY, true},
    {ARITH_ORI, "amax", 0, false},
    {ARITH_ANDI, "amin", 1, false},
};

// The row of an op that joins an output with one element, and does nothing else; or -1.
static int reduction_of(const Nest *n, Op op, int *out_side) {
  for (int row = 0; row < (int)COUNT(reductions); row++) {
    if (!op_is(op, reductions[row].joiner)) continue;
    Value result = op_result(op, 0);
    bool bitwise = is_arith_ori(op) || is_arith_andi(op);
    if (bitwise != type_is(value_type(result), PTO_BOOL) ||
        !SAME(value_only_user(result), block_terminator(n->body)))
      return -1;
    int index = n->input_count + use_index(mlirValueGetFirstUse(result));
    if (index >= block_arg_count(n->body) || !SAME(value_only_user(block_arg(n->body, index)), op))
      return -1;
    *out_side = use_index(mlirValueGetFirstUse(block_arg(n->body, index))) == 0;
    return row;
  }
  return -1;
}

// Whether the body leaves an output as it is.
static bool is_kept(const Nest *n, int output) {
  int index = n->input_count + output;
  return index < block_arg_count(n->body) &&
         SAME(op_operand(block_terminator(n->body), output), block_arg(n->body, index));
}

static void mark_needed(const Nest *n, Map *needed, Value value) {
  if (map_get(needed, value.ptr)) return;
  map_put(n->im->b->arena, needed, value.ptr, needed);
  Op def = value_def(value);
  for (int i = 0; def.ptr && SAME(op_parent(def), n->op) && i < op_operand_count(def); i++)
    mark_needed(n, needed, op_operand(def, i));
  for (int i = n->input_count; i < block_arg_count(n->body); i++)
    if (SAME(value, block_arg(n->body, i)))
      mark_needed(n, needed, op_operand(block_terminator(n->body), i - n->input_count));
}

// Removes the work for results that nothing uses, such as the index beside a softmax's maximum.
static void drop_unused_outputs(const Nest *n) {
  Builder *b = n->im->b;
  Op yield = block_terminator(n->body);
  Map needed = {0};
  OpVec ops = {0};
  for (Op op = block_first(n->body); !SAME(op, yield); op = op_next(op)) {
    if (is_cf_assert(op)) mark_needed(n, &needed, cf_assert_arg(op));
    else if (op_result_count(op) == 1 && !op_region_count(op)) VEC_PUSH(b->arena, &ops, op);
    else return; // it is refused
  }
  for (int i = 0; i < op_result_count(n->op); i++)
    if (value_is_used(op_result(n->op, i))) mark_needed(n, &needed, op_operand(yield, i));
  for (int i = 0; i < op_result_count(n->op); i++)
    if (!map_get(&needed, op_operand(yield, i).ptr))
      set_operand(b, yield, i, block_arg(n->body, n->input_count + i));
  for (size_t i = ops.len; i--;)
    if (!value_is_used(op_result(ops.at[i], 0))) erase_op(b, ops.at[i]);
}

static void choose_stepped(Nest *n) {
  int side;
  for (int i = 0; i < n->count - n->input_count; i++)
    if (!is_kept(n, i) &&
        reduction_of(n, value_def(op_operand(block_terminator(n->body), i)), &side) < 0)
      n->stepped = n->reduced;
  for (int i = 0; i < n->input_count; i++)
    for (int d = 0; d < n->operands[i].tensor.rank; d++) {
      AxisSet loops = n->operands[i].subscripts[d].loops;
      if (__builtin_popcount(loops) > 1) n->stepped |= loops & n->reduced;
      if (__builtin_popcount(loops & ~n->reduced) > 1)
        refuse(n->im, "the map of operand %d adds two parallel loops", i);
    }
}

static Tensor over_loops(const Nest *n, Value value, Type elem) {
  Tensor t = {value, elem, .rank = n->loop_count};
  for (int loop = 0; loop < t.rank; loop++) t.axes[loop] = n->loops[loop];
  return t;
}

static Tensor into_loops(const Nest *n, const Operand *operand) {
  Importer *im = n->im;
  Builder *b = im->b;
  Tensor t = operand->tensor;
  for (int d = 0; d < t.rank; d++) {
    const Subscript *s = &operand->subscripts[d];
    Value offset = index_const(b, s->offset);
    FOR_AXES(loop, s->loops & n->stepped)
    offset = index_add(b, offset, index_mul(b, n->at[loop], index_const(b, s->steps[loop])));
    int loop = only_loop(s->loops & ~n->stepped);
    t = loop == REPEATED
            ? slice_axis(im, t, d, offset, index_const(b, 1), axis_fixed(im, 1))
            : slice_axis(im, t, d, offset, index_const(b, s->steps[loop]), n->loops[loop]);
  }
  Tensor result = over_loops(n, t.value, t.elem);
  for (int d = 0; d < t.rank; d++) {
    int loop = only_loop(operand->subscripts[d].loops & ~n->stepped);
    if (loop != REPEATED) result.axes[loop].source = t.axes[d].source;
  }
  return result;
}

static Tensor out_of_loops(const Nest *n, const Operand *output, Tensor t) {
  if (!t.rank) t = over_loops(n, t.value, t.elem);
  int order[MAX_AXES];
  for (int d = 0; d < output->tensor.rank; d++) order[d] = plain_loop(&output->subscripts[d]);
  return pick_axes(n->im, &t, order, output->tensor.rank);
}

static Tensor loop_index(const Nest *n, int loop) {
  if (n->stepped >> loop & 1) return tensor_of(n->im, n->at[loop]);
  Tensor line = positions(n->im, n->loops[loop]), t = over_loops(n, line.value, line.elem);
  t.axes[loop].source = 0;
  return t;
}

static Tensor reduce_loops(const Nest *n, const char *reduction, Tensor x) {
  if (!x.rank) x = over_loops(n, x.value, x.elem);
  FOR_AXES(loop, n->reduced & ~n->stepped) x = reduce(n->im, reduction, x, loop);
  return x;
}

// Truths are reduced as the numbers 0 and 1.
static Tensor any_or_all(const Nest *n, const char *reduction, Tensor truths) {
  Tensor x =
      reduce_loops(n, reduction, cast(n->im, truths, dtype_type(n->im->b->context, PTO_I32)));
  return compare(n->im, x, "gt", number(n->im, x.elem, 0));
}

static Tensor reduce_by_row(const Nest *n, int row, Tensor x) {
  Importer *im = n->im;
  const char *reduction = reductions[row].reduction;
  if (type_is(x.elem, PTO_BOOL)) return any_or_all(n, reduction, x);
  if (type_is(x.elem, PTO_I64)) {
    Tensor estimate = cast(im, x, dtype_type(im->b->context, PTO_F32));
    require_small(im, n->op, reduce_loops(n, reduction, estimate));
    return cast(im, reduce_loops(n, reduction, narrowed(im, n->op, x)), x.elem);
  }
  if (!reductions[row].skips_nan) return reduce_loops(n, reduction, x);
  Tensor known = compare(im, x, "eq", x);
  x = reduce_loops(n, reduction, where(im, known, x, number(im, x.elem, reductions[row].neutral)));
  return where(im, any_or_all(n, "amax", known), x, number(im, x.elem, NAN));
}

static bool is_number(const Tensor *t, double wanted) {
  Op constant = value_def(t->value);
  if (!is_arith_constant(constant)) return false;
  Attr value = arith_constant_value(constant);
  return wanted == (mlirAttributeIsAFloat(value) ? mlirFloatAttrGetValueDouble(value)
                                                 : (double)mlirIntegerAttrGetValueInt(value));
}

// The cube widens as it multiplies.
static bool contract_product(const Nest *n, Op product, Tensor *out) {
  if (!is_arith_mulf(product) && !is_arith_muli(product)) return false;
  Value x = arith_mulf_lhs(product), y = arith_mulf_rhs(product);
  Op x_def = value_def(x), y_def = value_def(y);
  bool widened = (is_arith_extf(x_def) || is_arith_extsi(x_def)) && op_is(y_def, op_name(x_def)) &&
                 SAME(value_type(arith_extf_in(x_def)), value_type(arith_extf_in(y_def)));
  if (widened) x = arith_extf_in(x_def), y = arith_extf_in(y_def);
  return contract(n->im, tensor_of(n->im, x), tensor_of(n->im, y), n->reduced & ~n->stepped,
                  element_for(value_type(op_result(product, 0))), out);
}

static Tensor run_op(const Nest *n, Op op) {
  Importer *im = n->im;
  if (is_linalg_index(op))
    return loop_index(n, (int)mlirIntegerAttrGetValueInt(linalg_index_dim(op)));
  const Tensor *operands = operands_of(im, op);
  if (is_mlir_tensor_extract(op)) return look_up(im, operands[0], operands + 1);
  int side, row = n->reduced & ~n->stepped ? reduction_of(n, op, &side) : -1;
  if (row < 0) return import_elementwise(im, op, operands);
  Tensor pair[2] = {operands[0], operands[1]};
  if (!map_get(&n->contracted, op_operand(op, side).ptr))
    pair[side] = reduce_by_row(n, row, pair[side]);
  bool neutral = !reductions[row].skips_nan && is_number(&pair[!side], reductions[row].neutral);
  return neutral ? pair[side] : import_elementwise(im, op, pair);
}

// Takes a product that is only summed, together with that sum, as a matmul.
static bool try_contraction(Nest *n, Op op) {
  Op sum = value_only_user(op_result(op, 0));
  int side;
  Tensor result;
  if (!(n->reduced & ~n->stepped) || (!is_arith_addf(sum) && !is_arith_addi(sum)) ||
      reduction_of(n, sum, &side) < 0 || !contract_product(n, op, &result))
    return false;
  bind(n->im, op_result(op, 0), result);
  map_put(n->im->b->arena, &n->contracted, op_result(op, 0).ptr, op.ptr);
  return true;
}

static void run_body(Nest *n) {
  Importer *im = n->im;
  for (int i = 0; i < block_arg_count(n->body); i++)
    if (value_is_used(block_arg(n->body, i)))
      bind(im, block_arg(n->body, i), into_loops(n, &n->operands[i]));
  Op yield = block_terminator(n->body);
  for (Op op = block_first(n->body); !SAME(op, yield) && !im->failed; op = op_next(op)) {
    if (is_linalg_generic(n->op)) im->op = op; // a named op's body has no lines
    if (is_cf_assert(op))
      require_everywhere(im, op, tensor_of(im, cf_assert_arg(op)), cf_assert_msg(op));
    else if (op_result_count(op) != 1 || op_region_count(op)) refuse_unknown(im, op);
    else if (!try_contraction(n, op)) bind(im, op_result(op, 0), run_op(n, op));
  }
  im->op = n->op;
  for (int i = n->input_count; i < n->count && !im->failed; i++)
    n->operands[i].tensor =
        out_of_loops(n, &n->operands[i], tensor_of(im, op_operand(yield, i - n->input_count)));
}

static Values outputs_now(const Nest *n) {
  ValueVec values = {0};
  for (int i = n->input_count; i < n->count; i++)
    VEC_PUSH(n->im->b->arena, &values, materialize(n->im, n->operands[i].tensor));
  return VALUES_OF(values);
}

static void set_output(Nest *n, int index, Value value) {
  Operand *output = &n->operands[n->input_count + index];
  output->tensor = wrap(value, output->axes, output->tensor.rank);
}

static void run_loops(Nest *n, AxisSet left) {
  if (!left || n->im->failed) return run_body(n);
  Builder *b = n->im->b;
  int axis = __builtin_ctz(left), outputs = n->count - n->input_count;
  Op loop = build_for(b, index_const(b, 0), n->loops[axis].size, index_const(b, 1), outputs_now(n));
  n->at[axis] = for_index(loop);
  for (int i = 0; i < outputs; i++) set_output(n, i, for_carried(loop, i));
  run_loops(n, left & (left - 1));
  build_yield(b, outputs_now(n));
  for (int i = 0; i < outputs; i++) set_output(n, i, op_result(loop, i));
}

static void import_structured(Importer *im, Op op, Attr maps) {
  Nest n = {im, op, op_body(op, 0), .count = op_operand_count(op)};
  n.input_count = n.count - op_result_count(op);
  n.loop_count =
      (int)mlirAffineMapGetNumDims(mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, 0)));
  if (n.loop_count > MAX_AXES)
    return refuse(im, "it has %d loops, and the limit is %d", n.loop_count, MAX_AXES);
  n.operands = ARENA_NEW(im->b->arena, Operand, n.count);
  for (int i = n.count; i--;)
    read_operand(&n, i, mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i)));
  for (int loop = 0; loop < n.loop_count; loop++)
    if (!n.loops[loop].size.ptr) refuse(im, "no operand gives the size of loop %d", loop);
  if (im->failed) return;
  for (int i = 0; i < n.count; i++)
    for (int d = 0; d < n.operands[i].tensor.rank; d++) {
      int loop = plain_loop(&n.operands[i].subscripts[d]);
      if (loop != REPEATED) refine(im, &n.operands[i].tensor, d, n.loops[loop]);
      else if (i >= n.input_count) refine(im, &n.operands[i].tensor, d, axis_fixed(im, 1));
      n.operands[i].axes[d] = n.operands[i].tensor.axes[d];
    }
  if (is_linalg_generic(op) && op_result_count(op) > 1) drop_unused_outputs(&n);
  choose_stepped(&n);
  if (!im->failed) run_loops(&n, n.stepped);
  for (int i = n.input_count; i < n.count; i++)
    bind(im, op_result(op, i - n.input_count), n.operands[i].tensor);
}

// pto_tensor's computes in f32, and linalg's in the type of its elements.
static Tensor softmax(Importer *im, Tensor x, int axis) {
  if (type_is(x.elem, PTO_F32)) {
    x = spread(im, x, 1U << axis);
    x.value = build_compute(im, "softmax", VALUES(x.value), x.elem,
                            ATTRS({"axis", attr_int(im->b, x.axes[axis].source)}));
    return x;
  }
  Tensor powers = unary(im, "exp", binary(im, "sub", x, reduce(im, "amax", x, axis)));
  return binary(im, "div", powers, reduce(im, "sum", powers, axis));
}

void import_linalg_op(Importer *im, Op op) {
  Attr maps = mlirLinalgGetIndexingMapsAttribute(op);
  if (!op_result_count(op)) refuse(im, "it works on buffers, and must work on tensors");
  else if (maps.ptr) import_structured(im, op, maps);
  else if (!is_linalg_softmax(op)) refuse_unknown(im, op);
  else
    bind(im, op_result(op, 0),
         softmax(im, tensor_of(im, linalg_softmax_input(op)), (int)linalg_softmax_dimension(op)));
}
