// Rewrites linalg on tensors, with tensor, arith and math, as pto_tensor. Control flow and the
// host's scalars stay where they are.
#include "analysis/effects.h"
#include "common/checks.h"
#include "passes/import/import.h"
#include "passes/passes.h"
#include <mlir-c/AffineExpr.h>

static bool is_tensor(Value value) { return mlirTypeIsATensor(value_type(value)); }

static bool is_elementwise(Op op) {
  return (op_in_dialect(op, "arith") || op_in_dialect(op, "math")) && is_tensor(op_result(op, 0));
}

bool needs_import(Op root) {
  FOR_NESTED(op, root)
    if (op_in_dialect(op, "linalg") || op_in_dialect(op, "tensor") || op_in_dialect(op, "tosa") ||
        op_in_dialect(op, "tm_tensor") || is_elementwise(op))
      return true;
  return false;
}

static void check_type(Importer *im, Type type) {
  if (!mlirTypeIsATensor(type)) return;
  if (!type_is_tensor(type) || mlirRankedTensorTypeGetEncoding(type).ptr ||
      mlirShapedTypeGetRank(type) > MAX_AXES)
    refuse(im, "%s must have a rank of at most %d, and no encoding", type_text(type).s, MAX_AXES);
  else if (!element_in(element_for(type), ELEMENTS_ALL))
    refuse(im, "tensors cannot hold %s", type_text(element_for(type)).s);
}

// The type under which a tensor passes through an op that stays.
static Type passed_type(Importer *im, Type type) {
  Shape shape = shape_of(type);
  if (mlirShapedTypeGetRank(type) > PTO_MAX_RANK || mlirTypeIsAIndex(shape.elem))
    refuse(im, "it cannot pass on a %s: the rank's limit is %d, and elements may not be indices",
           type_text(type).s, PTO_MAX_RANK);
  if (mlirTypeIsAF64(shape.elem))
    refuse(im, "it cannot pass on a %s: only intermediates may be f64", type_text(type).s);
  if (!shape.rank) shape.dims[shape.rank++] = 1;
  return tensor_type(shape);
}

// Binds a tensor that an op which stays gives. `sizes` may be NULL, or have null entries.
static void adopt(Importer *im, Value value, const Value *sizes) {
  if (!is_tensor(value)) return;
  check_type(im, value_type(value));
  if (im->failed) return;
  Shape shape = value_shape(value);
  mlirValueSetType(value, passed_type(im, value_type(value)));
  Axis axes[PTO_MAX_RANK];
  for (int d = 0; d < shape.rank; d++) {
    if (shape.dims[d] != DYNAMIC) axes[d] = axis_fixed(im, shape.dims[d]);
    else if (sizes && sizes[d].ptr && axis_sized(sizes[d]).dim == DYNAMIC)
      axes[d] = axis_sized(sizes[d]);
    else axes[d] = axis_sized(build_extent(im->b, value, d));
  }
  bind(im, value, wrap(value, axes, shape.rank));
}

static Value pass_on(Importer *im, Value upstream) {
  Tensor t = tensor_of(im, upstream);
  Type type = passed_type(im, value_type(upstream));
  Value value = materialize(im, t);
  if (im->failed || SAME(value_type(value), type)) return value;
  return build_tensor_slice(im->b, type, value, .valid = sizes_of(im, &t));
}

static const Value *sizes_if_tensor(Importer *im, Value upstream) {
  if (!is_tensor(upstream) || im->failed) return NULL;
  Tensor t = tensor_of(im, upstream);
  return sizes_of(im, &t).at;
}

// Of a branch's result, where they are known before the branch.
static const Value *branch_sizes(Importer *im, Op branch, Value yes, Value no) {
  const Value *a = sizes_if_tensor(im, yes), *b = sizes_if_tensor(im, no);
  Value *sizes = ARENA_NEW(im->b->arena, Value, MAX_AXES);
  for (int d = 0; a && d < value_shape(yes).rank; d++) {
    if (value_shape(yes).dims[d] != DYNAMIC || value_is_inside(a[d], branch) ||
        value_is_inside(b[d], branch))
      continue;
    sizes[d] = SAME(a[d], b[d]) ? a[d] : index_select(im->b, scf_if_condition(branch), a[d], b[d]);
  }
  return sizes;
}

// TOSA lowers a dynamic broadcast to `if (n == 1) x repeated to the common size, else x`. When the
// common size is n, both are x.
static bool repeats_nothing(Importer *im, Op branch, Value yes, Value no) {
  Op test = value_def(scf_if_condition(branch)), copy = value_def(yes);
  if (!is_arith_cmpi(test) || op_int_attr(test, "predicate", 0) != CMP_EQ ||
      !value_is(arith_cmpi_rhs(test), 1) || !is_linalg_generic(copy) ||
      op_operand_count(copy) != 2 || !SAME(group_only(linalg_generic_inputs(copy)), no) ||
      value_is_inside(no, branch) || !SAME(yielded(copy, 0, 0), block_arg(op_body(copy, 0), 0)))
    return false;
  Attr maps = linalg_generic_indexing_maps(copy);
  MlirAffineMap read = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, 0));
  Tensor from = tensor_of(im, no), to = tensor_of(im, yes);
  bool same = mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, 1)));
  for (int d = 0; same && d < from.rank; d++) {
    MlirAffineExpr at = mlirAffineMapGetResult(read, d);
    same = same_size(from.axes[d], to.axes[d]) &&
           (mlirAffineExprIsADim(at) ? mlirAffineDimExprGetPosition(at) == d
                                     : SAME(from.axes[d].size, arith_cmpi_lhs(test)));
  }
  return same;
}

static void import_block(Importer *im, Block block, OpVec *dead);

static bool has_effects(Op branch) {
  FOR_NESTED(op, branch)
    if (is_cf_assert(op) || uses_contents(op)) return true;
  return false;
}

// Gives whether the branch stays.
static bool import_branch(Importer *im, Op op, OpVec *dead) {
  int count = op_result_count(op);
  Value *yes = ARENA_NEW(im->b->arena, Value, count), *no = ARENA_NEW(im->b->arena, Value, count);
  for (int i = 0; i < count; i++) yes[i] = yielded(op, 0, i), no[i] = yielded(op, 1, i);
  size_t outside = dead->len;
  for (int arm = 0; arm < 2; arm++) import_block(im, op_body(op, arm), dead);
  if (im->failed) return true;
  if (count == 1 && repeats_nothing(im, op, *yes, *no) && !has_effects(op)) {
    bind(im, op_result(op, 0), tensor_of(im, *no));
    dead->len = outside; // what is inside goes with it
    return false;
  }
  im->op = op;
  build_after(im->b, op);
  for (int i = 0; i < count; i++) adopt(im, op_result(op, i), branch_sizes(im, op, yes[i], no[i]));
  return true;
}

// A loop keeps its tensors' sizes.
static void import_loop(Importer *im, Op op, Values initial, OpVec *dead) {
  for (int i = 0; i < op_result_count(op); i++) {
    build_before(im->b, op);
    const Value *sizes = sizes_if_tensor(im, initial.at[SCF_FOR_INITARGS + i]);
    build_at_start(im->b, op_body(op, 0));
    adopt(im, for_carried(op, i), sizes);
    build_after(im->b, op);
    adopt(im, op_result(op, i), sizes);
  }
  import_block(im, op_body(op, 0), dead);
}

static void record_results(Importer *im, Op exit, Values results) {
  ValueVec dynamic = {0};
  FOR_EACH(result, results) {
    const Value *sizes = sizes_if_tensor(im, *result);
    for (int d = 0; sizes && d < value_shape(*result).rank; d++)
      if (value_shape(*result).dims[d] == DYNAMIC) VEC_PUSH(im->b->arena, &dynamic, sizes[d]);
  }
  record_result_sizes(im, op_parent(exit), VALUES_OF(dynamic));
  TypeVec types = {0};
  for (size_t i = 0; i < results.len; i++)
    VEC_PUSH(im->b->arena, &types, value_type(op_operand(exit, (int)i)));
  func_update_type(im->b, op_parent(exit), TYPES_OF(types));
}

static void keep(Importer *im, Op op, OpVec *dead) {
  Values given = op_operands(im->b->arena, op);
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_tensor(given.at[i])) set_operand(im->b, op, i, pass_on(im, given.at[i]));
  if (is_scf_for(op)) return import_loop(im, op, given, dead);
  if (is_func_return(op)) return record_results(im, op, given);
  if (op_region_count(op)) return refuse(im, "control flow must be scf.for or scf.if");
  build_after(im->b, op);
  for (int i = 0; i < op_result_count(op); i++) adopt(im, op_result(op, i), NULL);
}

static bool stays(Op op) {
  static const char *const dialects[] = {"arith", "func",     "math",      "memref",
                                         "scf",   "pto_exec", "pto_tensor"};
  for (size_t i = 0; i < COUNT(dialects); i++)
    if (op_in_dialect(op, dialects[i])) return !is_elementwise(op);
  return false;
}

// A result is at least as static as its type says.
static void conform(Importer *im, Value result) {
  Tensor t = tensor_of(im, result);
  for (int d = 0; d < t.rank && !im->failed; d++) {
    int64_t dim = mlirShapedTypeGetDimSize(value_type(result), d);
    if (dim != DYNAMIC) refine(im, &t, d, axis_fixed(im, dim));
  }
  bind(im, result, t);
}

static void replace(Importer *im, Op op) {
  for (int i = 0; i < op_result_count(op); i++) check_type(im, value_type(op_result(op, i)));
  // TOSA's lowering leaves the shapes that it has read.
  if (im->failed || op_is(op, "tosa.const_shape")) return;
  if (op_in_dialect(op, "linalg")) import_linalg_op(im, op);
  else if (op_in_dialect(op, "tensor") && op_result_count(op))
    bind(im, op_result(op, 0), import_tensor_op(im, op));
  else if (op_in_dialect(op, "tm_tensor")) import_torch_op(im, op);
  else if (is_elementwise(op))
    bind(im, op_result(op, 0), import_elementwise(im, op, operands_of(im, op)));
  else if (op_in_dialect(op, "tosa")) refuse(im, "lower TOSA to linalg, tensor and arith first");
  else refuse_unknown(im, op);
  for (int i = 0; i < op_result_count(op) && !im->failed; i++) conform(im, op_result(op, i));
}

// Gives whether the op is to be erased.
static bool import_op(Importer *im, Op op, OpVec *dead) {
  if (import_scalar_op(im, op)) return true;
  if (is_scf_if(op)) return !import_branch(im, op, dead);
  bool kept = stays(op);
  if (kept) keep(im, op, dead);
  else replace(im, op);
  return !kept;
}

static void import_block(Importer *im, Block block, OpVec *dead) {
  FOR_OPS(op, block) {
    if (im->failed) return;
    im->op = op;
    build_before(im->b, op);
    if (import_op(im, op, dead)) VEC_PUSH(im->b->arena, dead, op);
  }
}

static bool import_function(Builder *b, Op func) {
  Importer im = {b, .op = func};
  Block entry = op_body(func, 0);
  if (mlirBlockGetNextInRegion(entry).ptr) refuse(&im, "control flow must be scf.for or scf.if");
  build_like(b, func);
  build_at_start(b, entry);
  for (int i = 0; i < block_arg_count(entry); i++) adopt(&im, block_arg(entry, i), NULL);
  OpVec dead = {0};
  import_block(&im, entry, &dead);
  while (dead.len && !im.failed) erase_op(b, dead.at[--dead.len]);
  return !im.failed;
}

bool import_linalg(Pass *pass) {
  if (!needs_import(pass->module)) return true;
  FOR_OPS(op, op_body(pass->module, 0))
    if (is_func_func(op) && needs_import(op) && !import_function(pass->builder, op)) return false;
  return apply_patterns(pass, NULL, 0, NULL); // folds, and drops what was built in vain
}
