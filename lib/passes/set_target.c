// Records the target on the module, where every later pass and verifier finds it.
#include "passes/passes.h"

bool set_target(Pass *pass) {
  const char *name = pass->options[0];
  const Target *target = *name ? target_named(name) : pass->target;
  if (!target)
    return loc_error(op_loc(pass->module), "unknown target '%s'; use %s", name, target_names());
  op_set_attr(pass->module, TARGET_ATTR, attr_string(pass->builder, target->name));
  return true;
}
