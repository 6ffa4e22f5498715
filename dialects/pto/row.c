// Matches ops to their rows, and hands the table to MLIR.
#include "pto/row.h"
#include "pto/micro.h"
#include <string.h>

const IsaFamily isa_families[] = {
    {"Storage and views", storage_rows},
    {"Data movement", move_rows},
    {"Matrix", matrix_rows},
    {"Elementwise", elementwise_rows},
    {"Reductions and broadcasts", reduce_rows},
    {"Gathering, sorting and generating", shuffle_rows},
    {"Block scaling", mx_rows},
    {"Synchronisation", sync_rows},
    {"FIFOs between cube and vector cores", fifo_rows},
    {"Communication", comm_rows},
    {"Scalars and debugging", scalar_rows},
    {0},
};

// By bit.
static const char *const kind_names[] = {"a tile",
                                         "a multi_tile_buf",
                                         "a pointer",
                                         "a tensor_view",
                                         "a partition_tensor_view",
                                         "a memref",
                                         "an index",
                                         "an i1",
                                         "an i32",
                                         "an i64",
                                         "an integer",
                                         "a scalar",
                                         "vector<4xi16>",
                                         "an array",
                                         "a !pto.pipe",
                                         "an async_session",
                                         "an async_event",
                                         "a prefetch_async_context",
                                         "a pointer to a core's memory",
                                         "a struct",
                                         "a tile in scaling"};

const char *kind_name(unsigned kinds) { return kind_names[__builtin_ctz(kinds)]; }

static unsigned integer_kinds(unsigned width) {
  unsigned exact = width == 1 ? KIND_I1 : width == 32 ? KIND_I32 : width == 64 ? KIND_I64 : 0;
  return width <= 64 ? exact | KIND_INTEGER | KIND_SCALAR : 0;
}

static unsigned tile_kinds(TileBuf tile) {
  return KIND_TILE | (tile.space == PTO_SCALING ? KIND_FACTORS : 0);
}

static unsigned memref_kinds(Type type) {
  TileBuf tile;
  if (memref_tile_read(type, &tile)) return KIND_MEMREF | tile_kinds(tile);
  int space = enum_read(mlirMemRefTypeGetMemorySpace(type), ENUM_SPACE);
  bool global = (space < 0 || space >= SPACE_GM) && elem_bit(shape_of(type).elem) &&
                mlirShapedTypeGetRank(type) <= PTO_MAX_RANK;
  return global ? KIND_MEMREF | KIND_PTR | KIND_TENSOR | KIND_WINDOW : 0;
}

unsigned kinds_of(Type type) {
  TileBuf tile;
  if (tile_buf_read(type, &tile)) return tile_kinds(tile);
  if (mlirTypeIsAIndex(type)) return KIND_INDEX | KIND_INTEGER | KIND_SCALAR;
  if (partition_view_read(type, NULL)) return KIND_WINDOW;
  if (tensor_view_read(type, NULL)) return KIND_TENSOR;
  if (ptr_read(type, NULL)) return KIND_PTR;
  if (mlirTypeIsAInteger(type)) return integer_kinds(mlirIntegerTypeGetWidth(type));
  if (elem_bit(type)) return KIND_SCALAR;
  if (type_is_buffer(type)) return memref_kinds(type);
  if (multi_tile_buf_read(type, NULL, NULL)) return KIND_MULTI_TILE;
  if (local_array_read(type, NULL)) return KIND_ARRAY;
  if (local_ptr_read(type, NULL, NULL)) return KIND_LOCAL_PTR;
  if (struct_read(type, NULL)) return KIND_STRUCT;
  if (mlirTypeIsAVector(type)) {
    Shape shape = shape_of(type);
    bool counts = shape.rank == 1 && shape.dims[0] == 4 && mlirTypeIsAInteger(shape.elem) &&
                  elem_bytes(shape.elem) == 2;
    return counts ? KIND_COUNTS : 0;
  }
  if (type_is_named(type, "pto.pipe")) return KIND_FIFO;
  if (type_is_named(type, "pto.async_session")) return KIND_SESSION;
  if (type_is_named(type, "pto.async_event")) return KIND_EVENT;
  return type_is_named(type, "pto.prefetch_async_context") ? KIND_PREFETCH : 0;
}

const IsaRow *next_form(const IsaRow *row) {
  return row[1].name && strcmp(row[1].name, row->name) == 0 ? row + 1 : NULL;
}

int slot_count(const IsaRow *row) {
  int count = 0;
  while (count < MAX_SLOTS && row->operands[count].name) count++;
  return count;
}

static bool is_named(const char *actual, const char *name, size_t length) {
  return length && *actual == *name && strlen(actual) == length &&
         memcmp(actual, name, length) == 0;
}

int slot_named(const IsaRow *row, const char *name, size_t length) {
  for (int s = 0; s < MAX_SLOTS && row->operands[s].name; s++)
    if (is_named(row->operands[s].name, name, length)) return s;
  return -1;
}

const AttrSpec *attr_named(const IsaRow *row, const char *name, size_t length) {
  for (const AttrSpec *spec = row->attrs; spec->name; spec++)
    if (is_named(spec->name, name, length)) return spec;
  return NULL;
}

static bool in_clause(const Slot *slot, int clause) {
  return clause < 0 || (int)(slot->flags & OUTS) == clause;
}

static bool is_required(const Slot *slot) { return !(slot->flags & (OPTIONAL | VARIADIC)); }

// `without` is a slot that gets nothing, or NULL.
static bool share_out(const IsaRow *row, int clause, const Slot *without, const Type *types,
                      int count, int *out_counts) {
  int slots = slot_count(row), spare = count, lists = 0, next = 0;
  for (const Slot *slot = row->operands; slot < row->operands + slots; slot++) {
    if (!in_clause(slot, clause)) continue;
    lists += (slot->flags & VARIADIC) != 0;
    spare -= is_required(slot) && slot != without;
  }
  if (spare < 0) return false;
  int share = lists ? spare / lists : 0;
  for (int s = 0; s < slots; s++) {
    const Slot *slot = &row->operands[s];
    if (!in_clause(slot, clause)) continue;
    bool required = is_required(slot) && slot != without;
    int limit = slot == without          ? 0
                : slot->flags & UNEVEN   ? spare
                : slot->flags & VARIADIC ? share
                                         : 1;
    int most = required ? 1 : MIN(spare, limit), taken = 0;
    while (taken < most && kinds_of(types[next + taken]) & slot->kinds) taken++;
    if (required && !taken) return false;
    if (!required) spare -= taken;
    next += out_counts[s] = taken;
  }
  return next == count;
}

bool fit_slots(const IsaRow *row, int clause, const Type *types, int count, int *out_counts) {
  if (share_out(row, clause, NULL, types, count, out_counts)) return true;
  for (const Slot *slot = row->operands; slot < row->operands + slot_count(row); slot++)
    if (slot_is_implied(slot)) return share_out(row, clause, slot, types, count, out_counts);
  return false;
}

bool fit_without_tmp(const IsaRow *row, const Type *types, int count, int *out_counts) {
  int tmp = slot_named(row, "tmp", strlen("tmp"));
  return tmp >= 0 && share_out(row, -1, &row->operands[tmp], types, count, out_counts);
}

const IsaRow *fit_clauses(const IsaRow *row, const Type *types, int ins, int outs, int *out_order) {
  int counts[MAX_SLOTS];
  while (row && !(fit_slots(row, 0, types, ins, counts) &&
                  fit_slots(row, OUTS, types + ins, outs, counts)))
    row = next_form(row);
  int next_in = 0, next_out = ins;
  for (int s = 0; row && s < slot_count(row); s++)
    for (int i = 0; i < counts[s]; i++)
      *out_order++ = row->operands[s].flags & OUTS ? next_out++ : next_in++;
  return row;
}

// Where kinds alone cannot tell which operands are there, the op says so itself.
static bool fit_segments(const IsaRow *row, Attr sizes, const Type *types, int count, int *counts) {
  int slots = slot_count(row), next = 0;
  if (!mlirAttributeIsADenseI32Array(sizes) || mlirDenseArrayGetNumElements(sizes) != slots)
    return false;
  for (int s = 0; s < slots; s++) {
    const Slot *slot = &row->operands[s];
    counts[s] = mlirDenseI32ArrayGetElement(sizes, s);
    if (counts[s] < (is_required(slot) && !slot_is_implied(slot)) ||
        counts[s] > (slot->flags & VARIADIC ? count : 1) || next + counts[s] > count)
      return false;
    for (int i = 0; i < counts[s]; i++)
      if (!(kinds_of(types[next++]) & slot->kinds)) return false;
  }
  return next == count;
}

const IsaRow *first_form(Op op) {
  const void *row = br_op_row(op);
  return is_micro_row(row) ? NULL : row;
}

bool instr_read(Op op, Instr *out) {
  *out = (Instr){.op = op, .row = first_form(op)};
  int count = op_operand_count(op);
  if (!out->row || count > MAX_OPERANDS) return false;
  Type types[MAX_OPERANDS] = {0};
  for (int i = 0; i < count; i++) types[i] = value_type(op_operand(op, i));
  bool segmented = out->row->syntax || out->row->flags & SEGMENTED;
  Attr sizes = segmented ? op_attr(op, "operandSegmentSizes") : (Attr){0};
  while (out->row && !(sizes.ptr ? fit_segments(out->row, sizes, types, count, out->count)
                                 : fit_slots(out->row, -1, types, count, out->count)))
    out->row = next_form(out->row);
  for (int s = 1; s < MAX_SLOTS; s++) out->first[s] = out->first[s - 1] + out->count[s - 1];
  return out->row;
}

int instr_implied_slot(const Instr *in) {
  for (int s = 0; s < slot_count(in->row); s++)
    if (!in->count[s] && slot_is_implied(&in->row->operands[s])) return s;
  return -1;
}

Group instr_group(const Instr *in, const char *slot) {
  int s = slot_named(in->row, slot, strlen(slot));
  return s < 0 ? (Group){in->op, 0, 0} : (Group){in->op, in->first[s], in->count[s]};
}

Value instr_value(const Instr *in, const char *slot) {
  Group group = instr_group(in, slot);
  return group.count ? group_at(group, 0) : (Value){0};
}

int64_t instr_attr(const Instr *in, const char *name) {
  const AttrSpec *spec = attr_named(in->row, name, strlen(name));
  Attr attr = spec ? op_attr(in->op, name) : (Attr){0};
  if (!attr.ptr) return spec && spec->presence == DEFAULTED ? spec->fallback : -1;
  if (spec->kind == ATTR_BOOL) return mlirBoolAttrGetValue(attr);
  return spec->kind < ENUM_COUNT ? enum_read(attr, spec->kind) : op_int_attr(in->op, name, 0);
}

bool tile_read(Type type, TileBuf *out) {
  return tile_buf_read(type, out) || memref_tile_read(type, out);
}

TileBuf instr_tile(const Instr *in, const char *slot) {
  TileBuf tile = {0};
  Value value = instr_value(in, slot);
  if (value.ptr) tile_read(value_type(value), &tile);
  return tile;
}

Type elem_of(Type type) {
  TileBuf tile;
  Shape shape;
  if (tile_buf_read(type, &tile) || multi_tile_buf_read(type, &tile, NULL)) return tile.elem;
  if (partition_view_read(type, &shape) || tensor_view_read(type, &shape) ||
      local_array_read(type, &shape))
    return shape.elem;
  bool points = ptr_read(type, &shape.elem) || local_ptr_read(type, &shape.elem, NULL);
  return points ? shape.elem : shape_of(type).elem;
}

Type instr_elem(const Instr *in) {
  for (int s = 0; s < MAX_SLOTS; s++) {
    if (!in->count[s] || !(in->row->operands[s].flags & ELEM)) continue;
    Type type = value_type(op_operand(in->op, in->first[s]));
    if (!(kinds_of(type) & KIND_SCALAR)) return elem_of(type);
  }
  return (Type){0};
}

static void list_rows(void (*add)(void *, const char *, const void *), void *dialect) {
  for (const IsaFamily *family = isa_families; family->rows; family++)
    for (const IsaRow *row = family->rows; row->name; row++)
      if (row == family->rows || !next_form(row - 1)) add(dialect, row->name, row);
  for (const MicroRow *row = micro_rows; row->name; row++) add(dialect, row->name, row);
}

static unsigned effects(Op op, int operand) {
  if (micro_row(op)) return operand < 0 && micro_row(op)->has_effects ? BR_READS | BR_WRITES : 0;
  if (operand >= 0) {
    unsigned access = isa_access(op, operand);
    return (access & ACCESS_READ ? BR_READS : 0) | (access & ~ACCESS_READ ? BR_WRITES : 0);
  }
  unsigned flags = first_form(op)->flags;
  return (flags & ORDERED ? BR_READS | BR_WRITES : 0) |
         (flags & (DECLARES | VIEWS) ? BR_ALLOCATES : 0);
}

static bool parse(BrParser *p, const void *row) {
  return is_micro_row(row) ? micro_parse(p, row) : isa_parse(p, row);
}

static void print(BrPrinter *p, Op op) { (micro_row(op) ? micro_print : isa_print)(p, op); }
static bool verify(Op op) { return (micro_row(op) ? micro_verify : isa_verify)(op); }

const BrOpTable pto_op_table = {list_rows, parse, print, verify, effects};
