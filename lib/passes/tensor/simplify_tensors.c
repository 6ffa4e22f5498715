// Removes tensor ops that change nothing, or that their user can do for free. No value changes.
// The driver also applies the dialect's folds.
#include "common/checks.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "passes/tensor/blocks.h"

// pto-resolve-conflicts puts back the copies that are needed.
static bool drop(Rewrite *r, Op op) {
  replace_op(r->builder, op, VALUES(source_of(op)));
  return true;
}

static bool drop_unit_factor(Rewrite *r, Op op) {
  Op constant = value_def(tensor_binary_rhs(op));
  Attr factor = is_arith_constant(constant) ? arith_constant_value(constant) : (Attr){0};
  return factor.ptr && mlirAttributeIsAFloat(factor) && mlirFloatAttrGetValueDouble(factor) == 1 &&
         drop(r, op);
}

static bool absorb_transpose(Rewrite *r, Op matmul) {
  int rank = value_shape(op_result(matmul, 0)).rank;
  for (int side = 0; side < 2; side++) {
    Op transpose = value_def(op_operand(matmul, side));
    const char *flag = side ? "b_trans" : "a_trans";
    if (transposed_axis(transpose, rank - 2) != rank - 1) continue;
    op_set_attr(matmul, flag, attr_flag(r->builder, !op_has_attr(matmul, flag)));
    set_operand(r->builder, matmul, side, source_of(transpose));
    return true;
  }
  return false;
}

// A matmul that reads its operands in place widens them as it goes.
static bool absorb_widening(Rewrite *r, Op matmul) {
  for (int side = 0; side < 2 && !r->target->staged; side++) {
    Value operand = op_operand(matmul, side);
    Op cast = value_def(operand);
    if (!is_tensor_cast(cast) || !type_is(value_shape(operand).elem, PTO_F32) ||
        !element_in(value_shape(source_of(cast)).elem, 1 << PTO_F16 | 1 << PTO_BF16))
      continue;
    op_set_attr(matmul, "mixed", attr_flag(r->builder, true));
    set_operand(r->builder, matmul, side, source_of(cast));
    return true;
  }
  return false;
}

static bool absorb_narrowing(Rewrite *r, Op cast) {
  Value sums = source_of(cast), result = op_result(cast, 0);
  if (!is_tensor_matmul(value_def(sums)) || !is_narrowing_store(cast) || count_readers(sums) != 1)
    return false;
  mlirValueSetType(sums, value_type(result));
  return drop(r, cast);
}

// A chip's scalar unit counts, which is slow enough to be worth doing once.
static bool hoist_iota(Rewrite *r, Op iota) {
  Op loop = op_enclosing(iota, SCF_FOR);
  if (!r->target->staged || !loop.ptr ||
      (op_operand_count(iota) && value_is_inside(op_operand(iota, 0), loop)))
    return false;
  mlirRewriterBaseMoveOpBefore(r->builder->rewriter, iota, loop);
  return true;
}

// Whether a result of a loop or a branch leads only to others like it, and a loop's body ignores
// it.
static bool is_idle(Arena *arena, Map *seen, Op op, int index) {
  if (map_get(seen, op_result(op, index).ptr)) return true;
  map_put(arena, seen, op_result(op, index).ptr, op.ptr);
  for (int i = 0; i <= is_scf_for(op); i++)
    FOR_USES(use, i ? for_carried(op, index) : op_result(op, index)) {
      Op user = use_owner(use), next = is_scf_yield(user) ? op_parent(user) : user;
      int place = use_index(use) - (is_scf_for(user) ? SCF_FOR_INITARGS : 0);
      if (!(is_scf_for(next) || (is_scf_if(next) && is_scf_yield(user))) || place < 0 ||
          !is_idle(arena, seen, next, place))
        return false;
    }
  return true;
}

// A variable that a loop assigns is carried, read or not, and would tie its iterations together.
static bool drop_idle_state(Rewrite *r, Op loop) {
  Builder *b = r->builder;
  ValueVec initial = {0}, yields = {0};
  int count = op_result_count(loop);
  bool *idle = ARENA_NEW(b->arena, bool, count);
  for (int i = 0; i < count; i++)
    if (!(idle[i] = is_idle(b->arena, &(Map){0}, loop, i)))
      VEC_PUSH(b->arena, &initial, for_initial(loop, i));
  if ((int)initial.len == count) return false;
  Op kept = build_for(b, scf_for_lowerBound(loop), scf_for_upperBound(loop), scf_for_step(loop),
                      VALUES_OF(initial));
  op_set_attr(kept, HINTS_ATTR, op_attr(loop, HINTS_ATTR));
  Value *results = ARENA_NEW(b->arena, Value, count);
  for (int i = -1, at = -1; i < count; i++) {
    bool stays = i < 0 || !idle[i];
    if (stays) value_set_name(for_carried(kept, at), value_name(for_carried(loop, i)));
    if (i >= 0) results[i] = stays ? op_result(kept, at) : for_initial(loop, i);
    replace_uses(b, for_carried(loop, i), stays ? for_carried(kept, at++) : results[i]);
  }
  for (int i = 0; i < count; i++)
    if (!idle[i]) VEC_PUSH(b->arena, &yields, yielded(loop, 0, i));
  erase_op(b, block_terminator(op_body(loop, 0)));
  move_contents(b, op_body(loop, 0));
  build_yield(b, VALUES_OF(yields));
  replace_op(b, loop, values_at(results, count));
  return true;
}

static bool join_reshapes(Rewrite *r, Op op) {
  Op inner = value_def(source_of(op));
  if (!is_tensor_reshape(inner) || given_valid(op).count || given_valid(inner).count ||
      !shape_is_static(value_shape(source_of(inner))))
    return false;
  set_operand(r->builder, op, TENSOR_RESHAPE_SOURCE, source_of(inner));
  return true;
}

// Past axes of size 1, an axis moves without any element moving.
static bool reshape_instead(Rewrite *r, Op transpose) {
  Shape shape = value_shape(source_of(transpose));
  if (!moves_nothing(transpose, shape) || !shape_is_static(shape)) return false;
  replace_op(r->builder, transpose,
             VALUES(build_tensor_reshape(r->builder, value_type(op_result(transpose, 0)),
                                         .source = source_of(transpose))));
  return true;
}

// Whether a tensor is a convolution's result, or pointwise work on one.
static bool is_convolved(Value tensor) {
  Op op = value_def(tensor);
  for (int depth = 0; depth < 32 && is_pointwise_op(op); depth++) {
    int i = 0;
    while (i < op_operand_count(op) &&
           value_shape(op_operand(op, i)).dims[2] != value_shape(tensor).dims[2])
      i++;
    op = i < op_operand_count(op) ? value_def(op_operand(op, i)) : (Op){0};
  }
  return is_tensor_convolve(op);
}

// The [batch, channels, places] that an image was reshaped from; or else null.
static Value flat_image(Value image) {
  Op reshape = value_def(image);
  if (!is_tensor_reshape(reshape) || given_valid(reshape).count) return (Value){0};
  Shape from = value_shape(source_of(reshape)), to = value_shape(image);
  bool splits =
      from.rank == 3 && to.rank > 3 && from.dims[0] == to.dims[0] && from.dims[1] == to.dims[1];
  return splits && is_convolved(source_of(reshape)) ? source_of(reshape) : (Value){0};
}

// What follows a convolution takes each channel's image as one row, since its own rows are short.
static bool work_on_flat_images(Rewrite *r, Op op) {
  if (r->target->staged || !is_pointwise_op(op) || is_tensor_full(op)) return false;
  Shape shape = value_shape(op_result(op, 0)), flat = {0}, spread[4];
  for (int i = 0; i < op_operand_count(op); i++) {
    Shape own = value_shape(op_operand(op, i));
    Value image = flat_image(op_operand(op, i));
    spread[i] = (Shape){own.rank && !image.ptr ? 3 : 0, .dims = {1, 1, 1}};
    for (int d = 0; d < own.rank; d++) {
      int at = d + shape.rank - own.rank;
      if (image.ptr ? own.rank != shape.rank || own.dims[d] != shape.dims[at]
                    : own.dims[d] == DYNAMIC || (at > 1 && own.dims[d] != 1))
        return false;
      if (at < 2) spread[i].dims[at] = own.dims[d];
    }
    if (image.ptr) flat = value_shape(image);
  }
  if (!flat.rank) return false;
  Parts p = parts_of(r, op);
  Value operands[4];
  for (int i = 0; i < op_operand_count(op); i++) {
    Value own = op_operand(op, i);
    operands[i] = spread[i].rank   ? part_reshape(p, own, spread[i], NO_VALUES)
                  : is_tensor(own) ? source_of(value_def(own))
                                   : own;
  }
  Op copy = mlirRewriterBaseClone(p.b->rewriter, op);
  mlirOperationSetOperands(copy, op_operand_count(op), operands);
  flat.elem = shape.elem;
  mlirValueSetType(op_result(copy, 0), tensor_type(flat));
  return parts_finish(p, part_reshape(p, op_result(copy, 0), shape, NO_VALUES));
}

bool simplify_tensors(Pass *pass) {
  static const Pattern patterns[] = {
      {TENSOR_COPY, drop},
      {TENSOR_MUL, drop_unit_factor},
      {TENSOR_DIV, drop_unit_factor},
      {TENSOR_RESHAPE, join_reshapes},
      {TENSOR_TRANSPOSE, reshape_instead},
      {TENSOR_IOTA, hoist_iota},
      {SCF_FOR, drop_idle_state},
      {TENSOR_CAST, absorb_narrowing},
      {TENSOR_MATMUL, absorb_transpose},
      {TENSOR_MATMUL, absorb_widening},
      {"pto_tensor.*", work_on_flat_images},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
