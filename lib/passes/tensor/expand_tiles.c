// Turns each tensor op into a grid that computes its result, tile by tile, into a buffer of its
// own. Nothing is unrolled: code size does not depend on tensor size. Fusion later removes the
// buffers.
#include "analysis/effects.h"
#include "common/rows.h"
#include "exec/exec.h"
#include "passes/passes.h"
#include "passes/tensor/grids.h"
#include "passes/tile/storage.h"

Expander *expander_of(Op op) {
  static const struct {
    const char *name;
    Expander *expand;
  } table[] = {
      {TENSOR_ASSEMBLE, expand_elementwise},
      {TENSOR_BROADCAST, expand_elementwise},
      {TENSOR_CAST, expand_elementwise},
      {TENSOR_CHOOSE, expand_elementwise},
      {TENSOR_COPY, expand_elementwise},
      {TENSOR_FULL, expand_elementwise},
      {TENSOR_BITCAST, expand_bitcast},
      {TENSOR_IOTA, expand_iota},
      {TENSOR_TRANSPOSE, expand_transpose},
      {TENSOR_MATMUL, expand_matmul},
      {TENSOR_GATHER, expand_gather},
      {TENSOR_SCATTER, expand_scatter},
      {TENSOR_CUMSUM, expand_scan},
      {TENSOR_CUMPROD, expand_scan},
      {TENSOR_ARGSORT, expand_argsort},
      {TENSOR_CONVOLVE, expand_convolve},
      {TENSOR_PATCH_MATMUL, expand_patch_matmul},
  };
  if (!op_in_dialect(op, "pto_tensor")) return NULL;
  for (size_t i = 0; i < COUNT(table); i++)
    if (op_is(op, table[i].name)) return table[i].expand;
  if (!math_row(op) || !(math_row(op)->isa || is_library_call(op))) return NULL;
  return math_is(op, MATH_REDUCE) ? expand_reduction : expand_elementwise;
}

bool is_vector_work(Op op) {
  return expander_of(op) && !is_tensor_matmul(op) && !is_tensor_convolve(op) &&
         !is_tensor_patch_matmul(op);
}

static bool is_ready(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (!is_resolved(op_operand(op, i))) return false;
  return true;
}

static bool is_empty(Builder *b, const Region *region) {
  for (int d = 0; d < region->shape.rank; d++)
    if (proven_le(region->extents[d], index_const(b, 0))) return true;
  return false;
}

// Whether a ready op can wait for the assemble that is its only user, and write there directly.
static bool computes_in_place(Op op) {
  Op assemble = value_only_user(op_result(op, 0));
  if (!is_tensor_assemble(assemble) || !SAME(op_block(op), op_block(assemble))) return false;
  for (int i = 0; i < op_operand_count(op); i++) {
    if (!type_is_tensor(value_type(op_operand(op, i)))) continue;
    Value root = buffer_root(source_of(value_def(op_operand(op, i))));
    for (Op later = op; !SAME(later, assemble);) {
      later = op_next(later);
      if (writes_buffer(later, root)) return false;
    }
  }
  return true;
}

// Expands an op before `anchor`, halving its tile until that and the temporaries fit side by side.
static void expand_to_fit(Rewrite *r, Expander *expand, Op op, const Region *out, Op anchor) {
  Builder *b = r->builder;
  if (is_empty(b, out)) return;
  if (target_is_host(r->target) && expand_as_routine(b, op, out)) return;
  if (!is_vector_work(op)) return expand(b, r->target, op, out);
  Op mark = value_def(index_const(b, 0));
  for (;;) {
    expand(b, r->target, op, out);
    OpVec made = {0};
    bool fits = true;
    for (Op each = op_next(mark); !SAME(each, anchor); each = op_next(each)) {
      VEC_PUSH(b->arena, &made, each);
      fits &= !is_tile_task(each) || grid_footprint(b->arena, r->target, each) <=
                                         space_usable(&r->target->spaces[PTO_VEC]);
    }
    if (fits) return;
    Tiling tiling = tiling_of(op, r->target);
    if (!halve_tiling(&tiling)) return;
    op_set_attr(op, "tile", attr_ints(b, tiling.steps, tiling.col + 1));
    while (made.len) erase_op(b, made.at[--made.len]);
    build_before(b, anchor);
    build_like(b, op);
  }
}

// Asking for an extent is no reason to keep a result in a buffer of its own.
static void answer_extents(Builder *b, Value result, const Value *extents) {
  OpVec asking = {0};
  FOR_USES(use, result)
    if (is_tensor_extent(use_owner(use))) VEC_PUSH(b->arena, &asking, use_owner(use));
  FOR_EACH(op, asking) replace_op(b, *op, VALUES(extents[axis_of(*op)]));
}

static bool expand_compute(Rewrite *r, Op op) {
  if (!op_result_count(op) || !expander_of(op) || !is_ready(op)) return false;
  if (is_tensor_patch_matmul(op) && !patch_matmul_fits(r->target, op)) return false;
  Builder *b = r->builder;
  Value extents[PTO_MAX_RANK];
  result_extents(b, op, extents);
  answer_extents(b, op_result(op, 0), extents);
  Op assemble = computes_in_place(op) ? value_only_user(op_result(op, 0)) : (Op){0};
  if (assemble.ptr) build_before(b, assemble);
  Region out = assemble.ptr ? region_assembled(b, assemble, extents)
                            : region_allocate(b, value_shape(op_result(op, 0)), extents);
  build_like(b, op);
  expand_to_fit(r, expander_of(op), op, &out, assemble.ptr ? assemble : op);
  if (assemble.ptr) erase_op(b, assemble);
  replace_with_region(b, op, &out);
  return true;
}

static bool expand_assemble(Rewrite *r, Op op) {
  Value source = tensor_assemble_source(op);
  if (!is_resolved(source)) return false;
  Region from = region_of(r->builder, source), to = region_assembled(r->builder, op, from.extents);
  expand_to_fit(r, expand_elementwise, op, &to, op);
  erase_op(r->builder, op);
  return true;
}

static bool expand_scattering(Rewrite *r, Op op) {
  if (!is_ready(op)) return false;
  Region moved = {.shape = value_shape(tensor_scatter_source(op))};
  scatter_extents(r->builder, op, moved.extents);
  expand_to_fit(r, expand_scatter, op, &moved, op);
  erase_op(r->builder, op);
  return true;
}

static bool expand_read(Rewrite *r, Op op) {
  if (!is_ready(op)) return false;
  Builder *b = r->builder;
  Region region = region_of(b, source_of(op));
  for (int d = 0; d < region.shape.rank; d++) {
    Value at = group_at(tensor_read_offsets(op), d), size = region.extents[d];
    const char *message =
        arena_printf(b->arena, "the index {} is outside axis %d, which has {} elements", d);
    build_require(b, index_is_at_least(b, at, 0), message, VALUES(at, size));
    build_require(b, index_is_le(b, index_add(b, at, index_const(b, 1)), size), message,
                  VALUES(at, size));
    region.offsets[d] = index_add(b, region.offsets[d], at);
  }
  replace_op(b, op, VALUES(load_scalar(b, region.buffer, region.offsets)));
  return true;
}

static Value element_count(Builder *b, Value buffer) {
  Value count = index_const(b, 1);
  for (int d = 0; d < value_shape(buffer).rank; d++)
    count = index_mul(b, count, buffer_dim(b, buffer, d));
  return count;
}

static bool lower_buffer(Rewrite *r, Op op) {
  bool alias = is_tensor_alias(op);
  if (alias) {
    Value from = element_count(r->builder, source_of(op));
    Value to = element_count(r->builder, op_result(op, 0));
    build_require(r->builder, index_is_equal(r->builder, from, to),
                  "cannot see a tensor of {} elements as one of {}", VALUES(from, to));
  }
  const char *name = alias ? EXEC_RESHAPE : EXEC_ALLOC;
  Value buffer = BUILD_VALUE(r->builder, name, value_type(op_result(op, 0)),
                             .operands = op_operands(r->builder->arena, op));
  op_set_attr(value_def(buffer), "pto.maybe_unwritten", op_attr(op, "pto.maybe_unwritten"));
  replace_op(r->builder, op, VALUES(buffer));
  return true;
}

// The first op that still makes a tensor is the cause; the others were waiting for it.
static bool check_all_expanded(Op module) {
  FOR_NESTED(op, module)
    for (int i = 0; i < op_result_count(op); i++)
      if (mlirTypeIsATensor(value_type(op_result(op, i))) && !is_tensor_view(op))
        return op_error(op, "cannot be expanded into tiles");
  FOR_NESTED(op, module)
    for (int i = 0; i < op_operand_count(op); i++)
      if (mlirTypeIsATensor(value_type(op_operand(op, i))))
        return op_error(op, "cannot be expanded into tiles");
  return true;
}

bool expand_tiles(Pass *pass) {
  static const Pattern patterns[] = {
      {TENSOR_DECLARE, lower_buffer},     {TENSOR_ALIAS, lower_buffer},
      {TENSOR_VIEW, resolve_part},        {TENSOR_SLICE, resolve_part},
      {TENSOR_EXTENT, resolve_extent},    {TENSOR_RESHAPE, resolve_reshape},
      {TENSOR_ASSEMBLE, expand_assemble}, {TENSOR_SCATTER, expand_scattering},
      {TENSOR_READ, expand_read},         {"pto_tensor.*", expand_compute},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL) && check_all_expanded(pass->module);
}
