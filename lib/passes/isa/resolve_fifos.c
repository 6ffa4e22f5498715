// The two ends of a FIFO are known by the reserved buffer that they share, or else by its id. This
// makes them agree on their flags and on splitting, and then replaces each reserved buffer by its
// address.
#include "passes/isa/epilogues.h"
#include "passes/passes.h"
#include "pto/row.h"
#include <inttypes.h>
#include <string.h>

enum { CROSS_CORE_FLAGS = 14 }; // 14 and 15 belong to the barriers across all cores

typedef struct End {
  Op op, func;
  Op buffers[2]; // the reserve_buffers of its local addresses; null for any other address
  struct End *peer;
} End;
typedef VEC(End) Ends;

static Op find_reserved(Op module, Op import) {
  const char *peer = op_string_attr(import, "peer_func"), *name = op_string_attr(import, "name");
  FOR_OPS(func, op_body(module, 0)) {
    if (!is_func_func(func) || strcmp(op_string_attr(func, "sym_name"), peer) != 0) continue;
    Op found = {0};
    int count = 0;
    FOR_NESTED(op, func) {
      if (!is_pto_reserve_buffer(op) || strcmp(op_string_attr(op, "name"), name) != 0) continue;
      found = op;
      count++;
    }
    if (count == 1) return found;
    op_error(import, "needs one buffer named \"%s\" in @%s, which has %d", name, peer, count);
    return (Op){0};
  }
  op_error(import, "names @%s, which is not defined", peer);
  return (Op){0};
}

static bool shares_buffer(const End *a, const End *b) {
  for (int i = 0; i < 2; i++)
    if (a->buffers[i].ptr &&
        (SAME(a->buffers[i], b->buffers[0]) || SAME(a->buffers[i], b->buffers[1])))
      return true;
  return false;
}

static bool check_same(const End *end, const char *name) {
  int64_t own = op_int_attr(end->op, name, -1), other = op_int_attr(end->peer->op, name, -1);
  return own < 0 || other < 0 || own == other ||
         op_error(end->op, "%s is %" PRId64 " here, but %" PRId64 " at the other end, in @%s", name,
                  own, other, op_string_attr(end->peer->func, "sym_name"));
}

// Of a front end's FIFO whose entries are tensors; otherwise -1.
static int64_t bare_id(const End *end) {
  return isa_operand(end->op, "local_addr").ptr ? -1 : op_int_attr(end->op, FIFO_ID_ATTR, -1);
}

static bool shares_id(const End *a, const End *b) {
  return bare_id(a) >= 0 && bare_id(a) == bare_id(b) &&
         isa_kernel_kind(a->op) != isa_kernel_kind(b->op) &&
         SAME(op_attr(a->op, "dir_mask"), op_attr(b->op, "dir_mask"));
}

static bool find_peer(End *end, const Ends *ends) {
  int count = 0;
  FOR_EACH(other, *ends) {
    if (other == end || !(shares_buffer(end, other) || shares_id(end, other))) continue;
    end->peer = other;
    count++;
  }
  if (bare_id(end) >= 0 && count != 1) return end->peer = NULL, true;
  if (bare_id(end) < 0 && !end->buffers[0].ptr && !end->buffers[1].ptr)
    return op_has_attr(end->op, "flag_base") ||
           op_error(end->op, "needs a flag_base, or an address from pto.reserve_buffer or "
                             "pto.import_reserved_buffer by which to find its other end");
  if (count != 1)
    return op_error(end->op, "needs one other end that shares its buffer, but has %d", count);
  if (isa_kernel_kind(end->op) != KERNEL_ANY &&
      isa_kernel_kind(end->op) == isa_kernel_kind(end->peer->op))
    return op_error(end->op, "shares its buffer with another end on the same kind of core");
  return check_same(end, "dir_mask") && check_same(end, "slot_size") &&
         check_same(end, "slot_num") && check_same(end, "flag_base");
}

// Either every transfer at both ends is whole, or every one is split.
static bool agree_on_splitting(const End *end) {
  int whole = -1;
  for (const End *side = end; side; side = side == end ? end->peer : NULL) {
    Attr given = op_attr(side->op, "nosplit");
    if (given.ptr && whole == !mlirBoolAttrGetValue(given))
      return op_error(side->op, "nosplit differs from that of the other end");
    if (given.ptr) whole = mlirBoolAttrGetValue(given);
  }
  for (const End *side = end; side; side = side == end ? end->peer : NULL)
    FOR_USES(use, op_result(side->op, 0)) {
      int64_t split = op_int_attr(use_owner(use), "split", -1);
      if (split >= 0 && whole == (split != 0))
        return op_error(use_owner(use), "has split = %" PRId64 ", but its FIFO carries %s tiles",
                        split, whole ? "whole" : "split");
      if (split >= 0) whole = split == 0;
    }
  op_set_attr(end->op, "nosplit", mlirBoolAttrGet(op_context(end->op), whole > 0));
  return true;
}

// Each direction takes two flags.
static unsigned flags_from(const End *end, int64_t base) {
  return (op_int_attr(end->op, "dir_mask", 0) == 3 ? 0xFU : 0x3U) << base;
}

static int64_t given_base(const End *end) {
  return op_int_attr(end->op, "flag_base",
                     end->peer ? op_int_attr(end->peer->op, "flag_base", -1) : -1);
}

static bool assign_flags(const End *end, const Ends *ends) {
  int64_t base = given_base(end);
  if (base < 0) {
    unsigned taken = ~0U << CROSS_CORE_FLAGS;
    FOR_EACH(other, *ends)
      if ((SAME(other->func, end->func) || (end->peer && SAME(other->func, end->peer->func))) &&
          given_base(other) >= 0)
        taken |= flags_from(other, given_base(other));
    for (base = 0; base < CROSS_CORE_FLAGS && taken & flags_from(end, base);) base += 2;
    if (base == CROSS_CORE_FLAGS)
      return op_error(end->op, "finds all %d flags between cores taken", CROSS_CORE_FLAGS);
  }
  op_set_attr(end->op, "flag_base",
              mlirIntegerAttrGet(dtype_type(op_context(end->op), PTO_I32), base));
  return true;
}

static void check_room(const End *end) {
  int64_t slots = op_int_attr(end->op, "local_slot_num", op_int_attr(end->op, "slot_num", 0));
  int64_t needed = slots * op_int_attr(end->op, "slot_size", 0);
  for (int i = 0; i < 2; i++) {
    Op buffer = end->buffers[i];
    if (buffer.ptr && op_contains(end->func, buffer) && op_int_attr(buffer, "size", 0) < needed)
      loc_warning(op_loc(buffer),
                  "%" PRId64 " bytes are reserved, but %" PRId64 " slots take %" PRId64,
                  op_int_attr(buffer, "size", 0), slots, needed);
  }
}

// Ends that go by their ids take their flags first, in that order, so that they agree even where
// the other end is in another file.
static bool assign_all_flags(const Ends *ends) {
  for (int64_t done = -1, next; true; done = next) {
    next = INT64_MAX;
    FOR_EACH(end, *ends)
      if (bare_id(end) > done) next = MIN(next, bare_id(end));
    FOR_EACH(end, *ends)
      if (bare_id(end) == (next == INT64_MAX ? -1 : next) && !assign_flags(end, ends)) return false;
    if (next == INT64_MAX) return true;
  }
}

bool resolve_fifos(Pass *pass) {
  Builder *b = pass->builder;
  Map reserved = {0}; // an address -> its reserve_buffer
  OpVec addresses = {0};
  Ends ends = {0};
  FOR_NESTED(op, pass->module) {
    if (is_pto_reserve_buffer(op) || is_pto_import_reserved_buffer(op)) {
      Op buffer = op_has_attr(op, "peer_func") ? find_reserved(pass->module, op) : op;
      if (!buffer.ptr) return false;
      if (!op_has_attr(buffer, "base"))
        return op_error(buffer, "has no base; run pto-plan-memory first");
      map_put(b->arena, &reserved, op_result(op, 0).ptr, buffer.ptr);
      VEC_PUSH(b->arena, &addresses, op);
    } else if (is_pto_initialize_l2l_pipe(op) || is_pto_initialize_l2g2l_pipe(op)) {
      Value local = isa_operand(op, "local_addr"), other = isa_operand(op, "peer_local_addr");
      End end = {.op = op, .func = op_enclosing(op, FUNC_FUNC)};
      if (local.ptr) end.buffers[0].ptr = map_get(&reserved, local.ptr);
      if (other.ptr) end.buffers[1].ptr = map_get(&reserved, other.ptr);
      VEC_PUSH(b->arena, &ends, end);
    }
  }
  FOR_EACH(end, ends)
    if (!find_peer(end, &ends)) return false;
  FOR_EACH(end, ends) {
    if (!agree_on_splitting(end) || !check_epilogue(end->op, end->peer ? end->peer->op : (Op){0}))
      return false;
    check_room(end);
  }
  if (!assign_all_flags(&ends)) return false;
  FOR_EACH(op, addresses) {
    Op buffer = {map_get(&reserved, op_result(*op, 0).ptr)};
    build_before(b, *op);
    Value address = build_int(b, value_type(op_result(*op, 0)), op_int_attr(buffer, "base", 0));
    replace_uses(b, op_result(*op, 0), address);
  }
  FOR_EACH(op, addresses) erase_op(b, *op);
  return true;
}
