#include "pto/build.h"
#include "pto/row.h"
#include <string.h>

static Values optional(const Value *value) { return values_at(value, value->ptr != NULL); }

Value build_alloc_tile(Builder *b, TileBuf tile, Value addr, Value valid_rows, Value valid_cols) {
  if (tile.valid_rows != DYNAMIC) valid_rows = (Value){0};
  if (tile.valid_cols != DYNAMIC) valid_cols = (Value){0};
  return BUILD_VALUE(b, "pto.alloc_tile", tile_buf_get(tile),
                     .groups =
                         GROUPS(optional(&addr), optional(&valid_rows), optional(&valid_cols)));
}

void set_tile_address(Builder *b, Op op, Value addr) {
  TileAlloc alloc;
  if (!isa_tile_alloc(op, &alloc)) return;
  Value given[] = {addr, alloc.valid_rows, alloc.valid_cols}, operands[COUNT(given)];
  int32_t sizes[COUNT(given)];
  int count = 0;
  for (size_t i = 0; i < COUNT(given); i++)
    if ((sizes[i] = given[i].ptr != NULL)) operands[count++] = given[i];
  mlirRewriterBaseStartOpModification(b->rewriter, op);
  mlirOperationSetOperands(op, count, operands);
  op_set_attr(op, "operandSegmentSizes", mlirDenseI32ArrayGet(b->context, COUNT(sizes), sizes));
  mlirRewriterBaseFinalizeOpModification(b->rewriter, op);
}

void set_reserved_base(Builder *b, Op op, int64_t base) {
  op_set_attr(op, "base", mlirIntegerAttrGet(dtype_type(b->context, PTO_I32), base));
}

Value build_addptr(Builder *b, Value ptr, Value offset) {
  return BUILD_VALUE(b, "pto.addptr", value_type(ptr), .operands = VALUES(ptr, offset));
}

Value build_make_tensor_view(Builder *b, Value ptr, Values shape, Values strides,
                             ViewLayout layout) {
  Shape type = {.rank = (int)shape.len, .elem = elem_of(value_type(ptr))};
  for (int d = 0; d < type.rank; d++) type.dims[d] = DYNAMIC;
  Attr attr = layout == VIEW_INFERRED ? (Attr){0} : enum_get(b->context, ENUM_LAYOUT, layout);
  return BUILD_VALUE(b, "pto.make_tensor_view", tensor_view_get(type),
                     .groups = GROUPS(VALUES(ptr), shape, strides),
                     .attrs = ATTRS({"layout", attr}));
}

Value build_partition_view(Builder *b, Value view, Values offsets, Values sizes) {
  Shape type = {.rank = (int)sizes.len, .elem = elem_of(value_type(view))};
  for (int d = 0; d < type.rank; d++) type.dims[d] = constant_or_dynamic(sizes.at[d]);
  return BUILD_VALUE(b, "pto.partition_view", partition_view_get(type),
                     .groups = GROUPS(VALUES(view), offsets, sizes));
}

const IsaRow *isa_row_named(const char *name) {
  for (const IsaFamily *family = isa_families; family->rows; family++)
    for (const IsaRow *row = family->rows; row->name; row++)
      if (strcmp(row->name, name) == 0) return row;
  return NULL;
}

// Operands that fit no form stay in the order given, for the verifier to report.
Op build_instr(Builder *b, const char *mnemonic, Values ins, Values outs, Attrs attrs) {
  const char *name = arena_printf(b->arena, "pto.%s", mnemonic);
  size_t count = ins.len + outs.len;
  Value *given = ARENA_NEW(b->arena, Value, count), *operands = ARENA_NEW(b->arena, Value, count);
  Type *types = ARENA_NEW(b->arena, Type, count);
  int *order = ARENA_NEW(b->arena, int, count);
  for (size_t i = 0; i < count; i++) {
    given[i] = i < ins.len ? ins.at[i] : outs.at[i - ins.len];
    types[i] = value_type(given[i]);
    order[i] = (int)i;
  }
  fit_clauses(isa_row_named(name), types, (int)ins.len, (int)outs.len, order);
  for (size_t i = 0; i < count; i++) operands[i] = given[order[i]];
  return BUILD(b, name, .operands = {operands, count}, .attrs = attrs);
}

Op build_tcvt(Builder *b, Value src, Value dst, RoundMode mode) {
  return BUILD(b, "pto.tcvt", .operands = VALUES(src, dst),
               .attrs = ATTRS({"rmode", enum_get(b->context, ENUM_ROUND, mode)}));
}

static Op build_flag(Builder *b, const char *name, Pipe from, Pipe to, int event) {
  return BUILD(b, name,
               .attrs = ATTRS({"src_pipe", enum_get(b->context, ENUM_PIPE, from)},
                              {"dst_pipe", enum_get(b->context, ENUM_PIPE, to)},
                              {"event_id", enum_get(b->context, ENUM_EVENT, event)}));
}

Op build_set_flag(Builder *b, Pipe from, Pipe to, int event) {
  return build_flag(b, "pto.set_flag", from, to, event);
}

Op build_wait_flag(Builder *b, Pipe from, Pipe to, int event) {
  return build_flag(b, "pto.wait_flag", from, to, event);
}

Op build_barrier(Builder *b, Pipe pipe) {
  return BUILD(b, "pto.barrier", .attrs = ATTRS({"pipe", enum_get(b->context, ENUM_PIPE, pipe)}));
}

Attr attr_kernel_kind(Builder *b, KernelKind kind) {
  return kind == KERNEL_ANY ? (Attr){0} : enum_get(b->context, ENUM_KERNEL_KIND, kind);
}
