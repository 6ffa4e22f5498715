// Gives an instruction the tmp that its C++ call takes, where the text leaves that out. A tmp that
// the chip never touches gets no memory.
#include "ir/names.h"
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"
#include "ptoc/rules/element_sets.h"

enum { BLOCK_BYTES = 32, REPEAT_BYTES = 256 };

// A chip that computes in registers has most such parameters only so that one call suits all chips.
static bool ignores_scratch(const Instr *in, const Target *target) {
  PtoOpcode opcode = in->row->opcode;
  if (target_is_host(target) || !chip_of(target)->vector_in_order) return false;
  switch (opcode) {
  case PTO_OP_TMRGSORT:
  case PTO_OP_TGATHER_CMP:
  case PTO_OP_TMOV:
  case PTO_OP_TPOW:
  case PTO_OP_TPOWS:
  case PTO_OP_TRSQRT: return false;
  default:
    return !pto_instruction(opcode)->rules[target->chip].scratch &&
           instr_attr(in, "precisionType") <= 0;
  }
}

// Without a tmp, a2a3 does not wrap these as the other chips and PyTorch do.
static bool wraps_in_scratch(const Instr *in, const Target *target) {
  PtoElements from = elem_bit(instr_tile(in, "src").elem),
              to = elem_bit(instr_tile(in, "dst").elem);
  return pto_traits(PTO_OP_TCVT, target->chip) & PTO_FEW_MODES && instr_attr(in, "satmode") &&
         instr_attr(in, "sat_mode") && ((from & FLOATS && to == I16) || (from == F16 && to == I8));
}

// Whether an instruction that has a call without tmp needs the other.
static bool needs_optional_scratch(const Instr *in, const PtoUsage *use, bool plans,
                                   const Target *target) {
  switch (use->opcode) {
  case PTO_OP_TCVT:
    return wraps_in_scratch(in, target) && (plans || op_has_attr(in->op, "satmode"));
  case PTO_OP_TCOLSUM: return instr_attr(in, "isBinary");
  case PTO_OP_TSORT32:
    return pto_use_scratch(use).rows && (plans || use->parts[PTO_SRC0].valid_cols != PTO_UNKNOWN);
  case PTO_OP_TQUANT: return pto_use_scratch(use).rows;
  default: return false;
  }
}

static Type scratch_element(const Instr *in) {
  if (in->row->opcode == PTO_OP_TPRELU || in->row->opcode == PTO_OP_TGATHER_CMP)
    return dtype_type(op_context(in->op), PTO_U8);
  return elem_of(
      value_type(instr_part(in, in->row->opcode == PTO_OP_TGATHER ? PTO_SRC1 : PTO_SRC0)));
}

static TileBuf scratch_type(const Instr *in, const PtoUsage *use, bool is_used) {
  Type elem = scratch_element(in);
  PtoScratch needed = pto_use_scratch(use);
  TileBuf dst = tile_storage(instr_part(in, PTO_DST));
  if (pto_traits(use->opcode, use->chip) & PTO_TMP_AS_VALID)
    return tile_buf(PTO_VEC, elem, dst.rows, dst.cols, dst.valid_rows, dst.valid_cols,
                    (TileLayout){.fractal = 512});
  if (use->opcode == PTO_OP_TMRGSORT) {
    int64_t lists = 0;
    for (int s = 0; s < instr_implied_slot(in); s++)
      if (in->count[s]) lists += tile_storage(op_operand(in->op, in->first[s])).cols;
    needed = (PtoScratch){1, MAX(lists, dst.cols) * elem_bytes(elem)};
  } else if (use->opcode == PTO_OP_TPOW || use->opcode == PTO_OP_TPOWS ||
             (use->opcode == PTO_OP_TCVT && elem_bit(elem) == F32)) {
    needed =
        (PtoScratch){dst.rows, instr_tile(in, use->opcode == PTO_OP_TPOW ? "src0" : "src").cols *
                                   elem_bytes(elem)};
  } else if (use->opcode == PTO_OP_TREM && needed.rows) {
    needed.rows = 2; // the chip uses one, and PTOAS asks for two
  } else if (!needed.rows) {
    needed = (PtoScratch){1, is_used ? REPEAT_BYTES : BLOCK_BYTES};
  }
  int64_t cols = round_up(needed.bytes, BLOCK_BYTES) / elem_bytes(elem);
  return tile_buf(PTO_VEC, elem, needed.rows, cols, needed.rows, cols,
                  (TileLayout){.fractal = 512});
}

static Value build_placeholder(Builder *b, TileBuf type) {
  return op_result(BUILD(b, "pto.declare_tile", .results = TYPES(tile_buf_get(type))), 0);
}

// An open extent is that of dst.
static Value build_scratch(Builder *b, TileBuf type, Value dst) {
  Value valid[2] = {0};
  if (type.valid_rows == DYNAMIC)
    valid[0] = BUILD_VALUE(b, "pto.tile_valid_rows", index_type(b), .operands = VALUES(dst));
  if (type.valid_cols == DYNAMIC)
    valid[1] = BUILD_VALUE(b, "pto.tile_valid_cols", index_type(b), .operands = VALUES(dst));
  return build_alloc_tile(b, type, (Value){0}, valid[0], valid[1]);
}

static void insert_operand(Builder *b, const Instr *in, int slot, Value value) {
  Values old = op_operands(b->arena, in->op);
  int at = in->first[slot];
  Values all = values_join(b->arena, values_join(b->arena, values_at(old.at, at), VALUES(value)),
                           values_at(old.at + at, (int)old.len - at));
  mlirOperationSetOperands(in->op, (intptr_t)all.len, all.at);
  int32_t counts[MAX_SLOTS];
  for (int s = 0; s < MAX_SLOTS; s++) counts[s] = in->count[s] + (s == slot);
  if (in->row->flags & SEGMENTED)
    op_set_attr(in->op, "operandSegmentSizes",
                mlirDenseI32ArrayGet(b->context, slot_count(in->row), counts));
}

static bool free_ignored_scratch(Builder *b, const Instr *in, int slot) {
  TileAlloc alloc;
  Op def = value_def(op_operand(in->op, in->first[slot]));
  if (!is_pto_alloc_tile(def) || !isa_tile_alloc(def, &alloc) || alloc.addr.ptr) return false;
  set_operand(b, in->op, in->first[slot], build_placeholder(b, alloc.tile));
  return true;
}

static bool supply(Rewrite *r, Op op) {
  Instr in;
  bool plans = *(const bool *)r->data;
  int slot = instr_read(op, &in) ? slot_named(in.row, "tmp", strlen("tmp")) : -1;
  if (slot < 0) return false;
  bool ignored = ignores_scratch(&in, r->target);
  if (in.count[slot]) return ignored && free_ignored_scratch(r->builder, &in, slot);

  PtoUsage use = instr_use(&in, r->target);
  if (instr_implied_slot(&in) < 0 && !needs_optional_scratch(&in, &use, plans, r->target))
    return false;
  bool whole_powers = (use.opcode == PTO_OP_TPOW || use.opcode == PTO_OP_TPOWS) &&
                      elem_bit(instr_elem(&in)) & INTEGERS;
  bool is_used = !ignored && !whole_powers && !target_is_host(r->target);
  if (is_used && !plans) {
    op_error(op, "needs a tmp on %s, since the addresses are given and none can be planned",
             r->target->name);
    return rewrite_fail(r);
  }
  TileBuf type = scratch_type(&in, &use, is_used);
  Value tmp = is_used ? build_scratch(r->builder, type, instr_part(&in, PTO_DST))
                      : build_placeholder(r->builder, type);
  value_set_name(tmp, "scratch");
  insert_operand(r->builder, &in, slot, tmp);
  return true;
}

bool add_scratch(Pass *pass) {
  static const Pattern patterns[] = {{"pto.*", supply}};
  bool plans = strcmp(pass->options[0], "false") != 0;
  return walk_patterns(pass, patterns, COUNT(patterns), &plans);
}
