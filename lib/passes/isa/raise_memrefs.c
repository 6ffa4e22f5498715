// The memref form of .pto becomes the form that every other pass knows. On-chip memrefs become
// tiles. A memref in global memory becomes a pointer, with a view wherever an instruction uses it.
#include "ir/names.h"
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

// A memref in global memory. A size is null when nothing gives it.
typedef struct {
  Value base, start; // the argument that it is part of, and its own first element
  int rank;
  Value sizes[PTO_MAX_RANK], strides[PTO_MAX_RANK];
  int layout; // a ViewLayout
} Global;

typedef struct {
  Builder *b;
  Map globals; // Value -> Global
  OpVec dead;  // users after what they use
} Raiser;

static bool is_global(Type type) { return type_is_buffer(type) && kinds_of(type) & KIND_PTR; }

static Value constant(Builder *b, int64_t value) { return build_int(b, index_type(b), value); }

static Value multiply(Builder *b, Value x, Value y) {
  int64_t left, right, product;
  if (value_constant(x, &left) && value_constant(y, &right) &&
      !__builtin_mul_overflow(left, right, &product))
    return constant(b, product);
  return BUILD_VALUE(b, ARITH_MULI, index_type(b), .operands = VALUES(x, y));
}

static Value advance(Builder *b, Value ptr, Value offset) {
  return value_is(offset, 0) ? ptr : build_addptr(b, ptr, offset);
}

static void record(Raiser *r, Value memref, Global global) {
  Global *stored = ARENA_NEW(r->b->arena, Global, 1);
  *stored = global;
  map_put(r->b->arena, &r->globals, memref.ptr, stored);
}

// Only a pointer is passed, so what the type leaves open is that of a dense tensor.
static void raise_argument(Raiser *r, Value argument) {
  Builder *b = r->b;
  Type type = value_type(argument);
  Shape shape = shape_of(type);
  int64_t strides[PTO_MAX_RANK], dense[PTO_MAX_RANK], offset = 0;
  buffer_strides(type, strides);
  buffer_strides(buffer_type(shape), dense);
  Attr layout = mlirMemRefTypeGetLayout(type);
  if (mlirAttributeIsAStridedLayout(layout)) offset = mlirStridedLayoutAttrGetOffset(layout);
  mlirValueSetType(argument, ptr_get(shape.elem));
  Global global = {
      .base = argument, .start = argument, .rank = shape.rank, .layout = VIEW_INFERRED};
  if (offset && offset != DYNAMIC) global.start = advance(b, argument, constant(b, offset));
  for (int d = 0; d < shape.rank && shape_is_static(shape); d++) {
    global.sizes[d] = constant(b, shape.dims[d]);
    global.strides[d] = constant(b, strides[d] == DYNAMIC ? dense[d] : strides[d]);
  }
  record(r, argument, global);
}

// The offsets, sizes or strides of a memref op, each a constant or an operand.
static int mixed_list(Builder *b, Op op, const char *name, int group, Value *out) {
  int64_t fixed[PTO_MAX_RANK];
  int count = MIN(op_ints_attr(op, name, fixed, PTO_MAX_RANK), PTO_MAX_RANK), next = 0;
  for (int d = 0; d < count; d++)
    out[d] = fixed[d] == DYNAMIC ? group_at(op_group(op, group), next++) : constant(b, fixed[d]);
  return count;
}

static bool raise_global_view(Raiser *r, Op op, const Global *source) {
  Builder *b = r->b;
  Global view = *source;
  Value offsets[PTO_MAX_RANK] = {0};
  if (!is_global(value_type(op_result(op, 0))))
    return op_error(op, "gives no view that pto can use");
  int count = mixed_list(b, op, "static_offsets", 1, offsets);
  view.rank = mixed_list(b, op, "static_sizes", 2, view.sizes);
  mixed_list(b, op, "static_strides", 3, view.strides);
  if (is_memref_reinterpret_cast(op)) {
    view.start = advance(b, source->base, offsets[0]);
    view.layout = enum_read(op_attr(op, "layout"), ENUM_LAYOUT);
  } else {
    if (!source->sizes[0].ptr) return op_error(op, "needs a source whose sizes are known");
    for (int d = 0; d < count; d++) {
      view.start = advance(b, view.start, multiply(b, offsets[d], source->strides[d]));
      view.strides[d] = multiply(b, view.strides[d], source->strides[d]);
    }
  }
  record(r, op_result(op, 0), view);
  VEC_PUSH(b->arena, &r->dead, op);
  return true;
}

static bool raise_global_use(Raiser *r, Op op, int index, const Global *global) {
  Builder *b = r->b;
  if (is_memref_reinterpret_cast(op) || is_memref_subview(op))
    return raise_global_view(r, op, global);
  const IsaRow *row = first_form(op);
  if (!row && !is_func_call(op))
    return op_error(op, "cannot take a memref in global memory; use !pto.ptr and its views");
  // Whatever takes a pointer or a whole tensor has it among its leading operands.
  unsigned kinds = row ? row->operands[MIN(index, MAX_SLOTS - 1)].kinds : KIND_PTR;
  if ((kinds & ~KIND_LOCAL_PTR) == KIND_PTR) {
    set_operand(b, op, index, global->start);
    return true;
  }
  if (!global->sizes[0].ptr)
    return op_error(op, "needs the sizes of its memref; give them with memref.reinterpret_cast");
  Values sizes = values_at(global->sizes, global->rank);
  Value view = build_make_tensor_view(b, global->start, sizes,
                                      values_at(global->strides, global->rank), global->layout);
  Value zeros[PTO_MAX_RANK];
  for (int d = 0; d < global->rank; d++) zeros[d] = d ? zeros[0] : constant(b, 0);
  if (kinds != KIND_TENSOR)
    view = build_partition_view(b, view, values_at(zeros, global->rank), sizes);
  set_operand(b, op, index, view);
  return true;
}

static void raise_tile(Raiser *r, Op op, TileBuf tile) {
  Builder *b = r->b;
  Value result = op_result(op, 0), raised = {0};
  Value rows = isa_operand(op, "valid_row"), cols = isa_operand(op, "valid_col");
  tile_config_read(op_attr(op, "config"), &tile);
  if (rows.ptr) tile.valid_rows = DYNAMIC;
  if (cols.ptr) tile.valid_cols = DYNAMIC;
  if (is_memref_alloc(op) || is_pto_pointer_cast(op))
    raised = build_alloc_tile(b, tile, isa_operand(op, "addr"), rows, cols);
  else if (is_pto_declare_tile_memref(op))
    raised = op_result(BUILD(b, "pto.declare_tile", .results = TYPES(tile_buf_get(tile))), 0);
  if (!raised.ptr) {
    mlirValueSetType(result, tile_buf_get(tile));
    return;
  }
  replace_uses(b, result, raised);
  VEC_PUSH(b->arena, &r->dead, op);
}

static void retype_tile(Value value) {
  TileBuf tile;
  if (memref_tile_read(value_type(value), &tile)) mlirValueSetType(value, tile_buf_get(tile));
}

static Type raised_type(Type type) {
  TileBuf tile;
  if (memref_tile_read(type, &tile)) return tile_buf_get(tile);
  return is_global(type) ? ptr_get(shape_of(type).elem) : type;
}

static void raise_signature(Raiser *r, Op func) {
  Builder *b = r->b;
  Type type = mlirTypeAttrGetValue(op_attr(func, "function_type"));
  intptr_t ins = mlirFunctionTypeGetNumInputs(type), outs = mlirFunctionTypeGetNumResults(type);
  Type *types = ARENA_NEW(b->arena, Type, ins + outs);
  for (intptr_t i = 0; i < ins + outs; i++)
    types[i] = raised_type(i < ins ? mlirFunctionTypeGetInput(type, i)
                                   : mlirFunctionTypeGetResult(type, i - ins));
  op_set_attr(func, "function_type",
              mlirTypeAttrGet(mlirFunctionTypeGet(b->context, ins, types, outs, types + ins)));
  Block entry = op_body(func, 0);
  if (entry.ptr) build_at_start(b, entry);
  for (int i = 0; entry.ptr && i < ins; i++)
    if (is_global(value_type(block_arg(entry, i)))) raise_argument(r, block_arg(entry, i));
}

static bool raise_op(Raiser *r, Op op) {
  build_before(r->b, op);
  if (is_memref_dealloc(op)) {
    erase_op(r->b, op);
    return true;
  }
  if (is_func_func(op)) raise_signature(r, op);
  for (int i = 0; i < op_operand_count(op); i++) {
    const Global *global = map_get(&r->globals, op_operand(op, i).ptr);
    if (global && !raise_global_use(r, op, i, global)) return false;
  }
  TileBuf tile;
  Value result = op_result_count(op) ? op_result(op, 0) : (Value){0};
  if (op_is(op, "builtin.unrealized_conversion_cast") && result.ptr && op_operand_count(op) == 1 &&
      value_is_tile_buf(op_operand(op, 0)) && local_ptr_read(value_type(result), NULL, NULL)) {
    replace_op(r->b, op,
               VALUES(BUILD_VALUE(r->b, "pto.tile_buf_addr", value_type(result),
                                  .operands = VALUES(op_operand(op, 0)))));
    return true;
  }
  bool gives_tile = result.ptr && memref_tile_read(value_type(result), &tile);
  if (op_in_dialect(op, "memref") && !(result.ptr && map_get(&r->globals, result.ptr)) &&
      !(gives_tile && is_memref_alloc(op)))
    return op_error(op, "has no form in pto; of memref, only on-chip alloc and dealloc of a static "
                        "shape, and subview and reinterpret_cast of global memory do");
  if (gives_tile) raise_tile(r, op, tile);
  for (int i = 1; i < op_result_count(op); i++) retype_tile(op_result(op, i));
  for (int region = 0; region < op_region_count(op); region++) {
    Block body = op_body(op, region);
    for (int i = 0; body.ptr && i < block_arg_count(body); i++) retype_tile(block_arg(body, i));
  }
  return true;
}

bool raise_memrefs(Pass *pass) {
  Raiser r = {.b = pass->builder};
  FOR_OPS(func, op_body(pass->module, 0)) {
    if (!is_func_func(func) || op_has_attr(func, "pto_exec.entry")) continue;
    OpVec ops = ops_named(r.b->arena, func, NULL);
    if (!raise_op(&r, func)) return false;
    FOR_EACH(op, ops)
      if (!raise_op(&r, *op)) return false;
  }
  // Tiles have layouts and extents to check, which memrefs had not.
  bool changed = r.globals.len || r.dead.len;
  while (r.dead.len) erase_op(r.b, r.dead.at[--r.dead.len]);
  return !changed || mlirOperationVerify(pass->module);
}
