// A front end opens a FIFO and then names only the core at its other end. This gives each FIFO a
// !pto.pipe, through global memory on a2a3 and straight into the consumer's memory elsewhere.
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

enum { TO_VECTOR = 1, TO_CUBE = 2, BOTH_WAYS = 3 }; // dir_mask

static const struct {
  const char *name;
  enum { PUSH, POP, FREE } action;
  int direction;
} transfers[] = {
    {"pto.tpush_to_aiv", PUSH, TO_VECTOR},   {"pto.tpush_to_aic", PUSH, TO_CUBE},
    {"pto.tpop_from_aic", POP, TO_VECTOR},   {"pto.tpop_from_aiv", POP, TO_CUBE},
    {"pto.tfree_from_aic", FREE, TO_VECTOR}, {"pto.tfree_from_aiv", FREE, TO_CUBE},
};

typedef struct {
  Value pipe;
  int64_t id, directions;
  KernelKind core;
} End;
typedef VEC(End) Ends;

static const End *find_end(const Ends *ends, Op op, int64_t directions) {
  FOR_EACH(end, *ends)
    if (end->id == op_int_attr(op, "id", 0) && end->core == isa_kernel_kind(op) &&
        end->directions & directions)
      return end;
  return NULL;
}

static Attr attr_i32(Builder *b, int64_t value) {
  return mlirIntegerAttrGet(dtype_type(b->context, PTO_I32), value);
}

static bool open_end(Pass *pass, Op op, Ends *ends) {
  Builder *b = pass->builder;
  int64_t directions = op_int_attr(op, "dir_mask", 0);
  if (find_end(ends, op, directions))
    return op_error(op, "opens FIFO %lld a second time", (long long)op_int_attr(op, "id", 0));
  bool staged = chip_of(pass->target)->clusters && !chip_of(pass->target)->joins_cores;
  ValueVec operands = {0};
  if (staged && !isa_operand(op, "gm_slot_buffer").ptr)
    return op_error(op, "needs gm_slot_buffer on %s", pass->target->name);
  if (staged) VEC_PUSH(b->arena, &operands, isa_operand(op, "gm_slot_buffer"));
  if (directions & TO_VECTOR) VEC_PUSH(b->arena, &operands, isa_operand(op, "c2v_consumer_buf"));
  if (directions & TO_CUBE) VEC_PUSH(b->arena, &operands, isa_operand(op, "v2c_consumer_buf"));
  int64_t slots = op_int_attr(op, "slot_num", directions == BOTH_WAYS ? 4 : 8);
  Attr local = staged ? attr_i32(b, op_int_attr(op, "local_slot_num", slots)) : (Attr){0};
  Value pipe = BUILD_VALUE(
      b, staged ? "pto.initialize_l2g2l_pipe" : "pto.initialize_l2l_pipe",
      mlirTypeParseGet(b->context, string_ref("!pto.pipe")), .operands = VALUES_OF(operands),
      .attrs = ATTRS({"dir_mask", op_attr(op, "dir_mask")}, {"slot_size", op_attr(op, "slot_size")},
                     {"slot_num", attr_i32(b, slots)}, {"local_slot_num", local},
                     {"nosplit", op_attr(op, "nosplit")}));
  VEC_PUSH(b->arena, ends, (End){pipe, op_int_attr(op, "id", 0), directions, isa_kernel_kind(op)});
  erase_op(b, op);
  return true;
}

static bool lower_transfer(Builder *b, Op op, size_t kind, const Ends *ends) {
  const End *end = find_end(ends, op, transfers[kind].direction);
  if (!end || !op_ancestor_in(op, op_block(value_def(end->pipe))).ptr)
    return op_error(op, "needs an initialize_pipe before it, with id = %lld and dir_mask = %d or 3",
                    (long long)op_int_attr(op, "id", 0), transfers[kind].direction);
  Attrs split = ATTRS({"split", op_attr(op, "split")});
  if (transfers[kind].action == PUSH) {
    BUILD(b, "pto.tpush", .operands = VALUES(isa_operand(op, "src"), end->pipe), .attrs = split);
  } else if (transfers[kind].action == FREE) {
    BUILD(b, "pto.tfree", .operands = VALUES(end->pipe), .attrs = split);
  } else {
    Type type = value_type(op_result(op, 0));
    Value tile = op_result(BUILD(b, "pto.declare_tile", .results = TYPES(type)), 0);
    if (op_operand_count(op))
      BUILD(b, "pto.set_validshape",
            .operands = VALUES(tile, isa_operand(op, "valid_row"), isa_operand(op, "valid_col")));
    BUILD(b, "pto.tpop", .operands = VALUES(tile, end->pipe), .attrs = split);
    replace_uses(b, op_result(op, 0), tile);
  }
  erase_op(b, op);
  return true;
}

static bool lower_fifo_op(Pass *pass, Op op, Ends *ends) {
  build_before(pass->builder, op);
  if (is_pto_aic_initialize_pipe(op) || is_pto_aiv_initialize_pipe(op))
    return open_end(pass, op, ends);
  for (size_t i = 0; i < COUNT(transfers); i++)
    if (op_is(op, transfers[i].name)) return lower_transfer(pass->builder, op, i, ends);
  return true;
}

bool lower_fifos(Pass *pass) {
  FOR_OPS(func, op_body(pass->module, 0)) {
    Ends ends = {0};
    OpVec ops = ops_named(pass->builder->arena, func, NULL);
    FOR_EACH(op, ops)
      if (isa_is_ordered(*op) && !lower_fifo_op(pass, *op, &ends)) return false;
  }
  return true;
}
