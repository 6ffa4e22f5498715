// Records the target on the module, where every later pass and verifier finds it.
#include "exec/exec.h"
#include "passes/passes.h"

bool set_target(Pass *pass) {
  const char *name = pass->options[0];
  const Target *target = *name ? target_named(name) : pass->target;
  if (!target)
    return loc_error(op_loc(pass->module), "unknown target '%s'; use %s", name, target_names());
  bool lowered = false; // tile shapes and layouts are then the old target's
  FOR_OPS(op, op_body(pass->module, 0))
    lowered |= op_is(op, "pto_block.kernel") || op_has_attr(op, ENTRY_ATTR);
  if (lowered && op_has_attr(pass->module, TARGET_ATTR) && target != pass->target)
    return loc_error(op_loc(pass->module), "the program was lowered for %s, and cannot run on %s",
                     pass->target->name, target->name);
  op_set_attr(pass->module, TARGET_ATTR, attr_string(pass->builder, target->name));
  return true;
}
