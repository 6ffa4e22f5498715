#include "pto/row.h"
#include "pto/variables.h"
#include <string.h>

const IsaRow *isa_row(Op op) {
  Instr in;
  return instr_read(op, &in) ? in.row : NULL;
}

static unsigned row_flags(Op op) {
  const IsaRow *row = br_op_row(op);
  return row ? row->flags : 0;
}

const char *pipe_name(Pipe pipe) {
  return pipe == PIPE_NONE ? "no pipe" : enumeration(ENUM_PIPE)->words[pipe];
}

Pipe op_type_pipe(int op_type) {
  static const Pipe pipes[] = {PIPE_MTE2, PIPE_FIX, PIPE_MTE3, PIPE_MTE1, PIPE_FIX, PIPE_MTE1,
                               PIPE_V,    PIPE_FIX, PIPE_M,    PIPE_V,    PIPE_V};
  return pipes[op_type];
}

static bool writes_space(Op op, PtoSpace space) {
  TileBuf tile;
  Value dst = isa_operand(op, "dst");
  return dst.ptr && tile_buf_read(value_type(dst), &tile) && tile.space == space;
}

Pipe isa_pipe(Op op, const Target *target) {
  const IsaRow *row = br_op_row(op);
  Instr in;
  if (!row) return PIPE_NONE;
  if (row->flags & FREES && target->isa == ISA_A5)
    return isa_kernel_kind(op) == KERNEL_CUBE ? PIPE_MTE1 : PIPE_V;
  if (row->pipe == PIPE_V && !row->routes && writes_space(op, PTO_MAT)) // fills and gathers
    return PIPE_MTE2;
  if (op_is(op, "pto.tmov") && writes_space(op, PTO_SCALING) &&
      physical_space(isa_operand(op, "dst"), PTO_SCALING) == PTO_SCALING) // quantisation words
    return PIPE_FIX;
  const Route *route = row->routes && instr_read(op, &in) ? instr_route(&in, target->isa) : NULL;
  return route ? route->pipe : row->pipe;
}

// The flags of an operand's slot.
static unsigned operand_flags(Op op, int operand) {
  Instr in;
  if (!instr_read(op, &in)) return 0;
  int s = 0;
  while (s < MAX_SLOTS - 1 && operand >= in.first[s] + in.count[s]) s++;
  return in.row->operands[s].flags;
}

// An atomic store combines its value with what is there.
static bool accumulates(Op op) {
  return enum_read(op_attr(op, "atomicType"), ENUM_ATOMIC) > 0 ||
         enum_read(op_attr(op, "scatterAtomicOp"), ENUM_SCATTER_ATOMIC) > 0;
}

unsigned isa_access(Op op, int operand) {
  unsigned access = operand_flags(op, operand) & (ACCESS_READ | ACCESS_WRITE | ACCESS_SCRATCH);
  return access == ACCESS_WRITE && accumulates(op) ? access | ACCESS_READ : access;
}

bool isa_may_alias(Op op, int written, int read) {
  if (!(operand_flags(op, written) & ACCESS_WRITE) || !(operand_flags(op, read) & IN_PLACE))
    return false;
  // Each element must land on the very one that it came from.
  TileBuf a = tile_storage(op_operand(op, written)), b = tile_storage(op_operand(op, read));
  return a.elem.ptr && b.elem.ptr && a.space == b.space && a.rows == b.rows && a.cols == b.cols &&
         elem_bytes(a.elem) == elem_bytes(b.elem) && a.col_major == b.col_major && a.box == b.box &&
         a.fractal == b.fractal && a.compact == b.compact;
}

bool isa_overwrites(Op op, int operand) {
  unsigned access = isa_access(op, operand);
  return access == ACCESS_SCRATCH ||
         (access == ACCESS_WRITE && !(operand_flags(op, operand) & PARTIAL));
}

bool isa_is_ordered(Op op) { return row_flags(op) & ORDERED; }

static bool is_part(Op op) { return op_is(op, "pto.subview") || op_is(op, "pto.subset"); }

TileBuf tile_storage(Value value) {
  TileBuf tile = {0};
  tile_read(value_type(value), &tile);
  Op def = value_def(value);
  if (!is_part(def)) return tile;
  TileBuf whole = tile_storage(op_operand(def, 0));
  if (whole.col_major) tile.rows = whole.rows;
  else tile.cols = whole.cols;
  return tile;
}

bool isa_tile_view(Op op, TileView *out) {
  TileBuf tile;
  if (!(row_flags(op) & VIEWS) || !tile_read(value_type(op_result(op, 0)), &tile)) return false;
  *out = (TileView){.source = op_operand(op, 0), .bytes = tile_buf_bytes(tile)};
  if (op_is(op, "pto.multi_tile_get")) {
    out->slot = op_operand(op, 1);
    int64_t slot = constant_or_dynamic(out->slot);
    out->offset = slot == DYNAMIC ? DYNAMIC : slot * out->bytes;
  } else if (is_part(op)) {
    TileBuf whole = tile_storage(out->source);
    int64_t row = constant_or_dynamic(op_operand(op, 1));
    int64_t col = constant_or_dynamic(op_operand(op, 2));
    out->offset = row == DYNAMIC || col == DYNAMIC ? DYNAMIC : tile_buf_offset(whole, row, col);
    out->bytes = tile_buf_offset(whole, tile.rows - 1, tile.cols - 1) + elem_bytes(tile.elem);
  }
  return true;
}

bool isa_tile_alloc(Op op, TileAlloc *out) {
  Instr in;
  if (!(row_flags(op) & DECLARES) ||
      !(op_is(op, "pto.alloc_tile") || op_is(op, "pto.alloc_multi_tile")) || !instr_read(op, &in))
    return false;
  *out = (TileAlloc){.count = 1,
                     .addr = instr_value(&in, "addr"),
                     .valid_rows = instr_value(&in, "valid_row"),
                     .valid_cols = instr_value(&in, "valid_col")};
  Type type = value_type(op_result(op, 0));
  if (!tile_read(type, &out->tile)) multi_tile_buf_read(type, &out->tile, &out->count);
  out->tile.space = physical_space(op_result(op, 0), out->tile.space);
  out->bytes = out->count * tile_buf_bytes(out->tile);
  return true;
}

bool isa_reserved_buffer(Op op, ReservedBuffer *out) {
  if (!op_is(op, "pto.reserve_buffer")) return false;
  *out = (ReservedBuffer){enum_read(op_attr(op, "location"), ENUM_SPACE),
                          op_int_attr(op, "size", 0), op_int_attr(op, "base", DYNAMIC)};
  return true;
}

bool isa_global_view(Op op, GlobalView *out) {
  bool whole = op_is(op, "pto.make_tensor_view");
  if (!whole && !op_is(op, "pto.partition_view")) return false;
  *out = (GlobalView){.base = op_operand(op, 0), .rank = op_operand_count(op) / 2};
  for (int d = 0; d < out->rank; d++) {
    (whole ? out->sizes : out->offsets)[d] = op_operand(op, 1 + d);
    (whole ? out->strides : out->sizes)[d] = op_operand(op, 1 + out->rank + d);
  }
  return true;
}

bool isa_sync(Op op, SyncOp *out) {
  if (!isa_is_ordered(op)) return false;
  if (op_is(op, "pto.barrier")) {
    Pipe pipe = enum_read(op_attr(op, "pipe"), ENUM_PIPE);
    *out = (SyncOp){SYNC_BARRIER, pipe, pipe, -1};
    return true;
  }
  bool sets = op_is(op, "pto.set_flag") || op_is(op, "pto.set_flag_dyn");
  if (!sets && !op_is(op, "pto.wait_flag") && !op_is(op, "pto.wait_flag_dyn")) return false;
  *out = (SyncOp){sets ? SYNC_SET : SYNC_WAIT, enum_read(op_attr(op, "src_pipe"), ENUM_PIPE),
                  enum_read(op_attr(op, "dst_pipe"), ENUM_PIPE),
                  enum_read(op_attr(op, "event_id"), ENUM_EVENT)};
  return true;
}

CostClass isa_cost(Op op) {
  const IsaRow *row = br_op_row(op);
  return row ? row->cost : COST_FREE;
}

Value isa_operand(Op op, const char *name) {
  Instr in;
  return instr_read(op, &in) ? instr_value(&in, name) : (Value){0};
}

KernelKind isa_kernel_kind(Op op) {
  for (; op.ptr; op = op_parent(op)) {
    if (op_is(op, "pto.section.cube")) return KERNEL_CUBE;
    if (op_is(op, "pto.section.vector")) return KERNEL_VECTOR;
    if (op_is(op, "func.func")) return enum_read(op_attr(op, KERNEL_KIND_ATTR), ENUM_KERNEL_KIND);
  }
  return KERNEL_ANY;
}
