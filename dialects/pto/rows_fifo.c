// FIFOs that carry tiles between a cube core and its vector cores. Front ends write the ops named
// after a core; pto-lower-fifos turns them into those that name a !pto.pipe.
#include "pto/rows.h"

enum { SPLIT_ODD_ROWS = 3, SPLIT_ODD_COLS };

static bool verify_reserve(const Instr *in) {
  bool automatic = instr_attr(in, "auto");
  int64_t space = instr_attr(in, "location");
  if (space != PTO_VEC && space != PTO_MAT) return op_error(in->op, "location must be vec or mat");
  if (!automatic && !op_has_attr(in->op, "base"))
    return op_error(in->op, "needs a base, since auto = false");
  return check_range(in, "size", instr_attr(in, "size"), 1, DYNAMIC) &&
         (automatic || check_range(in, "base", instr_attr(in, "base"), 0, DYNAMIC));
}

static bool verify_setup(const Instr *in) {
  int64_t slots = op_has_attr(in->op, "slot_num") ? instr_attr(in, "slot_num") : DYNAMIC;
  int64_t local =
      op_has_attr(in->op, "local_slot_num") ? instr_attr(in, "local_slot_num") : DYNAMIC;
  int64_t flag = op_has_attr(in->op, "flag_base") ? instr_attr(in, "flag_base") : DYNAMIC;
  if (instr_value(in, "local_addr").ptr &&
      (instr_attr(in, "dir_mask") == 3) != (instr_value(in, "peer_local_addr").ptr != NULL))
    return op_error(in->op, "takes peer_local_addr with dir_mask = 3, and only then");
  if (slots == DYNAMIC) slots = default_slot_count(instr_attr(in, "dir_mask"));
  Epilogue epilogue;
  if (epilogue_read(op_attr(in->op, "acc_push_epilogue"), &epilogue)) {
    if (instr_attr(in, "dir_mask") != 1)
      return op_error(in->op, "takes acc_push_epilogue only with dir_mask = 1");
    if (epilogue.joined_only && !instr_chip(in)->joins_cores && !instr_chip(in)->is_host)
      return op_error(in->op, "cannot convert by %s on %s",
                      enumeration(ENUM_FIXPIPE_QUANT)->words[epilogue.quant], instr_chip(in)->name);
  }
  return check_range(in, "dir_mask", instr_attr(in, "dir_mask"), 1, 3) &&
         check_range(in, "slot_size", instr_attr(in, "slot_size"), 1, DYNAMIC) &&
         check_range(in, "slot_num", slots, 1, DYNAMIC) &&
         check_range(in, "local_slot_num", local, 1, slots) &&
         check_range(in, "flag_base", flag, 0, 14);
}

// The chip finds an odd half only as a vector core loads it from a slot in global memory.
static bool check_odd_split(const Instr *in, Op fifo) {
  bool sends = is_pto_tpush(in->op) || is_pto_talloc(in->op);
  if (kinds_of(value_type(op_operand(in->op, 0))) & KIND_TENSOR)
    return op_error(in->op, "can split only a tile oddly, not a tensor");
  if (!is_pto_initialize_l2g2l_pipe(fifo) || op_int_attr(fifo, "dir_mask", 0) != 1)
    return op_error(in->op, "can split oddly only from the cube core, through global memory");
  TileBuf tile = instr_tile(in, "src");
  int64_t extent = instr_attr(in, "split") == SPLIT_ODD_ROWS ? tile.valid_rows : tile.valid_cols;
  return !sends || extent == DYNAMIC || extent % 2 ||
         op_error(in->op, "needs an odd valid extent for an odd split, not %lld",
                  (long long)extent);
}

// A tensor in a slot is no larger than the slot.
static bool check_entry(const Instr *in, Op fifo) {
  Shape entry, slot;
  Value global = isa_operand(fifo, "gm_addr");
  if (!global.ptr || !tensor_view_read(value_type(op_operand(in->op, 0)), &entry) ||
      !tensor_view_read(value_type(global), &slot) || entry.rank != slot.rank)
    return true;
  for (int d = 0; d < entry.rank; d++)
    if (!check_range(in, "a size of the entry", entry.dims[d], 1, slot.dims[d])) return false;
  return true;
}

static bool verify_split(const Instr *in) {
  Value pipe = instr_value(in, "pipe");
  Op fifo = pipe.ptr ? value_def(pipe) : (Op){0};
  bool odd = instr_attr(in, "split") == SPLIT_ODD_ROWS || instr_attr(in, "split") == SPLIT_ODD_COLS;
  if (fifo.ptr && !instr_chip(in)->is_host &&
      (!check_entry(in, fifo) || (odd && !check_odd_split(in, fifo))))
    return false;
  if (instr_value(in, "aiv_subblockid").ptr && !instr_attr(in, "split"))
    return op_error(in->op, "takes aiv_subblockid only for a split tile");
  return check_range(in, "split", instr_attr(in, "split"), 0, 4);
}

static bool verify_pop(const Instr *in) {
  TileBuf tile = {0};
  tile_read(value_type(op_result(in->op, 0)), &tile);
  if (tile.elem.ptr && instr_attr(in, "split") >= SPLIT_ODD_ROWS &&
      !instr_value(in, "valid_row").ptr &&
      (tile.valid_rows == DYNAMIC || tile.valid_cols == DYNAMIC))
    return op_error(in->op, "needs this core's valid extents for an odd split");
  if (instr_value(in, "valid_row").ptr &&
      (tile.valid_rows != DYNAMIC || tile.valid_cols != DYNAMIC))
    return op_error(in->op, "takes valid extents only for a tile with v_row=? and v_col=?");
  return verify_split(in);
}

static bool verify_scale(const Instr *in) { return check_elem(in, "scale", F32); }

// The chip reads a word of 64 bits for each column, whatever the type says.
static bool verify_factors(const Instr *in) {
  return check_elem(
      in, "fp", instr_chip(in)->joins_cores || instr_chip(in)->is_host ? B64 | FLOATS | BF16 : B64);
}

// clang-format off
#define GEOMETRY {"dir_mask", ATTR_I8, REQUIRED}, {"slot_size", ATTR_I32, REQUIRED}
#define OPTIONS  {"nosplit", ATTR_BOOL, OMISSIBLE}, {"acc_push_epilogue", ATTR_EPILOGUE, OMISSIBLE}
#define ID       {"id", ATTR_I32}
#define SPLIT    {"split", ATTR_I8, REQUIRED}
#define PIPE     {"pipe", KIND_FIFO}
#define LANE     {"aiv_subblockid", KIND_I64, OPTIONAL}
#define LANE_SYNTAX "<? aiv_subblockid ( $aiv_subblockid ) ?>"
#define PEER     {"peer_local_addr", KIND_INTEGER, OPTIONAL}
#define PEER_SYNTAX "<? , $peer_local_addr : @peer_local_addr ?> ) attrs -> @result"
#define SETUP(core)                                                                                \
  {{"gm_slot_buffer", KIND_PTR, OPTIONAL}, {"gm_slot_tensor", KIND_TENSOR, OPTIONAL},              \
   {"c2v_consumer_buf", KIND_I32, OPTIONAL}, {"v2c_consumer_buf", KIND_I32, OPTIONAL}},            \
  PTO_OP_none, .flags = ORDERED | (core),                                                          \
  .attrs = {ID, GEOMETRY, {"slot_num", ATTR_I32, OMISSIBLE},                                       \
            {"local_slot_num", ATTR_I32, OMISSIBLE}, OPTIONS},                                     \
  .syntax = "keys named attrs", .cpp = "", .verify = verify_setup
// An entry is a tile, which the FIFO copies; or a tensor in its slot, which the kernel fills or
// reads itself, so that the op only signals.
#define BY_ID(core) .flags = ORDERED | (core), .attrs = {ID, SPLIT}, .cpp = ""
#define ALLOCATE(core)                                                                             \
  .opcode = PTO_OP_TALLOC, BY_ID(core), .result = KIND_TENSOR, .syntax = "keys attrs -> @result",  \
  .verify = verify_split
#define PUSH(core)                                                                                 \
  {{"src", KIND_TILE | KIND_TENSOR, ACCESS_READ}, LANE}, PTO_OP_TALLOC, BY_ID(core),               \
  .syntax = "( $src : @src ) keys " LANE_SYNTAX " attrs", .verify = verify_split
#define POP(core)                                                                                  \
  {INDEX("valid_row", OPTIONAL), INDEX("valid_col", OPTIONAL), LANE}, PTO_OP_TPOP, BY_ID(core),    \
  .result = KIND_TILE | KIND_TENSOR, .verify = verify_pop,                                         \
  .syntax = "<? ( $valid_row , $valid_col ) ?> keys " LANE_SYNTAX " attrs -> @result"
#define FREE(core)                                                                                 \
  {{"entry", KIND_TILE | KIND_TENSOR, OPTIONAL}}, PTO_OP_TFREE, BY_ID(core),                       \
  .syntax = "<? ( $entry : @entry ) ?> keys attrs", .verify = verify_split
#define TRANSFER(call, entry)                                                                      \
  .attrs = {SPLIT}, .verify = verify_split,                                                        \
  .syntax = "( $" entry " , $pipe : @" entry " , @pipe ) keys " LANE_SYNTAX " attrs",              \
  .cpp = call "<@pipe, @" entry ", #split>($pipe, $" entry ")|"                                    \
         call "<@pipe, @" entry ", #split>($pipe, $" entry ", int32_t($aiv_subblockid))"
#define OF_SLOT(call, entry)                                                                       \
  {{entry, KIND_TENSOR}, PIPE, LANE}, PTO_OP_TALLOC, ORDERED | NO_PIPE, TRANSFER(call, entry)
#define RELEASE(call)                                                                              \
  PTO_OP_TFREE, .flags = ORDERED | FREES, .attrs = {SPLIT}, .syntax = "( $all : @all ) keys attrs", \
  .cpp = call, .verify = verify_split
#define CONVERTING_PUSH "TPUSH<@pipe, @src, #acc_push_epilogue>($pipe, $src)"

const IsaRow fifo_rows[] = {
    {"pto.reserve_buffer", "Sets local memory aside for a FIFO's slots, and gives its address",
     .opcode = PTO_OP_none, .flags = ORDERED, .result = KIND_I32,
     .attrs = {{"name", ATTR_STRING, REQUIRED}, {"size", ATTR_I32, REQUIRED},
               {"location", ENUM_SPACE, REQUIRED}, {"auto", ATTR_BOOL, REQUIRED},
               {"base", ATTR_I32, OMISSIBLE}},
     .syntax = "keys attrs -> @result", .cpp = "", .verify = verify_reserve},
    {"pto.import_reserved_buffer", "The address of a buffer that another function reserved",
     .opcode = PTO_OP_none, .result = KIND_I32,
     .attrs = {{"name", ATTR_STRING, REQUIRED}, {"peer_func", ATTR_SYMBOL, REQUIRED}},
     .syntax = "keys attrs -> @result", .cpp = ""},
    {"pto.aic_initialize_pipe", "Opens the cube core's end of a FIFO", SETUP(CUBE_ONLY)},
    {"pto.aiv_initialize_pipe", "Opens a vector core's end", SETUP(VECTOR_ONLY)},
    {"pto.tpush_to_aiv", "Sends a tile to the vector cores", PUSH(CUBE_ONLY)},
    {"pto.tpush_to_aic", "Sends a tile to the cube core", PUSH(VECTOR_ONLY)},
    {"pto.tpop_from_aic", "Receives a tile from the cube core", POP(VECTOR_ONLY)},
    {"pto.tpop_from_aiv", "Receives a tile from the vector cores", POP(CUBE_ONLY)},
    {"pto.tfree_from_aic", "Gives the oldest received slot back to the cube core", FREE(VECTOR_ONLY)},
    {"pto.tfree_from_aiv", "Gives it back to the vector cores", FREE(CUBE_ONLY)},
    {"pto.talloc_to_aiv", "Waits for a free slot towards the vector cores, and gives it as a tensor",
     ALLOCATE(CUBE_ONLY)},
    {"pto.talloc_to_aic", "Likewise towards the cube core", ALLOCATE(VECTOR_ONLY)},
    {"pto.set_quant_scalar", "Gives the scale for a FIFO's later pushes in this block of code",
     {{"scale", KIND_SCALAR}}, PTO_OP_none, ORDERED, .attrs = {ID},
     .syntax = "( $scale : @scale ) keys attrs", .cpp = "", .verify = verify_scale},
    {"pto.set_quant_vector", "Likewise a scale for each column", {IN_AT(SCALING, "fp", 0)}, PTO_OP_none, ORDERED,
     .attrs = {ID}, .syntax = "( $fp : @fp ) keys attrs", .cpp = "", .verify = verify_factors},

    {"pto.initialize_l2l_pipe", "A FIFO whose slots are in the consumer's memory",
     {{"local_addr", KIND_INTEGER}, PEER}, PTO_OP_none, .flags = ORDERED, .result = KIND_FIFO,
     .attrs = {GEOMETRY, {"slot_num", ATTR_I32, REQUIRED}, {"flag_base", ATTR_I32, OMISSIBLE}, OPTIONS},
     .syntax = "keys ( $local_addr : @local_addr " PEER_SYNTAX, .cpp = "", .verify = verify_setup},
    {"pto.initialize_l2g2l_pipe", "A FIFO whose slots pass through global memory",
     {{"gm_addr", KIND_PTR | KIND_TENSOR | KIND_WINDOW}, {"local_addr", KIND_INTEGER, OPTIONAL}, PEER}, PTO_OP_none,
     .flags = ORDERED, .result = KIND_FIFO,
     .attrs = {GEOMETRY, {"slot_num", ATTR_I32, REQUIRED}, {"local_slot_num", ATTR_I32, OMISSIBLE},
               {"flag_base", ATTR_I32, OMISSIBLE}, OPTIONS},
     .syntax = "keys ( $gm_addr : @gm_addr <? , $local_addr : @local_addr ?> " PEER_SYNTAX, .cpp = "",
     .verify = verify_setup},
    {"pto.talloc", "Aims a tensor at the next slot, once that is free", OF_SLOT("TALLOC", "entry")},
    {"pto.tpush", "Sends a tile", {IN_AT(ANYWHERE, "src", 0), PIPE, LANE}, PTO_OP_TPUSH, ORDERED,
     TRANSFER("TPUSH", "src")},
    {"pto.tpush", "Announces a slot that the kernel has filled", OF_SLOT("TPUSH", "src")},
    {"pto.tpush.fixpipe", "Sends an accumulator through its FIFO's epilogue",
     {IN_AT(ACC, "src", 0), PIPE, {"scale", KIND_SCALAR, OPTIONAL}, IN_AT(SCALING, "fp", OPTIONAL)},
     PTO_OP_TPUSH, ORDERED, .attrs = {{"acc_push_epilogue", ATTR_EPILOGUE, REQUIRED}, {"element", ATTR_ELEMENT, OMISSIBLE}},
     .cpp = CONVERTING_PUSH "|"
            "SET_QUANT_SCALAR<#element>($scale);\n" CONVERTING_PUSH "|"
            "SET_QUANT_VECTOR($fp);\n" CONVERTING_PUSH},
    {"pto.tpop", "Aims a tile at the next slot, once that is full",
     {{"dst", KIND_TILE, ACCESS_WRITE}, PIPE, LANE}, PTO_OP_TPOP, ORDERED, TRANSFER("TPOP", "dst")},
    {"pto.tpop", "Aims a tensor likewise", OF_SLOT("TPOP", "dst")},
    {"pto.tfree", "Gives the oldest received slot back", {PIPE}, RELEASE("TFREE<@pipe, #split>($pipe)")},
    {"pto.tfree", "The same, naming its tile", {{"entry", KIND_TILE}, PIPE},
     RELEASE("TFREE<@pipe, #split>($pipe)")},
    {"pto.tfree", "The same, for a slot that was received as a tensor", {{"entry", KIND_TENSOR}, PIPE},
     RELEASE("TFREE<@pipe, @entry, #split>($pipe, $entry)")},
    {0},
};
// clang-format on
