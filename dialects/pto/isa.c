#include "pto/row.h"
#include "pto/variables.h"
#include <string.h>

const IsaRow *isa_row(Op op) {
  Instr in;
  return instr_read(op, &in) ? in.row : NULL;
}

static unsigned row_flags(Op op) {
  const IsaRow *row = first_form(op);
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

Pipe compiler_pipe(PtoPipe pipe) {
  static const Pipe pipes[] = {[PTO_PIPE_S] = PIPE_S,       [PTO_PIPE_V] = PIPE_V,
                               [PTO_PIPE_M] = PIPE_M,       [PTO_PIPE_MTE1] = PIPE_MTE1,
                               [PTO_PIPE_MTE2] = PIPE_MTE2, [PTO_PIPE_MTE3] = PIPE_MTE3,
                               [PTO_PIPE_FIX] = PIPE_FIX,   [PTO_PIPE_ALL] = PIPE_ALL};
  return pipes[pipe];
}

Pipe row_pipe(const IsaRow *row) {
  if (!row->opcode || row->flags & NO_PIPE) return PIPE_NONE;
  return row->flags & FENCED ? PIPE_ALL : compiler_pipe(pto_instruction(row->opcode)->pipe);
}

bool isa_is_fused(Op op) { return is_pto_vecscope(op) && op_has_attr(op, "written"); }

Pipe isa_pipe(Op op, const Target *target) {
  const IsaRow *row = first_form(op);
  Instr in;
  if (!row) return isa_is_fused(op) ? PIPE_V : PIPE_NONE;
  if (row->flags & FREES && chip_of(target)->joins_cores)
    return isa_kernel_kind(op) == KERNEL_CUBE ? PIPE_MTE1 : PIPE_V;
  if (!pto_instruction(row->opcode)->form->routes || !instr_read(op, &in)) return row_pipe(row);
  if (in.row->flags & NO_PIPE) return PIPE_NONE;
  PtoUsage use = instr_use(&in, target);
  return compiler_pipe(pto_use_pipe(&use));
}

static bool read_use(Op op, const Target *target, PtoUsage *out) {
  Instr in;
  if (target_is_host(target) || !instr_read(op, &in) || !in.row->opcode) return false;
  *out = instr_use(&in, target);
  return true;
}

void isa_reserve_events(Op op, const Target *target, uint8_t reserved[PIPE_COUNT][PIPE_COUNT]) {
  PtoUsage use;
  if (!read_use(op, target, &use)) return;
  int count = pto_traits(use.opcode, use.chip) & PTO_TWO_EVENTS ? 2 : 1;
  for (PtoEvents events = pto_use_events(&use); events; events &= events - 1) {
    int pair = __builtin_ctzll(events);
    uint8_t *taken =
        &reserved[compiler_pipe(pair / PTO_PIPE_COUNT)][compiler_pipe(pair % PTO_PIPE_COUNT)];
    *taken = MAX(*taken, count);
  }
}

// Whether any chip has one of these traits for any form of the op. Few do, and it is quick to ask.
static bool may_have(Op op, unsigned traits) {
  for (const IsaRow *row = first_form(op); row; row = next_form(row))
    for (int chip = 0; chip < PTO_DEVICE_COUNT; chip++)
      if (pto_traits(row->opcode, chip) & traits) return true;
  return false;
}

unsigned isa_scalar_ends(Op op, const Target *target) {
  enum { ENDS = PTO_SCALAR_FIRST | PTO_SCALAR_LAST };
  PtoUsage use;
  bool applies = read_use(op, target, &use) && pto_use_events(&use);
  return applies ? pto_traits(use.opcode, use.chip) & ENDS : 0;
}

int64_t isa_hidden_scratch(Op op, const Target *target) {
  PtoUsage use;
  return may_have(op, PTO_HIDES_SCRATCH) && read_use(op, target, &use) ? pto_use_hidden_bytes(&use)
                                                                       : 0;
}

int64_t isa_overreach(Op op, const Target *target) {
  enum { REPEAT_BITS = 2048 };
  PtoUsage use;
  if (!may_have(op, PTO_READS_REPEATS) || !read_use(op, target, &use) ||
      !(pto_traits(use.opcode, use.chip) & PTO_READS_REPEATS))
    return 0;
  const PtoOperand *src = &use.parts[PTO_SRC0];
  int64_t bits = src->cols * pto_formats[src->element].bits;
  return (round_up(bits, REPEAT_BITS) - bits) / 8;
}

// A move that transposes bytes into left or right writes its boxes in pairs.
static int64_t spill_of_move(Op op, TileBuf to) {
  enum { BOX_SIDE = 16, BOX_BYTES = 512 };
  TileBuf from;
  if (to.compact != COMPACT_NORMAL || format_of(to.elem)->bits != 8 ||
      (to.space == PTO_LEFT ? to.rows : to.cols) % (2 * (int64_t)BOX_SIDE) == 0 ||
      !(is_pto_textract(op) || is_pto_tmov(op)) ||
      !tile_buf_read(value_type(isa_operand(op, "src")), &from) || from.box == to.box ||
      from.rows == 1)
    return 0;
  return to.space == PTO_LEFT ? BOX_SIDE * to.cols : BOX_BYTES;
}

int64_t isa_spill(Value tile) {
  TileBuf own;
  TileView view;
  PtoUsage usage;
  int64_t most = 0;
  if (!tile_buf_read(value_type(tile), &own)) return 0;
  FOR_USES(use, tile) {
    Op op = use_owner(use);
    int64_t spill = 0;
    if (own.space == PTO_LEFT || own.space == PTO_RIGHT) {
      spill = spill_of_move(op, own);
    } else if (isa_tile_view(op, &view)) {
      spill = isa_spill(op_result(op, 0));
      if (view.offset != DYNAMIC) spill -= MAX(tile_buf_bytes(own) - view.offset - view.bytes, 0);
    } else if (may_have(op, PTO_SPILLS) && SAME(isa_operand(op, "tmp"), tile) &&
               read_use(op, target_of(op), &usage)) {
      spill = pto_use_spill(&usage);
    }
    most = MAX(most, spill);
  }
  return most;
}

bool can_compare(const Target *target, Type elem, int mode) {
  PtoOperand tile = {true, PTO_VEC, format_of(elem)->id, .address = PTO_UNKNOWN};
  PtoUsage use = {PTO_OP_TCMP, target->chip, {tile, tile, tile}, .options = {mode}};
  return !pto_use_check(&use).kind;
}

static bool spoils(Op op, int operand) {
  Instr in;
  if (!may_have(op, PTO_SPOILS_SRC0 | PTO_SPOILS_SRC1) || !instr_read(op, &in)) return false;
  const Target *target = target_of(op);
  for (PtoPart part = PTO_SRC0; target && part <= PTO_SRC1; part++) {
    PtoUsage use = instr_use(&in, target);
    if (pto_use_spoils(&use, part) && in.first[instr_part_slot(&in, part)] == operand) return true;
  }
  return false;
}

bool row_works_in_place(const IsaRow *row, const Target *target) {
  return !(pto_traits(row->opcode, target->chip) & (PTO_APART | PTO_INVERTS_IN_PLACE));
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
  if (isa_is_fused(op))
    return operand < mlirIntegerAttrGetValueInt(pto_vecscope_written(op)) ? ACCESS_WRITE
                                                                          : ACCESS_READ;
  unsigned access = operand_flags(op, operand) & (ACCESS_READ | ACCESS_WRITE | ACCESS_SCRATCH);
  if (access == ACCESS_READ && spoils(op, operand)) return access | ACCESS_WRITE;
  return access == ACCESS_WRITE && accumulates(op) ? access | ACCESS_READ : access;
}

bool isa_may_alias(Op op, int written, int read) {
  if (!(operand_flags(op, written) & ACCESS_WRITE) || !(operand_flags(op, read) & IN_PLACE))
    return false;
  if (may_have(op, PTO_APART | PTO_INVERTS_IN_PLACE) &&
      !row_works_in_place(isa_row(op), target_of(op)))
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

static bool is_part(Op op) { return is_pto_subview(op) || is_pto_subset(op); }

// A bitcast that leaves each element where it is.
static bool is_renaming(Op op) {
  TileBuf from, to;
  return is_pto_bitcast(op) && tile_read(value_type(op_operand(op, 0)), &from) &&
         tile_read(value_type(op_result(op, 0)), &to) && from.rows == to.rows &&
         from.cols == to.cols && from.col_major == to.col_major && !from.box && !to.box &&
         elem_bytes(from.elem) == elem_bytes(to.elem);
}

TileBuf tile_storage(Value value) {
  TileBuf tile = {0};
  tile_read(value_type(value), &tile);
  Op def = value_def(value);
  if (!is_part(def) && !is_renaming(def)) return tile;
  TileBuf whole = tile_storage(op_operand(def, 0));
  if (whole.col_major) tile.rows = whole.rows;
  else tile.cols = whole.cols;
  return tile;
}

bool isa_tile_view(Op op, TileView *out) {
  TileBuf tile;
  if (!(row_flags(op) & VIEWS) || !tile_read(value_type(op_result(op, 0)), &tile)) return false;
  *out = (TileView){.source = op_operand(op, 0), .bytes = tile_buf_bytes(tile)};
  if (is_pto_multi_tile_get(op)) {
    out->slot = isa_operand(op, "slot");
    out->bytes = slot_bytes(tile);
    int64_t slot = constant_or_dynamic(out->slot);
    out->offset = slot == DYNAMIC ? DYNAMIC : slot * out->bytes;
  } else if (is_part(op)) {
    TileBuf whole = tile_storage(out->source);
    int64_t row = constant_or_dynamic(isa_operand(op, "row"));
    int64_t col = constant_or_dynamic(isa_operand(op, "col"));
    out->offset = row == DYNAMIC || col == DYNAMIC ? DYNAMIC : tile_buf_offset(whole, row, col);
    out->bytes = tile_buf_offset(whole, tile.rows - 1, tile.cols - 1) + elem_bytes(tile.elem);
    if (row == DYNAMIC && col == 0 && !whole.box && !whole.col_major)
      out->row = isa_operand(op, "row"), out->row_bytes = tile_buf_offset(whole, 1, 0);
  } else if (is_renaming(op)) {
    TileBuf whole = tile_storage(out->source);
    out->bytes = tile_buf_offset(whole, tile.rows - 1, tile.cols - 1) + elem_bytes(tile.elem);
  }
  return true;
}

bool tile_may_move(Value tile) {
  FOR_USES(use, tile) {
    Op user = use_owner(use);
    if (is_pto_tassign(user) || is_pto_tpop(user) || is_func_call(user)) return true;
  }
  return false;
}

Value given_extent(Value tile, bool rows) {
  Op def = value_def(tile);
  if ((!is_pto_alloc_tile(def) && !is_pto_subview(def)) || tile_may_move(tile)) return (Value){0};
  FOR_USES(use, tile)
    if (is_pto_set_validshape(use_owner(use))) return (Value){0};
  return isa_operand(def, rows ? "valid_row" : "valid_col");
}

bool isa_tile_alloc(Op op, TileAlloc *out) {
  Instr in;
  if (!(row_flags(op) & DECLARES) || !(is_pto_alloc_tile(op) || is_pto_alloc_multi_tile(op)) ||
      !instr_read(op, &in))
    return false;
  *out = (TileAlloc){.count = 1,
                     .addr = instr_value(&in, "addr"),
                     .valid_rows = instr_value(&in, "valid_row"),
                     .valid_cols = instr_value(&in, "valid_col")};
  Type type = value_type(op_result(op, 0));
  if (!tile_read(type, &out->tile)) multi_tile_buf_read(type, &out->tile, &out->count);
  out->tile.space = physical_space(op_result(op, 0), out->tile.space);
  out->bytes = out->count > 1 ? out->count * slot_bytes(out->tile) : tile_buf_bytes(out->tile);
  return true;
}

bool isa_reserved_buffer(Op op, ReservedBuffer *out) {
  if (!is_pto_reserve_buffer(op)) return false;
  *out = (ReservedBuffer){enum_read(op_attr(op, "location"), ENUM_SPACE),
                          op_int_attr(op, "size", 0), op_int_attr(op, "base", DYNAMIC)};
  return true;
}

bool isa_global_view(Op op, GlobalView *out) {
  bool whole = is_pto_make_tensor_view(op);
  if (!whole && !is_pto_partition_view(op)) return false;
  *out = (GlobalView){.base = op_operand(op, 0), .rank = op_operand_count(op) / 2};
  for (int d = 0; d < out->rank; d++) {
    (whole ? out->sizes : out->offsets)[d] = op_operand(op, 1 + d);
    (whole ? out->strides : out->sizes)[d] = op_operand(op, 1 + out->rank + d);
  }
  return true;
}

bool isa_sync(Op op, SyncOp *out) {
  if (!isa_is_ordered(op)) return false;
  if (is_pto_barrier(op)) {
    Pipe pipe = enum_read(op_attr(op, "pipe"), ENUM_PIPE);
    *out = (SyncOp){SYNC_BARRIER, pipe, pipe, -1};
    return true;
  }
  bool sets = is_pto_set_flag(op) || is_pto_set_flag_dyn(op);
  if (!sets && !is_pto_wait_flag(op) && !is_pto_wait_flag_dyn(op)) return false;
  *out = (SyncOp){sets ? SYNC_SET : SYNC_WAIT, enum_read(op_attr(op, "src_pipe"), ENUM_PIPE),
                  enum_read(op_attr(op, "dst_pipe"), ENUM_PIPE),
                  enum_read(op_attr(op, "event_id"), ENUM_EVENT)};
  return true;
}

bool isa_signals_both(Op op) {
  if (!is_pto_sync_set(op)) return false;
  int64_t id = op_int_attr(op, "event_id", -1);
  Op next = op_next(op);
  return chip_of(target_of(op))->joins_cores &&
         enum_read(op_attr(op, "pipe"), ENUM_PIPE) == PIPE_FIX && id < SECOND_CORE_EVENTS &&
         !op_has_attr(op, "pto.unicast") && op_int_attr(op, "ffts_mode", 2) == 2 &&
         !(is_pto_sync_set(next) && op_int_attr(next, "event_id", -1) == id + SECOND_CORE_EVENTS);
}

PtoCost isa_cost(Op op) {
  const IsaRow *row = first_form(op);
  return row ? pto_instruction(row->opcode)->cost : PTO_COST_FREE;
}

Value isa_operand(Op op, const char *name) {
  Instr in;
  return instr_read(op, &in) ? instr_value(&in, name) : (Value){0};
}

KernelKind isa_kernel_kind(Op op) {
  for (; op.ptr; op = op_parent(op)) {
    if (is_pto_section_cube(op)) return KERNEL_CUBE;
    if (is_pto_section_vector(op)) return KERNEL_VECTOR;
    if (!is_func_func(op)) continue;
    if (!op_has_attr(op, KERNEL_KIND_ATTR) && op_parent(op).ptr) op = op_parent(op);
    return enum_read(op_attr(op, KERNEL_KIND_ATTR), ENUM_KERNEL_KIND);
  }
  return KERNEL_ANY;
}

bool isa_is_marked_entry(Op func) {
  return op_has_attr(func, "pto.entry") || op_has_attr(func, "pto.kernel") ||
         op_has_attr(func, "pto.aicore") || op_has_attr(func, "hacc.entry");
}
