// The imported ops that give the host a scalar, or nothing.
#include "common/checks.h"
#include "exec/exec.h"
#include "passes/import/import.h"
#include <mlir-c/AffineExpr.h>
#include <string.h>

static Value arith(Importer *im, const char *name, Type type, Values operands) {
  return BUILD_VALUE(im->b, name, type, .operands = operands);
}

static Value size(Importer *im, Op op) {
  Tensor t = tensor_of(im, mlir_tensor_dim_source(op));
  int64_t axis;
  if (value_constant(mlir_tensor_dim_index(op), &axis) && axis >= 0 && axis < t.rank)
    return t.axes[axis].size;
  refuse(im, "its axis must be a constant below %d", t.rank);
  return mlir_tensor_dim_index(op);
}

static Value rank(Importer *im, Op op) {
  return index_const(im->b, tensor_of(im, mlir_tensor_rank_tensor(op)).rank);
}

static Value element(Importer *im, Op op) {
  Tensor t = tensor_of(im, mlir_tensor_extract_tensor(op));
  Value source = materialize(im, t), zero = index_const(im->b, 0);
  Values offsets =
      t.rank ? group_values(im->b->arena, mlir_tensor_extract_indices(op)) : values_at(&zero, 1);
  bool real = type_is_float(t.elem);
  Type wanted = value_type(op_result(op, 0));
  Value read =
      build_tensor_read(im->b, real ? scalar_type_for(t.elem) : index_type(im->b), source, offsets);
  if (SAME(value_type(read), wanted)) return read;
  if (mlirTypeIsAF64(wanted)) return arith(im, ARITH_EXTF, wanted, VALUES(read));
  return arith(im, real ? ARITH_TRUNCF : ARITH_INDEX_CAST, wanted, VALUES(read));
}

static Value evaluate(Importer *im, Op op, MlirAffineMap map, MlirAffineExpr e) {
  Builder *b = im->b;
  if (mlirAffineExprIsAConstant(e)) return index_const(b, mlirAffineConstantExprGetValue(e));
  if (mlirAffineExprIsADim(e)) return op_operand(op, (int)mlirAffineDimExprGetPosition(e));
  if (mlirAffineExprIsASymbol(e))
    return op_operand(op, (int)(mlirAffineMapGetNumDims(map) + mlirAffineSymbolExprGetPosition(e)));
  Value x = evaluate(im, op, map, mlirAffineBinaryOpExprGetLHS(e));
  Value y = evaluate(im, op, map, mlirAffineBinaryOpExprGetRHS(e));
  if (mlirAffineExprIsAAdd(e)) return index_add(b, x, y);
  if (mlirAffineExprIsAMul(e)) return index_mul(b, x, y);
  Value quotient = arith(im, mlirAffineExprIsACeilDiv(e) ? ARITH_CEILDIVSI : ARITH_FLOORDIVSI,
                         index_type(b), VALUES(x, y));
  return mlirAffineExprIsAMod(e) ? index_sub(b, x, index_mul(b, quotient, y)) : quotient;
}

static Value affine(Importer *im, Op op) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(affine_apply_map(op));
  Value result = evaluate(im, op, map, mlirAffineMapGetResult(map, 0));
  for (intptr_t i = 1; i < mlirAffineMapGetNumResults(map); i++)
    result = (is_affine_min(op) ? index_min : index_max)(
        im->b, result, evaluate(im, op, map, mlirAffineMapGetResult(map, i)));
  return result;
}

// Its text stays text: a `{}` there stands for no value.
static void require(Importer *im, const char *text, Value condition) {
  char *message = arena_printf(im->b->arena, "%s", text);
  for (char *braces; (braces = strstr(message, "{}"));) braces[0] = '(', braces[1] = ')';
  build_require(im->b, condition, message, NO_VALUES);
}

static Value assertion(Importer *im, Op op) {
  require(im, cf_assert_msg(op), cf_assert_arg(op));
  return (Value){0};
}

void require_everywhere(Importer *im, Op op, Tensor holds, const char *message) {
  Builder *b = im->b;
  Tensor least = cast(im, holds, dtype_type(b->context, PTO_I32));
  AxisSet varying = varying_axes(&least);
  FOR_AXES(axis, varying) least = reduce(im, "amin", least, axis);
  least.rank = 0;
  Value zero = index_const(b, 0);
  Value read = build_tensor_read(b, index_type(b), materialize(im, least), VALUES(zero));
  Loc outer = b->loc;
  b->loc = op_loc(op);
  require(im, message, index_is_le(b, index_const(b, 1), read));
  b->loc = outer;
}

bool import_scalar_op(Importer *im, Op op) {
  static const struct {
    const char *name;
    Value (*import)(Importer *im, Op op);
  } rows[] = {{MLIR_TENSOR_DIM, size}, {MLIR_TENSOR_RANK, rank}, {MLIR_TENSOR_EXTRACT, element},
              {AFFINE_APPLY, affine},  {AFFINE_MIN, affine},     {AFFINE_MAX, affine},
              {CF_ASSERT, assertion}};
  Value result = {0};
  size_t row = 0;
  while (row < COUNT(rows) && !op_is(op, rows[row].name)) row++;
  if (row < COUNT(rows)) result = rows[row].import(im, op);
  // TOSA's size for a broadcast, which is most often that of one axis with itself.
  else if (is_arith_maxui(op) && mlirTypeIsAIndex(value_type(op_result(op, 0))) &&
           proven_equal(arith_maxui_lhs(op), arith_maxui_rhs(op)))
    result = arith_maxui_lhs(op);
  else return false;
  if (result.ptr) replace_uses(im->b, op_result(op, 0), result);
  return true;
}
