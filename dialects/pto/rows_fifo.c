// FIFOs that carry tiles between a cube core and its vector cores. Front ends write the ops named
// after a core; pto-lower-fifos turns them into those that name a !pto.pipe.
#include "pto/rows.h"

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
  return check_range(in, "dir_mask", instr_attr(in, "dir_mask"), 1, 3) &&
         check_range(in, "slot_size", instr_attr(in, "slot_size"), 1, DYNAMIC) &&
         check_range(in, "slot_num", slots, 1, DYNAMIC) &&
         check_range(in, "local_slot_num", local, 1, slots) &&
         check_range(in, "flag_base", flag, 0, 14);
}

static bool verify_split(const Instr *in) {
  return check_range(in, "split", instr_attr(in, "split"), 0, 4);
}

static bool verify_pop(const Instr *in) {
  TileBuf tile;
  tile_read(value_type(op_result(in->op, 0)), &tile);
  if (op_operand_count(in->op) && (tile.valid_rows != DYNAMIC || tile.valid_cols != DYNAMIC))
    return op_error(in->op, "takes valid extents only for a tile with v_row=? and v_col=?");
  return verify_split(in);
}

// clang-format off
#define GEOMETRY {"dir_mask", ATTR_I8, REQUIRED}, {"slot_size", ATTR_I32, REQUIRED}
#define NOSPLIT  {"nosplit", ATTR_BOOL, OMISSIBLE}
#define ID       {"id", ATTR_I32}
#define SPLIT    {"split", ATTR_I8, REQUIRED}
#define LOCAL    {"local_addr", KIND_INTEGER}, {"peer_local_addr", KIND_INTEGER, OPTIONAL}
#define LOCAL_SYNTAX                                                                               \
  "$local_addr : @local_addr <? , $peer_local_addr : @peer_local_addr ?> ) attrs -> @result"
#define SETUP(core)                                                                                \
  {{"gm_slot_buffer", KIND_PTR, OPTIONAL}, {"c2v_consumer_buf", KIND_I32},                         \
   {"v2c_consumer_buf", KIND_I32}}, PTO_OP_none, .flags = ORDERED | (core),                          \
  .attrs = {ID, GEOMETRY, {"slot_num", ATTR_I32, OMISSIBLE},                                       \
            {"local_slot_num", ATTR_I32, OMISSIBLE}, NOSPLIT},                                     \
  .syntax = "keys ( <? gm_slot_buffer = $gm_slot_buffer : @gm_slot_buffer , ?> "                   \
            "c2v_consumer_buf = $c2v_consumer_buf : @c2v_consumer_buf , "                          \
            "v2c_consumer_buf = $v2c_consumer_buf : @v2c_consumer_buf ) attrs",                    \
  .cpp = "", .verify = verify_setup
#define PUSH(core)                                                                                 \
  {IN_AT(ANYWHERE, "src", 0)}, PTO_OP_TPUSH, .flags = ORDERED | (core),                   \
  .attrs = {ID, SPLIT}, .syntax = "( $src : @src ) keys attrs", .cpp = "",  \
  .verify = verify_split
#define POP(core)                                                                                  \
  {INDEX("valid_row", OPTIONAL), INDEX("valid_col", OPTIONAL)}, PTO_OP_TPOP,              \
  .flags = ORDERED | (core), .result = KIND_TILE, .attrs = {ID, SPLIT},                            \
  .syntax = "<? ( $valid_row , $valid_col ) ?> keys attrs -> @result", .cpp = "",                  \
  .verify = verify_pop
#define FREE(core)                                                                                 \
  .opcode = PTO_OP_TFREE, .flags = ORDERED | (core), .attrs = {ID, SPLIT},                      \
  .syntax = "keys attrs", .cpp = "", .verify = verify_split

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

    {"pto.initialize_l2l_pipe", "A FIFO whose slots are in the consumer's memory", {LOCAL},
     PTO_OP_none, .flags = ORDERED, .result = KIND_FIFO,
     .attrs = {GEOMETRY, {"slot_num", ATTR_I32, REQUIRED}, {"flag_base", ATTR_I32, OMISSIBLE}, NOSPLIT},
     .syntax = "keys ( " LOCAL_SYNTAX, .cpp = "", .verify = verify_setup},
    {"pto.initialize_l2g2l_pipe", "A FIFO whose slots pass through global memory",
     {{"gm_addr", KIND_PTR}, LOCAL}, PTO_OP_none, .flags = ORDERED, .result = KIND_FIFO,
     .attrs = {GEOMETRY, {"slot_num", ATTR_I32, REQUIRED}, {"local_slot_num", ATTR_I32, OMISSIBLE},
               {"flag_base", ATTR_I32, OMISSIBLE}, NOSPLIT},
     .syntax = "keys ( $gm_addr : @gm_addr , " LOCAL_SYNTAX, .cpp = "", .verify = verify_setup},
    {"pto.tpush", "Sends a tile", {IN_AT(ANYWHERE, "src", 0), {"pipe", KIND_FIFO}}, PTO_OP_TPUSH, .flags = ORDERED, .attrs = {SPLIT},
     .syntax = "( $src , $pipe : @src , @pipe ) keys attrs",
     .cpp = "TPUSH<@pipe, @src, #split>($pipe, $src)", .verify = verify_split},
    {"pto.tpop", "Aims a tile at the next slot, once that is full",
     {{"dst", KIND_TILE, ACCESS_WRITE}, {"pipe", KIND_FIFO}}, PTO_OP_TPOP, .flags = ORDERED,
     .attrs = {SPLIT}, .syntax = "( $dst , $pipe : @dst , @pipe ) keys attrs",
     .cpp = "TPOP<@pipe, @dst, #split>($pipe, $dst)", .verify = verify_split},
    {"pto.tfree", "Gives the oldest received slot back", {{"pipe", KIND_FIFO}}, PTO_OP_TFREE,
     .flags = ORDERED | FREES, .attrs = {SPLIT}, .syntax = "( $pipe : @pipe ) keys attrs",
     .cpp = "TFREE<@pipe, #split>($pipe)", .verify = verify_split},
    {0},
};
// clang-format on
