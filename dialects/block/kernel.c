// pto_block.kernel @name CORE reads(arguments) writes(arguments) scalars(arguments) { body }
#include "block/block.h"
#include "bridge/bridge.h"
#include "common/checks.h"
#include "tile/tile.h"
#include <string.h>

static const char *const group_names[] = {"reads", "writes", "scalars"};

Op kernel_task(Op kernel) {
  FOR_OPS(op, op_body(kernel, 0))
    if (!is_arith_constant(op)) return op;
  return (Op){0};
}

bool kernel_has_calls(Op kernel) {
  FOR_NESTED(op, kernel)
    if (is_block_call(op)) return true;
  return false;
}

Op kernel_named(Op user, const char *name) {
  FOR_OPS(op, op_body(op_enclosing(user, "builtin.module"), 0)) {
    const char *own = op_string_attr(op, "sym_name");
    if (own && strcmp(own, name) == 0) return op;
  }
  return (Op){0};
}

// The index of a group's first argument; one past SCALARS gives the end.
static int group_start(Op kernel, int group) {
  if (group > SCALARS) return block_arg_count(op_body(kernel, 0));
  int start = 0;
  for (int g = READS; g < group; g++) start += (int)op_int_attr(kernel, group_names[g], 0);
  return start;
}

static bool parse_group(BrParser *p, int group) {
  int count = 0;
  if (br_accept(p, group_names[group])) {
    if (!br_expect(p, "(")) return false;
    do {
      if (!br_parse_argument(p, (Type){0})) return false;
      count++;
    } while (br_accept(p, ","));
    if (!br_expect(p, ")")) return false;
  }
  if (group != SCALARS)
    br_add_attr(p, group_names[group],
                mlirIntegerAttrGet(mlirIntegerTypeGet(br_context(p), 64), count));
  return true;
}

bool kernel_parse(BrParser *p) {
  MlirStringRef core;
  if (!br_parse_symbol(p) || !br_parse_word(p, &core)) return false;
  br_add_attr(p, "core", mlirStringAttrGet(br_context(p), core));
  return parse_group(p, READS) && parse_group(p, WRITES) && parse_group(p, SCALARS) &&
         br_parse_attr_dict(p, true) && br_parse_region(p);
}

void kernel_print(BrPrinter *p, Op kernel) {
  br_print(p, " ");
  br_print_symbol(p, op_string_attr(kernel, "sym_name"));
  br_print(p, " ");
  br_print(p, op_string_attr(kernel, "core"));
  for (int group = READS; group <= SCALARS; group++) {
    int start = group_start(kernel, group), end = group_start(kernel, group + 1);
    if (start == end) continue;
    br_print(p, " ");
    br_print(p, group_names[group]);
    for (int i = start; i < end; i++) {
      br_print(p, i == start ? "(" : ", ");
      br_print_argument(p, block_arg(op_body(kernel, 0), i));
    }
    br_print(p, ")");
  }
  br_print_attr_dict(p, kernel, true,
                     (const char *[]){"sym_name", "core", "reads", "writes", NULL});
  br_print(p, " ");
  br_print_region(p, mlirOperationGetRegion(kernel, 0));
}

static bool check_only_read(Value memory) {
  FOR_USES(use, memory) {
    Op user = use_owner(use);
    if (tile_writes_operand(user, use_index(use)))
      return op_error(user, "writes a buffer that its kernel only reads");
    if (is_tile_window(user) && op_result_count(user) && !check_only_read(op_result(user, 0)))
      return false;
  }
  return true;
}

static bool check_argument(Op kernel, Value argument, int group) {
  if (type_is_buffer(value_type(argument)) != (group != SCALARS))
    return op_error(kernel, "cannot have %s among its %s", type_text(value_type(argument)).s,
                    group_names[group]);
  return group != READS || check_only_read(argument);
}

bool kernel_verify(Op kernel) {
  int64_t count = block_arg_count(op_body(kernel, 0));
  int64_t reads = op_int_attr(kernel, "reads", 0), writes = op_int_attr(kernel, "writes", 0);
  if (reads < 0 || writes < 0 || reads > count || writes > count - reads)
    return op_error(kernel, "counts more buffers than it has arguments");
  for (int group = READS; group <= SCALARS; group++)
    for (int i = group_start(kernel, group); i < group_start(kernel, group + 1); i++)
      if (!check_argument(kernel, block_arg(op_body(kernel, 0), i), group)) return false;
  Op task = kernel_task(kernel);
  return !task.ptr ||
         (op_in_dialect(task, "pto_tile") && op_region_count(task) && !op_next(task).ptr) ||
         op_error(kernel, "expects one task as its body, after any constants");
}

bool call_verify(Op call, Op kernel) {
  if (!is_block_kernel(kernel))
    return op_error(call, "expects a pto_block.kernel, not %s", op_name(kernel));
  if (op_enclosing(call, BLOCK_KERNEL).ptr && kernel_has_calls(kernel))
    return op_error(call, "is in a kernel, so the kernel that it calls can call no other");
  for (int group = READS; group <= SCALARS; group++)
    if (!check_count(call, group_names[group],
                     group_start(kernel, group + 1) - group_start(kernel, group),
                     op_group(call, group).count))
      return false;
  for (int i = 0; i < block_arg_count(op_body(kernel, 0)); i++) {
    Type wanted = value_type(block_arg(op_body(kernel, 0), i));
    Type actual = value_type(op_operand(call, i));
    if (!SAME(wanted, actual))
      return op_error(call, "passes %s as argument %d, but the kernel takes %s",
                      type_text(actual).s, i, type_text(wanted).s);
  }
  return true;
}
