#include "passes/levels.h"
#include "exec/exec.h"
#include "passes/passes.h"
#include <string.h>

const char *const level_names[] = {"tensor", "tile", "block", "exec", "isa"};

// The last level at which the op may be where it is.
static Level last_level(Op op) {
  if (op_in_dialect(op, "pto_tensor")) return LEVEL_TENSOR;
  if (is_block_kernel(op)) return LEVEL_EXEC;
  if (!op_in_dialect(op, "pto_tile") && !is_block_call(op)) return LEVEL_ISA;
  return op_enclosing(op, BLOCK_KERNEL).ptr ? LEVEL_EXEC
         : is_block_call(op)                ? LEVEL_BLOCK
                                            : LEVEL_TILE;
}

// A function that is not yet marked as an entry has still to pass the block level. If nothing else
// tells, it starts from the top.
Level level_of(Op entry) {
  Level level = LEVEL_ISA;
  FOR_NESTED(op, op_parent(entry)) level = MIN(level, last_level(op));
  if (op_has_attr(entry, ENTRY_ATTR)) return level;
  return level == LEVEL_ISA ? LEVEL_TENSOR : MIN(level, LEVEL_BLOCK);
}

bool check_lowered_to(Op module, Level level) {
  FOR_NESTED(op, module)
    if (last_level(op) < level)
      return op_error(op, "is left after lowering to the %s level; it belongs to the %s level",
                      level_names[level], level_names[last_level(op)]);
  return true;
}

bool check_level(Pass *pass) {
  for (Level level = LEVEL_TILE; level < LEVEL_COUNT; level++)
    if (strcmp(pass->options[0], level_names[level]) == 0)
      return check_lowered_to(pass->module, level);
  return loc_error(op_loc(pass->module), "the level is tile, block, exec or isa, not '%s'",
                   pass->options[0]);
}
