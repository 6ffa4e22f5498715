// Finds a bare kernel's entry, and the cores that it needs.
#include "driver/bare.h"
#include "emit/writer.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "ops/arith.h"
#include "ops/func.h"
#include "pto/isa.h"
#include "pto/names.h"
#include <string.h>

static const char *name_of(Op func) { return op_string_attr(func, "sym_name"); }
static bool is_defined(Op op) { return is_func_func(op) && op_body(op, 0).ptr; }

// Whether `func` holds an op whose attribute `key` names `other`.
static bool refers_to(Op func, const char *key, Op other) {
  FOR_NESTED(op, func) {
    const char *symbol = op_string_attr(op, key);
    if (symbol && strcmp(symbol, name_of(other)) == 0) return true;
  }
  return false;
}

static bool is_called(Op func) {
  return op_has_attr(func, "pto.simt_entry") || refers_to(op_parent(func), "callee", func);
}

static bool is_kernel(Op func) {
  if (!is_defined(func)) return false;
  if (isa_is_marked_entry(func) || !is_host_function(func)) return true;
  FOR_NESTED(op, func)
    if (is_func_call(op) && is_defined(cpp_callee(op)) && !is_host_function(cpp_callee(op)))
      return true;
  return false;
}

bool is_bare(Op module, const char *name) {
  bool kernels = false;
  FOR_OPS(op, op_body(module, 0)) {
    if (!is_defined(op) || (name ? strcmp(name_of(op), name) != 0 : is_called(op))) continue;
    if (!is_kernel(op)) return false;
    kernels = true;
  }
  return kernels;
}

// The other end of a function's FIFO, when nothing calls the two.
static Op partner_of(Op func) {
  FOR_OPS(op, op_block(func))
    if (is_defined(op) && !is_called(op) && isa_kernel_kind(op) != isa_kernel_kind(func) &&
        (refers_to(func, "peer_func", op) || refers_to(op, "peer_func", func)))
      return op;
  return (Op){0};
}

bool find_bare_entry(Op module, const char *name, Op *out) {
  bool any_marked = false;
  FOR_OPS(op, op_body(module, 0)) any_marked |= isa_is_marked_entry(op);
  Arena arena = {0};
  Text names = {.arena = &arena};
  int count = 0;
  FOR_OPS(op, op_body(module, 0)) {
    if (!is_defined(op) ||
        !(name         ? strcmp(name_of(op), name) == 0
          : any_marked ? isa_is_marked_entry(op)
                       : !is_called(op)) ||
        (count && SAME(partner_of(op), *out)))
      continue;
    text_printf(&names, "%s%s", count++ ? ", " : "", name_of(op));
    *out = op;
  }
  bool ok = count == 1 || loc_error(op_loc(module), "there are %d kernels (%s); name the entry",
                                    count, text_string(&names));
  arena_free(&arena);
  return ok;
}

typedef struct {
  bool kinds[2];   // by KernelKind: some code is for that kind of core alone
  bool has_matrix; // a matrix instruction
  bool has_lanes;  // the two vector cores of a block do different things
  Op link;         // something that waits for another core
  Map seen;
} Survey;

static void survey(Arena *arena, Op func, Survey *s) {
  if (!is_defined(func) || map_get(&s->seen, func.ptr)) return;
  map_put(arena, &s->seen, func.ptr, func.ptr);
  FOR_NESTED(op, func) {
    if (isa_kernel_kind(op) != KERNEL_ANY) s->kinds[isa_kernel_kind(op)] = true;
    if (is_func_call(op)) survey(arena, cpp_callee(op), s);
    bool waits = is_pto_sync_wait(op) || op_is(op, "pto.wait_intra_block");
    bool joins_both = op_is(op, "pto.set_cross_block") && op_int_attr(op, "ffts_mode", 0) == 2;
    if (strstr(op_name(op), "pto.tpop") || waits || joins_both) s->link = op;
    s->has_matrix |= strstr(op_name(op), "pto.tmatmul") || strstr(op_name(op), "pto.tgemv");
    s->has_lanes |= joins_both || is_pto_get_subblock_idx(op) || op_int_attr(op, "split", 0) != 0 ||
                    (waits && op_int_attr(op, "event_id", 0) >= SECOND_CORE_EVENTS);
  }
}

// PyPTO gives a vector function one parameter more than its cube function: which core it is on.
static void bind_lane(Arena *arena, Op func, Op partner) {
  if (isa_kernel_kind(func) != KERNEL_VECTOR) SWAP(func, partner);
  Block body = op_body(func, 0);
  int last = block_arg_count(op_body(partner, 0));
  if (block_arg_count(body) != last + 1 || op_operand_count(block_terminator(body))) return;
  Value parameter = block_arg(body, last);
  if (!value_name(parameter) || !strstr(value_name(parameter), "subblock_idx") ||
      !type_is(value_type(parameter), PTO_I32))
    return;
  Builder b = {mlirIRRewriterCreate(op_context(func)), op_context(func), op_loc(func),
               .arena = arena};
  build_at_start(&b, body);
  Value lane = BUILD_VALUE(&b, "pto.get_subblock_idx", dtype_type(b.context, PTO_I64),
                           .operands = NO_VALUES);
  replace_uses(&b, parameter,
               BUILD_VALUE(&b, ARITH_TRUNCI, value_type(parameter), .operands = VALUES(lane)));
  mlirBlockEraseArgument(body, (unsigned)last);
  func_update_type(&b, func, (Types){0});
  mlirIRRewriterDestroy(b.rewriter);
}

// Where both vector cores would do the very same work, one stands for the two.
bool plan_launch(const Program *program, Op entry, Launch *out) {
  Op partner = partner_of(entry);
  if (partner.ptr) bind_lane(program->arena, entry, partner);
  Survey s = {0};
  survey(program->arena, entry, &s);
  survey(program->arena, partner, &s);
  bool cube = s.kinds[KERNEL_CUBE], vector = s.kinds[KERNEL_VECTOR];
  if (!cube || !vector || target_is_host(program->target)) {
    if (cube && vector && s.link.ptr)
      return op_error(s.link, "joins a cube core and a vector core, which %s does not have",
                      program->target->name);
    *out = cube || (!vector && s.has_matrix) ? (Launch){.cube = entry}
                                             : (Launch){.vector = entry, .vector_cores = 1};
    return true;
  }
  *out = (Launch){entry, entry, s.has_lanes || op_has_attr(entry, "pto.both_vector_cores") ? 2 : 1};
  if (!partner.ptr) return true;
  *(isa_kernel_kind(partner) == KERNEL_CUBE ? &out->cube : &out->vector) = partner;
  return SAME(op_attr(entry, "function_type"), op_attr(partner, "function_type")) ||
         op_error(partner,
                  "shares a FIFO with @%s but has other parameters; add a pto.entry that "
                  "calls both",
                  name_of(entry));
}
