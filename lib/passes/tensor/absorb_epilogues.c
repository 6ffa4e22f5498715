// A bias, a ReLU, a scale and a narrowing cast become part of the matmul before them, if they are
// all of its pointwise work. The cube then starts from the bias and its store does the rest, with
// no vector core.
#include "common/checks.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tensor/axes.h"
#include "passes/tensor/blocks.h"
#include "passes/tensor/tiling.h"
#include <math.h>

typedef struct {
  Value bias; // or null
  bool relu;
  Attr scale; // or null
  OpVec ops;
} Epilogue;

static bool is_relu(Op op) {
  Op constant = op_is(op, TENSOR_MAXIMUM) ? value_def(tensor_binary_rhs(op)) : (Op){0};
  if (!is_arith_constant(constant)) return false;
  Attr value = arith_constant_value(constant);
  return mlirAttributeIsAFloat(value) ? mlirFloatAttrGetValueDouble(value) == 0
                                      : value_is(op_result(constant, 0), 0);
}

static bool is_whole(const Map *facts, Value tensor, int axis) {
  return value_shape(tensor).dims[axis] > 0 && !facts_of(facts, (TensorAxis){tensor, axis}).partial;
}

// Tiles that the compiler chooses leave room for a bias.
static bool has_room_for_bias(const Target *target, Op matmul) {
  CubeTile tile = cube_tile_of(matmul, target);
  int64_t factors = 2 * (tile.m[0] + tile.n[0]) * tile.k[1] * matmul_size(matmul).bytes;
  return tile.n[0] * (int64_t)sizeof(float) <= space_usable(&target->spaces[PTO_BIAS]) &&
         (!op_has_attr(matmul, "tile") ||
          factors + BIAS_ROOM <= space_usable(&target->spaces[PTO_MAT]));
}

// The row that `add` adds to the sums, or null. A matmul over no elements would not start from it.
static Value bias_of(const Target *target, const Map *facts, Op matmul, Op add) {
  Value sums = op_result(matmul, 0), none = {0}, lhs = tensor_matmul_lhs(matmul);
  // The matmul will move down to the addition, so nothing may have asked for its extents.
  if (!op_is(add, TENSOR_ADD) || tensor_matmul_extras(matmul).count) return none;
  FOR_USES(use, sums)
    if (!SAME(op_block(use_owner(use)), op_block(add)) ||
        mlirOperationIsBeforeInBlock(use_owner(use), add))
      return none;
  Value row = op_operand(add, SAME(op_operand(add, 0), sums));
  if (!is_tensor(row) || !SAME(element_of(row), scalar_type_for(element_of(lhs))) ||
      !SAME(value_type(op_result(add, 0)), value_type(sums)) || SAME(row, sums))
    return none;
  int last = last_axis(row);
  for (int d = 0; d <= last; d++)
    if (!is_whole(facts, row, d) ||
        value_shape(row).dims[d] != (d < last ? 1 : value_shape(sums).dims[last_axis(sums)]))
      return none;
  MatmulAxes axes = matmul_axes(matmul);
  return is_whole(facts, lhs, axes.lhs_k) &&
                 is_whole(facts, tensor_matmul_rhs(matmul), axes.rhs_k) &&
                 has_room_for_bias(target, matmul)
             ? row
             : none;
}

// The store keeps 10 bits of a scale's fraction, and saturates. So the program's scale must have no
// more, and its result must saturate too, or be unable to overflow.
static bool may_scale(const Map *facts, Op matmul, const Epilogue *e, double scale, Op cast) {
  enum { KEPT_BITS = 11, LARGEST_TERM = 128 * 128, LARGEST_F16 = 65504 };
  int exponent;
  double digits = ldexp(frexp(scale, &exponent), KEPT_BITS);
  MatmulAxes axes = matmul_axes(matmul);
  if (!(scale > 0x1p-64 && scale < 0x1p64) || digits != floor(digits) ||
      !is_whole(facts, tensor_matmul_lhs(matmul), axes.lhs_k) ||
      !is_whole(facts, tensor_matmul_rhs(matmul), axes.rhs_k))
    return false;
  if (dtype_id(op_result(cast, 0)) == PTO_I8)
    return tensor_cast_saturate(cast) && tensor_cast_mode(cast) == ROUND_RINT;
  double most = e->bias.ptr ? 0x1p31 : (double)matmul_size(matmul).k * LARGEST_TERM;
  return dtype_id(op_result(cast, 0)) == PTO_F16 && is_narrowing_store(cast) &&
         most * scale <= LARGEST_F16;
}

// Takes integer sums from a cast to f32, through a constant factor, to the cast that narrows them.
// Gives that last op, or null.
static Op take_scale(Pass *pass, const Map *facts, Op matmul, Epilogue *e, Op first) {
  if (!is_tensor_cast(first) || dtype_id(source_of(first)) != PTO_I32 ||
      dtype_id(op_result(first, 0)) != PTO_F32 || op_has_attr(first, "mode"))
    return (Op){0};
  Op mul = only_reader(op_result(first, 0));
  Op factor = is_tensor_mul(mul) ? value_def(tensor_binary_rhs(mul)) : (Op){0};
  Op last = is_arith_constant(factor) ? only_reader(op_result(mul, 0)) : (Op){0};
  if (!is_tensor_cast(last) || !SAME(op_block(last), op_block(matmul)) || is_tuned_apart(last) ||
      !may_scale(facts, matmul, e, mlirFloatAttrGetValueDouble(arith_constant_value(factor)), last))
    return (Op){0};
  e->scale = arith_constant_value(factor);
  VEC_PUSH(pass->builder->arena, &e->ops, first);
  VEC_PUSH(pass->builder->arena, &e->ops, mul);
  return last;
}

// False if there is other pointwise work, which needs the vector cores anyway.
static bool find_epilogue(Pass *pass, const Map *facts, Op matmul, Epilogue *e) {
  Value end = op_result(matmul, 0);
  for (Op op; (op = only_reader(end)).ptr && is_pointwise_op(op); end = op_result(op, 0)) {
    if (!SAME(op_block(op), op_block(matmul)) || is_tuned_apart(op)) return false;
    Op scaled = take_scale(pass, facts, matmul, e, op);
    if (scaled.ptr) op = scaled;
    else if (is_relu(op)) e->relu = true;
    else if (!is_narrowing_store(op) &&
             (e->ops.len || !(e->bias = bias_of(pass->target, facts, matmul, op)).ptr))
      return false;
    VEC_PUSH(pass->builder->arena, &e->ops, op);
  }
  return e->relu || e->bias.ptr || e->scale.ptr;
}

bool absorb_epilogues(Pass *pass) {
  Builder *b = pass->builder;
  OpVec matmuls = ops_named(b->arena, pass->module, TENSOR_MATMUL);
  Map facts = {0};
  Op known = {0};
  FOR_EACH(matmul, matmuls) {
    if (!pass->target->staged || is_tuned_apart(*matmul) || hint(*matmul, "replaced").ptr) continue;
    Op func = op_enclosing(*matmul, FUNC_FUNC);
    if (!SAME(func, known)) facts = find_axis_facts(b->arena, known = func);
    Epilogue e = {0};
    if (!find_epilogue(pass, &facts, *matmul, &e)) continue;
    Value result = op_result(*matmul, 0);
    if (e.bias.ptr) {
      mlirRewriterBaseMoveOpBefore(b->rewriter, *matmul, e.ops.at[0]);
      Value operands[] = {tensor_matmul_lhs(*matmul), tensor_matmul_rhs(*matmul), e.bias};
      mlirOperationSetOperands(*matmul, COUNT(operands), operands);
    }
    op_set_attr(*matmul, "relu", attr_flag(b, e.relu));
    op_set_attr(*matmul, "scale", e.scale);
    mlirValueSetType(result, value_type(op_result(e.ops.at[e.ops.len - 1], 0)));
    FOR_EACH(op, e.ops) replace_op(b, *op, VALUES(result));
  }
  return true;
}
