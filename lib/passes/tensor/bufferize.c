// Gives a buffer to each tensor that crosses a boundary: a function's argument or result, a loop's
// carried state, a branch's result. Loops and branches carry its valid extents instead.
#include "analysis/effects.h"
#include "common/checks.h"
#include "common/rows.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "passes/tensor/axes.h"

static bool is_tensor(Value value) { return type_is_tensor(value_type(value)); }

static bool bufferize_arguments(Builder *b, Op func) {
  Block entry = op_body(func, 0);
  build_at_start(b, entry);
  for (int i = 0; i < block_arg_count(entry); i++) {
    Value argument = block_arg(entry, i);
    Type type = value_type(argument);
    if (!mlirTypeIsAShaped(type)) continue;
    if (!(type_is_buffer(type) ? check_dense(func, type) : check_shaped(func, type))) return false;
    if (type_is_buffer(type)) continue;
    b->loc = value_loc(argument);
    Value view = build_tensor_view(b, type, .source = argument);
    replace_uses(b, argument, view);
    set_operand(b, value_def(view), 0, argument);
    mlirValueSetType(argument, buffer_type(shape_of(type)));
  }
  return true;
}

static bool bufferize_results(Builder *b, Op func) {
  Block entry = op_body(func, 0);
  Op exit = block_terminator(entry);
  if (!is_func_return(exit)) return op_error(exit, "is not supported; use scf");
  build_before(b, exit);
  for (int i = 0; i < op_operand_count(exit); i++) {
    Value result = op_operand(exit, i);
    if (!is_tensor(result) ||
        !(shape_is_static(value_shape(result)) || op_has_attr(func, RESULT_SIZES_ATTR)))
      return op_error(exit,
                      "returns %s, but only tensors of static shape can be returned; write "
                      "to an argument instead",
                      type_text(value_type(result)).s);
    if (!check_shaped(exit, value_type(result))) return false;
    Loc loc = loc_named(b->loc, "result");
    Value buffer = mlirBlockAddArgument(entry, buffer_type(value_shape(result)), loc);
    build_tensor_assemble(b, result, .buffer = buffer);
  }
  if (op_operand_count(exit)) {
    op_set_attr(func, RETURNED_ATTR, attr_int(b, op_operand_count(exit)));
    op_set_attr(func, "arg_attrs", (Attr){0});
    op_set_attr(func, "res_attrs", (Attr){0});
  }
  mlirOperationSetOperands(exit, 0, NULL);
  func_update_type(b, func, (Types){0});
  return true;
}

static Value bound_before(Builder *b, Op outer, Value tensor, int axis, int depth);

// At least `size`, and at least 0, from what is known before `outer`. Null when there is none.
static Value size_before(Builder *b, Op outer, Value size, int depth) {
  int64_t constant;
  if (value_constant(size, &constant)) return index_const(b, MAX(constant, 0));
  if (!value_is_inside(size, outer)) return index_max(b, size, index_const(b, 0));
  Op op = value_def(size);
  if (is_tensor_extent(op)) return bound_before(b, outer, source_of(op), axis_of(op), depth);
  bool least = is_arith_minsi(op), most = is_arith_maxsi(op);
  if (depth < 2 || !(least || most || is_arith_addi(op))) return (Value){0};
  Value x = size_before(b, outer, arith_addi_lhs(op), depth / 2);
  if (least == !!x.ptr) return x;
  Value y = size_before(b, outer, arith_addi_rhs(op), depth / 2);
  return least || !y.ptr ? y : most ? index_max(b, x, y) : index_add(b, x, y);
}

// The dynamic axis has the elements of its run's sources, over those of the run's other axes.
static Value reshaped_bound(Builder *b, Op outer, Op reshape, int axis, int depth) {
  Value source = source_of(reshape), count = index_const(b, 1);
  Shape to = value_shape(op_result(reshape, 0));
  AxisRuns runs = reshape_runs(value_shape(source), to);
  const AxisRun *run = runs.at;
  while (axis < run->to_first) run++;
  for (int d = run->from_first; d < run->from_end; d++) {
    Value size = bound_before(b, outer, source, d, depth);
    if (!size.ptr) return size;
    count = index_mul(b, count, size);
  }
  for (int d = run->to_first; d < run->to_end; d++)
    if (to.dims[d] > 0) count = index_div(b, count, index_const(b, to.dims[d]));
  return count;
}

// A size that suffices for an axis of a tensor or a buffer, likewise.
static Value bound_before(Builder *b, Op outer, Value tensor, int axis, int depth) {
  if (value_shape(tensor).dims[axis] != DYNAMIC)
    return index_const(b, value_shape(tensor).dims[axis]);
  if (!value_is_inside(tensor, outer))
    return is_tensor(tensor) ? build_extent(b, tensor, axis) : buffer_dim(b, tensor, axis);
  Op op = value_owner(tensor);
  int index = value_index(tensor) - !value_def(tensor).ptr, rank = value_shape(tensor).rank;
  if (!depth--) return (Value){0};
  if (is_scf_for(op)) return bound_before(b, outer, for_initial(op, index), axis, depth);
  if (is_scf_if(op)) {
    Value x = bound_before(b, outer, yielded(op, 0, index), axis, depth);
    Value y = x.ptr ? bound_before(b, outer, yielded(op, 1, index), axis, depth) : x;
    return y.ptr ? index_max(b, x, y) : y;
  }
  if (is_tensor_full(op) || is_tensor_iota(op) || is_tensor_broadcast(op))
    return size_before(b, outer, group_at(given_valid(op), axis), depth);
  if (is_tensor_declare(op) || is_tensor_alias(op))
    return size_before(b, outer, buffer_given_dim(tensor, axis), depth);
  if (is_tensor_reshape(op)) return reshaped_bound(b, outer, op, axis, depth);
  if (!op_in_dialect(op, "pto_tensor") || !is_tensor(tensor) ||
      (is_tensor_bitcast(op) && axis == rank - 1))
    return (Value){0};
  TensorAxes sources = axis_origin(b->arena, op, axis).sources;
  if (!sources.len) return (Value){0};
  return bound_before(b, outer, sources.at[0].tensor, sources.at[0].index, depth);
}

// The buffer for one result of a loop or a branch; null after an error.
static Value declare_for(Builder *b, Op op, Value result) {
  if (!check_shaped(op, value_type(result))) return (Value){0};
  Shape shape = value_shape(result);
  ValueVec sizes = {0};
  for (int d = 0; d < shape.rank; d++) {
    if (shape.dims[d] != DYNAMIC) continue;
    Value size = {0};
    if (is_scf_for(op)) size = build_extent(b, for_initial(op, value_index(result)), d);
    for (int arm = 0; arm < 2 && is_scf_if(op); arm++) {
      Value bound = bound_before(b, op, yielded(op, arm, value_index(result)), d, 1000);
      if (!bound.ptr) {
        op_error(op,
                 "gives a tensor %s whose size is not known before the branch; assemble it "
                 "into a declared tensor instead",
                 shape_text(shape).s);
        return bound;
      }
      size = arm ? index_max(b, size, bound) : bound;
    }
    VEC_PUSH(b->arena, &sizes, size);
  }
  Value buffer = build_tensor_declare(b, buffer_type(shape), VALUES_OF(sizes));
  Value named = is_scf_for(op) ? for_carried(op, value_index(result)) : result;
  value_set_name(buffer, value_name(named));
  return buffer;
}

// Stores each tensor in its buffer, and lists what is to be carried in the values' place. A loop
// keeps its shapes in every iteration; a branch's buffer may be larger than its result.
static Values store_all(Builder *b, Op op, Values values, const Value *buffers) {
  ValueVec carried = {0};
  for (size_t i = 0; i < values.len; i++) {
    Value value = values.at[i];
    if (!buffers[i].ptr) {
      VEC_PUSH(b->arena, &carried, value);
      continue;
    }
    ValueVec origin = {0};
    for (int d = 0; d < value_shape(value).rank; d++) {
      VEC_PUSH(b->arena, &carried, build_extent(b, value, d));
      if (is_scf_if(op)) VEC_PUSH(b->arena, &origin, index_const(b, 0));
    }
    Op def = value_def(value);
    bool unchanged = is_tensor_view(def) && SAME(source_of(def), buffers[i]);
    if (!unchanged) build_tensor_assemble(b, value, buffers[i], .offsets = VALUES_OF(origin));
  }
  return VALUES_OF(carried);
}

// The reverse: the original values, from the buffers and what was carried.
static Values load_all(Builder *b, Op op, const Value *carried, const Value *buffers) {
  Value *values = ARENA_NEW(b->arena, Value, op_result_count(op));
  for (int i = 0; i < op_result_count(op); i++) {
    Type type = value_type(op_result(op, i));
    int rank = shape_of(type).rank;
    values[i] = buffers[i].ptr ? build_tensor_view(b, type, buffers[i], NO_VALUES,
                                                   values_at(carried, rank), true)
                               : *carried;
    carried += buffers[i].ptr ? rank : 1;
  }
  return values_at(values, op_result_count(op));
}

// Moves an old body to the insertion point, and ends it by storing what it yields.
static void move_body(Builder *b, Op op, int region, const Value *buffers) {
  Op yield = block_terminator(op_body(op, region));
  Values values = op_operands(b->arena, yield);
  erase_op(b, yield);
  move_contents(b, op_body(op, region));
  build_yield(b, store_all(b, op, values, buffers));
}

static Op rebuild_loop(Builder *b, Op loop, const Value *buffers) {
  int count = op_result_count(loop);
  Values initial = store_all(b, loop, group_values(b->arena, scf_for_initArgs(loop)), buffers);
  Op rebuilt =
      build_for(b, scf_for_lowerBound(loop), scf_for_upperBound(loop), scf_for_step(loop), initial);
  op_set_attr(rebuilt, HINTS_ATTR, op_attr(loop, HINTS_ATTR));
  Value *carried = ARENA_NEW(b->arena, Value, initial.len);
  for (int i = 0; i < (int)initial.len; i++) carried[i] = for_carried(rebuilt, i);
  Values state = load_all(b, loop, carried, buffers);
  for (int i = -1; i < count; i++) {
    Value old = i < 0 ? for_index(loop) : for_carried(loop, i);
    Value new = i < 0 ? for_index(rebuilt) : state.at[i];
    value_set_name(new, value_name(old));
    replace_uses(b, old, new);
  }
  move_body(b, loop, 0, buffers);
  return rebuilt;
}

static Op rebuild_branch(Builder *b, Op branch, const Value *buffers) {
  TypeVec types = {0};
  for (int i = 0; i < op_result_count(branch); i++) {
    Type type = value_type(op_result(branch, i));
    for (int d = 0; d < (buffers[i].ptr ? shape_of(type).rank : 1); d++)
      VEC_PUSH(b->arena, &types, buffers[i].ptr ? index_type(b) : type);
  }
  Op rebuilt = build_if(b, scf_if_condition(branch), TYPES_OF(types), true);
  for (int arm = 0; arm < 2; arm++) move_body(b, branch, arm, buffers);
  return rebuilt;
}

// A branch's result that is only handed on, to a buffer that this pass made, can be stored there at
// once. Gives the assemble that would have done it, or null.
static Op handing_on(const Map *made, Op branch, Value result) {
  Op assemble = {0};
  FOR_USES(use, result) {
    Op user = use_owner(use);
    if (is_tensor_assemble(user) && SAME(op_block(user), op_block(branch)) &&
        map_get(made, tensor_assemble_buffer(user).ptr))
      assemble = user;
  }
  if (!assemble.ptr || !shape_is_static(value_shape(result))) return (Op){0};
  Value buffer = tensor_assemble_buffer(assemble);
  if (SAME(op_block(value_def(buffer)), op_block(branch))) return (Op){0};
  for (Op op = branch; !SAME(op, assemble); op = op_next(op))
    if (touches_buffer(op, buffer)) return (Op){0};
  return assemble;
}

// A view from before the branch would be copied, since the branch now writes its buffer. One at the
// start of each arm is done with before the arm's end.
static void view_in_each_arm(Builder *b, Op branch, Value buffer) {
  FOR_OPS(view, op_block(branch)) {
    if (SAME(view, branch)) break;
    if (!is_tensor_view(view) || !SAME(source_of(view), buffer)) continue;
    for (int arm = 0; arm < 2; arm++) {
      build_at_start(b, op_body(branch, arm));
      Value own = op_result(mlirRewriterBaseClone(b->rewriter, view), 0);
      FOR_NESTED(op, branch)
        for (int i = 0; i < op_operand_count(op); i++)
          if (SAME(op_operand(op, i), op_result(view, 0)) &&
              op_ancestor_in(op, op_body(branch, arm)).ptr)
            set_operand(b, op, i, own);
    }
  }
  build_before(b, branch);
  b->loc = loc_named(b->loc, NULL);
}

static bool bufferize_control(Rewrite *r, Op op) {
  Builder *b = r->builder;
  Value *buffers = ARENA_NEW(b->arena, Value, op_result_count(op));
  b->loc = loc_named(b->loc, NULL);
  bool any = false;
  for (int i = 0; i < op_result_count(op); i++) {
    if (!is_tensor(op_result(op, i))) continue;
    bool direct = is_scf_if(op) && !r->target->staged;
    Op assemble = direct ? handing_on(r->data, op, op_result(op, i)) : (Op){0};
    buffers[i] =
        assemble.ptr ? tensor_assemble_buffer(assemble) : declare_for(b, op, op_result(op, i));
    if (!buffers[i].ptr) return rewrite_fail(r);
    if (assemble.ptr) erase_op(b, assemble), view_in_each_arm(b, op, buffers[i]);
    map_put(b->arena, r->data, buffers[i].ptr, op.ptr);
    any = true;
  }
  if (!any) return false;
  Op rebuilt = is_scf_for(op) ? rebuild_loop(b, op, buffers) : rebuild_branch(b, op, buffers);
  Value *results = ARENA_NEW(b->arena, Value, op_result_count(rebuilt));
  for (int i = 0; i < op_result_count(rebuilt); i++) results[i] = op_result(rebuilt, i);
  replace_op(b, op, load_all(b, op, results, buffers));
  return true;
}

bool bufferize(Pass *pass) {
  FOR_OPS(func, op_body(pass->module, 0))
    if (is_host_function(func) &&
        !(bufferize_arguments(pass->builder, func) && bufferize_results(pass->builder, func)))
      return false;
  static const Pattern patterns[] = {{SCF_FOR, bufferize_control}, {SCF_IF, bufferize_control}};
  return apply_patterns(pass, patterns, COUNT(patterns), &(Map){0});
}
